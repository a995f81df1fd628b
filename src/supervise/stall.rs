//! Telling a stalled loop from a slow one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::git::{Digest, Oid, Repo};
use crate::history::rules;
use crate::history::state::{Bookkeeping, StoryState};
use crate::history::status::Status;
use crate::ops::commit::review::Refusal;
use crate::util::error::Result;
use crate::util::text;

const IDLE_ITERATIONS: usize = 3;
const FRUITLESS_ITERATIONS: usize = 5;

/// What differs between two runs of one failure, and says nothing: times, ids and addresses.
static NOISE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\b[\d.]+ ?(ms|s|seconds)\b|\b(0x)?[0-9a-f]{7,}\b").ok());

/// Where an iteration left things.
#[derive(Clone, Default)]
pub struct Position {
    /// Stand for the committed work and the stories, and for the work in the working tree.
    committed: String,
    working: String,
    /// Each metric, signed so that more is better, while there is no story to work on instead.
    scores: Vec<(String, f64)>,
}

#[derive(Default)]
pub struct StallDetector {
    /// Going back to one of these is no new work.
    seen: FxHashSet<String>,
    idle: usize,
    failure: Option<Failure>,
    best: BTreeMap<String, f64>,
    without_gain: usize,
}

/// A failure that keeps coming back.
struct Failure {
    /// Its text without numbers, since line numbers shift with every edit.
    words: String,
    /// The lowest sum of those numbers. A count of failing tests that falls is progress.
    least: u64,
    repeats: usize,
}

impl Position {
    /// `origin` is any tree, and the same one for a whole run.
    pub fn of(
        repo: &Repo,
        status: &Status,
        origin: Oid,
        working: Oid,
        is_planning: bool,
    ) -> Result<Self> {
        let state = status.state();
        let bookkeeping = Bookkeeping::new(&status.config, &[state]);
        let log = status.log().map(|log| log.0);
        let counts = |path: &str| {
            if is_planning { Some(path) != log } else { rules::is_work(&bookkeeping, path) }
        };
        let digest = |tree| -> Result<Digest> {
            let mut digest = Digest::default();
            for change in repo.diff(origin, tree)?.iter().filter(|change| counts(&change.path)) {
                digest.add(&change.path).add(format!("{:?}", change.new));
            }
            Ok(digest)
        };
        let mut committed = digest(repo.tree_of(state.commit)?)?;
        for (story, record) in status.plan.iter().flat_map(|tracked| tracked.stories()) {
            // A flag with nothing behind it is no work.
            let reached = match state.story_state(story, record) {
                StoryState::Claimed if !state.is_backed(story, record) => StoryState::Open,
                reached => reached,
            };
            committed.add(&story.id).add(reached.to_string());
        }
        let is_about_metrics = !is_planning && status.unfinished().next().is_none();
        let scores = status.metrics().filter(|(_, metric, value)| {
            is_about_metrics && (metric.target.is_none() || !metric.at_target(*value))
        });
        Ok(Self {
            committed: committed.add("committed").hex(),
            working: digest(working)?.hex(),
            scores: scores
                .filter_map(|(gate, metric, value)| {
                    Some((gate.name.clone(), metric.gain(value?, 0.0)))
                })
                .collect(),
        })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.committed, &self.working) == (&other.committed, &other.working)
    }
}

impl StallDetector {
    pub fn new(start: &Position) -> Self {
        Self {
            seen: [start.committed.clone(), start.working.clone()].into_iter().collect(),
            best: start.scores.iter().cloned().collect(),
            ..Self::default()
        }
    }

