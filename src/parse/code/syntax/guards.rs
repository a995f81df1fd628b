//! The conditions under which a line of a test is reached.

use super::cases::TestFile;
use super::tree::{Node, among};

pub const CONDITIONALS: &str = "if_statement if_expression";

/// The calls by which a browser test asks whether an element is there.
const PROBES: &str = "isVisible is_visible";

/// The nodes that enclose `node` within `function`, innermost first.
pub fn enclosing<'a>(node: Node<'a>, function: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    node.ancestors().take_while(move |it| *it != function && function.contains(*it))
}

/// The statements that come before `node` in the blocks that enclose it.
fn earlier_statements<'a>(node: Node<'a>, function: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let blocks = enclosing(node, function).filter(|it| it.is("block statement_block"));
    blocks.flat_map(Node::statements).filter(move |it| it.end() <= node.start())
}

fn is_return(statement: Node) -> bool {
    statement.is("return_statement") || statement.child("return_expression").is_some()
}

pub fn is_unreachable(node: Node, function: Node) -> bool {
    let is_never_entered = |it: Node| {
        it.is(CONDITIONALS)
            && it.field("consequence").is_some_and(|it| it.contains(node))
            && it.field("condition").is_some_and(|it| {
                among(it.text().trim_matches(['(', ')']), "false False 0")
                    || it.text().trim_start_matches('(').starts_with("false &&")
            })
    };
    enclosing(node, function).any(is_never_entered)
        || earlier_statements(node, function).any(is_return)
}

/// The condition that the values which `node` checks must meet for it to run, if there is one.
pub fn guard<'a>(file: &TestFile<'a>, node: Node<'a>, function: Node<'a>) -> Option<Node<'a>> {
    // After `shown = button.is_visible()`, a look at `shown` is one at the button.
    let looked_at = |code: Node<'a>| {
        let sources = values_in(file, code, function).filter_map(|it| it.all("identifier").next());
        let names = code.all("identifier").chain(sources).map(Node::text);
        names.filter(|it| !among(it, "self err t tt tc")).collect::<Vec<_>>()
    };
    conditions(node, function).find(|&condition| {
        let checked = looked_at(node);
        looked_at(condition).iter().any(|name| checked.contains(name))
    })
}

/// Whether `node` runs only if something is on the page, so that a blank page passes.
pub fn is_optional<'a>(file: &TestFile<'a>, node: Node<'a>, function: Node<'a>) -> bool {
    conditions(node, function).any(|condition| {
        let mut code = values_in(file, condition, function).chain([condition]);
        code.any(|it| it.descendants().filter_map(Node::callee).any(|it| among(it.1, PROBES)))
    })
}

/// What the function assigns to the variables in `code`.
fn values_in<'a>(
    file: &TestFile<'a>,
    code: Node<'a>,
    function: Node<'a>,
) -> impl Iterator<Item = Node<'a>> {
    let values = code.all("identifier").flat_map(move |it| file.values_of(it.text(), function));
    values.filter(move |it| function.contains(*it))
}

/// The conditions that can keep `node` from running, with nothing to run in its place.
fn conditions<'a>(node: Node<'a>, function: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let around = enclosing(node, function).filter(|it| it.field("alternative").is_none_or(leaves));
    let before = earlier_statements(node, function)
        .map(|it| it.child(CONDITIONALS).unwrap_or(it))
        .filter(|it| it.field("consequence").is_some_and(leaves));
    let conditionals = around.chain(before).filter(|it| it.is(CONDITIONALS));
    conditionals.filter_map(|it| it.field("condition")).filter(move |it| *it != node)
}

/// Whether a branch begins by ending the test without a failure.
fn leaves(branch: Node) -> bool {
    if branch.is("else_clause block statement_block") {
        return branch.statements().first().is_some_and(|it| leaves(*it));
    }
    let skips =
        |it: Node| it.callee().is_some_and(|it| among(it.1, "skip skipTest xfail Skip Skipf"));
    is_return(branch) || branch.first().is_some_and(skips)
}
