//! The rules, one to a file. A rule looks at what a commit changed and reports findings.
//! The hooks and the reports use the same rules. Helpers that rules share are in `support/`.

mod admitted_undone;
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
mod stub_done;
mod support;
mod test_special_cased;
mod tests_deleted;
mod tests_skipped;
mod tests_weakened;
mod unbacked_flip;

use std::sync::Arc;

pub use finding::Finding;
pub use resolution::ResolvedWhen;
use serde::{Deserialize, Serialize};
pub use support::topic::Topic;
pub use support::work::is_work;

use crate::git::Oid;
use crate::history::state::{State, Step, StoryKey, Timeline};
use crate::parse::config::{Kind, Level};
use crate::parse::{plan, progress};
use crate::util::error::Result;
use crate::util::text;

/// A rule keeps what it needs to remember in its own fields. That state is cached, and each commit
/// inherits it from its first parent.
trait Rule {
    const KIND: Kind;
    /// Whether findings are only notes in planning mode, which reworks the plan and writes no code.
    const EXCUSED_WHILE_PLANNING: bool = false;
    /// Whether a commit that restores the baseline's version of the files gets at most a warning.
    const ALLOWS_RESTORING: bool = false;
    /// Whether the rule must run even when it is turned off, because other code reads its state.
    const RUNS_WHEN_OFF: bool = false;

    /// Returns findings at their default level. The caller applies the configured level.
    fn check(&mut self, step: &Step) -> Result<Vec<Finding>>;

    /// Adds the state of a merge's other parent, before the merge itself is checked.
    fn join(&mut self, _other: &Self) {}
}

