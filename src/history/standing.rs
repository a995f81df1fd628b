//! Where things stand at one commit.

use serde::{Deserialize, Serialize};

use super::History;
use crate::config::Level;
use crate::error::Result;
use crate::git::{Commit, Oid};
use crate::rules::{Finding, Watch};
use crate::stamp::Stamp;
use crate::timeline::{State, Step};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    pub state: State,
    pub watch: Watch,
    /// The depth and id of the latest commit with a valid stamp and no error holding.
    green: Option<(u64, Oid)>,
    /// The first commit that an error names.
    first_error: Option<Oid>,
}

/// A commit, as the timeline and the rules see it.
pub struct Judged<'a> {
    pub step: Step<'a>,
    /// What its own change yields.
    pub findings: Vec<Finding>,
    watch: Watch,
    green: Option<(u64, Oid)>,
    first_error: Option<Oid>,
}

impl Standing {
    pub fn holding(&self) -> impl Iterator<Item = &Finding> {
        self.watch.holding(&self.state)
    }
}

impl Judged<'_> {
    pub fn into_standing(self) -> Standing {
        Standing {
            state: self.step.after,
            watch: self.watch,
            green: self.green,
            first_error: self.first_error,
        }
    }
}

impl History<'_> {
    /// Judges one commit, made or staged, on top of its parents.
    pub fn judge<'a>(
        &'a self,
        parents: &[&'a Standing],
        commit: &'a Commit,
        stamp: Stamp,
    ) -> Result<Judged<'a>> {
        self.advance(parents, commit, stamp, true)
    }

    /// `judge_early` applies the rules even to a commit from before the baseline.
    pub(super) fn advance<'a>(
        &'a self,
        parents: &[&'a Standing],
        commit: &'a Commit,
        stamp: Stamp,
        judge_early: bool,
    ) -> Result<Judged<'a>> {
        let states: Vec<_> = parents.iter().map(|parent| &parent.state).collect();
        let step = self.timeline.step(&states, commit, stamp)?;
        // The rules start afresh with the configuration, so that skipping what came before it
        // changes no answer.
        let is_governed = step.after.baseline().is_some();
        let mut kin =
            parents.iter().filter(|parent| parent.state.baseline().is_some() == is_governed);
        let first_error = kin.clone().find_map(|parent| parent.first_error);
        let mut watch = kin.next().map(|parent| parent.watch.clone()).unwrap_or_default();
        kin.for_each(|parent| watch.join(&parent.watch));

        let is_judged = is_governed || judge_early || !self.is_configured;
        let findings = if is_judged { watch.observe(&step)? } else { Vec::new() };
        let errors =
            findings.iter().filter(|finding| finding.severity == Level::Error && !step.is_baseline);
        let first_error = first_error
            .or_else(|| errors.filter_map(|error| error.commits.first().copied()).next());
        let is_green =
            step.has_valid_stamp && (!is_governed || watch.holding(&step.after).next().is_none());
        let green = match is_green {
            true => Some((step.after.depth, commit.id)),
            false => parents.iter().filter_map(|parent| parent.green).max(),
        };
        Ok(Judged { step, findings, watch, green, first_error })
    }

    /// The latest commit with a valid stamp and no error holding. With no stamps, the last before
    /// the first error.
    pub fn last_green(&self, standing: &Standing) -> Result<Option<Oid>> {
        Ok(match (standing.green, standing.first_error) {
            (Some((_, green)), _) => Some(green),
            (None, Some(error)) => self.repo.commit(error)?.first_parent(),
            (None, None) => standing.state.commit,
        })
    }
}
