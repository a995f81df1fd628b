//! JavaScript and TypeScript, with or without JSX.

mod cases;
mod empty;
mod outline;
mod skips;

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::language::{Admission, Draft, Drafts, Language, Parameter, Place};
use super::outline::{Item, Kind};
use super::tree::{Edit, Node, among, edited};

const FUNCTIONS: &str = "function_declaration generator_function_declaration function_expression \
    generator_function arrow_function method_definition";

/// Methods whose callback is part of how a value is spelled, and not behaviour to be called later.
const BUILDERS: &str =
    "map flatMap filter reduce sort find from forEach refine transform preprocess lazy";

/// Expressions that throw when they are given `undefined`.
const CAN_THROW: &str = "call_expression new_expression member_expression subscript_expression \
    spread_element";

#[derive(PartialEq)]
pub enum Script {
    Plain,
    Typed,
    TypedJsx,
}

impl Script {
    /// A value that TypeScript accepts for any type.
    fn untyped(&self, value: &str, cast: &str) -> String {
        if *self == Self::Plain { value.to_owned() } else { format!("{value} as {cast}") }
    }

    /// Keeps an initialiser that depends on emptied code from throwing when its file is loaded.
    fn guard(&self, item: &Item, place: &Place) -> Vec<Edit> {
        let value = item.core;
        let acts = value.all(CAN_THROW).next().is_some();
        let uses_new_name =
            value.names().any(|it| it != item.name && place.new_names.all.contains(it));
        let is_pattern = value
            .parent()
            .and_then(|it| it.field("name"))
            .is_some_and(|it| it.is("object_pattern array_pattern"));
        let empties = value.descendants().any(|it| self.is_function(it));
        if value == item.node || !((acts || is_pattern) && (uses_new_name || empties)) {
            return Vec::new();
        }
        let awaits = value
            .outermost(|it| it.is(FUNCTIONS) || it.is("await_expression"))
            .iter()
            .any(|it| it.is("await_expression"));
        let fallback = self.untyped(if is_pattern { "[]" } else { "undefined" }, "never");
        let start = if awaits { "await (async " } else { "(" };
        let otherwise = if is_pattern { format!(" ?? ({fallback})") } else { String::new() };
        vec![
            Edit::insert(value.start(), format!("{start}() => {{ try {{ return (")),
            Edit::insert(
                value.end(),
                format!("){otherwise}; }} catch {{ return {fallback}; }} }})()"),
            ),
        ]
    }
}

