//! Running the gates again, in checkouts of their own.

pub mod claim;
mod plan;
mod trusted_config;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, panic, thread};

use serde::Serialize;

use super::replay::claim::OUTPUT_BUDGET;
use super::replay::plan::{ReplayCommit, ReplayPlan};
use super::stamps::range::CommitRange;
use super::{Finding, Kind};
use crate::git::Oid;
use crate::history::walk::History;
use crate::parse::config::Level;
use crate::util::error::{Error, Result};
use crate::util::process;
use crate::util::progress_bar::ProgressBar;
use crate::verify::checkout::Workshop;

pub struct Replay {
    pub is_tip_only: bool,
    /// Judges each commit by its own baseline.
    pub trusts_overrides: bool,
    pub jobs: NonZeroUsize,
    pub shard: Option<Shard>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TipResult {
    /// It passed every gate and every done story's check.
    Green,
    /// It failed, or there was nothing to run.
    Lacking,
    /// Another shard has it.
    Elsewhere,
}

/// How one stop went.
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
        let outcomes = work_through(history, commits, self.jobs, range.tip);
        history.console.status(None);
        // Ctrl-C reaches git too, whose complaint is beside the point.
        let outcomes = if process::interrupted() { Err(Error::interrupted()) } else { outcomes }?;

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
            finding.hints.push(hint.into());
        }
        Ok((Replayed { commits: commits.len(), runs, shard: self.shard, tip }, findings))
    }
}

/// The outcome of each stop, in order. Each worker takes the next stop when it is free.
fn work_through(
    history: &History,
    commits: &[ReplayCommit],
    jobs: NonZeroUsize,
    tip: Oid,
) -> Result<Vec<CommitResult>> {
    let (bar, next) = (ProgressBar::new(history.console, commits.len()), AtomicUsize::new(0));
    let work = |repo| -> Result<Vec<(usize, CommitResult)>> {
        let mut workshop = Workshop::open(&repo, &bar)?;
        let mut outcomes = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(replayed) = commits.get(index).filter(|_| !process::interrupted()) else {
                return Ok(outcomes);
            };
            outcomes.push((index, replay(&mut workshop, replayed, replayed.commit == tip)?));
            bar.advance();
        }
    };
    let shares: Result<Vec<_>> = thread::scope(|scope| {
        let start = |_| {
            let repo = history.repo.clone();
            // One worker's error leaves the others nothing to take.
            scope.spawn(|| work(repo).inspect_err(|_| next.store(commits.len(), Ordering::Relaxed)))
        };
        let workers: Vec<_> = (0..jobs.get().min(commits.len())).map(start).collect();
        let ends = workers.into_iter().map(thread::ScopedJoinHandle::join);
        ends.map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    });
    let mut outcomes: Vec<_> = shares?.into_iter().flatten().collect();
    outcomes.sort_by_key(|outcome| outcome.0);
    Ok(outcomes.into_iter().map(|outcome| outcome.1).collect())
}

/// Earlier commits build on each other's products, as they did in the working tree. The tip must
/// pass without them.
fn replay(workshop: &mut Workshop, replayed: &ReplayCommit, is_tip: bool) -> Result<CommitResult> {
    let visit = match workshop.visit(replayed.commit, replayed.setup.as_ref(), is_tip)? {
        Ok(visit) => visit,
        Err(failure) => {
            let message = format!("`setup` {}, so no gate ran", failure.ending());
            let finding = Finding {
                output: Some(failure.transcript(OUTPUT_BUDGET)),
                ..Finding::new(Kind::SetupFailed, Level::Error, vec![replayed.commit], message)
            };
            let findings =
                vec![finding.hint("make that command work in a fresh clone, then try again")];
            return Ok(CommitResult { findings, runs: 0, is_green: false });
        }
    };
    let mut outcome =
        CommitResult { findings: Vec::new(), runs: replayed.runs.len(), is_green: true };
    for run in &replayed.runs {
        let (findings, stands) = run.findings(&visit.run(&run.strictest(), &run.unread)?);
        outcome.findings.extend(findings);
        outcome.is_green &= stands;
    }
    Ok(outcome)
}

impl Shard {
    /// Neighbours stay together, since they share their dependencies and most of a build.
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
    fn shards_take_every_stop_once_and_evenly() {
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
