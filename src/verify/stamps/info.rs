//! What one commit's stamp says, and why it is not valid if it is not.

use super::merge;
use crate::git::Oid;
use crate::history::state::Step;
use crate::parse::stamp::{Outcome, Stamp};
use crate::util::error::Result;
use crate::util::text;
use crate::verify::Kind;

pub struct StampInfo {
    pub commit: Oid,
    pub parents: Vec<Oid>,
    pub has_valid_stamp: bool,
    /// Whether it has a stamp for its own tree, valid or not.
    pub is_stamped: bool,
    pub is_baseline: bool,
    /// The reason that it gives for an override.
    pub overridden: Option<String>,
    pub skipped: Vec<String>,
    /// Why the commit has no valid stamp, if it needs one.
    pub gap: Option<(Kind, String)>,
}

impl StampInfo {
    pub fn of(step: &Step) -> Result<Self> {
        let is_stamped = step.stamp.is_for(step.commit.tree);
        let results = step.stamp.results.iter().flat_map(|results| &results.0);
        // Bookkeeping repeats its parent's results, and skips nothing itself.
        let skipped = results.filter(|result| step.needs_gates && result.1 == Outcome::Skip);
        Ok(Self {
            commit: step.commit.id,
            parents: step.commit.parents.clone(),
            has_valid_stamp: step.has_valid_stamp,
            is_stamped,
            is_baseline: step.is_baseline,
            overridden: step.stamp.overridden.clone(),
            skipped: skipped.map(|result| result.0.clone()).collect(),
            gap: lacks_a_stamp(step)?.then(|| explain_gap(step, is_stamped)),
        })
    }
}

fn lacks_a_stamp(step: &Step) -> Result<bool> {
    let has_no_gates = step.after.baseline().is_some()
        && step.after.active_gates(&step.config).next().is_none()
        && step.missing_done_results().next().is_none();
    if step.has_valid_stamp || !step.needs_gates || has_no_gates {
        return Ok(false);
    }
    Ok(!(step.is_merge() && merge::adds_nothing(step)?))
}

fn explain_gap(step: &Step, is_stamped: bool) -> (Kind, String) {
    if is_stamped {
        let passed = |name| step.stamp.results.as_ref().is_some_and(|all| all.passed(name));
        let gates = step.after.active_gates(&step.config).map(|gate| &*gate.name);
        let lacking = gates.filter(|name| !passed(name)).map(str::to_owned);
        let lacking = text::list(lacking.chain(step.missing_done_results()), 5);
        return (Kind::IncompleteStamp, format!("the stamp has no pass of {lacking}"));
    }
    let message = &step.commit.message;
    let written = Stamp::read(message);
    let trees = message.lines().filter(|line| line.trim_start().starts_with("Ralph-Tree:"));
    let (kind, why) = if trees.count() > usize::from(written.tree.is_some()) {
        (
            Kind::Squashed,
            "this is a squash: the stamps that it quotes were for the commits it replaced",
        )
    } else if written.tree.is_some() {
        (
            Kind::StaleStamp,
            "the stamp is for another tree, as after a hosted rebase or squash, or an amend with the hooks off",
        )
    } else if written.iteration.is_some() {
        (Kind::Unstamped, "the stamp has lost its results, as it does in a rebase")
    } else if step.is_merge() {
        (Kind::Unstamped, "a merge with changes of its own has no stamp")
    } else {
        (Kind::Unstamped, "there is no stamp, as with the hooks off or after a hosted squash")
    };
    (kind, why.to_owned())
}
