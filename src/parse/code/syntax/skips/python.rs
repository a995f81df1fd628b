//! How pytest and unittest turn tests off.

use crate::parse::code::syntax::assertion::{Marker, Skips};
use crate::parse::code::syntax::python::Python;
use crate::parse::code::syntax::tree::{Node, among};

impl Skips for Python {
    fn markers(&self, node: Node) -> Vec<Marker> {
        match node.kind() {
            "decorated_definition" => {
                let decorators = node.children().into_iter().filter(|it| it.is("decorator"));
                decorators.filter_map(|it| mark(it.first()?)).collect()
            }
            "function_definition" => Vec::from_iter(skip_in_body(node)),
            "module" => node.statements().into_iter().flat_map(scope_markers).collect(),
            "class_definition" => {
                let statements = node.field("body").map(Node::statements).unwrap_or_default();
                statements.into_iter().flat_map(scope_markers).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// What a statement of a module or a class says about all the tests there.
fn scope_markers(statement: Node) -> Vec<Marker> {
    let statement = statement.field("definition").unwrap_or(statement);
    if statement.is("function_definition class_definition") {
        let is_setup = among(statement.get("name"), "setUp setUpClass setup_method setup_class");
        return Vec::from_iter(is_setup.then(|| skip_in_body(statement)).flatten());
    }
    let markers = |node: Node| match (node.get("left"), node.field("right")) {
        ("pytestmark", Some(marks)) if marks.is("list tuple") => {
            marks.children().into_iter().filter_map(mark).collect()
        }
        ("pytestmark", Some(only)) => Vec::from_iter(mark(only)),
        ("__test__", Some(value)) if value.is("false") => vec![Marker::Skip],
        _ if is_skip(node) => vec![Marker::Skip],
        _ if node.is_name() && node.text() == "importorskip" => vec![Marker::Conditional],
        _ => Vec::new(),
    };
    let is_certain = statement.is("expression_statement raise_statement");
    let markers = statement.descendants().flat_map(markers);
    markers.map(|it| Marker::skip(is_certain && it == Marker::Skip)).collect()
}

/// What a decorator or a pytest mark means.
fn mark(mark: Node) -> Option<Marker> {
    let first = mark.arguments().first().copied();
    match mark.field("function").unwrap_or(mark).names().last()? {
        "skip" | "expectedFailure" => Some(Marker::Skip),
        "skipif" | "skipIf" => Some(Marker::skip(first.is_some_and(|it| it.is("true")))),
        "skipUnless" => Some(Marker::skip(first.is_some_and(|it| it.is("false")))),
        "xfail" => Some(Marker::skip(
            first.is_none_or(|it| it.is("keyword_argument") && it.get("name") != "condition"),
        )),
        _ => None,
    }
}

fn is_skip(node: Node) -> bool {
    match node.callee() {
        Some(("" | "pytest", "skip" | "xfail") | (_, "skipTest")) => true,
        _ => node.is("raise_statement") && node.names().any(|it| it == "SkipTest"),
    }
}

fn skip_in_body(function: Node) -> Option<Marker> {
    let statements = function.field("body")?.statements();
    let position = statements.iter().position(|it| it.descendants().any(is_skip))?;
    Some(Marker::skip(position == 0 && statements[0].is("expression_statement raise_statement")))
}
