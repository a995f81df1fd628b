//! Comparing what the stamps say with what a run shows.

use crate::git::{self, Oid};
use crate::history::state::{Bookkeeping, Step};
use crate::parse::config;
use crate::parse::config::Level;
use crate::parse::stamp::value_in;
use crate::util::text;
use crate::verify::job::{Cause, Failure, GateResult, Job};
use crate::verify::{Finding, Kind, runners};

/// How much of a failure's output is shown.
pub const OUTPUT_BUDGET: usize = 2_000;

/// One job on one version of the code, and the claims that its result decides.
pub struct PlannedRun {
    pub job: Job,
    pub unread: Bookkeeping,
    /// Oldest first.
    pub claims: Vec<Claim>,
}

pub struct Claim {
    pub commit: Oid,
    pub claimed: ClaimedResult,
    /// A ratchet's number in the stamp, and the one that it had to keep up with.
    pub value: Option<f64>,
    pub best_value: Option<f64>,
    pub redefinition: Option<Redefinition>,
}

/// Why a commit was stamped with another definition of the job than the one that is replayed.
#[derive(Clone, Copy)]
pub enum Redefinition {
    Override(Oid),
    /// A check can also change with the hooks off, or in planning.
    Edit(Oid),
    BaseMovedOn,
}

impl Redefinition {
    fn explain(self) -> String {
        match self {
            Self::Override(commit) => format!("the override in {} changed it", git::short(commit)),
            Self::Edit(commit) => format!("{} changed it", git::short(commit)),
            Self::BaseMovedOn => "the base has changed it since this branch began".into(),
        }
    }

    fn hint(self) -> String {
        match self {
            Self::Override(commit) | Self::Edit(commit) => format!(
                "read the change (git show {}); a reviewer who agrees with it adds --trust-overrides",
                git::short(commit)
            ),
            Self::BaseMovedOn => "merge the base into this branch, then try again".into(),
        }
    }
}

/// What a commit's stamp says of a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClaimedResult {
    Passed,
    /// A bookkeeping commit repeats its parent's pass.
    Repeated,
    NoPass,
}

impl ClaimedResult {
    pub fn of(step: &Step, job: &Job, trusts_bookkeeping: bool) -> Self {
        let (name, earlier) = (job.name(), &step.before.gate_status);
        let results = step.stamp.results.as_ref().filter(|_| step.stamp.is_for(step.commit.tree));
        let repeats = earlier.results.passed(name)
            && value_in(&earlier.metrics, name) == value_in(&step.stamp.metrics, name);
        match results.is_some_and(|results| results.passed(name)) {
            true if repeats && trusts_bookkeeping && !step.needs_gates => Self::Repeated,
            true => Self::Passed,
            false => Self::NoPass,
        }
    }
}

impl PlannedRun {
    /// The job, with a ratchet held to the best value that any claim needs.
    pub fn strictest(&self) -> Job {
        let bounds = self.claims.iter().flat_map(|claim| [claim.best_value, claim.value]).flatten();
        Job { best_value: self.job.gate.best(bounds), ..self.job.clone() }
    }

    /// A finding for each claim that `result` shows to be false, and whether the last claim is
    /// true.
    pub fn findings(&self, result: &GateResult) -> (Vec<Finding>, bool) {
        let Err(failure) = result else { return (Vec::new(), true) };
        let mut findings: Vec<Finding> = Vec::new();
        let mut last_stands = true;
        for claim in &self.claims {
            let finding = claim.contradicted_by(failure);
            last_stands = finding.is_none();
            match (finding, findings.last_mut()) {
                (None, _) => {}
                // The commit that made the claim is the one to name.
                (Some(_), Some(_)) if claim.claimed == ClaimedResult::Repeated => {}
                (Some(finding), Some(last)) if last.message == finding.message => {
                    last.commits.push(claim.commit)
                }
                (Some(finding), _) => findings.push(finding),
            }
        }
        (findings, last_stands)
    }
}

impl Claim {
    fn contradicted_by(&self, failure: &Failure) -> Option<Finding> {
        let job = &failure.job;
        let mut how = failure.headline();
        let mut is_inflated = false;
        if let (Cause::FellBehind(measured), Some(metric)) = (&failure.cause, &job.gate.metric) {
            let is_missed = |bound: &f64| !metric.keeps_up(*measured, *bound);
            if let Some(value) = self.value.filter(is_missed) {
                is_inflated = true;
                how = format!(
                    "the stamp gives {} as {value}, and it measures {measured}",
                    job.label()
                );
            } else {
                let job =
                    Job { best_value: Some(self.best_value.filter(is_missed)?), ..job.clone() };
                how = Failure { job, output: String::new(), ..failure.clone() }.headline();
            }
        }
        let failed = if job.is_check() { Kind::CheckFailed } else { Kind::GateFailed };
        let (kind, message) = match (self.redefinition, self.claimed) {
            (Some(redefinition), _) => (
                failed,
                format!("with the base's configuration, {how}; {}", redefinition.explain()),
            ),
            (None, ClaimedResult::NoPass) => (failed, how),
            (None, _)
                if matches!(failure.cause, Cause::NotRunnable(_) | Cause::MissingSubmodule) =>
            {
                (Kind::CannotRun, format!("the stamp is untested, since {how}"))
            }
            (None, _) if is_inflated => (Kind::FalseMetric, how),
            (None, _) => (Kind::FalseClaim, format!("the stamp claims a pass, but {how}")),
        };
        let finding = Finding::about(kind, Level::Error, vec![self.commit], message);
        Some(finding.output(failure.transcript(OUTPUT_BUDGET)).hints(self.hints(failure)))
    }

    fn hints(&self, failure: &Failure) -> Vec<String> {
        let job = &failure.job;
        let mut hints = Vec::from_iter(match (self.redefinition, self.claimed) {
            (Some(redefinition), _) => Some(redefinition.hint()),
            (None, ClaimedResult::NoPass) if job.done.is_some() => job.story.as_ref().map(|id| {
                format!("reopen the story: ralph-git story reopen {}", text::shell_word(id))
            }),
            (None, ClaimedResult::NoPass) => Some(format!(
                "find the commit that broke it: ralph-git bisect --{} {}",
                if job.story.is_some() { "story" } else { "gate" },
                text::shell_word(job.story.as_deref().unwrap_or(job.name()))
            )),
            (None, _) => None,
        });
        hints.extend(failure.submodule_hint());
        // A missing module exits 1 as a failing test does, so it cannot change the finding's kind.
        let lacks_module = runners::missing_dependency(&failure.output).is_some();
        if lacks_module || matches!(failure.cause, Cause::NotRunnable(_)) {
            hints.push(format!(
                "if dependencies are missing, install them here and try again; for every clone, \
                 have a person name a `setup` such as \"npm ci\" at the top of {}",
                config::FILE
            ));
        }
        hints
    }
}