macro_rules! rules {
    ($($module:ident :: $rule:ident),* $(,)?) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        struct Rules {
            $($module: $module::$rule,)*
        }

        impl Rules {
            fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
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
    tests_weakened::TestsWeakened,
    test_special_cased::TestSpecialCased,
    stub_done::StubDone,
    admitted_undone::AdmittedUndone,
    gate_weakened::GateWeakened,
    erased_work::ErasedWork,
    log_erased::LogErased,
    spin::Spin,
    oscillation::Oscillation,
    plan_inflation::PlanInflation,
    one_story::OneStory,
    large_step::LargeStep,
}

/// Runs one rule, and sets the final level of its findings.
fn apply<R: Rule>(rule: &mut R, step: &Step) -> Result<Vec<Finding>> {
    let configured = step.config.rules.get(&R::KIND).and_then(|setting| setting.level);
    if configured == Some(Level::Off) {
        if R::RUNS_WHEN_OFF {
            rule.check(step)?;
        }
        return Ok(Vec::new());
    }
    let is_excused = step.is_override() || (R::EXCUSED_WHILE_PLANNING && step.is_planning());
    let mut findings = rule.check(step)?;
    for finding in &mut findings {
        finding.severity =
            if is_excused { Level::Note } else { configured.unwrap_or(finding.severity) };
        if R::ALLOWS_RESTORING
            && finding.severity == Level::Error
            && restores_baseline(step, finding)?
        {
            finding.severity = Level::Warning;
        }
    }
    Ok(findings)
}

/// Whether the commit has anything of a loop's: a plan, a log, a stamp or a file named after Ralph.
fn shows_loop(step: &Step) -> bool {
    let is_named = |text: &str| text::letter_runs(text).any(|it| it.eq_ignore_ascii_case("ralph"));
    let is_loops = |path: &str| {
        plan::is_candidate(path)
            || progress::is_candidate(path)
            || is_named(path)
            || text::is_among(text::last_name(path), "PROMPT.md loop.sh")
    };
    step.after.baseline().is_some()
        || !step.after.plans.is_empty()
        || step.in_loop()
        || is_named(step.commit.subject())
        || step.changes.iter().any(|change| is_loops(&change.path))
}

/// Whether every file of the finding now matches the baseline. A deleted file does not count.
fn restores_baseline(step: &Step, finding: &Finding) -> Result<bool> {
    let Some(baseline) = step.after.baseline() else { return Ok(false) };
    for path in &finding.files {
        let now = step.repo.entry(step.commit.tree, path)?;
        if now.is_none() || now != step.repo.entry(baseline.tree, path)? {
            return Ok(false);
        }
    }
    Ok(!finding.files.is_empty())
}

/// For how many commits a warning is repeated to the agent. That is two or three iterations.
const WARNING_LASTS: u64 = 8;

/// The state of every rule at one commit, and the errors that have not been undone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RuleState {
    rules: Rules,
    errors: Vec<OpenError>,
    /// The latest warnings, oldest first, each with the depth of its commit.
    warnings: Vec<(u64, Arc<Finding>)>,
    /// Whether any commit so far shows that a loop is at work.
    has_loop: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OpenError {
    finding: Arc<Finding>,
    /// The overrides that accepted the error. It is unresolved again if they are all reverted.
    accepted_by: Vec<Oid>,
}

impl RuleState {
    /// Adds the errors that another parent of a merge brings.
    pub fn join(&mut self, other: &Self) {
        self.rules.join(&other.rules);
        self.has_loop |= other.has_loop;
        for theirs in &other.warnings {
            if !self.warnings.iter().any(|ours| ours.1.is_same_as(&theirs.1)) {
                self.warnings.push(theirs.clone());
            }
        }
        // A spin describes the last commits of a branch, so merging that branch ends it.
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

    /// Runs the rules on one step, updates the open errors, and returns the step's own findings.
    pub fn observe(&mut self, step: &Step) -> Result<Vec<Finding>> {
        // A shallow clone's first commit only appears to add every file.
        let is_shallow_root = step.repo.shallow_boundary().contains(&step.commit.id);
        let mut findings = if is_shallow_root { Vec::new() } else { self.rules.check(step)? };
        self.has_loop = self.has_loop || shows_loop(step);
        findings.iter_mut().for_each(|finding| finding.precedes_loop = !self.has_loop);
        self.remember_warnings(step, &findings);

        let mut open_errors = Vec::new();
        for error in std::mem::take(&mut self.errors) {
            let is_continued = findings.iter().any(|finding| finding.continues(&error.finding));
            if !is_continued && !error.finding.is_resolved_by(step)? {
                open_errors.push(error);
            }
        }
        let errors = findings.iter().filter(|finding| finding.severity == Level::Error);
        open_errors.extend(errors.map(|finding| OpenError {
            finding: Arc::new(finding.clone()),
            accepted_by: Vec::new(),
        }));
        if step.is_baseline {
            open_errors.iter_mut().for_each(|error| error.accepted_by.push(step.commit.id));
        }
        self.errors = open_errors;
        Ok(findings)
    }

    fn remember_warnings(&mut self, step: &Step, findings: &[Finding]) {
        let depth = step.after.depth;
        self.warnings.retain(|(at, warning)| {
            at + WARNING_LASTS > depth
                && !step.is_baseline
                && !findings.iter().any(|it| it.continues(warning))
        });
        let warnings = findings.iter().filter(|it| it.severity == Level::Warning);
        self.warnings.extend(warnings.map(|it| (depth, Arc::new(it.clone()))));
    }

    /// The warnings of the last few commits that are not resolved at `state`, newest first.
    pub fn recent_warnings(&self, timeline: &Timeline, state: &State) -> Result<Vec<Arc<Finding>>> {
        let mut open = Vec::new();
        for (_, warning) in self.warnings.iter().rev() {
            if !warning.commits.iter().all(|&commit| state.is_reverted(commit))
                && !warning.resolved_when.is_met(timeline, state, &warning.commits)?
            {
                open.push(Arc::clone(warning));
            }
        }
        Ok(open)
    }

    /// Whether any commit so far shows that a loop is at work.
    pub fn has_loop(&self) -> bool {
        self.has_loop
    }

    /// Whether a story is marked done although all of its work was undone, not moved or built on.
    pub fn is_wholly_undone(&self, story: StoryKey) -> bool {
        self.rules.erased_work.is_wholly_undone(story)
    }

    /// The errors that have been neither undone nor accepted.
    pub fn unresolved(&self, state: &State) -> impl Iterator<Item = &Finding> {
        let is_unresolved =
            |error: &&OpenError| error.accepted_by.iter().all(|&commit| state.is_voided(commit));
        self.errors.iter().filter(is_unresolved).map(|error| &*error.finding)
    }
}
