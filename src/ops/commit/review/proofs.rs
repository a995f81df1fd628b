//! Proving the stories that a proposal marks done.

use std::sync::Arc;

use super::{CommitReview, Refusal};
use crate::parse::config::ProofMode;
use crate::parse::stamp::{Proof, Proofs, StoryProof};
use crate::util::error::Result;
use crate::verify::proof::{Batch, ProofResult, Settings, Subject};

/// Each story's id, with what came of proving it.
#[derive(Clone, Default)]
pub struct StoryResults(pub Vec<(String, ProofResult)>);

impl StoryResults {
    pub fn new(subjects: &[Subject], results: Vec<ProofResult>) -> Self {
        Self(subjects.iter().map(|subject| subject.story.id.clone()).zip(results).collect())
    }

    pub fn for_stamp(&self) -> Proofs {
        Proofs(self.0.iter().map(|(id, result)| (id.clone(), result.proof.clone())).collect())
    }

    /// What `proof = "require"` has against these stories.
    pub fn refusal(&self) -> Option<Refusal> {
        let mut refused = self.0.iter().filter(|(_, result)| result.proof.proof().is_refused());
        let (id, result) = refused.next()?;
        Some(Refusal::for_proof(id, result, refused.map(|(id, _)| id.clone()).collect()))
    }
}

impl CommitReview<'_> {
    /// Proves the stories that the commit marks done. Its gates must have passed.
    pub fn prove(&self) -> Result<StoryResults> {
        let Self { step, history, proposal, config, actor, .. } = self;
        if config.proof == ProofMode::Off || step.flipping_plan().is_none() {
            return Ok(StoryResults::default());
        }
        let (bookkeeping, claimed) = (Arc::new(step.bookkeeping.clone()), self.only_claimed()?);
        let mut subjects = Vec::new();
        for tracked in step.after.gated_plans() {
            for story in tracked.stories().filter(|story| story.1.flip == Some(step.commit.id)) {
                let mut subject = Subject::new(&step.after, tracked, story, &bookkeeping);
                // A squash must not lend a story the work of another.
                subject.commits.work.retain(|_| !claimed.contains(&story.0.id));
                subjects.push(subject);
            }
        }
        if let [first, _, ..] = &subjects[..] {
            let mut originals = self.in_originals(&first.plan)?;
            for subject in &mut subjects {
                subject.before_squash = originals.remove(&subject.story.id).and_then(|it| it.proof);
            }
        }
        let settings = Settings {
            staged: Some(step.commit.clone()),
            trusts_cache: proposal.trusts_cache,
            ..Settings::at(&step.after, config)
        };
        let results = match actor.skips.is_empty() {
            true => Batch::new(history.repo, &settings, &subjects)?
                .prove(history.repo, history.console)?,
            false => subjects.iter().map(skipped).collect(),
        };
        Ok(StoryResults::new(&subjects, results))
    }

    /// Whether a bad proof refuses this commit, and is not only a warning.
    pub fn requires_proof(&self) -> bool {
        self.config.proof == ProofMode::Require && self.step.in_loop()
    }
}

fn skipped(subject: &Subject) -> ProofResult {
    let proof = StoryProof::new(Proof::Unknown, "a person skipped a gate");
    ProofResult {
        proof: StoryProof { waiver: subject.story.unproven.clone(), ..proof },
        ..ProofResult::default()
    }
}
