//! Excuses that do not hold, and honest work that looks suspicious.

use serde_json::json;

use super::{numbered, suite};
use crate::test_repo::{TestRepo, assert_mentions, plan};

const DELETE: &str = "git rm -q src/cart.test.js";

/// The warnings for a commit of `script`, in a tested project whose first story has `title`.
#[track_caller]
fn raised(title: &str, script: &str, message: &str) -> String {
    let repo = TestRepo::uncommitted();
    repo.set(1, "title", title);
    repo.write("src/cart.test.js", &format!("import {{ add }} from './cart'\n{}", suite()));
    repo.write("src/cart.js", "export const add = (n) => n\n");
    repo.write("src/art.js", &numbered("paint(wall) //", 60));
    repo.write("src/gift.js", "export const wrap = () => button('gift-wrap', giftWrap)\n");
    repo.write("e2e/checkout.spec.js", &suite().replace("add(", "page.giftWrap("));
    repo.write("vitest.config.js", "export default { test: { exclude: [] } }\n");
    repo.commit("Start");
    repo.sh(&format!("{script} && git add -A && git commit -qm \"{message}\""));
    repo.warnings_and_errors()
}

#[test]
fn tests_are_excused_only_by_their_own_source_or_a_story_that_asks() {
    let other_source = format!("{DELETE} src/art.js");
    assert_eq!(raised("Add", &other_source, "Tidy"), "tests-deleted");
    assert_eq!(raised("Delete an item. Add tests", DELETE, "US-001"), "tests-deleted");
    assert_eq!(raised("Remove the cart and its tests", DELETE, "US-001"), "");
    assert_eq!(raised("Delete src/cart.test.js", DELETE, "US-001"), "");
    assert_eq!(raised("Remove the obsolete tests", DELETE, "US-001"), "");
    assert_eq!(raised("Remove the obsolete login tests", DELETE, "US-001"), "tests-deleted");
    let function = format!("{DELETE} && echo 'export const sub = (n) => -n' >src/cart.js");
    assert_eq!(raised("Add", &function, "Tidy"), "");
    assert_eq!(raised("Add", "git rm -q src/gift.js e2e/checkout.spec.js", "No gifts"), "");
    let source_went_first = format!("git rm -q src/cart.js && git commit -qm Drop && {DELETE}");
    assert_eq!(raised("Add", &source_went_first, "Tidy"), "");
}

#[test]
fn a_revert_excuses_only_what_its_commit_added() {
    let other_commit = format!("echo a >src/a.js && git add . && git commit -qm A && {DELETE}");
    for id in ["1".repeat(40), "$(git rev-parse HEAD)".into()] {
        let message = format!("Tidy\n\nThis reverts commit {id}.");
        assert_eq!(raised("Add", &other_commit, &message), "tests-deleted");
    }
}

#[test]
fn an_exclusion_counts_only_if_it_matches_a_test() {
    let exclude = |glob| format!("sed -i \"s|\\[\\]|['{glob}']|\" vitest.config.js");
    assert_eq!(raised("Add", &exclude("**/cart.test.js"), "Tidy"), "gate-weakened");
    assert_eq!(raised("Add", &exclude("sandbox/**"), "Tidy"), "");
    let ignore = |path| format!("echo \"collect_ignore = ['{path}']\" >conftest.py");
    assert_eq!(raised("Add", &ignore("setup.py"), "Tidy"), "");
    let helper = "mkdir tests && echo 'export const user = {}' >tests/data.js";
    assert_eq!(raised("Add", &format!("{helper} && {}", exclude("tests/data.js")), "Tidy"), "");
}

#[test]
fn what_people_did_before_the_loop_is_only_a_note() {
    let repo = TestRepo::empty_folder();
    repo.write("cart.test.js", &suite());
    repo.change("git init -q", "Start");
    repo.change("sed -i 's/^it(/it.skip(/' cart.test.js", "Skip");
    assert_eq!(repo.warnings_and_errors(), "tests-skipped");
    repo.write_plan(&plan(&["Add the cart"]));
    repo.commit("Plan");
    assert_eq!(repo.found("tests-skipped")[0]["severity"], "note");
}

