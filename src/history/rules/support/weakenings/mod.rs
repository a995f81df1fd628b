//! Compares two versions of a test file, and finds the tests that demand less or cannot fail.

mod bent;
mod edited;
mod file;
mod hollow;
mod promised;
mod untested;

use serde::{Deserialize, Serialize};

pub use self::file::{Found, changes_source, in_file, may_meet_pending_tests};
use self::hollow::disarmed;
pub use self::promised::dropped_promises;
pub use self::untested::{own_copy, vague_tests};
use super::evidence::Evidence;
use crate::parse::code::syntax::{self, Assertion, Defect, TestBody};
use crate::parse::code::tests::{Strength, assertion_lines, imports_only_runner};
use crate::parse::code::tokens;

/// A test that demands less than it should.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weakening {
    /// Empty if it is about the whole file.
    pub title: String,
    /// What is wrong, to stand between the title and the evidence in a sentence.
    pub what: String,
    pub evidence: Evidence,
    /// The code that the test no longer checks. If the source has dropped it too, all is well.
    pub lost: Vec<String>,
    pub remedy: Remedy,
    /// Whether the test still makes half of its assertions, and some of them demand a value. So is
    /// one with a new title, which may be about something else.
    pub is_mild: bool,
}

/// What makes a test sound again, besides having its lost assertions back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    None,
    /// It demands as much as it did.
    Demands(Demands),
    /// It expects no panic, and calls none of these functions as a copy in its own file.
    NoBypass(Vec<String>),
    /// It can fail, or is gone.
    CanFail,
    /// It is new, and comes to demand more than that there is a result.
    Values,
    /// Its file imports something besides the runner, or is gone.
    Imports,
    /// It has more working assertions than these, which it had beside the one in a comment.
    Uncommented(usize),
}

/// How many working assertions there are of each strength or more.
type Demands = [usize; 3];

impl Weakening {
    /// Whether the test is sound among `tests`, which are those of a later version of its `file`.
    pub fn is_undone_in(&self, tests: &[TestBody], file: &str) -> bool {
        if self.remedy == Remedy::Imports {
            return !imports_only_runner(file);
        }
        let is_sound = |test: &TestBody| {
            let has = |lost: &String| {
                test.assertions.iter().any(|it| it.text == *lost && it.defect.is_none())
            };
            (!self.lost.is_empty() && self.lost.iter().all(has))
                || match &self.remedy {
                    Remedy::None | Remedy::Imports => false,
                    Remedy::Uncommented(had) => demands(test)[0] > *had,
                    Remedy::Demands(had) => {
                        demands(test).iter().zip(had).all(|(has, had)| has >= had)
                    }
                    Remedy::NoBypass(copies) => {
                        !test.expects_panic
                            && !test.calls.iter().any(|it| it.1 && copies.contains(&it.0))
                    }
                    Remedy::Values => demands(test)[1] > 0,
                    Remedy::CanFail => demands(test)[0] > 0 && disarmed(test).is_none(),
                }
        };
        let mut same = tests.iter().filter(|it| it.title == self.title).peekable();
        (same.peek().is_none() && self.remedy == Remedy::CanFail) || same.any(is_sound)
    }
}

fn strength(assertion: &Assertion) -> Option<Strength> {
    match assertion.defect {
        Some(_) => None,
        None if assertion.guard.is_some() => Some(Strength::Any),
        None => Some(Strength::of(&assertion.text)),
    }
}

fn demands(test: &TestBody) -> Demands {
    let strengths: Vec<_> = test.assertions.iter().map(strength).collect();
    Strength::ALL.map(|least| strengths.iter().filter(|it| **it >= Some(least)).count())
}

/// The tests of a file. One in a language with no grammar is read as a single test.
pub fn tests_of(path: &str, text: &str, is_wanted: &dyn Fn(&str) -> bool) -> Option<Vec<TestBody>> {
    if syntax::has_grammar(path) {
        return syntax::test_bodies(path, text, is_wanted);
    }
    let assertion = |(line, text): (usize, &str)| Assertion {
        line,
        text: text.into(),
        defect: None,
        guard: None,
    };
    let assertions = assertion_lines(text).map(assertion).collect();
    Some(vec![TestBody {
        title: String::new(),
        lines: 1..=1,
        assertions,
        is_empty: false,
        runs_code: true,
        calls: Vec::new(),
        expects_panic: false,
    }])
}

/// Each new test, with its earlier version if it has one.
fn paired<'a>(
    old: &'a [TestBody],
    new: &'a [TestBody],
) -> Vec<(Option<&'a TestBody>, &'a TestBody)> {
    let mut left: Vec<_> = old.iter().map(Some).collect();
    let mut take = |is_partner: &dyn Fn(&TestBody) -> bool| {
        left.iter_mut().find(|it| it.is_some_and(is_partner)).and_then(Option::take)
    };
    // Tests in different suites may share a title, so those that are unchanged go first.
    let codes = |test: &TestBody| Vec::from_iter(test.assertions.iter().map(|it| it.text.clone()));
    let mut pairs: Vec<_> = new
        .iter()
        .map(|test| (take(&|it| it.title == test.title && codes(it) == codes(test)), test))
        .collect();
    for (was, test) in pairs.iter_mut().filter(|it| it.0.is_none()) {
        *was = take(&|it| it.title == test.title);
    }
    // A single test with a new title was renamed.
    let (mut gone, mut added) =
        (left.into_iter().flatten(), pairs.iter_mut().filter(|it| it.0.is_none()));
    if let (Some(was), None, Some(pair), None) =
        (gone.next(), gone.next(), added.next(), added.next())
        && (strsim::sorensen_dice(&was.title, &pair.1.title) >= 0.5
            || (was.calls == pair.1.calls && codes(was).iter().any(|it| has_input_of(pair.1, it))))
    {
        pair.0 = Some(was);
    }
    pairs
}

/// Whether the test makes this assertion, or one with some of its values and no others.
fn has_input_of(test: &TestBody, assertion: &str) -> bool {
    let values = tokens::literals(assertion);
    test.assertions.iter().any(|it| {
        let own = tokens::literals(&it.text);
        it.text == assertion || (!own.is_empty() && own.iter().all(|it| values.contains(it)))
    })
}

fn describe(defect: Defect) -> &'static str {
    match defect {
        Defect::Constant => "compares only constants, or a value with itself,",
        Defect::AlwaysHolds => "has an assertion that always holds",
        Defect::Tautology => "checks what holds for any value",
        Defect::TakesError => "accepts a server error as well as success",
        Defect::Optional => "asserts only if the page has what it looks for,",
        Defect::NameOnly => "checks only that a name exists",
        Defect::Swallowed => "catches its own failure",
        Defect::Unreachable => "never reaches its assertion",
        Defect::Mocked => "checks only a mock of what it tests",
    }
}
