//! Tests as Jest, Vitest, Mocha, Playwright, AVA, Node, Bun and Deno write them.

use super::{FUNCTIONS, Script};
use crate::parse::code::syntax::assertion::{Check, Tests, condition};
use crate::parse::code::syntax::tree::{Node, among};

const TESTS: &str = "it test specify xit xtest xspecify fit";
const SUITES: &str = "describe context suite xdescribe xcontext fdescribe";
const MODIFIERS: &str = "skip todo fixme ignore fail fails failing only concurrent sequential \
    serial parallel shuffle effect live scoped skipIf todoIf runIf if each for prop describe";
/// The methods of `t` in AVA and tap.
const CONTEXT_ASSERTIONS: &str = "is not true false truthy falsy ok equal same deepEqual like \
    regex throws throwsAsync";

const EXISTENCE: &str = "toBeDefined toBeTruthy exist exists ok isDefined isOk isNotNull truthy";

impl Tests for Script {
    fn test(&self, node: Node) -> Option<String> {
        declared(node).filter(|(_, is_suite)| !is_suite).map(|(title, _)| title)
    }

    fn suite(&self, node: Node) -> Option<String> {
        declared(node).map(|(title, _)| title)
    }

    fn joint(&self) -> &'static str {
        " "
    }

    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>> {
        if node.is("throw_statement") {
            let guard = node.ancestors().take(2).find(|it| it.is("if_statement"))?;
            return guard.field("condition").map(condition);
        }
        if !node.is("call_expression member_expression")
            || node.parent().is_some_and(|it| inner(it) == Some(node))
        {
            return None;
        }
        let (words, calls) = chain(node);
        let arguments =
            |call: &Node<'a>| call.field("arguments").map(Node::children).unwrap_or_default();
        let (first, last) = (calls.first().map(arguments), calls.last().map(arguments));
        match words[..] {
            ["expect", "assertions" | "hasAssertions" | "extend" | "any" | "anything", ..] => None,
            ["expect", _, ..] => Some(expectation(
                &words,
                *first?.first()?,
                if calls.len() > 1 { last? } else { Vec::new() },
            )),
            ["assert", ..] | ["t", "assert", ..] => Some(assertion(words.last()?, first?)),
            ["t", method] if among(method, CONTEXT_ASSERTIONS) => Some(assertion(method, first?)),
            [method]
                if among(
                    method,
                    "strictEqual deepStrictEqual deepEqual equal ok throws rejects",
                ) =>
            {
                Some(assertion(method, first?))
            }
            // Supertest, Chai's `should`, queries that throw, and shared helpers that are named for
            // it.
            [_, .., "expect"] => Some(Check::Real),
            _ if words.contains(&"should") && words.len() > 2 => Some(Check::Real),
            _ => {
                let is_check = |word: &&str| {
                    ["getBy", "getAllBy", "findBy", "findAllBy", "assert", "expect"].iter().any(
                        |it| {
                            word.strip_prefix(it)
                                .is_some_and(|rest| rest.starts_with(char::is_uppercase))
                        },
                    )
                };
                (node.is("call_expression")
                    && words[0] != "page"
                    && words[0] != "expectTypeOf"
                    && words.iter().any(is_check))
                .then_some(Check::Real)
            }
        }
    }
}

fn expectation<'a>(words: &[&str], subject: Node<'a>, expected: Vec<Node<'a>>) -> Check<'a> {
    let matcher = words.last().copied().unwrap_or_default();
    let negated = words.contains(&"not");
    let wants = expected.first().map_or("", |it| it.text().trim_matches(['"', '\'']));
    let is_type_test =
        subject.text().starts_with("typeof ") || among(matcher, "toBeTypeOf toBeInstanceOf a an");
    match subject.field("argument").unwrap_or(subject) {
        _ if is_type_test && among(wants, "function Function") => Check::Hollow,
        // An empty function does not throw either, but an old one may.
        _ if negated && matcher.starts_with("toThrow") => Check::Values(vec![subject]),
        value if is_type_test || (matcher == "toHaveProperty" && expected.len() == 1) => {
            Check::Exists(value)
        }
        _ if negated && among(matcher, "toBeUndefined toBeNull undefined null") => {
            Check::Exists(subject)
        }
        _ if !negated && among(matcher, EXISTENCE) => truth(subject),
        _ if wants == "true" => condition(subject),
        _ => Check::Values(std::iter::once(subject).chain(expected).collect()),
    }
}

