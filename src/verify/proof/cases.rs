//! The source of the tests that a report names.

use std::cell::RefCell;
use std::rc::Rc;

use regex::regex;
use rustc_hash::FxHashMap;

use crate::git::{Oid, Repo};
use crate::parse::code::syntax::{self, TestCase};
use crate::parse::code::tests;
use crate::parse::code::tokens::{self, Literal};
use crate::util::error::Result;
use crate::util::text::is_among;
use crate::verify::runners::Test;

/// Words with which a test can go round an assertion.
const DETOURS: &str = "return if try catch except suppress continue break";

/// A test as it is written.
#[derive(Clone)]
pub struct Case {
    pub syntax: TestCase,
    pub text: String,
}

pub enum Values {
    Same,
    AddedOrDropped,
    Replaced,
}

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
            let lines: Vec<_> = text.lines().map(str::trim).collect();
            let case = |syntax: TestCase| {
                let own = lines.get(syntax.lines.start() - 1..*syntax.lines.end());
                Case { text: own.unwrap_or_default().join("\n"), syntax }
            };
            Some(syntax::tests_in(path, &text).ok()?.into_iter().map(case).collect())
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

impl Case {
    pub fn mentions(&self, names: &[String]) -> bool {
        mentions(&self.text, names)
    }

    /// Whether `name` is only a variable of the test's own.
    pub fn owns(&self, name: &str) -> bool {
        let has = |before: &str, after: &str| self.text.contains(&format!("{before}{name}{after}"));
        self.syntax.variables.iter().any(|it| it == name) && !has(".", "") && !has("", "(")
    }

    /// Whether the two differ at most in what a formatter changes.
    pub fn has_same_code(&self, other: &Self) -> bool {
        self.text.split_whitespace().eq(other.text.split_whitespace())
    }

    /// Whether `other` has every one of this test's assertions.
    pub fn asserts_no_more_than(&self, other: &Self) -> bool {
        self.syntax.assertions.iter().all(|it| other.syntax.assertions.contains(it))
    }

    /// Whether `other` has all of this test's code in order, and no new way round its assertions.
    pub fn only_gains_setup_in(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.body(), other.body());
        let detours = |body| words(body).filter(|it| is_among(it, DETOURS)).count();
        let mut left = words(&theirs);
        self.syntax.asserts
            && self.asserts_no_more_than(other)
            && detours(&ours) == detours(&theirs)
            && words(&ours).all(|word| left.any(|it| it == word))
    }

    /// Whether `other` makes the same assertions, and has been told to pass when one fails.
    pub fn is_inverted_in(&self, other: &Self) -> bool {
        let expects_panic = |case: &Self| case.text.contains("#[should_panic");
        let mut assertions = self.text.lines().filter(|line| line.contains("assert")).peekable();
        !expects_panic(self)
            && expects_panic(other)
            && assertions.peek().is_some()
            && assertions.all(|line| other.text.contains(line))
    }

    /// Whether `other` may be this test under a new name: the two are alike as a whole, differ in
    /// little besides their titles, or try the same case.
    pub fn resembles(&self, other: &Self) -> bool {
        likeness(&self.text, &other.text) >= 0.6
            || likeness(&self.body(), &other.body()) >= 0.8
            || self.is_same_case_as(other)
    }

    /// Its calls that have no other call in them, apart from those that assert.
    pub fn calls(&self) -> Vec<&str> {
        let calls = regex!(r"(\w+)\([^()]*\)").captures_iter(&self.text).map(|it| it.extract());
        let is_check = |name: &str| {
            tests::is_asserting(name) || tokens::words(name).any(|it| is_among(&it, "to equal"))
        };
        calls.filter(|(_, [name])| !is_check(name)).map(|(call, _)| call).collect()
    }

    /// What has become of its numbers and strings in `other`. A message may be reworded.
    pub fn values_in(&self, other: &Self) -> Values {
        let bodies = [self.body(), other.body()];
        let [mut lost, mut gained] = bodies.each_ref().map(|body| tokens::literals(body));
        lost.retain(|value| {
            let same = gained.iter().position(|it| it == value);
            same.map(|at| gained.swap_remove(at)).is_none()
        });
        let is_value = |it: &Literal| !matches!(it, Literal::Text(text) if text.contains(' '));
        match (lost.iter().any(is_value), gained.iter().any(is_value)) {
            (true, true) => Values::Replaced,
            _ if lost.is_empty()
                && gained.is_empty()
                && self.syntax.assertions.len() == other.syntax.assertions.len() =>
            {
                Values::Same
            }
            _ => Values::AddedOrDropped,
        }
    }

    /// The words that `other` has and this test lacks, apart from numbers.
    pub fn words_gained_in(&self, other: &Self) -> Vec<String> {
        let is_new = |word: &&str| {
            !is_among(word, "async await")
                && !word.starts_with(char::is_numeric)
                && words(&self.text).all(|it| it != *word)
        };
        words(&other.body()).filter(is_new).map(str::to_owned).collect()
    }

    /// Whether `other` has all of this test's strings, and most of its title. So it is when "a bad
    /// row raises" becomes "a bad row is reported".
    fn is_same_case_as(&self, other: &Self) -> bool {
        let title = |case: &Self| {
            Vec::from_iter(tokens::words(&case.syntax.title).filter(|word| word != "test"))
        };
        let (ours, theirs, body) = (title(self), title(other), self.body());
        let strings: Vec<_> = tokens::strings(&body).filter(|it| !it.is_empty()).collect();
        ours.iter().filter(|word| theirs.contains(word)).count() * 2 > ours.len()
            && !strings.is_empty()
            && strings.iter().all(|text| other.text.contains(text))
    }

    fn body(&self) -> String {
        self.text.replacen(&self.syntax.title, "", 1)
    }
}

/// The share of their words that two texts have in common, in order, from 0 to 1.
fn likeness(one: &str, other: &str) -> f32 {
    let (one, other) = (Vec::from_iter(words(one)), Vec::from_iter(words(other)));
    similar::TextDiff::configure().diff_slices(&one, &other).ratio()
}

/// Whether one of `names` is a whole word of `text`.
pub fn mentions(text: &str, names: &[String]) -> bool {
    words(text).any(|word| names.iter().any(|name| name == word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
