//! Lists a file's functions, and the parameters that each takes and never uses.

use rustc_hash::FxHashSet;

use super::languages;
use super::names::{function_name, parameters_of};
use super::tree::{Node, Tree};
use crate::parse::code::tokens;

/// With one of these, a body can use a parameter without naming it.
const USES_ALL: [&str; 3] = ["arguments", "locals", "super"];

pub struct Function {
    pub name: String,
    pub line: usize,
    pub is_method: bool,
    /// Empty if the function has no say in what it is passed.
    pub unused_parameters: Vec<String>,
}

/// The named functions that are inside no other. Empty if the file has no grammar or does not parse.
pub fn functions_in(path: &str, text: &str) -> Vec<Function> {
    let Some(language) = languages::of(path) else { return Vec::new() };
    let Ok(tree) = Tree::parse(language.grammar(), text) else { return Vec::new() };
    let all = tree.root().outermost(|it| language.is_function(it));
    let function = |&node: &Node| {
        let mut unused_parameters = unused(node);
        unused_parameters.retain(|_| !has_given_signature(node, &all));
        Some(Function {
            name: function_name(node)?.to_owned(),
            line: node.lines().0,
            is_method: !node.indent().is_empty() || node.field("receiver").is_some(),
            unused_parameters,
        })
    };
    all.iter().filter_map(function).collect()
}

fn unused(function: Node) -> Vec<String> {
    let code = function.field("body").into_iter().flat_map(Node::code_tokens);
    let used: FxHashSet<_> = code.flat_map(tokens::names).collect();
    let is_used = |name: &str| USES_ALL.iter().chain([&name]).any(|it| used.contains(it));
    let names = parameters_of(function).into_iter().map(Node::text);
    names.filter(|it| !is_used(it) && !it.starts_with('_')).map(str::to_owned).collect()
}

/// Whether a base class, an interface or a framework may have chosen the function's parameters.
fn has_given_signature(function: Node, in_file: &[Node]) -> bool {
    let has_same = |it: &&Node| it.get("parameters") == function.get("parameters");
    let implements = |it: Node| {
        it.is("decorated_definition trait_item")
            || ["superclasses", "superclass", "interfaces", "trait"]
                .iter()
                .any(|name| it.field(name).is_some())
            || it.child("class_heritage").is_some()
    };
    function.get("name") == "constructor"
        || function.field("receiver").is_some()
        || function.ancestors().any(implements)
        || in_file.iter().filter(has_same).count() > 2
}
