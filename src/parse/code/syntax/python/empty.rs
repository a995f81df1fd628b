//! Empty bodies for Python functions.

use super::super::tree::{Edit, Node, among};
use super::decorators;

pub fn edit(function: Node) -> Option<Edit> {
    let body = function.field("body")?;
    if function.is("lambda") {
        return Some(Edit::replace(body, "None"));
    }
    // A module's `__getattr__` is how it gives names lazily.
    if function.get("name") == "__getattr__" && function.indent().is_empty() {
        return None;
    }
    let first = body.children().into_iter().find(|it| Some(*it) != body.docstring())?;
    let is_on_own_line = first.lines().0 > function.field("parameters")?.lines().1
        && first.indent().len() > function.indent().len();
    let joint = if is_on_own_line { format!("\n{}", first.indent()) } else { "; ".to_owned() };
    Some(Edit(first.start()..body.end(), statements(function, body).join(&joint)))
}

fn statements(function: Node, body: Node) -> Vec<String> {
    let name = function.get("name");
    let own = body.outermost(|it| it.is("function_definition lambda yield"));
    if own.iter().any(|it| it.is("yield")) {
        // A context manager, a fixture or a dependency must yield once.
        let once = decorators(function)
            .iter()
            .any(|it| among(it, "contextmanager asynccontextmanager fixture"))
            || body.child("try_statement").is_some_and(|it| it.child("finally_clause").is_some());
        return if once { vec!["yield".into()] } else { vec!["return".into(), "yield".into()] };
    }
    if name == "__init__" {
        return constructor(body);
    }
    let special = match name {
        "__enter__" | "__aenter__" | "__aiter__" | "__iadd__" => "return self",
        "__iter__" | "__await__" | "__reversed__" => "return iter(())",
        "__next__" => "raise StopIteration",
        "__anext__" => "raise StopAsyncIteration",
        "__len__" | "__hash__" | "__int__" | "__index__" => "return 0",
        "__float__" => "return 0.0",
        "__bool__" | "__contains__" => "return False",
        "__str__" | "__repr__" | "__format__" | "__fspath__" => "return ''",
        "__new__" => "return object.__new__(cls)",
        "__dir__" => "return []",
        _ => {
            return vec![format!(
                "return {}",
                wrapper(function, body).unwrap_or_else(|| zero(function.get("return_type")))
            )];
        }
    };
    vec![special.to_owned()]
}

/// The base class is still set up, and each attribute is still there.
fn constructor(body: Node) -> Vec<String> {
    let mut statements = Vec::new();
    let mut has_locals = false;
    for node in body.all("assignment call") {
        let target = node.field("left");
        has_locals |= target.is_some_and(Node::is_name);
        if target.is_some_and(|it| it.get("object") == "self") {
            let value = node.get("right");
            statements.push(format!(
                "{} = {}",
                node.get("left"),
                if among(value, "[] {} set() 0 False") { value } else { "None" }
            ));
        } else if node.get("function").ends_with(".__init__") && !has_locals {
            statements.push(node.without_messages());
        }
    }
    statements.push("pass".to_owned());
    statements
}

/// What stands in for a decorator, so that what it decorates can still be called.
fn wrapper<'a>(function: Node<'a>, body: Node<'a>) -> Option<&'a str> {
    let result = body.child("return_statement")?.first()?.text();
    let subject = function
        .field("parameters")?
        .children()
        .into_iter()
        .filter_map(|it| it.names().next())
        .find(|it| !among(it, "self cls"));
    let definitions = body.outermost(|it| it.is("function_definition"));
    let Some(inner) = definitions.into_iter().find(|it| it.get("name") == result) else {
        return subject.filter(|it| *it == result && among(it, "f fn func function klass"));
    };
    let takes_function = inner
        .field("body")
        .and_then(|it| it.child("return_statement")?.first())
        .is_some_and(|result| {
            result.is_name()
                && (inner.all("function_definition").any(|it| it.get("name") == result.text())
                    || inner
                        .field("parameters")
                        .is_some_and(|it| it.names().next() == Some(result.text())))
        });
    match subject {
        _ if takes_function => Some("lambda function: function"),
        Some(subject) if inner.all("call").any(|it| it.get("function") == subject) => Some(subject),
        _ => Some("lambda *args, **kwargs: None"),
    }
}

fn zero(annotation: &str) -> &'static str {
    let name = annotation.split('[').next().unwrap_or_default();
    match name.trim_start_matches("typing.").to_lowercase().as_str() {
        _ if annotation.ends_with("None") => "None",
        "int" => "0",
        "float" => "0.0",
        "bool" => "False",
        "str" => "''",
        "bytes" => "b''",
        "list" | "sequence" | "iterable" => "[]",
        "iterator" => "iter(())",
        "dict" | "mapping" => "{}",
        "set" => "set()",
        "tuple" => tuple(annotation),
        _ => "None",
    }
}

/// A tuple of the declared length, so that it can be unpacked.
fn tuple(annotation: &str) -> &'static str {
    let mut depth = 0;
    let commas = annotation.chars().filter(|it| {
        depth += i32::from(*it == '[') - i32::from(*it == ']');
        *it == ',' && depth == 1
    });
    match commas.count() {
        _ if annotation.ends_with("...]") => "()",
        1 => "None, None",
        2 => "None, None, None",
        3 => "None, None, None, None",
        _ => "()",
    }
}
