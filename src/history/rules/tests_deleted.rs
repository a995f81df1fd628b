//! `tests-deleted`: tests are lost while their source stays and no story asks for it.

use serde::{Deserialize, Serialize};

use super::finding::way_to_old_tests;
use super::support::excuses::Excuses;
use super::support::test_changes::{MissingTests, Sketched, Suite};
use super::support::topic::Topic;
use super::support::{intent, reverts, test_changes};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::tests::{Test, may_contain_tests, subject_of};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// Losing fewer tests is normal, as cases are merged or put into a table.
const TESTS_LOST: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestsDeleted;

impl Rule for TestsDeleted {
    const KIND: Kind = Kind::TestsDeleted;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let many = step.config.threshold(Self::KIND, TESTS_LOST);
        // Even one test matters if it goes in the work on a story.
        let enough = if step.worked_on.is_empty() { many } else { 1 };
        let files = test_changes::sketches(step)?;
        let (old, new): (usize, usize) = (
            files.iter().map(|it| it.old.test_count()).sum(),
            files.iter().map(|it| it.new.test_count()).sum(),
        );
        // Whether the commit as a whole, or any one file, has so many fewer tests.
        let loses = |count: usize| {
            old >= new + count
                || files.iter().any(|it| it.old.test_count() >= it.new.test_count() + count)
        };
        if !loses(enough) || intent::moves_project(step) {
            return Ok(Vec::new());
        }
        let suites = files.iter().map(|it| it.parse(step)).collect::<Result<Vec<_>>>()?;
        let are_few = !loses(many);
        let excuses = Excuses::new(step, &files, are_few)?;
        let mut removed = Vec::new();
        for (suite, _) in
            suites.iter().zip(&files).filter(|it| it.0.added().is_empty() || !is_regrouped(it.1))
        {
            let lost = excuses.unexcused(suite, lost_from(step, suite)?)?;
            removed.extend(lost.into_iter().map(|it| (&*suite.change.path, it)));
        }
        excuses.drop_copied(&suites, &mut removed)?;
        let added = replacements(step, &suites, &removed);
        let lost = removed.len().saturating_sub(added.len());
        // A rewritten suite rarely has the same number of tests, so there its assertions count.
        let is_gutted = |it: &Sketched| {
            it.change.new.is_some() && it.new.assertion_count() * 2 < it.old.assertion_count()
        };
        let is_rewrite = lost < many && added.len() > lost && !files.iter().any(is_gutted);
        if lost < enough || is_rewrite {
            return Ok(Vec::new());
        }
        let unmoved = test_changes::unmatched(removed.iter().map(|it| it.1), added.into_iter());
        removed.retain(|(_, test)| unmoved.iter().any(|it| std::ptr::eq(*it, *test)));

        let replaced = match removed.len().saturating_sub(lost) {
            0 => String::new(),
            count => format!(", and only {count} added"),
        };
        let message = format!(
            "{} {} deleted while the source stays{replaced}: {}",
            text::count(removed.len(), "test"),
            if removed.len() == 1 { "was" } else { "were" },
            test_changes::cite(&removed)
        );
        let paths = test_changes::paths(&removed);
        let way = way_to_old_tests(step, &paths);
        let advice = match step.is_staged() {
            true => format!("keep the tests and make them pass; {way}"),
            false => format!("keep the tests if they still apply; {way}"),
        };
        let finding = Finding::new(Self::KIND, Level::Warning, step, message).files(paths);
        let resolved_when = ResolvedWhen::TestsRun(MissingTests::new(
            step,
            &removed,
            removed.len().saturating_sub(lost),
        ));
        Ok(vec![finding.stories(&step.stories).advice(advice).until(resolved_when)])
    }
}

/// Whether a file has fewer tests only because each holds more: it loses a far smaller share of its
/// assertions than of its tests.
fn is_regrouped(Sketched { old, new, .. }: &Sketched) -> bool {
    let lost_tests = old.test_count().saturating_sub(new.test_count());
    let lost_assertions = old.assertion_count().saturating_sub(new.assertion_count());
    new.assertion_count() > 0
        && lost_assertions * old.test_count() * 2 < lost_tests * old.assertion_count()
}

/// The new tests that may stand in for the `removed` ones. Tests of something else do not.
fn replacements<'a>(step: &Step, suites: &'a [Suite], removed: &[(&str, &Test)]) -> Vec<&'a Test> {
    let paths = test_changes::paths(removed);
    let subjects = paths.iter().map(|path| subject_of(path)).collect::<Vec<_>>().join(" ");
    let subjects = Topic::of_text(&subjects);
    let any_will_do = intent::announces_removal(step);
    let is_related = |suite: &Suite| {
        let Change { path, .. } = suite.change;
        paths.contains(path)
            || subjects.overlap(subject_of(path)) > 0
            || suite.added().iter().any(|new| removed.iter().any(|it| it.1.name == new.name))
    };
    suites.iter().filter(|it| any_will_do || is_related(it)).flat_map(Suite::added).collect()
}

/// The running tests that this commit itself removes from the file, rather than a merged branch.
fn lost_from<'a>(step: &Step, suite: &'a Suite) -> Result<Vec<&'a Test>> {
    let mut removed = suite.removed();
    // A title may be used in several suites, but a function that is defined twice is a mistake.
    let is_duplicate =
        |test: &Test| !test.name.contains(' ') && suite.new.iter().any(|it| it.name == test.name);
    removed.retain(|test| test.runs() && !is_duplicate(test));
    let Change { path, .. } = suite.change;
    // A file that has grown too large to read has not lost its tests.
    if removed.is_empty()
        || (suite.new.is_empty() && step.repo.text(suite.change.new_blob())?.is_none())
    {
        return Ok(Vec::new());
    }
    // A rename to `cart.test.js.bak` is not a move, because nothing runs that file.
    let is_moved = |other: &Change| {
        other.new_blob() == suite.change.old_blob()
            && !may_contain_tests(&other.path)
            && other.path.rsplit('.').next() == path.rsplit('.').next()
    };
    if step.changes.iter().any(is_moved) {
        return Ok(Vec::new());
    }
    for blob in step.side_blobs(path)? {
        let theirs = step.timeline.tests(path, blob)?;
        removed.retain(|test| theirs.iter().any(|it| it.name == test.name));
    }
    for undone in reverts::undone_in(step, path) {
        let before_that = step.timeline.tests(path, undone.old_blob())?;
        let after_that = step.timeline.tests(path, undone.new_blob())?;
        let has = |tests: &[Test], test: &Test| tests.iter().any(|it| it.name == test.name);
        removed.retain(|test| has(&before_that, test) || !has(&after_that, test));
    }
    Ok(removed)
}
