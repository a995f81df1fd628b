//! What the stamps say about the code at a commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{State, Step};
use crate::git::Oid;
use crate::parse::plan::Flag;
use crate::parse::stamp::{Results, check_name};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GateStatus {
    /// The gate and check results for this code. A bookkeeping commit inherits them from its
    /// parent.
    pub results: Results,
    pub metrics: Vec<(String, f64)>,
    /// Whether a valid stamp covers this code and these flags.
    pub is_stamped: bool,
    /// The first commit of the work that no valid stamp covers yet.
    pub unstamped_since: Option<Oid>,
    /// The latest commit with a valid stamp.
    pub last_valid: Option<Oid>,
}

impl Step<'_> {
    pub(super) fn update_gate_status(&mut self, parents: &[&State]) {
        let same_tree = parents.iter().find(|parent| parent.tree == Some(self.commit.tree));
        let mut gate_status =
            same_tree.map_or(&self.before.gate_status, |parent| &parent.gate_status).clone();
        if self.needs_gates && (same_tree.is_none() || self.is_baseline) {
            let unstamped_since = gate_status.unstamped_since.or(Some(self.commit.id));
            gate_status = GateStatus {
                unstamped_since,
                last_valid: gate_status.last_valid,
                ..GateStatus::default()
            };
        } else if !self.plans.is_empty() {
            // A check's pass must not carry over to another story that takes the same id or
            // position.
            let (before, after) = (checks(self.before), checks(&self.after));
            let is_unchanged =
                |name: &str| after.iter().any(|check| check.0 == name && before.contains(check));
            gate_status
                .results
                .0
                .retain(|(name, _)| !name.starts_with(&check_name("")) || is_unchanged(name));
        }
        if let Some(results) = self.stamp.results.as_ref().filter(|results| !results.0.is_empty())
            && self.stamp.is_for(self.commit.tree)
        {
            gate_status.results = results.clone();
            gate_status.metrics.clone_from(&self.stamp.metrics);
            self.after.record_best_values(&self.config, self.commit.id, &self.stamp);
            self.has_valid_stamp = results.0.iter().any(|result| result.1.is_pass())
                && self.after.active_gates(&self.config).all(|gate| results.passed(&gate.name))
                && self.missing_done_results().next().is_none();
        }
        if self.has_valid_stamp {
            gate_status.last_valid = Some(self.commit.id);
            // A squash that quotes its last commit's stamp lacks the earlier commits' checks.
            gate_status.is_stamped = mark_flips_gated(&mut self.after, &gate_status.results);
            gate_status.unstamped_since = (!gate_status.is_stamped)
                .then(|| gate_status.unstamped_since.unwrap_or(self.commit.id));
        }
        // An override that was rebased onto other code does not accept that code.
        let accepts = self.before.baseline().is_none() || self.stamp.is_for(self.commit.tree);
        if self.is_baseline && accepts {
            gate_status.unstamped_since = None;
        }
        self.after.gate_status = gate_status;
    }
}

/// The name and command of each story's check.
fn checks(state: &State) -> Vec<(String, &str)> {
    let stories = state.gated_plans().into_iter().flat_map(|tracked| &tracked.plan.stories);
    stories.filter_map(|story| Some((check_name(&story.id), story.check.as_deref()?))).collect()
}

/// Records which done stories `results` cover. Returns whether there is a result for every check
/// that had to run.
fn mark_flips_gated(state: &mut State, results: &Results) -> bool {
    let gated_paths: Vec<_> =
        state.gated_plans().iter().map(|tracked| tracked.path.clone()).collect();
    let mut is_complete = true;
    for tracked in state.plans.values_mut() {
        for index in 0..tracked.records.len() {
            let (story, record) = tracked.story(index);
            if story.flag != Flag::Done || (record.is_gated && !record.awaits_stamp) {
                continue;
            }
            let check = story.check.as_ref().map(|_| check_name(&story.id));
            let is_missing = |name: &String| results.0.iter().all(|result| result.0 != *name);
            if record.awaits_stamp
                && check.as_ref().is_some_and(is_missing)
                && gated_paths.contains(&tracked.path)
            {
                is_complete = false;
                continue;
            }
            let is_gated = check.is_none_or(|name| results.passed(&name));
            if is_gated || record.awaits_stamp {
                let record = Arc::make_mut(tracked).record_mut(index);
                (record.is_gated, record.awaits_stamp) = (is_gated, false);
            }
        }
    }
    is_complete
}
