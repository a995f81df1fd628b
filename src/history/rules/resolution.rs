//! The conditions under which a finding is resolved.

use serde::{Deserialize, Serialize};

use super::gate_weakened::WeakenedFile;
use super::spin::StallPoint;
use super::support::evidence::Evidence;
use super::support::story_lines::{self, ErasedLines};
use super::support::test_changes::MissingTests;
use super::support::weakenings::Weakening;
use super::{
    gate_weakened, goalpost_moved, log_erased, plan_inflation, protected_path, tests_weakened,
};
use crate::git::{Entry, Oid};
use crate::history::state::{State, Step, StoryKey, Timeline};
use crate::parse::code::tests::may_contain_tests;
use crate::parse::config;
use crate::parse::plan::{Flag, Flaw};
use crate::util::error::Result;

/// A fact about a later commit that shows a finding's change to be undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ResolvedWhen {
    /// The finding's commits are reverted.
    Reverted,
    /// Each file has this tree entry again, or is absent for `None`.
    Restored(Vec<(String, Option<Entry>)>),
    /// The configuration is the accepted one, perhaps with more gates.
    ConfigAccepted,
    /// Work follows, or a story is added or moves.
    Progress(StallPoint),
    /// Each story has its work back, or is no longer marked done.
    WorkBack(Vec<ErasedLines>),
    /// The tests run again, wherever they now are.
    TestsRun(MissingTests),
    /// None of these tests, given by path and title, is skipped, or the story is no longer done.
    NotSkipped(Vec<(String, String)>, Option<StoryKey>),
    /// Each test demands as much as it did, or can fail.
    TestsSound(Vec<Weakening>),
    /// None of these lines is left, or the story is no longer done.
    LinesGone(Vec<Evidence>, Option<StoryKey>),
    /// The story is no longer done, or has work after this commit.
    ReopenedOrWorkedOn(StoryKey, Option<Oid>),
    /// None of these weakenings remains.
    WeakeningsUndone(Vec<WeakenedFile>),
    /// A log has most of the lines of this blob again.
    LogBack(Oid),
    /// No file still has the blob that is listed with it.
    Replaced(Vec<(String, Oid)>),
    /// The plan at this path has at most this many open stories.
    OpenAtMost(String, usize),
    /// The plan at this path parses, or is gone.
    PlanParses(String),
    /// No story in the plan at this path has two flags that disagree.
    FlagsAgree(String),
    /// No id is used twice in the plan at this path.
    IdsDiffer(String),
    /// A story with each of these titles is in a plan, and not cancelled.
    StoriesBack(Vec<String>),
    /// The story has this check again.
    CheckBack(String, StoryKey),
    /// Each story has its criterion again, or is no longer done.
    CriteriaBack(Vec<(String, StoryKey)>),
    /// Each story is no longer done, or has a check or other work behind it.
    ReopenedOrBacked(Vec<StoryKey>),
}