impl Language for Script {
    fn grammar(&self) -> tree_sitter::Language {
        match self {
            Self::Plain => tree_sitter_javascript::LANGUAGE.into(),
            Self::Typed => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::TypedJsx => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }

    fn outline<'a>(&self, root: Node<'a>, _path: &str) -> Vec<Item<'a>> {
        outline::statements(root)
    }

    fn is_function(&self, node: Node) -> bool {
        if !node.is(FUNCTIONS) {
            return false;
        }
        let Some(call) = node.parent().filter(|it| it.is("arguments")).and_then(Node::parent)
        else {
            return true;
        };
        // `(set) => ({ … })` and `() => users.id` describe a value. `memo(() => <p />)` is a
        // component.
        let does_work =
            node.field("body").is_some_and(|it| it.is("statement_block") || empty::has_jsx(it));
        let method = call.field("function").map_or("", |it| it.get("property"));
        (does_work || node.has("async") || among(method, "query mutation"))
            && !among(method, BUILDERS)
    }

    fn empty(&self, function: Node) -> Vec<Edit> {
        function.field("body").map(|body| empty::edits(self, function, body)).unwrap_or_default()
    }

    fn admit(&self, item: &Item, place: &Place) -> Admission {
        if let Some(parent) = place.old_parent {
            let calls_super = item
                .node
                .all("member_expression")
                .any(|it| it.get("object") == "super" && it.get("property") == item.name);
            let inherits = parent
                .core
                .child("class_heritage")
                .is_some_and(|it| it.text().starts_with("extends"));
            let overrides = calls_super
                || item.node.child("override_modifier").is_some()
                || (inherits && item.name == "constructor");
            // A new entry in an old table is a change to that table's value.
            let is_entry = parent.core.is("object")
                && item.kind != Kind::Function
                && !outline::is_export_list(parent)
                && !place.new_names.functions.contains(item.core.text())
                && !item.core.all(FUNCTIONS).any(|it| self.is_function(it));
            if is_entry || (overrides && !place.new_names.in_interfaces.contains(&item.name)) {
                return Admission::Refused;
            }
        }
        Admission::With(if item.kind == Kind::Value { self.guard(item, place) } else { Vec::new() })
    }

    fn blend(&self, old: &Item, new: &Item) -> Option<String> {
        let edit =
            if old.name == "module.exports" && new.core.is("object") && old.core.is("identifier") {
                let mut names = new.core.children();
                names.retain(|it| it.is("shorthand_property_identifier"));
                let names: Vec<_> = names.into_iter().map(Node::text).collect();
                Edit::replace(
                    old.core,
                    format!("Object.assign({}, {{ {} }})", old.core.text(), names.join(", ")),
                )
            } else {
                empty::new_methods(old.core, new.core)?
            };
        Some(edited(old.node.source, old.node.range(), vec![edit]))
    }

    fn visibility(&self, item: &Item) -> Option<(Range<usize>, u8)> {
        let start = item.node.start();
        match item.node.field("declaration") {
            _ if item.piece.is_some() || item.node.child("decorator").is_some() => None,
            Some(declaration) => Some((start..declaration.start(), 1)),
            None => item.node.kind().ends_with("declaration").then_some((start..start, 0)),
        }
    }

    fn is_compiled(&self) -> bool {
        false
    }

    fn parameters(&self, list: Node, _old: Node) -> Vec<Parameter> {
        let parameter = |(at, node): (usize, Node)| {
            let pattern = node.field("pattern").or(node.field("left")).unwrap_or(node);
            let is_rest = pattern.is("rest_pattern");
            let annotation = if *self == Self::Plain { "" } else { ": any" };
            Parameter {
                name: if pattern.is_name() { pattern.text() } else { "" }.to_owned(),
                of_type: String::new(),
                text: node.text().to_owned(),
                unused: if is_rest {
                    format!("..._added{annotation}")
                } else {
                    format!("_added{at}{annotation} = undefined")
                },
                positional: !is_rest,
            }
        };
        list.children().into_iter().enumerate().map(parameter).collect()
    }

    fn argument(&self, _of_type: &str, _package: Option<&str>) -> String {
        "undefined".to_owned()
    }

    fn fix_up(&self, root: Node, draft: &Draft, _work: &Drafts) -> Vec<Edit> {
        if root == draft.before || root == draft.after {
            return Vec::new();
        }
        let mut edits = unused_imports(root, draft);
        edits.extend(repeated_exports(root));
        if *self != Self::Plain {
            // Old bodies and new types need not agree, and ts-jest would refuse the file for it.
            edits.push(match root.child("hash_bang_line") {
                Some(line) => Edit::insert(line.end(), "\n// @ts-nocheck"),
                None => Edit::insert(0, "// @ts-nocheck\n"),
            });
        }
        edits
    }
}

/// No test can see an import, and a new one may be of a file that is no longer there.
fn unused_imports(root: Node, draft: &Draft) -> Vec<Edit> {
    let (imports, rest): (Vec<_>, Vec<_>) =
        root.children().into_iter().partition(|it| it.is("import_statement"));
    let mut used: FxHashSet<&str> = rest.into_iter().flat_map(Node::names).collect();
    // JSX uses these without naming them.
    used.extend(["React", "h"]);
    let is_unused = |it: &Node| {
        it.child("import_clause").is_some()
            && !draft.before.source.contains(it.get("source"))
            && !it.names().any(|name| used.contains(name))
    };
    imports.into_iter().filter(is_unused).map(|it| Edit::replace(it, "")).collect()
}

/// The two versions may export one name in different ways, and twice is a syntax error.
fn repeated_exports(root: Node) -> Vec<Edit> {
    let mut exports = root.children();
    exports.retain(|it| it.is("export_statement"));
    // Declarations come first, so that it is a mere mention that goes.
    exports.sort_by_key(|it| it.field("declaration").is_none());
    let (mut seen, mut edits) = (FxHashSet::default(), Vec::new());
    for export in exports {
        let declaration = export.field("declaration");
        if declaration.is_some_and(|it| it.is("function_signature")) {
            continue;
        }
        if export.has("default") {
            if !seen.insert("default") {
                edits.push(Edit(
                    export.start()..declaration.map_or(export.end(), Node::start),
                    String::new(),
                ));
            }
        } else if let Some(declaration) = declaration {
            seen.insert(
                declaration.child("variable_declarator").unwrap_or(declaration).get("name"),
            );
        } else {
            for specifier in export.all("export_specifier") {
                if !seen.insert(specifier.field("alias").map_or(specifier.get("name"), Node::text))
                {
                    let rest = export.slice(specifier.end()..export.end());
                    let comma = rest
                        .find(',')
                        .filter(|at| rest[..*at].trim().is_empty())
                        .map_or(0, |at| at + 1);
                    edits.push(Edit(specifier.start()..specifier.end() + comma, String::new()));
                }
            }
        }
    }
    edits
}
