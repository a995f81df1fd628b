//! Trying again the proofs that a stamp claims.

use std::sync::Arc;

use super::trusted_config::TrustedConfig;
use crate::git::Oid;
use crate::history::state::Step;
use crate::parse::config::{self, Gate, Level, ProofMode};
use crate::parse::stamp::Proof;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::checkout::Checkout;
use crate::verify::proof::{Batch, ProofResult, Settings, Subject};
use crate::verify::stamps::range::CommitRange;
use crate::verify::{Finding, Kind};

/// The stories whose proof one commit's stamp gives, or that the tip still lacks.
#[derive(Default)]
pub struct ProofClaims {
    pub settings: Settings,
    subjects: Vec<Subject>,
    /// `None` where no stamp gives a proof.
    claimed: Vec<Option<Proof>>,
}

impl ProofClaims {
    /// `fallback` are the gates to use if no trusted gate has `tests`.
    pub fn new(
        step: &Step,
        trusted: &TrustedConfig,
        range: &CommitRange,
        fallback: &[Gate],
    ) -> Self {
        let mut claims = Self::default();
        let is_required = trusted.config.proof == ProofMode::Require;
        let tries_due = is_required && step.commit.id == range.tip;
        if step.stamp.proofs.0.is_empty() && !tries_due {
            return claims;
        }
        claims.settings.gates = trusted.active_gates().cloned().collect();
        if claims.settings.test_gates().next().is_none() {
            claims.settings.gates.extend_from_slice(fallback);
        }
        let bookkeeping = Arc::new(trusted.bookkeeping(step));
        for tracked in step.after.gated_plans() {
            for story @ (_, record) in tracked.stories() {
                let own = record.proof.stamped.as_ref().filter(|it| it.0 == step.commit.id);
                let claimed = own.map(|it| it.1.result);
                let is_tried = match claimed {
                    Some(Proof::Proven | Proof::NoCode) => true,
                    Some(proof) => is_required && proof == Proof::Unknown,
                    None => tries_due && range.lacks_proof(record),
                };
                if is_tried {
                    claims.subjects.push(Subject::new(&step.after, tracked, story, &bookkeeping));
                    claims.claimed.push(claimed);
                }
            }
        }
        claims
    }

    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    /// A finding about `commit` for each claim that does not hold.
    pub fn replay(&self, checkout: &mut Checkout, commit: Oid) -> Result<Vec<Finding>> {
        let results =
            Batch::new(checkout.repo(), &self.settings, &self.subjects)?.prove_in(checkout)?;
        let mut findings = Vec::new();
        for ((subject, &claimed), result) in self.subjects.iter().zip(&self.claimed).zip(results) {
            let holds = match claimed {
                None | Some(Proof::Unknown) => !result.proof.proof().is_refused(),
                Some(claimed) => [claimed, Proof::Proven].contains(&result.proof.result),
            };
            if !holds {
                let commit = if claimed.is_some() { commit } else { subject.flip };
                findings.push(finding(commit, &subject.story.id, claimed, &result));
            }
        }
        Ok(findings)
    }
}

fn finding(commit: Oid, id: &str, claimed: Option<Proof>, result: &ProofResult) -> Finding {
    let (name, found) = (text::line(id, 80), text::line(&result.proof.to_string(), 600));
    let unless = if result.may_change { "unless this machine is the cause, " } else { "" };
    let reopen = format!("{unless}reopen it: ralph-git story reopen {}", text::shell_word(id));
    let (kind, message, hint) = match (claimed, result.missing.is_empty()) {
        (Some(claimed), true) => (
            Kind::FalseClaim,
            format!("the stamp claims that story {name} is {claimed}, but it is {found}"),
            format!(
                "if it is still marked done without a proof, {reopen}. The false stamp stays in \
                 history, so rewrite that commit, or verify from a later --base"
            ),
        ),
        (None, true) => (
            Kind::IncompleteStamp,
            format!("no stamp gives the proof of story {name}, and it is {found}"),
            reopen,
        ),
        (_, false) => (
            Kind::CannotRun,
            format!("the proof of story {name} could not be tried, so it is {found}"),
            format!("install the dependencies here, or name a `setup` in {}", config::FILE),
        ),
    };
    // With no claim to contradict, the flag may be a person's, or a squash may have hidden its check.
    let is_claim = claimed.is_some_and(|proof| proof != Proof::Unknown);
    let level = if is_claim { Level::Error } else { Level::Warning };
    let finding = Finding::about(kind, level, vec![commit], message);
    Finding { stories: vec![id.to_owned()], ..finding }
        .output(text::indent(&result.detail, "  "))
        .hint(hint)
}
