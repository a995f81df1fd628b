//! The summary of a history up to one commit, and how the next commit extends it.

use serde::{Deserialize, Serialize};

use super::History;
use crate::git::{Commit, Oid};
use crate::history::rules::{Finding, RuleState};
use crate::history::state::{State, Step};
use crate::parse::config::Level;
use crate::parse::stamp::Stamp;
use crate::util::error::Result;

/// Everything needed to read a commit's children without reading its ancestors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommitSummary {
    pub state: State,
    pub rule_state: RuleState,
    /// Whether a shallow clone lacks some ancestors, so that errors and work may be unknown.
    pub is_shallow: bool,
    /// The depth and id of the latest commit with a valid stamp and no unresolved error.
    green: Option<(u64, Oid)>,
    /// The first commit that an error names.
    first_error: Option<Oid>,
}

/// A commit's step, and what the rules found in it.
pub struct Evaluated<'a> {
    pub step: Step<'a>,
    /// The findings of this commit alone.
    pub findings: Vec<Finding>,
    rule_state: RuleState,
    is_shallow: bool,
    green: Option<(u64, Oid)>,
    first_error: Option<Oid>,
}

impl CommitSummary {
    /// The errors that have been neither undone nor accepted.
    pub fn unresolved(&self) -> impl Iterator<Item = &Finding> {
        self.rule_state.unresolved(&self.state)
    }
}

impl Evaluated<'_> {
    pub fn into_summary(self) -> CommitSummary {
        CommitSummary {
            state: self.step.after,
            rule_state: self.rule_state,
            is_shallow: self.is_shallow,
            green: self.green,
            first_error: self.first_error,
        }
    }
}

impl History<'_> {
    /// Applies the rules to one commit, made or staged, on top of its parents.
    pub fn evaluate<'a>(
        &'a self,
        parents: &[&'a CommitSummary],
        commit: &'a Commit,
        stamp: Stamp,
    ) -> Result<Evaluated<'a>> {
        self.advance(parents, commit, stamp, true)
    }

    /// `early_rules` applies the rules even to a commit from before the first baseline.
    pub(super) fn advance<'a>(
        &'a self,
        parents: &[&'a CommitSummary],
        commit: &'a Commit,
        stamp: Stamp,
        early_rules: bool,
    ) -> Result<Evaluated<'a>> {
        let states: Vec<_> = parents.iter().map(|parent| &parent.state).collect();
        let step = self.timeline.step(&states, commit, stamp)?;
        // The rules' state is reset when the configuration is added, so that skipping the commits
        // before that changes no answer.
        let has_baseline = step.after.baseline().is_some();
        let mut inherited =
            parents.iter().filter(|parent| parent.state.baseline().is_some() == has_baseline);
        let first_error = inherited.clone().find_map(|parent| parent.first_error);
        let mut rule_state =
            inherited.next().map(|parent| parent.rule_state.clone()).unwrap_or_default();
        inherited.for_each(|parent| rule_state.join(&parent.rule_state));

        let rules_apply = has_baseline || early_rules || !self.is_configured;
        let findings = if rules_apply { rule_state.observe(&step)? } else { Vec::new() };
        let errors =
            findings.iter().filter(|finding| finding.severity == Level::Error && !step.is_baseline);
        let first_error = first_error
            .or_else(|| errors.filter_map(|error| error.commits.first().copied()).next());
        let is_green = step.has_valid_stamp
            && (!has_baseline || rule_state.unresolved(&step.after).next().is_none());
        let green = match is_green {
            true => Some((step.after.depth, commit.id)),
            false => parents.iter().filter_map(|parent| parent.green).max(),
        };
        let is_shallow =
            parents.iter().any(|parent| parent.is_shallow) || self.repo.is_cut_off(commit.id)?;
        Ok(Evaluated { step, findings, rule_state, is_shallow, green, first_error })
    }

    /// The latest commit with a valid stamp and no unresolved error. If there is none, the last
    /// commit before the first error.
    pub fn last_green(&self, summary: &CommitSummary) -> Result<Option<Oid>> {
        Ok(match (summary.green, summary.first_error) {
            (Some((_, green)), _) => Some(green),
            (None, Some(error)) => self.repo.commit(error)?.first_parent(),
            (None, None) => summary.state.commit,
        })
    }
}
