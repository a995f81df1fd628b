//! Rust.

mod cases;
mod examples;
mod fix_up;
pub mod inline;
pub mod types;
mod zero;

use std::ops::Range;

use super::language::{Admission, Draft, Drafts, Language, Parameter, Place};
use super::outline::{Item, Kind, Rank, is_inner_doc, items_in, notes_of};
use super::tree::{Edit, Node};

/// A macro that stands for the zero of a type until the merged types are known.
const PLACEHOLDER: &str = "ralph_git_zero";

pub struct Rust;

impl Language for Rust {
    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn outline<'a>(&self, root: Node<'a>, path: &str) -> Vec<Item<'a>> {
        let mut items = items_in(root, item);
        for item in &mut items {
            let key = format!("{} {}", types::source_root(path), item.keys.concat());
            if item.node.is("impl_item") && item.node.field("trait").is_none() {
                for member in &mut item.members {
                    member.global = Some(format!("{key} {}", member.name))
                        .filter(|_| member.kind != Kind::Test);
                }
            } else if item.node.is("impl_item struct_item enum_item trait_item")
                && item.kind != Kind::Test
            {
                item.global = Some(key);
            }
        }
        items
    }

    fn is_function(&self, node: Node) -> bool {
        node.is("function_item")
    }

    fn empty(&self, function: Node) -> Vec<Edit> {
        let result = function.field("return_type").map_or("()", Node::text);
        let body = function.field("body").filter(|_| zero::can_stand_for(result));
        Vec::from_iter(body.map(|it| Edit::replace(it, format!("{{ {PLACEHOLDER}!({result}) }}"))))
    }

    fn admit(&self, item: &Item, place: &Place) -> Admission {
        // Unless the trait gained the method too, its default served before.
        let in_old_impl = place.old_parent.is_some_and(|it| it.node.field("trait").is_some());
        match in_old_impl
            && item.kind == Kind::Function
            && !place.new_names.in_interfaces.contains(&item.name)
        {
            true => Admission::Refused,
            false => Admission::With(Vec::new()),
        }
    }

    fn forward(&self, old: &Item, path: &str) -> Option<String> {
        let visibility = old.node.child("visibility_modifier").map_or("", Node::text);
        let is_type = old.node.is("struct_item enum_item trait_item");
        is_type.then(|| format!("{visibility} use {}::{};", types::module_path(path), old.name))
    }

    fn visibility(&self, item: &Item) -> Option<(Range<usize>, u8)> {
        let start = item.node.start();
        match item.node.child("visibility_modifier") {
            _ if item.piece.is_some() || item.inside.is_some() => None,
            Some(it) => Some((it.range(), if it.text() == "pub" { 2 } else { 1 })),
            None => Some((start..start, 0)),
        }
    }

    fn blend(&self, old: &Item, new: &Item) -> Option<String> {
        // An import that has become a re-export.
        let is_wider = old.kind == Kind::Import
            && new.text().starts_with("pub")
            && new.text().ends_with(old.text());
        is_wider.then(|| new.text().to_owned())
    }

    fn parameters(&self, list: Node, _old: Node) -> Vec<Parameter> {
        let parameter = |node: Node| {
            let positional = node.is("parameter") && node.get("pattern") != "self";
            Parameter {
                name: if positional { node.get("pattern") } else { "self" }.to_owned(),
                of_type: node.get("type").to_owned(),
                text: node.text().to_owned(),
                unused: if positional {
                    format!("_: {}", node.get("type"))
                } else {
                    node.text().to_owned()
                },
                positional,
            }
        };
        list.children().into_iter().filter(|it| !it.is("attribute_item")).map(parameter).collect()
    }

    fn argument(&self, of_type: &str, _package: Option<&str>) -> String {
        format!("{PLACEHOLDER}!({of_type})")
    }

    fn as_success(&self, old: Node, new: Node) -> Option<Vec<Edit>> {
        let (body, result) = (old.field("body")?, new.field("return_type")?);
        let value = result.field("type_arguments").and_then(Node::first);
        let was = old.field("return_type");
        let wrap = match result.field("type").unwrap_or(result).names().last()? {
            _ if value.map(Node::spelling)? != was.map_or("( )".into(), Node::spelling) => None,
            "Result" => Some("Ok"),
            "Option" => Some("Some"),
            _ => None,
        }?;
        let after_parameters = old.field("parameters")?.end();
        let mut edits = vec![
            was.map_or_else(
                || Edit::insert(after_parameters, format!(" -> {}", result.text())),
                |was| Edit::replace(was, result.text()),
            ),
            Edit::insert(body.start(), format!("{{ {wrap}(")),
            Edit::insert(body.end(), ") }"),
        ];
        let scopes = "function_item closure_expression async_block";
        let is_own = |it: &Node| it.ancestors().find(|it| it.is(scopes)) == Some(old);
        for exit in body.all("return_expression").filter(is_own) {
            let nothing = if exit.first().is_none() { "()" } else { "" };
            edits.push(Edit::insert(exit.start() + "return".len(), format!(" {wrap}({nothing}")));
            edits.push(Edit::insert(exit.end(), ")"));
        }
        Some(edits)
    }

    /// This works for an `Option` too, and asks nothing of the error's type.
    fn unwrapping(&self, _old: Node, _package: Option<&str>) -> [String; 2] {
        [String::new(), ".into_iter().next().unwrap()".into()]
    }

    fn fix_up(&self, root: Node, draft: &Draft, work: &Drafts) -> Vec<Edit> {
        fix_up::edits(root, draft, &types::Types::of(work))
    }
}

