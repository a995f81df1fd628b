//! Tells a person's uncommitted changes from the loop's, so that setting a story aside clears away
//! only the loop's.

use std::collections::BTreeMap;

use crate::git::{Change, Entry, Oid, Repo};
use crate::ops::journal::{Event, Journal};
use crate::ops::worktree::working_tree;
use crate::util::error::Result;

/// With more files than this the journal lists none, and the next run takes all for a person's.
const PATHS_RECORDED: usize = 500;

/// Each change leads from HEAD's version at the time to the person's.
#[derive(Default)]
pub struct PersonalChanges(BTreeMap<String, Change>);

impl PersonalChanges {
    /// All that is uncommitted, except files that are still as an earlier run's agent left them.
    pub fn at_start(repo: &Repo) -> Result<Self> {
        let (mut personal, working) = (Self::default(), working_tree(repo)?);
        personal.add(repo, repo.head_tree()?, working)?;
        let (journal, head) = (Journal::of(repo), repo.head()?);
        let mut iterations =
            journal.records().filter(|stored| stored.record.event == Event::Iteration);
        let last = iterations.find(|stored| stored.record.labels.personal.is_some());
        if let Some(stored) = last.filter(|stored| stored.record.is_on(head)) {
            let known = stored.record.labels.personal.unwrap_or_default();
            let edits = repo.diff(stored.tree, working)?;
            personal.0.retain(|path, _| {
                known.contains(path) || edits.iter().any(|edit| edit.path == *path)
            });
        }
        Ok(personal)
    }

    /// Adds what changed from `left` to `working` while no agent was running.
    pub fn add(&mut self, repo: &Repo, left: Oid, working: Oid) -> Result<()> {
        let committed = repo.head_tree()?;
        for edit in repo.diff(left, working)? {
            let change = Change { old: repo.entry(committed, &edit.path)?, ..edit };
            self.0.insert(change.path.clone(), change);
        }
        Ok(())
    }

    /// Those that have not gone into a commit.
    pub fn uncommitted(&self, repo: &Repo) -> Result<Vec<Change>> {
        let (committed, mut changes) = (repo.head_tree()?, Vec::new());
        for change in self.0.values().filter(|change| change.old != change.new) {
            let file = |entry: Option<Entry>| entry.filter(|entry| !entry.is_tree());
            if file(repo.entry(committed, &change.path)?) == file(change.old) {
                changes.push(change.clone());
            }
        }
        Ok(changes)
    }

    /// The files to name in the journal, for the next run.
    pub fn paths(&self, repo: &Repo) -> Result<Option<Vec<String>>> {
        let paths: Vec<_> = self.uncommitted(repo)?.into_iter().map(|change| change.path).collect();
        Ok(Some(paths).filter(|paths| paths.len() <= PATHS_RECORDED))
    }
}
