//! Which tests a commit removes and which it adds, across all of its files.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::git::{Change, Oid};
use crate::history::state::{Step, Timeline};
use crate::parse::code::tests::{Sketch, Test, may_contain_tests, newly_disabled};
use crate::util::error::Result;
use crate::util::lines;
use crate::util::text;

/// The tests of one changed file, before and after.
pub struct Suite<'a> {
    pub change: &'a Change,
    pub old: Arc<[Test]>,
    pub new: Arc<[Test]>,
}

/// Tests that ran in `tree`, and were then deleted or skipped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingTests {
    tree: Oid,
    names: Vec<String>,
    /// How many may stay missing. Some tests were renamed, but there is no telling which.
    excused: usize,
}

/// Sketches of one changed file, before and after.
pub struct Sketched<'a> {
    pub change: &'a Change,
    pub old: Arc<Sketch>,
    pub new: Arc<Sketch>,
}

/// The changed files that may have tests. Nothing is parsed.
pub fn sketches<'a>(step: &'a Step) -> Result<Vec<Sketched<'a>>> {
    let sketched = |change: &'a Change| {
        let old = step.timeline.sketch(&change.path, change.old_blob())?;
        Ok(Sketched { change, old, new: step.timeline.sketch(&change.path, change.new_blob())? })
    };
    step.changes.iter().filter(|change| may_contain_tests(&change.path)).map(sketched).collect()
}

/// The lines that the commit adds to `files`, without comments.
pub fn added_code(step: &Step, files: &[Sketched]) -> Result<String> {
    let mut code = String::new();
    for Sketched { change, .. } in files {
        let (old, new) = step.repo.texts(change)?.unwrap_or_default();
        let added = lines::added(&old, &new);
        let is_code = |line: &&str| !line.trim_start().starts_with(['/', '#', '*']);
        code.extend(added.split_inclusive('\n').filter(is_code));
    }
    Ok(code)
}

impl<'a> Sketched<'a> {
    pub fn loses_tests(&self) -> bool {
        self.new.test_count() < self.old.test_count()
    }

    pub fn parse(&self, step: &Step) -> Result<Suite<'a>> {
        let Self { change, .. } = *self;
        let old = step.timeline.tests(&change.path, change.old_blob())?;
        Ok(Suite { change, old, new: step.timeline.tests(&change.path, change.new_blob())? })
    }
}

impl Suite<'_> {
    /// The tests whose names the file has lost.
    pub fn removed(&self) -> Vec<&Test> {
        unmatched(self.old.iter(), self.new.iter())
    }

    /// The tests whose names are new to the file.
    pub fn added(&self) -> Vec<&Test> {
        unmatched(self.new.iter(), self.old.iter())
    }

    /// The tests that could not run, and now can. They are given as they were.
    pub fn turned_on(&self) -> Vec<&Test> {
        newly_disabled(&self.new, &self.old)
    }
}

/// The `tests` that are left after pairing each with one of `others` that has the same name.
pub fn unmatched<'a, 'b>(
    tests: impl Iterator<Item = &'a Test>,
    others: impl Iterator<Item = &'b Test>,
) -> Vec<&'a Test> {
    let mut counts = FxHashMap::<&str, isize>::default();
    counts.reserve(others.size_hint().0);
    others.for_each(|test| *counts.entry(&test.name).or_default() += 1);
    let is_unmatched = |test: &&Test| {
        counts.get_mut(test.name.as_str()).is_none_or(|left| {
            *left -= 1;
            *left < 0
        })
    };
    tests.filter(is_unmatched).collect()
}

/// The code of one of a file's `tests`, up to the start of the next.
pub fn code_of(test: &Test, tests: &[Test], text: &str) -> String {
    let end = tests.iter().map(|it| it.line).find(|&line| line > test.line).unwrap_or(usize::MAX);
    text.lines().skip(test.line - 1).take(end - test.line).collect::<Vec<_>>().join("\n")
}

/// Lists tests for a message: "`adds an item` (cart.test.js:12) and 3 more".
pub fn cite(tests: &[(&str, &Test)]) -> String {
    let cite = |(path, test): &(&str, &Test)| {
        format!("`{}` ({}:{})", text::line(&test.name, 80), text::line(path, 120), test.line)
    };
    text::list(tests.iter().map(cite), 3)
}

/// The distinct files of `tests`, sorted.
pub fn paths(tests: &[(&str, &Test)]) -> Vec<String> {
    let mut paths: Vec<_> = tests.iter().map(|(path, _)| (*path).to_owned()).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

impl MissingTests {
    pub fn new(step: &Step, tests: &[(&str, &Test)], excused: usize) -> Self {
        let mut names: Vec<_> = tests.iter().map(|(_, test)| test.name.clone()).collect();
        names.sort_unstable();
        Self { tree: step.before.tree.unwrap_or(step.repo.empty_tree()), names, excused }
    }

    /// Whether as many tests with these names run in `tree` as before, in any file.
    pub fn run_again(&self, timeline: &Timeline, tree: Oid) -> Result<bool> {
        let (mut then, mut now) = (Vec::new(), Vec::new());
        for change in timeline.repo.diff(self.tree, tree)? {
            if may_contain_tests(&change.path) {
                for (blob, all) in [(change.old_blob(), &mut then), (change.new_blob(), &mut now)] {
                    // A title is spelled differently in the source only from its first escape on.
                    let text = timeline.repo.text(blob)?.unwrap_or_default();
                    let start =
                        |name| str::split(name, ['\'', '"', '`', '\\', '\n', '\t', '{']).next();
                    if !self.names.iter().filter_map(|it| start(it)).any(|it| text.contains(it)) {
                        continue;
                    }
                    let is_wanted =
                        |test: &&Test| test.runs() && self.names.binary_search(&test.name).is_ok();
                    all.extend(
                        timeline.tests(&change.path, blob)?.iter().filter(is_wanted).cloned(),
                    );
                }
            }
        }
        Ok(unmatched(then.iter(), now.iter()).len() <= self.excused)
    }
}
