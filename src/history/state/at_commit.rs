//! Everything that is known at one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gate_status::GateStatus;
use super::tracked_plan::Work;
use super::{Baseline, Iteration, StoryKey, StoryRecord, StoryState, TrackedPlan, WhenFiles};
use crate::git::Oid;
use crate::parse::config::{Config, Gate};
use crate::parse::plan::{Dialect, Flag, PlanError, Source, Story};
use crate::parse::{plan, progress};

/// The default is the state before the first commit. Cloning is cheap: the large parts are shared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    pub commit: Option<Oid>,
    pub tree: Option<Oid>,
    /// The length of the longest path from a root.
    pub depth: u64,
    /// The configuration file in this commit, which may differ from the trusted configuration.
    pub config_file: Option<Oid>,
    /// Every baseline, oldest first. Earlier baselines are kept because a later one may be
    /// reverted.
    pub(super) baselines: Vec<Arc<Baseline>>,
    /// The gates' `when` files that have existed in this commit or an ancestor.
    pub when_files: WhenFiles,
    /// The reverted commits.
    pub(super) reverted: Arc<BTreeMap<Oid, Revert>>,
    /// The plan that the configuration or the command line names.
    pub named_plan: Option<String>,
    pub named_log: Option<String>,
    /// The dialect that the configuration forces.
    pub dialect: Option<Dialect>,
    /// The files that have a plan's name and gave no plan, each with the cause.
    pub unreadable: BTreeMap<String, PlanError>,
    /// Where the loop's plan was archived with work open, until the next plan or baseline.
    pub abandoned_plan: Option<String>,
    /// Every live plan, by path.
    pub plans: BTreeMap<String, Arc<TrackedPlan>>,
    /// The last few plans that were archived, deleted or replaced, newest first. Each comes with
    /// the depth of the commit that removed it.
    pub(super) removed_plans: Vec<(u64, Arc<TrackedPlan>)>,
    /// Every file that could be a progress log.
    pub(super) logs: Arc<BTreeMap<String, Oid>>,
    pub(super) unassigned_work: Option<UnassignedWork>,
    /// The agent context of the last commit that marked a story done.
    pub(super) finishing_context: Option<String>,
    /// What `ProofRecord::tests_from` will be for a story whose work begins now.
    pub(super) tests_from: Option<Oid>,
    /// The last such commit that has a stamp. It takes the place of a later one that is reverted.
    pub(super) stamped_tests_from: Option<Oid>,
    pub iteration: Iteration,
    pub gate_status: GateStatus,
}

/// How a commit was reverted.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Revert {
    pub by: Oid,
    /// Whether a `Ralph-Reverts` trailer did it. The line that `git revert` writes is not enough to
    /// cancel a baseline.
    pub stamped: bool,
}

/// The latest code commit, if it named no story and has not been credited to a story since. Any that
/// the same agent made straight before it are there too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnassignedWork {
    pub commits: Vec<Work>,
    pub context: Option<String>,
    pub is_by_person: bool,
}

impl State {
    /// The last commit that a person accepted.
    pub fn baseline(&self) -> Option<&Baseline> {
        self.baseline_index().map(|index| &*self.baselines[index])
    }

    pub(super) fn baseline_index(&self) -> Option<usize> {
        // The first baseline added the configuration. It is not an override, so no revert cancels
        // it.
        let is_in_force =
            |&index: &usize| index == 0 || !self.is_voided(self.baselines[index].commit);
        (0..self.baselines.len()).rfind(is_in_force)
    }

    /// Whether a later commit reverted `commit`, by `git revert` or by `Ralph-Reverts`.
    pub fn is_reverted(&self, commit: Oid) -> bool {
        self.reverted.contains_key(&commit)
    }

    /// Whether a later `Ralph-Reverts` names `commit`, so that its stamp is ignored.
    pub fn is_voided(&self, commit: Oid) -> bool {
        self.reverted.get(&commit).is_some_and(|revert| revert.stamped)
    }

    /// Each commit that a `Ralph-Reverts` names, with the commit that names it.
    pub fn voided_commits(&self) -> BTreeSet<(Oid, Oid)> {
        let stamped = self.reverted.iter().filter(|(_, revert)| revert.stamped);
        stamped.map(|(&commit, revert)| (commit, revert.by)).collect()
    }

    /// Whether `commit` is a person's override.
    pub fn is_override(&self, commit: Oid) -> bool {
        self.baselines.iter().skip(1).any(|baseline| baseline.commit == commit)
    }

    /// The commits that revert others, and have not been reverted themselves.
    pub fn reverters(&self) -> BTreeSet<Oid> {
        self.reverted.values().map(|revert| revert.by).collect()
    }

    /// The latest code commit, if it named no story. The next story to be marked done would be
    /// credited with it.
    pub fn unassigned_work(&self) -> Option<Oid> {
        Some(self.unassigned_work.as_ref()?.commits.last()?.commit)
    }

