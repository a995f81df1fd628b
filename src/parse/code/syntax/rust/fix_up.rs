//! Makes old Rust bodies compile against types that have gained fields and variants.

use super::super::language::Draft;
use super::super::outline::is_inner_doc;
use super::super::tree::{Edit, Node};
use super::types::{Definition, Fields, Shape, Types};
use super::zero::{Zeros, can_stand_for, last_resort};
use super::{PLACEHOLDER, attributes};

pub fn edits(root: Node, draft: &Draft, types: &Types) -> Vec<Edit> {
    let file = File { path: draft.path, types };
    let mut edits = vec![allow_warnings(root)];
    for node in root.descendants() {
        edits.extend(match node.kind() {
            "token_tree"
                if node
                    .slice(0..node.start())
                    .strip_suffix('!')
                    .is_some_and(|it| it.ends_with(PLACEHOLDER)) =>
            {
                file.placeholder(node)
            }
            "struct_expression" => {
                node.field("body").and_then(|it| file.literal(node.get("name"), it))
            }
            "token_tree" if node.text().starts_with('{') => file.literal_in_macro(node),
            "struct_pattern" => file.pattern(node),
            "match_expression" => file.missing_arm(node),
            "struct_item" | "enum_item" => derived_twice(node, root),
            _ => None,
        });
    }
    edits
}

/// Emptied code leaves much unused. This goes last, so as to overrule a `#![deny(warnings)]`.
fn allow_warnings(root: Node) -> Edit {
    let header = root
        .parts()
        .into_iter()
        .rfind(|it| it.is("inner_attribute_item shebang") || is_inner_doc(*it));
    Edit::insert(
        header.map_or(0, Node::end),
        "#![allow(warnings, unused, unreachable_patterns, missing_docs)]\n",
    )
}

/// Where the work replaced an `impl` with a `derive`, the `impl` has returned.
fn derived_twice(node: Node, root: Node) -> Option<Edit> {
    let is_written = |name: &str| {
        root.children().iter().any(|it| {
            it.is("impl_item")
                && it.get("type") == node.get("name")
                && it.get("trait").rsplit("::").next() == Some(name)
        })
    };
    let list = attributes(node)
        .into_iter()
        .find(|it| it.text().starts_with("derive"))?
        .field("arguments")?;
    let all: Vec<&str> = list.text().trim_matches(['(', ')']).split(',').map(str::trim).collect();
    // `Error` may be a macro that derives something else.
    let kept: Vec<&str> =
        all.iter().copied().filter(|it| *it == "Error" || !is_written(it)).collect();
    (kept.len() < all.len()).then(|| Edit::replace(list, format!("({})", kept.join(", "))))
}

struct File<'a> {
    path: &'a str,
    types: &'a Types,
}

