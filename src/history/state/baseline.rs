//! The baseline: the last commit that a person accepted, and the configuration trusted since then.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{State, Timeline};
use crate::git::{Commit, Oid};
use crate::parse::config::{Config, Gate};
use crate::parse::stamp::Stamp;
use crate::util::error::Result;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub commit: Oid,
    pub tree: Oid,
    time: i64,
    /// The blob of the accepted configuration. This is the baseline's own version, or a later
    /// stamped version that only added gates.
    pub config: Oid,
    /// A commit that has that version.
    pub config_from: Oid,
    /// The versions of `config` before gates were added, each with its commit.
    earlier_configs: Vec<(Oid, Oid)>,
    /// Later versions that nobody accepted. Their new gates apply too, until `config` is restored.
    pub(super) later_configs: Vec<Oid>,
    /// Each time that a ratchet reached a new best.
    best_values: Vec<BestValue>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct BestValue {
    gate: String,
    value: f64,
    commit: Oid,
}

impl State {
    /// The best value of a ratchet since the baseline.
    pub fn best_value(&self, gate: &Gate) -> Option<f64> {
        let all = self.baseline()?.best_values.iter();
        let valid = all.filter(|best| best.gate == gate.name && !self.is_voided(best.commit));
        gate.best(valid.map(|best| best.value))
    }

    /// Whether `commit` added a gate to the baseline's, or set a check that is in force.
    pub fn has_gate_or_check_from(&self, commit: Oid) -> bool {
        let added_gate = self.baseline().is_some_and(|baseline| {
            let mut later =
                baseline.earlier_configs.iter().map(|it| it.1).chain([baseline.config_from]);
            commit != baseline.commit && later.any(|from| from == commit)
        });
        let mut records = self.gated_plans().into_iter().flat_map(|tracked| &tracked.records);
        added_gate || records.any(|it| it.check_from == commit && it.accepted_check(self).is_some())
    }

    pub(super) fn record_best_values(&mut self, config: &Config, commit: Oid, stamp: &Stamp) {
        for (name, value) in stamp.best_values.iter().chain(&stamp.metrics) {
            let Some(gate @ Gate { metric: Some(metric), .. }) = config.gate(name) else {
                continue;
            };
            let is_best = self.best_value(gate).is_none_or(|best| metric.gain(*value, best) > 0.0);
            if let Some(baseline) = self.baseline_mut().filter(|_| is_best) {
                baseline.best_values.push(BestValue { gate: name.clone(), value: *value, commit });
            }
        }
    }

    /// Drops the gates that were added by a commit which a `Ralph-Reverts` has since named.
    fn drop_reverted_gates(&mut self) {
        while self.baseline().is_some_and(|baseline| self.is_voided(baseline.config_from))
            && let Some(baseline) = self.baseline_mut()
            && let Some(earlier) = baseline.earlier_configs.pop()
        {
            (baseline.config, baseline.config_from) = earlier;
        }
    }

    fn baseline_mut(&mut self) -> Option<&mut Baseline> {
        self.baseline_index().map(|index| Arc::make_mut(&mut self.baselines[index]))
    }
}

impl Timeline<'_> {
    /// Brings the baseline up to `commit`. Returns whether that commit starts a new baseline, or is
    /// an override that removes the configuration.
    pub(super) fn follow_baseline(
        &self,
        state: &mut State,
        commit: &Commit,
        stamp: &Stamp,
    ) -> Result<bool> {
        state.drop_reverted_gates();
        let overrides = stamp.overridden.is_some() && !stamp.in_loop();
        let Some(blob) = state.config_file else {
            let removes_config = overrides && !state.baselines.is_empty();
            if removes_config {
                state.baselines.clear();
            }
            return Ok(removes_config);
        };
        // A configuration that does not parse cannot become the trusted one.
        let Ok(config) = self.config(blob) else { return Ok(false) };
        let Some(baseline) = state.baseline().filter(|_| !overrides) else {
            let (commit, tree, time) = (commit.id, commit.tree, commit.time);
            state.baselines.push(Arc::new(Baseline {
                commit,
                tree,
                time,
                config: blob,
                config_from: commit,
                earlier_configs: Vec::new(),
                later_configs: Vec::new(),
                best_values: Vec::new(),
            }));
            return Ok(true);
        };
        let is_accepted = blob == baseline.config
            || (stamp.is_for(commit.tree)
                && config.only_adds_gates_to(&*self.config(baseline.config)?));
        let is_known = match is_accepted {
            true => blob == baseline.config && baseline.later_configs.is_empty(),
            false => baseline.later_configs.contains(&blob),
        };
        if !is_known && let Some(baseline) = state.baseline_mut() {
            if is_accepted {
                if blob != baseline.config {
                    baseline.earlier_configs.push((baseline.config, baseline.config_from));
                    (baseline.config, baseline.config_from) = (blob, commit.id);
                }
                baseline.later_configs.clear();
            } else {
                baseline.later_configs.push(blob);
            }
        }
        Ok(false)
    }
}

/// Merges two branches' baselines, and the later baseline wins. If both branches have the same
/// baseline, the result has the gates and best values of both.
pub(super) fn join(ours: &mut Vec<Arc<Baseline>>, theirs: &[Arc<Baseline>]) {
    let has = |stack: &[Arc<Baseline>], top: &Baseline| {
        stack.iter().any(|known| known.commit == top.commit)
    };
    let (Some(our_top), Some(their_top)) = (ours.last(), theirs.last()) else {
        ours.extend_from_slice(theirs);
        return;
    };
    if our_top.commit != their_top.commit {
        if !has(ours, their_top) && (has(theirs, our_top) || their_top.time > our_top.time) {
            *ours = theirs.to_vec();
        }
    } else if !Arc::ptr_eq(our_top, their_top)
        && let Some(top) = ours.last_mut().map(Arc::make_mut)
    {
        if their_top.earlier_configs.len() > top.earlier_configs.len() {
            top.later_configs.push(top.config);
            (top.config, top.config_from) = (their_top.config, their_top.config_from);
            top.earlier_configs.clone_from(&their_top.earlier_configs);
        }
        for &blob in [&their_top.config].into_iter().chain(&their_top.later_configs) {
            if blob != top.config && !top.later_configs.contains(&blob) {
                top.later_configs.push(blob);
            }
        }
        let new_values: Vec<_> = their_top
            .best_values
            .iter()
            .filter(|best_value| !top.best_values.contains(best_value))
            .cloned()
            .collect();
        top.best_values.extend(new_values);
    }
}
