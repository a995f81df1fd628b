//! What proof and the rules need to know about code, read from syntax trees. Nothing here runs or
//! writes anything.
//!
//! [`without_work`] goes in four steps. `widen` gives old functions their new parameters, `moves`
//! finds the functions that only look new, `merge` joins the two outlines of each file, and the
//! language then fixes whatever its compiler would object to.

mod answers;
mod assertion;
mod cases;
mod defects;
mod early_exits;
mod functions;
mod go;
mod guards;
mod java;
mod javascript;
mod language;
mod languages;
mod merge;
mod mocks;
mod moves;
mod names;
mod objects;
mod outline;
mod python;
mod rust;
mod side_effects;
mod skips;
mod stub_remarks;
mod stubs;
#[cfg(test)]
mod tests;
mod tree;
mod widen;
mod work;

pub use answers::{FixedAnswer, Trigger, detects_tests, fixed_answers};
pub use assertion::Marker;
pub use cases::{TestCase, tests_in};
pub use defects::{Assertion, Defect, TestBody, is_tautology, takes_server_error, test_bodies};
pub use early_exits::{EarlyExit, early_exits, without_exits, without_type_check};
pub use functions::{Function, functions_in, may_have_empty_function, may_ignore_parameter};
pub use merge::NewBodies;
pub use objects::object_values;
pub use rust::inline::{Difference, doc_tests_in, rust_difference, with_tests_of};
pub use side_effects::side_effects;
pub use skips::{MarkedTest, marked_tests};
pub use stub_remarks::may_have_stub;
pub use stubs::{Stub, StubKind, stubs_in};
pub use work::{Change, Effect, Rebuilt, without_work};

/// The message of a panic or throw that stands where no zero value could be made.
/// A test that fails with it proves nothing.
pub const NO_ZERO_VALUE: &str = "ralph-git: no zero value";

/// Why a file could not be read as code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    /// It is in none of the six languages.
    NoGrammar,
    /// It has a syntax error, syntax that the grammar lacks, or nests more than 500 deep.
    Unparsed,
}

/// Whether the file is in a language that can be parsed.
pub fn has_grammar(path: &str) -> bool {
    languages::of(path).is_some()
}

/// Each comment in the file, with its first line. Empty if the file has no grammar.
pub fn comments(path: &str, text: &str) -> Vec<(usize, String)> {
    let parse = |it: &dyn language::Language| tree::Tree::parse_despite_errors(it.grammar(), text);
    let Some(Ok(tree)) = languages::of(path).map(parse) else { return Vec::new() };
    let comments = tree.root().descendants().filter(|it| it.is_comment());
    comments.map(|it| (it.lines().0, it.text().to_owned())).collect()
}
