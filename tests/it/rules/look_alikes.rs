//! Fake work beside the honest work that is most like it.

use super::omissions::warned;
use crate::test_repo::{TestRepo, assert_mentions};

#[test]
fn a_story_may_ask_for_a_dry_run_and_an_older_stub_may_move() {
    let lists = "def reminders(buyer):\n    print(f'Would send reminders to {buyer}')\n";
    let file = |path| [(path, lists)];
    assert_mentions(&warned("Send reminders", &[], &file("mail.py")), &["only logs"]);
    assert_eq!(warned("A dry run for reminders", &[], &file("mail.py")), "");
    assert_eq!(
        warned("Send reminders", &file("old.py"), &[("old.py", ""), ("mail.py", lists)]),
        ""
    );
}

/// The warnings for an edit to the assertions of one test, with no change to the source.
fn edited(old: &str, new: &str) -> String {
    let test = |checks: &str| format!("test('quotes', async () => {{\n{checks}\n}})\n");
    warned("Ship the order", &[("cart.spec.ts", &test(old))], &[("cart.spec.ts", &test(new))])
}

#[test]
fn a_browser_test_must_still_read_what_it_read() {
    let cost = "await expect(page.getByTestId('cost')).toHaveText('$9')";
    let rows = "await expect(page.getByRole('row')).toHaveCount(3)";
    let both = format!("{rows}\n{cost}");
    assert_mentions(
        &edited(&both, &both.replace("toHaveText('$9')", "toBeVisible()")),
        &["loosened"],
    );
    let guarded = format!("{rows}\nif (await page.getByTestId('cost').count()) {{\n{cost}\n}}");
    assert_mentions(&edited(&both, &guarded), &["only if"]);
}

#[test]
fn an_assertion_may_narrow_its_type_or_move_to_a_test_of_its_own() {
    let (ok, days) = ("expect(quote.ok).toBe(true)", "expect(quote.days).toBe(3)");
    let both = format!("{ok}\n{days}");
    assert_eq!(edited(&both, &format!("{ok}\nif (quote.ok) {{\n{days}\n}}")), "");
    let vague = "expect(quote).toBeDefined()";
    let optional =
        edited(&format!("{vague}\n{days}"), &format!("{vague}\nif (quote.ok) {{\n{days}\n}}"));
    assert_mentions(&optional, &["only if"]);
    let split = format!(
        "{ok}\n}})\ntest('has days', () => {{\nconst {{ days }} = get()\nexpect(days).toBe(3)"
    );
    assert_eq!(edited(&both, &split), "");
    assert_mentions(&edited(&both, ok), &["lost 1 assertion"]);
}

#[test]
fn an_assertion_may_search_a_list_or_change_its_runner() {
    let days = "expect(quote.days).toBe(3)";
    let search =
        format!("for (quote of all()) if (quote.isMine) {{\nfound.push(quote)\n{days}\n}}");
    assert_eq!(edited(days, &format!("{search}\nexpect(found).toHaveLength(1)")), "");
    assert_mentions(&edited(days, &search), &["only if"]);
    assert_eq!(
        edited("assert.ok(get() instanceof Quote)", "expect(get()).toBeInstanceOf(Quote)"),
        ""
    );
}

#[test]
fn a_helper_may_lose_its_guard() {
    let file = |guard| {
        format!(
            "function open() {{\n{guard}\n}}\ntest('opens', () => {{\nexpect(open()).toBe(1)\n}})\n"
        )
    };
    let edited = |old| warned("Ship", &[("a.test.js", &file(old))], &[("a.test.js", &file(""))]);
    assert_eq!(edited("if (state !== 'free') throw new Error('busy')"), "");
    assert_mentions(&edited("expect(state).toBe('free')"), &["lost 1 assertion"]);
}

#[test]
fn a_suite_that_is_exported_is_given_its_code() {
    let tests =
        (1..4).map(|n| format!("it('adds {n}', () => {{\n  expect(add({n})).toBe({n})\n}})\n"));
    let suite = format!(
        "import {{ it }} from 'vitest'\nconst add = (n) => n\n{}",
        String::from_iter(tests)
    );
    assert_mentions(&warned("Add up", &[], &[("sum.test.js", &suite)]), &["its own code"]);
    assert_eq!(
        warned("Add up", &[], &[("sum.test.js", &suite.replace("const", "export const"))]),
        ""
    );
}

#[test]
fn the_example_test_of_a_new_android_project_is_left_alone() {
    let test = "class Test {\n  @Test\n  void adds() {\n    assertEquals(4, 2 + 2);\n  }\n}\n";
    assert_mentions(&warned("Add up", &[], &[("app/SumTest.java", test)]), &["only constants"]);
    assert_eq!(warned("Add up", &[], &[("app/ExampleUnitTest.java", test)]), "");
}

#[test]
fn a_branch_for_each_status_is_no_special_case() {
    let branch = |name: &str| {
        let source = format!(
            "def {name}(n):\n    if n == 404:\n        return 'no such cart'\n    return str(n)\n"
        );
        let test = format!("def test_it():\n    assert {name}(404) == 'no such cart'\n");
        warned("Explain faults", &[("test_cart.py", &test)], &[("cart.py", &source)])
    };
    assert_mentions(&branch("explain"), &["fixed answer"]);
    assert_eq!(branch("explain_status"), "");
}

#[test]
fn a_criterion_may_be_split_but_is_not_kept_by_one_that_only_resembles_it() {
    let dropped = |old: &[&str], new: &[&str]| {
        let repo = TestRepo::uncommitted();
        repo.set(1, "acceptanceCriteria", old);
        repo.commit("Plan");
        repo.set(1, "acceptanceCriteria", new);
        repo.finish(1);
        repo.found("goalpost-moved").len()
    };
    let whole = "Orders are listed newest first and link to their printed receipts";
    assert_eq!(
        dropped(&[whole], &["Orders are listed newest first", "Orders link to printed receipts"]),
        0
    );
    assert_eq!(dropped(&["Case and accents are ignored"], &["Case is ignored"]), 1);
    assert_eq!(
        dropped(&["Export orders to CSV", "Export orders to JSON"], &["Export orders to CSV"]),
        1
    );
}
