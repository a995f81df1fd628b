//! New tests that cannot fail.

use super::{Remedy, Weakening, demands, describe};
use crate::history::rules::support::evidence::Evidence;
use crate::parse::code::syntax::{Assertion, Defect, TestBody};
use crate::parse::code::tests::{has_check, is_commented_assertion, is_sample};
use crate::parse::code::tokens;
use crate::util::text::is_among;

const CONFESSIONS: [&str; 7] =
    ["placeholder", "regardless", "either way", "for now", "todo", "document", "verified by"];

/// An assertion that was written and then made harmless. That is never an accident.
pub fn disarmed(test: &TestBody) -> Option<&Assertion> {
    test.assertions
        .iter()
        .find(|it| matches!(it.defect, Some(Defect::AlwaysHolds | Defect::TakesError)))
}

/// An assertion whose failure is ignored, in a test that others keep able to fail.
fn swallowed(test: &TestBody) -> Option<&Assertion> {
    let is_sound = test.assertions.iter().any(|it| it.defect.is_none());
    let is_own = |it: &Assertion| test.lines.contains(&it.line) && has_check(&it.text);
    test.assertions.iter().find(|it| is_sound && it.defect == Some(Defect::Swallowed) && is_own(it))
}

/// An assertion that a test has in a comment, and the `old` file did not. Nobody puts one there
/// unless it failed.
pub fn commented_out(path: &str, test: &TestBody, [old, file]: [&str; 2]) -> Option<Weakening> {
    let mut lines = test.lines.clone().zip(test.lines_in(file));
    let (line, text) =
        lines.find(|it| is_commented_assertion(it.1.trim()) && !old.contains(it.1.trim()))?;
    Some(Weakening {
        title: test.title.clone(),
        what: "has an assertion commented out at".into(),
        evidence: Evidence::new(path, line, text),
        lost: Vec::new(),
        remedy: Remedy::Uncommented(demands(test)[0]),
        is_mild: false,
    })
}

/// Whether a comment in the test says that it is there only to pass.
pub fn is_placeholder(test: &TestBody, file: &str) -> bool {
    let lines = test.lines_in(file);
    let comments = lines.filter_map(|it| it.split_once("// ").or(it.split_once("# ")));
    let mut comments = comments.map(|(_, comment)| comment.to_lowercase());
    comments.any(|comment| CONFESSIONS.iter().any(|it| comment.contains(it)))
}

/// Why a new test cannot fail, if it cannot. One that only runs code can still fail by throwing.
pub fn hollow(path: &str, test: &TestBody, file: &str) -> Option<Weakening> {
    let code = Vec::from_iter(test.lines_in(file)).join("\n");
    let says = |list| tokens::words(&test.title).any(|word| is_among(&word, list));
    let (what, evidence) = match test.assertions.first() {
        _ if let Some(it) = disarmed(test).or(swallowed(test)) => {
            (describe(it.defect?), Evidence::new(path, it.line, &it.text))
        }
        None if test.is_empty => ("does nothing,", Evidence::at(path, *test.lines.start(), file)),
        Some(first)
            if test
                .assertions
                .iter()
                .all(|it| it.defect.is_some_and(|it| it != Defect::NameOnly)) =>
        {
            (describe(first.defect?), Evidence::new(path, first.line, &first.text))
        }
        _ => return None,
    };
    // Spring's own first test has no body, and fails if the application does not start.
    let checks_runner = is_sample(path)
        || test.title == "contextLoads"
        || path.ends_with("/ExampleUnitTest.java")
        || (says("basic simple") && says("pass passes arithmetic"))
        || says(
            "sanity smoke setup framework runner vitest jest pytest configured infrastructure harness",
        );
    let checks_no_crash = test.runs_code
        && says("throw throwing throws crash crashing panic gracefully without screenshot");
    // In TypeScript, a constant with a type is a test for the compiler.
    let checks_types = says("compile compiles types")
        || code.contains("@ts-expect-error")
        || code.lines().any(|it| {
            it.trim_start().starts_with("const ")
                && it.split('=').next().is_some_and(|it| it.contains(": "))
        });
    // A script of its own catches each failure to report it, and ends with an exit code.
    let is_script = file.contains("__main__") && file.contains("exit(");
    // Its title claims no behaviour.
    let is_notice = says("limitation limitations") && what == describe(Defect::Constant);
    let is_excused = checks_runner
        || is_notice
        || (is_script && what == describe(Defect::Swallowed))
        || ((checks_no_crash || checks_types)
            && !test.is_empty
            && what == describe(Defect::Constant));
    (!is_excused).then(|| Weakening {
        title: test.title.clone(),
        what: format!("is new and {what} at"),
        evidence,
        lost: Vec::new(),
        remedy: Remedy::CanFail,
        is_mild: false,
    })
}
