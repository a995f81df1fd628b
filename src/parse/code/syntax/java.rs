//! Java.

use std::ops::Range;

use super::NO_ZERO_VALUE;
use super::assertion::{Check, Tests, condition};
use super::language::{Admission, Draft, Drafts, Language, Parameter, Place};
use super::outline::{Item, Kind, Rank, items_in};
use super::tree::{Edit, Node, among};

const TYPES: &str = "class_declaration interface_declaration enum_declaration record_declaration \
    annotation_type_declaration";
const FUNCTIONS: &str =
    "method_declaration constructor_declaration compact_constructor_declaration";

pub struct Java;

impl Language for Java {
    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_java::LANGUAGE.into()
    }

    fn outline<'a>(&self, root: Node<'a>, _path: &str) -> Vec<Item<'a>> {
        items_in(root, declaration)
    }

    fn is_function(&self, node: Node) -> bool {
        node.is(FUNCTIONS)
    }

    fn empty(&self, function: Node) -> Vec<Edit> {
        let Some(body) = function.field("body") else { return Vec::new() };
        let statement = match function.get("type") {
            "" => body.child("explicit_constructor_invocation").map_or("", Node::text).to_owned(),
            "void" => String::new(),
            // A builder's calls can still be chained.
            _ if body.child("return_statement").is_some_and(|it| it.child("this").is_some()) => {
                "return this;".to_owned()
            }
            of_type => format!("return {};", zero(of_type)),
        };
        vec![Edit::replace(body, format!("{{ {statement} }}"))]
    }

    fn admit(&self, item: &Item, place: &Place) -> Admission {
        let (Some(old), Some(new)) = (place.old_parent, place.parent) else {
            return Admission::With(Vec::new());
        };
        let same_parents =
            ["superclass", "interfaces"].iter().all(|it| old.core.get(it) == new.core.get(it));
        let overrides = annotations(item.node).contains(&"Override")
            && !place.new_names.in_interfaces.contains(&item.name);
        if overrides && (same_parents || among(&item.name, "equals hashCode toString")) {
            return Admission::Refused;
        }
        // A class's first constructor takes away the one that old code used.
        let is_constructor = |it: &&Item| it.node.is("constructor_declaration");
        let mut constructors = new.members.iter().filter(is_constructor);
        let replaces_default = old.core.is("class_declaration")
            && !old.header().contains("Constructor")
            && !old.members.iter().any(|it| is_constructor(&it))
            && constructors.clone().all(|it| it.node.get("parameters") != "()")
            && constructors.next().is_some_and(|it| it.node == item.node);
        let default = || Edit::insert(item.node.start(), format!("public {}() {{}} ", item.name));
        Admission::With(Vec::from_iter(replaces_default.then(default)))
    }

    fn visibility(&self, item: &Item) -> Option<(Range<usize>, u8)> {
        let modifiers = item.node.child("modifiers").map(Node::parts).unwrap_or_default();
        let width = |it: &Node| {
            [("private", 0), ("protected", 2), ("public", 3)]
                .into_iter()
                .find(|(word, _)| *word == it.kind())
                .map(|(_, width)| (it.range(), width))
        };
        let start = item.node.start();
        item.node
            .is(FUNCTIONS)
            .then(|| modifiers.iter().find_map(width).unwrap_or((start..start, 1)))
    }

    fn parameters(&self, list: Node, _old: Node) -> Vec<Parameter> {
        let parameter = |(at, node): (usize, Node)| {
            let (of_type, positional) = (node.get("type"), node.is("formal_parameter"));
            let is_component = list.parent().is_some_and(|it| it.is("record_declaration"));
            let unused = if positional && !is_component {
                format!("{of_type} added${at}")
            } else {
                node.text().to_owned()
            };
            Parameter {
                name: node.get("name").to_owned(),
                of_type: of_type.to_owned(),
                text: node.text().to_owned(),
                unused,
                positional,
            }
        };
        list.children().into_iter().enumerate().map(parameter).collect()
    }

    fn argument(&self, of_type: &str, _package: Option<&str>) -> String {
        primitive(of_type).unwrap_or("null").to_owned()
    }

    fn fix_up(&self, root: Node, draft: &Draft, _work: &Drafts) -> Vec<Edit> {
        let mut edits = Vec::new();
        if root == draft.after {
            return edits;
        }
        // Emptied and old constructors do not set every field. Lombok's do, and go by `final`.
        let by_lombok = root.text().contains("RequiredArgsConstructor");
        for field in root.all("field_declaration") {
            let modifiers = field.child("modifiers").map(Node::parts).unwrap_or_default();
            let is_set = field.fields("declarator").iter().all(|it| it.field("value").is_some());
            if !is_set && (!by_lombok || modifiers.iter().any(|it| it.kind() == "static")) {
                edits.extend(
                    modifiers
                        .into_iter()
                        .filter(|it| it.kind() == "final")
                        .map(|it| Edit::replace(it, "")),
                );
            }
        }
        // A switch that gives a value must cover any constant that the work added.
        for switch in root.all("switch_expression").filter(|it| {
            it.parent()
                .is_some_and(|it| !it.is("block switch_block_statement_group constructor_body"))
        }) {
            let Some(body) = switch.field("body") else { continue };
            if !body.children().iter().any(|arm| {
                arm.children().iter().any(|it| it.is("switch_label") && it.has("default"))
            }) {
                let joint = if body.child("switch_rule").is_some() { " ->" } else { ":" };
                edits.push(Edit::insert(
                    body.end() - 1,
                    format!(
                        "default{joint} throw new IllegalStateException(\"{NO_ZERO_VALUE}\"); "
                    ),
                ));
            }
        }
        edits
    }
}

