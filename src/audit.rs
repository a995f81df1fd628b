//! An audit: what a stretch of history got done, what went wrong in it, and what became of that.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::config::Level;
use crate::error::{Exit, Result};
use crate::git::{Oid, Repo};
use crate::history::{Chronicle, Entry, Finish, History, Round};
use crate::plan::Flag;
use crate::rules::Finding;
use crate::timeline::State;
use crate::verdict::Status;

pub struct Audit {
    /// The whole history, whatever the base.
    chronicle: Chronicle,
    /// An error where the plan or the configuration never parsed.
    pub status: Result<Status>,
    pub last_green: Option<Oid>,
    pub base: Option<Oid>,
    /// The base and its ancestors.
    left_out: FxHashSet<Oid>,
    /// The findings after the base, oldest first.
    pub cases: Vec<Case>,
    pub is_shallow: bool,
}

/// A finding, and what became of it.
pub struct Case {
    pub finding: Finding,
    pub fate: Fate,
}

/// The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// An error that halts the loop.
    Holds,
    /// A warning or a note whose change nothing is known to have undone.
    Stands,
    /// A person's baseline includes it.
    Accepted,
    Undone,
}

impl Audit {
    /// `at_head` brings in the branch and the working tree, as it does for a status.
    pub fn new(
        history: &History,
        tip: Option<Oid>,
        base: Option<Oid>,
        at_head: bool,
    ) -> Result<Self> {
        let mut chronicle = history.chronicle(tip)?;
        let standing = Arc::clone(&chronicle.standing);
        let left_out = ancestry(history.repo, base)?;
        let accepted =
            ancestry(history.repo, standing.state.baseline().map(|baseline| baseline.commit))?;

        let mut cases = Vec::new();
        for finding in std::mem::take(&mut chronicle.findings) {
            let is_within = |commits: &FxHashSet<Oid>| {
                finding.commits.iter().all(|commit| commits.contains(commit))
            };
            let fate = if is_within(&left_out) {
                continue;
            } else if finding.severity == Level::Error
                && standing.holding().any(|error| error.is_same_as(&finding))
            {
                Fate::Holds
            } else if finding.cure.is_met(&history.timeline, &standing.state, &finding.commits)? {
                Fate::Undone
            } else if is_within(&accepted) {
                Fate::Accepted
            } else if finding.severity == Level::Error {
                // Nothing else ends an error. What it restored has been changed again since.
                Fate::Undone
            } else {
                Fate::Stands
            };
            cases.push(Case { finding, fate });
        }
        Ok(Self {
            chronicle,
            last_green: history.last_green(&standing)?,
            status: Status::new(history, standing, at_head),
            base,
            left_out,
            cases,
            is_shallow: !history.repo.boundary().is_empty(),
        })
    }

    pub fn exit(&self) -> Exit {
        if self.count(Level::Error) > 0 { Exit::Refused } else { Exit::Fine }
    }

    /// At the tip.
    pub fn state(&self) -> &State {
        &self.chronicle.standing.state
    }

    pub fn covers(&self, commit: Oid) -> bool {
        !self.left_out.contains(&commit)
    }

    /// The commits after the base, parents before children.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.chronicle.entries.iter().filter(|entry| self.covers(entry.commit))
    }

    /// Any commit up to the tip.
    pub fn entry(&self, commit: Oid) -> Option<&Entry> {
        self.chronicle.entries.iter().rfind(|entry| entry.commit == commit)
    }

    /// The iterations after the base, oldest first.
    pub fn rounds(&self) -> Vec<Round<'_>> {
        let mut rounds = self.chronicle.rounds();
        rounds.retain_mut(|round| {
            round.entries.retain(|entry| self.covers(entry.commit));
            !round.entries.is_empty()
        });
        rounds
    }

    /// The stories that were flipped after the base and not reopened, in that order. Those of
    /// earlier sprints are among them.
    pub fn finished(&self) -> Vec<&Finish> {
        let live = self.state().plans.values().flat_map(|track| track.stories());
        let flags: FxHashMap<_, _> = live.map(|(story, record)| (record.key, story.flag)).collect();
        let mut finished: Vec<_> = self
            .chronicle
            .finishes
            .values()
            .filter(|finish| self.covers(finish.flip))
            .filter(|finish| flags.get(&finish.key).is_none_or(|&flag| flag == Flag::Done))
            .collect();
        finished.sort_by_key(|finish| finish.order);
        finished
    }

    pub fn count(&self, severity: Level) -> usize {
        self.cases.iter().filter(|case| case.finding.severity == severity).count()
    }

    /// The findings as a reader wants them: errors that hold, other errors, warnings, notes.
    /// Within each, what is not over comes first, and then the newest.
    pub fn ranked(&self) -> Vec<&Case> {
        let mut ranked: Vec<_> = self.cases.iter().rev().collect();
        ranked.sort_by_key(|case| (std::cmp::Reverse(case.finding.severity), case.is_over()));
        ranked
    }

    /// The errors that halt the loop from before the base, and so are not among the cases.
    pub fn holding_earlier(&self) -> usize {
        let is_earlier = |error: &&Finding| !error.commits.iter().any(|&id| self.covers(id));
        self.chronicle.standing.holding().filter(is_earlier).count()
    }
}

impl Case {
    pub fn is_over(&self) -> bool {
        matches!(self.fate, Fate::Accepted | Fate::Undone)
    }
}

/// A commit and all of its ancestors.
fn ancestry(repo: &Repo, commit: Option<Oid>) -> Result<FxHashSet<Oid>> {
    let (mut seen, mut unread) = (FxHashSet::default(), Vec::from_iter(commit));
    while let Some(commit) = unread.pop() {
        if seen.insert(commit) {
            unread.extend(repo.commit(commit)?.parents);
        }
    }
    Ok(seen)
}
