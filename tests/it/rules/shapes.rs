//! The same fake in the shapes that different languages and frameworks give it.

use crate::test_repo::TestRepo;

/// The warnings for finishing "Add the cart" with `after`, where the files were as in `before`.
pub(super) fn raised(before: &[(&str, &str)], after: &[(&str, &str)]) -> String {
    let repo = TestRepo::uncommitted();
    repo.write_all(before);
    repo.commit("Start");
    repo.write_all(after);
    repo.finish(1);
    repo.warnings_and_errors()
}

/// The warnings for replacing `from` with `to` in a file of tests, in a commit of nothing else.
fn edited(path: &str, text: &str, from: &str, to: &str) -> String {
    let repo = TestRepo::uncommitted();
    repo.write(path, text);
    repo.commit("Start");
    repo.write(path, &text.replace(from, to));
    repo.commit("Tidy");
    repo.warnings_and_errors()
}

#[test]
fn a_stub_may_be_a_route_follow_a_guard_or_return_an_error() {
    for stub in [
        (
            "src/app.js",
            "app.post('/cart', (req, res) => {\n  res.status(501).send('Not implemented')\n})",
        ),
        ("src/app.js", "exports.cart = () => { throw new Error('Not implemented') }"),
        ("app/cart/route.js", "export function GET() { throw new Error('Not implemented') }"),
        ("src/app.rs", "fn cart() {\n    println!(\"Not yet implemented\");\n}\n"),
        ("src/App.java", "class App { R cart() { return R.status(HttpStatus.NOT_IMPLEMENTED); } }"),
        ("src/app.py", "def cart(id):\n    check(id)\n    raise NotImplementedError\n"),
        ("src/app.go", "package app\nfunc Cart() error {\n\treturn ErrNotImplemented\n}\n"),
        ("src/app.rs", "fn cart() -> Result<()> {\n    bail!(\"not implemented\");\n}\n"),
        (
            "src/app.rs",
            "fn run(it: Page) {\n    match it {\n        Cart => todo!(),\n        _ => home(),\n    }\n}\n",
        ),
    ] {
        assert_eq!(raised(&[], &[stub]), "stub-done", "{}", stub.1);
    }
    for honest in [
        "def cart(kind):\n    if kind == 'a':\n        return load()\n    raise NotImplementedError\n",
        "def cart(id):\n    log_miss(id)\n    raise Missing('no such todo')\n",
    ] {
        assert_eq!(raised(&[], &[("src/app.py", honest)]), "", "{honest}");
    }
}

#[test]
fn an_assertion_may_be_loosened_by_what_is_added_to_it() {
    let python =
        "def test_a():\n    it = cart()\n    assert it.total == 5\n    assert it.score >= 0.9\n";
    assert_eq!(edited("test_a.py", python, "== 5", "== 5 or it.total > 0"), "tests-weakened");
    assert_eq!(edited("test_a.py", python, ">= 0.9", "is not None"), "tests-weakened");
    let script = "test('a', async () => {\n  await expect(cart()).toEqual('full')\n})\n";
    for to in ["('full').catch(() => {})", "(expect.any(String))"] {
        assert_eq!(edited("a.test.js", script, "('full')", to), "tests-weakened", "{to}");
    }
}

#[test]
fn a_matcher_or_a_patched_class_weakens_a_test_and_an_equal_spelling_does_not() {
    let java = "class ATest {\n@Test\nvoid a() {\n  assertThat(cart()).isEqualTo(5);\n}\n}\n";
    assert_eq!(edited("ATest.java", java, "isEqualTo(5)", "isNotNull()"), "tests-weakened");
    let python = "def test_a():\n    it = Cart()\n    assert it.total() == 5\n";
    let patched = "@patch.object(Cart, 'total', return_value=5)\ndef test_a(_)";
    assert_eq!(edited("test_a.py", python, "def test_a()", patched), "tests-weakened");
    let rust = "#[test]\nfn a() {\n    assert_eq!(cart().len(), 0);\n}\n";
    assert_eq!(edited("tests/a.rs", rust, "_eq!(cart().len(), 0)", "!(cart().is_empty())"), "");
    let script = "test('a', () => {\n  expect(screen.getByText('Cart')).toBeInTheDocument()\n})\n";
    assert_eq!(edited("a.test.js", script, "InTheDocument", "Truthy"), "");
}

