//! What an amend keeps of the commit that it replaces.

use super::{CommitReview, Proposal, Refusal};
use crate::parse::stamp::Stamp;
use crate::util::error::Result;

fn amended_stamp(proposal: &Proposal) -> Option<Stamp> {
    let amended = proposal.amends.as_ref()?;
    Some(Stamp::read(&amended.message)).filter(|stamp| !stamp.is_stale(amended.tree))
}

/// Keeps a person's override, subject to [`objection`], and `Ralph-Reverts` if the tree is the same.
pub(super) fn carry_over(proposal: &Proposal, draft: &mut Stamp) {
    let Some(old) = amended_stamp(proposal) else { return };
    if !old.in_loop() && !draft.in_loop() && draft.overridden.is_none() {
        draft.overridden = old.overridden;
    }
    if proposal.amends.as_ref().is_some_and(|amended| amended.tree == proposal.tree) {
        draft.reverts.extend(old.reverts);
    }
}

/// Whatever an amend adds to a baseline would be accepted with it, so the rules are applied to
/// that part as if it were a commit of its own.
pub(super) fn objection(review: &CommitReview) -> Result<Option<Refusal>> {
    let CommitReview { history, proposal, actor, .. } = review;
    let Some(amended) = proposal.amends.as_ref().filter(|_| actor.overrides.is_none()) else {
        return Ok(None);
    };
    if history
        .summary(Some(amended.id))?
        .state
        .baseline()
        .is_none_or(|baseline| baseline.commit != amended.id)
    {
        return Ok(None);
    }
    if actor.in_loop() && amended_stamp(proposal).is_some_and(|stamp| stamp.overridden.is_some()) {
        return Ok(Some(Refusal::for_amending_a_person()));
    }
    super::evaluate(history, proposal, &[amended.id], actor.draft(), |evaluated| {
        let errors = super::refusing(&evaluated.findings);
        Ok((!errors.is_empty()).then(|| Refusal::for_rules(actor, &errors)))
    })
}

pub(super) fn keep_labels(proposal: &Proposal, stamp: &mut Stamp) {
    let Some(old) = amended_stamp(proposal) else { return };
    stamp.iteration = old.iteration.or(stamp.iteration);
    stamp.rejected += old.rejected;
    if stamp.stories.is_empty() {
        stamp.stories = old.stories;
    }
}
