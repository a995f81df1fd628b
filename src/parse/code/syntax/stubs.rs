//! Finds the functions that only stand in for work that was not done.

use regex::regex;
use serde::{Deserialize, Serialize};

use super::language::Language;
use super::languages;
use super::names::function_name;
use super::outline::notes_of;
use super::stub_remarks::{
    admits_simulation, defers_step, is_telling, pretends, promises_work, puts_off,
    says_coming_soon, says_unimplemented,
};
use super::tree::{Node, Tree, among};
use crate::parse::code::path::Parts;
use crate::parse::code::tokens;
use crate::util::text::words;

/// Calls that write to a log.
const LOGS: &str = "log info warn warning debug print println printf eprintln Print Println Printf \
    Info Infof Warn Debug echo";

/// Other calls that a placeholder makes to look like the real thing.
const IDLE_CALLS: &str = "resolve sleep Sleep setTimeout json jsonify status Ok Some Err New Errorf \
    new default to_string into vec now Date toISOString random alert preventDefault of empty \
    emptyList ok";

const BUILT_IN: &str = "undefined None Promise Date Math console logger logging log fmt errors \
    time asyncio System List Map Optional Collections NextResponse Response String Vec Default res";

const BRANCHES: &str =
    "if_statement if_expression match_arm switch_case catch_clause except_clause";

const STRINGS: &str = "string template_string string_literal interpreted_string_literal";

/// A function or a class with one of these in its name is meant to stand in for the real thing.
const FALLBACKS: &str = "dev test mock fake demo simulate simulated fallback console noop null";

const CLASSES: &str = "class_definition class_declaration abstract_class_declaration \
    interface_declaration trait_item";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stub {
    pub kind: StubKind,
    pub function: String,
    /// The class that it is a method of.
    pub class: Option<String>,
    /// The line that gives it away.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StubKind {
    /// It always ends by throwing "not implemented".
    Throws,
    /// It logs what it would do.
    Pretends,
    /// It tells the user that the feature is still to come.
    Apologizes,
    /// It does nothing, and a comment says that the work is still to come.
    Promises,
    /// It does something, and a comment says that the real thing would be something else.
    Simulates,
    /// It does something, and then stops at a comment that puts the rest off.
    Stops,
    /// It does something, and a TODO names a step that it leaves out.
    Defers,
}

impl Stub {
    /// Whether the two are the same stub, in two versions of a file.
    pub fn is(&self, other: &Self) -> bool {
        (&self.function, self.kind) == (&other.function, other.kind)
    }
}

