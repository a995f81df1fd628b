//! What a replay has to run: each job once for each distinct code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Replay;
use super::claim::{Change, Claim, Run, Word};
use super::judge::{self, Judge};
use super::span::Span;
use crate::config::{Gate, Setup};
use crate::error::Result;
use crate::gate::{self, Job};
use crate::git::Oid;
use crate::history::History;
use crate::plan::{Flag, Story};
use crate::stamp::{check_name, value_in};
use crate::timeline::{State, Step};

pub(super) struct Agenda {
    /// Parents first, so the tip is last.
    pub stops: Vec<Stop>,
    /// Whether the tip has another `setup` than the one that is used.
    pub ignores_a_setup: bool,
}

/// One commit to check out, and what to run there, in order.
pub(super) struct Stop {
    pub commit: Oid,
    pub setup: Option<Setup>,
    pub runs: Vec<Run>,
}

#[derive(Default)]
struct Planner {
    stops: Vec<Stop>,
    /// Where each job's run is, by the job's name and the code that it runs on.
    places: FxHashMap<(String, String), usize>,
    /// Why each gate or check first differed from the judge's.
    changes: FxHashMap<String, Change>,
}

impl Agenda {
    pub fn draw_up(history: &History, span: &Span, replay: &Replay) -> Result<Self> {
        let timeline = &history.timeline;
        let forks: FxHashSet<Oid> =
            span.commits().flat_map(|commit| &commit.parents).copied().collect();
        let has_moved_on = span.contains(span.tip) && !forks.contains(&span.base);
        let at_base = has_moved_on.then(|| history.standing(Some(span.base))).transpose()?;
        let (mut judges, mut planner) = (FxHashMap::<Oid, Judge>::default(), Planner::default());
        let mut setups = (None, None);
        history.survey(span.tip, |step, _| {
            let (commit, is_tip) = (step.commit.id, step.commit.id == span.tip);
            let is_inside = span.contains(commit);
            if !(is_inside || is_tip || forks.contains(&commit)) {
                return Ok(());
            }
            let parents: Vec<_> =
                step.commit.parents.iter().filter_map(|id| judges.get(id)).collect();
            // The tip is what would be merged, so it answers to the base even if that has moved on.
            let elder = match at_base.as_ref().filter(|_| is_tip) {
                Some(base) => Some(Judge::at(timeline, &base.state)?),
                None => parents.iter().copied().rev().max_by_key(|judge| judge.depth).cloned(),
            };
            let judge = match elder {
                _ if !is_inside || replay.trusts_overrides => Judge::at(timeline, &step.after)?,
                Some(elder) => elder.follow(&parents, step)?,
                None => Judge::at(timeline, &State::default())?.follow(&[], step)?,
            };
            if is_inside {
                let change = match step.is_baseline {
                    true => Change::Override(commit),
                    false if is_tip && has_moved_on => Change::BaseMovedOn,
                    false => Change::Edit(commit),
                };
                planner.note_changes(step, &judge, change);
            }
            if is_tip || (is_inside && !replay.is_tip_only) {
                planner.add(step, &judge, is_tip)?;
            }
            if is_tip {
                setups = (judge.config.setup.clone(), step.config.setup.clone());
            }
            judges.insert(commit, judge);
            Ok(())
        })?;
        let (setup, tips_own) = setups;
        let mut stops = planner.stops;
        stops.retain(|stop| !stop.runs.is_empty());
        // A commit from before there was a setup needs its dependencies as much as the tip does.
        for stop in stops.iter_mut().filter(|stop| stop.setup.is_none()) {
            stop.setup.clone_from(&setup);
        }
        Ok(Self { stops, ignores_a_setup: setup != tips_own })
    }
}

impl Planner {
    fn note_changes(&mut self, step: &Step, judge: &Judge, change: Change) {
        let gates = judge.config.gates.iter().filter(|gate| is_changed(step, judge, gate));
        let checks = judge::stories(&step.after)
            .filter(|(story, record)| story.check.as_ref() != judge.check(record));
        let names = gates.map(|gate| gate.name.clone());
        for name in names.chain(checks.map(|(story, _)| check_name(&story.id))) {
            self.changes.entry(name).or_insert(change);
        }
    }

    fn add(&mut self, step: &Step, judge: &Judge, is_tip: bool) -> Result<()> {
        let gates = judge.awake().map(|gate| (Job::gate(gate), is_changed(step, judge, gate)));
        let done = judge::stories(&step.after).filter(|(story, _)| story.flag == Flag::Done);
        let checks = done.filter_map(|(story, record)| {
            let check = Some(judge.check(record)?.clone());
            let is_changed = check != story.check;
            Some((Job::check(&Story { check, ..story.clone() }, &judge.config.gates)?, is_changed))
        });
        let (mut runs, mut codes) = (Vec::new(), [None, None]);
        for (job, is_changed) in gates.chain(checks) {
            let claim = Claim {
                commit: step.commit.id,
                word: Word::of(step, &job, judge.shares_bookkeeping(step)),
                value: value_in(&step.stamp.metrics, job.name()),
                mark: judge.mark(&job.gate, &step.after),
                change: self.changes.get(job.name()).copied().filter(|_| is_changed),
            };
            // A stamp that is valid without one of the base's gates still says that all is well.
            let is_evaded = is_changed && step.has_valid_stamp && job.story.is_none();
            if !(is_tip || is_evaded || claim.word == Word::Passed) {
                continue;
            }
            // A check may be about a note or a document, so it reads those too.
            let (unread, code) = match job.story {
                None => (judge.bookkeeping(step), &mut codes[0]),
                Some(_) => (judge.bookkeeping(step).without_globs(), &mut codes[1]),
            };
            let code = match code {
                Some(code) => code,
                None => code.insert(gate::fingerprint(step.repo, step.commit.tree, None, &unread)?),
            };
            let mut claims = self.take_over(&job, code);
            claims.push(claim);
            runs.push(Run { job, unread, claims });
        }
        if !runs.is_empty() {
            self.stops.push(Stop {
                commit: step.commit.id,
                setup: judge.config.setup.clone(),
                runs,
            });
        }
        Ok(())
    }

    /// Moves a run on the same code to the stop that is being added, and returns its claims. So
    /// all that the tip needs runs on the tip itself.
    fn take_over(&mut self, job: &Job, code: &str) -> Vec<Claim> {
        let place = self.places.insert((job.name().to_owned(), code.to_owned()), self.stops.len());
        let earlier = place.and_then(|place| self.stops.get_mut(place));
        let same = earlier.and_then(|stop| {
            let index = stop.runs.iter().position(|run| run.job.gate == job.gate)?;
            Some(stop.runs.remove(index))
        });
        same.map(|run| run.claims).unwrap_or_default()
    }
}

/// Whether the commit's own judge asks something else of this gate.
fn is_changed(step: &Step, judge: &Judge, gate: &Gate) -> bool {
    step.config.gate(&gate.name) != Some(gate)
        || judge.mark(gate, &step.after) != step.after.mark(gate)
        || !judge.shares_bookkeeping(step)
}
