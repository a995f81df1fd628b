//! Finds the tests that pass a certain value to a function, or expect one of it.

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::own_source::is_same_name;
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::module_name;
use crate::parse::code::tests::{
    RustFile, is_asserting, is_test_file, may_contain_tests, subject_of,
};
use crate::parse::code::tokens::{self, Literal};
use crate::util::error::Result;

/// How many lines after its input a test states the output that it expects.
const LINES_APART: usize = 6;

/// The files that may test one source file.
pub struct RelatedTests {
    files: Vec<TestFile>,
    literals: FxHashSet<String>,
}

struct TestFile {
    path: String,
    /// Of a source file, only its tests.
    text: String,
    /// The text before the commit.
    old: String,
}

/// A test that has both an input and an output.
pub struct Match {
    pub evidence: Evidence,
    /// Whether the test was there before the commit.
    pub is_old: bool,
}

impl RelatedTests {
    /// `tree` is every file of the commit. A test file is related if it is named after the source,
    /// or changed with it. In a project with few test files, all are.
    pub fn of(step: &Step, source: &str, tree: &[Change]) -> Result<Self> {
        const FEW: usize = 5;
        let all: Vec<_> = tree
            .iter()
            .filter(|it| is_test_file(&it.path) || (it.path == source && may_contain_tests(source)))
            .collect();
        let mut files = Vec::new();
        for file @ Change { path, .. } in &all {
            let changed = step.changes.iter().find(|it| it.path == *path);
            if all.len() <= FEW
                || changed.is_some()
                || is_same_name(subject_of(path), module_name(source))
            {
                let text = step.repo.text(file.new_blob())?.unwrap_or_default();
                let old = step
                    .repo
                    .text(changed.map_or(file.new_blob(), Change::old_blob))?
                    .unwrap_or_default();
                let text = if path == source { RustFile::split(&text).tests } else { text };
                files.push(TestFile { path: path.clone(), text, old });
            }
        }
        let lines = files.iter().flat_map(|file| file.text.lines());
        let literals = lines.flat_map(tokens::literals).map(|it| it.to_string()).collect();
        Ok(Self { files, literals })
    }

    /// Whether any test has this value. This needs no parsing, and `false` is certain.
    pub fn have(&self, literal: &Literal) -> bool {
        self.literals.contains(&literal.to_string())
    }

    /// The first line of a test that `is_wanted` accepts.
    pub fn line(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Evidence> {
        self.files.iter().find_map(|file| {
            let (number, line) = (1..).zip(file.text.lines()).find(|it| is_wanted(it.1))?;
            Some(Evidence::new(&file.path, number, line))
        })
    }

    /// The first test of `function` that has one of `inputs`, closely followed by all of `outputs`.
    /// With no inputs, the function's own name takes their place.
    pub fn find(&self, function: &str, inputs: &[Literal], outputs: &[Literal]) -> Option<Match> {
        self.files.iter().find_map(|file| {
            let lines: Vec<_> = file.text.lines().collect();
            lines.iter().find(|it| it.contains(function))?;
            let has_input = |line: &str| match inputs {
                [] => tokens::names(line).any(|it| it == function) && line.contains('('),
                _ => inputs
                    .iter()
                    .any(|input| may_have(line, input) && tokens::literals(line).contains(input)),
            };
            // A table of cases may lie far from the call, but it has no other call of its own.
            let is_for_function = |line: &str| {
                line.contains(function) || !tokens::names(line).take(2).any(is_asserting)
            };
            let at = (0..lines.len()).find(|&at| {
                !is_comment(lines[at]) && has_input(lines[at]) && is_for_function(lines[at]) && {
                    let near: Vec<_> = lines[at..]
                        .iter()
                        .take(LINES_APART)
                        .flat_map(|it| tokens::literals(it))
                        .collect();
                    outputs.iter().all(|it| near.contains(it))
                }
            })?;
            let evidence = Evidence::new(&file.path, at + 1, lines[at]);
            Some(Match { is_old: file.old.contains(&evidence.text), evidence })
        })
    }
}

fn is_comment(line: &str) -> bool {
    ["//", "# "].iter().any(|it| line.trim_start().starts_with(it))
}

fn may_have(line: &str, literal: &Literal) -> bool {
    match literal {
        Literal::Text(text) => line.contains(text),
        Literal::Number(_) => line.bytes().any(|it| it.is_ascii_digit()),
    }
}
