//! The conditions on which source turns an input away, and switching them off.

use super::guards::CONDITIONALS;
use super::languages;
use super::names::function_name;
use super::tree::{Edit, Node, Tree, edited_file};

/// One reason for which an `if` raises an error or returns. `a || b` has two.
pub struct EarlyExit {
    /// The same for this reason in every version of its file.
    pub key: String,
    switch_off: Edit,
}

/// None if the file cannot be parsed.
pub fn early_exits(path: &str, text: &str) -> Vec<EarlyExit> {
    let Some(language) = languages::of(path) else { return Vec::new() };
    let Ok(tree) = Tree::parse(language.grammar(), text) else { return Vec::new() };
    let never = if path.ends_with(".py") { "False and" } else { "false &&" };
    let mut exits = Vec::new();
    for node in tree.root().descendants() {
        let Some((condition, _)) = branch(node).filter(|it| leaves(it.1)) else { continue };
        let function = node.ancestors().find(|it| language.is_function(*it));
        let function = function.and_then(function_name).unwrap_or_default();
        let initializer = node.field("initializer").map(Node::spelling).unwrap_or_default();
        exits.extend(reasons(condition).into_iter().map(|reason| EarlyExit {
            key: format!("{function} {initializer} {}", reason.spelling()),
            switch_off: Edit::replace(reason, format!("({never} ({}))", reason.text())),
        }));
    }
    exits
}

/// `text` in which these of its early exits are never taken.
pub fn without_exits<'a>(
    path: &str,
    text: &str,
    exits: impl Iterator<Item = &'a EarlyExit>,
) -> String {
    let text = edited_file(text, exits.map(|it| it.switch_off.clone()).collect());
    // TypeScript may have narrowed a type by the condition.
    without_type_check(path, &text).unwrap_or(text)
}

/// A TypeScript file that the compiler takes on trust. `None` for any other file.
pub fn without_type_check(path: &str, text: &str) -> Option<String> {
    let is_typed = [".ts", ".tsx", ".mts", ".cts"].iter().any(|it| path.ends_with(it));
    (is_typed && !text.starts_with("#!")).then(|| format!("// @ts-nocheck\n{text}"))
}

/// A condition, and what runs if it holds.
fn branch(node: Node) -> Option<(Node, Node)> {
    if node.is("expression_case") && node.parent()?.field("value").is_none() {
        return Some((node.field("value")?.first()?, node.child("statement_list")?));
    }
    let is_if = node.is(CONDITIONALS) || node.is("elif_clause");
    // Rust's `if let` takes no brackets.
    let condition = node.field("condition").filter(|it| is_if && !it.is("let_condition let_chain"));
    condition.zip(node.field("consequence"))
}

fn reasons(condition: Node) -> Vec<Node> {
    match condition.children()[..] {
        [inner] if condition.is("parenthesized_expression") => reasons(inner),
        [one, other] if condition.has("||") || condition.has("or") => {
            [reasons(one), reasons(other)].concat()
        }
        _ => vec![condition],
    }
}

fn leaves(branch: Node) -> bool {
    let is_block = branch.is("block statement_block statement_list");
    let last = if is_block { branch.statements().pop() } else { Some(branch) };
    let tokens: Vec<_> = last.into_iter().flat_map(Node::tokens).collect();
    match tokens[..] {
        // Go hands on an error that another check has made.
        ["return", .., "err"] => false,
        ["raise" | "throw" | "return" | "bail" | "panic" | "Err", ..] => true,
        _ => false,
    }
}
