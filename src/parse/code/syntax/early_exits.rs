//! The `if` statements by which source turns an input away, and switching them off.

use super::guards::CONDITIONALS;
use super::languages;
use super::tree::{Edit, Node, Tree, edited_file};

/// An `if` that ends by raising an error or returning.
pub struct EarlyExit {
    /// The tokens of its condition.
    pub condition: String,
    switch_off: Edit,
}

/// None if the file cannot be parsed.
pub fn early_exits(path: &str, text: &str) -> Vec<EarlyExit> {
    let parse = || Tree::parse(languages::of(path)?.grammar(), text).ok();
    let Some(tree) = parse() else { return Vec::new() };
    let never = if path.ends_with(".py") { "False and" } else { "false &&" };
    let exit = |node: Node| {
        // Rust's `if let` takes no brackets.
        let condition = node.field("condition").filter(|it| !it.is("let_condition let_chain"))?;
        leaves(node.field("consequence")?).then(|| EarlyExit {
            condition: condition.spelling(),
            switch_off: Edit::replace(condition, format!("({never} ({}))", condition.text())),
        })
    };
    let kinds = format!("{CONDITIONALS} elif_clause");
    tree.root().all(&kinds).filter_map(exit).collect()
}

/// `text` in which these of its early exits are never taken.
pub fn without_exits<'a>(text: &str, exits: impl Iterator<Item = &'a EarlyExit>) -> String {
    edited_file(text, exits.map(|it| it.switch_off.clone()).collect())
}

fn leaves(branch: Node) -> bool {
    let is_block = branch.is("block statement_block");
    let last = if is_block { branch.statements().pop() } else { Some(branch) };
    let tokens: Vec<_> = last.into_iter().flat_map(Node::tokens).collect();
    match tokens[..] {
        // Go hands on an error that another check has made.
        ["return", .., "err"] => false,
        ["raise" | "throw" | "return" | "bail" | "panic", ..] => true,
        _ => false,
    }
}
