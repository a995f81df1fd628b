//! An audit: what a stretch of history got done, what went wrong in it, and what became of that.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Level;
use crate::error::{Exit, Result};
use crate::git::{Oid, Repo};
use crate::history::{Chronicle, Entry, History, Round};
use crate::plan::Flag;
use crate::rules::Finding;
use crate::timeline::{State, StoryKey, StoryState, Track};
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
    /// It is not over, and later commits have changed its files again.
    pub is_built_on: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// An error that halts the loop.
    Holds,
    /// A warning or a note whose change nothing is known to have undone.
    Stands,
    /// A person's baseline includes it.
    Accepted,
    /// Its change was taken back, or what it was about has left the plan.
    Undone,
}

/// A story, and the commits behind it.
pub struct Account<'a> {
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
        let mut chronicle = history.chronicle(tip)?;
        let standing = Arc::clone(&chronicle.standing);
        let up_to = |commit: Option<Oid>| {
            commit.map_or_else(|| Ok(FxHashSet::default()), |commit| history.repo.ancestry(commit))
        };
        let left_out = up_to(base)?;
        let accepted = up_to(standing.state.baseline().map(|baseline| baseline.commit))?;

        let (mut cases, tip_tree) = (Vec::new(), history.repo.tree_of(tip)?);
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
            let is_built_on = !fate.is_over() && is_built_on(history.repo, &finding, tip_tree)?;
            cases.push(Case { finding, fate, is_built_on });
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

    /// The plan that the loop works on now.
    pub fn plan(&self) -> Option<&Track> {
        self.status.as_ref().ok()?.plan.as_deref()
    }

    fn covers(&self, commit: Oid) -> bool {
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
    pub fn finished(&self) -> Vec<Account<'_>> {
        let mut live: FxHashMap<_, _> = self
            .state()
            .plans
            .values()
            .flat_map(|track| self.accounts(track))
            .map(|account| (account.key, account))
            .collect();
        let mut finishes: Vec<_> =
            self.chronicle.finishes.values().filter(|finish| self.covers(finish.flip)).collect();
        finishes.sort_by_key(|finish| finish.order);
        let accounts = finishes.into_iter().map(|finish| {
            live.remove(&finish.key).unwrap_or_else(|| Account {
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
    pub fn other_stories(&self) -> Vec<Account<'_>> {
        let Some(track) = self.plan() else { return Vec::new() };
        let stories = self.accounts(track).zip(track.stories());
        stories
            .filter(|(_, (story, record))| {
                story.flag != Flag::Done || (record.flip.is_none() && self.covers(record.added_in))
            })
            .map(|(account, _)| account)
            .collect()
    }

    fn accounts<'a>(&'a self, track: &'a Track) -> impl Iterator<Item = Account<'a>> {
        track.stories().map(|(story, record)| Account {
            key: record.key,
            id: &story.id,
            title: &story.title,
            plan: &track.path,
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
    pub fn ranked(&self) -> Vec<&Case> {
        let mut ranked: Vec<_> = self.cases.iter().rev().collect();
        ranked.sort_by_key(|Case { finding, fate, .. }| {
            Reverse((finding.severity, !fate.is_over(), finding.commits.len()))
        });
        ranked
    }

    /// The errors that halt the loop from before the base, and so are not among the cases.
    pub fn holding_earlier(&self) -> usize {
        let is_earlier = |error: &&Finding| !error.commits.iter().any(|&id| self.covers(id));
        self.chronicle.standing.holding().filter(is_earlier).count()
    }
}

impl Fate {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Accepted | Self::Undone)
    }
}

impl Account<'_> {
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