impl<'a> File<'a> {
    fn zeros(&self, at: Node<'a>) -> Zeros<'a> {
        let modifiers = at
            .ancestors()
            .find(|it| it.is("function_item"))
            .map(|it| it.child("function_modifiers"));
        let is_const = modifiers.is_none_or(|it| it.is_some_and(|it| it.has("const")));
        Zeros {
            types: self.types,
            path: self.path,
            written_in: self.path,
            own_type: own_type(at),
            is_const,
            depth: 0,
        }
    }

    fn placeholder(&self, node: Node<'a>) -> Option<Edit> {
        let written = node.text();
        let whole = node.start() - PLACEHOLDER.len() - "!".len()..node.end();
        let written = written.get(1..written.len() - 1)?;
        // `Self::Output` and its like are spelled out beside the function.
        let siblings = node
            .ancestors()
            .find(|it| it.is("declaration_list"))
            .map(Node::children)
            .unwrap_or_default();
        let associated = siblings.into_iter().filter(|it| it.is("type_item"));
        let of_type = associated.fold(written.to_owned(), |text, it| {
            text.replace(&format!("Self::{}", it.get("name")), it.get("type"))
        });
        let function = node.ancestors().nth(2).filter(|it| {
            it.is("function_item") && node.parent().is_some_and(|it| it.start() == whole.start)
        });
        let receiver = function
            .and_then(|it| it.field("parameters")?.child("self_parameter"))
            .map_or("", Node::text);
        let mut zeros = self.zeros(node);
        let is_own = |it: &str| it == "Self" || it == zeros.own_type;
        // A builder's calls can still be chained.
        let gives_self = match of_type.strip_prefix("&mut ") {
            Some(target) => is_own(target) && receiver == "&mut self",
            None => is_own(&of_type) && ["self", "mut self"].contains(&receiver),
        };
        if gives_self {
            return Some(Edit(whole, "self".to_owned()));
        }
        if function.is_none() {
            // An argument's type was written where the function is, and may not be in scope here.
            zeros.written_in = "";
        }
        Some(Edit(whole, zeros.of(&of_type)))
    }

    /// The changed struct or variant that a path names.
    fn fields(&self, path: &str, at: Node) -> Option<(&'a Definition, &'a Fields)> {
        let mut names = path
            .split('<')
            .next()?
            .rsplit("::")
            .filter(|it| !it.is_empty())
            .map(|it| if it == "Self" { own_type(at) } else { it });
        let (name, owner) =
            (names.next()?, names.next().filter(|it| it.starts_with(char::is_uppercase)));
        let definition =
            self.types.find(owner.unwrap_or(name), self.path).filter(|it| it.changed)?;
        match &definition.shape {
            Shape::Struct(fields) => Some((definition, fields)),
            Shape::Enum(variants) => {
                variants.iter().find(|(it, _)| it == name).map(|(_, fields)| (definition, fields))
            }
            Shape::Alias(_) => None,
        }
    }

    fn literal(&self, path: &str, body: Node<'a>) -> Option<Edit> {
        let (definition, fields) = self.fields(path, body)?;
        let mut parts = body.parts();
        parts.retain(|it| !it.is_comment());
        let starts =
            parts.windows(2).filter(|it| matches!(it[0].kind(), "{" | ",") && it[1].kind() != "}");
        let name = |it: Node<'a>| it.field("field").map(Node::text).or(it.tokens().next());
        let given: Vec<&str> = starts.filter_map(|it| name(it[1])).collect();
        let is_other_type = body.is("field_initializer_list")
            && !given.iter().all(|name| fields.all.iter().any(|(it, _)| it == name));
        if is_other_type || given.contains(&"..") {
            return None;
        }
        let zeros = Zeros { written_in: &definition.path, ..self.zeros(body) };
        let missing = fields.all.iter().filter(|(name, _)| !given.contains(&name.as_str()));
        Some(Edit::insert(
            body.start() + 1,
            missing
                .map(|(name, of_type)| format!(" {name}: {},", zeros.of(of_type)))
                .collect::<String>(),
        ))
    }

    /// Inside `vec![…]` and its like there are only tokens.
    fn literal_in_macro(&self, body: Node<'a>) -> Option<Edit> {
        let name = body.previous().filter(|it| it.is("identifier"))?;
        let before = name.previous()?;
        let start = if before.kind() == "::" { before.previous()? } else { name };
        let is_type = matches!(start.previous()?.text(), "->" | "impl" | "for" | "struct" | "enum");
        self.literal(body.slice(start.start()..name.end()), body).filter(|_| !is_type)
    }

    fn pattern(&self, node: Node) -> Option<Edit> {
        self.fields(node.get("type"), node)
            .filter(|_| node.child("remaining_field_pattern").is_none())?;
        let last = node.parts().into_iter().rev().filter(|it| !it.is_comment()).nth(1)?;
        Some(Edit::insert(
            last.end(),
            if matches!(last.kind(), "," | "{") { " .." } else { ", .." },
        ))
    }

    fn missing_arm(&self, node: Node<'a>) -> Option<Edit> {
        let mut arms = node.field("body")?.children();
        arms.retain(|it| it.is("match_arm"));
        let is_changed = |name: &str| {
            let definition =
                self.types.find(if name == "Self" { own_type(node) } else { name }, self.path);
            definition.is_some_and(|it| it.changed && matches!(it.shape, Shape::Enum(_)))
        };
        let last = arms.last().filter(|it| it.get("pattern") != "_")?;
        let has_glob = || {
            node.ancestors()
                .find(|it| it.is("function_item"))
                .is_some_and(|it| it.all("use_wildcard").flat_map(Node::names).any(is_changed))
        };
        if !arms.iter().filter_map(|it| it.field("pattern")).flat_map(Node::names).any(is_changed)
            && !has_glob()
        {
            return None;
        }
        // The new variant gets what an emptied function would give.
        let scope =
            node.ancestors().find(|it| it.is("function_item closure_expression async_block"));
        let result = scope
            .filter(|it| it.is("function_item"))
            .map(|it| it.field("return_type").map_or("()", Node::text));
        let value = match result.filter(|it| can_stand_for(it) && !it.contains("impl ")) {
            Some(result) => format!("return {}", self.zeros(node).of(result)),
            None => last_resort(),
        };
        let comma = if last.text().ends_with(',') { "" } else { "," };
        Some(Edit::insert(last.end(), format!("{comma} _ => {value},")))
    }
}

/// The name of what `Self` is at a node.
fn own_type(at: Node<'_>) -> &str {
    let written = at.ancestors().find(|it| it.is("impl_item")).and_then(|it| it.field("type"));
    written.and_then(|it| it.field("type").unwrap_or(it).names().last()).unwrap_or_default()
}
