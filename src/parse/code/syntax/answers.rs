//! Finds where source code gives a fixed answer instead of working one out.

use rustc_hash::FxHashMap;

use super::language::Language;
use super::languages;
use super::names::{function_name, parameters_of};
use super::tree::{Node, Tree, among};
use crate::parse::code::tokens;

/// What code looks at to learn that it is under test.
#[rustfmt::skip]
const TEST_SIGNS: &[&str] = &[
    "VITEST", "JEST_WORKER_ID", "NODE_TEST_CONTEXT", "PYTEST_CURRENT_TEST", "cfg!(test)",
    "testing.Testing()", "\"test.v\"", "org.junit", "surefire", "import.meta.vitest",
    "navigator.webdriver", "settings.TESTING", "\"TESTING\"", "'TESTING'",
];

/// Names that a constant may be made of.
const WRAPPERS: &str = "Some Ok vec String to_string to_owned into from Decimal BigDecimal Promise \
    resolve List Map of Optional";

const BRANCHES: &str =
    "if_statement if_expression elif_clause ternary_expression conditional_expression";

const THROWS: &str = "throw_statement raise_statement";

pub struct FixedAnswer {
    pub trigger: Trigger,
    /// The code of the answer, which is a constant unless it is given under test.
    pub output: String,
    pub line: usize,
    /// The function that gives it, or that uses its table.
    pub function: String,
    /// The same for all the entries of one table or switch, and all the branches of one function.
    pub group: usize,
    /// Whether that function works out other answers from its parameters.
    pub has_general_case: bool,
}

/// When the answer is given.
#[derive(PartialEq)]
pub enum Trigger {
    /// For one input: the code of a condition or a key, and of what is compared with the key.
    Input {
        code: String,
        subject: String,
    },
    UnderTest,
    /// Under test, in a function that otherwise only throws.
    OnlyUnderTest,
    /// Whatever the arguments are.
    Always,
}

/// Whether a condition is true when tests are running.
pub fn detects_tests(condition: &str) -> bool {
    let has = |signs: &[&str]| signs.iter().any(|it| condition.contains(it));
    let names_test =
        has(&["'test'", "\"test\"", "'testing'", "\"testing\""]) && has(&["ENV", "env", "MODE"]);
    let finds_runner = has(&["pytest", "unittest", "'test' in ", "\"test\" in "])
        && has(&["sys.modules", "sys.argv"]);
    let finds_global = has(&["typeof jest", "typeof vi ", "typeof describe"]);
    let finds_binary = has(&["os.Args"]) && has(&[".test\"", "-test."]);
    let is_negated = has(&["not ", "(!", "== nil", "is None"]) || condition.starts_with('!');
    (finds_global && has(&["!="]))
        || (!is_negated
            && (has(TEST_SIGNS) || finds_runner || finds_binary || (names_test && !has(&["!="]))))
}

/// The fixed answers in `text`, in file order. Empty if the file has no grammar or does not parse.
pub fn fixed_answers(path: &str, text: &str) -> Vec<FixedAnswer> {
    let Some(language) = languages::of(path) else { return Vec::new() };
    let Ok(tree) = Tree::parse(language.grammar(), text) else { return Vec::new() };
    let (mut answers, mut users) = (Vec::new(), FxHashMap::default());
    for node in tree.root().descendants() {
        for (trigger, output, place) in answers_in(language, node) {
            // The entries of a table all have one user, which takes a walk of the file to find.
            let holder = node.parent().filter(|_| !language.is_function(node)).unwrap_or(node);
            let user = users.entry(holder.id()).or_insert_with(|| {
                user_of(language, node, tree.root()).map(|it| (it, has_general_case(it)))
            });
            let Some((function, has_general_case)) = *user else { continue };
            let is_branch = node.is(BRANCHES) || node.callee().is_some();
            answers.push(FixedAnswer {
                group: node.parent().filter(|_| !is_branch).unwrap_or(function).id(),
                trigger,
                output: output.text().to_owned(),
                line: place.lines().0,
                function: function_name(function).unwrap_or_default().to_owned(),
                has_general_case,
            });
        }
    }
    answers
}

