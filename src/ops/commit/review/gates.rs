//! Which gates and checks a proposal must pass.

use super::CommitReview;
use crate::git::Oid;
use crate::history::state::WhenFiles;
use crate::parse::config::{Better, Gate};
use crate::parse::plan::Flag;
use crate::parse::stamp::{Outcome, Results};
use crate::util::error::{Error, Result};
use crate::util::new_lines::new_lines;
use crate::util::text;
use crate::verify::gate::Runner;
use crate::verify::job::{Cause, Failure, GateResult, Job};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// The gates and the checks that are due, and nothing for bookkeeping that marks no story done.
    Due,
    /// The same, whatever the commit changes, as when stamping earlier work.
    Forced,
    /// The gates and every done story's check.
    Everything,
}

/// How each job ended. `None` is a skip.
#[derive(Default)]
pub struct GateRuns {
    pub all: Vec<(Job, Option<GateResult>)>,
    /// The parent's values, where they had to be measured and are better than this commit's.
    pub(super) measured_best_values: Vec<(String, f64)>,
}

impl GateRuns {
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.all.iter().filter_map(|(_, result)| Some(&**result.as_ref()?.as_ref().err()?))
    }

    pub fn results(&self) -> Results {
        let outcome = |result: &Option<GateResult>| match result {
            None => Outcome::Skip,
            Some(Ok(pass)) => pass.outcome,
            Some(Err(_)) => Outcome::Fail,
        };
        Results(
            self.all.iter().map(|(job, result)| (job.name().to_owned(), outcome(result))).collect(),
        )
    }

    pub fn metrics(&self) -> Vec<(String, f64)> {
        let value = |result: &Option<GateResult>| result.as_ref()?.as_ref().ok()?.value;
        self.all
            .iter()
            .filter_map(|(job, result)| Some((job.name().to_owned(), value(result)?)))
            .collect()
    }
}

