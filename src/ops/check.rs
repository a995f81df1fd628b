//! Trying the working tree as if it were committed, so that the commit finds its results cached.

use crate::history::walk::History;
use crate::ops::commit::review::{self, Actor, GateRuns, Proposal, Refusal, Scope, StoryResults};
use crate::util::error::Result;

pub struct Checked {
    pub runs: GateRuns,
    /// Empty if a gate failed.
    pub proofs: StoryResults,
    /// Why the rules, or a story's proof, would refuse the commit.
    pub objection: Option<Refusal>,
}

impl Checked {
    pub fn is_ok(&self) -> bool {
        self.runs.failures().next().is_none() && self.objection.is_none()
    }
}

/// `None` if there is no configuration.
pub fn check(
    history: &History,
    actor: &Actor,
    scope: Scope,
    trusts_cache: bool,
) -> Result<Option<Checked>> {
    let repo = history.repo;
    // Fail on an unresolved conflict now, since staging everything would mark it as resolved.
    repo.index().tree()?;
    let index = repo.working_index()?;
    let parents = repo.head()?.into_iter().chain(repo.merge_heads()?);
    let proposal = Proposal {
        index: Some(&index),
        scope,
        trusts_cache,
        ..Proposal::new(index.tree()?, parents, "")
    };
    review::with_review(history, actor, &proposal, |review| {
        let objection = match review.objection()? {
            Some(refusal) if actor.needs_a_person() => return Err(refusal.into()),
            objection => objection,
        };
        let mut runs = review.run_gates(true)?;
        let has_passed = runs.failures().next().is_none();
        let proofs = if has_passed { review.prove()? } else { StoryResults::default() };
        let objection = objection.or(review.proof_refusal(&proofs)?);
        if objection.is_none() {
            review.run_done_gates(&mut runs, true)?;
        }
        Ok(Checked { runs, proofs, objection })
    })
}
