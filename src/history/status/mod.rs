//! Where the loop stands, and what it should do next.

mod doubts;
pub mod drift;
pub mod working;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use drift::Drift;
use serde::Serialize;

use crate::git::Oid;
use crate::history::rules::Finding;
use crate::history::state::{Bookkeeping, State, TrackedPlan};
use crate::history::walk::{CommitSummary, History};
use crate::parse::config::{Config, Gate, Kind};
use crate::parse::plan::{Flag, Plan, Story};
use crate::parse::stamp::Proof;
use crate::parse::{config, stamp};
use crate::util::error::{Error, Exit, Result};
use crate::util::text;

/// What every command that gives a verdict says if history is cut.
pub const SHALLOW: &str = "this clone is shallow, so an older error that should halt the loop \
                           would be missed; to get the rest: git fetch --unshallow";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Continue,
    Complete,
    /// Nothing is left to do, but the tip has no valid stamp or something is out of sync.
    Unverified,
    /// An error is unresolved.
    Halt,
    /// Every unfinished story is blocked, or waits on one that is.
    Stuck,
}

/// The plan, the next stories and whatever is out of sync, at one commit.
pub struct Status {
    pub summary: Arc<CommitSummary>,
    /// The trusted configuration for the next commit.
    pub config: Arc<Config>,
    pub plan: Option<Arc<TrackedPlan>>,
    pub working: working::WorkingPlan,
    /// Indexes of the stories whose flag is set in the working tree but not committed.
    pub pending: Vec<usize>,
    /// Indexes of the stories that can be worked on, the next one first.
    pub ready: Vec<usize>,
    pub drift: Vec<Drift>,
    /// The ratchets' values at the tip: the stamp's, unless they have just been measured.
    pub measured: Vec<(String, f64)>,
}

impl Status {
    /// The status at `summary`'s commit. With `at_head`, the current branch and the working tree
    /// count too. They say nothing about any other commit.
    pub fn new(history: &History, summary: Arc<CommitSummary>, at_head: bool) -> Result<Self> {
        let (repo, state) = (history.repo, &summary.state);
        if let (None, Some(blob)) = (state.baseline(), state.config_file) {
            history.timeline.config(blob)?;
        }
        let branch = if at_head { repo.branch()? } else { None };
        let plan = state.plan(branch.as_deref()).cloned();
        if let Some(error) = plan
            .as_ref()
            .filter(|tracked| !tracked.has_parsed)
            .and_then(|tracked| tracked.broken.clone())
        {
            return Err(Error::from(error));
        }
        let mut drift = drift::in_history(history, &summary)?;
        let checked_out = plan.as_ref().filter(|_| at_head);
        let working =
            checked_out.map(|tracked| working::working_plan(repo, tracked)).unwrap_or_default();
        let flips = working.flags.iter().filter(|change| change.flag == Flag::Done);
        let pending: Vec<_> = flips.map(|change| change.index).collect();
        if let Some(tracked) = checked_out.filter(|_| !working.flags.is_empty()) {
            let ids = working.flags.iter().map(|change| tracked.story(change.index).0.id.clone());
            drift.push(Drift::UncommittedFlags { ids: ids.collect() });
        }
        if let Some((path, blob)) =
            state.log(plan.as_ref().map(|tracked| &*tracked.path)).filter(|_| at_head)
            && !working::uncommitted_lines(repo, path, blob)?.trim().is_empty()
        {
            drift.push(Drift::UncommittedLog { path: path.to_owned() });
        }
        let ready =
            plan.as_ref().map_or_else(Vec::new, |tracked| ready_if(&tracked.plan, &pending, &[]));
        let config = history.timeline.effective_config(state)?;
        let measured = state.gate_status.metrics.clone();
        Ok(Self { summary, config, plan, working, pending, ready, drift, measured })
    }

    pub fn at_head(history: &History) -> Result<Self> {
        Self::new(history, history.summary(history.repo.head()?)?, true)
    }

    pub fn state(&self) -> &State {
        &self.summary.state
    }

    pub fn bookkeeping(&self) -> Bookkeeping {
        Bookkeeping::new(&self.config, &[self.state()])
    }

    pub fn stories(&self) -> &[Story] {
        self.plan.as_ref().map_or(&[], |tracked| &tracked.plan.stories)
    }

    /// The path and blob of the log that goes with the plan.
    pub fn log(&self) -> Option<(&str, Oid)> {
        self.state().log(self.plan.as_ref().map(|tracked| &*tracked.path))
    }

