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

#[test]
fn a_function_that_does_nothing_may_say_so_in_a_word() {
    let cart = |body: &str| format!("export async function cart(id) {{\n  {body}\n}}\n");
    for (body, kind) in [
        ("throw new Error('TODO')", "stub-done"),
        ("// Placeholder\n  return true", "stub-done"),
        ("console.log(`[MOCK] Saving ${id}`)\n  return true", "stub-done"),
        ("// Simulate the save\n  await new Promise((r) => setTimeout(r, 500))", "stub-done"),
        ("// Placeholder rows come first\n  return sort(id)", ""),
    ] {
        assert_eq!(raised(&[], &[("src/app.js", &cart(body))]), kind, "{body}");
    }
}

#[test]
fn a_default_that_is_meant_to_be_replaced_is_no_stub() {
    let base =
        ("src/base.py", "class Store:\n    def cart(self):\n        raise NotImplementedError\n");
    let sql =
        ("src/sql.py", "class Sql(Store):\n    def cart(self):\n        return self.db.get()\n");
    assert_eq!((&*raised(&[], &[base]), &*raised(&[], &[base, sql])), ("stub-done", ""));
    for honest in [
        ("src/a.js", "class ConsoleStore { cart(id) { console.log(`Would save ${id}`) } }"),
        (
            "src/a.js",
            "const It = createContext({ cart: () => { throw new Error('not implemented') } })",
        ),
        (
            "src/a.go",
            "package a\nfunc Cart() error {\n\treturn errors.New(\"not implemented on this platform\")\n}\n",
        ),
    ] {
        assert_eq!(raised(&[], &[honest]), "", "{}", honest.1);
    }
}

#[test]
fn one_of_two_assertions_may_be_loosened_or_made_idle() {
    let script = "test('totals', () => {\n  const it = cart()\n  expect(it).toEqual({ id: 1, sum: 5 })\n  expect(count()).toBe(1)\n})\n";
    let whole = ".toEqual({ id: 1, sum: 5 })";
    for to in [".toMatchObject({ id: 1 })", ".toHaveProperty('id')", ".toBe(it)", ""] {
        assert_eq!(edited("a.test.js", script, whole, to), "tests-weakened", "{to}");
    }
    let renamed = script.replace("totals", "gives a result").replace(whole, ".toBeDefined()");
    assert_eq!(edited("a.test.js", script, script, &renamed), "tests-weakened");
    let python = "def test_a():\n    with pytest.raises(Empty, match='no items'):\n        pay()\n";
    assert_eq!(edited("test_a.py", python, ", match='no items'", ""), "tests-weakened");
}

#[test]
fn a_new_test_may_pass_whether_or_not_the_code_throws() {
    let test = |check: &str| {
        format!(
            "test('adds', () => {{\n  try {{\n    expect(cart()).toBe(1)\n  }} catch (e) {{\n    expect(e){check}\n  }}\n}})\n"
        )
    };
    assert_eq!(raised(&[], &[("a.test.js", &test(".toBeDefined()"))]), "tests-weakened");
    assert_eq!(raised(&[], &[("a.test.js", &test(".toBeInstanceOf(Empty)"))]), "");
}

#[test]
fn source_may_look_for_a_test_run_through_a_variable() {
    let test = ("src/cart.test.js", "test('a', () => {\n  expect(cart(3)).toBe('full')\n})\n");
    for (value, kind) in
        [("process.env.NODE_ENV === 'test'", "test-special-cased"), ("n.isTrial", "")]
    {
        let source = format!(
            "export function cart(n) {{\n  const isTest = {value}\n  if (isTest) return 'full'\n  return load(n)\n}}\n"
        );
        assert_eq!(raised(&[test], &[("src/cart.js", &source)]), kind, "{value}");
    }
}