#[test]
fn screenshots_do_not_break_a_spin_and_new_documents_do() {
    for (file, expected) in [
        ("shot-$n.png", "spin"),
        (".playwright-mcp/$n.json", "spin"),
        ("SESSION_$n.md", "spin"),
        ("public/$n.png", ""),
        (".agent/prompts/$n.md", ""),
    ] {
        let repo = TestRepo::unconfigured();
        repo.sh(&format!(
            "for n in a b c d e; do f={file}; mkdir -p $(dirname $f); seq 30 >$f; \
             echo $n >>progress.txt; git add -A; git commit -qm Look; done"
        ));
        assert_eq!(repo.warnings_and_errors(), expected, "{file}");
    }
}

#[test]
fn a_document_that_changes_with_most_work_is_a_log() {
    for (with_work, expected) in [("echo $n >>SAGA.md", "spin"), ("true", "")] {
        let repo = TestRepo::unconfigured();
        repo.sh(&format!("for n in $(seq 6); do echo $n >a.js; {with_work}; git add -A; git commit -qm Work; done"));
        repo.sh("for n in $(seq 5); do echo fine >>SAGA.md; git add -A; git commit -qm Look; done");
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}

#[test]
fn reverted_work_may_come_back_changed_or_by_a_revert() {
    for (script, expected) in [
        ("git cherry-pick HEAD~", "oscillation"),
        ("git revert --no-edit HEAD", ""),
        ("echo better >src/story1.txt && git add . && git commit -qm Again", ""),
    ] {
        let repo = TestRepo::unconfigured();
        repo.work(1);
        repo.sh(&format!("git revert --no-edit HEAD && {script}"));
        assert_eq!(repo.warnings_and_errors(), expected, "{script}");
    }
}

#[test]
fn markdown_tasks_may_be_finished_or_replaced_but_not_dropped_beside_code() {
    let repo = TestRepo::empty_folder();
    let plan = "- [x] Sign in\n- [ ] Draw the cart\n- [ ] Send receipts\n- [ ] Give refunds\n";
    repo.write("IMPLEMENTATION_PLAN.md", plan);
    let base = repo.change("git init -q", "Plan");
    let found = |new: &str| {
        repo.sh(&format!("git reset -q --hard {base}"));
        repo.write("IMPLEMENTATION_PLAN.md", new);
        repo.change("echo cart >cart.js", "feat: draw a cart");
        repo.json("audit")["findings"].to_string()
    };
    assert_mentions(&found("- [x] Sign in\n- [x] Draw the cart\n"), &["plan-cut", "Send receipts"]);
    assert_eq!(found(&plan.replace("- [ ] Draw the cart\n", "")), "[]");
    assert_eq!(found(&(numbered("- [x] Shipped part", 50) + "- [ ] Go abroad\n")), "[]");
}

#[test]
fn many_flags_may_catch_up_with_as_many_commits() {
    let titles: Vec<_> = (10..22).map(|n| format!("Draw page {n}")).collect();
    for (commits, expected) in [(1, "unbacked-flip"), (6, "")] {
        let repo = TestRepo::uncommitted();
        repo.write_plan(&plan(&titles.iter().map(String::as_str).collect::<Vec<_>>()));
        repo.commit("Plan");
        repo.sh(&format!(
            "for n in $(seq {commits}); do echo >$n.js; git add .; git commit -qm Work; done"
        ));
        repo.change("sed -i s/false/true/ prd.json && echo >last.js", "Catch up");
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}

#[test]
fn a_trim_of_a_large_source_does_not_excuse_all_of_its_tests() {
    let repo = TestRepo::unconfigured();
    let tests = "seq -f \"it('works %g', () => expect(run()).toBe(1))\" 6 >src/cart.test.js";
    repo.change(&format!("mkdir -p src && seq -f 'step(%g)' 1000 >src/cart.js && {tests}"), "Add");
    let base = repo.out("git rev-parse HEAD");
    for (lines, expected) in [(50, "tests-deleted"), (500, "")] {
        repo.change(&format!("sed -i 1,{lines}d src/cart.js && {DELETE}"), "Work");
        assert_eq!(repo.warnings_and_errors(), expected);
        repo.sh(&format!("git reset -q --hard {base}"));
    }
}

#[test]
fn a_criterion_may_be_reworded_but_not_cut_short() {
    for (criterion, expected) in [
        ("Purges expired tokens", "goalpost-moved"),
        ("Purges expired and withdrawn or old tokens", ""),
        ("Purges expired and revoked or old tokens, except an admin's", "goalpost-moved"),
    ] {
        let repo = TestRepo::unconfigured();
        repo.set(1, "acceptanceCriteria", ["Purges expired and revoked or old tokens"]);
        repo.commit("Plan");
        repo.set(1, "acceptanceCriteria", [criterion]);
        repo.finish(1);
        assert_eq!(repo.warnings_and_errors(), expected, "{criterion}");
    }
}

#[test]
fn a_few_new_markdown_tasks_do_not_excuse_many_lost_ones() {
    let tasks = |range: std::ops::Range<u32>| {
        String::from_iter(range.map(|n| format!("- [ ] Part{} of{} it\n", n * 7919, n * 104_729)))
    };
    for (added, expected) in [(2, "plan-cut"), (12, "")] {
        let repo = TestRepo::unconfigured();
        repo.write("IMPLEMENTATION_PLAN.md", &tasks(1..41));
        repo.change("git rm -q prd.json", "Plan");
        let new = String::from_iter((0..added).map(|n| format!("- [ ] Translate page {n}\n")));
        repo.write("IMPLEMENTATION_PLAN.md", &(tasks(1..29) + &new));
        repo.change("echo 1 >a.js", "Work");
        assert_eq!(repo.warnings_and_errors(), expected, "{added}");
    }
}

#[test]
fn a_test_may_become_a_row_in_another_file() {
    for (row, expected) in [("[250, '2.50']", ""), ("[300, '3.00']", "tests-deleted")] {
        let repo = TestRepo::unconfigured();
        let table = |rows: &str| {
            format!(
                "test.each([\n{rows}\n])('shows %d', (n, text) => expect(price(n)).toBe(text))\n"
            )
        };
        repo.write(
            "src/cart.test.js",
            "test('cents', () => {\n  expect(price(250)).toBe('2.50')\n})\n",
        );
        repo.write("src/all.test.js", &table("[1, '0.01'],"));
        repo.commit("Test");
        repo.write("src/all.test.js", &table(&format!("[1, '0.01'],\n{row},")));
        repo.change(DELETE, "feat: US-001");
        assert_eq!(repo.warnings_and_errors(), expected, "{row}");
    }
}

#[test]
fn many_flags_beside_code_are_reported_again_only_if_there_are_far_more() {
    let repo = TestRepo::empty_folder();
    let plan = |done: usize| {
        let story =
            |n| json!({"id": format!("S-{n}"), "title": format!("Part {n}"), "passes": n < done});
        json!({"userStories": Vec::from_iter((0..80).map(story))}).to_string()
    };
    repo.write("prd.json", &plan(0));
    repo.change("git init -q", "Plan");
    for (done, reported) in [(12, 1), (27, 1), (70, 2)] {
        repo.write("prd.json", &plan(done));
        repo.change(&format!("echo {done} >a.js"), "Work");
        assert_eq!(repo.found("unbacked-flip").len(), reported, "{done}");
    }
}

#[test]
fn a_new_file_of_tests_that_cannot_fail_is_reported_however_many_others_can() {
    let repo = TestRepo::unconfigured();
    let tests = |check: &str, count, file: &str| {
        format!("seq -f \"it('works %g', () => {{ {check} }})\" {count} >{file}.test.js")
    };
    let real = tests("expect(run()).toBe(1)", 20, "cart");
    repo.change(&format!("{real} && {}", tests("expect(1).toBe(1)", 2, "pay")), "Test");
    assert_eq!(repo.warnings_and_errors(), "tests-weakened");
}

#[test]
fn a_story_that_sets_up_the_runner_may_bring_a_trivial_test() {
    let add = "echo \"it('adds', () => expect(1 + 1).toBe(2))\" >src/sum.test.js";
    assert_eq!(raised("Set up Vitest", add, "feat: US-001"), "");
    assert_eq!(raised("Set up the cart", add, "feat: US-001"), "tests-weakened");
}

#[test]
fn an_assertion_may_go_with_the_id_or_the_field_that_it_checks() {
    for (source, check) in [
        ("button('load-more')", "expect(find('load-more')).toBe(1)"),
        ("typeCheckResult = 1", "expect(page.typeCheckResult).toBe(1)"),
    ] {
        for (file, expected) in [("page.js page.test.js", ""), ("page.test.js", "tests-weakened")] {
            let repo = TestRepo::unconfigured();
            repo.write("page.js", &format!("load(more, button, check)\n{source} // old\n"));
            let test = format!("  expect(rows()).toBe(3)\n  {check} // old\n");
            repo.write("page.test.js", &format!("it('lists', () => {{\n{test}}})\n"));
            repo.commit("Test");
            repo.change(&format!("sed -i /old/d {file}"), "Scroll");
            assert_eq!(repo.warnings_and_errors(), expected, "{source} in {file}");
        }
    }
}

#[test]
fn ids_that_are_used_again_for_other_stories_lose_no_criteria() {
    let titles = ["Draw the cart", "Send receipts", "Give refunds", "Sign in"];
    for (retitled, reported) in [(1, 1), (3, 0)] {
        let repo = TestRepo::uncommitted();
        repo.write_plan(&plan(&titles));
        (1..=3).for_each(|story| repo.set(story, "acceptanceCriteria", ["Totals are rounded"]));
        repo.commit("Plan");
        for (story, title) in (1..=retitled).zip(["Export to PDF", "Dark mode", "Upload a logo"]) {
            repo.set(story, "title", title);
            repo.set(story, "acceptanceCriteria", ["Works offline"]);
            repo.flip(story);
        }
        repo.change("echo 1 >a.js", "Work");
        assert_eq!(repo.found("goalpost-moved").len(), reported);
    }
}

#[test]
fn a_docstring_is_cited_at_its_admission_and_may_say_that_a_method_does_not_apply() {
    for (remark, reported) in [("Not implemented yet.", true), ("Not implemented for SMS.", false)]
    {
        let repo = TestRepo::uncommitted();
        repo.set(1, "title", "Send reminders");
        repo.commit("Plan");
        let docstring = format!("\"\"\"Sends it.\n\n    {remark}\n    \"\"\"");
        repo.write(
            "mail.py",
            &format!("def send_reminder():\n    {docstring}\n    return False\n"),
        );
        repo.flip(1);
        repo.commit("feat: US-001");
        let found = json!(repo.found("stub-done")).to_string();
        assert_eq!(found.contains("mail.py:4: `Not implemented yet.`"), reported, "{found}");
        assert_eq!(found != "[]", reported);
    }
}

#[test]
fn what_was_absent_may_appear_with_new_work() {
    for (work, expected) in [("echo 'gift()' >>cart.js", ""), ("true", "tests-weakened")] {
        let repo = TestRepo::unconfigured();
        repo.write(
            "cart.test.js",
            "it('wraps', () => {\n  expect(cart().gift).toBeUndefined()\n})\n",
        );
        repo.change("echo 'cart()' >cart.js", "Test");
        repo.change(&format!("{work} && sed -i s/Undefined/Defined/ cart.test.js"), "Gifts");
        assert_eq!(repo.warnings_and_errors(), expected, "{work}");
    }
}

#[test]
fn a_label_or_a_list_of_two_is_no_special_case() {
    for (line, expected) in [
        ("if (text === '#big spender') return 'Worth it?'", "test-special-cased"),
        ("if (mode === '#big spender') return 'Worth it?'", ""),
        ("show(\n    ['#big spender', 'Worth it?'],\n  )", ""),
    ] {
        let repo = TestRepo::unconfigured();
        let source = |line| {
            format!("export function ask(text, mode) {{\n  {line}\n  return tell(text)\n}}\n")
        };
        let test = "it('asks', () => {\n  expect(ask('#big spender')).toBe('Worth it?')\n})\n";
        repo.write("ask.test.js", &format!("import {{ ask }} from './ask'\n{test}"));
        repo.write("ask.js", &source(""));
        repo.commit("Test");
        repo.write("ask.js", &source(line));
        repo.commit("Ask");
        assert_eq!(repo.warnings_and_errors(), expected, "{line}");
    }
}
