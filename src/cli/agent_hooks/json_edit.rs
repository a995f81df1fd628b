//! Small edits to a JSON document that keep its formatting and its comments.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject};

pub fn string(object: &CstObject, key: &str) -> Option<String> {
    let value = object.get(key)?.value()?;
    value.as_string_lit().map_or(Some(value.to_string()), |text| text.decoded_value().ok())
}

pub fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

pub fn objects(parent: &CstObject, key: &str) -> Vec<CstObject> {
    let elements = parent.array_value(key).map(|list| list.elements()).unwrap_or_default();
    elements.iter().filter_map(CstNode::as_object).collect()
}

/// Removes `key` if nothing is left in its value.
pub fn prune(parent: &CstObject, key: &str) {
    let Some(property) = parent.get(key) else { return };
    if property.value().is_some_and(|value| value.children_exclude_trivia_and_tokens().is_empty()) {
        property.remove();
    }
}
