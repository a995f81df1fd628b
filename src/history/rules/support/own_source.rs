//! Finds the source that a test file tests, and what a commit did to it.

use rustc_hash::FxHashSet;

use super::lines::Lines;
use super::work::{is_source, source_text};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::tests::subject_of;
use crate::parse::code::{self, module_name, tokens};
use crate::util::error::Result;
use crate::util::lines;
use crate::util::text::{self, is_among};

/// A test file, as it was before the commit.
pub struct TestFile<'a> {
    pub path: &'a str,
    text: &'a str,
    /// The words of its import lines.
    imports: FxHashSet<&'a str>,
    /// Whether it is a Go test with no one file of its name to test.
    tests_package: bool,
}

impl<'a> TestFile<'a> {
    pub fn new(step: &Step, path: &'a str, text: &'a str) -> Result<Self> {
        let is_import = |line: &&str| {
            tokens::names(line)
                .any(|it| is_among(it, "import from require require_relative use include"))
        };
        let parts = |line| str::split(line, |it: char| !it.is_alphanumeric() && !"_-".contains(it));
        let imports = text.lines().filter(is_import).flat_map(parts).collect();
        let tests_package = match path.strip_suffix("_test.go") {
            Some(stem) => step.repo.file_id(step.commit.tree, &format!("{stem}.go"))?.is_none(),
            None => false,
        };
        Ok(Self { path, text, imports, tests_package })
    }

    /// Whether the tests are in that file, are named after it, import or name it, or share its
    /// package.
    pub fn tests(&self, source: &str) -> bool {
        let name = module_name(source);
        let folder = |path| str::rsplit_once(path, '/').map(|it| it.0);
        source == self.path
            || is_same_name(name, subject_of(self.path))
            || (self.tests_package && folder(source) == folder(self.path))
            || self.text.contains(text::last_name(source))
            || self.imports.contains(name)
    }

    /// Whether `tree` has a file of the same name as `source` that lies nearer to the tests, or
    /// as near and in a folder that they import.
    fn has_nearer(&self, source: &str, tree: &[Change]) -> bool {
        let nearness = |path: &str| {
            let is_imported = path.rsplit('/').nth(1).is_some_and(|it| self.imports.contains(it));
            let folders = path.split('/').zip(self.path.split('/'));
            (folders.take_while(|it| it.0 == it.1).count(), is_imported)
        };
        tree.iter().any(|it| {
            text::last_name(&it.path) == text::last_name(source)
                && nearness(&it.path) > nearness(source)
        })
    }

    /// How many lines of the tested source `changes` add or remove. A test that drives the whole
    /// product tests all of it.
    pub fn lines_changed(&self, step: &Step, changes: &[Change]) -> Result<usize> {
        let tests_all = text::words(self.path).any(|it| is_among(it, "e2e integration"));
        let mut count = 0;
        for change @ Change { path, .. } in changes {
            if code::is_program(path) && is_source(step, path) && (tests_all || self.tests(path)) {
                let read = |blob| source_text(step, path, blob).map(|text| Lines::of(&text));
                let (old, new) = (read(change.old_blob())?, read(change.new_blob())?);
                count += old.without(&new).len() + new.without(&old).len();
            }
        }
        Ok(count)
    }

    /// Whether the commit deletes the tested source, or takes enough out of it. `enough` gives the
    /// bytes that must go from source of some size.
    pub fn loses_source(
        &self,
        step: &Step,
        tree: &[Change],
        enough: impl Fn(usize) -> usize,
    ) -> Result<bool> {
        let (mut lost, mut largest) = (0, 0);
        for change @ Change { path, .. } in &step.changes {
            let is_code = code::is_program(path) || path.starts_with("src/");
            if !(is_code && is_source(step, path) && self.tests(path))
                || self.has_nearer(path, tree)
            {
                continue;
            }
            let is_moved = |other: &Change| {
                other.old.is_none()
                    && (other.new == change.old
                        || text::last_name(&other.path) == text::last_name(path))
            };
            let now = match change.new {
                Some(_) => change,
                None => match step.changes.iter().find(|other| is_moved(other)) {
                    Some(moved) => moved,
                    None => return Ok(true),
                },
            };
            let (old, new) = (
                source_text(step, path, change.old_blob())?,
                source_text(step, path, now.new_blob())?,
            );
            // A file that is too large to read still has a size.
            if step.repo.text(change.old_blob())?.is_none() {
                let size = |blob| step.repo.size(blob).map(|size| size as usize);
                lost += size(change.old_blob())?.saturating_sub(size(now.new_blob())?);
            }
            // Code that is rewritten counts for half, since much of it still does what it did.
            let rewritten = lines::added(&new, &old).len();
            largest = largest.max(old.len());
            lost += old.len().saturating_sub(new.len()).max(rewritten / 2);
        }
        Ok(lost >= enough(largest))
    }

    /// Whether `changes` delete a module that the tests import, and `tree` has no other of its name.
    pub fn has_lost_import(&self, step: &Step, changes: &[Change], tree: &[Change]) -> bool {
        let deleted = changes.iter().filter(|it| it.new.is_none() && code::is_program(&it.path));
        let mut names =
            deleted.filter(|it| is_source(step, &it.path)).map(|it| module_name(&it.path));
        names.any(|name| {
            self.imports.contains(name) && tree.iter().all(|it| module_name(&it.path) != name)
        })
    }

    /// Whether the tests import the file that they are named after, and `tree` has no such file.
    pub fn is_orphan(&self, tree: &[Change]) -> bool {
        let subject = subject_of(self.path);
        let is_subject = |file: &Change| {
            let is_named =
                |part: &str| is_same_name(part.split('.').next().unwrap_or(part), subject);
            !code::tests::is_test_file(&file.path) && file.path.split('/').any(is_named)
        };
        self.imports.contains(subject) && !tree.iter().any(is_subject)
    }
}

/// Whether two names differ at most in style, as `price-list` and `PriceList` do.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    !letters(one).is_empty() && letters(one) == letters(other)
}
