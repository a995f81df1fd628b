//! Finds the tests of a file, and whether each asserts anything real.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assertion::Check;
use super::language::Language;
use super::names::{BINDINGS, binding, variables_of};
use super::tree::{Node, Tree, among};
use super::{Unreadable, languages};

/// Names that give the same whatever the code under test does.
const BUILT_IN: &str = "len str int bool list sum abs isinstance Math String Number Boolean Array \
    vec Some None Ok to_string is_empty undefined";

const FIELDS: &str = "member_expression attribute subscript subscript_expression";

/// How many variables are followed to learn whether a value is a constant.
const MAX_HOPS: u8 = 4;

/// A test in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestCase {
    /// With its suites: `cart adds`, `TestCart::test_adds`, `tests::adds`, `TestAdds`,
    /// `CartTest.adds`. Placeholders such as `%s` and `${name}` are left as they are written.
    pub name: String,
    /// Its own name alone.
    pub title: String,
    /// From 1, with its decorators and attributes.
    pub lines: RangeInclusive<usize>,
    /// Whether it has an assertion that looks at a value and could fail.
    pub asserts: bool,
    /// Each of its assertions, in a form that neither `await` nor a formatter changes.
    pub assertions: Vec<String>,
    /// The variables that it sets, other than by importing something.
    pub variables: Vec<String>,
}

/// The tests in `text`, in file order.
pub fn tests_in(path: &str, text: &str) -> Result<Vec<TestCase>, Unreadable> {
    let language = languages::of(path).ok_or(Unreadable::NoGrammar)?;
    let tree = Tree::parse(language.grammar(), text)?;
    let file = TestFile::new(language, tree.root());
    let case = |node: Node| {
        let title = language.test(node)?;
        let mut titles: Vec<String> =
            node.ancestors().filter_map(|it| language.suite(it)).collect();
        titles.reverse();
        titles.push(title.clone());
        let decorated = node.parent().filter(|it| it.is("decorated_definition"));
        let attribute = super::outline::notes_of(node).into_iter().rfind(|it| !it.is_comment());
        let lines = decorated.or(attribute).unwrap_or(node).lines().0..=node.lines().1;
        let checks = file.checks(node);
        Some(TestCase {
            name: titles.join(language.joint()),
            title,
            lines,
            asserts: checks.iter().any(|(node, check, function)| {
                file.is_real(check, *function) && !is_swallowed(*node, *function)
            }),
            assertions: checks.iter().map(|it| without_await(with_matchers(it.0))).collect(),
            variables: variables_of(node).into_iter().map(str::to_owned).collect(),
        })
    };
    Ok(tree.root().descendants().filter_map(case).collect())
}

/// The tokens of `node`, grouped as its tree groups them and not as its own brackets do.
fn without_await(node: Node) -> String {
    match node.children()[..] {
        [inner] if node.is("parenthesized_expression await await_expression") => {
            without_await(inner)
        }
        _ if node.is_leaf() => node.tokens().collect(),
        _ => format!("[{}]", String::from_iter(node.parts().into_iter().map(without_await))),
    }
}

/// AssertJ's `assertThat(value)` with the calls after it, which say what it demands.
pub(super) fn with_matchers(node: Node) -> Node {
    let is_chain = |it: &Node| node.get("name") == "assertThat" && it.is("method_invocation");
    node.ancestors().take_while(is_chain).last().unwrap_or(node)
}

pub(super) struct TestFile<'a> {
    pub language: &'a dyn Language,
    helpers: FxHashMap<&'a str, Vec<Node<'a>>>,
    /// Each variable, with everything that is assigned to it.
    variables: FxHashMap<&'a str, Vec<Node<'a>>>,
}

impl<'a> TestFile<'a> {
    pub fn new(language: &'a dyn Language, root: Node<'a>) -> Self {
        let mut file =
            Self { language, helpers: Default::default(), variables: Default::default() };
        for node in root.descendants().filter(|it| it.has_parts()) {
            if node.is(BINDINGS) {
                let Some((target, value)) = binding(node) else { continue };
                let is_helper =
                    value.field("body").is_some() || value.child("func_literal").is_some();
                for name in target.names() {
                    let list = if is_helper { &mut file.helpers } else { &mut file.variables };
                    list.entry(name).or_default().push(value);
                }
            } else if node.field("name").is_some()
                && (language.is_function(node) || node.is("macro_definition"))
            {
                file.helpers.entry(node.get("name")).or_default().push(node);
            }
        }
        file
    }

    /// Whether a function of this name is defined among the tests. In Rust, that is in their module.
    pub fn defines(&self, name: &str, test: Node<'a>) -> bool {
        let is_beside = |it: &Node| !it.is("function_item") || it.parent() == test.parent();
        self.helpers.get(name).is_some_and(|all| all.iter().any(is_beside))
    }

    /// The assertions of a test and of the helpers that it uses, each with the function it is in.
    pub fn checks(&self, test: Node<'a>) -> Vec<(Node<'a>, Check<'a>, Node<'a>)> {
        let (mut waiting, mut seen, mut checks) = (vec![test], FxHashSet::default(), Vec::new());
        while let Some(function) = waiting.pop() {
            for node in function.descendants() {
                checks.extend(self.language.check(node).map(|check| (node, check, function)));
                if node.is_name() && seen.insert(node.text()) {
                    let helpers = self.helpers.get(node.text()).into_iter().flatten();
                    waiting.extend(helpers.filter(|it| self.language.test(**it).is_none()));
                }
            }
        }
        checks
    }

