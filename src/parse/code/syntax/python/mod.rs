//! Python.

mod cases;
mod empty;

use super::language::{Admission, Language, Parameter, Place};
use super::outline::{Item, Kind, Rank, items_in};
use super::tree::{Edit, Node, among};

/// Decorators that hand a function to a framework. That is behaviour, and an emptied validator or
/// middleware would break what worked before.
const REGISTRATIONS: &str = "get post put patch delete head options route api_route websocket \
    middleware exception_handler errorhandler before_request after_request teardown_request \
    on_event listens_for receiver register validator root_validator field_validator \
    model_validator field_serializer model_serializer validates computed_field";

/// Methods that every object has, or whose mere presence changes what old code does.
const INHERITED: &str = "__new__ __eq__ __ne__ __hash__ __repr__ __str__ __bool__ __format__ \
    __getattr__ __getattribute__ __setattr__ __delattr__ __getstate__ __setstate__ \
    __init_subclass__";

const IMPORTS: &str = "import_statement import_from_statement future_import_statement";

pub struct Python;

impl Language for Python {
    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn outline<'a>(&self, root: Node<'a>, _path: &str) -> Vec<Item<'a>> {
        items_in(root, statement)
    }

    fn is_function(&self, node: Node) -> bool {
        node.is("function_definition")
            || (node.is("lambda") && node.parent().is_some_and(|it| it.is("assignment")))
    }

    fn empty(&self, function: Node) -> Vec<Edit> {
        Vec::from_iter(empty::edit(function))
    }

    fn admit(&self, item: &Item, place: &Place) -> Admission {
        if let Some(class) = place.old_parent {
            let calls_super = item.node.all("attribute").any(|it| {
                it.get("object").starts_with("super(") && it.get("attribute") == item.name
            });
            let has_init = class.core.field("superclasses").is_some() || class.node != class.core;
            let overrides = calls_super
                || among(&item.name, INHERITED)
                || (item.name == "__init__" && has_init);
            if item.kind == Kind::Function && overrides {
                return Admission::Refused;
            }
            // Old code that builds the class does not know of the new field or parameters.
            if item.kind == Kind::Declaration && item.core.is("assignment") {
                return Admission::Last(vec![Edit::insert(item.node.end(), " = None")]);
            }
            if let Some(list) = item.core.field("parameters").filter(|_| item.name == "__init__") {
                return Admission::With(vec![Edit::replace(list, "(self, *args, **kwargs)")]);
            }
        }
        Admission::With(match item.kind {
            Kind::Function => dropped_decorators(item, place),
            Kind::Value => guard(item, place),
            _ => Vec::new(),
        })
    }

    fn blend(&self, old: &Item, new: &Item) -> Option<String> {
        let names = old.core.field("right").filter(|_| new.name == "__all__")?;
        Some(format!(
            "{}\n__all__ = list(dict.fromkeys([*__all__, *({})]))",
            new.text(),
            names.text()
        ))
    }

    fn is_compiled(&self) -> bool {
        false
    }

    fn parameters(&self, list: Node, old: Node) -> Vec<Parameter> {
        let mut by_keyword = false;
        let parameter = |node: Node| {
            let text = node.text();
            let is_mark = text.starts_with(['*', '/']);
            by_keyword |= text.starts_with('*');
            let name = node.names().next().unwrap_or(text);
            // The old body may use the name for something else, which a parameter would hide.
            let is_taken = old.field("body").is_some_and(|body| reads_outer(body, name));
            let unused = match node.field("value") {
                _ if is_mark => text.to_owned(),
                _ if is_taken => format!("{name}{HIDDEN}"),
                Some(default) if !default.text().starts_with("Depends(") => text.to_owned(),
                _ => format!("{name}=None"),
            };
            let positional = !is_mark && !by_keyword && !among(name, "self cls");
            Parameter {
                name: name.to_owned(),
                of_type: String::new(),
                text: text.to_owned(),
                unused,
                positional,
            }
        };
        list.children().into_iter().map(parameter).collect()
    }

    fn join_parameters(&self, mut texts: Vec<String>) -> String {
        // Once one parameter has a default, the rest need one.
        let by_position = texts.iter_mut().take_while(|it| !it.starts_with('*'));
        for text in by_position
            .skip_while(|it| !it.contains('='))
            .filter(|it| !it.contains('=') && *it != "/")
        {
            text.push_str("=None");
        }
        if texts.iter().any(|it| it.ends_with(HIDDEN))
            && !texts.iter().any(|it| it.starts_with("**"))
        {
            texts.push("**_unused".to_owned());
        }
        texts.join(", ")
    }

    fn argument(&self, _of_type: &str, _package: Option<&str>) -> String {
        "None".to_owned()
    }
}

/// Ends a new parameter that has had to give up its name.
const HIDDEN: &str = "_unused=None";

/// Whether a body reads a variable that it does not set.
fn reads_outer(body: Node, name: &str) -> bool {
    let is_label = |it: &Node| {
        it.parent()
            .is_some_and(|parent| parent.field("attribute").or(parent.field("name")) == Some(*it))
    };
    let is_set = body.all("assignment").any(|it| it.get("left") == name);
    let is_global = body.all("global_statement").any(|it| it.names().any(|it| it == name));
    is_global || (!is_set && body.all("identifier").any(|it| it.text() == name && !is_label(&it)))
}

