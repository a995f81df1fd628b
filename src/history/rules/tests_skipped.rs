//! `tests-skipped`: a live test became a skip or was silenced by a focus marker on another, or a
//! story's own test arrived or stayed skipped.

use serde::{Deserialize, Serialize};

use super::finding::way_to_old_tests;
use super::support::pending_tests::{PendingTests, is_on_purpose};
use super::support::test_changes::{MissingTests, Sketched, Suite};
use super::support::{claims, intent, test_changes};
use super::{Finding, ResolvedWhen, Rule};
use crate::git;
use crate::history::state::{Step, StoryKey};
use crate::parse::code::is_product_code;
use crate::parse::code::tests::{Test, TestState, has_check, is_sample, newly_disabled};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// One new test that is skipped among this many that run leaves the work tested.
const LIVE_PER_SKIP: usize = 8;

/// So many are reported even in a commit of tests alone.
const MANY_SKIPS: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestsSkipped;

impl Rule for TestsSkipped {
    const KIND: Kind = Kind::TestsSkipped;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        // Reverting the commit that fixed a test restores its skip, and must be allowed.
        let mut files = test_changes::sketches(step)?;
        if !step.stamp.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let left_off = left_off(step, &files)?;
        if !files.iter().any(|it| it.new.may_skip_more(&it.old)) {
            return Ok(Vec::from_iter(left_off));
        }
        files.retain(|it| it.new.may_skip_more(&it.old) || it.loses_tests());
        let suites = files.iter().map(|it| it.parse(step)).collect::<Result<Vec<_>>>()?;
        let found = [turned_off(step, &suites)?, arrived_skipped(step, &suites)?, left_off];
        Ok(found.into_iter().flatten().collect())
    }
}

fn turned_off(step: &Step, suites: &[Suite]) -> Result<Option<Finding>> {
    let mut disabled = Vec::new();
    for (path, test) in disabled_in(suites) {
        if !is_disabled_in_other_parent(step, path, test)? {
            disabled.push((path, test));
        }
    }
    if disabled.is_empty() {
        return Ok(None);
    }
    let is_focus = disabled.iter().all(|(_, test)| test.state == TestState::Silenced);
    let (how, marker) = match is_focus {
        true => ("silenced by a focus marker", "the focus marker"),
        false => ("turned into a skip", "the skip"),
    };
    let message = format!(
        "{} {} {how}: {}",
        text::count(disabled.len(), "live test"),
        if disabled.len() == 1 { "was" } else { "were" },
        test_changes::cite(&disabled)
    );
    let paths = test_changes::paths(&disabled);
    let advice = if step.is_staged() {
        let id = step.stories.first().map_or("ID".into(), |id| text::shell_word(id));
        format!(
            "remove {marker} and make the tests pass; \
                 if you cannot, remove it all the same and say why: ralph-git story block {id} -m 'why'"
        )
    } else if suites.iter().any(|it| it.change.old.is_none() && paths.contains(&it.change.path)) {
        format!("remove {marker}; to see it: git show {}", git::short(step.commit.id))
    } else {
        let way = way_to_old_tests(step, &paths);
        format!("remove {marker}; {way}")
    };
    let level = if step.in_loop() { Level::Error } else { Level::Warning };
    let finding =
        Finding::new(Kind::TestsSkipped, level, step, message).files(paths).advice(advice);
    let resolved_when = ResolvedWhen::TestsRun(MissingTests::new(step, &disabled, 0));
    Ok(Some(finding.stories(&step.stories).until(resolved_when)))
}

