//! The items of a JavaScript or TypeScript file.

use super::super::outline::{Item, Kind, Rank, items_in};
use super::super::tree::Node;
use super::FUNCTIONS;

pub fn statements(root: Node) -> Vec<Item> {
    items_in(root, |node| match node.kind() {
        "import_statement" => imports(node),
        "export_statement" => exports(node),
        "expression_statement" => vec![expression(node)],
        _ => required(node).unwrap_or_else(|| vec![declaration(node, node)]),
    })
}

/// Whether the item is the object through which a module gives its names.
pub fn is_export_list(item: &Item) -> bool {
    item.name == "module.exports"
}

fn imports(node: Node) -> Vec<Item> {
    let (Some(clause), Some(source)) = (node.child("import_clause"), node.field("source")) else {
        let kind = if node.child("import_require_clause").is_some() {
            Kind::Import
        } else {
            Kind::Statement
        };
        return vec![Item::unnamed(kind, node)];
    };
    let keyword = if node.has("type") { "import type" } else { "import" };
    let from = node.slice(source.start()..node.end()).trim_end_matches(';');
    let piece = |it: Node| {
        let what = if it.is("import_specifier") {
            format!("{{ {} }}", it.text())
        } else {
            it.text().to_owned()
        };
        (it.names().last().unwrap_or_default().to_owned(), format!("{keyword} {what} from {from};"))
    };
    let names = clause.outermost(|it| it.is("import_specifier namespace_import identifier"));
    Item::pieces(Kind::Import, node, names.into_iter().map(piece).collect())
}

/// `const { a, b } = require('c')`, as an import of each name.
fn required(node: Node) -> Option<Vec<Item>> {
    let [declarator] = node.children()[..] else { return None };
    let (pattern, value) = (declarator.field("name")?, declarator.field("value")?);
    let keyword = node.tokens().next()?;
    let piece = |it: Node| {
        let name = it.names().last().unwrap_or_default();
        (name.to_owned(), format!("{keyword} {{ {} }} = {};", it.text(), value.text()))
    };
    (pattern.is("object_pattern") && value.get("function") == "require").then(|| {
        Item::pieces(Kind::Import, node, pattern.children().into_iter().map(piece).collect())
    })
}

fn exports(node: Node) -> Vec<Item> {
    if let Some(inner) = node.field("declaration") {
        return vec![declaration(node, inner)];
    }
    if let Some(inner) = node.field("value") {
        return vec![value("default", node, inner)];
    }
    let Some(clause) = node.child("export_clause").filter(|it| it.first().is_some()) else {
        return vec![Item::unnamed(Kind::Import, node)];
    };
    let piece = |it: Node| {
        let (head, tail) =
            (node.slice(node.start()..clause.start()), node.slice(clause.end()..node.end()));
        let name = it.field("alias").map_or(it.get("name"), Node::text);
        (
            format!("export {name}"),
            format!("{head}{{ {} }}{};", it.text(), tail.trim_end_matches(';')),
        )
    };
    Item::pieces(Kind::Import, node, clause.children().into_iter().map(piece).collect())
}

fn declaration<'a>(node: Node<'a>, core: Node<'a>) -> Item<'a> {
    let name = core.get("name");
    match core.kind() {
        _ if core.is(FUNCTIONS) => value(name, node, core),
        "class_declaration" | "abstract_class_declaration" => value(name, node, core),
        "lexical_declaration" | "variable_declaration" => variables(node, core),
        "interface_declaration" | "type_alias_declaration" => {
            let mut item = Item::new(Kind::Description, name, node);
            // The second key finds an import that the type has replaced, or the reverse.
            item.keys.insert(0, format!("type {name}"));
            item
        }
        "enum_declaration" => {
            let item = Item::new(Kind::Group, name, node).around(core);
            let Some(body) = core.field("body") else { return item };
            let member = |it: Node<'a>| {
                vec![
                    Item::new(Kind::Declaration, it.field("name").unwrap_or(it).text(), it)
                        .ending(","),
                ]
            };
            item.holding(body, items_in(body, member))
        }
        "internal_module" | "module" => {
            Item::new(Kind::Declaration, name, node).keyed(format!("namespace {name}"))
        }
        "function_signature" | "ambient_declaration" | "import_alias" => {
            Item::unnamed(Kind::Description, node)
        }
        _ => Item::unnamed(Kind::Statement, node),
    }
}

