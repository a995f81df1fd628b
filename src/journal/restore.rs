//! Bringing a record's content back.

use super::{Event, Extras, Journal, Page};
use crate::error::{Error, Result};
use crate::git::{self, Change, Oid};
use crate::{files, text};

pub struct Restored {
    pub paths: Vec<String>,
    /// The record that holds the working tree as it was.
    pub snapshot: Option<u64>,
}

impl Journal<'_> {
    pub fn page(&self, number: u64) -> Result<Page> {
        self.pages().find(|page| page.record.number == number).ok_or_else(|| {
            Error::invalid(format!("the journal has no record {number}"))
                .hint("see which it has: ralph-git journal")
        })
    }

    /// How a record's content differs from the commit that was HEAD then.
    pub fn changes(&self, page: &Page) -> Result<Vec<Change>> {
        let then = page.record.head.as_ref().and_then(|head| Oid::from_hex(head.as_bytes()).ok());
        // A commit that was amended away may have been collected since.
        let base = self.repo.tree_of(then).or_else(|_| self.repo.tree_of(self.repo.head()?))?;
        let mut changes = self.repo.diff(base, page.tree)?;
        for path in &page.record.paths {
            if !changes.iter().any(|change| change.path == *path) {
                let entry = self.repo.entry(page.tree, path)?;
                changes.push(Change { path: path.clone(), old: entry, new: entry });
            }
        }
        Ok(changes)
    }

    /// Writes the files that a record changed into the working tree. The index is left alone.
    pub fn restore(&self, page: &Page) -> Result<Restored> {
        self.put_back(page, self.changes(page)?, false)
    }

    /// Puts back the files that ralph-git changed, in a way that can be undone in turn.
    pub fn undo(&self, page: &Page) -> Result<Restored> {
        let mut changes = self.changes(page)?;
        changes.retain(|change| page.record.paths.contains(&change.path));
        self.put_back(page, changes, true)
    }

    fn put_back(&self, page: &Page, wanted: Vec<Change>, is_undoable: bool) -> Result<Restored> {
        let (root, index) = (self.repo.root()?, self.repo.working_index()?);
        let working = index.tree()?;
        let mut changes = Vec::new();
        for change in wanted {
            let now = self.repo.entry(working, &change.path)?;
            // No snapshot holds an ignored file, so nothing may take the place of one.
            let mut way = git::on_disk(root, &change.path);
            while way.symlink_metadata().is_err() && way.pop() {}
            let is_taken = way == git::on_disk(root, &change.path) || !way.is_dir();
            if change.new.is_some() && is_taken && now.is_none_or(|now| now.is_tree()) {
                return Err(Error::invalid(format!(
                    "{} is in the way, so nothing was changed",
                    way.display()
                ))
                .hint("move it elsewhere, then run the command again"));
            }
            changes.extend(
                (now != change.new && !now.is_some_and(|now| now.is_tree())).then_some(change),
            );
        }
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        if paths.is_empty() {
            return Ok(Restored { paths, snapshot: None });
        }
        let summary =
            format!("{} before record {} was restored", text::list(&paths, 3), page.record.number);
        let extras = Extras { paths: paths.clone(), is_undoable, ..Extras::default() };
        let snapshot = self.append(Event::Snapshot, &summary, "", working, &extras)?;

        index.set(changes.iter().map(|change| (&*change.path, change.new)))?;
        let (present, absent): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.new.is_some());
        absent.iter().try_for_each(|change| files::remove(&git::on_disk(root, &change.path)))?;
        index.check_out(present.iter().map(|change| &*change.path))?;
        Ok(Restored { paths, snapshot: Some(snapshot) })
    }
}
