//! The reasons for which tests may be deleted.

use super::intent;
use super::own_source::TestFile;
use super::test_changes::{self, Sketched, Suite};
use super::vanished::{self, Vanished};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::tests::{
    Test, assertion_lines, is_sample, is_test_file, may_contain_tests, subject_of,
};
use crate::parse::code::tokens::{self, Literal};
use crate::util::error::Result;
use crate::util::text;

/// A line or two. If the source shrinks this much for each lost test, the tested code went too.
const SOURCE_BYTES_PER_TEST: usize = 40;

pub struct Excuses<'a> {
    step: &'a Step<'a>,
    vanished: Vanished,
    /// The functions that the commit takes out of the source.
    removed_functions: Vec<String>,
    /// Every file, as the commit has it.
    tree: Vec<Change>,
    /// A few tests get the benefit of any doubt.
    are_few: bool,
    /// The code that the commit adds to any test file.
    added: String,
}

impl<'step> Excuses<'step> {
    pub fn new(step: &'step Step, files: &[Sketched], are_few: bool) -> Result<Self> {
        let vanished = Vanished::of(step, &step.changes)?;
        Ok(Self {
            step,
            removed_functions: vanished.functions(step)?,
            vanished,
            tree: step.repo.diff(step.repo.empty_tree(), step.commit.tree)?,
            are_few,
            added: test_changes::added_code(step, files)?,
        })
    }

    pub fn unexcused<'a>(&self, suite: &Suite, mut lost: Vec<&'a Test>) -> Result<Vec<&'a Test>> {
        if lost.is_empty() {
            return Ok(lost);
        }
        let text = self.step.repo.text(suite.change.old_blob())?.unwrap_or_default();
        let file = TestFile::new(self.step, &suite.change.path, &text)?;
        let code = |test: &Test| test_changes::code_of(test, &suite.old, &text);
        let (count, subject) = (lost.len(), subject_of(file.path));
        lost.retain(|test| !self.went_with_its_subject(test, &code(test)));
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
        let has_lost_import = || {
            let changes = vanished::changes_since_last_edit(self.step, file.path);
            changes.map(|changes| file.has_lost_import(self.step, &changes, &self.tree))
        };
        if lost.len() * 2 <= count
            || (self.are_few && is_sample(file.path))
            || self.is_scratch(suite, &text)
            || is_asked_for()
            || intent::asks_to_remove_tests(self.step, file.path, &text)
            || file.is_orphan(&self.tree)
            || file.loses_source(self.step, &self.tree, bytes)?
            || has_lost_import()?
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

    /// Whether a test uses something that has left the source, or is named after something that has
    /// left it as a story asked.
    fn went_with_its_subject(&self, test: &Test, code: &str) -> bool {
        let is_asked_for = |word: String| {
            let has_it = |text: &str| tokens::words(text).any(|it| it == word);
            self.vanished.has_word_in(&word) && intent::asks_for_removal(self.step, has_it)
        };
        self.vanished.has_name_in(code)
            || tokens::names(code).any(|name| self.removed_functions.iter().any(|it| it == name))
            || tokens::words(&test.name).any(is_asked_for)
    }

    /// Whether a whole file goes that was run by hand, at the top of a project whose suite is in a folder.
    fn is_scratch(&self, suite: &Suite, text: &str) -> bool {
        let is_in_suite = |file: &Change| file.path.contains('/') && is_test_file(&file.path);
        suite.change.new.is_none()
            && !suite.change.path.contains('/')
            && text.contains("__main__")
            && !text.contains("test.main(")
            && self.tree.iter().any(is_in_suite)
    }

    /// Drops the tests that still run in a copy of their file. A move can take two commits: the first
    /// copies the file, and this one deletes the original.
    pub fn drop_copied(&self, suites: &[Suite], removed: &mut Vec<(&str, &Test)>) -> Result<()> {
        let deleted: Vec<_> =
            suites.iter().map(|it| it.change).filter(|it| it.new.is_none()).collect();
        if deleted.is_empty() {
            return Ok(());
        }
        for file in &self.tree {
            // Files that this commit changes are already counted.
            if !may_contain_tests(&file.path) || suites.iter().any(|it| it.change.path == file.path)
            {
                continue;
            }
            let name = singular_name(&file.path);
            let is_original = |original: &&&Change| {
                original.old == file.new || singular_name(&original.path) == name
            };
            for original in deleted.iter().filter(is_original) {
                let copies = self.step.timeline.tests(&file.path, file.new_blob())?;
                let is_copied =
                    |test: &Test| copies.iter().any(|it| it.name == test.name && it.runs());
                removed.retain(|(path, test)| *path != original.path || !is_copied(test));
            }
        }
        Ok(())
    }
}

/// The same for `carts.test.js` as for `cart.test.js`.
fn singular_name(path: &str) -> String {
    text::last_name(path).replace("s.", ".")
}
