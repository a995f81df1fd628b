//! Tests as pytest and unittest write them.

use super::{Python, decorators};
use crate::parse::code::syntax::assertion::{Check, Tests, condition};
use crate::parse::code::syntax::tree::{Node, among};

impl Tests for Python {
    fn test(&self, node: Node) -> Option<String> {
        let is_test = node.is("function_definition")
            && node.get("name").starts_with("test")
            && !decorators(node).contains(&"fixture")
            && !node.ancestors().any(|it| it.is("function_definition"));
        is_test.then(|| node.get("name").to_owned())
    }

    fn suite(&self, node: Node) -> Option<String> {
        node.is("class_definition").then(|| node.get("name").to_owned())
    }

    fn joint(&self) -> &'static str {
        "::"
    }

    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>> {
        if node.is("assert_statement") {
            return node.first().map(truth);
        }
        if node.is("raise_statement") {
            return node.text().starts_with("raise AssertionError").then_some(Check::Real);
        }
        let name = node.field("function").filter(|_| node.is("call"))?.names().last()?;
        let mut arguments = node.field("arguments")?.children();
        arguments.truncate(2);
        Some(match (name, &arguments[..]) {
            ("assertTrue", [value, ..]) => truth(*value),
            ("assertIsNotNone" | "assertIsInstance", [value, ..]) => Check::Exists(*value),
            // Failing on an import that fails shows only that a name exists.
            ("fail", _)
                if node
                    .ancestors()
                    .any(|it| it.is("except_clause") && it.text().contains("ImportError")) =>
            {
                Check::Hollow
            }
            ("raises" | "warns" | "fail", _) => Check::Real,
            _ if name.starts_with("assert_")
                || name.starts_with("assertRaises")
                || name == "assertLogs" =>
            {
                Check::Real
            }
            _ if name.starts_with("assert") => Check::Values(arguments),
            _ => return None,
        })
    }
}

fn truth(value: Node) -> Check {
    let callee = value.field("function").and_then(|it| it.names().last()).unwrap_or_default();
    let subject = value.field("arguments").and_then(Node::first);
    match (value.field("left"), value.field("right"), subject) {
        _ if among(
            callee,
            "callable isfunction isclass ismethod iscoroutinefunction issubclass",
        ) =>
        {
            Check::Hollow
        }
        (_, _, Some(subject)) if among(callee, "hasattr isinstance") => Check::Exists(subject),
        (_, Some(right), _) if value.has("or") && right.is("true") => Check::Hollow,
        (Some(left), Some(right), _) if value.is("boolean_operator") => match truth(left) {
            Check::Hollow | Check::Exists(_) => truth(right),
            _ => Check::Values(vec![value]),
        },
        _ if value.is("identifier") => Check::Exists(value),
        _ => condition(value),
    }
}
