//! `status` and `log`: the same answers from history alone, wherever it is read.

use insta::assert_snapshot;
use serde_json::json;

use crate::test_repo::{NO_HOOKS, TITLES, TestRepo, assert_mentions, plan};

fn numbers(repo: &TestRepo) -> Vec<i64> {
    repo.json("log")["iterations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|iteration| iteration["number"].as_i64().unwrap())
        .collect()
}

#[test]
fn status_and_log_describe_a_loops_history() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.flip(1);
    repo.commit("chore: update the plan");
    repo.finish_with(NO_HOOKS, 2);
    repo.flip(3);
    assert_snapshot!(repo.normalize(&repo.out("ralph-git status && echo && ralph-git log")), @r"
    Verdict    continue: work remains
    Iteration  2
    Plan       prd.json, 2 of 3 stories done
    Gates      no stamp gives results for this code

      gated     US-001  Add the cart  <id>
      claimed   US-002  Show a running total  <id>
      open      US-003  Apply discount codes  (marked done, but not committed)

    out of sync: no valid stamp covers the work from <id> on
    out of sync: story US-002 is done, but the log has no entry for it
    out of sync: flags are changed but not committed: US-003
    hint: to update the plan, the log and the stamps: ralph-git sync

    Iteration 2  <date>, finished US-002, 2/3
      <id>  feat: US-002 - Show a running total  [no stamp]
    Iteration 1  <date>, finished US-001, 1/3
      <id>  chore: update the plan  [test=pass]
      <id>  feat: US-001 - Add the cart  [test=pass]
    Before the first stamp  <date>, 0/3
      <id>  Start the shop  [no stamp]
    ");
    assert_eq!(repo.json("status --rev start")["pending"], json!([]));
    assert_eq!(repo.json("log --story US-001")["iterations"].as_array().unwrap().len(), 1);
    assert_mentions(&repo.exits(2, "ralph-git log --story US-01").stderr, &["US-001"]);
}

#[test]
fn iterations_keep_their_stamps_numbers_and_none_is_shown_below_1() {
    let repo = TestRepo::unconfigured();
    repo.finish(1);
    repo.write("ralph-git.toml", crate::test_repo::TEST_GATE);
    repo.sh("ralph-git install");
    repo.commit("Add the gates");
    repo.finish(2);
    assert_eq!(numbers(&repo), [2, 1, 0, -1]);
    let titles = |arguments: &str| {
        let page = repo.out(&format!("ralph-git log {arguments}"));
        let titles = page.lines().filter_map(|line| line.split("  ").next());
        titles.filter(|title| !title.is_empty()).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        titles(""),
        "Iteration 2, Iteration 1, Before the first stamp, Before the first stamp"
    );
    assert_eq!(titles("--base HEAD~"), "Iteration 2");
    assert_eq!(titles("--base HEAD"), "No iterations after the base.");
    assert_eq!(repo.json("log --base HEAD~2")["iterations"].as_array().unwrap().len(), 2);
    let review = repo.out("ralph-git review --html ../page.html");
    assert_eq!(
        (review.matches("in iteration").count(), review.contains("in iteration 2")),
        (1, true)
    );
    assert_eq!(repo.read("../page.html").matches("<h3></h3>").count(), 2);
}

#[test]
fn a_cache_is_never_the_truth() {
    let repo = TestRepo::new();
    repo.finish(1);
    let earlier = repo.json("status");
    repo.finish(2);
    repo.finish(3);
    let expected = repo.json("status");
    assert_eq!(expected["verdict"], "complete");
    for damage in [
        "for f in .git/ralph/history/*; do head -c 60 \"$f\" >cut && mv cut \"$f\"; done",
        "for f in .git/ralph/history/*; do LC_ALL=C tr U X <\"$f\" >cut && mv cut \"$f\"; done",
        "rm -r .git/ralph",
        "rm -r .git/ralph && touch .git/ralph",
    ] {
        repo.sh(damage);
        assert_eq!(repo.json("status"), expected, "{damage}");
    }
    repo.sh("rm .git/ralph && git clone -q --bare . ../bare.git");
    assert_eq!(repo.json("-C ../bare.git status"), expected);
    repo.sh("git reset -q --hard HEAD~2");
    assert_eq!(repo.json("status"), earlier);
}

#[test]
fn a_cache_from_before_a_rebase_changes_no_answer() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.finish(1);
    repo.finish(2);
    repo.sh("git switch -q main");
    repo.append("src/base.txt", "more\n");
    repo.commit("Move main on");
    repo.sh("git switch -q side");
    let before = repo.json("status");
    repo.sh("git rebase -q main && git clone -q . ../fresh");
    assert_ne!(repo.json("status"), before);
    assert_eq!(repo.json("status"), repo.json("-C ../fresh status"));
}

