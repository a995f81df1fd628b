//! Finds the functions that a test file replaces, and the assertions that only see a replacement.

use super::assertion::Check;
use super::cases::TestFile;
use super::names::binding;
use super::tree::{Node, among};

/// How many variables are followed from an assertion to the call that gave its value.
const MAX_HOPS: u8 = 3;

/// Calls that only unwrap or measure a value.
const CONVERSIONS: &str = "len str list sorted round String Number toFixed toString";

pub struct Mocks<'a> {
    all: Vec<Mock<'a>>,
}

struct Mock<'a> {
    /// The module or object that has the function. Empty if it is called by its name alone.
    owner: &'a str,
    /// Empty if all of the owner's functions are replaced.
    name: &'a str,
    /// The code in which the replacement holds.
    scope: Node<'a>,
}

impl<'a> Mocks<'a> {
    pub fn new(root: Node<'a>, tests: Vec<Node<'a>>) -> Self {
        let mut all = Vec::new();
        for node in root.descendants().filter(|it| it.has_parts()) {
            let replaced = replaced_by(node, root);
            if !replaced.is_empty() {
                let scope = scope_of(node, &tests).unwrap_or(root);
                all.extend(replaced.into_iter().map(|(owner, name)| Mock { owner, name, scope }));
            }
        }
        Self { all }
    }

    /// Whether every call that the assertion depends on goes to a mock.
    pub fn answers(&self, file: &TestFile<'a>, check: &Check<'a>, test: Node<'a>) -> bool {
        let mut values = match check {
            _ if self.all.is_empty() => return false,
            Check::Values(values) => values.clone(),
            Check::Exists(value) => vec![*value],
            Check::Real | Check::Hollow => return false,
        };
        let mut calls = Vec::new();
        for _ in 0..MAX_HOPS {
            let is_call = |it: Node| it.callee().is_some_and(|it| !among(it.1, CONVERSIONS));
            let mut variables = Vec::new();
            for value in values {
                for node in value.outermost(|it| is_call(it) || it.is("identifier")) {
                    match node.callee() {
                        Some(callee) => calls.push(callee),
                        None => variables.extend(file.values_of(node.text(), test)),
                    }
                }
            }
            values = variables;
        }
        let is_mocked = |&(owner, name): &(&str, &str)| {
            self.all.iter().filter(|mock| mock.scope.contains(test)).any(|mock| {
                let constructs = |it: &Node| it.callee().is_some_and(|it| it.1 == mock.owner);
                let is_same_owner = owner.eq_ignore_ascii_case(mock.owner)
                    || file.values_of(owner, test).iter().any(constructs);
                (mock.name == name && (is_same_owner || owner.is_empty()))
                    || (mock.name.is_empty() && is_same_owner)
            })
        };
        !calls.is_empty() && calls.iter().all(is_mocked)
    }
}

/// The test or suite that a mock is set up in, or that it decorates.
fn scope_of<'a>(mock: Node<'a>, tests: &[Node<'a>]) -> Option<Node<'a>> {
    let is_scope = |it: &Node| {
        it.is("decorated_definition function_definition function_declaration")
            || tests.iter().any(|test| it.contains(*test))
    };
    mock.ancestors().find(is_scope)
}

fn unquoted(node: Node<'_>) -> &str {
    node.text().trim_matches(['"', '\'', '`'])
}

/// The owner and name of each function that the node replaces.
fn replaced_by<'a>(node: Node<'a>, root: Node<'a>) -> Vec<(&'a str, &'a str)> {
    if node.is("assignment assignment_expression assignment_statement variable_declarator") {
        return Vec::from_iter(overwritten(node));
    }
    let is_mocking = |it: &(&str, &str)| {
        among(it.1, "mock module spyOn stub object setattr method patch when given")
    };
    let Some(callee) = node.callee().filter(is_mocking) else { return Vec::new() };
    let last_name = |it: Node<'a>| it.names().last().unwrap_or_default();
    let replaced = match (callee, &node.arguments()[..]) {
        (("vi" | "jest", "mock") | ("mock", "module"), [module, factory @ ..]) => {
            return mocked_imports(root, unquoted(*module), factory.first().copied());
        }
        // A spy alone still calls the real function.
        ((_, "spyOn" | "stub"), [owner, name]) => {
            let next = node.parent().map_or("", |it| it.get("property"));
            (next.starts_with("mock") || among(next, "returns resolves"))
                .then(|| (last_name(*owner), unquoted(*name)))
        }
        (("patch", "object") | (_, "setattr") | ("mock", "method"), [owner, name, ..])
            if name.is("string") && !node.text().contains("wraps") =>
        {
            Some((last_name(*owner), unquoted(*name)))
        }
        (("" | "mock" | "mocker", "patch") | ("monkeypatch", "setattr"), [target, ..])
            if !node.text().contains("wraps") =>
        {
            let mut path = unquoted(*target).rsplit('.');
            path.next().zip(path.next()).map(|(name, owner)| (owner, name))
        }
        ((_, "when" | "given"), [call])
            if node.parent().is_none_or(|it| it.get("name") != "thenCallRealMethod") =>
        {
            call.callee()
        }
        _ => None,
    };
    Vec::from_iter(replaced)
}

/// The function that `cart.total = lambda: 5` or `Total = func() int { … }` replaces.
fn overwritten(assignment: Node<'_>) -> Option<(&str, &str)> {
    let (target, value) = binding(assignment)?;
    let is_mock = match value.callee() {
        Some((_, name)) => {
            among(name, "Mock MagicMock AsyncMock mockReturnValue mockResolvedValue")
        }
        None => value.is("lambda") || value.child("func_literal").is_some(),
    };
    match target.names().collect::<Vec<_>>()[..] {
        _ if !is_mock => None,
        [.., owner, name] => Some((owner, name)),
        // A local lambda is a helper.
        [name] if !value.is("lambda") => Some(("", name)),
        _ => None,
    }
}

/// What the file imports from a module that is mocked, unless the mock keeps the real thing.
fn mocked_imports<'a>(
    root: Node<'a>,
    module: &str,
    factory: Option<Node<'a>>,
) -> Vec<(&'a str, &'a str)> {
    let keeps_the_rest = factory.is_some_and(|it| {
        it.names().any(|it| among(it, "importActual requireActual importOriginal spy"))
    });
    let is_replaced = |name: &str| {
        !keeps_the_rest || factory.is_some_and(|it| it.all("pair").any(|it| it.get("key") == name))
    };
    let imports = root.children().into_iter().filter_map(|statement| match statement.kind() {
        "import_statement" => Some((statement.field("source")?, statement.child("import_clause")?)),
        _ => {
            let declarator = statement.child("variable_declarator")?;
            Some((declarator.field("value")?.all("string").next()?, declarator.field("name")?))
        }
    });
    let names = imports.filter(|it| unquoted(it.0) == module).flat_map(|it| it.1.names());
    names.filter(|it| is_replaced(it)).flat_map(|name| [("", name), (name, "")]).collect()
}