    /// The gates that run in every commit, and are not waiting for their `when` file.
    pub fn active_gates<'a>(&self, config: &'a Config) -> impl Iterator<Item = &'a Gate> {
        self.when_files.active_gates(config)
    }

    /// The plan that the loop works on: the named one, or else the likeliest on `branch`.
    pub fn plan(&self, branch: Option<&str>) -> Option<&Arc<TrackedPlan>> {
        let tracked_plans = self.plans.values();
        match &self.named_plan {
            Some(named) => {
                let moved = || {
                    tracked_plans.clone().find(|tracked| tracked.moved_from.as_ref() == Some(named))
                };
                self.plans.get(named).or_else(moved)
            }
            None if self.plans.len() == 1 => self.plans.values().next(),
            None => super::choice::choose(&tracked_plans.collect::<Vec<_>>(), branch),
        }
    }

    /// How to read a plan at `path`.
    pub fn source(&self, path: &str) -> Source {
        let applies = |dialect: &Dialect| match &self.named_plan {
            Some(named) => named == path,
            None => dialect.suits(path),
        };
        let source = Source { path: path.into(), dialect: self.dialect.filter(applies), log: None };
        let log = || {
            let found = self.log(Some(path)).map(|log| log.0).or(self.named_log.as_deref());
            found.map_or_else(|| progress::new_path(path), str::to_owned)
        };
        Source { log: source.may_use_log().then(log), ..source }
    }

    /// Whether the file at `path` is a plan, or one story of a plan.
    pub fn is_plan_file(&self, path: &str) -> bool {
        self.plans.contains_key(path) || self.plans.contains_key(&plan::home(path))
    }

    /// Whether the file at `path` is the log of any plan, or the repository's general log.
    pub fn is_log_file(&self, path: &str) -> bool {
        let mut plans = self.plans.keys().map(|plan| Some(plan.as_str())).chain([None]);
        plans.any(|plan| self.log(plan).is_some_and(|log| log.0 == path))
    }

    /// The plans in which marking a story done needs the gates to pass: the named plan, or else
    /// every plan that is worked on.
    pub fn gated_plans(&self) -> Vec<&Arc<TrackedPlan>> {
        match self.named_plan {
            Some(_) => self.plan(None).into_iter().collect(),
            None => {
                let main = self.plan(None).map(|tracked| &tracked.path);
                let counts = |tracked: &&Arc<TrackedPlan>| {
                    Some(&tracked.path) == main || !tracked.was_added_done()
                };
                self.plans.values().filter(|tracked| tracked.has_parsed).filter(counts).collect()
            }
        }
    }

    /// A story, in whichever plan has it.
    pub fn story(&self, key: StoryKey) -> Option<(&Story, &StoryRecord)> {
        self.plans.values().find_map(|tracked| tracked.find(key))
    }

    /// The path and blob of the log that goes with a plan.
    pub fn log(&self, plan: Option<&str>) -> Option<(&str, Oid)> {
        let found = || progress::pick(plan, self.logs.keys().map(String::as_str));
        let (path, &blob) = self.logs.get_key_value(self.named_log.as_deref().or_else(found)?)?;
        Some((path, blob))
    }

    /// A story's code commits that have not been reverted, oldest first.
    pub fn work(&self, record: &StoryRecord) -> impl Iterator<Item = Oid> {
        record.work.iter().copied().filter(|&commit| !self.is_reverted(commit))
    }

    /// Whether a story had code commits, and all of them were reverted.
    pub(super) fn has_only_reverted_work(&self, record: &StoryRecord) -> bool {
        !record.work.is_empty() && self.work(record).next().is_none()
    }

    /// Whether a story has a check or at least one code commit.
    pub fn is_backed(&self, story: &Story, record: &StoryRecord) -> bool {
        story.check.is_some() || self.work(record).next().is_some()
    }

    /// Whether a story has a code commit that is known to be for it.
    pub fn has_own_work(&self, record: &StoryRecord) -> bool {
        self.work(record).any(|commit| !record.uncertain_work.contains(&commit))
    }

    pub fn story_state(&self, story: &Story, record: &StoryRecord) -> StoryState {
        match story.flag {
            Flag::Open => StoryState::Open,
            Flag::Blocked => StoryState::Blocked,
            Flag::Cancelled => StoryState::Cancelled,
            Flag::Done
                if record.flip.is_some()
                    && record.is_gated
                    && record.unpassed_gates.is_empty()
                    && (story.check.is_some() || self.has_own_work(record)) =>
            {
                StoryState::Gated
            }
            Flag::Done => StoryState::Claimed,
        }
    }

    /// Combines the states of a merge's parents. Plans and logs are left as the first parent has
    /// them, and are later updated from the merged tree.
    pub(super) fn joined(parents: &[&Self]) -> Self {
        let mut joined = parents.first().copied().cloned().unwrap_or_default();
        for other in parents.iter().skip(1) {
            joined.depth = joined.depth.max(other.depth);
            joined.when_files.join(&other.when_files);
            if !Arc::ptr_eq(&joined.reverted, &other.reverted) {
                Arc::make_mut(&mut joined.reverted).extend(other.reverted.iter());
            }
            joined.unassigned_work = other.unassigned_work.clone().or(joined.unassigned_work);
            joined.iteration.join(&other.iteration);
            super::baseline::join(&mut joined.baselines, &other.baselines);
        }
        joined
    }

    /// Records that `by` reverts `commits`. Reverting a revert restores the commits that it
    /// reverted.
    pub(super) fn record_reverts(&mut self, commits: &[Oid], by: Oid, stamped: bool) {
        for &commit in commits {
            let reverted = Arc::make_mut(&mut self.reverted);
            reverted.retain(|_, revert| revert.by != commit);
            reverted.insert(commit, Revert { by, stamped });
        }
    }
}