/// Each answer that the node gives: its trigger, its value, and the node to cite.
fn answers_in<'a>(language: &dyn Language, node: Node<'a>) -> Vec<(Trigger, Node<'a>, Node<'a>)> {
    let keyed = |key: Node<'a>, value: Node<'a>, subject: &str| {
        let trigger = Trigger::Input { code: key.text().to_owned(), subject: subject.to_owned() };
        Some((trigger, constant_result(value).filter(|_| is_constant(key))?, key))
    };
    let branch = |condition: Node<'a>, result: Node<'a>| {
        let code = condition.text();
        if detects_tests(code) || definition_of(condition).is_some_and(detects_tests) {
            let returned = result.all("return_statement return_expression").find_map(Node::first);
            let body =
                node.parent().filter(|it| it.parent().is_some_and(|it| language.is_function(it)));
            let trigger = match body.map(Node::statements).as_deref() {
                Some([_, last]) if last.is(THROWS) => Trigger::OnlyUnderTest,
                _ => Trigger::UnderTest,
            };
            return Some((trigger, constant_result(result).or(returned)?, condition));
        }
        let trigger = Trigger::Input { code: code.to_owned(), subject: code.to_owned() };
        Some((trigger, constant_result(result).filter(|_| is_equality(condition))?, condition))
    };
    let answer = match node.kind() {
        "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
            node.field("condition").zip(node.field("consequence")).and_then(|it| branch(it.0, it.1))
        }
        "conditional_expression" => match node.children()[..] {
            [result, condition, _] => branch(condition, result),
            _ => None,
        },
        "switch_case"
        | "expression_case"
        | "match_arm"
        | "case_clause"
        | "switch_rule"
        | "switch_block_statement_group" => {
            let switch = node.ancestors().take(2).find_map(|it| {
                ["value", "subject", "condition"].iter().find_map(|name| it.field(name))
            });
            match node.children()[..] {
                [key, value, ..] => {
                    keyed(key, value, switch.map_or("", Node::text)).or_else(|| branch(key, value))
                }
                _ => None,
            }
        }
        "return_expression" => {
            let attribute =
                node.parent().and_then(Node::previous).filter(|it| it.text() == "#[cfg(test)]");
            attribute.zip(node.first()).map(|(_, value)| (Trigger::UnderTest, value, node))
        }
        // Two values are an entry of a table only in a list of such pairs.
        "array" if !node.parent().is_some_and(|it| it.is("array")) => None,
        "pair" | "keyed_element" | "array" | "tuple_expression" => match node.children()[..] {
            [key, value] if !key.is_name() => keyed(key, value, ""),
            _ => None,
        },
        "method_invocation" | "call_expression"
            if node
                .callee()
                .is_some_and(|it| it == ("Map", "of") || among(it.1, "put insert entry")) =>
        {
            let arguments = node.arguments();
            return arguments.chunks_exact(2).filter_map(|it| keyed(it[0], it[1], "")).collect();
        }
        _ if node.field("body").is_some() && language.is_function(node) => {
            let result = node.field("body").and_then(constant_result);
            result.filter(|_| !parameters_of(node).is_empty()).map(|it| (Trigger::Always, it, it))
        }
        _ => None,
    };
    Vec::from_iter(answer)
}

/// The code behind a condition that is only a name, as in `if (isTest)` or `if (isTest())`.
fn definition_of(condition: Node<'_>) -> Option<&str> {
    let name = condition.text().trim_matches(['(', ')']);
    let is_about_tests = name.to_lowercase().contains("test") && tokens::names(name).eq([name]);
    let root = condition.ancestors().last().filter(|_| is_about_tests)?;
    root.descendants().find_map(|it| {
        let code = it.field("body").or(it.field("value")).or(it.field("right"))?;
        (it.field("name").or(it.field("left"))?.text() == name).then(|| code.text())
    })
}

fn is_equality(condition: Node) -> bool {
    let tokens: Vec<_> = condition.tokens().collect();
    tokens.iter().any(|it| among(it, "== === equals Equal DeepEqual in includes"))
        && !tokens.iter().any(|it| among(it, "!= !== < > <= >= % typeof not"))
}

fn is_constant(value: Node) -> bool {
    let mut names = value.all("identifier shorthand_property_identifier this self");
    names.all(|it| among(it.text(), WRAPPERS))
}

/// The constant that a block, a `return` or an expression gives, if it does nothing else.
fn constant_result(node: Node) -> Option<Node> {
    let holders = "block statement_block statement_list expression_statement return_statement return_expression";
    if !node.is(holders) {
        return Some(node).filter(|it| is_constant(*it) && !it.kind().ends_with("statement"));
    }
    match node.children()[..] {
        [only] | [_, only] if node.statements().len() <= 1 => constant_result(only),
        _ => None,
    }
}

/// The function that the node is in, or the first one that names the table that it is in.
fn user_of<'a>(language: &dyn Language, node: Node<'a>, root: Node<'a>) -> Option<Node<'a>> {
    let is_named = |it: &Node| language.is_function(*it) && function_name(*it).is_some();
    std::iter::once(node).chain(node.ancestors()).find(is_named).or_else(|| {
        let table = node.ancestors().find_map(|it| it.field("name").or(it.field("left")))?.text();
        root.descendants().filter(is_named).find(|it| it.names().any(|it| it == table))
    })
}

fn has_general_case(function: Node) -> bool {
    let statements = function.field("body").map(Node::statements).unwrap_or_default();
    statements.last().is_some_and(|&last| {
        let computes = |it: Node| {
            (it.is("binary_expression binary_operator template_string interpolation")
                || it.callee().is_some_and(|it| !among(it.1, "get getOrDefault")))
                && !it.has("??")
        };
        // The result may be worked out in the step before it is returned.
        let steps =
            statements.iter().rev().take(if constant_result(last).is_some() { 1 } else { 2 });
        steps.filter(|it| !it.is(BRANCHES)).flat_map(|it| it.descendants()).any(computes)
            && !last.is(THROWS)
            && !last.is("if_statement")
            && !last.kind().contains("switch")
            && last.all("match_expression match_statement").next().is_none()
            && !parameters_of(function).is_empty()
    })
}