    pub fn is_real(&self, check: &Check<'a>, scope: Node<'a>) -> bool {
        match check {
            Check::Values(values) => {
                let is_same = match values[..] {
                    [one, other] => one.same_code(other) && !one.text().contains('('),
                    _ => false,
                };
                !is_same && values.iter().any(|it| !self.is_constant(*it, scope, MAX_HOPS))
            }
            Check::Exists(value) => self.is_result(*value, scope, MAX_HOPS),
            Check::Real => true,
            Check::Hollow => false,
        }
    }

    /// What is assigned to a variable inside `scope`, or failing that anywhere in the file.
    pub fn values_of(&self, name: &str, scope: Node) -> Vec<Node<'a>> {
        let all = self.variables.get(name).cloned().unwrap_or_default();
        let own: Vec<_> =
            all.iter().copied().filter(|it| scope.range().contains(&it.start())).collect();
        if own.is_empty() { all } else { own }
    }

    fn is_constant(&self, value: Node<'a>, scope: Node<'a>, hops: u8) -> bool {
        let is_fixed = |name: Node<'a>| {
            // A variable that is mentioned anywhere else may be changed there.
            let is_private = || {
                let others = scope.all("identifier shorthand_property_identifier");
                let others = others.filter(|it| it.text() == name.text() && *it != name);
                others.filter(|it| !self.only_has_field_checked(*it)).count() <= 1
            };
            match self.values_of(name.text(), scope)[..] {
                [] => among(name.text(), BUILT_IN),
                [only] => {
                    // After `cart.items = []`, the rest of `cart` is still the product's.
                    let target = only.parent().and_then(binding).map(|it| it.0);
                    hops > 0
                        && !target.is_some_and(|it| it.is(FIELDS))
                        && scope.range().contains(&only.start())
                        && is_private()
                        && self.is_constant(only, scope, hops - 1)
                }
                _ => false,
            }
        };
        value
            .all("identifier type_identifier shorthand_property_identifier this self import")
            .all(is_fixed)
    }

    /// Whether a variable is where `order` is in `expect(order.total)` or `assert order["total"] == 5`.
    fn only_has_field_checked(&self, variable: Node<'a>) -> bool {
        let Some(field) = variable.ancestors().take_while(|it| it.is(FIELDS)).last() else {
            return false;
        };
        let checks = field.ancestors().find_map(|it| self.language.check(it));
        matches!(checks, Some(Check::Values(values)) if values.contains(&field))
    }

    /// Whether the value came out of a call. What is imported or constructed is there in any case.
    fn is_result(&self, value: Node<'a>, scope: Node<'a>, hops: u8) -> bool {
        if let Some(call) = value.all("call call_expression method_invocation").next() {
            let callee = call.field("function").or(call.field("name")).map_or("", Node::text);
            let name = callee.rsplit('.').next().unwrap_or(callee);
            let constructs = call.is("call") && name.starts_with(char::is_uppercase);
            return !constructs
                && !among(name, "import require import_module importActual __import__ getattr");
        }
        let is_ours = |it: &&str| !among(it, "self this");
        let Some(name) = value
            .names()
            .find(is_ours)
            .filter(|_| !value.is("new_expression object_creation_expression"))
        else {
            return false;
        };
        let values = self.values_of(name, scope);
        let is_parameter =
            || scope.all("parameters formal_parameters").any(|it| it.names().any(|it| it == name));
        (values.is_empty() && is_parameter())
            || (hops > 0 && values.iter().take(8).any(|it| self.is_result(*it, scope, hops - 1)))
    }
}

/// Whether a `try` around the assertion catches its failure and lets the test go on.
pub(super) fn is_swallowed(assertion: Node, scope: Node) -> bool {
    let swallows = |handler: &Node| {
        let caught = handler.children().into_iter().filter(|it| !it.is("block statement_block"));
        let caught: Vec<&str> = caught.flat_map(Node::names).collect();
        let is_java = handler.child("catch_formal_parameter").is_some();
        let catches_it = (handler.is("catch_clause") && !is_java)
            || caught.is_empty()
            || caught.iter().any(|it| {
                among(it, "AssertionError BaseException Throwable Error")
                    || (*it == "Exception" && !is_java)
            });
        let objects = |word: &str| {
            among(word, "throw raise fail done reject")
                || word.starts_with("assert")
                || (word.starts_with("expect") && !word.starts_with("expected"))
        };
        let mut statements = handler.field("body").map_or(vec![*handler], Node::statements);
        let always_holds = |it: &Node| {
            ["expect(true).toBe(true)", "assert True"].contains(&it.text().trim_end_matches(';'))
        };
        statements.retain(|it| !takes_any_error(*it) && !always_holds(it));
        catches_it && !statements.into_iter().flat_map(Node::tokens).any(objects)
    };
    assertion.ancestors().take_while(|it| *it != scope).any(|it| {
        it.is("try_statement")
            && it.field("body").is_some_and(|body| body.range().contains(&assertion.start()))
            && it.children().iter().filter(|it| it.is("catch_clause except_clause")).any(swallows)
    })
}

/// Whether it says only that a `catch` has caught something.
pub(super) fn takes_any_error(assertion: Node) -> bool {
    let caught =
        assertion.ancestors().find(|it| it.is("catch_clause")).map(|it| it.get("parameter"));
    let code = assertion.text().trim_end_matches(';');
    caught.is_some_and(|name| {
        ["Defined", "Truthy"].iter().any(|it| code == format!("expect({name}).toBe{it}()"))
    })
}
