//! `ralph-git prove`, on a history that was made without the hooks.

use super::*;
use crate::test_repo::{assert_mentions, plan};

fn history(stories: &[&[File]]) -> TestRepo {
    let repo = uncommitted_shop("off");
    repo.sh("git add -A && git commit -qm Start && git tag start");
    for (files, n) in stories.iter().zip(1..) {
        repo.finish_without_hooks(n, files);
    }
    repo
}

fn proofs(repo: &TestRepo, arguments: &str) -> Vec<String> {
    let answer = repo.json(&format!("prove {arguments}"));
    let stories = answer["stories"].as_array().unwrap().iter();
    stories.map(|story| story["proof"].as_str().unwrap().into()).collect()
}

const BADGE: File = ("shop/badge.py", "def badge():\n    return 1\n");

#[test]
fn it_proves_every_done_story_once_and_changes_nothing() {
    let repo = history(&[&[CART, CART_TEST], &[BADGE], &[("docs/codes.md", "# Codes\n")]]);
    repo.write(CART.0, "unfinished(\n");
    let (head, status) = (repo.head(), repo.out("git status --porcelain --ignored"));
    insta::assert_snapshot!(repo.normalize(&repo.sh("ralph-git prove 2>&1").stdout));
    let runs = repo.gate_runs();
    repo.exits(1, "ralph-git prove --strict");
    assert_eq!(proofs(&repo, "--base HEAD~2"), ["untested", "no-code"]);
    assert_eq!(proofs(&repo, "--story US-001"), ["proven"]);
    assert_eq!(repo.gate_runs(), runs);
    assert_eq!((repo.head(), repo.out("git status --porcelain --ignored")), (head, status));
}

#[test]
fn a_story_answers_for_its_own_tests_and_for_those_that_it_breaks() {
    let wrong = CART.1.replace("sum", "max");
    let broken = PRICE.replace(".2f", ".1f");
    let repo = history(&[&[(CART.0, &wrong), CART_TEST], &[BADGE], &[("shop/price.py", &broken)]]);
    assert_eq!(proofs(&repo, ""), ["failing", "untested", "failing"]);
    assert_mentions(
        &repo.exits(1, "ralph-git prove").stdout,
        &["FAILED tests/test_cart.py::test_total"],
    );
}

#[test]
fn a_missing_dependency_is_named_and_is_never_failing() {
    let cart = format!("import abacus\n{}", CART.1);
    let repo = history(&[&[(CART.0, &cart), CART_TEST]]);
    assert_mentions(&repo.out("ralph-git prove --strict"), &["unknown", "missing: abacus"]);
    repo.write("../abacus.py", "");
    assert_eq!(proofs(&repo, ""), ["proven"]);
}

#[test]
fn earlier_sprints_are_proven_too() {
    let repo = history(&[&[CART, CART_TEST]]);
    let mut next = plan(&["Send an invoice", "Refund an order"]);
    next["branchName"] = "ralph/billing".into();
    repo.write_plan(&next);
    repo.commit("Plan billing");
    repo.finish_without_hooks(1, &[BADGE]);
    assert_eq!(proofs(&repo, ""), ["proven", "untested"]);
    assert_eq!(proofs(&repo, "--story US-001"), ["untested"]);
}

#[test]
fn record_commits_the_results() {
    let repo = history(&[&[CART, CART_TEST], &[BADGE]]);
    repo.sh("ralph-git prove --record && ralph-git sync && ralph-git verify --replay");
    assert_eq!([repo.proof(1), repo.proof(2)], ["proven", "untested"]);
    let head = repo.head();
    assert_mentions(&repo.sh("ralph-git prove --record").all(), &["already"]);
    assert_eq!(repo.head(), head);
}

#[test]
fn bad_requests_say_what_to_do() {
    let repo = history(&[&[CART, CART_TEST]]);
    assert_mentions(
        &repo.exits(2, "ralph-git prove --story US-002").stderr,
        &["no commit marks", "hint"],
    );
    assert_mentions(&repo.exits(2, "ralph-git prove --story US-020").stderr, &["US-020", "hint"]);
    let shallow =
        repo.out("git clone -q --depth 1 \"file://$PWD\" ../cut && ralph-git -C ../cut prove");
    assert_mentions(&shallow, &["unknown", "shallow"]);
    let empty = TestRepo::empty_folder();
    assert_mentions(
        &empty.exits(2, "git init -q && ralph-git prove").stderr,
        &["no commit has a plan"],
    );
}

#[test]
fn a_story_may_arrive_together_with_the_plan() {
    let repo = uncommitted_shop("off");
    repo.sh("git add -A && git reset -q prd.json && git commit -qm Start");
    repo.write_all(&[CART, CART_TEST]);
    repo.commit("feat: US-001 - Add the cart");
    repo.finish_without_hooks(2, &[]);
    repo.flip(1);
    repo.commit("Update the plan");
    assert_eq!(proofs(&repo, ""), ["untested", "proven"]);
}

