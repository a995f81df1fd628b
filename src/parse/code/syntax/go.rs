//! Go.

use rustc_hash::FxHashSet;

use super::assertion::{Check, Tests, condition};
use super::language::{Draft, Drafts, Language, Parameter};
use super::outline::{Item, Kind, Rank, items_in};
use super::tree::{Edit, Node, among, edited};
use crate::util::text::folder;

/// Where a local name can be declared.
const SCOPES: &str = "block if_statement for_statement function_declaration method_declaration \
    func_literal function_type method_elem expression_case type_case";

pub struct Go;

impl Language for Go {
    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn outline<'a>(&self, root: Node<'a>, path: &str) -> Vec<Item<'a>> {
        let mut items = items_in(root, declaration);
        for item in items.iter_mut().filter(|it| it.rank == Rank::Anywhere && !it.name.is_empty()) {
            item.global = item.keys.first().map(|key| format!("{} {key}", folder(path)));
        }
        items
    }

    fn is_function(&self, node: Node) -> bool {
        // A literal that is called on the spot is only a way to spell a value.
        let is_called = || node.parent().is_some_and(|it| it.field("function") == Some(node));
        node.is("function_declaration method_declaration")
            || (node.is("func_literal") && !is_called())
    }

    fn empty(&self, function: Node) -> Vec<Edit> {
        let Some(body) = function.field("body") else { return Vec::new() };
        let mut edits = vec![Edit::replace(body, zero_body(function))];
        // A parameter such as `url` would hide the package that the zero value needs.
        let needed: Vec<&str> =
            result_types(function).into_iter().flat_map(Node::names).chain(["new"]).collect();
        let lists =
            ["receiver", "parameters", "result"].into_iter().filter_map(|it| function.field(it));
        let names = lists
            .flat_map(Node::children)
            .filter(|it| it.is("parameter_declaration"))
            .flat_map(|it| it.fields("name"));
        edits.extend(
            names.filter(|it| needed.contains(&it.text())).map(|it| Edit::replace(it, "_")),
        );
        edits
    }

    fn parameters(&self, list: Node, _old: Node) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for node in list.children() {
            let positional = node.is("parameter_declaration");
            let of_type = format!("{}{}", if positional { "" } else { "..." }, node.get("type"));
            let mut names: Vec<&str> = node.fields("name").into_iter().map(Node::text).collect();
            names.resize(names.len().max(1), "_");
            parameters.extend(names.into_iter().map(|name| Parameter {
                name: name.trim_start_matches('_').to_owned(),
                text: format!("{name} {of_type}"),
                unused: format!("_ {of_type}"),
                of_type: of_type.clone(),
                positional,
            }));
        }
        parameters
    }

    fn argument(&self, of_type: &str, package: Option<&str>) -> String {
        let can_be_nil = ["*", "[]", "map[", "func(", "chan", "<-", "interface"]
            .iter()
            .any(|it| of_type.starts_with(it));
        match package {
            _ if can_be_nil || among(of_type, "context.Context io.Writer io.Reader") => {
                "nil".to_owned()
            }
            _ if of_type == "time.Duration" => "0".to_owned(),
            Some(package) if of_type.starts_with(char::is_uppercase) => {
                format!("*new({package}.{of_type})")
            }
            _ => format!("*new({of_type})"),
        }
    }

    fn as_success(&self, old: Node, new: Node) -> Option<Vec<Edit>> {
        let [were, are] = [old, new].map(|it| result_types(it).into_iter().map(Node::text));
        let types: Vec<_> = were.chain(["error"]).collect();
        let body = old.field("body").filter(|_| are.eq(types.iter().copied()))?;
        // The old body stays whole inside a literal, with its named results and its `defer`s.
        let results = result_names(types.len() - 1);
        let assign =
            if results.is_empty() { String::new() } else { format!("{} := ", results.join(", ")) };
        let start = format!(" ({}) {{ {assign}func() {} ", types.join(", "), old.get("result"));
        let end = format!("(); return {} }}", [results, vec!["nil".into()]].concat().join(", "));
        let header = old.field("parameters")?.end()..body.start();
        Some(vec![Edit(header, start), Edit::insert(body.end(), end)])
    }

    fn unwrapping(&self, old: Node, package: Option<&str>) -> [String; 2] {
        let qualified = |of_type: Node| {
            let is_local = |it: &Node| it.parent().is_none_or(|it| !it.is("qualified_type"));
            let names = of_type.all("type_identifier").filter(is_local);
            let exported = names.filter(|it| it.text().starts_with(char::is_uppercase));
            let edits =
                exported.filter_map(|it| Some(Edit::insert(it.start(), format!("{}.", package?))));
            edited(of_type.source, of_type.range(), edits.collect())
        };
        let types: Vec<_> = result_types(old).into_iter().map(qualified).collect();
        let names = result_names(types.len());
        let taken: String = names.iter().zip(&types).map(|(r, of)| format!("{r} {of}, ")).collect();
        let (types, names) = (types.join(", "), names.join(", "));
        // A call that is a statement may drop its error.
        match names.is_empty() {
            true => Default::default(),
            false => [format!("func({taken}_ error) ({types}) {{ return {names} }}("), ")".into()],
        }
    }

    fn fix_up(&self, root: Node, draft: &Draft, work: &Drafts) -> Vec<Edit> {
        let used = qualifiers(root);
        let mut known = qualifiers(draft.before);
        known.extend(qualifiers(draft.after));
        let (mut edits, mut imported) = (Vec::new(), FxHashSet::default());
        for import in root.all("import_spec") {
            let name = package_name(import);
            // A package need not be named as its path suggests.
            let is_misnamed = !known.contains(name)
                && used.iter().any(|it| import.get("path").replace('-', "").contains(it));
            imported.insert(name);
            if !among(name, "_ . C") && !used.contains(name) && !is_misnamed {
                edits.push(Edit::replace(import, format!("_ {}", import.get("path"))));
            }
        }
        // Old code that has moved here from another file of the package brings its imports.
        let siblings = work.all.iter().filter(|it| folder(it.path) == folder(draft.path));
        let wanted =
            |it: &Node| used.contains(package_name(*it)) && !known.contains(package_name(*it));
        for import in siblings
            .flat_map(|it| it.before.all("import_spec").chain(it.after.all("import_spec")))
            .filter(wanted)
        {
            let clause =
                root.child("package_clause").filter(|_| imported.insert(package_name(import)));
            edits.extend(
                clause.map(|it| Edit::insert(it.end(), format!("\nimport {}", import.text()))),
            );
        }
        edits
    }
}

