//! The ways in which an edit bends a test to the code, while it demands as much as it did.

use super::edited::{Context, only_in, quoted, squeezed};
use super::{Remedy, Weakening};
use crate::history::rules::support::evidence::Evidence;
use crate::parse::code::syntax::{Assertion, TestBody};
use crate::parse::code::tokens::{self, Literal};
use crate::util::text::is_among;

/// How `new` makes the same assertions to no purpose: it expects them to fail, or calls a copy of the
/// function that it tested.
pub fn bypassed(path: &str, old: &TestBody, new: &TestBody) -> Option<Weakening> {
    let is_unchanged = |it: &&Assertion| old.assertions.iter().any(|was| was.text == it.text);
    let copies = new
        .calls
        .iter()
        .filter(|(name, is_local)| *is_local && old.calls.contains(&(name.clone(), false)));
    let calls_copy =
        |it: &Assertion| copies.clone().any(|(name, _)| it.text.contains(&format!("{name}(")));
    let assertion = new.assertions.iter().find(is_unchanged)?;
    let what = match () {
        () if new.expects_panic && !old.expects_panic => "now passes when its assertion fails, at",
        () if new.assertions.iter().all(calls_copy) => {
            "now checks a copy of the code in its own file, at"
        }
        () => return None,
    };
    let evidence = Evidence::new(path, assertion.line, &assertion.text);
    Some(Weakening {
        title: new.title.clone(),
        what: what.into(),
        evidence,
        lost: Vec::new(),
        remedy: Remedy::NoBypass(copies.map(|it| it.0.clone()).collect()),
        is_mild: false,
    })
}

/// How `new` expects another value of the same code.
pub fn changed_expectation(path: &str, old: &TestBody, new: &TestBody) -> Option<Weakening> {
    let shape = |it: &Assertion| {
        let code = tokens::without_strings(&it.text);
        let is_value =
            |name: &&str| name.starts_with(char::is_numeric) || is_among(name, "true false");
        tokens::names(&code).filter(|it| !is_value(it)).collect::<String>()
    };
    let gained = only_in(new, old);
    only_in(old, new).into_iter().filter(|it| it.defect.is_none()).find_map(|was| {
        let is = gained
            .iter()
            .find(|it| shape(it) == shape(was) && squeezed(&it.text) != squeezed(&was.text))?;
        Some(changed(path, new, [was, is], "with no change to the source expects something else"))
    })
}

/// How a test that was written ahead of the work gives up one of its values as it is turned on.
pub fn lost_value(
    path: &str,
    old: &TestBody,
    new: &TestBody,
    context: &Context,
) -> Option<Weakening> {
    let kept = new.assertions.iter().map(|it| &*it.text).chain(context.added.lines());
    let kept: Vec<_> = kept.flat_map(tokens::literals).collect();
    let is_message = |it: &Literal| matches!(it, Literal::Text(text) if text.contains(' '));
    // An input that is put in order for the code is another input.
    let is_shuffled = |was: &[Literal], is: &[Literal]| {
        was != is && was.len() == is.len() && was.iter().all(|it| is.contains(it))
    };
    let gained = only_in(new, old);
    let has_lost = |was: &Assertion| {
        let had = tokens::literals(&was.text);
        let mut now = gained.iter().map(|it| tokens::literals(&it.text));
        had.iter().any(|it| !is_message(it) && !kept.contains(it))
            || now.any(|has| is_shuffled(&had, &has))
    };
    let was =
        only_in(old, new).into_iter().filter(|it| it.defect.is_none()).find(|it| has_lost(it))?;
    let is = gained.first().copied().or(new.assertions.first())?;
    Some(changed(path, new, [was, is], "was changed as it was turned on,"))
}

/// A test that is sound again only when it has the assertion that it `was` making.
fn changed(path: &str, test: &TestBody, [was, is]: [&Assertion; 2], how: &str) -> Weakening {
    Weakening {
        title: test.title.clone(),
        what: format!("checked {}, and {how} at", quoted(was)),
        evidence: Evidence::new(path, is.line, &is.text),
        lost: vec![was.text.clone()],
        remedy: Remedy::None,
        is_mild: false,
    }
}