#[test]
fn a_plan_that_was_committed_late_finds_its_work() {
    let repo = uncommitted_shop("off");
    repo.sh("git add -A && git reset -q prd.json && git commit -qm Start");
    for (n, files) in
        [(1, &[CART, CART_TEST][..]), (2, &[(CART.0, "def total(_):\n    return 3\n")])]
    {
        repo.write_all(files);
        repo.flip(n);
        repo.sh(&format!("git add shop tests && git commit -qm 'feat: US-00{n}'"));
    }
    repo.commit("Add the plan");
    assert_eq!(proofs(&repo, ""), ["proven", "untested"]);
}

#[test]
fn a_story_that_is_named_in_passing_gets_none_of_the_work() {
    let repo = history(&[]);
    repo.write_all(&[CART, CART_TEST]);
    repo.commit(
        "Add a cart\n\nIt sums the prices, and so clears the way for US-002.\n\nUnblocks US-002.",
    );
    repo.finish_without_hooks(
        1,
        &[("SESSION_NOTES.md", "Verified.\n"), (".loop/state.json", "{}")],
    );
    repo.finish_without_hooks(2, &[BADGE]);
    assert_eq!(proofs(&repo, ""), ["proven", "untested"]);
}

#[test]
fn a_project_that_came_later_casts_no_doubt_on_an_earlier_story() {
    let repo = history(&[&[CART, IDLE_TEST]]);
    repo.write("web/index.py", "");
    let gate = "[[gate]]\nname = 'web'\nrun = 'cd web && true'\ntests = { junit = 'web/*.xml' }\n";
    repo.append("ralph-git.toml", gate);
    repo.commit("Start a web site");
    assert_eq!(proofs(&repo, ""), ["weak"]);
}

/// Each story's id and result, in a history that was made without the hooks.
fn results(repo: &TestRepo) -> String {
    let answer = repo.json("prove");
    let stories = answer["stories"].as_array().unwrap().iter();
    let results = stories.map(|it| format!("{}={}", it["id"], it["proof"]).replace('"', ""));
    results.collect::<Vec<_>>().join(" ")
}

fn commit(repo: &TestRepo, files: &[File], subject: &str) {
    repo.write_all(files);
    repo.commit_with(NO_HOOKS, subject);
}

#[test]
fn flags_that_catch_up_find_their_work_by_its_subject() {
    let repo = shop("off");
    commit(&repo, &[("shop/sum.py", "def show():\n    return 1\n")], "Show the running total");
    repo.flip(1);
    repo.flip(2);
    commit(&repo, &[CART, CART_TEST], "Add the cart");
    assert_eq!(results(&repo), "US-001=proven US-002=untested");
}

#[test]
fn a_story_that_is_added_done_has_the_work_beside_it() {
    let repo = shop("off");
    let story = r#"{"id": "US-009", "title": "Sum the prices", "passes": true},"#;
    repo.write("prd.json", &repo.read("prd.json").replacen('[', &format!("[{story}"), 1));
    commit(&repo, &[CART, CART_TEST], "Add more");
    assert_eq!(results(&repo), "US-009=proven");
}

#[test]
fn a_story_that_arrives_done_in_two_plans_is_proven_once() {
    let repo = uncommitted_shop("off");
    repo.sh("git add -A && git reset -q prd.json && git commit -qm Start");
    repo.flip(1);
    commit(&repo, &[CART, CART_TEST], "feat: US-001");
    repo.sh("mkdir ralph && cp prd.json ralph/ && git add -A && git commit -qm Copy");
    repo.sh("git rm -q prd.json && git commit -qm Tidy");
    assert_eq!(results(&repo), "US-001=proven");
}

#[test]
fn a_story_that_is_added_done_beside_documents_does_not_take_earlier_code() {
    let repo = shop("off");
    commit(&repo, &[CART, CART_TEST], "Add more");
    let story = r#"{"id": "US-009", "title": "Choose a licence", "passes": true},"#;
    repo.write("prd.json", &repo.read("prd.json").replacen('[', &format!("[{story}"), 1));
    commit(&repo, &[("LICENSE", "MIT\n")], "Use MIT");
    assert!(!results(&repo).contains("proven"), "{}", results(&repo));
}

#[test]
fn a_test_that_was_only_formatted_is_not_the_storys_own() {
    let repo = shop("off");
    repo.flip(1);
    commit(
        &repo,
        &[CART, ("tests/test_price.py", &PRICE_TEST.replace(" == ", "  ==  "))],
        "US-001",
    );
    assert_eq!(results(&repo), "US-001=untested");
}

#[test]
fn recorded_results_outlast_their_sprint() {
    let repo = history(&[&[CART, CART_TEST], &[BADGE]]);
    repo.sh("ralph-git prove --record");
    repo.write_plan(&crate::test_repo::plan(&["Send mail", "Pay back", "Export orders"]));
    repo.commit_with(NO_HOOKS, "Plan the next sprint");
    assert_mentions(&repo.out("ralph-git review"), &["2 done: 1 proven, 1 untested"]);
}
