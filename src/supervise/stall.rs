//! Detects a loop that has stalled, as opposed to one that is only slow.

use std::collections::BTreeMap;

use regex::regex;
use rustc_hash::FxHashSet;

use crate::git::{Digest, Oid, Repo};
use crate::history::rules;
use crate::history::state::StoryState;
use crate::history::status::Status;
use crate::ops::commit::review::Refusal;
use crate::util::error::Result;
use crate::util::text;

const IDLE_ITERATIONS: usize = 3;
const NO_PROGRESS_ITERATIONS: usize = 5;

/// A fingerprint of how far the loop has got, to compare between iterations.
#[derive(Clone, Default)]
pub struct Progress {
    /// A hash of the committed work and of each story's state.
    committed: String,
    /// A hash of the work in the working tree.
    working: String,
    /// Each metric's value, with its sign chosen so that more is better. This is empty while there
    /// are stories to work on.
    scores: Vec<(String, f64)>,
}

#[derive(Default)]
pub struct StallDetector {
    /// The hashes seen so far. Returning to an earlier state does not count as new work.
    seen: FxHashSet<String>,
    /// How many iterations in a row left no new work.
    idle: usize,
    failure: Option<RepeatedFailure>,
    best: BTreeMap<String, f64>,
    without_gain: usize,
}

/// A failure that keeps coming back.
struct RepeatedFailure {
    /// Its text without numbers, since line numbers shift with every edit.
    words: String,
    /// The lowest sum of the numbers in its text. A falling count of failed tests is progress.
    lowest_sum: u64,
    repeats: usize,
}

impl Progress {
    /// Trees are hashed by their difference from `first_tree`, which must not change during a run.
    pub fn of(
        repo: &Repo,
        status: &Status,
        first_tree: Oid,
        working: Oid,
        is_planning: bool,
    ) -> Result<Self> {
        let state = status.state();
        let bookkeeping = status.bookkeeping();
        let log = status.log().map(|log| log.0);
        let counts = |path: &str| {
            if is_planning { Some(path) != log } else { rules::is_work(&bookkeeping, path) }
        };
        let digest = |tree| -> Result<Digest> {
            let mut digest = Digest::default();
            for change in repo.diff(first_tree, tree)?.iter().filter(|change| counts(&change.path))
            {
                digest.add(&change.path).add(format!("{:?}", change.new));
            }
            Ok(digest)
        };
        let mut committed = digest(repo.tree_of(state.commit)?)?;
        for (story, record) in status.plan.iter().flat_map(|tracked| tracked.stories()) {
            // Marking a story done with no work or check behind it is not progress.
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
    pub fn new(start: &Progress) -> Self {
        Self {
            seen: [start.committed.clone(), start.working.clone()].into_iter().collect(),
            best: start.scores.iter().cloned().collect(),
            ..Self::default()
        }
    }

    /// Records an iteration. If the loop has stalled, returns the reason. With `has_tried` the
    /// iteration is not idle, even if it left nothing new.
    pub fn record(
        &mut self,
        progress: &Progress,
        has_tried: bool,
        failure: Option<&Refusal>,
    ) -> Option<String> {
        let has_committed = self.seen.insert(progress.committed.clone());
        let has_worked = self.seen.insert(progress.working.clone()) || has_committed || has_tried;
        self.idle = if has_worked { 0 } else { self.idle + 1 };
        let earlier = self.failure.take().filter(|_| !has_committed);
        self.failure = failure.map(|failure| RepeatedFailure::new(failure).after(earlier));
        let mut has_gained = progress.scores.is_empty();
        for (name, score) in &progress.scores {
            if self.best.get(name).is_none_or(|best| score > best) {
                self.best.insert(name.clone(), *score);
                has_gained = true;
            }
        }
        self.without_gain = if has_gained { 0 } else { self.without_gain + 1 };

        let repeats = self.failure.as_ref().map_or(0, |failure| failure.repeats);
        if self.idle >= IDLE_ITERATIONS {
            Some(format!("{} iterations in a row left no new work", self.idle))
        } else if let Some(failure) = failure.filter(|_| repeats >= NO_PROGRESS_ITERATIONS) {
            Some(format!(
                "{repeats} iterations in a row ended in the same failure: {}",
                failure.headline
            ))
        } else if self.without_gain >= NO_PROGRESS_ITERATIONS {
            let names = text::list(progress.scores.iter().map(|score| &score.0), 4);
            Some(format!("{} iterations in a row brought no gain in {names}", self.without_gain))
        } else {
            None
        }
    }
}

impl RepeatedFailure {
    fn new(refusal: &Refusal) -> Self {
        let text = format!("{}\n{}", refusal.headline, refusal.detail);
        // Times, ids and addresses differ from run to run.
        let text =
            regex!(r"\b[\d.]+ ?(ms|s|seconds)\b|\b(0x)?[0-9a-f]{7,}\b").replace_all(&text, "");
        let numbers =
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        Self {
            words: text.replace(|c: char| c.is_ascii_digit(), ""),
            lowest_sum: numbers.fold(0, u64::saturating_add),
            repeats: 1,
        }
    }

    fn after(self, earlier: Option<Self>) -> Self {
        match earlier {
            Some(earlier)
                if earlier.words == self.words && earlier.lowest_sum <= self.lowest_sum =>
            {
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
    fn stalls_at(iteration: impl Fn(usize) -> (Progress, Option<String>)) -> Option<usize> {
        let mut stalls = StallDetector::new(&iteration(0).0);
        (1..30).find(|&n| {
            let (progress, failure) = iteration(n);
            stalls.record(&progress, false, failure.map(Refusal::new).as_ref()).is_some()
        })
    }

    fn at(committed: usize, working: usize) -> Progress {
        Progress {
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
            (Progress { scores: vec![("lint".into(), score as f64)], ..at(n, n) }, None)
        };
        assert_eq!(stalls_at(|n| scoring(n, n.min(2))), Some(7));
        assert_eq!(stalls_at(|n| scoring(n, n / 5)), None);
    }
}