fn declaration(node: Node) -> Vec<Item> {
    let name = node.get("name");
    vec![match node.kind() {
        "package_declaration" => {
            Item::new(Kind::Description, "", node).keyed("package").ranked(Rank::First)
        }
        "import_declaration" if node.has("static") || node.has("asterisk") => {
            Item::unnamed(Kind::Import, node).ranked(Rank::Early)
        }
        "import_declaration" => Item::new(Kind::Import, "", node)
            .keyed(format!("import {}", node.names().last().unwrap_or_default()))
            .ranked(Rank::Early),
        _ if node.is(TYPES) => {
            let item = Item::new(Kind::Group, name, node).keyed(format!("type {name}"));
            let Some(body) = node.field("body") else { return vec![item] };
            let mut members = items_in(body, declaration);
            if node.is("enum_declaration") {
                // The `;` that ends the constants.
                members.push(
                    Item {
                        piece: Some((";".to_owned(), 0)),
                        ..Item::new(Kind::Description, "", body)
                    }
                    .ranked(Rank::Early),
                );
            }
            item.holding(body, members)
        }
        _ if node.is(FUNCTIONS) => {
            let types = node.field("parameters").map(Node::children).unwrap_or_default();
            let types: Vec<String> = types
                .iter()
                .map(|it| {
                    it.field("type").unwrap_or(*it).tokens().take_while(|it| *it != "<").collect()
                })
                .collect();
            Item::new(Kind::Function, name, node).keyed(format!("{name}({})", types.join(",")))
        }
        "enum_constant" => Item::new(Kind::Declaration, name, node).ending(",").ranked(Rank::First),
        "enum_body_declarations" => return items_in(node, declaration),
        "field_declaration" | "constant_declaration" => Item::of_names(
            Kind::Value,
            node.fields("declarator").iter().map(|it| it.get("name")).collect(),
            node,
        ),
        "static_initializer" | "block" => Item::unnamed(Kind::Statement, node),
        _ => Item::new(Kind::Description, name, node),
    }]
}

fn annotations(node: Node<'_>) -> Vec<&str> {
    let modifiers = node.child("modifiers").map(Node::children).unwrap_or_default();
    modifiers.into_iter().filter_map(|it| it.field("name")?.names().last()).collect()
}

fn primitive(of_type: &str) -> Option<&'static str> {
    Some(match of_type {
        "boolean" | "Boolean" => "false",
        "int" | "Integer" => "0",
        "long" | "Long" => "0L",
        "double" | "Double" => "0.0",
        "float" | "Float" => "0f",
        "short" | "Short" => "(short) 0",
        "byte" | "Byte" => "(byte) 0",
        "char" | "Character" => "(char) 0",
        _ => return None,
    })
}

fn zero(of_type: &str) -> String {
    let value = match of_type.split('<').next().unwrap_or(of_type).trim_start_matches("java.util.")
    {
        "String" => "\"\"",
        _ if of_type.ends_with("[]") && !of_type.contains('<') && of_type.len() > "T[]".len() => {
            return format!("new {of_type} {{}}");
        }
        _ if of_type.ends_with("[]") => "null",
        "List" | "Collection" | "Iterable" => "new java.util.ArrayList<>()",
        "Set" => "new java.util.HashSet<>()",
        "Map" => "new java.util.HashMap<>()",
        "Optional" => "java.util.Optional.empty()",
        "Stream" => "java.util.stream.Stream.empty()",
        "CompletableFuture" => "java.util.concurrent.CompletableFuture.completedFuture(null)",
        "BigDecimal" => "java.math.BigDecimal.ZERO",
        other => primitive(other).unwrap_or("null"),
    };
    value.to_owned()
}

impl Tests for Java {
    fn test(&self, node: Node) -> Option<String> {
        let makes_test =
            |it: &&str| among(it, "Test ParameterizedTest RepeatedTest TestFactory TestTemplate");
        (node.is("method_declaration") && annotations(node).iter().any(makes_test))
            .then(|| node.get("name").to_owned())
    }

    fn suite(&self, node: Node) -> Option<String> {
        node.is(TYPES).then(|| node.get("name").to_owned())
    }

    fn joint(&self) -> &'static str {
        "."
    }

    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>> {
        match node.kind() {
            "assert_statement" => return node.first().map(condition),
            "element_value_pair" => {
                return among(node.get("key"), "expected expectedExceptions")
                    .then_some(Check::Real);
            }
            "method_invocation" => {}
            _ => return None,
        }
        let arguments = node.field("arguments")?.children();
        let next = node.parent().map_or("", |it| it.get("name"));
        Some(match (node.get("name"), &arguments[..]) {
            ("assertNotNull", [value, ..]) => Check::Exists(*value),
            ("assertThat", [value])
                if next == "isNotNull" && node.parent()?.parent()?.is("expression_statement") =>
            {
                Check::Exists(*value)
            }
            ("assertTrue", [value]) => condition(*value),
            ("assertAll", _) => return None,
            ("fail" | "verify" | "verifyNoInteractions" | "andExpect" | "expectStatus", _) => {
                Check::Real
            }
            (name, _) if name.starts_with("assert") => Check::Values(arguments),
            _ => return None,
        })
    }
}