impl CommitReview<'_> {
    pub(super) fn runs_gates(&self) -> bool {
        self.step.needs_gates || self.proposal.scope > Scope::Due
    }

    /// Runs the jobs in order, and neighbours that are `parallel` together. Unless told to
    /// `keep_going`, it stops at the first failure.
    pub fn run_gates(&self, keep_going: bool) -> Result<GateRuns> {
        let mut runs = GateRuns::default();
        if !self.runs_gates() {
            return Ok(runs);
        }
        let mut jobs = self.jobs()?;
        self.check_skips(&jobs)?;
        // This comes first, because the runner below may take the private checkout.
        let mut measured = Vec::new();
        for job in
            jobs.iter_mut().filter(|job| job.gate.metric.is_some() && !self.actor.skips(job.name()))
        {
            job.best_value = self.step.after.best_value(&job.gate);
            if job.best_value.is_none() {
                job.best_value = self.measure_parent(&job.gate)?;
                measured.push(job.name().to_owned());
            }
        }
        let new_runner = || self.runner(self.proposal.tree).in_place_if_same(self.proposal.index);
        let mut runner = new_runner();
        for group in jobs.chunk_by(|one, next| one.gate.parallel && next.gate.parallel) {
            for (job, mut result) in self.run_group(&mut runner, group, keep_going)? {
                if let Some(result) = result.as_mut().filter(|result| needs_parent(result)) {
                    // The old runner may hold the private checkout.
                    runner = new_runner();
                    self.compare_with_parent(&job, result)?;
                }
                let value = result.as_ref().and_then(|result| result.as_ref().ok()?.value);
                if let (Some(metric), Some(best_value), Some(value)) =
                    (&job.gate.metric, job.best_value, value)
                    && metric.gain(best_value, value) > 0.0
                    && measured.contains(&job.gate.name)
                {
                    runs.measured_best_values.push((job.gate.name.clone(), best_value));
                }
                runs.all.push((job, result));
            }
            if !keep_going && runs.failures().next().is_some() {
                break;
            }
        }
        Ok(runs)
    }

    /// The jobs that were skipped or ran to their end, with their results.
    fn run_group(
        &self,
        runner: &mut Runner,
        group: &[Job],
        keep_going: bool,
    ) -> Result<Vec<(Job, Option<GateResult>)>> {
        let is_skipped = |job: &Job| self.actor.skips(job.name());
        let wanted: Vec<_> = group.iter().filter(|job| !is_skipped(job)).collect();
        let mut endings = runner.run_together(&wanted, keep_going)?.into_iter();
        let with_result = |job: &Job| match is_skipped(job) {
            true => Some((job.clone(), None)),
            false => Some((job.clone(), Some(endings.next()??))),
        };
        Ok(group.iter().filter_map(with_result).collect())
    }

    /// The parent's results, which a bookkeeping commit repeats, less the checks that read a file
    /// which it changes, and the gates that ran for one story.
    pub(super) fn inherited_results(&self) -> Result<Results> {
        let (step, mut results) = (self.step, self.step.after.gate_status.results.clone());
        results
            .0
            .retain(|(name, _)| !self.config.gates.iter().any(|it| it.is_result_for_a_story(name)));
        let stories = step.after.gated_plans().into_iter().flat_map(|plan| &plan.plan.stories);
        for job in stories.filter_map(|story| Job::check(story, &[])) {
            if results.passed(job.name()) {
                let unread = job.unread(step.repo, self.proposal.tree, &step.bookkeeping)?;
                if step.changes.iter().any(|change| !unread.contains(&change.path)) {
                    results.0.retain(|result| result.0 != job.name());
                }
            }
        }
        Ok(results)
    }

    pub(super) fn runner(&self, tree: Oid) -> Runner<'_> {
        Runner::new(self.history.repo, self.history.console, tree, &self.step.bookkeeping)
            .trusting_cache(self.proposal.trusts_cache)
    }

    /// Before there is a baseline, the state knows nothing of this configuration's files.
    pub(super) fn when_files(&self) -> Result<WhenFiles> {
        let mut when_files = self.step.after.when_files.clone();
        when_files.observe(self.history.repo, self.proposal.tree, &self.config)?;
        Ok(when_files)
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs: Vec<_> =
            self.when_files()?.active_gates(&self.config).map(Job::gate).collect();
        for (story, record) in self.step.after.gated_stories() {
            let by_parent = record.flip.is_some_and(|flip| self.proposal.parents.contains(&flip));
            let is_due =
                record.awaits_stamp || by_parent || self.proposal.scope == Scope::Everything;
            if story.flag == Flag::Done && is_due {
                jobs.extend(Job::check(story, &self.config.gates));
            }
        }
        Ok(jobs)
    }

    /// A mistyped name would run the very gate that was to be skipped.
    fn check_skips(&self, jobs: &[Job]) -> Result<()> {
        if self.actor.skips.is_empty() {
            return Ok(());
        }
        let jobs = [jobs, &self.done_jobs()?].concat();
        let is_known = |name: &&String| {
            *name == "all"
                || self.config.gate(name).is_some()
                || jobs.iter().any(|job| job.name() == *name)
        };
        match self.actor.skips.iter().find(|name| !is_known(name)) {
            Some(name) => Err(Error::invalid(format!(
                "RALPH_SKIP names '{}', which is no gate",
                text::line(name, 80)
            ))
            .hint(format!(
                "choose from: {}",
                text::list(["all"].into_iter().chain(jobs.iter().map(Job::name)), 20)
            ))),
            None => Ok(()),
        }
    }

    /// A ratchet's value before this work, where no stamp since the baseline gives one.
    fn measure_parent(&self, gate: &Gate) -> Result<Option<f64>> {
        self.parent_runner(gate)?.map_or(Ok(None), |mut runner| runner.measure(gate))
    }

    /// Fails a gate whose tests have all gone, and tells a ratchet's failure what is new.
    fn compare_with_parent(&self, job: &Job, result: &mut GateResult) -> Result<()> {
        let Some(mut parent) = self.parent_runner(&job.gate)? else { return Ok(()) };
        match result {
            Ok(_) if parent.pass(&job.gate)?.is_some_and(|pass| !pass.ran_no_tests) => {
                *result = Err(Failure::new(job, Cause::NoTests, String::new()));
            }
            Ok(_) => {}
            Err(failure) => {
                let earlier = parent.output(&job.gate)?;
                failure.new_lines =
                    earlier.map(|it| new_lines(&it, &failure.output)).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// A runner for the code before this work, if the gate applied to that code.
    fn parent_runner(&self, gate: &Gate) -> Result<Option<Runner<'_>>> {
        let (repo, before) = (self.history.repo, self.step.before);
        let config = self.history.timeline.effective_config(before)?;
        if self.step.is_baseline || !before.active_gates(&config).any(|active| active == gate) {
            return Ok(None);
        }
        // Work that came in unstamped must not be what this work is compared with.
        let parent = match before.gate_status.unstamped_since {
            Some(first) => repo.commit(first)?.first_parent(),
            None => before.commit,
        };
        Ok(Some(self.runner(repo.tree_of(parent)?)))
    }
}

fn needs_parent(result: &GateResult) -> bool {
    match result {
        Ok(pass) => pass.ran_no_tests,
        // Where lower is better, the number counts findings, and the new ones can be shown.
        Err(failure) => {
            let counts =
                failure.job.gate.metric.as_ref().is_some_and(|it| it.better == Better::Lower);
            counts && matches!(failure.cause, Cause::FellBehind(_))
        }
    }
}
