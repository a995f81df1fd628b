//! The names of a function, of its parameters and of its variables.

use super::tree::{Node, among};

pub const BINDINGS: &str = "variable_declarator assignment assignment_expression let_declaration \
    short_var_declaration assignment_statement var_spec for_statement for_in_statement range_clause";

/// The name that a function has, or is assigned to.
pub fn function_name(function: Node<'_>) -> Option<&str> {
    function.field("body")?;
    let assigned = || {
        // It may be wrapped, as in `const save = useCallback(() => …)`.
        let parent = function.parent()?;
        let parent = if parent.is("arguments") { parent.parent()?.parent()? } else { parent };
        parent
            .field("name")
            .or(parent.field("key"))
            .or(parent.field("property"))
            .or_else(|| parent.field("left")?.field("property"))
    };
    // A handler goes by its route, as in `app.post('/refund', () => …)`.
    let route = || {
        let path = function.parent().filter(|it| it.is("arguments"))?.first()?;
        Some(path.text().trim_matches(['"', '\'', '`']))
            .filter(|it| path.is("string") && it.starts_with('/'))
    };
    function.field("name").or_else(assigned).map(Node::text).or_else(route)
}

pub fn parameters_of(function: Node<'_>) -> Vec<Node<'_>> {
    let is_type_or_default = |part: Node| {
        let others = ["type", "value", "right"].map(|field| part.parent()?.field(field));
        part.is("decorator modifiers") || others.contains(&Some(part))
    };
    let is_bound = |name: &Node| {
        let around = name.ancestors().take_while(|it| *it != function);
        !among(name.text(), "self cls")
            && ![*name].into_iter().chain(around).any(is_type_or_default)
    };
    let list = function.field("parameters").or(function.field("parameter"));
    let names =
        list.into_iter().flat_map(|it| it.all("identifier shorthand_property_identifier_pattern"));
    names.filter(is_bound).collect()
}

/// The variables that a function sets, other than by importing something.
pub fn variables_of(function: Node<'_>) -> Vec<&str> {
    let imports = |value: Node| value.tokens().any(|it| among(it, "require import importActual"));
    let own = function.all(BINDINGS).filter_map(binding).filter(|(_, value)| !imports(*value));
    own.flat_map(|(target, _)| target.names()).collect()
}

/// What one of [`BINDINGS`] sets, and to what.
pub fn binding(node: Node) -> Option<(Node, Node)> {
    let target = ["name", "left", "pattern"].iter().find_map(|it| node.field(it));
    target.zip(node.field("value").or(node.field("right")))
}