fn item(node: Node) -> Vec<Item> {
    let name = node.get("name");
    if is_test_code(node) {
        return vec![Item::new(Kind::Test, name, node)];
    }
    let item = match node.kind() {
        "use_declaration" => return imports(node),
        "function_item" | "function_signature_item" => Item::new(Kind::Function, name, node),
        "const_item" | "static_item" if name != "_" => Item::new(Kind::Value, name, node),
        "field_declaration" | "enum_variant" => {
            Item::new(Kind::Declaration, name, node).ending(",")
        }
        "mod_item" | "macro_definition" => {
            Item::new(Kind::Declaration, name, node).keyed(format!("{} {name}", node.kind()))
        }
        "impl_item" => {
            let owner = node
                .field("type")
                .and_then(|it| it.field("type").unwrap_or(it).names().last())
                .unwrap_or_default();
            let of_trait = node.field("trait").map(|it| {
                format!(
                    "{}{} for {}",
                    it.field("type").unwrap_or(it).names().last().unwrap_or_default(),
                    it.get("type_arguments"),
                    node.get("type")
                )
            });
            Item::new(Kind::Declaration, owner, node)
                .keyed(format!("impl {}", of_trait.as_deref().unwrap_or(owner)))
        }
        _ if is_inner_doc(node) => {
            Item::unnamed(Kind::Description, node).keyed(node.text()).ranked(Rank::First)
        }
        "inner_attribute_item" => Item::unnamed(Kind::Description, node).ranked(Rank::First),
        // A macro may declare anything. Two calls that begin with the same name are taken for one.
        "macro_invocation" | "expression_statement" => {
            let words: Vec<&str> = node.names().filter(|it| *it != "ref").take(2).collect();
            let needs_end = node.is("macro_invocation") && !node.text().ends_with('}');
            Item::new(Kind::Declaration, "", node).keyed(words.join("!")).ending(if needs_end {
                ";"
            } else {
                ""
            })
        }
        _ if name.is_empty() || name == "_" => Item::unnamed(Kind::Declaration, node),
        _ => Item::new(Kind::Declaration, name, node),
    };
    vec![match node
        .field("body")
        .filter(|it| it.is("declaration_list field_declaration_list enum_variant_list"))
    {
        Some(body) => Item { kind: Kind::Group, ..item }.holding(body, items_in(body, self::item)),
        None => item,
    }]
}

fn imports(node: Node) -> Vec<Item> {
    let visibility =
        node.child("visibility_modifier").map_or(String::new(), |it| format!("{} ", it.text()));
    let piece = |path: String| {
        let name =
            path.rsplit([':', ' ']).next().filter(|it| *it != "*" && *it != "_").unwrap_or(&path);
        (name.to_owned(), format!("{visibility}use {path};"))
    };
    Item::pieces(Kind::Import, node, paths(node).into_iter().map(piece).collect())
}

/// Each path that a `use` brings in, written out.
fn paths(declaration: Node) -> Vec<String> {
    let mut waiting = Vec::from_iter(declaration.field("argument").map(|it| (String::new(), it)));
    let mut found = Vec::new();
    while let Some((prefix, node)) = waiting.pop() {
        match node.kind() {
            "use_list" => {
                waiting.extend(node.children().into_iter().rev().map(|it| (prefix.clone(), it)))
            }
            "scoped_use_list" => waiting.extend(
                node.field("list").map(|it| (format!("{prefix}{}::", node.get("path")), it)),
            ),
            _ if node.tokens().next() == Some("self") && !prefix.is_empty() => {
                found.push(format!(
                    "{}{}",
                    prefix.trim_end_matches(':'),
                    &node.text()["self".len()..]
                ));
            }
            _ => found.push(format!("{prefix}{}", node.text())),
        }
    }
    found
}

/// The attributes above an item, each without its brackets.
fn attributes(node: Node) -> Vec<Node> {
    notes_of(node).into_iter().filter_map(|it| it.child("attribute")).collect()
}

fn makes_test(attribute: &Node) -> bool {
    let name = attribute.first().and_then(|it| it.names().last()).unwrap_or_default();
    matches!(name, "test" | "rstest" | "proptest" | "test_case") || name.ends_with("_test")
}

/// Whether the item is built only for tests.
fn is_test_code(node: Node) -> bool {
    let only_in_tests = |it: &Node| {
        let text: String = it.tokens().collect();
        text == "cfg(test)"
            || (text.starts_with("cfg(all(")
                && text.split(['(', ')', ',']).any(|it| it == "test")
                && !text.contains("not(test"))
    };
    // A field or a variant is written among others, with a comma.
    !node.is("field_declaration enum_variant")
        && attributes(node).iter().any(|it| only_in_tests(it) || makes_test(it))
}
