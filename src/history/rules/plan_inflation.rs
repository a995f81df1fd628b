//! `plan-inflation`: stories are added much faster than they are finished.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Oid};
use crate::history::state::{PlanChange, Step, TrackedPlan};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::Flag;
use crate::util::error::Result;
use crate::util::text;

/// How many of the latest changes to a plan are considered.
const WINDOW: usize = 30;
/// With fewer commits that add stories, someone is just writing the plan in a few sittings.
const ADDING_COMMITS: usize = 5;
/// More than most loops finish in a day.
const STORIES_ADDED: usize = 50;
/// Work does uncover work, but not three times as much.
const ADDED_FOR_EACH_DONE: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanInflation {
    plans: Arc<BTreeMap<String, Growth>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Growth {
    /// Oldest first.
    recent: VecDeque<Edit>,
    /// The edits that the current finding covers. Empty while the plan is not inflating.
    run: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Edit {
    commit: Oid,
    open_before: usize,
    /// The open stories that the commit added, minus any that it removed.
    added: usize,
    finished: usize,
}

impl Rule for PlanInflation {
    const KIND: Kind = Kind::PlanInflation;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for change in step.gated_plan_changes().filter(|_| !step.is_merge()) {
            let plans = Arc::make_mut(&mut self.plans);
            // Adding stories is what planning is for.
            let starts_afresh = change.new_sprint || step.is_planning() || step.is_baseline;
            match (change.before(), step.after.plans.get(&change.path)) {
                (Some(before), Some(now)) if !starts_afresh => {
                    let growth = plans.entry(change.path.clone()).or_default();
                    findings.extend(growth.record(step, Edit::of(step, change, before, now), now));
                }
                _ => drop(plans.remove(&change.path)),
            }
        }
        Ok(findings)
    }
}

impl Edit {
    fn of(step: &Step, change: &PlanChange, before: &TrackedPlan, now: &TrackedPlan) -> Self {
        let (open_before, finished) = (open_count(before), change.flips().count());
        let added =
            (open_count(now) + finished).saturating_sub(open_before).min(change.added().count());
        Self { commit: step.commit.id, open_before, added, finished }
    }
}

impl Growth {
    fn record(&mut self, step: &Step, edit: Edit, tracked: &TrackedPlan) -> Option<Finding> {
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(edit);
        let enough = step.config.threshold(Kind::PlanInflation, STORIES_ADDED);
        let (added, finished) = totals(self.recent.iter());
        let adding_commits = self.recent.iter().filter(|edit| edit.added > 0).count();
        let has_grown =
            |first: &Edit| open_count(tracked) >= first.open_before + enough.div_ceil(2);
        let is_inflating = adding_commits >= ADDING_COMMITS
            && added >= enough
            && added >= finished * ADDED_FOR_EACH_DONE
            && self.recent.front().is_some_and(has_grown);
        if !is_inflating {
            self.run.clear();
            return None;
        }
        match self.run.is_empty() {
            true => self.run.extend(self.recent.iter().skip_while(|edit| edit.added == 0)),
            false => self.run.push(edit),
        }
        // A commit that only finishes stories helps, so it is never reported.
        let first = self.run.first().filter(|_| edit.added > 0)?;
        let commits: Vec<_> =
            self.run.iter().filter(|it| it.added > 0).map(|it| it.commit).collect();
        let (added, finished) = totals(self.run.iter());
        let message = format!(
            "{} added {} to {} while {finished} were finished, and {} are open",
            text::count(commits.len(), "commit"),
            text::count(added, "story"),
            text::line(&tracked.path, 200),
            open_count(tracked),
        );
        let advice = match step.is_staged() {
            true => "finish open stories before adding more, and keep ideas in the log: \
                     ralph-git note 'idea'"
                .into(),
            false => format!(
                "see whether they are wanted: git diff {}^ {} -- {}",
                git::short(first.commit),
                git::short(step.commit.id),
                text::shell_word(&tracked.path)
            ),
        };
        let resolved_when = ResolvedWhen::OpenAtMost(
            tracked.path.clone(),
            first.open_before + enough.saturating_sub(1) / 2,
        );
        let finding = Finding::new(Kind::PlanInflation, Level::Warning, step, message);
        Some(finding.run(commits).files([&tracked.path]).advice(advice).until(resolved_when))
    }
}

/// Stories added, and stories finished.
fn totals<'a>(edits: impl Iterator<Item = &'a Edit>) -> (usize, usize) {
    edits.fold((0, 0), |(added, finished), edit| (added + edit.added, finished + edit.finished))
}

pub(super) fn open_count(tracked: &TrackedPlan) -> usize {
    tracked.plan.stories.iter().filter(|it| matches!(it.flag, Flag::Open | Flag::Blocked)).count()
}
