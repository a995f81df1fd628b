//! Lists each test's assertions, and says why one cannot fail.

use std::ops::RangeInclusive;

use super::assertion::Check;
use super::cases::{TestFile, is_swallowed, takes_any_error, with_matchers};
use super::guards::{CONDITIONALS, enclosing, guard, is_optional, is_unreachable};
use super::languages;
use super::mocks::Mocks;
use super::outline::notes_of;
use super::tree::{Node, Tree, among};
use crate::parse::code::tokens;

pub struct TestBody {
    /// Without its suites' titles.
    pub title: String,
    pub lines: RangeInclusive<usize>,
    /// With those of the helpers that it calls, and one for each row of its table of cases.
    pub assertions: Vec<Assertion>,
    /// Whether it has no statement that does anything.
    pub is_empty: bool,
    /// Whether it calls anything outside its assertions.
    pub runs_code: bool,
    /// The functions that it calls by name, and whether the test file itself defines each.
    pub calls: Vec<(String, bool)>,
    /// Whether it passes only if it panics, as `#[should_panic]` says.
    pub expects_panic: bool,
}

impl TestBody {
    /// Its lines, given the text of its file.
    pub fn lines_in<'a>(&self, file: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        file.lines().skip(self.lines.start() - 1).take(self.lines.clone().count())
    }
}

pub struct Assertion {
    pub line: usize,
    /// Its code. A test that fails by a call under a condition has `if` and that condition.
    pub text: String,
    pub defect: Option<Defect>,
    /// The condition that the values which it checks must meet for it to run, if there is one.
    pub guard: Option<String>,
}

/// Why an assertion says nothing about the code under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    /// It compares constants, or a value with itself.
    Constant,
    /// It has `|| true` added.
    AlwaysHolds,
    /// It holds for any value, as that a length is not negative does.
    Tautology,
    /// It takes a server error as well as success.
    TakesError,
    /// It runs only if the page has some element.
    Optional,
    /// It checks only that a name exists.
    NameOnly,
    /// Its failure is caught and ignored.
    Swallowed,
    /// It is after a `return`, or under `if (false)`.
    Unreachable,
    /// It checks what a mock was told to return.
    Mocked,
}

