//! Bringing a record's content back.

use super::{Event, Extras, Journal, Page};
use crate::git::skip_worktree::with_hidden_edits;
use crate::git::{self, Change, Entry, Oid};
use crate::history::state::State;
use crate::history::walk::History;
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

pub struct Restored {
    /// From what the working tree had.
    pub changes: Vec<Change>,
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
        let mut changes = self.repo.diff(self.base(page)?, page.tree)?;
        for path in &page.record.paths {
            if !changes.iter().any(|change| change.path == *path) {
                let entry = self.repo.entry(page.tree, path)?;
                changes.push(Change { path: path.clone(), old: entry, new: entry });
            }
        }
        Ok(changes)
    }

    fn base(&self, page: &Page) -> Result<Oid> {
        let then = page.record.head.as_ref().and_then(|head| Oid::from_hex(head.as_bytes()).ok());
        // A commit that was amended away may have been collected since.
        self.repo.tree_of(then).or_else(|_| self.repo.tree_of(self.repo.head()?))
    }

    /// Writes the files that a record changed into the working tree. The index is left alone.
    pub fn restore(&self, history: &History, page: &Page) -> Result<Restored> {
        self.put_back(history, page, self.changes(page)?, false)
    }

    /// Puts back the files that ralph-git changed, in a way that can be undone in turn.
    pub fn undo(&self, history: &History, page: &Page) -> Result<Restored> {
        let mut changes = self.changes(page)?;
        changes.retain(|change| page.record.paths.contains(&change.path));
        self.put_back(history, page, changes, true)
    }

    /// A record's plan or log, with what has been committed to it since. `None` for the record's
    /// own version.
    fn brought_up_to_date(
        &self,
        state: &State,
        page: &Page,
        path: &str,
        working: Oid,
    ) -> Result<Option<Vec<u8>>> {
        let repo = self.repo;
        let mut plans = state.plans.keys().map(|plan| Some(plan.as_str())).chain([None]);
        let is_log = plans.any(|plan| state.log(plan).is_some_and(|log| log.0 == path));
        if !is_log && !state.plans.contains_key(path) {
            return Ok(None);
        }
        let (Some(kept), Some(now)) =
            (repo.file(page.tree, path)?, repo.file(repo.tree_of(state.commit)?, path)?)
        else {
            return Ok(None);
        };
        let then = repo.file(self.base(page)?, path)?.unwrap_or_default();
        // `run` goes on writing to a log after it has set the agent's version aside.
        let is_withdrawn =
            page.record.event == Event::Refusal && page.record.paths.iter().any(|it| it == path);
        Ok(if is_log && is_withdrawn {
            Some(progress::extend(&repo.file(working, path)?.unwrap_or(now), &kept))
        } else if then == now {
            None
        } else if is_log {
            progress::merge(&then, &now, &kept).or_else(|| Some(progress::extend(&now, &kept)))
        } else {
            let narrowed = || Some(plan::narrow(path, &then, &now, &kept)?.theirs);
            plan::merge(path, &then, &now, &kept).or_else(narrowed)
        })
    }

    fn put_back(
        &self,
        history: &History,
        page: &Page,
        wanted: Vec<Change>,
        is_undoable: bool,
    ) -> Result<Restored> {
        let (root, index) = (self.repo.root()?, self.repo.working_index()?);
        let staged = index.tree()?;
        // Whatever the record has for a file, a hidden edit to it counts as a difference.
        let without = self.repo.edit_tree(staged, wanted.iter().map(|it| (&*it.path, None)))?;
        let working = with_hidden_edits(self.repo, staged, without)?;
        // A history that cannot be read must not keep anyone from their files.
        let summary = history.summary(self.repo.head()?).ok();
        let mut changes = Vec::new();
        for mut change in wanted {
            if let Some(summary) = &summary
                && let Some(bytes) =
                    self.brought_up_to_date(&summary.state, page, &change.path, working)?
            {
                change.new = Some(Entry::file(self.repo.write_blob(&bytes)?));
            }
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
                (now != change.new && !now.is_some_and(|now| now.is_tree()))
                    .then_some(Change { old: now, ..change }),
            );
        }
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        if paths.is_empty() {
            return Ok(Restored { changes, snapshot: None });
        }
        let summary =
            format!("{} before record {} was restored", text::list(&paths, 3), page.record.number);
        let extras = Extras { paths, is_undoable, ..Extras::default() };
        let snapshot = self.append(Event::Snapshot, &summary, "", working, &extras)?;

        index.set(changes.iter().map(|change| (&*change.path, change.new)))?;
        let (present, absent): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.new.is_some());
        absent.iter().try_for_each(|change| files::remove(&git::on_disk(root, &change.path)))?;
        index.check_out(present.iter().map(|change| &*change.path))?;
        Ok(Restored { changes, snapshot: Some(snapshot) })
    }
}
