//! Where things stand at one commit.

use serde::{Deserialize, Serialize};

use super::History;
use crate::git::{Commit, Oid};
use crate::history::rules::{Finding, RuleState};
use crate::history::state::{State, Step};
use crate::parse::config::Level;
use crate::parse::stamp::Stamp;
use crate::util::error::Result;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommitSummary {
    pub state: State,
    pub rule_state: RuleState,
    /// The depth and id of the latest commit with a valid stamp and no error holding.
    green: Option<(u64, Oid)>,
    /// The first commit that an error names.
    first_error: Option<Oid>,
}

/// A commit, as the timeline and the rules see it.
pub struct Evaluated<'a> {
    pub step: Step<'a>,
    /// What its own change yields.
    pub findings: Vec<Finding>,
    rule_state: RuleState,
    green: Option<(u64, Oid)>,
    first_error: Option<Oid>,
}

impl CommitSummary {
    pub fn unresolved(&self) -> impl Iterator<Item = &Finding> {
        self.rule_state.unresolved(&self.state)
    }
}

impl Evaluated<'_> {
    pub fn into_summary(self) -> CommitSummary {
        CommitSummary {
            state: self.step.after,
            rule_state: self.rule_state,
            green: self.green,
            first_error: self.first_error,
        }
    }
}

impl History<'_> {
    /// Judges one commit, made or staged, on top of its parents.
    pub fn evaluate<'a>(
        &'a self,
        parents: &[&'a CommitSummary],
        commit: &'a Commit,
        stamp: Stamp,
    ) -> Result<Evaluated<'a>> {
        self.advance(parents, commit, stamp, true)
    }

    /// `judge_early` applies the rules even to a commit from before the baseline.
    pub(super) fn advance<'a>(
        &'a self,
        parents: &[&'a CommitSummary],
        commit: &'a Commit,
        stamp: Stamp,
        judge_early: bool,
    ) -> Result<Evaluated<'a>> {
        let states: Vec<_> = parents.iter().map(|parent| &parent.state).collect();
        let step = self.timeline.step(&states, commit, stamp)?;
        // The rules start afresh with the configuration, so that skipping what came before it
        // changes no answer.
        let is_governed = step.after.baseline().is_some();
        let mut kin =
            parents.iter().filter(|parent| parent.state.baseline().is_some() == is_governed);
        let first_error = kin.clone().find_map(|parent| parent.first_error);
        let mut rule_state = kin.next().map(|parent| parent.rule_state.clone()).unwrap_or_default();
        kin.for_each(|parent| rule_state.join(&parent.rule_state));

        let is_judged = is_governed || judge_early || !self.is_configured;
        let findings = if is_judged { rule_state.observe(&step)? } else { Vec::new() };
        let errors =
            findings.iter().filter(|finding| finding.severity == Level::Error && !step.is_baseline);
        let first_error = first_error
            .or_else(|| errors.filter_map(|error| error.commits.first().copied()).next());
        let is_green = step.has_valid_stamp
            && (!is_governed || rule_state.unresolved(&step.after).next().is_none());
        let green = match is_green {
            true => Some((step.after.depth, commit.id)),
            false => parents.iter().filter_map(|parent| parent.green).max(),
        };
        Ok(Evaluated { step, findings, rule_state, green, first_error })
    }

    /// The latest commit with a valid stamp and no error holding. With no stamps, the last before
    /// the first error.
    pub fn last_green(&self, summary: &CommitSummary) -> Result<Option<Oid>> {
        Ok(match (summary.green, summary.first_error) {
            (Some((_, green)), _) => Some(green),
            (None, Some(error)) => self.repo.commit(error)?.first_parent(),
            (None, None) => summary.state.commit,
        })
    }
}