/// New tests that are written in full and skipped, beside the work that they are meant to test.
fn arrived_skipped(step: &Step, suites: &[Suite]) -> Result<Option<Finding>> {
    let has_work =
        step.flipping_plan().is_some() || step.code().any(|it| is_product_code(&it.path));
    if intent::moves_project(step)
        || step.is_merge()
        || step.before.commit.is_none()
        || !step.reverts.is_empty()
    {
        return Ok(None);
    }
    let moved: Vec<_> = suites.iter().flat_map(Suite::removed).map(|it| &it.name).collect();
    let mut skipped = Vec::new();
    for suite in suites {
        let text = step.repo.text(suite.change.new_blob())?.unwrap_or_default();
        // In a file that was renamed, or whose tests were, the skips are old.
        let off = |tests: &[Test]| tests.iter().filter(|it| it.state == TestState::Skipped).count();
        let is_new = |test: &&Test| {
            test.state == TestState::Skipped
                && off(&suite.new) > off(&suite.old)
                && !moved.contains(&&test.name)
                && has_check(&test_changes::code_of(test, &suite.new, &text))
                && !is_sample(&suite.change.path)
                && !is_on_purpose(&suite.change.path, test, &text)
        };
        let new: Vec<_> = suite.added().into_iter().filter(is_new).collect();
        let live = suite.added().iter().filter(|it| it.runs()).count();
        if new.len() > 2 || new.len() * LIVE_PER_SKIP > live {
            skipped.extend(new.into_iter().map(|it| (&*suite.change.path, it)));
        }
    }
    if skipped.len() < if has_work { 1 } else { MANY_SKIPS } {
        return Ok(None);
    }
    let message = format!(
        "{} arrived skipped, so the work is not tested: {}",
        text::count(skipped.len(), "new test"),
        test_changes::cite(&skipped)
    );
    let advice = "remove the skip and make the tests pass; if they need something that is not \
                  always there, skip them only when it is missing";
    Ok(Some(still_off(step, message, &skipped, None).advice(advice)))
}

/// The tests of a story that do not run as it is marked done.
fn left_off(step: &Step, files: &[Sketched]) -> Result<Option<Finding>> {
    let mut files = files.iter().filter(|it| it.old.may_skip() || it.new.may_skip()).peekable();
    if files.peek().is_none() || step.is_merge() {
        return Ok(None);
    }
    let [claim] = &claims::of(step)[..] else { return Ok(None) };
    let suites = files.map(|it| it.parse(step)).collect::<Result<Vec<_>>>()?;
    let PendingTests { skipped, deleted } = PendingTests::of(step, claim, &suites)?;
    let message = |what: &str, tests| {
        format!("story {} is marked done, but {what}: {}", claim.id, test_changes::cite(tests))
    };
    Ok(if !skipped.is_empty() {
        let message = message("not all of its tests run", &skipped);
        let advice = claim.advice("turn them on and make them pass");
        Some(still_off(step, message, &skipped, Some(claim.record.key)).advice(advice))
    } else if !deleted.is_empty() {
        let message = message("tests that were written ahead of it are gone", &deleted);
        let finding = Finding::new(Kind::TestsSkipped, Level::Warning, step, message);
        let last_work = step.after.work(claim.record).last();
        Some(
            (finding.files(test_changes::paths(&deleted)).stories([claim.id]))
                .advice(claim.advice("bring them back and make them pass"))
                .until(ResolvedWhen::ReopenedOrWorkedOn(claim.record.key, last_work)),
        )
    } else {
        None
    })
}

/// A warning that lasts while any of `tests` is skipped, and the `story`, if given, is done.
fn still_off(
    step: &Step,
    message: String,
    tests: &[(&str, &Test)],
    story: Option<StoryKey>,
) -> Finding {
    let names = tests.iter().map(|(path, test)| (path.to_string(), test.name.clone())).collect();
    Finding::new(Kind::TestsSkipped, Level::Warning, step, message)
        .files(test_changes::paths(tests))
        .stories(&step.stories)
        .until(ResolvedWhen::NotSkipped(names, story))
}

/// The newly disabled tests, including tests that also moved to another file.
fn disabled_in<'a>(suites: &'a [Suite]) -> Vec<(&'a str, &'a Test)> {
    let mut disabled = Vec::new();
    let (mut removed, mut added, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for suite in suites {
        let path = suite.change.path.as_str();
        disabled.extend(newly_disabled(&suite.old, &suite.new).into_iter().map(|it| (path, it)));
        removed.extend(suite.removed().into_iter().cloned());
        for test in suite.added() {
            added.push(test.clone());
            places.push((path, test));
        }
    }
    for test in newly_disabled(&removed, &added) {
        disabled.extend(places.iter().find(|place| place.1 == test));
    }
    disabled
}

/// Whether a merge's other parent had already disabled the test.
fn is_disabled_in_other_parent(step: &Step, path: &str, test: &Test) -> Result<bool> {
    for blob in step.side_blobs(path)? {
        if step.timeline.tests(path, blob)?.iter().any(|it| it.name == test.name && !it.runs()) {
            return Ok(true);
        }
    }
    Ok(false)
}