fn variables<'a>(node: Node<'a>, core: Node<'a>) -> Item<'a> {
    let declarators = core.children();
    let patterns = declarators.iter().filter_map(|it| it.field("name"));
    let names = patterns.flat_map(|it| it.all("identifier shorthand_property_identifier_pattern"));
    let names: Vec<&str> = names.map(Node::text).collect();
    match (&names[..], declarators.first().and_then(|it| it.field("value"))) {
        ([name], Some(initialiser)) => value(name, node, initialiser),
        (_, initialiser) => {
            Item::of_names(Kind::Value, names, node).around(initialiser.unwrap_or(node))
        }
    }
}

fn expression(node: Node) -> Item {
    let Some(inner) = node.first() else { return Item::unnamed(Kind::Statement, node) };
    let target = inner.get("left");
    match inner.field("right").filter(|_| inner.is("assignment_expression")) {
        Some(right) if target == "module.exports" => value(target, node, right),
        Some(right)
            if target.starts_with("exports.")
                || target.starts_with("module.exports.")
                || target.contains(".prototype.") =>
        {
            value(target.rsplit('.').next().unwrap_or(target), node, right)
                .keyed(target.trim_start_matches("module."))
        }
        Some(right) if right.is(FUNCTIONS) && target.contains('.') && !target.contains(".on") => {
            value(target, node, right)
        }
        _ if inner.is("string") => Item::unnamed(Kind::Description, node).ranked(Rank::First),
        _ if inner.is("internal_module") => declaration(node, inner),
        _ => Item::unnamed(Kind::Statement, node),
    }
}

/// A name that is given to a function, a class, an object or anything else.
fn value<'a>(name: &str, node: Node<'a>, written: Node<'a>) -> Item<'a> {
    let mut core = written;
    while let Some(inner) = unwrapped(core) {
        core = inner;
    }
    let item = |kind| Item::new(kind, name, node).around(core);
    match core.field("body") {
        _ if core.is(FUNCTIONS) => item(Kind::Function),
        Some(body) if body.is("class_body") => {
            item(Kind::Group).holding(body, items_in(body, |it| vec![member(it)]))
        }
        _ if core.is("object") => {
            item(Kind::Value).holding(core, items_in(core, |it| vec![member(it).ending(",")]))
        }
        // `as const` must stay on its literal, so a guard goes around both.
        _ => item(Kind::Value).around(written),
    }
}

/// What is inside brackets, a cast, `Object.freeze`, or a store's `create((set) => ({ … }))`.
fn unwrapped(node: Node) -> Option<Node> {
    if node.is("parenthesized_expression as_expression satisfies_expression") {
        return node.first();
    }
    let mut inner = node;
    while inner.is("call_expression") {
        inner = inner.field("arguments")?.first()?;
    }
    match inner.field("body").filter(|it| it.is("parenthesized_expression")) {
        Some(body) if inner != node && !node.get("function").contains('.') => {
            body.first().filter(|it| it.is("object"))
        }
        _ => (node.get("function") == "Object.freeze").then_some(inner),
    }
}

/// A member of a class or of an object.
fn member(node: Node) -> Item {
    let name = ["name", "key", "property"].iter().find_map(|it| node.field(it)).map(Node::text);
    let name = name.unwrap_or(node.text()).trim_matches(['"', '\'']);
    let item = match node.kind() {
        "method_definition" => value(name, node, node),
        "class_static_block" => return Item::unnamed(Kind::Statement, node),
        "spread_element" => return Item::unnamed(Kind::Declaration, node),
        "method_signature" | "index_signature" => {
            return Item::unnamed(Kind::Description, node).ending(";");
        }
        "abstract_method_signature" => Item::new(Kind::Function, name, node).ending(";"),
        _ => node
            .field("value")
            .map_or(Item::new(Kind::Declaration, name, node), |it| value(name, node, it))
            .ending(";"),
    };
    let marks: String = ["static", "get", "set"].into_iter().filter(|it| node.has(it)).collect();
    item.keyed(format!("{marks} {name}"))
}
