//! `status` and `log`: the same answers from history alone, wherever it is read.

use insta::assert_snapshot;
use serde_json::json;

use crate::shop::{NO_HOOKS, Shop, TITLES, assert_mentions, plan};

fn numbers(shop: &Shop) -> Vec<i64> {
    shop.json("log")["iterations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|round| round["number"].as_i64().unwrap())
        .collect()
}

#[test]
fn status_and_log_tell_the_night() {
    let shop = Shop::new();
    shop.work(1);
    shop.flip(1);
    shop.commit("chore: update the plan");
    shop.finish_with(NO_HOOKS, 2);
    shop.flip(3);
    assert_snapshot!(shop.steady(&shop.out("ralph-git status && echo && ralph-git log")), @r"
    Verdict    continue: work remains
    Iteration  1
    Plan       prd.json, 2 of 3 stories done
    Gates      no stamp gives results for this code

      gated     US-001  Add the cart  <id>
      claimed   US-002  Show a running total  <id>
      open      US-003  Apply discount codes  (its flag is set, but not committed)

    drift: no valid stamp covers the work from <id> on
    drift: story US-002 is done, but the log has no entry for it
    drift: flags are changed but not committed: US-003
    hint: bring history in line: ralph-git sync

    Iteration 2  <date>, finished US-002, 2/3
      <id>  feat: US-002 - Show a running total  [no stamp]
    Iteration 1  <date>, finished US-001, 1/3
      <id>  chore: update the plan  [test=pass]
      <id>  feat: US-001 - Add the cart  [test=pass]
    Iteration 0  <date>, 0/3
      <id>  Start the shop  [no stamp]
    ");
    assert_eq!(shop.json("status --rev start")["pending"], json!([]));
    assert_eq!(shop.json("log --story US-001")["iterations"].as_array().unwrap().len(), 1);
    assert_mentions(&shop.exits(2, "ralph-git log --story US-01").stderr, &["US-001"]);
}

#[test]
fn a_cache_is_never_the_truth() {
    let shop = Shop::new();
    shop.finish(1);
    let earlier = shop.json("status");
    shop.finish(2);
    shop.finish(3);
    let expected = shop.json("status");
    assert_eq!(expected["verdict"], "complete");
    for damage in [
        "for f in .git/ralph/history/*; do head -c 60 \"$f\" >cut && mv cut \"$f\"; done",
        "for f in .git/ralph/history/*; do LC_ALL=C tr U X <\"$f\" >cut && mv cut \"$f\"; done",
        "rm -r .git/ralph",
        "rm -r .git/ralph && touch .git/ralph",
    ] {
        shop.sh(damage);
        assert_eq!(shop.json("status"), expected, "{damage}");
    }
    shop.sh("rm .git/ralph && git clone -q --bare . ../bare.git");
    assert_eq!(shop.json("-C ../bare.git status"), expected);
    shop.sh("git reset -q --hard HEAD~2");
    assert_eq!(shop.json("status"), earlier);
}

#[test]
fn a_cache_from_before_a_rebase_changes_no_answer() {
    let shop = Shop::new();
    shop.sh("git switch -qc side");
    shop.finish(1);
    shop.finish(2);
    shop.sh("git switch -q main");
    shop.append("src/base.txt", "more\n");
    shop.commit("Move main on");
    shop.sh("git switch -q side");
    let before = shop.json("status");
    shop.sh("git rebase -q main && git clone -q . ../fresh");
    assert_ne!(shop.json("status"), before);
    assert_eq!(shop.json("status"), shop.json("-C ../fresh status"));
}

#[test]
fn an_entry_counts_though_the_last_sprint_had_the_same_heading() {
    let entry = |text: &str| format!("# Progress\n## 2026-01-01 - US-001\n- {text}\n");
    let shop = Shop::draft();
    shop.write("progress.txt", &entry("the cart"));
    (1..=3).for_each(|n| shop.flip(n));
    let shop = shop.start("");
    shop.write_plan(&crate::shop::plan(&["Send invoices by mail", "Export refunds"]));
    shop.write("progress.txt", "# Progress\n");
    shop.commit("Plan the next sprint");
    shop.implement(1);
    shop.flip(1);
    shop.write("progress.txt", &entry("the invoices"));
    shop.commit("feat: US-001");
    assert_eq!(shop.read("progress.txt"), entry("the invoices"));
    shop.sh("ralph-git sync --check");
}

#[test]
fn a_history_with_no_stamps_is_numbered_as_it_is_read() {
    let shop = Shop::unconfigured();
    for n in 1..=3 {
        shop.work(n);
        shop.flip(n);
        shop.commit("Flip");
    }
    assert_eq!((numbers(&shop), shop.verdict()), (vec![4, 3, 2, 1], "unverified".into()));
    shop.sh("ralph-git install --gate test=true && git add -A && git commit -qm Configure");
    assert_eq!((numbers(&shop), shop.verdict()), (vec![1, 0, -1, -2, -3], "complete".into()));
}

#[test]
fn a_flag_needs_a_flip_and_work_to_be_gated() {
    let shop = Shop::draft();
    shop.flip(1);
    let shop = shop.start("");
    shop.flip(2);
    shop.commit("Flip with no work");
    shop.implement(3);
    shop.commit("Code that names no story");
    shop.flip(3);
    shop.commit("Flip straight after");
    assert_eq!(shop.states(), "claimed claimed gated");
    assert_mentions(
        &shop.out("ralph-git status"),
        &["only claimed, not gated: US-001, US-002", "3 stories with no check"],
    );
}

#[test]
fn a_flip_survives_reordering_rewording_renumbering_and_a_move() {
    let shop = Shop::new();
    let flip = shop.finish(1);
    shop.write_plan(&plan(&[TITLES[1], TITLES[2], TITLES[0]]));
    shop.flip(3);
    shop.commit("Renumber");
    shop.set(3, "title", "Add the shopping cart");
    shop.commit("Reword");
    shop.sh("mkdir plans && git mv prd.json plans/prd.json && git commit -qm Move");
    let status = shop.json("status");
    assert_eq!(
        (&status["plan"]["path"], &status["stories"][2]["done_in"]),
        (&json!("plans/prd.json"), &json!(flip))
    );
    assert_eq!(shop.states(), "open open gated");
}

#[test]
fn a_new_sprints_ids_inherit_neither_work_nor_entries() {
    let shop = Shop::new();
    (1..=3).for_each(|n| drop(shop.finish(n)));
    shop.write_plan(&plan(&["Sign in by mail", "Reset a password"]));
    shop.commit("Plan accounts");
    shop.flip(1);
    shop.commit("Flip");
    assert_eq!(shop.states(), "claimed open");
    assert_mentions(&shop.read("progress.txt"), &["US-001 - Sign in by mail"]);
}

#[test]
fn of_several_plans_the_branchs_goes_first_and_then_the_latest() {
    let shop = Shop::unconfigured();
    shop.write("specs/login/IMPLEMENTATION_PLAN.md", "- [ ] Sign in\n");
    shop.commit("Plan the login");
    assert_mentions(
        &shop.out("ralph-git status"),
        &["specs/login/IMPLEMENTATION_PLAN.md, 0 of 1", "over prd.json", "--plan PATH"],
    );
    assert_eq!(shop.json("status --plan prd.json")["plan"]["total"], 3);
    shop.sh("git switch -qc ralph/shop");
    assert_eq!(shop.json("status")["plan"]["path"], "prd.json");
    assert_mentions(
        &shop.exits(2, "ralph-git status --plan nowhere.json").stderr,
        &["nowhere.json"],
    );
}

#[test]
fn a_plan_that_was_broken_for_a_while_loses_no_flip() {
    let shop = Shop::new();
    shop.finish(1);
    let good = shop.read("prd.json");
    shop.append("prd.json", "pasted text");
    shop.commit_with(NO_HOOKS, "Break the plan");
    assert_eq!((shop.verdict(), shop.states()), ("halt".into(), "gated open open".into()));
    shop.write("prd.json", &good);
    shop.finish(2);
    assert_eq!((shop.verdict(), shop.states()), ("continue".into(), "gated gated open".into()));
}

#[test]
fn an_empty_repository_has_a_status() {
    let shop = Shop::nowhere();
    shop.sh("git init -q");
    let status = shop.json("status");
    assert_eq!(
        (&status["schema"], &status["plan"], &status["iteration"]),
        (&json!(1), &json!(null), &json!(0))
    );
    assert!(numbers(&shop).is_empty());
}

#[test]
fn a_copy_that_arrives_all_done_is_neither_the_plan_nor_bookkeeping() {
    let shop = Shop::new();
    shop.work(1);
    shop.sh("mkdir plans && sed s/false/true/ prd.json >plans/prd.json");
    shop.commit("Copy");
    assert_eq!((shop.states(), shop.gate_runs()), ("open open open".into(), 2));
}
