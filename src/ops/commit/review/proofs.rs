//! Proving the stories that a proposal marks done.

use std::sync::Arc;

use super::{CommitReview, Refusal};
use crate::parse::code::tests;
use crate::parse::config::ProofMode;
use crate::parse::stamp::{Proof, Proofs, StoryProof};
use crate::util::error::Result;
use crate::util::text;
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

    fn refusal(&self) -> Option<Refusal> {
        let mut refused = self.0.iter().filter(|(_, result)| result.proof.proof().is_refused());
        let (id, result) = refused.next()?;
        Some(Refusal::for_proof(id, result, refused.map(|(id, _)| id.clone()).collect()))
    }
}

impl CommitReview<'_> {
    /// Proves the stories that the commit marks done. Its gates must have passed.
    pub fn prove(&self) -> Result<StoryResults> {
        let Self { step, history, proposal, config, actor, .. } = self;
        if config.proof == ProofMode::Off || step.plans.is_empty() {
            return Ok(StoryResults::default());
        }
        let (bookkeeping, claimed) = (Arc::new(step.bookkeeping.clone()), self.only_claimed()?);
        let mut subjects = Vec::new();
        for tracked in step.after.gated_plans() {
            for story in tracked.stories().filter(|&story| step.finishes(story)) {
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

    /// The refusal that these results call for. Outside a loop, a bad proof is only a warning.
    pub fn proof_refusal(&self, proofs: &StoryResults) -> Result<Option<Refusal>> {
        let is_required = self.config.proof == ProofMode::Require && self.step.in_loop();
        let Some(mut refusal) = proofs.refusal().filter(|_| is_required) else {
            return Ok(None);
        };
        if let Some(index) = self.proposal.index.filter(|_| refusal.loosened_files.is_empty()) {
            let changes = index.worktree_changes()?;
            let mut unstaged = [changes.changed, changes.untracked].concat();
            unstaged.retain(|path| tests::is_test_file(path));
            self.history.repo.keep_stageable(&mut unstaged);
            if !unstaged.is_empty() {
                let files = text::shell_words(&unstaged, 5);
                let hint =
                    format!("the proof saw only what is staged; to add tests: git add -- {files}");
                refusal.hints.insert(0, hint);
            }
        }
        Ok(Some(refusal))
    }
}

fn skipped(subject: &Subject) -> ProofResult {
    let proof = StoryProof::new(Proof::Unknown, "a person skipped a gate");
    ProofResult {
        proof: StoryProof { waiver: subject.story.unproven.clone(), ..proof },
        ..ProofResult::default()
    }
}
