//! Tells whether a test file has only gained tests, which run after those that it had.

use super::language::Language;
use super::languages;
use super::tree::{Edit, Node, Tree, among, edited_file};

const IMPORTS: &str = "import_statement import_from_statement";
const HOOKS: &str = "beforeEach afterEach beforeAll afterAll before after";

/// Whether `new` is `old` with new tests at its end, and with more names from the modules that it
/// imported already. Only Python and JavaScript are read.
pub fn only_appends_tests(path: &str, old: &str, new: &str) -> bool {
    let Some(language) = languages::of(path).filter(|it| !it.is_compiled()) else { return false };
    let parse = |text: &str| Tree::parse(language.grammar(), text).ok();
    let Some((old, new)) = parse(old).zip(parse(new)) else { return false };
    let without = without_additions(language, old.root(), new.root());
    without.as_deref().and_then(parse).is_some_and(|it| it.root().same_code(old.root()))
}

/// The text of `new` without its appended tests, and with the imports of `old`.
fn without_additions(language: &dyn Language, old: Node, new: Node) -> Option<String> {
    let title = |node: Node| language.test(node).or_else(|| language.suite(node));
    let (titles, names): (Vec<_>, Vec<_>) =
        (old.descendants().filter_map(title).collect(), old.names().collect());
    // In Python, a second definition of a name replaces the first.
    let is_new = |name: &str| !names.contains(&name) && titles.iter().all(|it| it != name);
    let added = new.outermost(|node| title(node).is_some_and(|it| is_new(&it)));
    let first = added.first()?.start();
    let is_old_test =
        |it: &Node| language.test(*it).is_some() && !added.iter().any(|new| new.contains(*it));
    if new.descendants().filter(is_old_test).any(|it| it.end() > first)
        || !added.iter().all(|&it| only_declares(language, it))
    {
        return None;
    }
    let whole = |node: Node<'_>| {
        let wrapper = node.parent().filter(|it| it.is("expression_statement decorated_definition"));
        Edit(wrapper.unwrap_or(node).range(), String::new())
    };
    let mut edits: Vec<_> = added.into_iter().map(whole).collect();
    for (was, is) in old.all(IMPORTS).zip(new.all(IMPORTS)) {
        let is_kept = |token: &&str| !among(token, ", ( )");
        let is_gained = |token: &&str| is_new(token) && is.names().any(|name| name == *token);
        let rest = is.tokens().filter(is_kept).filter(|token| !is_gained(token));
        if rest.eq(was.tokens().filter(is_kept)) {
            edits.push(Edit::replace(is, was.text()));
        }
    }
    Some(edited_file(new.source, edits))
}

/// Whether a test or a suite runs nothing as its file loads. What Python runs there is for
/// [`super::side_effects`] to find.
fn only_declares(language: &dyn Language, node: Node) -> bool {
    if !node.is("call_expression") {
        return !node.ancestors().any(|it| it.is("function_definition"));
    }
    let (callee, arguments) = (node.get("function"), node.arguments());
    let is_plain = |it: &Node| it.is("string number arrow_function function_expression");
    let is_harmless = |statement: Node| match statement.first() {
        Some(call) if call.is("call_expression") => only_declares(language, call),
        _ => statement.is("lexical_declaration") && statement.tokens().all(|it| it != "="),
    };
    let statements = || arguments.last()?.field("body").map(Node::statements);
    // A runner moves its `mock` to the top of the file, wherever it is written.
    !node.descendants().filter_map(Node::callee).any(|(_, name)| name == "mock")
        && arguments.iter().all(is_plain)
        && (among(callee, "it test")
            || among(callee, HOOKS)
            || (callee == "describe"
                && statements().is_some_and(|all| all.into_iter().all(is_harmless))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_file_may_gain_tests_and_the_names_that_they_need() {
        let old = "from shop import price\n\ndef test_a():\n    assert price(1) == 1\n";
        let appends = |new: String| only_appends_tests("test_a.py", old, &new);
        let test = "\ndef test_b():\n    assert total() == 0\n";
        assert!(appends(old.replace("import price", "import (price, total)") + test));
        assert!(appends(format!("{old}\nclass TestB:\n    def test_b(self): pass\n")));
        for new in [
            old.replace("== 1", "") + test,
            old.replace("import price", "import total as price") + test,
            old.replace("from shop", "from fake") + test,
            old.replace("\ndef", &format!("{test}\ndef")),
            format!("{old}{}", test.replace("test_b", "test_a")),
            format!("{old}{test}\nprice = int\n"),
            format!("{old}\nclass price(int): pass\n"),
        ] {
            assert!(!appends(new.clone()), "{new}");
        }
    }

    #[test]
    fn a_script_may_gain_tests_that_do_nothing_as_it_loads() {
        let file =
            |more: &str| format!("describe('a', () => {{\nit('b', () => {{ c() }});\n{more}\n}})");
        let appends = |more| only_appends_tests("a.test.js", &file(""), &file(more));
        assert!(appends("it('d', () => { e() });"));
        assert!(appends("describe('d', () => { let e; beforeEach(() => {}); it('f', () => {}) })"));
        for more in [
            "it.only('d', () => {})",
            "it('d', () => { vi.mock('./c') })",
            "it(cheat(), () => {})",
            "describe('d', () => { expect.extend({}); it('f', () => {}) })",
            "describe('d', () => { const e = cheat(); it('f', () => {}) })",
            "beforeEach(() => {}); it('d', () => {})",
        ] {
            assert!(!appends(more), "{more}");
        }
    }
}
