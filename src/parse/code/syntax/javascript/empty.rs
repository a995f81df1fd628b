//! Empty bodies for JavaScript and TypeScript functions.

use super::super::tree::{Edit, Node};
use super::{FUNCTIONS, Script};

pub fn has_jsx(node: Node) -> bool {
    node.all("jsx_element jsx_self_closing_element").next().is_some()
}

pub fn edits(script: &Script, function: Node, body: Node) -> Vec<Edit> {
    let statement = if function.get("name") == "constructor" {
        call_to_super(body)
    } else if function.has("*") || function.has("set") {
        String::new()
    } else {
        format!("return {};", result(script, function, body))
    };
    vec![Edit::replace(body, format!("{{ {statement} }}"))]
}

fn call_to_super(body: Node) -> String {
    match body.all("call_expression").find(|it| it.get("function") == "super") {
        Some(call) if body.first().is_some_and(|it| it.start() == call.start()) => {
            format!("{};", call.without_messages())
        }
        // Its arguments may be variables that are gone.
        Some(_) => "super(...arguments);".to_owned(),
        None => String::new(),
    }
}

fn result(script: &Script, function: Node, body: Node) -> String {
    let declared = function.field("return_type").and_then(Node::first);
    let promised = declared
        .filter(|it| it.get("name") == "Promise")
        .and_then(|it| it.field("type_arguments")?.first());
    let last = returned(body);
    let value = match (promised.or(declared).and_then(zero), last) {
        _ if has_jsx(body) && last.is_none_or(|it| !it.is("object")) => "null".to_owned(),
        // What a factory makes has names too.
        (_, Some(object)) if !methods(object, body).is_empty() => {
            format!("{{ {} }}", stubs(&methods(object, body)))
        }
        (_, Some(inner)) if inner.is(FUNCTIONS) => "(() => {})".to_owned(),
        (Some(zero), _) => zero.to_owned(),
        (None, Some(object)) if object.is("object") => "{}".to_owned(),
        (None, _) => "undefined".to_owned(),
    };
    let makes_promise =
        promised.is_some() || last.is_some_and(|it| it.get("constructor") == "Promise");
    match makes_promise && !function.has("async") {
        true => script.untyped(&format!("Promise.resolve({value})"), "any"),
        false => script.untyped(&value, "any"),
    }
}

fn zero(of_type: Node) -> Option<&'static str> {
    Some(match (of_type.kind(), of_type.field("name").unwrap_or(of_type).text()) {
        (_, "string") => "''",
        (_, "number") => "0",
        (_, "boolean") | ("type_predicate", _) => "false",
        ("array_type" | "tuple_type" | "readonly_type", _) | (_, "Array" | "ReadonlyArray") => "[]",
        (_, "Map") => "new Map()",
        (_, "Set") => "new Set()",
        ("function_type", _) => "(() => {})",
        ("union_type", text) if text.split('|').any(|it| it.trim() == "null") => "null",
        ("type_identifier" | "generic_type" | "object_type", _) => "{}",
        _ => return None,
    })
}

/// What a body gives back at its end.
fn returned(body: Node) -> Option<Node> {
    let mut value = match body.is("statement_block") {
        true => body.child("return_statement")?.first()?,
        false => body,
    };
    while value.is("parenthesized_expression as_expression satisfies_expression") {
        value = value.first()?;
    }
    Some(value)
}

/// The keys of an object that hold functions, written in place or declared in `body`.
fn methods<'a>(object: Node<'a>, body: Node<'a>) -> Vec<&'a str> {
    let is_function =
        |value: Node| value.is(FUNCTIONS) || value.get("function").ends_with("useCallback");
    let is_declared = |name: &str| {
        body.all("function_declaration variable_declarator")
            .any(|it| it.get("name") == name && is_function(it.field("value").unwrap_or(it)))
    };
    let key = |member: Node<'a>| match member.kind() {
        "method_definition" if !member.has("get") && !member.has("set") => member.field("name"),
        "pair" if member.field("value").is_some_and(is_function) => member.field("key"),
        "shorthand_property_identifier" if is_declared(member.text()) => Some(member),
        _ => None,
    };
    let members = if object.is("object") { object.children() } else { Vec::new() };
    members.into_iter().filter_map(key).filter(|it| it.is_name()).map(Node::text).collect()
}

fn stubs(names: &[&str]) -> String {
    names.iter().map(|name| format!("{name}() {{}}, ")).collect()
}

/// Adds to the object that an old factory or hook returns the methods that the work added.
pub fn new_methods(old: Node, new: Node) -> Option<Edit> {
    let (old_body, new_body) = (old.field("body")?, new.field("body")?);
    let object = returned(old_body).filter(|it| it.is("object"))?;
    let mut names = methods(returned(new_body)?, new_body);
    // Written first, they give way to any old member of the same name, such as one from a spread.
    names.retain(|name| !object.children().iter().any(|it| it.names().next() == Some(name)));
    Some(Edit::insert(object.start() + 1, stubs(&names)))
}
