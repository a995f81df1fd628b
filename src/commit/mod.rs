//! The one sequence of judge, gate and stamp, for the hooks and for ralph-git's own commits.

mod actor;
mod amend;
mod gates;
mod refusal;

use std::sync::Arc;

pub use actor::{Actor, agent_variables};
pub use gates::{Scope, Trials};
pub use refusal::Refusal;

use crate::config::{self, Config, Level};
use crate::error::Result;
use crate::git::{Commit, Index, Oid};
use crate::history::{History, Judged};
use crate::journal::Journal;
use crate::rules::Finding;
use crate::stamp::Stamp;
use crate::timeline::Step;

/// A commit that someone wants to make.
pub struct Proposal<'a> {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// Without a stamp.
    pub message: String,
    /// What `Ralph-Story` was given as.
    pub stories: Vec<String>,
    pub reverts: Vec<Oid>,
    /// The commit that it replaces.
    pub amends: Option<Commit>,
    /// The index that holds the tree, so that gates can run in the working tree if it is the same.
    pub index: Option<&'a Index<'a>>,
    pub scope: Scope,
    pub trusts_receipts: bool,
}

pub enum Review {
    /// There is no configuration, so there is nothing to enforce.
    Unconfigured,
    Accepted(Box<Stamp>),
    Refused(Refusal),
}

/// A proposal as the timeline and the rules see it.
pub struct Hearing<'a> {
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
            trusts_receipts: true,
        }
    }
}

/// Judges the proposal, runs its gates, and gives the stamp that it has earned.
pub fn review(history: &History, actor: &Actor, proposal: &Proposal) -> Result<Review> {
    let decide = |hearing: Hearing| {
        if let Some(refusal) = hearing.objection()? {
            return Ok(Review::Refused(refusal));
        }
        let trials = hearing.run_gates(false)?;
        Ok(match trials.failures().next() {
            Some(failure) => Review::Refused(Refusal::for_gate(&hearing, failure)),
            None => Review::Accepted(Box::new(hearing.stamp(&trials)?)),
        })
    };
    Ok(hear(history, actor, proposal, decide)?.unwrap_or(Review::Unconfigured))
}

/// Reads the proposal as one more step, and hands that to `then`. `None` with no configuration.
pub fn hear<T>(
    history: &History,
    actor: &Actor,
    proposal: &Proposal,
    then: impl FnOnce(Hearing) -> Result<T>,
) -> Result<Option<T>> {
    let mut draft = actor.draft();
    draft.stories.clone_from(&proposal.stories);
    draft.reverts.clone_from(&proposal.reverts);
    amend::carry_over(proposal, &mut draft);
    judge(history, proposal, &proposal.parents, draft, |Judged { step, findings, .. }| {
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
            .map(|config| then(Hearing { history, proposal, actor, step, findings, config }))
            .transpose()
    })
}

fn judge<T>(
    history: &History,
    proposal: &Proposal,
    parents: &[Oid],
    draft: Stamp,
    then: impl FnOnce(&Judged) -> Result<T>,
) -> Result<T> {
    let standings = history.standings(parents)?;
    let commit = Commit {
        id: history.repo.null_id(),
        tree: proposal.tree,
        parents: parents.to_vec(),
        message: proposal.message.clone(),
        time: chrono::Utc::now().timestamp(),
    };
    let draft = Stamp { tree: Some(proposal.tree.to_string()), ..draft };
    let parents: Vec<_> = standings.iter().map(|standing| &**standing).collect();
    then(&history.judge(&parents, &commit, draft)?)
}

/// Errors, but for a spin: its cure is a commit, so it refuses none.
pub fn refusing(findings: &[Finding]) -> Vec<Finding> {
    let refuses =
        |finding: &&Finding| finding.severity == Level::Error && finding.kind != config::Kind::Spin;
    findings.iter().filter(refuses).cloned().collect()
}

impl Hearing<'_> {
    /// Why the commit may not be made, whatever the gates say.
    pub fn objection(&self) -> Result<Option<Refusal>> {
        if self.actor.oversteps() {
            return Ok(Some(Refusal::for_overstepping()));
        }
        if let Some(refusal) = amend::objection(self)? {
            return Ok(Some(refusal));
        }
        let errors = refusing(self.findings);
        Ok((!errors.is_empty()).then(|| Refusal::for_rules(self.actor, &errors)))
    }

    fn stamp(&self, trials: &Trials) -> Result<Stamp> {
        let Self { step, actor, history, .. } = self;
        let branch = history.repo.branch()?;
        let plan = step.plan(branch.as_deref()).filter(|track| track.has_parsed);
        let (results, metrics) = match self.runs_gates() {
            true => (trials.results(), trials.metrics()),
            false => (step.after.evidence.results.clone(), step.after.evidence.metrics.clone()),
        };
        let mut iteration = step.before.iteration.clone();
        iteration.last_stamped = step.after.iteration.last_stamped;
        let mut stamp = Stamp {
            iteration: Some(iteration.next_label(actor.context.as_deref(), step.has_code())),
            stories: step.stories.clone(),
            done: step.done(),
            progress: plan.map(|track| (track.plan.done(), track.plan.stories.len())),
            results: Some(results),
            metrics,
            marks: trials.measured_marks.clone(),
            rejected: Journal::of(history.repo).refusals_on(history.repo.head()?),
            context: actor.context.clone(),
            mode: actor.mode,
            ..step.stamp.clone()
        };
        amend::keep_labels(self.proposal, &mut stamp);
        Ok(stamp)
    }
}