fn declaration(node: Node) -> Vec<Item> {
    let name = node.get("name");
    vec![match node.kind() {
        "package_clause" => {
            Item::new(Kind::Description, "", node).keyed("package").ranked(Rank::First)
        }
        "function_declaration" if name == "init" => Item::unnamed(Kind::Statement, node),
        "function_declaration" => Item::new(Kind::Function, name, node),
        "method_declaration" => {
            let receiver = node.field("receiver").and_then(|it| it.all("type_identifier").next());
            Item::new(Kind::Function, name, node)
                .keyed(format!("{}.{name}", receiver.map_or("", Node::text)))
        }
        // These take their values from their places in the block.
        "const_declaration"
            if node.has("(")
                && node
                    .children()
                    .iter()
                    .any(|it| it.field("value").is_none() || it.all("iota").next().is_some()) =>
        {
            let members =
                items_in(node, |it| vec![Item::new(Kind::Declaration, it.get("name"), it)]);
            let open = node.parts().into_iter().find(|it| it.kind() == "(");
            let names =
                node.children().iter().map(|it| it.get("name")).filter(|it| *it != "_").collect();
            Item {
                members,
                inside: open.map(|it| it.end()..node.end() - 1),
                ..Item::of_names(Kind::Group, names, node)
            }
        }
        "import_declaration" => return specs(node, "import "),
        "const_declaration" => return specs(node, "const "),
        "var_declaration" => return specs(node, "var "),
        "type_declaration" => return specs(node, "type "),
        _ => Item::unnamed(Kind::Statement, node),
    }]
}

/// Each line of a block is a declaration of its own, since the work may have regrouped them.
fn specs<'a>(block: Node<'a>, prefix: &'static str) -> Vec<Item<'a>> {
    let list = block.child("import_spec_list var_spec_list").unwrap_or(block);
    items_in(list, |node| vec![Item { prefix, ..spec(node) }])
}

fn spec(node: Node) -> Item {
    let names: Vec<&str> =
        node.fields("name").into_iter().map(Node::text).filter(|it| *it != "_").collect();
    let shape =
        node.field("type").filter(|it| node.is("type_spec") && it.is("struct_type interface_type"));
    match (node.kind(), shape) {
        ("import_spec", _) if among(package_name(node), "_ .") => {
            Item::unnamed(Kind::Import, node).ranked(Rank::Early)
        }
        ("import_spec", _) => Item::new(Kind::Import, package_name(node), node).ranked(Rank::Early),
        (_, Some(shape)) => {
            let body = shape.child("field_declaration_list").unwrap_or(shape);
            let open = body.parts().into_iter().find(|it| it.kind() == "{");
            let item = Item::of_names(Kind::Group, names, node).around(shape);
            Item {
                members: items_in(body, member),
                inside: open.map(|it| it.end()..body.end() - 1),
                ..item
            }
        }
        ("var_spec" | "const_spec", _) => Item::of_names(Kind::Value, names, node),
        _ => Item::of_names(Kind::Declaration, names, node),
    }
}

fn member(node: Node) -> Vec<Item> {
    let names = node.fields("name");
    let piece = |it: &Node| {
        (it.text().to_owned(), format!("{} {} {}", it.text(), node.get("type"), node.get("tag")))
    };
    match names[..] {
        [] => vec![Item::unnamed(Kind::Declaration, node)],
        [name] if node.is("method_elem") => vec![Item::new(Kind::Function, name.text(), node)],
        _ => Item::pieces(Kind::Declaration, node, names.iter().map(piece).collect()),
    }
}