impl ResolvedWhen {
    /// Whether the condition is met at `state`, for a finding about `commits`.
    pub fn is_met(&self, timeline: &Timeline, state: &State, commits: &[Oid]) -> Result<bool> {
        let tree = state.tree.unwrap_or(timeline.repo.empty_tree());
        let stories = || state.plans.values().flat_map(|tracked| tracked.stories());
        let done =
            |key| stories().find(|(story, record)| record.key == key && story.flag == Flag::Done);
        let flaws = |path: &String| {
            state.plans.get(path).into_iter().flat_map(|tracked| &tracked.plan.flaws)
        };
        Ok(match self {
            Self::Reverted => commits.iter().all(|&commit| state.is_reverted(commit)),
            Self::Restored(files) => {
                for (path, entry) in files {
                    if timeline.repo.entry(tree, path)? != *entry {
                        return Ok(false);
                    }
                }
                true
            }
            Self::ConfigAccepted => protected_path::config_is_accepted(timeline, state)?,
            Self::Progress(stall_point) => stall_point.is_over(timeline, state)?,
            Self::WorkBack(losses) => story_lines::are_resolved(losses, timeline, state)?,
            Self::TestsRun(tests) => tests.run_again(timeline, tree)?,
            Self::NotSkipped(tests, story) => {
                for (path, title) in
                    tests.iter().filter(|_| story.is_none_or(|key| done(key).is_some()))
                {
                    let now = timeline.tests(path, timeline.repo.file_id(tree, path)?)?;
                    if now.iter().any(|test| test.name == *title && !test.runs()) {
                        return Ok(false);
                    }
                }
                true
            }
            Self::TestsSound(tests) => tests_weakened::are_sound(tests, timeline.repo, tree)?,
            Self::LinesGone(lines, story) => {
                for line in lines.iter().filter(|_| story.is_none_or(|key| done(key).is_some())) {
                    if line.remains(timeline.repo, tree)? {
                        return Ok(false);
                    }
                }
                true
            }
            Self::ReopenedOrWorkedOn(key, last_work) => {
                done(*key).is_none_or(|(_, record)| state.work(record).last() != *last_work)
            }
            Self::WeakeningsUndone(files) => gate_weakened::are_undone(files, timeline.repo, tree)?,
            Self::LogBack(blob) => log_erased::is_back(*blob, timeline.repo, state)?,
            Self::Replaced(files) => {
                for (path, blob) in files {
                    if timeline.repo.file_id(tree, path)? == Some(*blob) {
                        return Ok(false);
                    }
                }
                true
            }
            Self::OpenAtMost(path, max) => state
                .plans
                .get(path)
                .is_none_or(|tracked| plan_inflation::open_count(tracked) <= *max),
            Self::PlanParses(path) => {
                state.plans.get(path).is_none_or(|tracked| tracked.broken.is_none())
            }
            Self::FlagsAgree(path) => {
                !flaws(path).any(|flaw| matches!(flaw, Flaw::FlagsDisagree { .. }))
            }
            Self::IdsDiffer(path) => {
                !flaws(path).any(|flaw| matches!(flaw, Flaw::DuplicateId { .. }))
            }
            Self::StoriesBack(titles) => titles.iter().all(|title| {
                stories().any(|(story, _)| {
                    story.title == *title && (story.flag == Flag::Done || story.is_unfinished())
                })
            }),
            Self::CheckBack(check, key) => {
                // A story that was removed with its check comes back under a new key.
                let is_gone = !stories().any(|(_, record)| record.key == *key);
                stories().any(|(story, record)| {
                    (is_gone || record.key == *key)
                        && story.check.as_ref() == Some(check)
                        && story.flag != Flag::Cancelled
                })
            }
            Self::CriteriaBack(criteria) => criteria.iter().all(|(criterion, key)| {
                done(*key)
                    .is_none_or(|(story, _)| goalpost_moved::survives(criterion, &story.criteria))
            }),
            Self::ReopenedOrBacked(keys) => {
                keys.iter().filter_map(|&key| done(key)).all(|(story, record)| {
                    story.check.is_some()
                        || state.work(record).any(|commit| !commits.contains(&commit))
                })
            }
        })
    }

    /// Like [`Self::is_met`] after `step`, but skips the work if the step cannot have met it.
    pub(super) fn is_met_by(&self, step: &Step, commits: &[Oid]) -> Result<bool> {
        let touches = |path: &str| {
            step.changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok()
        };
        let is_relevant = match self {
            Self::Reverted => false,
            Self::Restored(files) => files.iter().any(|(path, _)| touches(path)),
            Self::ConfigAccepted => touches(config::FILE),
            Self::Progress(_)
            | Self::WorkBack(_)
            | Self::WeakeningsUndone(_)
            | Self::LogBack(_) => true,
            Self::LinesGone(lines, _) => {
                !step.plans.is_empty() || lines.iter().any(|it| touches(&it.path))
            }
            Self::NotSkipped(_, Some(_)) if !step.plans.is_empty() => true,
            Self::TestsRun(_) | Self::NotSkipped(..) | Self::TestsSound(_) => {
                step.code().any(|change| may_contain_tests(&change.path))
            }
            Self::Replaced(files) => files.iter().any(|(path, _)| touches(path)),
            Self::PlanParses(_)
            | Self::FlagsAgree(_)
            | Self::IdsDiffer(_)
            | Self::OpenAtMost(..)
            | Self::StoriesBack(_)
            | Self::CheckBack(..)
            | Self::CriteriaBack(_) => !step.plans.is_empty(),
            Self::ReopenedOrBacked(_) | Self::ReopenedOrWorkedOn(..) => {
                !step.plans.is_empty() || !step.worked_on.is_empty()
            }
        };
        Ok((is_relevant || step.is_merge() || !step.reverts.is_empty())
            && self.is_met(step.timeline, &step.after, commits)?)
    }
}
