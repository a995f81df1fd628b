//! Trying again the proofs that a stamp claims.

use std::sync::Arc;

use super::trusted_config::TrustedConfig;
use crate::git::Oid;
use crate::history::state::Step;
use crate::parse::config::{self, Gate, Level};
use crate::parse::stamp::Proof;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::checkout::Checkout;
use crate::verify::proof::{Batch, ProofResult, Settings, Subject};
use crate::verify::{Finding, Kind};

/// The stories of which one commit's stamp says that they are proven, or have no code to prove.
#[derive(Default)]
pub struct ProofClaims {
    pub settings: Settings,
    subjects: Vec<Subject>,
    claimed: Vec<Proof>,
}

impl ProofClaims {
    /// `fallback` are the gates to use if no trusted gate has `tests`.
    pub fn new(step: &Step, trusted: &TrustedConfig, fallback: &[Gate]) -> Self {
        let mut claims = Self::default();
        if step.stamp.proofs.0.is_empty() {
            return claims;
        }
        claims.settings.gates = trusted.active_gates().cloned().collect();
        if claims.settings.test_gates().next().is_none() {
            claims.settings.gates.extend_from_slice(fallback);
        }
        let bookkeeping = Arc::new(trusted.bookkeeping(step));
        for tracked in step.after.gated_plans() {
            for story in tracked.stories() {
                let own = story.1.proof.stamped.as_ref().filter(|it| it.0 == step.commit.id);
                if let Some(claimed @ (Proof::Proven | Proof::NoCode)) = own.map(|it| it.1.result) {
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
            if ![claimed, Proof::Proven].contains(&result.proof.result) {
                findings.push(finding(commit, &subject.story.id, claimed, &result));
            }
        }
        Ok(findings)
    }
}

fn finding(commit: Oid, id: &str, claimed: Proof, result: &ProofResult) -> Finding {
    let (name, found) = (text::line(id, 80), text::line(&result.proof.to_string(), 600));
    let (kind, message, hint) = match result.missing.is_empty() {
        true => (
            Kind::FalseClaim,
            format!("the stamp claims that story {name} is {claimed}, but it is {found}"),
            format!("reopen it: ralph-git story reopen {}", text::shell_word(id)),
        ),
        false => (
            Kind::CannotRun,
            format!("the proof of story {name} could not be tried, so it is {found}"),
            format!("install the dependencies here, or name a `setup` in {}", config::FILE),
        ),
    };
    let finding = Finding::about(kind, Level::Error, vec![commit], message);
    Finding { stories: vec![id.to_owned()], ..finding }
        .output(text::indent(&result.detail, "  "))
        .hint(hint)
}
