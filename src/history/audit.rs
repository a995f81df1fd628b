//! An audit: what a stretch of history got done, what went wrong in it, and what became of that.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::git::{Oid, Repo};
use crate::history::rules::Finding;
use crate::history::state::{State, StoryKey, StoryState, TrackedPlan};
use crate::history::status::Status;
use crate::history::walk::{CommitLog, Entry, History, IterationCommits};
use crate::parse::config::Level;
use crate::parse::plan::Flag;
use crate::util::error::{Exit, Result};

pub struct Audit {
    /// The whole history, whatever the base.
    commit_log: CommitLog,
    /// An error where the plan or the configuration never parsed.
    pub status: Result<Status>,
    pub last_green: Option<Oid>,
    pub base: Option<Oid>,
    /// The base and its ancestors.
    left_out: FxHashSet<Oid>,
    /// The findings after the base, oldest first.
    pub cases: Vec<AuditFinding>,
    pub is_shallow: bool,
}

/// A finding, and what became of it.
pub struct AuditFinding {
    pub finding: Finding,
    pub fate: Resolution,
    /// It is not over, and later commits have changed its files again.
    pub is_built_on: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// An error that halts the loop.
    Unresolved,
    /// A warning or a note whose change nothing is known to have undone.
    Remains,
    /// A person's baseline includes it.
    Accepted,
    /// Its change was taken back, or what it was about has left the plan.
    Undone,
}

/// A story, and the commits behind it.
pub struct StoryReport<'a> {
    key: StoryKey,
    pub id: &'a str,
    pub title: &'a str,
    /// The plan's path.
    pub plan: &'a str,
    /// `None` for one that was done and has since left its plan.
    pub state: Option<StoryState>,
    pub flip: Option<Oid>,
    /// Oldest first.
    pub work: Vec<Oid>,
}

impl Audit {
    /// `at_head` brings in the branch and the working tree, as it does for a status.
    pub fn new(
        history: &History,
        tip: Option<Oid>,
        base: Option<Oid>,
        at_head: bool,
    ) -> Result<Self> {
        let mut commit_log = history.commit_log(tip)?;
        let summary = Arc::clone(&commit_log.summary);
        let up_to = |commit: Option<Oid>| {
            commit.map_or_else(|| Ok(FxHashSet::default()), |commit| history.repo.ancestry(commit))
        };
        let left_out = up_to(base)?;
        let accepted = up_to(summary.state.baseline().map(|baseline| baseline.commit))?;

        let (mut cases, tip_tree) = (Vec::new(), history.repo.tree_of(tip)?);
        for finding in std::mem::take(&mut commit_log.findings) {
            let is_within = |commits: &FxHashSet<Oid>| {
                finding.commits.iter().all(|commit| commits.contains(commit))
            };
            let fate = if is_within(&left_out) {
                continue;
            } else if finding.severity == Level::Error
                && summary.unresolved().any(|error| error.is_same_as(&finding))
            {
                Resolution::Unresolved
            } else if finding.resolved_when.is_met(
                &history.timeline,
                &summary.state,
                &finding.commits,
            )? {
                Resolution::Undone
            } else if is_within(&accepted) {
                Resolution::Accepted
            } else if finding.severity == Level::Error {
                // Nothing else ends an error. What it restored has been changed again since.
                Resolution::Undone
            } else {
                Resolution::Remains
            };
            let is_built_on = !fate.is_over() && is_built_on(history.repo, &finding, tip_tree)?;
            cases.push(AuditFinding { finding, fate, is_built_on });
        }
        Ok(Self {
            commit_log,
            last_green: history.last_green(&summary)?,
            status: Status::new(history, summary, at_head),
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
        &self.commit_log.summary.state
    }

    /// The plan that the loop works on now.
    pub fn plan(&self) -> Option<&TrackedPlan> {
        self.status.as_ref().ok()?.plan.as_deref()
    }

    fn covers(&self, commit: Oid) -> bool {
        !self.left_out.contains(&commit)
    }

    /// The commits after the base, parents before children.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.commit_log.entries.iter().filter(|entry| self.covers(entry.commit))
    }

    /// Any commit up to the tip.
    pub fn entry(&self, commit: Oid) -> Option<&Entry> {
        self.commit_log.entries.iter().rfind(|entry| entry.commit == commit)
    }

    /// The iterations after the base, oldest first.
    pub fn iterations(&self) -> Vec<IterationCommits<'_>> {
        let mut rounds = self.commit_log.iterations();
        rounds.retain_mut(|round| {
            round.entries.retain(|entry| self.covers(entry.commit));
            !round.entries.is_empty()
        });
        rounds
    }