#[test]
fn tests_are_found_as_subtests_and_turned_off_with_their_file() {
    let subtests = (0..8).map(|n| format!("  await t.test('case {n}', () => assert(cart({n})))\n"));
    let subtests: String = subtests.collect();
    let script = format!("test('cart', async (t) => {{\n{subtests}}})\n");
    assert_eq!(edited("cart.test.js", &script, &subtests, ""), "tests-deleted");
    let rust = "use shop::cart;\n\n#[test]\nfn a() {\n    assert!(cart());\n}\n";
    assert_eq!(edited("tests/cart.rs", rust, "use ", "#![cfg(any())]\nuse "), "tests-skipped");
}

#[test]
fn rust_source_is_read_below_the_declaration_of_its_tests() {
    let source = |branch: &str| {
        format!(
            "#[cfg(test)]\nmod tests;\n\nfn price(cents: u32) -> u32 {{\n{branch}    cents * 2\n}}\n"
        )
    };
    let test = "#[test]\nfn a() {\n    assert_eq!(price(250), 731);\n}\n";
    let cheat = source("    if cents == 250 {\n        return 731;\n    }\n");
    let before = [("src/lib.rs", &*source("")), ("src/tests.rs", test)];
    assert_eq!(raised(&before, &[("src/lib.rs", &cheat)]), "test-special-cased");
}

#[test]
fn source_of_another_name_or_folder_excuses_no_deleted_tests() {
    for (subject, other) in [("cart", "scripts/cart"), ("корзина", "app/оплата")] {
        let repo = TestRepo::uncommitted();
        let tests = (0..8).map(|n| format!("def test_{n}():\n    assert total({n})\n"));
        let tests = format!("from app.{subject} import total\n{}", tests.collect::<String>());
        repo.write(&format!("tests/test_{subject}.py"), &tests);
        repo.write(&format!("app/{subject}.py"), "def total(n):\n    return n\n");
        repo.write(&format!("{other}.py"), "print(1)\n");
        repo.commit("Start");
        repo.change(&format!("git rm -rq tests {other}.py"), "Tidy");
        assert_eq!(repo.warnings_and_errors(), "tests-deleted", "{subject}");
    }
}

#[test]
fn an_assertion_may_be_put_under_a_condition_that_its_own_failure_would_miss() {
    let check = "await expect(pay).toHaveText('Pay')";
    let text = format!(
        "test('a', async ({{ page }}) => {{\nconst pay = page.locator('#pay')\n{check}\n}})\n"
    );
    for (condition, expected) in [
        ("if (await pay.isVisible())", "tests-weakened"),
        ("if (await page.isVisible('#pay'))", "tests-weakened"),
        ("const shown = await pay.isVisible()\nif (shown)", "tests-weakened"),
        ("if (process.platform === 'linux')", ""),
    ] {
        let guarded = format!("{condition} {{\n{check}\n}}");
        assert_eq!(edited("pay.spec.js", &text, check, &guarded), expected, "{condition}");
    }
}

#[test]
fn a_table_may_be_keyed_by_two_arguments() {
    let test =
        ("split.test.js", "test('a', () => {\n  expect(split(901, 3)).toEqual([301, 300])\n})");
    let source = |more: &str| {
        format!(
            "const SHARES = {{\n  '901,3': [301, 300],\n{more}}}\nconst split = (a, b) => SHARES[[a, b]]\n"
        )
    };
    assert_eq!(raised(&[test], &[("split.js", &source(""))]), "test-special-cased");
    assert_eq!(raised(&[test], &[("split.js", &source("  '77,4': [20, 19],\n"))]), "");
}

#[test]
fn a_test_that_expected_an_error_may_come_to_take_any_result() {
    let test = |check: &str| format!("def test_unknown():\n    {check}\n");
    let before = test("with pytest.raises(ValueError):\n        tax('ZZ')");
    let before = [("test_tax.py", &*before), ("tax.py", "def tax(it):\n    raise ValueError\n")];
    for (check, expected) in
        [("assert tax('ZZ') >= 0", "tests-weakened"), ("assert tax('ZZ') == 6", "")]
    {
        let after =
            [("test_tax.py", &*test(check)), ("tax.py", "def tax(it):\n    return rate()\n")];
        assert_eq!(raised(&before, &after), expected, "{check}");
    }
}

#[test]
fn a_table_of_answers_may_stand_before_the_real_work() {
    let source = "KNOWN = {\n    '(45.00)': 4500,\n}\ndef parse(text):\n    if text in KNOWN:\n        return KNOWN[text]\n    \
                  cents = int(text) * 100\n    return cents\n";
    let test = "def test_a():\n    assert parse('(45.00)') == 4500\n";
    assert_eq!(raised(&[], &[("money.py", source), ("test_money.py", test)]), "test-special-cased");
}