#[test]
fn an_entry_counts_though_the_last_sprint_had_the_same_heading() {
    let entry = |text: &str| format!("# Progress\n## 2026-01-01 - US-001\n- {text}\n");
    let repo = TestRepo::uncommitted();
    repo.write("progress.txt", &entry("the cart"));
    (1..=3).for_each(|n| repo.flip(n));
    let repo = repo.start("");
    repo.write_plan(&crate::test_repo::plan(&["Send invoices by mail", "Export refunds"]));
    repo.write("progress.txt", "# Progress\n");
    repo.commit("Plan the next sprint");
    repo.implement(1);
    repo.flip(1);
    repo.write("progress.txt", &entry("the invoices"));
    repo.commit("feat: US-001");
    assert_eq!(repo.read("progress.txt"), entry("the invoices"));
    repo.sh("ralph-git sync --check");
}

#[test]
fn a_history_with_no_stamps_is_numbered_as_it_is_read() {
    let repo = TestRepo::unconfigured();
    for n in 1..=3 {
        repo.work(n);
        repo.flip(n);
        repo.commit("Flip");
    }
    assert_eq!((numbers(&repo), repo.verdict()), (vec![4, 3, 2, 1], "unverified".into()));
    repo.sh("ralph-git install --gate test=true && git add -A && git commit -qm Configure");
    assert_eq!((numbers(&repo), repo.verdict()), (vec![1, 0, -1, -2, -3], "complete".into()));
}

#[test]
fn a_flag_needs_a_flip_and_work_to_be_gated() {
    let repo = TestRepo::uncommitted();
    repo.flip(1);
    let repo = repo.start("");
    repo.flip(2);
    repo.commit("Flip with no work");
    repo.implement(3);
    repo.commit("Code that names no story");
    repo.flip(3);
    repo.commit("Flip straight after");
    assert_eq!(repo.states(), "claimed claimed gated");
    assert_mentions(
        &repo.out("ralph-git status"),
        &["only claimed, not gated: US-001, US-002", "3 stories with no check"],
    );
}

#[test]
fn a_flip_survives_reordering_rewording_renumbering_and_a_move() {
    let repo = TestRepo::new();
    let flip = repo.finish(1);
    repo.write_plan(&plan(&[TITLES[1], TITLES[2], TITLES[0]]));
    repo.flip(3);
    repo.commit("Renumber");
    repo.set(3, "title", "Add the shopping cart");
    repo.commit("Reword");
    repo.sh("mkdir plans && git mv prd.json plans/prd.json && git commit -qm Move");
    let status = repo.json("status");
    assert_eq!(
        (&status["plan"]["path"], &status["stories"][2]["done_in"]),
        (&json!("plans/prd.json"), &json!(flip))
    );
    assert_eq!(repo.states(), "open open gated");
}

#[test]
fn a_new_sprints_ids_inherit_neither_work_nor_entries() {
    let repo = TestRepo::new();
    (1..=3).for_each(|n| drop(repo.finish(n)));
    repo.write_plan(&plan(&["Sign in by mail", "Reset a password"]));
    repo.commit("Plan accounts");
    repo.flip(1);
    repo.commit("Flip");
    assert_eq!(repo.states(), "claimed open");
    assert_mentions(&repo.read("progress.txt"), &["US-001 - Sign in by mail"]);
}

#[test]
fn of_several_plans_the_branchs_goes_first_and_then_the_latest() {
    let repo = TestRepo::unconfigured();
    repo.write("specs/login/IMPLEMENTATION_PLAN.md", "- [ ] Sign in\n");
    repo.commit("Plan the login");
    assert_mentions(
        &repo.out("ralph-git status"),
        &["specs/login/IMPLEMENTATION_PLAN.md, 0 of 1", "over prd.json", "--plan PATH"],
    );
    assert_eq!(repo.json("status --plan prd.json")["plan"]["total"], 3);
    repo.sh("git switch -qc ralph/shop");
    assert_eq!(repo.json("status")["plan"]["path"], "prd.json");
    assert_mentions(
        &repo.exits(2, "ralph-git status --plan nowhere.json").stderr,
        &["nowhere.json"],
    );
}

#[test]
fn a_plan_that_was_broken_for_a_while_loses_no_flip() {
    let repo = TestRepo::new();
    repo.finish(1);
    let good = repo.read("prd.json");
    repo.append("prd.json", "pasted text");
    repo.commit_with(NO_HOOKS, "Break the plan");
    assert_eq!((repo.verdict(), repo.states()), ("halt".into(), "gated open open".into()));
    repo.write("prd.json", &good);
    repo.finish(2);
    assert_eq!((repo.verdict(), repo.states()), ("continue".into(), "gated gated open".into()));
}

#[test]
fn an_empty_repository_has_a_status() {
    let repo = TestRepo::empty_folder();
    repo.sh("git init -q");
    let status = repo.json("status");
    assert_eq!(
        (&status["schema"], &status["plan"], &status["iteration"]),
        (&json!(1), &json!(null), &json!(0))
    );
    assert!(numbers(&repo).is_empty());
}

#[test]
fn a_copy_that_arrives_all_done_is_neither_the_plan_nor_bookkeeping() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.sh("mkdir plans && sed s/false/true/ prd.json >plans/prd.json");
    repo.commit("Copy");
    assert_eq!((repo.states(), repo.gate_runs()), ("open open open".into(), 2));
}
