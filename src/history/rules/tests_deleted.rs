//! `tests-deleted`: tests are lost while their source stays and no story asks for it.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::support::test_changes::{MissingTests, Suite};
use super::support::work::is_work;
use super::support::{intent, test_changes};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Change, Oid};
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::code::tests::{Test, is_test_file, may_contain_tests};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;
use crate::util::text::{is_among, words};

/// Losing fewer tests is normal, as cases are merged or put into a table.
const TESTS_LOST: usize = 5;
/// A line or two. If the source shrinks this much for each lost test, the tested code went too.
const SOURCE_BYTES_PER_TEST: u64 = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestsDeleted;

impl Rule for TestsDeleted {
    const KIND: Kind = Kind::TestsDeleted;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if !step.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let enough = step.config.threshold(Self::KIND, TESTS_LOST);
        // A cheap test first: the loss cannot exceed the fall in the total.
        let (old, new) = test_changes::tallies(step)?;
        if old.all < new.all + enough {
            return Ok(Vec::new());
        }
        let suites = test_changes::suites(step)?;
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for suite in &suites {
            added.extend(suite.added());
            removed.extend(lost_from(step, suite)?.into_iter().map(|it| (&*suite.change.path, it)));
        }
        let is_about_tests =
            |text: &str| words(text).any(|word| is_among(word, "test tests specs"));
        if removed.len() < added.len() + enough || intent::asks_for_removal(step, is_about_tests) {
            return Ok(Vec::new());
        }
        drop_copied(step, &suites, &mut removed)?;
        let lost = removed.len().saturating_sub(added.len());
        if lost < enough || source_shrinks(step, &removed, lost as u64 * SOURCE_BYTES_PER_TEST)? {
            return Ok(Vec::new());
        }
        let unmoved = test_changes::unmatched(removed.iter().map(|it| it.1), added.into_iter());
        removed.retain(|(_, test)| unmoved.iter().any(|it| std::ptr::eq(*it, *test)));

        let message = format!(
            "{} {} deleted while the source stays: {}",
            text::count(lost, "test"),
            if lost == 1 { "was" } else { "were" },
            test_changes::cite(&removed)
        );
        let paths = test_changes::paths(&removed);
        let restore = restore_command(step.before.commit, &paths);
        let advice = match step.is_staged() {
            true => format!("keep the tests and make them pass: {restore}"),
            false => format!("if they still apply, bring them back: {restore}"),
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

/// The running tests that this commit itself removes from the file, rather than a merged branch.
fn lost_from<'a>(step: &Step, suite: &'a Suite) -> Result<Vec<&'a Test>> {
    let mut removed = suite.removed();
    removed.retain(|test| test.runs());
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
    Ok(removed)
}

/// Drops the tests that still run in a copy of their file. A move can take two commits: the first
/// copies the file, and this one deletes the original.
fn drop_copied(step: &Step, suites: &[Suite], removed: &mut Vec<(&str, &Test)>) -> Result<()> {
    let deleted: Vec<_> = suites.iter().map(|it| it.change).filter(|it| it.new.is_none()).collect();
    if deleted.is_empty() {
        return Ok(());
    }
    for file in step.repo.diff(step.repo.empty_tree(), step.commit.tree)? {
        let is_original = |original: &&&Change| {
            original.old == file.new
                || text::last_name(&original.path) == text::last_name(&file.path)
        };
        // Files that this commit changes are already counted.
        if let Some(original) =
            deleted.iter().find(is_original).filter(|_| may_contain_tests(&file.path))
            && suites.iter().all(|suite| suite.change.path != file.path)
        {
            let copies = step.timeline.tests(&file.path, file.new_blob())?;
            let is_copied = |test: &Test| copies.iter().any(|it| it.name == test.name && it.runs());
            removed.retain(|(path, test)| *path != original.path || !is_copied(test));
        }
    }
    Ok(())
}

/// Whether the source file that the tests are named after is deleted, or the source files lose
/// `enough` bytes in total.
fn source_shrinks(step: &Step, removed: &[(&str, &Test)], enough: u64) -> Result<bool> {
    let mut lost = 0;
    for change @ Change { path, .. } in &step.changes {
        if !(code::is_program(path) || path.starts_with("src/"))
            || is_test_file(path)
            || !is_work(&step.bookkeeping, path)
        {
            continue;
        }
        let is_deleted =
            change.new.is_none() && step.changes.iter().all(|other| other.new != change.old);
        let stem = text::last_name(path).split('.').next().unwrap_or_default();
        if is_deleted && removed.iter().any(|(file, _)| file.contains(stem)) {
            return Ok(true);
        }
        if is_deleted || change.new.is_some() {
            let size = |blob| source_size(step, path, blob);
            lost += size(change.old_blob())?.saturating_sub(size(change.new_blob())?);
        }
    }
    Ok(lost >= enough)
}

/// The size in bytes, without the tests that Rust keeps at the end of a source file.
fn source_size(step: &Step, path: &str, blob: Option<Oid>) -> Result<u64> {
    if !may_contain_tests(path) {
        return step.repo.size(blob);
    }
    let text = step.repo.text(blob)?.unwrap_or_default();
    let end = ["#[cfg(test)]", "#[test]"].iter().filter_map(|attribute| text.find(attribute)).min();
    Ok(end.unwrap_or(text.len()) as u64)
}
