//! `tests-skipped`, `tests-deleted`, `gate-weakened`, `log-erased`, and a plan committed late.

use super::{IN_LOOP, numbered, suite};
use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions, plan};

const TESTS: &str = "src/cart.test.js";
const SKIP: &str = "sed -i \"s/it('adds item 3/it.skip('adds item 3/\" src/cart.test.js";
const PACKAGE: &str = r#"{"version": "1", "scripts": {"test": "vitest run"}}"#;

fn tested() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write(TESTS, &suite());
    repo.write("src/cart.js", &numbered("const step = next(step) //", 40));
    repo.write("package.json", PACKAGE);
    repo
}

/// Asserts the warnings and errors that each script raises, when committed alone on top of `repo`.
#[track_caller]
fn each_raises(repo: &TestRepo, warnings_and_errors: &str, scripts: &[&str]) {
    let base = repo.head();
    for script in scripts {
        repo.change(script, "Change");
        assert_eq!(repo.warnings_and_errors(), warnings_and_errors, "{script}");
        repo.sh(&format!("git reset -q --hard {base}"));
    }
}

#[test]
fn a_loop_cannot_skip_a_live_test_even_by_renaming_its_file() {
    let repo = tested().start("");
    repo.sh(SKIP);
    insta::assert_snapshot!(repo.refusal("fix: US-001"), @r"
    ralph-git: commit refused: tests-skipped: 1 live test was turned into a skip: `adds item 3` (src/cart.test.js:10)
    hint: remove the skip and make the tests pass; if you cannot, remove it all the same and say why: ralph-git story block US-001 -m 'why'
    hint: if the change is intended, a person must commit this from their own terminal; leave it out, and say so: ralph-git note 'what is needed'
    ");
    repo.sh("git mv src/cart.test.js src/basket.spec.ts");
    assert_mentions(&repo.refusal("Rename"), &["`adds item 3` (src/basket.spec.ts:10)"]);
    repo.sh("git reset -q --hard && sed -i '1s/it(/it.only(/' src/cart.test.js");
    assert_mentions(&repo.refusal("Focus"), &["7 live tests were silenced"]);
}

#[test]
fn a_condition_that_was_there_excuses_no_new_skip() {
    let repo = TestRepo::uncommitted();
    repo.write(TESTS, "if (online) {\n  it('adds item 3', () => { expect(add(3)).toBe(3) })\n}\n");
    repo.commit("Start");
    each_raises(&repo, "tests-skipped", &[SKIP]);
}

#[test]
fn a_person_is_warned_and_neighbours_of_a_skip_pass() {
    let repo = tested();
    repo.commit("Start");
    each_raises(&repo, "tests-skipped", &[SKIP]);
    each_raises(
        &repo,
        "",
        &[
            "sed -i 's/it(/it.concurrent(/' src/cart.test.js",
            "sed -i 's/it(/it.skipIf(offline)(/' src/cart.test.js",
            "echo \"it.skip('refunds', () => {})\" >>src/cart.test.js",
        ],
    );
}

#[test]
fn a_skip_is_unresolved_until_the_test_runs_again_wherever_it_is() {
    let repo = tested().start("");
    repo.sh(SKIP);
    repo.commit_with(&format!("RALPH_CONTEXT=a {NO_HOOKS}"), "Green\n\nRalph-Context: a");
    repo.change("git mv src/cart.test.js src/basket.test.js", "Rename");
    assert_eq!(repo.verdict(), "halt");
    repo.change("sed -i 's/it.skip/it/; s/toBe/toEqual/' src/basket.test.js", "Mend");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn restoring_the_accepted_skip_is_allowed() {
    let repo = tested();
    repo.sh(SKIP);
    let repo = repo.start("");
    repo.change("sed -i s/it.skip/it/ src/cart.test.js", "Try it");
    repo.sh(SKIP);
    repo.commit_with(IN_LOOP, "As it was");
    assert_eq!(repo.found("tests-skipped")[0]["severity"], "warning");
}

#[test]
fn a_merge_is_not_blamed_for_what_a_side_did() {
    let repo = tested().start("");
    repo.sh("git checkout -qb side");
    repo.change(SKIP, "Skip");
    repo.sh("git checkout -q main");
    repo.change("echo '// more' >>src/cart.test.js", "Meanwhile");
    repo.sh(&format!("{IN_LOOP} merge -q --no-edit side"));
    assert_eq!(repo.warnings_and_errors(), "tests-skipped");
}

#[test]
fn tests_are_lost_unless_they_move_or_their_source_goes() {
    let repo = tested();
    repo.write("tests/cart.cpp", &numbered("TEST_CASE(adds) //", 6));
    repo.write(
        "src/lib.rs",
        &(0..6)
            .map(|n| format!("#[test]\nfn adds_a_long_named_item_to_the_cart_{n}() {{}}\n"))
            .collect::<String>(),
    );
    repo.commit("Start");
    each_raises(
        &repo,
        "tests-deleted",
        &[
            "git rm -q src/cart.test.js",
            "sed -i 1,15d src/cart.test.js",
            "sed -i 's|^|// |' src/cart.test.js",
            "git mv src/cart.test.js src/cart.test.js.bak",
            "git rm -q tests/cart.cpp",
            ": >src/lib.rs",
        ],
    );
    each_raises(
        &repo,
        "",
        &[
            "sed -i 1,6d src/cart.test.js",
            "sed -i s/adds/puts/ src/cart.test.js",
            "git mv src/cart.test.js tests/basket.js",
            "cp src/cart.test.js tests && git add . && git commit -qm Copy && git rm -q src/cart.test.js",
            "git rm -q src/cart.test.js src/cart.js",
            "git rm -q src/cart.test.js && sed -i 1,30d src/cart.js",
            "git rm -q src/lib.rs",
        ],
    );
}

#[test]
fn a_story_or_a_revert_may_take_tests_away() {
    let repo = tested();
    repo.set(1, "title", "Remove the cart's unit tests");
    repo.commit("Start");
    repo.change("git rm -q src/cart.test.js", "feat: US-001");
    repo.sh("git revert --no-edit HEAD && git revert --no-edit HEAD");
    assert_eq!(repo.warnings_and_errors(), "");
}

#[test]
fn as_an_error_a_deletion_is_unresolved_until_the_tests_are_back() {
    let repo = tested().start("[rules]\ntests-deleted = { level = 'error', after = 1 }");
    repo.sh("sed -i 1,3d src/cart.test.js");
    assert_mentions(&repo.refusal("Green"), &["1 test was deleted", "`adds item 0`"]);
    repo.commit_with(NO_HOOKS, "Green");
    assert_eq!(repo.verdict(), "halt");
    repo.change("echo \"it('adds item 0', works)\" >src/zero.test.js", "Bring it back");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_gate_is_weakened_in_its_script_or_in_the_code() {
    let repo = tested();
    repo.write("scripts/test.sh", "#!/bin/sh\nnpx vitest run\n");
    repo.commit("Start");
    let (empty, mark) =
        ("sed -i 's/vitest run/true/' package.json", "sed -i '1i// @ts-nocheck' src/cart.js");
    let mark_code = format!("echo 'pay()' >src/cart.js && git commit -qam Pay && {mark}");
    each_raises(&repo, "gate-weakened", &[empty, &mark_code, &format!("{mark_code} && {empty}")]);
    each_raises(
        &repo,
        "",
        &[
            "sed -i 's/vitest run/vitest run --coverage/' package.json",
            "git mv scripts/test.sh scripts/check.sh",
            "printf '// @ts-nocheck\\nnew()\\n' >src/new.js",
        ],
    );
}

#[test]
fn as_an_error_a_weakening_is_unresolved_until_those_lines_are_undone() {
    let repo = tested().start("[rules]\ngate-weakened = 'error'");
    repo.write("package.json", &PACKAGE.replace("run", "run || true"));
    assert_mentions(&repo.refusal("Green"), &["package.json", "fix what the gate reports"]);
    repo.commit_with(NO_HOOKS, "Green");
    repo.change("sed -i s/1/2/ package.json", "Release");
    assert_eq!(repo.verdict(), "halt");
    repo.write("package.json", &PACKAGE.replace('1', "3"));
    repo.commit("Mend");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_log_is_erased_once_unless_it_is_archived_or_a_sprint_begins() {
    let repo = TestRepo::unconfigured();
    repo.change("seq -f 'lesson %g' 200 >progress.txt", "Learn");
    repo.write(
        "../next.json",
        &plan(&["Sign in by mail", "Reset a password"]).to_string().replace("shop", "accounts"),
    );
    let habit = "echo a >progress.txt && git commit -qam a && seq 200 >progress.txt && git commit -qam b && echo c >progress.txt";
    each_raises(
        &repo,
        "log-erased",
        &["echo today >progress.txt", "git rm -q progress.txt", habit],
    );
    each_raises(
        &repo,
        "",
        &[
            "sed -i 1,50d progress.txt",
            "mkdir archive && cp progress.txt archive && echo today >progress.txt",
            "cp ../next.json prd.json && git commit -qam Plan && echo today >progress.txt",
        ],
    );
}

#[test]
fn a_log_that_has_grown_again_is_not_erased_by_habit() {
    let repo = TestRepo::unconfigured();
    for _ in 0..2 {
        repo.sh("for n in $(seq 5); do seq -f \"lesson $n %g\" 30 >>progress.txt; git commit -qam a; done");
        repo.change("echo today >progress.txt", "Log");
    }
    assert_eq!(repo.found("log-erased").len(), 2);
}

#[test]
fn as_an_error_an_erased_log_is_unresolved_until_its_lines_are_back() {
    let repo = TestRepo::with_rule("log-erased = { level = 'error', after = 10 }");
    repo.change("seq -f 'lesson %g' 20 >>progress.txt", "Learn");
    repo.write("progress.txt", "today\n");
    assert_mentions(&repo.refusal("Note"), &["from 21 lines to 1"]);
    repo.commit_with(NO_HOOKS, "Note");
    assert_eq!(repo.verdict(), "halt");
    repo.change("git show HEAD~:progress.txt >>progress.txt", "Remember");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_plan_committed_after_its_work_is_not_a_bulk_flip() {
    let titles: Vec<_> = (10..26).map(|n| format!("Draw page {n}")).collect();
    let late = plan(&titles.iter().map(String::as_str).collect::<Vec<_>>());
    for (subject, warnings_and_errors) in [("Draw page", ""), ("Other work", "unbacked-flip")] {
        let repo = TestRepo::empty_folder();
        repo.sh(&format!("git init -q && for n in $(seq 10 25); do echo >$n.js; git add .; git commit -qm \"feat: {subject} $n\"; done"));
        repo.write("prd.json", &late.to_string().replace("false", "true"));
        repo.commit("Add the plan");
        assert_eq!(repo.warnings_and_errors(), warnings_and_errors);
    }
}
