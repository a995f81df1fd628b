//! Restores the files of a journal record to the working tree.

use super::{Event, Extras, Journal, StoredRecord};
use crate::git::skip_worktree::with_hidden_edits;
use crate::git::{Change, Entry, Oid};
use crate::history::state::State;
use crate::history::walk::History;
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::text;

pub struct Restored {
    /// The changes that were made to the working tree.
    pub changes: Vec<Change>,
    /// The number of the snapshot that was taken first.
    pub snapshot: Option<u64>,
}

impl Journal<'_> {
    pub fn find(&self, number: u64) -> Result<StoredRecord> {
        self.records().find(|stored| stored.record.number == number).ok_or_else(|| {
            Error::invalid(format!("the journal has no record {number}"))
                .hint("see which it has: ralph-git journal")
        })
    }

    /// How a record's content differs from the commit that was HEAD then.
    pub fn changes(&self, stored: &StoredRecord) -> Result<Vec<Change>> {
        let mut changes = self.repo.diff(self.base(stored)?, stored.tree)?;
        for path in &stored.record.paths {
            if !changes.iter().any(|change| change.path == *path) {
                let entry = self.repo.entry(stored.tree, path)?;
                changes.push(Change { path: path.clone(), old: entry, new: entry });
            }
        }
        Ok(changes)
    }

    fn base(&self, stored: &StoredRecord) -> Result<Oid> {
        let then = stored.record.head.as_ref().and_then(|head| Oid::from_hex(head.as_bytes()).ok());
        // A commit that was amended may have been garbage-collected since.
        self.repo.tree_of(then).or_else(|_| self.repo.head_tree())
    }

    /// Writes the files that a record changed into the working tree. The index is left alone.
    pub fn restore(&self, history: &History, stored: &StoredRecord) -> Result<Restored> {
        self.restore_files(history, stored, self.changes(stored)?)
    }

    /// Restores the files that ralph-git changed. A second undo reverses this.
    pub fn undo(&self, history: &History, stored: &StoredRecord) -> Result<Restored> {
        let mut changes = self.changes(stored)?;
        // The record of a story that was set aside holds nothing else.
        changes.retain(|it| {
            stored.record.labels.is_set_aside || stored.record.paths.contains(&it.path)
        });
        self.restore_files(history, stored, changes)
    }

    /// Merges the record's version of a plan or log with what has been committed since. `None`
    /// means that the record's version should be used as it is.
    fn merge_with_committed(
        &self,
        state: &State,
        stored: &StoredRecord,
        path: &str,
        working: Oid,
    ) -> Result<Option<Vec<u8>>> {
        let repo = self.repo;
        let is_log = state.is_log_file(path);
        if !is_log && !state.is_plan_file(path) {
            return Ok(None);
        }
        let (Some(kept), Some(now)) =
            (repo.file(stored.tree, path)?, repo.file(repo.tree_of(state.commit)?, path)?)
        else {
            return Ok(None);
        };
        let then = repo.file(self.base(stored)?, path)?.unwrap_or_default();
        // `run` may have added to the log after it rolled back the agent's version.
        let was_rolled_back = stored.record.event == Event::Refusal
            && stored.record.paths.iter().any(|it| it == path);
        Ok(if is_log && was_rolled_back {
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

    /// The record's changes to any other file, on top of those that have been committed since. `None`
    /// if there are none of those, or the two conflict.
    fn merge_code(&self, stored: &StoredRecord, change: &Change) -> Result<Option<Entry>> {
        let (repo, path) = (self.repo, change.path.as_str());
        let now = repo.entry(repo.head_tree()?, path)?;
        // What `run` rolled back has been undone by those very commits.
        if now == change.old || stored.record.paths.contains(&change.path) {
            return Ok(None);
        }
        let [then, now, kept] =
            [change.old, now, change.new].map(|it| repo.edit_tree(repo.empty_tree(), [(path, it)]));
        repo.merge_trees(then?, now?, kept?)?.map_or(Ok(None), |merged| repo.entry(merged, path))
    }

    fn restore_files(
        &self,
        history: &History,
        stored: &StoredRecord,
        wanted: Vec<Change>,
    ) -> Result<Restored> {
        let index = self.repo.working_index()?;
        let staged = index.tree()?;
        // Include edits that skip-worktree or assume-unchanged hides, in every file to be restored.
        let without = self.repo.edit_tree(staged, wanted.iter().map(|it| (&*it.path, None)))?;
        let working = with_hidden_edits(self.repo, staged, without)?;
        // Files must be restorable even if history cannot be read.
        let summary = history.summary(self.repo.head()?).ok();
        let mut changes = Vec::new();
        for mut change in wanted {
            if let Some(summary) = &summary
                && let Some(bytes) =
                    self.merge_with_committed(&summary.state, stored, &change.path, working)?
            {
                change.new = Some(Entry::file(self.repo.write_blob(&bytes)?));
            } else {
                change.new = self.merge_code(stored, &change)?.or(change.new);
            }
            // The record lacks a file here, which says nothing about a folder of that name.
            let is_folder = self.repo.entry(working, &change.path)?.is_some_and(|it| it.is_tree());
            if change.new.is_some() || !is_folder {
                changes.push(change);
            }
        }
        let restored =
            self.repo.edit_tree(working, changes.iter().map(|it| (&*it.path, it.new)))?;
        let replaceable = self.replaceable(working, restored)?;
        index.require_no_obstacles(replaceable, restored)?;
        let changes = self.repo.diff(replaceable, restored)?;
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        if paths.is_empty() {
            return Ok(Restored { changes, snapshot: None });
        }
        let summary = format!(
            "{} before record {} was restored",
            text::list(&paths, 3),
            stored.record.number
        );
        let extras = Extras { paths, is_undoable: true, ..Extras::default() };
        let snapshot = self.append(Event::Snapshot, &summary, "", working, &extras)?;

        self.repo.write_files(replaceable, restored)?;
        Ok(Restored { changes, snapshot: Some(snapshot) })
    }
}
