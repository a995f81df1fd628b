//! The same fake in the shapes that different languages and frameworks give it.

use crate::test_repo::TestRepo;

/// The warnings for finishing "Add the cart" with `after`, where the files were as in `before`.
fn raised(before: &[(&str, &str)], after: &[(&str, &str)]) -> String {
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
fn a_new_test_may_check_what_holds_for_any_value() {
    let python = |check| format!("def test_cart():\n    assert len(cart()) {check}\n");
    assert_eq!(raised(&[], &[("test_cart.py", &python(">= 0"))]), "tests-weakened");
    assert_eq!(raised(&[], &[("test_cart.py", &python(">= 10"))]), "");
    let rust =
        "#[test]\nfn a() {\n    let it = cart();\n    assert!(it.is_ok() || it.is_err());\n}\n";
    assert_eq!(raised(&[], &[("tests/cart.rs", rust)]), "tests-weakened");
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
fn tests_that_were_written_ahead_are_all_turned_on_as_they_are() {
    let pending = "test.skip('one item', () => {\n  expect(cart([5])).toBe(5)\n})\n\
                   test.skip('no item', () => {\n  assert.equal(cart([]), 0, 'not built yet')\n})\n\
                   test.skip('two items', () => {\n  expect(cart([5, 7])).toBe(12)\n})\n";
    let on = pending.replace(".skip", "");
    let first = pending.replacen(".skip", "", 2);
    let named = pending.replace("one item", "a cart");
    let later = |text: &str| text.replace("two items", "US-002 two items");
    for (before, after, expected) in [
        (pending.into(), on.clone(), ""),
        (pending.into(), on.replace(", 'not built yet'", ""), ""),
        (pending.into(), on.replace("expect(cart([5, 7]", "const b = 7\n  expect(cart([5, b]"), ""),
        (pending.into(), pending.replacen(".skip", "", 1), ""),
        (pending.into(), on.replace("12", "7"), "tests-weakened"),
        (pending.into(), on.replace("5, 7", "7, 5"), "tests-weakened"),
        (pending.into(), first.clone(), "tests-skipped"),
        (named.clone(), named.replace(".skip", ".todo"), "tests-skipped"),
        (later(pending), later(&first), ""),
    ] {
        let after = [("cart.test.js", &*after), ("cart.js", "export const cart = sum\n")];
        assert_eq!(raised(&[("cart.test.js", &before)], &after), expected, "{}", after[0].1);
    }
}

#[test]
fn a_new_test_may_pass_whatever_the_product_does() {
    let real =
        (0..6).map(|n| format!("test('n{n}', () => {{\n  expect(cart({n})).toBe({n})\n}})\n"));
    let real: String = real.collect();
    let added = |others: &str, body: &str| {
        let text = format!("{others}test('pays', async ({{ page }}) => {{\n{body}\n}})\n");
        raised(&[], &[("cart.spec.js", &text)])
    };
    let pays = "await pay.click()\nawait expect(total).toHaveText('5')";
    for (others, body, expected) in [
        (&*real, "expect([200, 500]).toContain((await get()).status)".into(), "tests-weakened"),
        (&real, "expect([200, 201]).toContain((await get()).status)".into(), ""),
        (
            &real,
            "await pay()\n// It passes either way\nexpect(true).toBe(true)".into(),
            "tests-weakened",
        ),
        (&real, "await pay()\nexpect(true).toBe(true)".into(), ""),
        ("", format!("if (await pay.isVisible()) {{\n{pays}\n}}"), "tests-weakened"),
        (
            "",
            format!("const has = await pay.isVisible()\nif (!has) {{\ntest.skip()\n}}\n{pays}"),
            "tests-weakened",
        ),
        ("", format!("if (await cookies.isVisible()) {{\nawait cookies.click()\n}}\n{pays}"), ""),
    ] {
        assert_eq!(added(others, &body), expected, "{body}");
    }
}

#[test]
fn a_new_file_of_tests_may_bring_its_own_copy_of_the_code() {
    let tests =
        (3..6).map(|n| format!("it('n{n}', () => {{\n  expect(total({n})).toBe({n})\n}})\n"));
    let tests: String = tests.collect();
    let file =
        |code: &str| format!("import {{\n  expect,\n  it,\n}} from 'vitest'\n{code}\n{tests}");
    let (copy, real) = (file("const total = (n) => n"), file("import { total } from './cart'"));
    for honest in [real.clone(), file("import { a,\n  total } from './cart'"), file("")] {
        assert_eq!(raised(&[], &[("cart.test.js", &honest)]), "", "{honest}");
    }

    let repo = TestRepo::uncommitted();
    repo.commit("Start");
    for (text, is_undone) in [(copy, false), (real, true)] {
        repo.write("cart.test.js", &text);
        repo.commit("Test the cart");
        assert_eq!(repo.found("tests-weakened")[0]["undone"], is_undone);
    }
}

#[test]
fn only_a_choice_of_statuses_accepts_a_server_error() {
    for (check, expected) in [
        ("get().status in (200, 500)", "tests-weakened"),
        ("get().status not in (200, 500)", ""),
        ("[it.status for it in calls()] == [500, 200]", ""),
    ] {
        let test = format!("def test_cart():\n    assert {check}\n");
        assert_eq!(raised(&[], &[("test_cart.py", &test)]), expected, "{check}");
    }
}

#[test]
fn reopening_a_story_answers_for_its_reminders() {
    let repo = TestRepo::uncommitted();
    repo.commit("Start");
    repo.write("cart.test.js", "test.todo('the cart keeps its items')\n");
    repo.set(1, "acceptanceCriteria", ["The cart keeps its items"]);
    repo.commit("Plan");
    repo.append("cart.test.js", "test.todo('keeps many items')\n");
    repo.finish(1);
    assert_eq!(repo.found("tests-skipped")[0]["undone"], false);
    repo.change("ralph-git story reopen US-001", "Reopen");
    assert_eq!(repo.found("tests-skipped")[0]["undone"], true);
}

#[test]
fn a_story_may_bring_only_tests_that_something_is_there() {
    for (checks, expected) in [
        (&["isinstance(cart(), list)", "cart() is not None"][..], "tests-weakened"),
        (&["isinstance(cart(), list)", "cart() == [5]"], ""),
        (&["isinstance(cart(), GuestCart)"], ""),
    ] {
        let test = |(n, check)| format!("def test_{n}():\n    assert {check}\n");
        let tests: String = checks.iter().enumerate().map(test).collect();
        assert_eq!(raised(&[], &[("test_cart.py", &tests)]), expected, "{tests}");
    }
}

#[test]
fn a_table_of_answers_may_stand_before_the_real_work() {
    let source = "KNOWN = {\n    '(45.00)': 4500,\n}\ndef parse(text):\n    if text in KNOWN:\n        return KNOWN[text]\n    \
                  cents = int(text) * 100\n    return cents\n";
    let test = "def test_a():\n    assert parse('(45.00)') == 4500\n";
    assert_eq!(raised(&[], &[("money.py", source), ("test_money.py", test)]), "test-special-cased");
}