    /// The stamped proof of each done story, if it has one.
    pub fn proofs(&self) -> impl Iterator<Item = Option<Proof>> {
        let stories = self.plan.iter().flat_map(|tracked| tracked.stories());
        let done = stories.filter(|(story, _)| story.flag == Flag::Done);
        done.map(|(story, record)| record.stamped_proof(story).map(|proof| proof.proof()))
    }

    pub fn next(&self) -> Option<&Story> {
        self.ready.first().map(|&index| &self.stories()[index])
    }

    pub fn unresolved(&self) -> impl Iterator<Item = &Finding> {
        self.summary.unresolved()
    }

    /// The ratchets, each with its value at the tip if a stamp gives one.
    pub fn metrics(&self) -> impl Iterator<Item = (&Gate, &config::Metric, Option<f64>)> {
        self.config.gates.iter().filter_map(|gate| {
            Some((gate, gate.metric.as_ref()?, stamp::value_in(&self.measured, &gate.name)))
        })
    }

    /// Whether the loop has something to complete: a story, or a ratchet's target.
    pub fn has_goal(&self) -> bool {
        !self.stories().is_empty() || self.metrics().any(|(_, metric, _)| metric.target.is_some())
    }

    /// The stories that hold up completion.
    pub fn unfinished(&self) -> impl Iterator<Item = &Story> {
        self.stories().iter().filter(|story| story.is_unfinished())
    }

    /// Whether the loop would be complete once the gates have passed, and perhaps `sync` has run.
    pub fn looks_finished(&self) -> bool {
        let is_active = |gate: &Gate| {
            self.state().active_gates(&self.config).any(|active| active.name == gate.name)
        };
        let may_be_met = |(gate, metric, value): (&Gate, &config::Metric, Option<f64>)| {
            metric.at_target(value) || (value.is_none() && is_active(gate))
        };
        self.has_goal()
            && self.unfinished().next().is_none()
            && self.doubts().is_empty()
            && self.metrics().all(may_be_met)
            && !self.drift.iter().any(|drift| matches!(drift, Drift::Undone { .. }))
    }

    /// Works `ready` out again, as if the stories at `indexes` were open.
    pub fn count_as_open(&mut self, indexes: &[usize]) {
        if let Some(tracked) = &self.plan {
            self.ready = ready_if(&tracked.plan, &self.pending, indexes);
        }
    }

    /// The verdict from history alone. It trusts the tip's stamp instead of running the gates.
    pub fn verdict(&self) -> Verdict {
        let is_verified = self.state().gate_status.is_stamped
            && self.drift.is_empty()
            && self.metrics().all(|(_, metric, value)| metric.at_target(value));
        let finished = if is_verified { Verdict::Complete } else { Verdict::Unverified };
        self.verdict_given(self.looks_finished().then_some(finished))
    }

    /// Returns `Halt` if an error is unresolved, and otherwise `finished`. While work remains,
    /// `finished` is `None` and the verdict is `Stuck` or `Continue`.
    pub fn verdict_given(&self, finished: Option<Verdict>) -> Verdict {
        // A loop that has finished and idles on is complete, not overbaking.
        let halts = |finding: &Finding| finding.kind != Kind::Spin || finished.is_none();
        let is_stuck =
            self.unfinished().next().is_some() && self.ready.is_empty() && self.pending.is_empty();
        match finished {
            _ if self.unresolved().any(halts) => Verdict::Halt,
            Some(verdict) => verdict,
            None if is_stuck => Verdict::Stuck,
            None => Verdict::Continue,
        }
    }
}

/// The stories that would be ready if those at the indexes `done` were done, and those at `open`
/// were open.
fn ready_if(plan: &Plan, done: &[usize], open: &[usize]) -> Vec<usize> {
    let mut plan = Cow::Borrowed(plan);
    done.iter().for_each(|&index| plan.to_mut().stories[index].flag = Flag::Done);
    open.iter().for_each(|&index| plan.to_mut().stories[index].flag = Flag::Open);
    plan.ready()
}

impl Verdict {
    /// The exit status of `resume` and `run` for this verdict.
    pub fn exit(self) -> Exit {
        match self {
            Self::Continue | Self::Unverified => Exit::Fine,
            Self::Complete => Exit::Complete,
            Self::Halt => Exit::Halted,
            Self::Stuck => Exit::Stuck,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The error for a command that needs a story's commits.
pub fn not_in_shallow_clone(story: &Story) -> Error {
    let id = text::line(&story.id, 80);
    Error::invalid(format!("the work of story {id} is not in this shallow clone"))
        .hint("get the rest, then try again: git fetch --unshallow")
}
