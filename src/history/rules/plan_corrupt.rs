//! `plan-corrupt`: the plan stops parsing, or contradicts itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::Oid;
use crate::history::state::{PlanChange, Step, TrackedPlan};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Flaw, Syntax};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanCorrupt {
    /// For each broken plan, the commits that changed it and left it broken.
    runs: BTreeMap<String, Vec<Oid>>,
}

impl Rule for PlanCorrupt {
    const KIND: Kind = Kind::PlanCorrupt;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        self.runs.retain(|path, _| {
            step.after.plans.get(path).is_some_and(|tracked| tracked.broken.is_some())
        });
        let mut findings = Vec::new();
        for change in step.gated_plan_changes() {
            let Some(tracked) = step.after.plans.get(&change.path) else { continue };
            let Some(error) = &tracked.broken else {
                findings.extend(new_flaws(step, change, tracked));
                continue;
            };
            let run = self.runs.entry(tracked.path.clone()).or_default();
            run.push(step.commit.id);
            let mut advice = match error.place {
                Some((line, _)) => format!("fix line {line} of {} and stage it", error.path),
                None => format!("fix {} and stage it", error.path),
            };
            if run.len() == 1 && change.before().is_some_and(|before| before.broken.is_none()) {
                let restore =
                    restore_command(step.before.commit, std::slice::from_ref(&error.path));
                advice += &format!(", or go back to the last good version: {restore}");
            }
            let finding = Finding::new(
                Self::KIND,
                Level::Error,
                step,
                format!("the plan does not parse: {error}"),
            );
            let finding = finding
                .files([&error.path])
                .advice(advice)
                .until(ResolvedWhen::PlanParses(tracked.path.clone()));
            findings.push(finding.run(run.clone()));
        }
        Ok(findings)
    }
}

/// Reports the contradictions in a plan that no parent's version had.
fn new_flaws(step: &Step, change: &PlanChange, tracked: &TrackedPlan) -> Vec<Finding> {
    let (mut disagreeing, mut duplicated) = (Vec::new(), Vec::new());
    for flaw in &tracked.plan.flaws {
        let mut old_flaws = change.parent_plans.iter().flat_map(|before| &before.plan.flaws);
        let is_old = old_flaws.any(|old| is_same_flaw(old, flaw));
        match flaw {
            _ if is_old => {}
            Flaw::FlagsDisagree { id, line } => disagreeing.push((id, line)),
            Flaw::DuplicateId { id, line } => duplicated.push((id, line)),
        }
    }
    // In a document, numbers often start again under each heading, or a summary repeats a story.
    let is_repeat = |id: &String| {
        let mut titles = tracked.plan.stories.iter().filter(|it| it.id == *id).map(|it| &it.title);
        titles.next().is_some_and(|first| titles.all(|it| strsim::sorensen_dice(first, it) >= 0.5))
    };
    let is_harmless = tracked.plan.syntax == Syntax::Markdown
        && (duplicated.len() > 2 || duplicated.iter().all(|it| is_repeat(it.0)));
    let kinds = [
        (
            disagreeing,
            Level::Error,
            "two flags disagree in",
            "leave one flag, or make both say the same",
            ResolvedWhen::FlagsAgree as fn(_) -> _,
        ),
        (
            duplicated,
            if is_harmless { Level::Note } else { Level::Warning },
            "an id is used twice by",
            "give each story an id of its own",
            ResolvedWhen::IdsDiffer,
        ),
    ];
    let found = kinds.into_iter().filter(|kind| !kind.0.is_empty());
    found
        .map(|(flaws, level, what, advice, resolved_when)| {
            let places = flaws.iter().map(|(id, line)| format!("{id} ({}:{line})", tracked.path));
            Finding::new(
                Kind::PlanCorrupt,
                level,
                step,
                format!("{what} story {}", text::list(places, 5)),
            )
            .files([&tracked.path])
            .stories(flaws.iter().map(|flaw| flaw.0))
            .advice(format!("{advice}, then: git add -- {}", text::shell_word(&tracked.path)))
            .until(resolved_when(tracked.path.clone()))
        })
        .collect()
}

/// Ignores line numbers, which shift as the plan is edited.
fn is_same_flaw(old: &Flaw, new: &Flaw) -> bool {
    match (old, new) {
        (Flaw::FlagsDisagree { id: old, .. }, Flaw::FlagsDisagree { id, .. })
        | (Flaw::DuplicateId { id: old, .. }, Flaw::DuplicateId { id, .. }) => old == id,
        _ => false,
    }
}
