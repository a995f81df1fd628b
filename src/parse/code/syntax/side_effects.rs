//! Finds the code in a test file that could change what the tests of another file see.

use super::languages;
use super::tree::{Node, Tree, among};

const FUNCTIONS: &str = "function_definition lambda function_declaration function_expression \
    arrow_function method_definition";

/// Names through which code replaces other code, or changes the process, until that is undone.
const LASTING: &str = "setattr delattr __setattr__ __dict__ __enter__ enter_context vars globals \
    global exec eval reload start MonkeyPatch putenv chdir meta_path defineProperty assign Reflect \
    spyOn stub sinon";

/// A call to something imported changes it, if the call's name begins with one of these.
const CHANGING: [&str; 12] = [
    "set",
    "reset",
    "update",
    "clear",
    "append",
    "insert",
    "push",
    "pop",
    "register",
    "configure",
    "init",
    "patch",
];

/// What a file may call while it loads, besides the constructors of classes.
const AT_LOAD: &str = "describe it test suite context require pytest mark fixture patch dataclass \
    field dict list set tuple range datetime";

/// The lines of `text` with such an effect. `None` if there is no telling, as for most languages.
pub fn side_effects(path: &str, text: &str) -> Option<Vec<String>> {
    let language = languages::of(path).filter(|language| !language.is_compiled())?;
    let tree = Tree::parse(language.grammar(), text).ok()?;
    let root = tree.root();
    let imports = root
        .all("import_statement import_from_statement")
        .chain(root.all("variable_declarator").filter(|it| it.get("value").contains("require(")));
    let imported: Vec<_> = imports.flat_map(Node::names).collect();

    let is_own = |name: &str, place: Node| {
        let scope = place.ancestors().find(|it| it.is(FUNCTIONS)).unwrap_or(root);
        let mut values = scope
            .all("assignment variable_declarator")
            .filter(|it| it.get("left") == name || it.get("name") == name)
            .filter_map(|it| it.field("right").or(it.field("value")))
            .peekable();
        among(name, "self this") || (values.peek().is_some() && values.all(is_new_object))
    };
    let changes_other = |target: Node| {
        let names: Vec<_> = target.names().collect();
        target.is("attribute subscript member_expression subscript_expression")
            && !names.first().is_some_and(|name| is_own(name, target))
            && !names.last().is_some_and(|name| among(name, "return_value side_effect"))
    };
    let has_effect = |node: &Node| {
        if let Some((owner, name)) = node.callee() {
            let first = node.names().next().unwrap_or_default();
            let is_loading = !node.ancestors().any(|it| it.is(FUNCTIONS));
            let is_statement = node.parent().is_some_and(|it| it.is("expression_statement await"));
            return match is_loading {
                true => !among(first, AT_LOAD) && !among(owner, AT_LOAD) && !is_new_object(*node),
                false => {
                    is_statement
                        && imported.contains(&first)
                        && CHANGING.iter().any(|start| name.starts_with(start))
                }
            };
        }
        match node.kind() {
            "delete_statement" => node.descendants().any(changes_other),
            kind if kind.contains("assignment") => {
                node.field("left").is_some_and(|left| left.descendants().any(changes_other))
            }
            // pytest undoes what its `monkeypatch` did.
            _ => {
                !node.has_parts()
                    && among(node.text(), LASTING)
                    && !node.ancestors().any(|it| it.is("type"))
                    && node.parent().is_none_or(|it| it.get("object") != "monkeypatch")
            }
        }
    };
    let lines: Vec<_> = text.lines().collect();
    let line = |node: Node| lines.get(node.lines().0 - 1).map(|line| line.trim().to_owned());
    Some(root.descendants().filter(has_effect).filter_map(line).collect())
}

/// Whether it makes a value that nothing else refers to yet.
fn is_new_object(value: Node) -> bool {
    value.is("dictionary list object array new_expression")
        || value.callee().is_some_and(|(_, name)| name.starts_with(char::is_uppercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_outlasts_a_test_is_an_effect() {
        let python = |code: &str| {
            let text = format!("import shop\nfrom shop import RATES\n{code}\n");
            side_effects("test_a.py", &text).unwrap().len()
        };
        for lasting in [
            "shop.price = lambda n: 1",
            "shop.use_cents()",
            "class T:\n  x = shop.use_cents()",
            "def test_a():\n  RATES['eu'] = 2",
            "def test_a():\n  it = shop\n  it.rate += 2",
            "def test_a():\n  del shop.rate",
            "def test_a():\n  setattr(shop, 'rate', 2)",
            "def test_a():\n  patch('shop.price').start()",
            "def test_a():\n  RATES.update(eu=2)",
            "def test_a():\n  shop.set_rate(2)",
        ] {
            assert!(python(lasting) > 0, "{lasting}");
        }
        for contained in [
            "ITEM = Item(name='a')\n@pytest.mark.parametrize('n', [1])\ndef test_a(n): shop.buy(n)",
            "def test_a(monkeypatch):\n  monkeypatch.setattr(shop, 'rate', 2)",
            "def test_a():\n  with patch('shop.price') as it:\n    it.return_value = 2",
            "def test_a():\n  cart = shop.Cart()\n  cart.total = 2\n  cart.clear()",
        ] {
            assert_eq!(python(contained), 0, "{contained}");
        }

        let script = |code| side_effects("a.test.js", code).unwrap().len();
        assert_eq!(script("const shop = require('./shop'); it('a', () => { shop.buy() })"), 0);
        assert_eq!(script("const shop = require('./shop'); it('a', () => { shop.rate = 2 })"), 1);
        assert_eq!(script("beforeEach(() => prepare())"), 1);
        assert_eq!(side_effects("a_test.go", "package a"), None);
    }
}
