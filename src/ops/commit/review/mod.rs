//! Deciding on a commit: apply the rules, run the gates, prove the stories, make the stamp.
//!
//! The hooks and ralph-git's own commits all go through here.

mod actor;
mod amend;
mod claimed;
mod done_gates;
mod gates;
mod proofs;
mod refusal;

use std::sync::Arc;

pub use actor::{Actor, agent_variables};
pub use gates::{GateRuns, Scope};
pub use proofs::StoryResults;
pub use refusal::Refusal;

use crate::git::{Commit, Index, Oid};
use crate::history::rules::Finding;
use crate::history::state::Step;
use crate::history::walk::{Evaluated, History};
use crate::ops::journal::Journal;
use crate::parse::config;
use crate::parse::config::{Config, Level};
use crate::parse::stamp::{Proofs, Stamp};
use crate::util::error::Result;
use crate::verify::job;

/// A commit that someone wants to make.
pub struct Proposal<'a> {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// Without a stamp.
    pub message: String,
    /// The ids in a `Ralph-Story` trailer that the author wrote.
    pub stories: Vec<String>,
    pub reverts: Vec<Oid>,
    /// The commit that an amend replaces.
    pub amends: Option<Commit>,
    /// The index that holds the tree, so that gates can run in the working tree if it is the same.
    pub index: Option<&'a Index<'a>>,
    pub scope: Scope,
    /// The proofs of stories that were done already, to be stamped with this commit.
    pub proofs: Proofs,
    pub trusts_cache: bool,
}

pub enum Review {
    /// There is no configuration, so there is nothing to enforce.
    Unconfigured,
    Accepted(Box<Stamp>),
    Refused(Refusal),
}

/// A proposal as the timeline and the rules see it.
pub struct CommitReview<'a> {
    pub history: &'a History<'a>,
    pub proposal: &'a Proposal<'a>,
    pub actor: &'a Actor,
    pub step: &'a Step<'a>,
    pub findings: &'a [Finding],
    /// The baseline's configuration, or the working tree's before there is one.
    pub config: Arc<Config>,
}

impl<'a> Proposal<'a> {
    pub fn new(
        tree: Oid,
        parents: impl IntoIterator<Item = Oid>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            tree,
            parents: parents.into_iter().collect(),
            message: message.into(),
            stories: Vec::new(),
            reverts: Vec::new(),
            amends: None,
            index: None,
            scope: Scope::Due,
            proofs: Proofs::default(),
            trusts_cache: true,
        }
    }
}

/// Applies the rules to the proposal, runs its gates and proves the stories that it marks done.
pub fn review(history: &History, actor: &Actor, proposal: &Proposal) -> Result<Review> {
    job::require_outside_gates(history.repo)?;
    let decide = |review: CommitReview| {
        if let Some(refusal) = review.objection()? {
            return Ok(Review::Refused(refusal));
        }
        let mut runs = review.run_gates(false)?;
        let mut proofs = StoryResults::default();
        if runs.failures().next().is_none() {
            proofs = review.prove()?;
        }
        if let Some(refusal) = review.proof_refusal(&proofs)? {
            return Ok(Review::Refused(refusal));
        }
        review.run_done_gates(&mut runs, false)?;
        Ok(match runs.failures().next() {
            Some(failure) => Review::Refused(Refusal::for_gate(&review, failure)),
            None => Review::Accepted(Box::new(review.stamp(&runs, &proofs)?)),
        })
    };
    Ok(with_review(history, actor, proposal, decide)?.unwrap_or(Review::Unconfigured))
}

/// Reads the proposal as one more step, and calls `then`. `None` if there is no configuration.
pub fn with_review<T>(
    history: &History,
    actor: &Actor,
    proposal: &Proposal,
    then: impl FnOnce(CommitReview) -> Result<T>,
) -> Result<Option<T>> {
    let mut draft = actor.draft();
    draft.stories.clone_from(&proposal.stories);
    draft.reverts.clone_from(&proposal.reverts);
    amend::carry_over(proposal, &mut draft);
    evaluate(history, proposal, &proposal.parents, draft, |Evaluated { step, findings, .. }| {
        let changes_config = step.before.config_file != step.after.config_file;
        if let Some(blob) = step.after.config_file.filter(|_| changes_config || step.is_override())
        {
            history.timeline.config(blob)?;
        }
        let config = match step.after.baseline() {
            None if !step.is_baseline => Config::from_working_tree(history.repo)?.map(Arc::new),
            _ => Some(Arc::clone(&step.config)),
        };
        config
            .map(|config| then(CommitReview { history, proposal, actor, step, findings, config }))
            .transpose()
    })
}

fn evaluate<T>(
    history: &History,
    proposal: &Proposal,
    parents: &[Oid],
    draft: Stamp,
    then: impl FnOnce(&Evaluated) -> Result<T>,
) -> Result<T> {
    let summaries = history.summaries(parents)?;
    let commit = Commit {
        id: history.repo.null_id(),
        tree: proposal.tree,
        parents: parents.to_vec(),
        message: proposal.message.clone(),
        time: jiff::Timestamp::now().as_second(),
    };
    let draft = Stamp { tree: Some(proposal.tree.to_string()), ..draft };
    let parents: Vec<_> = summaries.iter().map(|summary| &**summary).collect();
    then(&history.evaluate(&parents, &commit, draft)?)
}

/// The findings that refuse a commit. A spin refuses none, since it takes a commit to end it.
pub fn refusing(findings: &[Finding]) -> Vec<Finding> {
    let refuses =
        |finding: &&Finding| finding.severity == Level::Error && finding.kind != config::Kind::Spin;
    findings.iter().filter(refuses).cloned().collect()
}

impl CommitReview<'_> {
    /// Why the commit may not be made, whatever the gates say.
    pub fn objection(&self) -> Result<Option<Refusal>> {
        if self.actor.needs_a_person() {
            return Ok(Some(Refusal::for_skipping(self.actor)));
        }
        if let Some(refusal) = amend::objection(self)? {
            return Ok(Some(refusal));
        }
        let errors = refusing(self.findings);
        Ok((!errors.is_empty()).then(|| Refusal::for_rules(self.actor, &errors)))
    }

    fn stamp(&self, runs: &GateRuns, proofs: &StoryResults) -> Result<Stamp> {
        let Self { step, actor, history, .. } = self;
        let branch = history.repo.branch()?;
        let plan = step.plan(branch.as_deref()).filter(|tracked| tracked.has_parsed);
        let (results, metrics) = match self.runs_gates() {
            true => (runs.results(), runs.metrics()),
            false => (self.inherited_results()?, step.after.gate_status.metrics.clone()),
        };
        let mut iteration = step.before.iteration.clone();
        iteration.last_stamped = step.after.iteration.last_stamped;
        let mut stamp = Stamp {
            iteration: Some(iteration.next_label(actor.context.as_deref(), step.has_code())),
            stories: step.stories.clone(),
            done: step.done(),
            claimed: self.only_claimed()?,
            progress: plan.map(|tracked| (tracked.plan.done(), tracked.plan.total())),
            results: Some(results),
            metrics,
            best_values: runs.measured_best_values.clone(),
            proofs: self.proposal.proofs.clone(),
            rejected: Journal::of(history.repo).refusals_on(history.repo.head()?),
            context: actor.context.clone(),
            mode: actor.mode,
            ..step.stamp.clone()
        };
        stamp.proofs.0.extend(proofs.for_stamp().0);
        amend::keep_labels(self.proposal, &mut stamp);
        Ok(stamp)
    }
}