fn result_types(function: Node) -> Vec<Node> {
    match function.field("result") {
        Some(list) if list.is("parameter_list") => {
            let each = |it: Node<'_>| it.fields("name").len().max(1);
            list.children()
                .into_iter()
                .flat_map(|it| vec![it.field("type").unwrap_or(it); each(it)])
                .collect()
        }
        result => Vec::from_iter(result),
    }
}

fn result_names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("ralphGit{index}")).collect()
}

fn zero_body(function: Node) -> String {
    let values: Vec<String> = result_types(function).into_iter().map(zero).collect();
    format!("{{ return {} }}", values.join(", "))
}

/// Not nil where that would make a caller panic or wait for ever.
fn zero(of_type: Node) -> String {
    let text = of_type.text();
    match (of_type.kind(), text) {
        ("pointer_type", _) => format!("new({})", &text[1..]),
        ("map_type", _) => format!("{text}{{}}"),
        ("function_type", _) => format!("{text} {}", zero_body(of_type)),
        ("channel_type", _) if !text.starts_with("chan<-") => {
            format!(
                "func() {text} {{ c := make(chan {}); close(c); return c }}()",
                of_type.get("value")
            )
        }
        (_, "error") => "nil".to_owned(),
        (_, "context.Context") => "context.Background()".to_owned(),
        (_, "context.CancelFunc") => "func() {}".to_owned(),
        (_, "http.Handler" | "http.HandlerFunc") => {
            "http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})".to_owned()
        }
        _ => format!("*new({text})"),
    }
}

/// The name that an import gives, going by the customs for paths.
fn package_name(import: Node<'_>) -> &str {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = import
        .get("path")
        .trim_matches(['"', '`'])
        .rsplit('/')
        .find(|it| !is_version(it))
        .unwrap_or_default();
    let name =
        last.trim_start_matches("go-").trim_end_matches("-go").split('.').next().unwrap_or(last);
    import.field("name").map_or(name, Node::text)
}

/// The names before a dot that are not local variables.
fn qualifiers(root: Node<'_>) -> FxHashSet<&str> {
    let mut found = FxHashSet::default();
    for declaration in root.children() {
        // Each local name, and the part of the file in which it hides a package.
        let mut locals = Vec::new();
        for node in
            declaration.all("parameter_declaration short_var_declaration var_spec range_clause")
        {
            let names = node.field("left").map_or_else(|| node.fields("name"), Node::children);
            let scope = node.ancestors().find(|it| it.is(SCOPES));
            locals.extend(
                names.into_iter().filter_map(|it| Some((it.text(), node.end()..scope?.end()))),
            );
        }
        for node in declaration.all("selector_expression qualified_type") {
            let name = node.first().map_or("", Node::text);
            let is_local = node.is("selector_expression")
                && locals
                    .iter()
                    .any(|(local, scope)| *local == name && scope.contains(&node.start()));
            found.extend((!is_local).then_some(name));
        }
    }
    found
}

impl Tests for Go {
    fn test(&self, node: Node) -> Option<String> {
        let name = node
            .field("name")
            .filter(|_| node.is("function_declaration method_declaration"))?
            .text();
        let rest = ["Test", "Fuzz", "Example"].iter().find_map(|it| name.strip_prefix(it))?;
        (name != "TestMain" && !rest.starts_with(char::is_lowercase)).then(|| name.to_owned())
    }

    fn suite(&self, _node: Node) -> Option<String> {
        None
    }

    fn joint(&self) -> &'static str {
        "/"
    }

    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>> {
        if node.is("comment") {
            return node.text().starts_with("// Output:").then_some(Check::Real);
        }
        let callee = node.field("function").filter(|_| node.is("call_expression"))?;
        let (on, method) = (callee.get("operand"), callee.get("field"));
        let mut arguments = node.field("arguments")?.children();
        arguments.retain(|it| it.text() != "t");
        let is_testify = among(on, "assert require is")
            || on.ends_with("Require()")
            || on.ends_with("Assert()")
            || (among(on, "s suite")
                && among(
                    method,
                    "Equal NotEqual True False Nil NotNil NoError Len Contains Empty",
                ));
        if is_testify || among(method, "To Should NotTo ShouldNot") {
            arguments.truncate(2);
            return Some(match arguments[..] {
                [value, ..] if method == "NotNil" => Check::Exists(value),
                _ => Check::Values(arguments),
            });
        }
        let fails = among(method, "Errorf Fatal Fatalf Fail FailNow")
            || (method == "Error" && !arguments.is_empty());
        if !fails || among(on, "fmt log http slog errors") {
            return None;
        }
        let guard =
            node.ancestors().find(|it| it.is("if_statement")).and_then(|it| it.field("condition"));
        Some(guard.map_or(Check::Real, |it| match it.field("left") {
            Some(value) if it.has("==") && it.get("right") == "nil" && value.is_name() => {
                Check::Exists(value)
            }
            _ => condition(it),
        }))
    }
}