fn assertion<'a>(method: &str, mut arguments: Vec<Node<'a>>) -> Check<'a> {
    arguments.truncate(2);
    match arguments[..] {
        _ if method == "fail" => Check::Real,
        [value, ..] if method == "assert" || among(method, EXISTENCE) => truth(value),
        [value, wanted]
            if value.text().starts_with("typeof ") && wanted.text().contains("function") =>
        {
            Check::Hollow
        }
        _ if method == "isFunction" => Check::Hollow,
        _ => Check::Values(arguments),
    }
}

fn truth(value: Node) -> Check {
    if value.is("identifier member_expression new_expression") {
        Check::Exists(value)
    } else {
        condition(value)
    }
}

/// The link before this one in `a.b(c).d`.
fn inner(node: Node) -> Option<Node> {
    match node.kind() {
        "call_expression" => node.field("function"),
        "member_expression" => node.field("object"),
        // `(online ? it : it.skip)(…)`
        "parenthesized_expression" => node.first()?.field("consequence"),
        _ => None,
    }
}

/// The names and the calls of a chain, from its start. There is always a first name.
pub(super) fn chain(node: Node<'_>) -> (Vec<&str>, Vec<Node<'_>>) {
    let mut links: Vec<Node> = std::iter::successors(Some(node), |it| inner(*it)).collect();
    links.reverse();
    let properties = links.iter().filter_map(|it| it.field("property")).map(Node::text);
    let words = links.iter().take(1).map(|it| it.text()).chain(properties).collect();
    links.retain(|it| it.is("call_expression"));
    (words, links)
}

/// The title of the test or suite that a call declares, and whether it is a suite.
pub(super) fn declared(call: Node) -> Option<(String, bool)> {
    if !call.is("call_expression") {
        return None;
    }
    let (words, _) = chain(call);
    let words = if among(words[0], "Deno t") { &words[1..] } else { &words[..] };
    let (first, modifiers) = words.split_first()?;
    let arguments = call.field("arguments")?.children();
    let title = *arguments.first()?;
    let is_text = title.is("string template_string");
    let has_body = arguments.iter().skip(1).any(|it| it.is(FUNCTIONS));
    let declares = has_body || (is_text && (arguments.len() > 1 || modifiers.contains(&"todo")));
    if !declares || !modifiers.iter().all(|it| among(it, MODIFIERS)) {
        return None;
    }
    if call.parent().is_some_and(|it| inner(it) == Some(call)) {
        return None;
    }
    let is_known = |word: &&str| among(word, TESTS) || among(word, SUITES);
    let aliased = || {
        let value = alias(call, first)?;
        chain(value.field("consequence").unwrap_or(value)).0.first().copied().filter(is_known)
    };
    let word = Some(*first).filter(is_known).or_else(aliased)?;
    let title = if is_text { unquoted(title) } else { title.text().to_owned() };
    Some((title, among(word, SUITES) || modifiers.contains(&"describe")))
}

/// What `name` stands for, such as `online ? it : it.skip` or `test.extend(…)`.
pub(super) fn alias<'a>(call: Node<'a>, name: &str) -> Option<Node<'a>> {
    // Most calls are of something imported, and a search of the text is far quicker than a walk.
    memchr::memmem::find(call.source.as_bytes(), format!("{name} =").as_bytes())?;
    let statements =
        call.ancestors().flat_map(Node::children).filter(|it| it.is("lexical_declaration"));
    statements.flat_map(Node::children).find(|it| it.get("name") == name)?.field("value")
}

fn unquoted(string: Node) -> String {
    let part = |it: Node| match it.text().strip_prefix('\\').filter(|_| it.is("escape_sequence")) {
        Some("n") => "\n".to_owned(),
        Some("t") => "\t".to_owned(),
        Some(mark) if mark.len() == 1 => mark.to_owned(),
        _ => it.text().to_owned(),
    };
    string.children().into_iter().map(part).collect()
}
