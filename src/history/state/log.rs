//! Which flips the progress log has heard of.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Step;
use crate::git::{Oid, Repo};
use crate::parse::plan::Story;
use crate::parse::progress;
use crate::parse::stamp::Action;
use crate::util::error::Result;

impl Step<'_> {
    /// Marks the flips that the log is silent about, and clears those that it has caught up with.
    pub(super) fn follow_log(&mut self) -> Result<()> {
        let is_governed = self.after.baseline().is_some() && !self.is_baseline;
        if !is_governed && !self.is_staged() {
            return Ok(());
        }
        // An undo puts the log back as it was, so a story's earlier entry speaks for it again.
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
                // What this commit wrote is short, and is new even where it repeats a line of the
                // last sprint's log. All before it has been searched for a story that was due.
                let is_due = !(is_flip && is_undo)
                    && log.is_silent(story, if is_merge { record.earlier_log } else { before })?
                    && (!is_flip || log.is_silent(story, record.earlier_log)?);
                if is_due != record.entry_due {
                    Arc::make_mut(tracked).record_mut(index).entry_due = is_due;
                }
            }
        }
        Ok(())
    }

    /// The log's path, and the stories that this commit flips without an entry there.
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
    /// What it has gained since each earlier version. `None` where it is missing or too large.
    written_since: FxHashMap<Option<Oid>, Option<String>>,
}

impl Log<'_> {
    /// Whether it could have gained an entry for `story` since it was `earlier`, and has not.
    fn is_silent(&mut self, story: &Story, earlier: Option<Oid>) -> Result<bool> {
        let read =
            |blob: Option<Oid>| blob.map_or(Ok(None), |it| progress::committed(self.repo, it));
        let written = match self.written_since.entry(earlier) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let earlier = read(earlier)?.unwrap_or_default();
                slot.insert(read(self.now)?.map(|now| progress::added_text(&earlier, &now)))
            }
        };
        Ok(written.as_ref().is_some_and(|text| !progress::has_entry(text, story)))
    }
}
