//! Proving the stories that were marked done without the hooks, or whose stamps are in doubt.

use std::sync::Arc;

use super::Options;
use crate::history::state::TrackedPlan;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::parse::config::ProofMode;
use crate::parse::plan::Flag;
use crate::util::error::Result;
use crate::verify::proof::{Batch, ProofResult, Settings, Subject};

/// A result that history does not have yet.
pub struct LateProof {
    pub tracked: Arc<TrackedPlan>,
    pub index: usize,
    pub result: ProofResult,
    /// Whether the hooks would have refused to mark the story done.
    pub reopens: bool,
}

/// Whether there is any story to prove.
pub fn are_due(status: &Status, options: &Options) -> bool {
    !due(status, options).is_empty()
}

fn due<'a>(status: &'a Status, options: &Options) -> Vec<(&'a Arc<TrackedPlan>, usize)> {
    let mut due = Vec::new();
    for tracked in status.state().gated_plans().into_iter().filter(|it| it.broken.is_none()) {
        for (index, (story, record)) in tracked.stories().enumerate() {
            let is_doubted =
                record.proof.stamped.as_ref().is_some_and(|it| options.doubted.contains(&it.0));
            if story.flag == Flag::Done && (record.proof.is_due || is_doubted) {
                due.push((tracked, index));
            }
        }
    }
    due
}

pub fn prove(history: &History, status: &Status, options: &Options) -> Result<Vec<LateProof>> {
    let (repo, state, due) = (history.repo, status.state(), due(status, options));
    let bookkeeping = Arc::new(status.bookkeeping());
    let subject = |&(tracked, index): &(&Arc<TrackedPlan>, usize)| {
        let mut subject = Subject::new(state, tracked, tracked.story(index), &bookkeeping);
        // The same commit will take in a waiver from the working tree.
        let is_main = status.plan.as_ref().is_some_and(|main| main.path == tracked.path);
        let waiver = status.working.waivers.iter().find(|waiver| is_main && waiver.0 == index);
        subject.story.unproven = waiver.map(|it| it.1.clone()).or(subject.story.unproven);
        subject
    };
    let subjects: Vec<_> = due.iter().map(subject).collect();
    let settings = Settings {
        trusts_cache: options.trusts_cache,
        counts_stamps: !options.doubted.is_empty(),
        ..Settings::at(state, &status.config)
    };
    let results = Batch::new(repo, &settings, &subjects)?.prove(repo, history.console)?;

    let is_required = status.config.proof == ProofMode::Require && options.accept.is_none();
    let mut late = Vec::new();
    for ((tracked, index), result) in due.into_iter().zip(results) {
        let record = &tracked.records[index];
        // A story that a person marked done stays done, whatever a loop has since said of it.
        let is_loops = record.proof.is_due || options.doubted.contains(&record.done_in());
        let reopens = is_required && is_loops && result.proof.proof().is_refused();
        let stamped = record.proof.stamped.as_ref().map(|stamped| stamped.1.result);
        if reopens || stamped != Some(result.proof.result) {
            late.push(LateProof { tracked: Arc::clone(tracked), index, result, reopens });
        }
    }
    Ok(late)
}