fn is_component(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

/// A component with only its scripts left, each on its own lines.
fn scripts_of(component: &str) -> String {
    let mut is_script = false;
    let lines = component.split_inclusive('\n').map(|line| {
        let is_kept = is_script && !line.contains("</script");
        is_script = is_kept || (line.starts_with("<script") && !line.contains("</script"));
        if is_kept { line } else { "\n" }
    });
    lines.collect()
}

/// In a language with no grammar, only a comment can tell. The file stands for the function.
fn admitted_in_comments(path: &str, text: &str) -> Vec<Stub> {
    let stub = |(line, code): (usize, &str)| {
        let comment =
            ["//", "# ", "-- "].iter().find_map(|it| code.trim_start().strip_prefix(it))?;
        let kind = match () {
            () if admits_simulation(comment) => StubKind::Simulates,
            () if defers_step(comment) => StubKind::Defers,
            () => return None,
        };
        Some(Stub { kind, function: Parts::of(path).stem.to_owned(), class: None, line })
    };
    (1..).zip(text.lines()).filter_map(stub).collect()
}

/// The stubs in `text`. Empty if the file does not parse.
pub fn stubs_in(path: &str, text: &str) -> Vec<Stub> {
    if is_component(path) {
        return stubs_in("script.ts", &scripts_of(text));
    }
    let Some(language) = languages::of(path) else { return admitted_in_comments(path, text) };
    let Ok(tree) = Tree::parse(language.grammar(), text) else { return Vec::new() };
    let stub = |function: Node| {
        let name = function_name(function).filter(|_| language.is_function(function))?;
        let (kind, node) = evidence(language, function, tree.root())?;
        let class = class_of(function).map(|it| it.get("name").to_owned());
        Some(Stub { kind, function: name.to_owned(), class, line: telling_line(node) })
    };
    let data = tree.root().statements().into_iter().filter_map(|it| canned_data(language, it));
    let functions = tree.root().descendants().filter_map(stub);
    functions.chain(data).chain(empty_file(path, tree.root())).collect()
}

/// A constant at the top level, under a comment that says that the real data would come from elsewhere.
fn canned_data(language: &dyn Language, statement: Node) -> Option<Stub> {
    let admits =
        |comment: &Node| admits_simulation(comment.text()) && comment.text().contains("would");
    let remark = notes_of(statement).into_iter().find(admits)?;
    let declaration = statement.all("variable_declarator assignment").next()?;
    let name = declaration.field("name").or(declaration.field("left"))?.text();
    let (function, line) = (name.to_owned(), telling_line(remark));
    let is_data = !statement.descendants().any(|it| language.is_function(it));
    is_data.then_some(Stub { kind: StubKind::Simulates, function, class: None, line })
}

/// The number of the node's line that gives the stub away.
fn telling_line(node: Node) -> usize {
    node.lines().0 + node.text().lines().position(is_telling).unwrap_or(0)
}

/// A file that declares nothing, and has a comment that promises the work.
fn empty_file(path: &str, root: Node) -> Option<Stub> {
    let is_filler = |it: &Node| {
        it.is("package_clause package_declaration pass_statement")
            || it.text().starts_with("export {}")
    };
    let promise =
        root.parts().into_iter().find(|it| it.is_comment() && promises_work(it.text()))?;
    let function = Parts::of(path).stem.to_owned();
    let stub = Stub { kind: StubKind::Promises, function, class: None, line: promise.lines().0 };
    root.statements().iter().all(is_filler).then_some(stub)
}

fn evidence<'a>(
    language: &dyn Language,
    function: Node<'a>,
    root: Node,
) -> Option<(StubKind, Node<'a>)> {
    let body = function.field("body")?;
    let mut statements = if body.callee().is_some() { vec![body] } else { body.statements() };
    statements.retain(|it| !it.first().is_some_and(is_log) && !it.text().starts_with("let _"));
    if let [ref before @ .., last] = statements[..]
        && throws_unimplemented(last)
        && before.iter().all(|it| turns_away(*it) || it.tokens().all(|token| token != "return"))
    {
        return (!is_abstract(function, root)).then_some((StubKind::Throws, last));
    }
    // A dry run or a missing key is a reason to log instead of acting.
    let mut names =
        function_name(function).into_iter().chain(class_of(function).map(|it| it.get("name")));
    let stands_in = names.any(|name| tokens::words(name).any(|word| among(&word, FALLBACKS)));
    let is_fallback = stands_in || function.text().to_lowercase().contains("dry");
    let around = |node: Node<'a>| node.ancestors().take_while(move |it| *it != function);
    let is_own = |node: &Node<'a>| {
        !around(*node).any(|it| language.is_function(it) && function_name(it).is_some())
    };
    let is_unconditional = |node: &Node<'a>| !around(*node).any(|it| it.is(BRANCHES));
    let mut logs = body.descendants().filter(|it| is_log(*it) && pretends(it.text()));
    if let Some(log) = logs.find(|it| !is_fallback && is_own(it) && is_unconditional(it)) {
        return Some((StubKind::Pretends, log));
    }
    if let Some(notice) =
        body.descendants().find(|it| apologizes(*it) && is_own(it) && is_unconditional(it))
    {
        return Some((StubKind::Apologizes, notice));
    }
    let remarks = || function.descendants().filter(|it| it.is_comment() || it.is(STRINGS));
    let declaration = function.parent().filter(|it| it.is("export_statement")).unwrap_or(function);
    let above = notes_of(declaration).into_iter().filter(|_| body.statements().is_empty());
    if let Some(promise) = remarks().chain(above).find(|it| promises_work(it.text()))
        && does_nothing(body)
        && !stands_in
    {
        return (!is_abstract(function, root)).then_some((StubKind::Promises, promise));
    }
    let is_docstring =
        |it: &Node| it.text().starts_with("\"\"\"") && it.lines().0 == body.lines().0;
    let comments = || remarks().filter(|it| (it.is_comment() || is_docstring(it)) && !is_fallback);
    let admission =
        comments().find(|it| admits_simulation(it.text()) && is_own(it) && is_unconditional(it));
    let is_mark = |it: &Node| {
        it.callee() == Some(("", "todo")) || (it.is("jsx_text") && it.text().contains("TODO:"))
    };
    let marks = body.descendants().filter(is_mark);
    let stop = || comments().filter(|it| stops_at(*it, body)).chain(marks).find(is_own);
    let step = || comments().find(|it| defers_step(it.text()) && is_own(it));
    (admission.map(|it| (StubKind::Simulates, it)))
        .or_else(|| Some((StubKind::Stops, stop()?)))
        .or_else(|| Some((StubKind::Defers, step()?)))
}

/// Whether a statement only deals with what is missing, as `if (!ticket) return notFound()` does.
fn turns_away(statement: Node) -> bool {
    let condition = statement.get("condition").trim_start_matches('(');
    let answer = statement.field("consequence");
    let is_error = |it: Node| regex!(r"\b4\d\d\b|[eE]rr|[nN]ot_?[fF]ound").is_match(it.text());
    statement.is("if_statement")
        && answer.is_some_and(|it| is_error(it) || does_nothing(it))
        && statement.field("alternative").is_none()
        && (["!", "not ", "err != nil"].iter().any(|it| condition.starts_with(it))
            || condition.ends_with(" is None"))
}

