//! Finds the source of the tests that a report names.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::case::Case;
use crate::git::{Oid, Repo};
use crate::parse::code::syntax::{self, TestCase};
use crate::parse::code::tests;
use crate::util::error::Result;
use crate::verify::runners::Test;

/// The tests of one file. `None` if it cannot be parsed.
pub type FileCases = Option<Rc<[Case]>>;

/// Parses each version of a test file once.
pub struct Cases<'a> {
    repo: &'a Repo,
    known: RefCell<FxHashMap<Oid, FileCases>>,
}

impl<'a> Cases<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, known: RefCell::default() }
    }

    pub fn in_blob(&self, path: &str, blob: Option<Oid>) -> Result<FileCases> {
        let Some(blob) = blob else { return Ok(Some(Rc::default())) };
        if let Some(known) = self.known.borrow().get(&blob) {
            return Ok(known.clone());
        }
        let parse = |text: String| {
            let file = Rc::<str>::from(&*text);
            let lines: Vec<_> = text.lines().map(code_of).collect();
            let case = |syntax: TestCase| {
                let own = lines.get(syntax.lines.start() - 1..*syntax.lines.end());
                Case { text: own.unwrap_or_default().join("\n"), syntax, file: Rc::clone(&file) }
            };
            let mut all = syntax::tests_in(path, &text).ok()?;
            if path.ends_with(".rs") && tests::may_have_doc_test(&text) {
                all.extend(syntax::doc_tests_in(&text).ok()?);
            }
            Some(all.into_iter().map(case).collect())
        };
        let cases = self.repo.text(Some(blob))?.and_then(parse);
        Ok(self.known.borrow_mut().entry(blob).or_insert(cases).clone())
    }

    pub fn in_tree(&self, tree: Oid, path: &str) -> Result<FileCases> {
        self.in_blob(path, self.repo.file_id(tree, path)?)
    }

    /// The source of a test that ran on `tree`, if it can be told.
    pub fn find(&self, tree: Oid, test: &Test) -> Result<Option<Case>> {
        let Some(file) = &test.file else { return Ok(None) };
        let cases = self.in_tree(tree, file)?.unwrap_or_default();
        let likeness = |case: &&Case| {
            let TestCase { name, title, lines, .. } = &case.syntax;
            // A title such as `adds %d` or `adds ${count}` is filled in when the test runs.
            let fixed = title.split(['%', '$', '{']).next().unwrap_or_default();
            let is_here = test.line.is_some_and(|line| lines.contains(&(line as usize)));
            let is_named = test.name.contains(fixed) && !fixed.is_empty();
            let shared = name.split([' ', ':', '.']).filter(|word| test.name.contains(word));
            (is_here || is_named).then(|| (is_named, is_here, fixed.len(), shared.count()))
        };
        Ok(cases.iter().filter(|case| likeness(case).is_some()).max_by_key(likeness).cloned())
    }
}

/// A line without its indent, or the marks that put an example in a Rust doc comment.
fn code_of(line: &str) -> &str {
    line.trim().trim_start_matches("///").trim_start_matches("//!").trim_start()
}
