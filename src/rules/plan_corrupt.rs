//! `plan-corrupt`: the plan stops parsing, or contradicts itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::{Cure, Finding, Rule};
use crate::config::{Kind, Level};
use crate::error::Result;
use crate::git::Oid;
use crate::plan::Flaw;
use crate::text;
use crate::timeline::{PlanChange, Step, Track};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanCorrupt {
    /// For each broken plan, the commits that have written it broken.
    runs: BTreeMap<String, Vec<Oid>>,
}

impl Rule for PlanCorrupt {
    const KIND: Kind = Kind::PlanCorrupt;

    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
        self.runs.retain(|path, _| {
            step.after.plans.get(path).is_some_and(|track| track.broken.is_some())
        });
        let mut findings = Vec::new();
        for change in step.governed_changes() {
            let Some(track) = step.after.plans.get(&change.path) else { continue };
            let Some(error) = &track.broken else {
                findings.extend(new_flaws(step, change, track));
                continue;
            };
            let run = self.runs.entry(track.path.clone()).or_default();
            run.push(step.commit.id);
            let mut advice = match error.place {
                Some((line, _)) => format!("mend line {line} of {} and stage it", track.path),
                None => format!("mend {} and stage it", track.path),
            };
            if run.len() == 1 && change.before().is_some_and(|before| before.broken.is_none()) {
                let restore =
                    restore_command(step.before.commit, std::slice::from_ref(&track.path));
                advice += &format!(", or go back to the last good version: {restore}");
            }
            let finding = Finding::new(
                Self::KIND,
                Level::Error,
                step,
                format!("the plan does not parse: {error}"),
            );
            let finding = finding
                .files([&track.path])
                .advice(advice)
                .until(Cure::PlanParses(track.path.clone()));
            findings.push(finding.run(run.clone()));
        }
        Ok(findings)
    }
}

fn new_flaws(step: &Step, change: &PlanChange, track: &Track) -> Vec<Finding> {
    let (mut disagreeing, mut duplicated) = (Vec::new(), Vec::new());
    for flaw in &track.plan.flaws {
        let is_old =
            change.befores.iter().flat_map(|before| &before.plan.flaws).any(|old| {
                match (old, flaw) {
                    (Flaw::FlagsDisagree { id: old, .. }, Flaw::FlagsDisagree { id, .. })
                    | (Flaw::DuplicateId { id: old, .. }, Flaw::DuplicateId { id, .. }) => {
                        old == id
                    }
                    _ => false,
                }
            });
        match flaw {
            _ if is_old => {}
            Flaw::FlagsDisagree { id, line } => disagreeing.push((id, line)),
            Flaw::DuplicateId { id, line } => duplicated.push((id, line)),
        }
    }
    let kinds = [
        (
            disagreeing,
            Level::Error,
            "two flags disagree in",
            "leave one flag, or make both say the same",
            Cure::FlagsAgree as fn(_) -> _,
        ),
        (
            duplicated,
            Level::Warning,
            "an id is used twice by",
            "give each story an id of its own",
            Cure::IdsDiffer,
        ),
    ];
    let found = kinds.into_iter().filter(|kind| !kind.0.is_empty());
    found
        .map(|(flaws, level, what, advice, cure)| {
            let places = flaws.iter().map(|(id, line)| format!("{id} ({}:{line})", track.path));
            Finding::new(
                Kind::PlanCorrupt,
                level,
                step,
                format!("{what} story {}", text::list(places, 5)),
            )
            .files([&track.path])
            .stories(flaws.iter().map(|flaw| flaw.0))
            .advice(format!("{advice}, then: git add -- {}", text::shell_word(&track.path)))
            .until(cure(track.path.clone()))
        })
        .collect()
}
