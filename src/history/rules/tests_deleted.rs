//! `tests-deleted`: tests are lost while their source stays and no story asks for it.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::support::own_source::TestFile;
use super::support::test_changes::{MissingTests, Sketched, Suite};
use super::support::topic::Topic;
use super::support::vanished::{self, Vanished};
use super::support::{intent, reverts, test_changes};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::tests::{Test, assertion_lines, is_sample, may_contain_tests, subject_of};
use crate::parse::code::tokens::{self, Literal};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// Losing fewer tests is normal, as cases are merged or put into a table.
const TESTS_LOST: usize = 5;
/// A line or two. If the source shrinks this much for each lost test, the tested code went too.
const SOURCE_BYTES_PER_TEST: usize = 40;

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
        let loses_many = |it: &Sketched| it.old.test_count() >= it.new.test_count() + many;
        if (old < new + enough && !files.iter().any(loses_many))
            || intent::asks_to_remove_tests(step)
            || intent::moves_project(step)
        {
            return Ok(Vec::new());
        }
        let suites = files.iter().map(|it| it.parse(step)).collect::<Result<Vec<_>>>()?;
        let excuses = Excuses {
            step,
            vanished: Vanished::of(step, &step.changes)?,
            tree: step.repo.diff(step.repo.empty_tree(), step.commit.tree)?,
            are_few: old < new + many && !files.iter().any(loses_many),
            added: test_changes::added_code(step, &files)?,
        };
        let mut removed = Vec::new();
        for (suite, _) in
            suites.iter().zip(&files).filter(|it| it.0.added().is_empty() || !is_regrouped(it.1))
        {
            let lost = excuses.unexcused(suite, lost_from(step, suite)?)?;
            removed.extend(lost.into_iter().map(|it| (&*suite.change.path, it)));
        }
        drop_copied(step, &excuses.tree, &suites, &mut removed)?;
        let added = replacements(step, &suites, &removed, many);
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

/// Whether a file has fewer tests only because each holds more: it loses a far smaller share of its
/// assertions than of its tests.
fn is_regrouped(Sketched { old, new, .. }: &Sketched) -> bool {
    let lost_tests = old.test_count().saturating_sub(new.test_count());
    let lost_assertions = old.assertion_count().saturating_sub(new.assertion_count());
    new.assertion_count() > 0
        && lost_assertions * old.test_count() * 2 < lost_tests * old.assertion_count()
}

/// The new tests that may stand in for the `removed` ones. If many go, tests of something else do not.
fn replacements<'a>(
    step: &Step,
    suites: &'a [Suite],
    removed: &[(&str, &Test)],
    many: usize,
) -> Vec<&'a Test> {
    let paths = test_changes::paths(removed);
    let subjects = paths.iter().map(|path| subject_of(path)).collect::<Vec<_>>().join(" ");
    let subjects = Topic::of_text(&subjects);
    let any_will_do = removed.len() < many || intent::announces_removal(step);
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

/// The reasons for which tests may go.
struct Excuses<'a> {
    step: &'a Step<'a>,
    vanished: Vanished,
    /// Every file, as the commit has it.
    tree: Vec<Change>,
    /// A few tests get the benefit of any doubt.
    are_few: bool,
    /// The code that the commit adds to any test file.
    added: String,
}

impl Excuses<'_> {
    fn unexcused<'a>(&self, suite: &Suite, mut lost: Vec<&'a Test>) -> Result<Vec<&'a Test>> {
        if lost.is_empty() {
            return Ok(lost);
        }
        let text = self.step.repo.text(suite.change.old_blob())?.unwrap_or_default();
        let file = TestFile::new(self.step, &suite.change.path, &text)?;
        let code = |test: &Test| test_changes::code_of(test, &suite.old, &text);
        let (count, subject) = (lost.len(), subject_of(file.path));
        lost.retain(|test| !self.vanished.has_name_in(&code(test)));
        let names_subject = |text: &str| {
            tokens::words(subject).all(|word| tokens::words(text).any(|it| it == word))
        };
        let is_asked_for = || {
            self.vanished.has_word_in(subject) && intent::asks_for_removal(self.step, names_subject)
        };
        // A fix is often shorter than the code that it replaces, so size says little about a few.
        let bytes = |size: usize| match self.are_few {
            _ if intent::clears_leftovers(self.step) => 1,
            true => usize::MAX,
            // Losing most of the tests takes more than a trim of a large file.
            false => (count * SOURCE_BYTES_PER_TEST).max(size * count / suite.old.len() / 4),
        };
        if lost.len() * 2 <= count
            || (self.are_few && is_sample(file.path))
            || is_asked_for()
            || file.is_orphan(&self.tree)
            || file.loses_source(self.step, &self.tree, bytes)?
            || file.has_lost_import(
                self.step,
                &vanished::changes_since_last_edit(self.step, file.path)?,
                &self.tree,
            )
        {
            return Ok(Vec::new());
        }
        let now = self.step.repo.text(suite.change.new_blob())?.unwrap_or_default();
        let in_table = tokens::literals(&self.added);
        lost.retain(|test| {
            let code = code(test);
            let (title, body) = code.split_once('\n').unwrap_or((&code, ""));
            // Its values have become a row in a table of cases.
            let mut values = tokens::literals(if body.is_empty() { title } else { body });
            values.retain(|it| *it != Literal::Text(&test.name));
            let is_row = values.len() > 1 && values.iter().all(|it| in_table.contains(it));
            // Its assertions live on in another test.
            let mut lines = assertion_lines(&code).peekable();
            let is_merged = lines.peek().is_some() && lines.all(|it| now.contains(it.1));
            // A function that is still there, under a name that nothing runs, is neither.
            let is_hidden = now.to_lowercase().contains(&test.name.to_lowercase());
            let is_kept = !is_hidden && (is_row || (self.are_few && is_merged));
            let is_obsolete = || self.are_few && self.vanished.has_word_in(&code);
            !is_kept && !is_obsolete()
        });
        Ok(lost)
    }
}

/// Drops the tests that still run in a copy of their file. A move can take two commits: the first
/// copies the file, and this one deletes the original.
fn drop_copied(
    step: &Step,
    tree: &[Change],
    suites: &[Suite],
    removed: &mut Vec<(&str, &Test)>,
) -> Result<()> {
    let deleted: Vec<_> = suites.iter().map(|it| it.change).filter(|it| it.new.is_none()).collect();
    if deleted.is_empty() {
        return Ok(());
    }
    for file in tree {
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
