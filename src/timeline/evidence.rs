//! What the stamps say about the code at a commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{State, Step};
use crate::git::Oid;
use crate::plan::Flag;
use crate::stamp::{Results, check_name};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The results for this code. Bookkeeping hands them on.
    pub results: Results,
    pub metrics: Vec<(String, f64)>,
    /// Whether a valid stamp covers this code and these flags.
    pub sealed: bool,
    /// The first commit of the work that no valid stamp has followed.
    pub unsealed_since: Option<Oid>,
    /// The latest commit with a valid stamp.
    pub last_valid: Option<Oid>,
}

impl Step<'_> {
    pub(super) fn weigh_evidence(&mut self, parents: &[&State]) {
        let twin = parents.iter().find(|parent| parent.tree == Some(self.commit.tree));
        let mut evidence = twin.map_or(&self.before.evidence, |twin| &twin.evidence).clone();
        if self.needs_gates && (twin.is_none() || self.is_baseline) {
            let unsealed_since = evidence.unsealed_since.or(Some(self.commit.id));
            evidence =
                Evidence { unsealed_since, last_valid: evidence.last_valid, ..Evidence::default() };
        } else if !self.plans.is_empty() {
            // A check's pass must not go to another story that takes its id or its place.
            let (before, after) = (checks(self.before), checks(&self.after));
            let stands =
                |name: &str| after.iter().any(|check| check.0 == name && before.contains(check));
            evidence
                .results
                .0
                .retain(|(name, _)| !name.starts_with(&check_name("")) || stands(name));
        }
        if let Some(results) = self.stamp.results.as_ref().filter(|results| !results.0.is_empty())
            && self.stamp.is_for(self.commit.tree)
        {
            evidence.results = results.clone();
            evidence.metrics.clone_from(&self.stamp.metrics);
            self.after.raise_marks(&self.config, self.commit.id, &self.stamp);
            self.has_valid_stamp = results.0.iter().any(|result| result.1.is_pass())
                && self.after.awake(&self.config).all(|gate| results.passed(&gate.name));
        }
        if self.has_valid_stamp {
            evidence.last_valid = Some(self.commit.id);
            // A squash that quotes its last commit's stamp lacks the earlier commits' checks.
            evidence.sealed = prove_flips(&mut self.after, &evidence.results);
            evidence.unsealed_since =
                (!evidence.sealed).then(|| evidence.unsealed_since.unwrap_or(self.commit.id));
        }
        // An override that a rebase carried onto other code has accepted none of that code.
        let accepts = self.before.baseline().is_none() || self.stamp.is_for(self.commit.tree);
        if self.is_baseline && accepts {
            evidence.unsealed_since = None;
        }
        self.after.evidence = evidence;
    }
}

fn checks(state: &State) -> Vec<(String, &str)> {
    let stories = state.governed_plans().into_iter().flat_map(|track| &track.plan.stories);
    stories.filter_map(|story| Some((check_name(&story.id), story.check.as_deref()?))).collect()
}

/// Tells whether `results` have a word for every check that was due.
fn prove_flips(state: &mut State, results: &Results) -> bool {
    let governed: Vec<_> = state.governed_plans().iter().map(|track| track.path.clone()).collect();
    let mut is_whole = true;
    for track in state.plans.values_mut() {
        for index in 0..track.records.len() {
            let (story, record) = track.story(index);
            if story.flag != Flag::Done || (record.proven && !record.awaits_stamp) {
                continue;
            }
            let check = story.check.as_ref().map(|_| check_name(&story.id));
            let is_missing = |name: &String| results.0.iter().all(|result| result.0 != *name);
            if record.awaits_stamp
                && check.as_ref().is_some_and(is_missing)
                && governed.contains(&track.path)
            {
                is_whole = false;
                continue;
            }
            let proven = check.is_none_or(|name| results.passed(&name));
            if proven || record.awaits_stamp {
                let record = Arc::make_mut(track).record_mut(index);
                (record.proven, record.awaits_stamp) = (proven, false);
            }
        }
    }
    is_whole
}
