//! The gates with `on = "done"`. They run last, since they may be slow or cost money.

use super::{CommitReview, GateRuns, Scope};
use crate::util::error::Result;
use crate::verify::job::Job;

impl CommitReview<'_> {
    /// Adds their results to `runs`, unless something there has failed. Unless told to
    /// `keep_going`, it stops at the first failure.
    pub fn run_done_gates(&self, runs: &mut GateRuns, keep_going: bool) -> Result<()> {
        if !self.runs_gates() || runs.failures().next().is_some() {
            return Ok(());
        }
        let mut runner = self.runner(self.proposal.tree).in_place_if_same(self.proposal.index);
        for job in self.done_jobs()? {
            let is_skipped = self.actor.skips(job.name()) || self.actor.skips(job.gate_name());
            let result = (!is_skipped).then(|| runner.run(&job)).transpose()?;
            let has_failed = matches!(result, Some(Err(_)));
            runs.all.push((job, result));
            if has_failed && !keep_going {
                break;
            }
        }
        Ok(())
    }

    /// Each gate for each story that this commit marks done. A commit that stamps earlier work
    /// also takes the stories that were marked done without the hooks.
    pub(super) fn done_jobs(&self) -> Result<Vec<Job>> {
        let (step, mut jobs) = (self.step, Vec::new());
        for gate in self.when_files()?.done_gates(&self.config) {
            for story @ (_, record) in step.after.gated_stories() {
                let is_late = self.proposal.scope > Scope::Due
                    && record.due_gates().any(|name| name == gate.name);
                if is_late || record.flip == Some(step.commit.id) {
                    jobs.push(Job::for_done_story(gate, step, story)?);
                }
            }
        }
        Ok(jobs)
    }
}
