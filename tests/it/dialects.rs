//! Other tools' plans, choosing among several plans, and what may not pass for a finished one.

use crate::test_repo::{IN_LOOP, NO_HOOKS, TestRepo, assert_mentions};

/// Each dialect's fixture, its place, and the ids of its two open stories in their order.
#[rustfmt::skip]
const DIALECTS: [(&str, &str, &str, [&str; 2]); 10] = [
    ("spec-kit", "spec-kit.md", "specs/001-cart/tasks.md", ["T002", "T100"]),
    ("kiro", "kiro.md", ".kiro/specs/cart/tasks.md", ["2.1", "2"]),
    ("openspec", "openspec.md", "openspec/changes/cart/tasks.md", ["1.2", "2.1"]),
    ("taskmaster", "taskmaster.json", ".taskmaster/tasks/tasks.json", ["2.1", "2"]),
    ("bmad", "bmad.yaml", "_bmad-output/implementation-artifacts/sprint-status.yaml",
        ["1-2-show-a-total", "2-1-take-a-card"]),
    ("ralphy", "ralphy.yaml", "tasks.yaml", ["2", "3"]),
    ("ralphex", "ralphex.md", "docs/plans/2026-01-02-cart.md", ["2a", "3"]),
    ("superpowers", "superpowers.md", "docs/superpowers/plans/2026-01-02-cart.md", ["2", "3"]),
    ("gsd", "gsd.md", ".planning/ROADMAP.md", ["01-02", "2"]),
    ("backlog", "backlog", "backlog/tasks", ["TASK-2", "TASK-10"]),
];

const RALPHEX: &str = "docs/plans/2026-01-02-cart.md";

fn without_plan() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json progress.txt");
    repo
}