    /// The stories that were flipped after the base and not reopened, in that order. Those of
    /// earlier sprints are among them.
    pub fn finished(&self) -> Vec<StoryReport<'_>> {
        let mut live: FxHashMap<_, _> = self
            .state()
            .plans
            .values()
            .flat_map(|tracked| self.accounts(tracked))
            .map(|account| (account.key, account))
            .collect();
        let mut finished_stories: Vec<_> = self
            .commit_log
            .finished_stories
            .values()
            .filter(|finish| self.covers(finish.flip))
            .collect();
        finished_stories.sort_by_key(|finish| finish.order);
        let accounts = finished_stories.into_iter().map(|finish| {
            live.remove(&finish.key).unwrap_or_else(|| StoryReport {
                key: finish.key,
                id: &finish.id,
                title: &finish.title,
                plan: &finish.plan,
                state: None,
                flip: Some(finish.flip),
                work: finish.work.clone(),
            })
        });
        accounts.filter(|account| account.flip.is_some_and(|flip| self.covers(flip))).collect()
    }

    /// The rest of today's plan: what is not done, and what arrived done after the base.
    pub fn other_stories(&self) -> Vec<StoryReport<'_>> {
        let Some(tracked) = self.plan() else { return Vec::new() };
        let stories = self.accounts(tracked).zip(tracked.stories());
        stories
            .filter(|(_, (story, record))| {
                story.flag != Flag::Done || (record.flip.is_none() && self.covers(record.added_in))
            })
            .map(|(account, _)| account)
            .collect()
    }

    fn accounts<'a>(&'a self, tracked: &'a TrackedPlan) -> impl Iterator<Item = StoryReport<'a>> {
        tracked.stories().map(|(story, record)| StoryReport {
            key: record.key,
            id: &story.id,
            title: &story.title,
            plan: &tracked.path,
            state: Some(self.state().story_state(story, record)),
            flip: record.flip,
            work: self.state().work(record).collect(),
        })
    }

    pub fn count(&self, severity: Level) -> usize {
        self.cases.iter().filter(|case| case.finding.severity == severity).count()
    }

    /// The findings as a reader wants them: errors that hold, other errors, warnings, notes.
    /// Within each, what is not over comes first, then the longest, then the newest.
    pub fn ranked(&self) -> Vec<&AuditFinding> {
        let mut ranked: Vec<_> = self.cases.iter().rev().collect();
        ranked.sort_by_key(|AuditFinding { finding, fate, .. }| {
            Reverse((finding.severity, !fate.is_over(), finding.commits.len()))
        });
        ranked
    }

    /// The errors that halt the loop from before the base, and so are not among the cases.
    pub fn unresolved_earlier(&self) -> usize {
        let is_earlier = |error: &&Finding| !error.commits.iter().any(|&id| self.covers(id));
        self.commit_log.summary.unresolved().filter(is_earlier).count()
    }
}

impl Resolution {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Accepted | Self::Undone)
    }
}

impl StoryReport<'_> {
    pub fn is_done(&self) -> bool {
        self.state.is_none_or(StoryState::is_done)
    }

    /// Its work, and then its flip where that is a commit of its own.
    pub fn commits(&self) -> impl Iterator<Item = Oid> {
        self.work.iter().copied().chain(self.flip.filter(|flip| !self.work.contains(flip)))
    }
}

fn is_built_on(repo: &Repo, finding: &Finding, tip_tree: Oid) -> Result<bool> {
    let tree = repo.tree_of(finding.commits.last().copied())?;
    for path in &finding.files {
        if repo.entry(tree, path)? != repo.entry(tip_tree, path)? {
            return Ok(true);
        }
    }
    Ok(false)
}
