//! How Go, Java and Rust turn tests off.

use crate::parse::code::syntax::assertion::{Marker, Skips};
use crate::parse::code::syntax::go::Go;
use crate::parse::code::syntax::java::Java;
use crate::parse::code::syntax::outline::notes_of;
use crate::parse::code::syntax::rust::Rust;
use crate::parse::code::syntax::tree::{Node, among};

impl Skips for Go {
    fn markers(&self, node: Node) -> Vec<Marker> {
        if node.is("source_file") {
            let parts = node.parts().into_iter();
            let constraints = parts.filter_map(|it| it.text().strip_prefix("//go:build "));
            return constraints.map(|it| Marker::skip(it.trim() == "ignore")).collect();
        }
        let calls = |node: Node, names| node.callee().is_some_and(|it| among(it.1, names));
        let mut statements = node.field("body").map(Node::statements).unwrap_or_default();
        statements.retain(|it| !it.first().is_some_and(|it| calls(it, "Parallel")));
        let skips = |it: &Node| it.descendants().any(|it| calls(it, "Skip Skipf SkipNow"));
        let is_certain =
            |at| at == 0 && statements[0].first().is_some_and(|it| calls(it, "Skip Skipf SkipNow"));
        Vec::from_iter(statements.iter().position(skips).map(|at| Marker::skip(is_certain(at))))
    }
}

impl Skips for Java {
    fn markers(&self, node: Node) -> Vec<Marker> {
        let marker = |annotation: Node| match annotation.field("name")?.names().last()? {
            "Disabled" | "Ignore" => Some(Marker::Skip),
            "Test" => annotation.spelling().contains("enabled = false").then_some(Marker::Skip),
            other => (other.starts_with("Disabled") || other.starts_with("Enabled"))
                .then_some(Marker::Conditional),
        };
        let annotations = node.child("modifiers").map(Node::children).unwrap_or_default();
        annotations.into_iter().filter_map(marker).chain(assumption(node)).collect()
    }
}

/// The marker for a method that starts with an assumption.
fn assumption(method: Node) -> Option<Marker> {
    let call = method.field("body")?.first()?.first()?;
    let never = match call.callee()?.1 {
        "assumeTrue" => "false",
        "assumeFalse" => "true",
        _ => return None,
    };
    Some(Marker::skip(call.arguments().first()?.text() == never))
}

impl Skips for Rust {
    fn markers(&self, node: Node) -> Vec<Marker> {
        let mut items = node.children();
        items.retain(|it| it.is("inner_attribute_item"));
        if node.is("function_item mod_item") {
            items.extend(notes_of(node));
        }
        let marker = |item: Node| {
            let attribute = item.child("attribute")?;
            let arguments = attribute.field("arguments");
            let condition: String = arguments.into_iter().flat_map(Node::tokens).collect();
            match attribute.first()?.text() {
                "ignore" => Some(Marker::Skip),
                "cfg" if condition == "(test)" => None,
                "cfg" => Some(Marker::skip(among(&condition, "(any()) (false) (FALSE)"))),
                "cfg_attr" => {
                    arguments?.names().any(|it| it == "ignore").then_some(Marker::Conditional)
                }
                _ => None,
            }
        };
        items.into_iter().filter_map(marker).collect()
    }
}
