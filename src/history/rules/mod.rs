//! The rules: each reads steps and yields findings. The hooks and every reader share them.

mod erased_work;
mod finding;
mod gate_weakened;
mod goalpost_moved;
mod large_step;
mod log_erased;
mod one_story;
mod oscillation;
mod plan_corrupt;
mod plan_cut;
mod plan_inflation;
mod planning_scope;
mod protected_path;
mod resolution;
mod spin;
mod support;
mod tests_deleted;
mod tests_skipped;
mod unbacked_flip;

use std::sync::Arc;

pub use finding::Finding;
pub use resolution::ResolvedWhen;
use serde::{Deserialize, Serialize};
pub use support::work::is_work;

use crate::git::Oid;
use crate::history::state::{State, Step, StoryKey};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;

/// A rule is its own memory: what it stores in itself goes on to the commit's children, along
/// first parents, and into the cache.
trait Rule {
    const KIND: Kind;
    /// Whether planning, which reworks the plan and writes no code, makes its findings notes.
    const EXCUSED_WHILE_PLANNING: bool = false;
    /// Whether putting files back as the baseline has them is at most a warning.
    const SPARES_RESTORING: bool = false;
    /// Whether others read its memory, so that it must follow history even when it is off.
    const ALWAYS_WATCHES: bool = false;

    /// Findings come at their default level. The configuration is applied afterwards.
    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>>;

    /// Takes in the memory of a merge's other parent, before the merge is judged.
    fn join(&mut self, _other: &Self) {}
}

macro_rules! rules {
    ($($module:ident :: $rule:ident),* $(,)?) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        struct Rules {
            $($module: $module::$rule,)*
        }

        impl Rules {
            fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
                let mut findings = Vec::new();
                $(findings.extend(apply(&mut self.$module, step)?);)*
                Ok(findings)
            }

            fn join(&mut self, other: &Self) {
                $(self.$module.join(&other.$module);)*
            }
        }
    };
}

rules! {
    plan_corrupt::PlanCorrupt,
    plan_cut::PlanCut,
    goalpost_moved::GoalpostMoved,
    unbacked_flip::UnbackedFlip,
    protected_path::ProtectedPath,
    planning_scope::PlanningScope,
    tests_skipped::TestsSkipped,
    tests_deleted::TestsDeleted,
    gate_weakened::GateWeakened,
    erased_work::ErasedWork,
    log_erased::LogErased,
    spin::Spin,
    oscillation::Oscillation,
    plan_inflation::PlanInflation,
    one_story::OneStory,
    large_step::LargeStep,
}

fn apply<R: Rule>(rule: &mut R, step: &Step) -> Result<Vec<Finding>> {
    let configured = step.config.rules.get(&R::KIND).and_then(|setting| setting.level);
    if configured == Some(Level::Off) {
        if R::ALWAYS_WATCHES {
            rule.judge(step)?;
        }
        return Ok(Vec::new());
    }
    let is_excused = step.is_override() || (R::EXCUSED_WHILE_PLANNING && step.is_planning());
    let mut findings = rule.judge(step)?;
    for finding in &mut findings {
        finding.severity =
            if is_excused { Level::Note } else { configured.unwrap_or(finding.severity) };
        if R::SPARES_RESTORING && finding.severity == Level::Error && restores(step, finding)? {
            finding.severity = Level::Warning;
        }
    }
    Ok(findings)
}

/// Whether each file of the finding is now the baseline's version. A deleted file is not.
fn restores(step: &Step, finding: &Finding) -> Result<bool> {
    let Some(baseline) = step.after.baseline() else { return Ok(false) };
    for path in &finding.files {
        let now = step.repo.entry(step.commit.tree, path)?;
        if now.is_none() || now != step.repo.entry(baseline.tree, path)? {
            return Ok(false);
        }
    }
    Ok(!finding.files.is_empty())
}

/// The rules' memories at one commit, and the errors that have not been undone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RuleState {
    rules: Rules,
    errors: Vec<OpenError>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OpenError {
    finding: Arc<Finding>,
    /// The overrides that came after it. It holds again if all of them are taken back.
    accepted_by: Vec<Oid>,
}

impl RuleState {
    /// Adds the errors that another parent of a merge brings.
    pub fn join(&mut self, other: &Self) {
        self.rules.join(&other.rules);
        // A spin is about the line of commits that it ends, and a merge moves on from that.
        for theirs in other.errors.iter().filter(|error| error.finding.kind != Kind::Spin) {
            match self.errors.iter_mut().find(|ours| ours.finding.is_same_as(&theirs.finding)) {
                Some(ours) if ours.accepted_by.is_empty() => {
                    ours.accepted_by.clone_from(&theirs.accepted_by)
                }
                Some(_) => {}
                None => self.errors.push(theirs.clone()),
            }
        }
    }

    /// Judges one step, and returns what its own change yields.
    pub fn observe(&mut self, step: &Step) -> Result<Vec<Finding>> {
        // What a shallow clone's first commit seems to add is only where its history was cut.
        let is_cut = step.repo.boundary().contains(&step.commit.id);
        let findings = if is_cut { Vec::new() } else { self.rules.judge(step)? };

        let mut summary = Vec::new();
        for error in std::mem::take(&mut self.errors) {
            let is_continued = findings.iter().any(|finding| finding.continues(&error.finding));
            if !is_continued && !error.finding.is_resolved_by(step)? {
                summary.push(error);
            }
        }
        let errors = findings.iter().filter(|finding| finding.severity == Level::Error);
        summary.extend(errors.map(|finding| OpenError {
            finding: Arc::new(finding.clone()),
            accepted_by: Vec::new(),
        }));
        if step.is_baseline {
            summary.iter_mut().for_each(|error| error.accepted_by.push(step.commit.id));
        }
        self.errors = summary;
        Ok(findings)
    }

    /// Whether a story is marked done although all of its work was undone, not moved or built on.
    pub fn is_wholly_undone(&self, story: StoryKey) -> bool {
        self.rules.erased_work.is_wholly_undone(story)
    }

    /// The errors after the baseline whose change has not been undone.
    pub fn unresolved(&self, state: &State) -> impl Iterator<Item = &Finding> {
        let holds =
            |error: &&OpenError| error.accepted_by.iter().all(|&commit| state.is_voided(commit));
        self.errors.iter().filter(holds).map(|error| &*error.finding)
    }
}
