//! Lists a file's functions, and the parameters that each takes and never uses.

use rustc_hash::FxHashSet;

use super::languages;
use super::names::{function_name, parameters_of};
use super::tree::{Node, Tree, among};
use crate::parse::code::tokens;

/// With one of these, a body can use a parameter without naming it.
const USES_ALL: [&str; 3] = ["arguments", "locals", "super"];

pub struct Function {
    pub name: String,
    pub line: usize,
    pub is_method: bool,
    /// Whether its body does nothing, and no base class or framework can have asked for that.
    pub is_empty: bool,
    /// Empty if the function has no say in what it is passed.
    pub unused_parameters: Vec<String>,
}

/// Whether some function in these lines may leave a wanted parameter unused. This goes by indents and
/// suspects too much. A text for which it is false need not be parsed.
pub fn may_ignore_parameter(code: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    // Documentation names parameters without using them.
    let code: String = code.split("\"\"\"").step_by(2).collect();
    let lines = code.lines().filter(|it| !it.trim_start().starts_with(['/', '#', '*']));
    let lines: Vec<_> = lines.filter(|it| !it.trim().is_empty()).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let may_declare = |line: &str| {
        let (head, first) = (line.split('(').next().unwrap_or(line), tokens::names(line).next());
        let is_method = line.ends_with('{') && indent(line) <= 4 && !head.contains(['.', '=']);
        (is_method
            || line.contains(") =>") && indent(line) == 0
            || tokens::names(head).any(|it| among(it, "def function fn func")))
            && !first.is_some_and(|it| among(it, "if else for while switch match catch"))
    };
    (0..lines.len()).filter(|&at| may_declare(lines[at])).any(|at| {
        let is_inside =
            |line: &&&str| indent(line) > indent(lines[at]) || line.trim_start().starts_with(')');
        let function =
            lines[at..=at + lines[at + 1..].iter().take_while(is_inside).count()].join("\n");
        let Some((parameters, body)) = function.split_once('(').and_then(|it| it.1.split_once(')'))
        else {
            return false;
        };
        // A type comes after a colon, or else has a capital letter.
        let names = parameters
            .split(',')
            .flat_map(|it| tokens::names(it.split([':', '=']).next().unwrap_or(it)));
        let mut names = names.filter(|it| it.starts_with(char::is_lowercase));
        names.any(|name| !tokens::names(body).any(|it| it == name) && is_wanted(name))
    })
}

/// The named functions that are inside no other. Empty if the file has no grammar or does not parse.
pub fn functions_in(path: &str, text: &str) -> Vec<Function> {
    let Some(language) = languages::of(path) else { return Vec::new() };
    let Ok(tree) = Tree::parse(language.grammar(), text) else { return Vec::new() };
    let all = tree.root().outermost(|it| language.is_function(it));
    let function = |&node: &Node| {
        let mut unused_parameters = unused(node);
        if !unused_parameters.is_empty() && has_given_signature(node, &all) {
            unused_parameters.clear();
        }
        Some(Function {
            name: function_name(node)?.to_owned(),
            line: node.lines().0,
            is_method: !node.indent().is_empty() || node.field("receiver").is_some(),
            is_empty: is_empty(node) && !has_given_signature(node, &[]),
            unused_parameters,
        })
    };
    all.iter().filter_map(function).collect()
}

fn is_empty(function: Node) -> bool {
    let is_idle = |it: &Node| among(it.text(), "pass ...") || it.text().starts_with("\"\"\"");
    let body = function.field("body").filter(|it| it.is("block statement_block"));
    body.is_some_and(|body| body.statements().iter().all(is_idle))
}

/// Whether some function in these lines may have an empty body.
pub fn may_have_empty_function(code: &str) -> bool {
    let lines = || code.lines().map(str::trim);
    lines().any(|it| {
        among(it, "pass ...") || it.ends_with(": pass") || (it.ends_with(" {}") && it.contains(')'))
    }) || lines().zip(lines().skip(1)).any(|(one, next)| one.ends_with('{') && next == "}")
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
