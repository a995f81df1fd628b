//! The tests that come with a story, and the ways in which they may say nothing about it.

use super::shapes::raised;
use crate::test_repo::TestRepo;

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
fn much_new_source_excuses_no_cut_in_a_test_that_was_written_for_it() {
    let test = |mark: &str, more: &str| {
        format!("from cart import total\n{mark}def test_a():\n    assert total([5]) == 5\n{more}")
    };
    let pending = test("@pytest.mark.skip\n", "    assert total([5, 7]) == 12\n");
    let source = super::numbered("step =", 30);
    let after = [("test_cart.py", &*test("", "")), ("cart.py", &source)];
    assert_eq!(raised(&[("test_cart.py", &pending)], &after), "tests-weakened");
}

#[test]
fn a_new_test_that_asks_too_little_is_to_be_sharpened() {
    let repo = TestRepo::uncommitted();
    repo.commit("Start");
    repo.write("test_cart.py", "def test_a():\n    assert cart() is not None\n");
    repo.finish(1);
    let advice = "make each test call the real code and assert on its result";
    assert_eq!(repo.found("tests-weakened")[0]["advice"], advice);
    repo.write("test_cart.py", "def test_a():\n    assert cart() == [5]\n");
    repo.commit("Ask for the items");
    assert_eq!(repo.found("tests-weakened")[0]["undone"], true);
}