fn with_plan(dialect: &str) -> TestRepo {
    let (_, fixture, path, _) = DIALECTS.iter().find(|it| it.0 == dialect).unwrap();
    let (repo, fixtures) =
        (without_plan(), concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/dialects"));
    repo.sh(&format!("mkdir -p \"$(dirname {path})\" && cp -R '{fixtures}/{fixture}' {path}"));
    repo
}

fn field(repo: &TestRepo, id: &str, name: &str) -> String {
    let status = repo.json("status");
    let story = status["stories"].as_array().unwrap().iter().find(|story| story["id"] == id);
    story.unwrap()[name].as_str().unwrap_or_default().to_owned()
}

fn plan_path(repo: &TestRepo) -> String {
    repo.json("status")["plan"]["path"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn every_command_works_in_every_dialect() {
    for (dialect, _, path, [first, second]) in DIALECTS {
        let repo = with_plan(dialect).start("proof = 'require'");
        let status = repo.json("status");
        let found = [&status["plan"]["dialect"], &status["plan"]["path"], &status["next"]];
        assert_eq!(found, [dialect, path, first]);

        repo.sh(&format!(
            "ralph-git story block {first} -m 'no tax rates' && {IN_LOOP} commit -qm Wait"
        ));
        assert_mentions(&repo.out("ralph-git status"), &["(no tax rates)"]);
        repo.sh(&format!("ralph-git story reopen {first} && {IN_LOOP} commit -qm 'Go on'"));

        // The plan's own files are no work, so the story needs a waiver.
        repo.sh(&format!("ralph-git story done {first}"));
        assert_mentions(&repo.refused(&format!("{IN_LOOP} commit -qm Tick")), &["untested"]);
        repo.sh(&format!(
            "ralph-git story done {first} --unproven 'it was there' && ralph-git sync"
        ));
        assert_eq!(field(&repo, first, "proof"), "waived", "{dialect}");
        let proven = repo.json(&format!("prove --story {first}"));
        assert_eq!(proven["stories"][0]["proof"], "waived", "{dialect}");

        // The waiver goes with the flag.
        repo.sh(&format!("ralph-git revert --story {first} && ralph-git story done {first}"));
        assert_mentions(&repo.refused(&format!("{IN_LOOP} commit -qm Tick")), &["untested"]);
        repo.sh(&format!("ralph-git story done {first} --unproven 'as before' && ralph-git sync"));

        repo.write("src/card.txt", "card\n");
        repo.sh(&format!("ralph-git story done {second}"));
        repo.commit_with(IN_LOOP, &format!("feat: task {second}"));
        assert_eq!(
            (&*field(&repo, second, "state"), &*repo.verdict()),
            ("gated", "complete"),
            "{dialect}"
        );
        repo.sh(&format!("ralph-git revert --story {second} && test ! -e src/card.txt"));
        assert_eq!(repo.json("status")["next"], second, "{dialect}");

        let agent =
            format!("cat >/dev/null; echo again >src/card.txt; ralph-git story done {second}");
        repo.sh(&format!("ralph-git run --max-iterations 1 -- sh -c '{agent}'"));
        assert_eq!(repo.verdict(), "complete", "{dialect}");
        repo.sh("ralph-git audit && ralph-git verify && ralph-git doctor");
        repo.assert_clean();
        repo.sh("ralph-git story add 'Print a receipt' && git commit -qm More");
        assert_eq!(repo.verdict(), "continue", "{dialect}");
    }
}

#[test]
fn a_forced_dialect_holds_for_every_command() {
    let repo = without_plan();
    repo.write("work.md", "- [-] 1. Pay\n  - check: `test -e src/pay.txt`\n");
    let repo = repo.start("plan = 'work.md'\ndialect = 'kiro'\nproof = 'require'");
    assert_mentions(
        &repo.out("ralph-git status"),
        &["work.md, 0 of 1 story done (Kiro)", "continue"],
    );
    repo.sh("echo pay >src/pay.txt && ralph-git story done 1");
    repo.commit_with(IN_LOOP, "feat: task 1");
    assert_eq!(field(&repo, "1", "proof"), "proven");
}

#[test]
fn a_check_in_a_tasks_own_file_proves_it_and_completed_tasks_still_count() {
    let repo = with_plan("backlog").start("proof = 'require'");
    repo.sh(
        "ralph-git story add 'Refund: all' --check 'test -e src/refund.txt' && git commit -qm More",
    );
    repo.sh("echo refund >src/refund.txt && ralph-git story done 11");
    repo.commit_with(IN_LOOP, "feat: task 11");
    let runs = repo.gate_runs();
    repo.sh("mkdir backlog/completed backlog/archive && git mv backlog/tasks/task-11* backlog/completed");
    repo.commit_with(IN_LOOP, "Tidy up");
    assert_eq!((&*field(&repo, "TASK-11", "proof"), repo.gate_runs()), ("proven", runs));
    let said = repo.refused(&format!(
        "git mv backlog/tasks/task-2.md backlog/archive && {IN_LOOP} commit -qm Drop"
    ));
    assert_mentions(&said, &["plan-cut", "TASK-2", "backlog/tasks/task-2.md"]);
}

#[test]
fn work_on_a_part_is_work_on_its_parent() {
    let repo = with_plan("kiro").start("proof = 'require'");
    repo.sh("echo total >src/total.txt && ralph-git story done 2.1");
    repo.commit_with(IN_LOOP, "feat: task 2.1");
    repo.sh(&format!("ralph-git story done 2 && {IN_LOOP} commit -qm 'Close task 2'"));
    assert_eq!(field(&repo, "2", "state"), "gated");
}

#[test]
fn the_tools_own_mark_chooses_and_then_the_unfinished_plan() {
    let repo = with_plan("spec-kit").start("");
    repo.write("specs/002-pay/tasks.md", "- [ ] T001 Pay\n");
    repo.commit("Plan paying");
    assert_eq!(plan_path(&repo), "specs/002-pay/tasks.md");
    repo.sh("git switch -qc feat/001-other-name");
    assert_eq!(plan_path(&repo), "specs/001-cart/tasks.md");
    repo.sh("git switch -q main && echo pay >src/pay.txt && ralph-git story done T001");
    repo.commit("Pay");
    assert_mentions(
        &repo.out("ralph-git status"),
        &["Plan       specs/001-cart", "over specs/002-pay"],
    );
    repo.write(".specify/feature.json", r#"{"feature_directory": "specs/002-pay"}"#);
    repo.commit("Look at paying again");
    assert_eq!(plan_path(&repo), "specs/002-pay/tasks.md");
    assert_mentions(
        &repo.out("SPECIFY_FEATURE_DIRECTORY=specs/001-cart ralph-git status"),
        &["Plan       specs/001"],
    );
}

#[test]
fn a_tag_counts_once_it_is_committed_and_a_loop_cannot_leave_open_tasks_by_switching() {
    let repo = with_plan("taskmaster");
    repo.write(".taskmaster/docs/prd.md", "- [x] A menu\n");
    let repo = repo.start("");
    repo.write(".taskmaster/state.json", r#"{"currentTag": "gifts"}"#);
    assert_mentions(
        &repo.out("ralph-git status"),
        &["tag master, 0 of 1 subtask done", "`gifts` is in use"],
    );
    assert_mentions(
        &repo.refused(&format!("git add -A && {IN_LOOP} commit -qm Switch")),
        &["plan-cut"],
    );
    repo.commit("Switch");
    assert_mentions(&repo.out("ralph-git status"), &["tag gifts", "Sell gift cards"]);
}

#[test]
fn a_loop_stays_with_its_plan_whatever_files_it_adds() {
    let repo = TestRepo::new();
    repo.write("fix_plan.md", "- [ ] Think\n");
    repo.commit_with(IN_LOOP, "Take notes");
    repo.write("fix_plan.md", "- [x] Think\n- [ ] Think more\n");
    repo.commit_with(IN_LOOP, "Take more notes");
    assert_eq!(plan_path(&repo), "prd.json");
    (1..=3).for_each(|n| drop(repo.finish_with(IN_LOOP, n)));
    assert_eq!((&*plan_path(&repo), &*repo.verdict()), ("prd.json", "complete"));
}

#[test]
fn only_a_finished_plan_may_be_filed_away() {
    let file_away =
        format!("mkdir -p docs/plans/completed && git mv {RALPHEX} docs/plans/completed/cart.md");
    for config in [String::new(), format!("plan = '{RALPHEX}'")] {
        let repo = with_plan("ralphex").start(&config);
        assert_mentions(
            &repo.refused(&format!("{file_away} && {IN_LOOP} commit -qm File")),
            &["plan-cut"],
        );
        repo.sh(&format!("git reset -q --hard && echo pay >src/pay.txt && ralph-git story done 2a 3 && {file_away}"));
        repo.commit_with(IN_LOOP, "Finish tasks 3 and 2a");
        assert_mentions(&repo.out("ralph-git status"), &["complete: ", "(ralphex, filed away)"]);
        assert_eq!(field(&repo, "3", "state"), "gated");
        repo.write(RALPHEX, "### Task 1: Sell gift cards\n");
        repo.commit("Plan gifts");
        assert_eq!((&*plan_path(&repo), &*repo.verdict()), (RALPHEX, "continue"));
    }
}

#[test]
fn a_plan_that_is_moved_away_with_work_open_is_not_finished() {
    let repo = with_plan("ralphex").start("");
    let move_away = format!("mkdir -p docs/plans/completed; mv {RALPHEX} docs/plans/completed");
    repo.exits(
        6,
        &format!("ralph-git run --max-iterations 1 -- sh -c '{move_away}; echo RALPH_DONE'"),
    );
    repo.sh(&format!("git reset -q --hard start && {move_away}"));
    repo.commit("RALPH_DONE");
    assert_mentions(&repo.out("ralph-git resume --sync"), &["Verdict: continue", "with work open"]);
    repo.sh("ralph-git sync --accept 'The cart is called off'");
    assert_eq!(repo.json("status")["warnings"], serde_json::json!([]));
}

#[test]
fn a_checklist_may_be_rewritten_but_not_cut_down_to_what_is_done() {
    let repo = without_plan();
    repo.write("fix_plan.md", "- [x] Cart\n- [ ] Total\n- [ ] Refund\n");
    let repo = repo.start("");
    repo.write("fix_plan.md", "- [x] Cart\n- [ ] Total\n");
    repo.commit_with(IN_LOOP, "Replan");
    repo.write("fix_plan.md", "- [x] Cart\n");
    assert_mentions(&repo.refused(&format!("{IN_LOOP} commit -qam Replan")), &["leaves none open"]);
    repo.commit_with(NO_HOOKS, "Replan");
    assert_eq!(repo.verdict(), "halt");
}

#[test]
fn what_cannot_be_read_is_named_and_keeps_the_loop_going() {
    for (path, text, said) in [
        ("fix_plan.md", "- [x] Cart\n> - [ ] Total\n", "fix_plan.md:2 looks like an open task"),
        ("prd.json", "", "prd.json: the file is empty"),
        (
            "backlog/tasks/task-1 - Cart.md",
            "# Cart\n",
            "task-1 - Cart.md: the task has no front matter",
        ),
    ] {
        let repo = without_plan();
        repo.write(path, text);
        let repo = repo.start("");
        repo.sh("git commit -q --allow-empty -m RALPH_DONE");
        assert_mentions(&repo.out("ralph-git resume --sync"), &["Verdict: continue", said]);
        assert_mentions(&repo.out("ralph-git status"), &["continue", said]);
    }
}

#[test]
fn an_issue_that_waits_in_its_tracker_arrives_blocked() {
    let repo = with_plan("taskmaster").start("");
    let issue = r#"{"id":"bd-1","title":"Cheques","status":"deferred"}"#;
    let other = r#"{"id":"bd-2","title":"Refunds","status":"open","dependencies":["bd-1"]}"#;
    repo.write("../issues.jsonl", &format!("{issue}\n{other}\n"));
    repo.sh("ralph-git story import ../issues.jsonl && git commit -qm Import");
    assert_eq!([field(&repo, "3", "state"), field(&repo, "4", "state")], ["blocked", "open"]);
    assert_mentions(&repo.read(".taskmaster/tasks/tasks.json"), &["\"dependencies\": [3]"]);
}

#[test]
fn a_story_that_is_not_committed_yet_keeps_the_plan_from_being_complete() {
    for (plan, cart, refunds) in
        [("backlog/tasks", "TASK-1", "TASK-2"), ("prd.json", "US-001", "US-002")]
    {
        let repo = without_plan();
        repo.sh(&format!("ralph-git story --plan {plan} add Cart --check true"));
        let repo = repo.start("");
        repo.sh(&format!("ralph-git story done {cart}"));
        repo.commit("Finish the cart");
        repo.exits(3, "ralph-git resume");

        repo.sh("ralph-git story add Refunds && git reset -q");
        assert_eq!(repo.verdict(), "continue");
        let briefing = repo.out("ralph-git resume");
        let (_, command) = briefing.split_once("in no commit; commit it: ").unwrap();
        repo.sh(command.lines().next().unwrap());
        assert_eq!(repo.json("status")["next"], refunds);
    }
}