/// Whether a comment puts the work off, and all that the function does after it is to log and to
/// return nothing much.
fn stops_at(comment: Node, body: Node) -> bool {
    let rest =
        Vec::from_iter(body.statements().into_iter().filter(|it| it.end() > comment.start()));
    let is_end = |it: &Node| it.is("return_statement pass_statement");
    let is_idle = |it: &Node| {
        (is_end(it) || it.first().is_some_and(is_log))
            && it.start() > comment.start()
            && does_nothing(*it)
    };
    puts_off(comment.text()) && rest.last().is_some_and(is_end) && rest.iter().all(is_idle)
}

/// Whether a call only tells the user that the feature is still to come, as `alert('Coming soon')` does.
fn apologizes(call: Node) -> bool {
    let is_notice = |name| tokens::words(name).any(|word| among(&word, "alert toast"));
    call.callee().is_some_and(|(object, name)| is_notice(object) || is_notice(name))
        && says_coming_soon(call.text())
}

fn is_log(node: Node) -> bool {
    node.callee().is_some_and(|it| among(it.1, LOGS))
}

fn throws_unimplemented(statement: Node) -> bool {
    let code = statement.text().trim_start_matches("return ");
    let throws = statement.is("throw_statement raise_statement")
        || ["panic", "todo!", "unimplemented!", "Err(", "Promise.reject", "bail!", "anyhow::bail!"]
            .iter()
            .any(|it| code.starts_with(it))
        || (statement.is("return_statement expression_statement")
            && code.lines().count() <= 5
            && ["errors.New", "Errorf", "ErrNot", "codes.", "Status", "501"]
                .iter()
                .any(|it| code.contains(it)));
    // A list of things to do has errors of its own, such as "todo not found".
    throws && (code.starts_with("todo!") || code.contains("TODO") || says_unimplemented(code))
}

fn class_of(function: Node) -> Option<Node> {
    function.ancestors().find(|it| it.is(CLASSES))
}

/// Whether the function is a method that others are meant to override.
fn is_abstract(function: Node, root: Node) -> bool {
    let text =
        function.parent().filter(|it| it.is("decorated_definition")).unwrap_or(function).text();
    let text = text.to_lowercase();
    if ["abstract", "subclass", "overrid", "must implement"]
        .iter()
        .any(|it| text.replace("@override", "").contains(it))
    {
        return true;
    }
    // React's providers replace what a context is created with.
    let is_default =
        || function.ancestors().filter_map(Node::callee).any(|it| it.1 == "createContext");
    let Some(class) = class_of(function) else { return is_default() };
    let name = class.get("name");
    let header = class.slice(class.start()..class.field("body").map_or(class.end(), Node::start));
    let is_base = |word: &str| {
        among(word, "ABC ABCMeta Protocol abstract interface trait")
            || (word == name
                && ["Base", "Abstract", "Interface", "Mixin"].iter().any(|it| name.contains(it)))
    };
    let mut parents = root.all("class_heritage superclass class_definition").filter_map(|it| {
        if it.is("class_definition") { it.field("superclasses") } else { Some(it) }
    });
    words(header).any(is_base) || parents.any(|it| it.names().any(|it| it == name))
}

/// Whether a body calls nothing that has an effect, and uses no value from outside.
fn does_nothing(body: Node) -> bool {
    let declarations = body.all(
        "variable_declarator assignment let_declaration short_var_declaration assignment_statement",
    );
    let mut own = Vec::new();
    let mut discarded = Vec::new();
    for declaration in declarations {
        let target = ["name", "left", "pattern"].iter().find_map(|it| declaration.field(it));
        match target {
            Some(target) if target.text() == "_" => discarded.push(declaration),
            Some(target) if !target.text().contains(['.', '[']) => own.extend(target.names()),
            _ => {}
        }
    }
    let is_set_aside = |it: Node| {
        is_log(it)
            || discarded.contains(&it)
            || (it.is("new_expression") && it.text().contains("=> setTimeout("))
            || it.callee().is_some_and(|it| {
                it.0 == "toast" || among(it.1, "setTimeout preventDefault alert toast")
            })
    };
    let is_active = |it: Node| match it.callee() {
        Some((_, name)) => !among(name, IDLE_CALLS),
        None if it.is("identifier shorthand_property_identifier") => {
            let name = it.text();
            !own.contains(&name)
                && !among(name, BUILT_IN)
                && !among(name, IDLE_CALLS)
                && !name.ends_with("Error")
        }
        None => it.is("this self jsx_element jsx_self_closing_element jsx_fragment"),
    };
    body.outermost(|it| is_set_aside(it) || is_active(it)).into_iter().all(is_set_aside)
}
