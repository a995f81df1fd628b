//! Running the gates again, in checkouts of their own.

pub mod claim;
mod plan;
mod proofs;
mod trusted_config;

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::str::FromStr;

use serde::Serialize;

use self::claim::OUTPUT_BUDGET;
use self::plan::{ReplayCommit, ReplayPlan};
use super::stamps::range::CommitRange;
use super::{Finding, Kind};
use crate::history::walk::History;
use crate::parse::config::{Gate, Level};
use crate::util::error::Result;
use crate::util::progress_bar::ProgressBar;
use crate::verify::checkout::{self, Checkout};
use crate::verify::stamps::TipResult;

pub struct Replay {
    pub is_tip_only: bool,
    /// Uses each commit's own configuration, even where an override changed it.
    pub trusts_overrides: bool,
    pub jobs: NonZeroUsize,
    pub shard: Option<Shard>,
    /// The gates that `prove` would use, for a proof that it recorded when no gate had `tests`.
    pub test_gates: Vec<Gate>,
}

/// One of `count` parts of a replay, counted from 1.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shard {
    index: u16,
    count: u16,
}

/// What a replay did.
#[derive(Serialize)]
pub struct Replayed {
    pub commits: usize,
    /// Gates and checks, each counted once however often it was tried.
    pub runs: usize,
    pub shard: Option<Shard>,
    pub tip: TipResult,
}

/// How the replay of one commit went.
struct CommitResult {
    findings: Vec<Finding>,
    runs: usize,
    /// Whether the commit that was checked out passed everything.
    is_green: bool,
}

impl Replay {
    pub fn run(&self, history: &History, range: &CommitRange) -> Result<(Replayed, Vec<Finding>)> {
        let plan = ReplayPlan::new(history, range, self)?;
        let all = plan.commits.len();
        let commits = &plan.commits[self.shard.map_or(0..all, |shard| shard.part_of(all))];
        if commits.iter().any(|planned| planned.setup.is_none()) {
            checkout::warn_of_ignored_sources(
                history.repo,
                history.console,
                &history.repo.ignored()?,
            );
        }
        let bar = ProgressBar::new(history.console, commits.len(), "commits");
        let tip = range.tip;
        let outcomes =
            checkout::in_parallel(history.repo, &bar, commits, self.jobs, |checkout, it| {
                replay(checkout, it, it.commit == tip)
            })?;

        let ends_at_tip = |commits: &[ReplayCommit]| {
            commits.last().is_some_and(|replayed| replayed.commit == range.tip)
        };
        let tip = match outcomes.last().filter(|_| ends_at_tip(commits)) {
            Some(outcome) if outcome.is_green => TipResult::Green,
            None if ends_at_tip(&plan.commits) => TipResult::Elsewhere,
            _ => TipResult::Lacking,
        };
        let runs = outcomes.iter().map(|outcome| outcome.runs).sum();
        let mut findings: Vec<_> = outcomes.into_iter().flat_map(|done| done.findings).collect();
        for finding in findings.iter_mut().filter(|_| plan.ignores_a_setup) {
            let hint = "the tip has another `setup` than the base; \
                        a reviewer who agrees with it adds --trust-overrides";
            finding.add_hint(hint);
        }
        Ok((Replayed { commits: commits.len(), runs, shard: self.shard, tip }, findings))
    }
}

fn replay(checkout: &mut Checkout, planned: &ReplayCommit, is_tip: bool) -> Result<CommitResult> {
    if is_tip {
        checkout.forget_dependencies();
    }
    if let Err(failure) = checkout.switch_to_commit(planned.commit, planned.setup.as_ref())? {
        let message = format!("`setup` {}, so no gate ran", failure.ending());
        let finding =
            Finding::about(Kind::SetupFailed, Level::Error, vec![planned.commit], message)
                .output(failure.transcript(OUTPUT_BUDGET))
                .hint("make that command work in a fresh clone, then try again");
        return Ok(CommitResult { findings: vec![finding], runs: 0, is_green: false });
    }
    let mut result =
        CommitResult { findings: Vec::new(), runs: planned.runs.len(), is_green: true };
    for run in &planned.runs {
        let (findings, is_green) = run.findings(&checkout.run(&run.strictest(), &run.unread)?);
        result.findings.extend(findings);
        result.is_green &= is_green;
    }
    result.findings.extend(planned.proofs.replay(checkout, planned.commit)?);
    Ok(result)
}

impl Shard {
    /// Neighbouring commits stay together, since they share their dependencies and most of a build.
    fn part_of(self, length: usize) -> Range<usize> {
        let end = |index: u16| length * usize::from(index) / usize::from(self.count);
        end(self.index - 1)..end(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let halves = typed.split_once('/');
        match halves.and_then(|(index, count)| index.parse().ok().zip(count.parse().ok())) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write I/N with I from 1 to N, such as 2/4"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_take_every_commit_once_and_evenly() {
        for (length, count) in (0..40).flat_map(|length| (1..9).map(move |count| (length, count))) {
            let parts: Vec<_> =
                (1..=count).map(|index| Shard { index, count }.part_of(length)).collect();
            assert!(parts.iter().cloned().flatten().eq(0..length));
            assert!(parts.iter().all(|part| part.len() <= length.div_ceil(count.into())));
        }
    }

    #[test]
    fn a_shard_is_counted_from_one() {
        assert_eq!("2/4".parse::<Shard>().unwrap().to_string(), "2/4");
        for typed in ["0/4", "5/4", "1/0", "2", "a/b", "-1/2", "1/99999999999"] {
            assert!(typed.parse::<Shard>().is_err(), "{typed}");
        }
    }
}