/// The tests in `text` whose code `is_wanted` accepts, in file order. `None` if the file has no
/// grammar or does not parse.
pub fn test_bodies(
    path: &str,
    text: &str,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Vec<TestBody>> {
    let language = languages::of(path)?;
    let tree = Tree::parse(language.grammar(), text).ok()?;
    let file = TestFile::new(language, tree.root());
    let tests: Vec<_> =
        tree.root().descendants().filter_map(|it| Some((it, language.test(it)?))).collect();
    let mocks = Mocks::new(tree.root(), tests.iter().map(|it| it.0).collect());
    let body = |(test, title): (Node, String)| {
        let (mut assertions, checks) = (Vec::new(), file.checks(test));
        let runs_code = runs_code(test, &checks);
        // The assertions in Rust source are not its inline tests'.
        let module = test.ancestors().find(|it| it.is("mod_item")).unwrap_or(tree.root());
        for (node, check, function) in checks {
            if !module.contains(function) {
                continue;
            }
            let is_mocked = || mocks.answers(&file, &check, test);
            let defect = match check {
                _ if is_swallowed(node, function) || is_suppressed(node, function) => {
                    Some(Defect::Swallowed)
                }
                _ if is_unreachable(node, function) => Some(Defect::Unreachable),
                _ if always_holds(node) => Some(Defect::AlwaysHolds),
                _ if is_tautology(node.text()) || takes_any_error(with_matchers(node)) => {
                    Some(Defect::Tautology)
                }
                _ if takes_server_error(node.text()) => Some(Defect::TakesError),
                _ if is_optional(&file, node, function) => Some(Defect::Optional),
                _ if always_fails(node) => None,
                _ if file.is_real(&check, function) => is_mocked().then_some(Defect::Mocked),
                Check::Values(_) => Some(Defect::Constant),
                _ => Some(Defect::NameOnly),
            };
            let failing_if = failing_condition(node, function);
            assertions.push(Assertion {
                line: failing_if.unwrap_or(node).lines().0,
                text: failing_if.map_or(with_matchers(node).text().to_owned(), |it| {
                    format!("if {}", it.text())
                }),
                defect,
                guard: guard(&file, failing_if.unwrap_or(node), function)
                    .map(|it| it.text().to_owned()),
            });
        }
        if assertions.iter().any(|it| it.defect.is_none()) {
            assertions.extend(rows(test).into_iter().map(|row| Assertion {
                line: row.lines().0,
                text: row.text().to_owned(),
                defect: None,
                guard: None,
            }));
        }
        let lines = test.lines().0..=test.lines().1;
        let calls = test
            .all("identifier")
            .filter(|it| it.slice(it.end()..it.source.len()).starts_with('('));
        let calls = calls.map(|it| (it.text().to_owned(), file.defines(it.text(), test))).collect();
        let expects_panic = notes_of(test).iter().any(|it| it.text().starts_with("#[should_panic"));
        let is_empty = is_empty(test);
        TestBody { title, lines, assertions, is_empty, runs_code, calls, expects_panic }
    };
    let code = |test: Node| {
        let start = notes_of(test).last().map_or(test.start(), |it| it.start());
        text.get(start..test.end()).unwrap_or_default()
    };
    Some(tests.into_iter().filter(|it| is_wanted(code(it.0))).map(body).collect())
}

fn body_of(test: Node) -> Option<Node> {
    test.field("body").or_else(|| test.arguments().last()?.field("body"))
}

fn runs_code(test: Node, checks: &[(Node, Check, Node)]) -> bool {
    let is_call = |it: &Node| it.callee().is_some() || it.is("new_expression");
    let mut calls = body_of(test).into_iter().flat_map(Node::descendants).filter(is_call);
    calls.any(|call| checks.iter().all(|(check, ..)| !check.contains(call)))
}

fn is_empty(test: Node) -> bool {
    let only_logs = |it: &Node| {
        let mut calls = it.descendants().filter_map(Node::callee).peekable();
        calls.peek().is_some()
            && calls.all(|(on, name)| {
                among(on, "console t") && among(name, "log Log Logf") || name == "print"
            })
    };
    let is_idle = |it: &Node| among(it.text(), "pass ... return return;") || only_logs(it);
    body_of(test)
        .is_some_and(|it| it.is("block statement_block") && it.statements().iter().all(is_idle))
}

/// The ways to ignore a failure other than `try`.
fn is_suppressed(node: Node, function: Node) -> bool {
    let is_ignored = |call: Node| {
        let statement = call.parent();
        statement.is_some_and(|it| it.is("expression_statement") || it.get("pattern") == "_")
    };
    let suppresses = |it: Node| match it.callee() {
        Some((_, "catch")) => {
            let objects = |word: &str| among(word, "throw expect assert done fail reject");
            (it == node || it.field("function").is_some_and(|it| it.contains(node)))
                && !it.arguments().iter().any(|handler| handler.tokens().any(objects))
        }
        Some((_, "catch_unwind")) => is_ignored(it),
        _ => it.child("with_clause").is_some_and(|clause| {
            clause.names().any(|it| it == "suppress")
                && clause.names().any(|it| among(it, "AssertionError Exception BaseException"))
        }),
    };
    enclosing(node, function).chain([node]).any(suppresses)
}

fn always_holds(assertion: Node) -> bool {
    let is_or_true =
        |pair: &[&str]| matches!(pair, ["||", "true"] | ["true", "||"] | ["or", "True"]);
    assertion.tokens().collect::<Vec<_>>().windows(2).any(is_or_true)
}

/// Whether the code of an assertion says only that a length is not negative, or that a result is
/// one of its two kinds.
pub fn is_tautology(assertion: &str) -> bool {
    let code = assertion.trim_end_matches([';', ')']);
    let is_length = |it: &str| {
        let is_call = it.strip_prefix("assert len(").is_some_and(|it| it.ends_with(')'));
        is_call || [".length", ".length)", ".len()"].iter().any(|end| it.ends_with(end))
    };
    let length = [" >= 0", ".toBeGreaterThanOrEqual(0"].iter().find_map(|it| code.strip_suffix(it));
    let is_either = code.split_once(".is_ok() || ").is_some_and(|(before, after)| {
        after.strip_suffix(".is_err(").is_some_and(|value| before.ends_with(&format!("({value}")))
    });
    is_either || (length.is_some_and(is_length) && !code.contains(" and ") && !code.contains("&&"))
}

/// Whether the code of an assertion lets a status be either a success or 500.
pub fn takes_server_error(assertion: &str) -> bool {
    let chosen_from = [" in [", " in (", " in {"].iter().find_map(|it| assertion.split_once(it));
    let chosen_from = chosen_from.filter(|it| !it.0.ends_with(" not")).map(|it| it.1);
    let choices = chosen_from.or_else(|| Some(assertion.split_once("]).toContain(")?.0));
    let has = |status| choices.into_iter().flat_map(tokens::names).any(|it| among(it, status));
    has("500") && has("200 201 204") && assertion.to_lowercase().contains("status")
}

/// Whether it marks a line that must not be reached, as `assert False` does.
fn always_fails(assertion: Node) -> bool {
    let code = assertion.tokens().collect::<String>().to_lowercase();
    let forms = "expect(true).tobe(false) expect(false).tobe(true) expect(true).tobefalsy( \
        assertfalse, assert!(false assert(false assert.ok(false asserttrue(false";
    code == "assertfalse"
        || forms.split(' ').any(|it| code.trim_start_matches("self.").starts_with(it))
}

/// The condition of `if got != want { t.Fatal() }`, given the call that fails.
fn failing_condition<'a>(node: Node<'a>, function: Node<'a>) -> Option<Node<'a>> {
    let failures = "Error Errorf Fatal Fatalf Fail FailNow fail panic unreachable";
    let fails = node.is("throw_statement raise_statement")
        || node
            .callee()
            .is_some_and(|(on, name)| among(name, failures) && !among(on, "assert require"));
    enclosing(node, function).find(|it| fails && it.is(CONDITIONALS))?.field("condition")
}

/// The rows of the tables of cases that a test runs through.
fn rows(test: Node) -> Vec<Node> {
    let whole = test.parent().filter(|it| it.is("decorated_definition")).unwrap_or(test);
    whole.descendants().filter_map(table).flat_map(Node::children).collect()
}

fn table(node: Node) -> Option<Node> {
    match node.kind() {
        "call" | "call_expression" if among(node.callee()?.1, "each parametrize") => {
            node.arguments().into_iter().rfind(|it| it.is("array list"))
        }
        "annotation" if node.get("name").ends_with("Source") => {
            node.all("element_value_array_initializer").next()
        }
        "composite_literal" => node.field("type")?.child("struct_type").and(node.field("body")),
        "for_expression" | "for_in_statement" | "for_statement" => node
            .field("value")
            .or(node.field("right"))
            .filter(|it| it.is("array_expression array list")),
        _ => None,
    }
}
