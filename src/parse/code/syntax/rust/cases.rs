//! `#[test]` and the attributes that stand in for it.

use super::{Rust, attributes, makes_test};
use crate::parse::code::syntax::assertion::{Check, Tests};
use crate::parse::code::syntax::tree::{Node, among};

impl Tests for Rust {
    fn test(&self, node: Node) -> Option<String> {
        (node.is("function_item") && attributes(node).iter().any(makes_test))
            .then(|| node.get("name").to_owned())
    }

    fn suite(&self, node: Node) -> Option<String> {
        node.is("mod_item").then(|| node.get("name").to_owned())
    }

    fn joint(&self) -> &'static str {
        "::"
    }

    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>> {
        match node.kind() {
            "function_item" => attributes(node)
                .iter()
                .any(|it| it.text().starts_with("should_panic"))
                .then_some(Check::Real),
            // The last four are assert_cmd's.
            "field_identifier" if node.parent()?.parent()?.is("call_expression") => {
                let is_assert_cmd = among(node.text(), "success failure stdout stderr")
                    && node.parent()?.text().contains(".assert()");
                (is_assert_cmd || among(node.text(), "unwrap_err expect_err"))
                    .then_some(Check::Real)
            }
            "macro_invocation" => {
                let name = node.field("macro")?.names().last()?;
                let arguments = node.child("token_tree")?;
                match arguments.children()[..] {
                    _ if among(name, "panic unreachable") => Some(Check::Real),
                    _ if !name.contains("assert") => None,
                    [one, other] if name == "assert_eq" && arguments.parts().len() == 5 => {
                        Some(Check::Values(vec![one, other]))
                    }
                    _ => Some(Check::Values(vec![arguments])),
                }
            }
            // Inside a macro's own definition there are only tokens.
            "macro_definition" => {
                node.names().any(|it| it.starts_with("assert")).then_some(Check::Real)
            }
            _ => None,
        }
    }
}