    /// Takes in one more iteration, and tells why the loop has stalled if it has.
    pub fn stall(&mut self, position: &Position, failure: Option<&Refusal>) -> Option<String> {
        let has_committed = self.seen.insert(position.committed.clone());
        let has_worked = self.seen.insert(position.working.clone()) || has_committed;
        self.idle = if has_worked { 0 } else { self.idle + 1 };
        let earlier = self.failure.take().filter(|_| !has_committed);
        self.failure = failure.map(|failure| Failure::new(failure).after(earlier));
        let mut has_gained = position.scores.is_empty();
        for (name, score) in &position.scores {
            if self.best.get(name).is_none_or(|best| score > best) {
                self.best.insert(name.clone(), *score);
                has_gained = true;
            }
        }
        self.without_gain = if has_gained { 0 } else { self.without_gain + 1 };

        let repeats = self.failure.as_ref().map_or(0, |failure| failure.repeats);
        if self.idle >= IDLE_ITERATIONS {
            Some(format!("{} iterations in a row left no new work", self.idle))
        } else if let Some(failure) = failure.filter(|_| repeats >= FRUITLESS_ITERATIONS) {
            Some(format!(
                "{repeats} iterations in a row ended in the same failure: {}",
                failure.headline
            ))
        } else if self.without_gain >= FRUITLESS_ITERATIONS {
            let names = text::list(position.scores.iter().map(|score| &score.0), 4);
            Some(format!("{} iterations in a row brought no gain in {names}", self.without_gain))
        } else {
            None
        }
    }
}

impl Failure {
    fn new(refusal: &Refusal) -> Self {
        let text = format!("{}\n{}", refusal.headline, refusal.detail);
        let text =
            NOISE.as_ref().map_or(text.as_str().into(), |noise| noise.replace_all(&text, ""));
        let numbers =
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        Self {
            words: text.replace(|c: char| c.is_ascii_digit(), ""),
            least: numbers.fold(0, u64::saturating_add),
            repeats: 1,
        }
    }

    fn after(self, earlier: Option<Self>) -> Self {
        match earlier {
            Some(earlier) if earlier.words == self.words && earlier.least <= self.least => {
                Self { repeats: earlier.repeats + 1, ..earlier }
            }
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The iteration, from 1, at which the loop stalls.
    fn stalls_at(iteration: impl Fn(usize) -> (Position, Option<String>)) -> Option<usize> {
        let mut stalls = StallDetector::new(&iteration(0).0);
        (1..30).find(|&n| {
            let (position, failure) = iteration(n);
            stalls.stall(&position, failure.map(Refusal::new).as_ref()).is_some()
        })
    }

    fn at(committed: usize, working: usize) -> Position {
        Position {
            committed: format!("c{committed}"),
            working: format!("w{working}"),
            scores: Vec::new(),
        }
    }

    #[test]
    fn standing_still_and_going_in_circles_are_stalls() {
        assert_eq!(stalls_at(|_| (at(0, 0), None)), Some(3));
        assert_eq!(stalls_at(|n| (at(n % 2, n % 2), None)), Some(4));
        assert_eq!(stalls_at(|n| (at(n / 3, n / 3), None)), None);
    }

    #[test]
    fn a_failure_is_the_same_until_it_shrinks_or_work_is_committed() {
        let failing = |count: usize, n: usize| Some(format!("{count} failed in 0.{}s", 99 - n));
        assert_eq!(stalls_at(|n| (at(0, n), failing(7, n))), Some(5));
        assert_eq!(stalls_at(|n| (at(0, n), failing(7 + n % 2, n))), Some(6));
        assert_eq!(stalls_at(|n| (at(0, n), failing(40 - n, n))), None);
        assert_eq!(stalls_at(|n| (at(n, n), failing(7, n))), None);
    }

    #[test]
    fn a_metric_must_gain_now_and_then() {
        let scoring = |n, score: usize| {
            (Position { scores: vec![("lint".into(), score as f64)], ..at(n, n) }, None)
        };
        assert_eq!(stalls_at(|n| scoring(n, n.min(2))), Some(7));
        assert_eq!(stalls_at(|n| scoring(n, n / 5)), None);
    }
}
