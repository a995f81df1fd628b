//! Running the gates again, in checkouts of their own.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, panic, thread};

use serde::Serialize;

use super::agenda::{Agenda, Stop};
use super::bar::Bar;
use super::claim::OUTPUT_BUDGET;
use super::span::Span;
use super::{Finding, Kind};
use crate::config::Level;
use crate::error::{Error, Result};
use crate::gate::Workshop;
use crate::git::Oid;
use crate::history::History;
use crate::process;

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
    pub tip: TipProof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TipProof {
    /// It passed every gate and every done story's check.
    Green,
    /// It failed, or there was nothing to run.
    Lacking,
    /// Another shard has it.
    Elsewhere,
}

/// How one stop went.
struct Outcome {
    findings: Vec<Finding>,
    runs: usize,
    /// Whether the commit that was checked out passed everything.
    is_green: bool,
}

impl Replay {
    pub(super) fn run(&self, history: &History, span: &Span) -> Result<(Replayed, Vec<Finding>)> {
        let agenda = Agenda::draw_up(history, span, self)?;
        let all = agenda.stops.len();
        let stops = &agenda.stops[self.shard.map_or(0..all, |shard| shard.part_of(all))];
        let outcomes = work_through(history, stops, self.jobs, span.tip);
        history.console.status(None);
        // Ctrl-C reaches git too, whose complaint is beside the point.
        let outcomes = if process::interrupted() { Err(Error::interrupted()) } else { outcomes }?;

        let ends_at_tip = |stops: &[Stop]| stops.last().is_some_and(|stop| stop.commit == span.tip);
        let tip = match outcomes.last().filter(|_| ends_at_tip(stops)) {
            Some(outcome) if outcome.is_green => TipProof::Green,
            None if ends_at_tip(&agenda.stops) => TipProof::Elsewhere,
            _ => TipProof::Lacking,
        };
        let runs = outcomes.iter().map(|outcome| outcome.runs).sum();
        let mut findings: Vec<_> = outcomes.into_iter().flat_map(|done| done.findings).collect();
        for finding in findings.iter_mut().filter(|_| agenda.ignores_a_setup) {
            let hint = "the tip has another `setup` than the base; \
                        a reviewer who agrees with it adds --trust-overrides";
            finding.hints.push(hint.into());
        }
        Ok((Replayed { commits: stops.len(), runs, shard: self.shard, tip }, findings))
    }
}

/// The outcome of each stop, in order. Each worker takes the next stop when it is free.
fn work_through(
    history: &History,
    stops: &[Stop],
    jobs: NonZeroUsize,
    tip: Oid,
) -> Result<Vec<Outcome>> {
    let (bar, next) = (Bar::new(history.console, stops.len()), AtomicUsize::new(0));
    let work = |repo| -> Result<Vec<(usize, Outcome)>> {
        let mut workshop = Workshop::open(&repo, &bar)?;
        let mut outcomes = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(stop) = stops.get(index).filter(|_| !process::interrupted()) else {
                return Ok(outcomes);
            };
            outcomes.push((index, replay(&mut workshop, stop, stop.commit == tip)?));
            bar.advance();
        }
    };
    let shares: Result<Vec<_>> = thread::scope(|scope| {
        let start = |_| {
            let repo = history.repo.clone();
            // One worker's error leaves the others nothing to take.
            scope.spawn(|| work(repo).inspect_err(|_| next.store(stops.len(), Ordering::Relaxed)))
        };
        let workers: Vec<_> = (0..jobs.get().min(stops.len())).map(start).collect();
        let ends = workers.into_iter().map(thread::ScopedJoinHandle::join);
        ends.map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    });
    let mut outcomes: Vec<_> = shares?.into_iter().flatten().collect();
    outcomes.sort_by_key(|outcome| outcome.0);
    Ok(outcomes.into_iter().map(|outcome| outcome.1).collect())
}

/// Earlier commits build on each other's products, as they did in the working tree. The tip must
/// pass without them.
fn replay(workshop: &mut Workshop, stop: &Stop, is_tip: bool) -> Result<Outcome> {
    let visit = match workshop.visit(stop.commit, stop.setup.as_ref(), is_tip)? {
        Ok(visit) => visit,
        Err(failure) => {
            let message = format!("`setup` {}, so no gate ran", failure.ending());
            let finding = Finding {
                output: Some(failure.transcript(OUTPUT_BUDGET)),
                ..Finding::new(Kind::SetupFailed, Level::Error, vec![stop.commit], message)
            };
            let findings =
                vec![finding.hint("make that command work in a fresh clone, then try again")];
            return Ok(Outcome { findings, runs: 0, is_green: false });
        }
    };
    let mut outcome = Outcome { findings: Vec::new(), runs: stop.runs.len(), is_green: true };
    for run in &stop.runs {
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