fn statement(node: Node) -> Vec<Item> {
    let core = node.field("definition").unwrap_or(node);
    let name = core.get("name");
    vec![match core.kind() {
        _ if core.is(IMPORTS) => return imports(node),
        "function_definition" => {
            let roles =
                decorators(core).into_iter().filter(|it| among(it, "setter deleter overload"));
            Item::new(Kind::Function, name, node)
                .around(core)
                .keyed(roles.chain([name]).collect::<Vec<_>>().join(" "))
        }
        "class_definition" => {
            let colon = core.parts().into_iter().find(|it| it.kind() == ":");
            let members = core.field("body").map(|it| items_in(it, statement)).unwrap_or_default();
            Item {
                members,
                inside: colon.map(|it| it.end()..node.end()),
                ..Item::new(Kind::Group, name, node).around(core)
            }
        }
        "expression_statement" => expression(node),
        "pass_statement" => Item::unnamed(Kind::Description, node),
        "type_alias_statement" => Item::new(Kind::Description, node.get("left"), node),
        "if_statement" | "try_statement" | "with_statement"
            if !node.get("condition").contains("__name__") =>
        {
            compound(node)
        }
        _ => Item::unnamed(Kind::Statement, node),
    }]
}

fn imports(node: Node) -> Vec<Item> {
    let names = node.fields("name");
    let Some(first) = names.first() else { return vec![Item::unnamed(Kind::Import, node)] };
    let head = node.parts().into_iter().take_while(|it| it != first && it.kind() != "(");
    let head = head.map(Node::text).collect::<Vec<_>>().join(" ");
    let piece = |it: &Node| {
        (it.field("alias").unwrap_or(*it).text().to_owned(), format!("{head} {}", it.text()))
    };
    let rank = if node.is("future_import_statement") { Rank::Early } else { Rank::Anywhere };
    Item::pieces(Kind::Import, node, names.iter().map(piece).collect())
        .into_iter()
        .map(|it| it.ranked(rank))
        .collect()
}

fn expression(node: Node) -> Item {
    let core = node.first().unwrap_or(node);
    let target = core.field("left");
    let is_first = || node.parent().and_then(Node::first) == Some(node);
    match core.kind() {
        "string" if is_first() => {
            Item::new(Kind::Description, "", node).keyed("__doc__").ranked(Rank::First)
        }
        "assignment" if core.get("left") == "__all__" => {
            Item::new(Kind::Description, "__all__", node).around(core)
        }
        "assignment" if target.is_some_and(|it| it.all("attribute subscript").next().is_none()) => {
            let kind = if core.field("right").is_some() { Kind::Value } else { Kind::Declaration };
            Item::of_names(kind, target.into_iter().flat_map(Node::names).collect(), node)
                .around(core)
        }
        "string" | "ellipsis" => Item::unnamed(Kind::Description, node),
        // Imports and models need these in order to load.
        _ if ["__all__", "sys.path."].iter().any(|it| node.text().starts_with(it))
            || node.text().ends_with(".model_rebuild()") =>
        {
            Item::unnamed(Kind::Description, node)
        }
        _ => Item::unnamed(Kind::Statement, node),
    }
}

/// An `if` or a `try`, which may be there to give names.
fn compound(node: Node) -> Item {
    let parts = node
        .outermost(|it| it.is("function_definition class_definition assignment") || it.is(IMPORTS));
    if parts.iter().any(|it| it.is(IMPORTS)) || node.text().contains("sys.path.") {
        return Item::unnamed(Kind::Import, node);
    }
    let targets = parts.iter().filter_map(|it| it.field("name").or(it.field("left")));
    let names: Vec<&str> = targets.filter(|it| it.is_name()).map(Node::text).collect();
    Item::of_names(if names.is_empty() { Kind::Statement } else { Kind::Value }, names, node)
}

/// The last name of each decorator on a function or class.
fn decorators(definition: Node<'_>) -> Vec<&str> {
    decorator_nodes(definition).into_iter().filter_map(|it| callee(it)?.names().last()).collect()
}

fn decorator_nodes(definition: Node) -> Vec<Node> {
    let mut nodes = definition
        .parent()
        .filter(|it| it.is("decorated_definition"))
        .map(Node::children)
        .unwrap_or_default();
    nodes.retain(|it| it.is("decorator"));
    nodes
}

fn callee(decorator: Node) -> Option<Node> {
    decorator.first().map(|it| it.field("function").unwrap_or(it))
}

fn dropped_decorators(item: &Item, place: &Place) -> Vec<Edit> {
    let is_emptied = |name: &str| place.new_names.functions.contains(name);
    // As in `app = create_app()`, which leaves `app` with no methods.
    let comes_from_emptied = |name: &str| {
        let statements = item.node.ancestors().last().map(Node::children).unwrap_or_default();
        statements.into_iter().filter_map(Node::first).any(|it| {
            it.get("left") == name
                && it.field("right").is_some_and(|it| is_emptied(it.get("function")))
        })
    };
    let goes = |decorator: &Node| {
        let names: Vec<&str> = callee(*decorator).into_iter().flat_map(Node::names).collect();
        names.last().is_some_and(|it| among(it, REGISTRATIONS) || is_emptied(it))
            || names.first().is_some_and(|it| comes_from_emptied(it))
    };
    let removal = |it: Node| {
        let rest = it.slice(it.end()..item.node.end());
        Edit(it.start()..it.end() + rest.len() - rest.trim_start().len(), String::new())
    };
    decorator_nodes(item.core).into_iter().filter(goes).map(removal).collect()
}

/// Keeps an assignment that depends on emptied code from raising when its module is imported.
fn guard(item: &Item, place: &Place) -> Vec<Edit> {
    let uses_new_name = |value: Node| {
        !value.is("identifier lambda")
            && value.all("identifier").any(|it| place.new_names.all.contains(it.text()))
    };
    if place.parent.is_some() || !item.core.field("right").is_some_and(uses_new_name) {
        return Vec::new();
    }
    let fallback = format!("\nexcept Exception: {} = None", item.keys.join(" = "));
    vec![Edit::insert(item.node.start(), "try: "), Edit::insert(item.node.end(), fallback)]
}
