//! Tracking which done stories still lack an entry in the progress log.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Step;
use crate::git::{Oid, Repo};
use crate::parse::plan::Story;
use crate::parse::progress::{self, Entries};
use crate::parse::stamp::Action;
use crate::util::error::Result;

impl Step<'_> {
    /// Sets `entry_due` on each newly done story that has no log entry, and clears it once the log
    /// gains an entry.
    pub(super) fn follow_log(&mut self) -> Result<()> {
        let is_after_baseline = self.after.baseline().is_some() && !self.is_baseline;
        if !is_after_baseline && !self.is_staged() {
            return Ok(());
        }
        // An undo restores the old log, so a story's earlier entry counts again.
        let is_undo = self.stamp.action == Some(Action::Undo);
        let is_merge = self.is_merge();
        let paths: Vec<_> =
            self.after.gated_plans().iter().map(|tracked| tracked.path.clone()).collect();
        for path in paths {
            let before = self.before.log(Some(&path)).map(|log| log.1);
            let now = self.after.log(Some(&path)).map(|log| log.1);
            let mut log = Log { repo: self.repo, now, written_since: FxHashMap::default() };
            let Some(tracked) = self.after.plans.get_mut(&path) else { continue };
            for index in 0..tracked.records.len() {
                let (story, record) = tracked.story(index);
                let is_flip = record.flip == Some(self.commit.id);
                if !(is_flip || (record.entry_due && now != before)) {
                    continue;
                }
                // Search this commit's additions first. They are short, and count even if they
                // repeat a line of the last sprint's log. Older text only needs searching when the
                // story is marked done: for a story that was already due, earlier steps have
                // searched it.
                let is_due = !(is_flip && is_undo)
                    && log
                        .lacks_entry(story, if is_merge { record.earlier_log } else { before })?
                    && (!is_flip || log.lacks_entry(story, record.earlier_log)?);
                if is_due != record.entry_due {
                    Arc::make_mut(tracked).record_mut(index).entry_due = is_due;
                }
            }
        }
        Ok(())
    }

    /// The log's path, and the stories that this commit marks done without an entry there.
    pub fn unlogged_flips(&self) -> Option<(String, Vec<Story>)> {
        let tracked = self.plan(None)?;
        let unlogged = tracked
            .stories()
            .filter(|(_, record)| record.entry_due && record.flip == Some(self.commit.id));
        let stories: Vec<_> = unlogged.map(|(story, _)| story.clone()).collect();
        let (log, _) = self.after.log(Some(&tracked.path)).filter(|_| !stories.is_empty())?;
        Some((log.to_owned(), stories))
    }
}

/// The log at one commit.
struct Log<'a> {
    repo: &'a Repo,
    now: Option<Oid>,
    /// The text added since each earlier version. `None` if the log is missing or too large.
    written_since: FxHashMap<Option<Oid>, Option<Entries>>,
}

impl Log<'_> {
    /// Whether the text added since version `earlier` has no entry for `story`. False if the log is
    /// missing or too large to read.
    fn lacks_entry(&mut self, story: &Story, earlier: Option<Oid>) -> Result<bool> {
        let read =
            |blob: Option<Oid>| blob.map_or(Ok(None), |it| progress::committed(self.repo, it));
        let written = match self.written_since.entry(earlier) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let earlier = read(earlier)?.unwrap_or_default();
                slot.insert(
                    read(self.now)?.map(|now| Entries::new(&progress::added_text(&earlier, &now))),
                )
            }
        };
        Ok(written.as_ref().is_some_and(|entries| !entries.has(story)))
    }
}
