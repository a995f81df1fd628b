//! Which commits are a story's work.

use super::*;
use crate::test_repo::assert_mentions;

impl TestRepo {
    fn commit_unnamed(&self, git: &str, files: &[File]) {
        self.write_all(files);
        self.commit_with(git, "Carry on");
    }
}

#[test]
fn one_agents_unnamed_commits_are_all_work_for_the_story_that_it_finishes() {
    let manual = ("README.md", "# Cart\n");
    for (commits, last, expected) in [
        (&[CART, CART_TEST][..], &[][..], "proven"),
        (&[CART], &[CART_TEST], "proven"),
        (&[CART], &[manual], "untested"),
    ] {
        let repo = shop("record");
        commits.iter().for_each(|file| repo.commit_unnamed(IN_LOOP, &[*file]));
        assert_eq!(repo.prove(1, last), expected);
        repo.sh("ralph-git revert --story US-001 && test ! -e shop/cart.py");
    }
}

#[test]
fn another_agents_unnamed_commit_is_not() {
    let repo = shop("record");
    repo.commit_unnamed("RALPH_CONTEXT=earlier git", &[CART]);
    assert_eq!(repo.prove(1, &[("README.md", "# Cart\n")]), "no-code");
    assert_eq!(repo.json("audit")["findings"], serde_json::json!([]));
}

#[test]
fn a_tasks_commit_is_work_for_the_parts_that_it_finishes() {
    let path = ".taskmaster/tasks/tasks.json";
    let task =
        |id, more: &str| format!(r#"{{"id": {id}, "title": "T{id}", "status": "pending"{more}}}"#);
    let parts = format!(r#", "subtasks": [{}, {}]"#, task(1, ""), task(2, ""));
    let plan = format!(r#"{{"master": {{"tasks": [{}]}}}}"#, task(1, &parts));
    let repo = uncommitted_shop("require");
    repo.sh("rm prd.json");
    repo.write(path, &plan);
    let repo = repo.open();
    assert_mentions(&repo.out("ralph-git resume"), &["commit with \"story 1"]);
    repo.write_all(&[CART, CART_TEST, (path, &plan.replace("pending", "done"))]);
    repo.commit_with(IN_LOOP, "Finish task 1");
    assert_eq!(repo.trailer("Ralph-Proof").matches("=proven").count(), 3);
}

#[test]
fn a_waiver_goes_with_the_work_that_is_reverted() {
    let repo = shop("require");
    repo.set(1, "unproven", "Only layout");
    assert_eq!(repo.prove(1, &[CART]), "waived");
    repo.sh("ralph-git revert --story US-001");
    assert_mentions(&repo.refuse_story(1, &[CART]), &["(untested)"]);
}

#[test]
fn a_test_that_is_meant_to_fail_is_told_to_wait_for_its_code() {
    let said = shop("require").refuse_story(1, &[CART_TEST]);
    assert_mentions(&said, &["meant to fail", "name each story"]);
}

#[test]
fn the_way_to_commit_several_forgotten_stories_works() {
    let repo = shop("require");
    repo.write_all(&[CART, CART_TEST]);
    [1, 2].into_iter().for_each(|story| repo.flip(story));
    let briefing = repo.out("ralph-git resume --sync");
    let (_, command) = briefing.split_once("with the flag: ").unwrap();
    repo.sh(&format!("export RALPH_CONTEXT=a; {}", command.lines().next().unwrap()));
    assert_eq!([repo.proof(1), repo.proof(2)], ["proven"; 2]);
}

#[test]
fn a_refusal_is_over_once_its_story_is_finished() {
    let repo = shop("require");
    repo.write_all(&[CART]);
    repo.commit_with(IN_LOOP, "US-001");
    repo.refuse_story(1, &[]);
    assert_mentions(&repo.out("ralph-git resume"), &["Fix this first"]);
    repo.set(1, "unproven", "Only layout");
    repo.commit_with(IN_LOOP, "US-001");
    assert!(!repo.out("ralph-git resume").contains("Fix this first"));
}

#[test]
fn a_remark_about_another_story_gives_it_no_work() {
    for remark in ["Next up is US-002.", "It adds up. This unblocks US-002", "- Next: US-002"] {
        let repo = shop("record");
        repo.write_all(&[CART, CART_TEST]);
        repo.flip(1);
        repo.commit_with(IN_LOOP, &format!("Add up prices\n\n{remark}"));
        assert_eq!([repo.proof(1), repo.prove(2, &[])], ["proven", "untested"], "{remark}");
    }
}

#[test]
fn a_list_of_next_steps_names_no_story() {
    for (heading, story) in [("Next steps:", ""), ("Covers:", "US-002")] {
        let repo = shop("record");
        repo.write_all(&[CART, CART_TEST]);
        repo.commit_with(IN_LOOP, &format!("Add up prices\n\n{heading}\n- US-002: Two"));
        assert_eq!(repo.trailer("Ralph-Story"), story);
    }
}

#[test]
fn a_story_that_a_commit_only_relates_to_gets_no_work() {
    for subject in [
        "US-001: The cart for US-002",
        "US-001: Add up prices (needed by US-002)",
        "Add up prices, as in US-002",
        "Add up prices\n\nTotals are left for US-002.",
    ] {
        let repo = shop("record");
        repo.write_all(&[CART, CART_TEST]);
        repo.flip(1);
        repo.commit_with(IN_LOOP, subject);
        assert_eq!([repo.proof(1), repo.prove(2, &[])], ["proven", "untested"], "{subject}");
    }
}

#[test]
fn what_follows_a_flag_in_its_iteration_is_no_work_for_the_next() {
    let repo = shop("record");
    repo.flip(1);
    repo.commit_with("RALPH_CONTEXT=one git", "US-001");
    repo.write_all(&[CART, CART_TEST]);
    repo.commit_with("RALPH_CONTEXT=one git", "Mend an edge case");
    assert_eq!(repo.prove(2, &[]), "untested");
}

#[test]
fn a_story_that_is_taken_up_again_must_keep_the_tests_of_those_between() {
    let repo = shop("record");
    repo.write("shop/tax.py", "RATE = 5\n");
    repo.commit_with(IN_LOOP, "US-001: A start");
    assert_eq!(repo.prove(2, &[CART, CART_TEST]), "proven");
    let source = "def total(prices):\n    return 1\n\ndef tax():\n    return 5\n";
    let test = "from shop.cart import tax\n\ndef test_tax():\n    assert tax() == 5\n";
    assert_eq!(repo.prove(1, &[(CART.0, source), (CART_TEST.0, test)]), "loosened");
}

#[test]
fn a_red_test_that_was_reverted_is_no_older_test() {
    let repo = shop("record");
    repo.write_all(&[
        CART,
        (CART_TEST.0, &format!("{}\ndef test_wrong():\n    assert total([1]) == 9\n", CART_TEST.1)),
    ]);
    repo.flip(1);
    repo.sh("git add -A && git -c core.hooksPath=/dev/null commit -qm US-001 && git revert --no-edit HEAD");
    assert_eq!(repo.prove(1, &[CART, CART_TEST]), "proven");
}

#[test]
fn work_is_shown_as_shared_when_its_stories_are_marked_done_apart() {
    let repo = shop("record");
    repo.write_all(&[CART, CART_TEST]);
    repo.flip(1);
    repo.commit_with(IN_LOOP, "feat: US-001 and US-002");
    assert_eq!(repo.prove(2, &[]), "proven");
    assert_mentions(&repo.reason(2), &["shared by US-001, US-002"]);
}

#[test]
fn a_persons_unnamed_commit_is_no_work_for_a_story_that_an_agent_only_ticks() {
    let repo = shop("require");
    repo.commit_unnamed("git", &[CART, CART_TEST]);
    assert_mentions(&repo.refuse_story(1, &[]), &["(untested)", "no commit holds any work"]);
    repo.sh("ralph-git sync");
    assert_eq!(repo.proof(1), "proven");
}

/// The shop, with a plan whose stories have no ids.
fn shop_with_checklist() -> TestRepo {
    let repo = uncommitted_shop("require");
    repo.sh("rm prd.json");
    repo.write(CHECKLIST, "- [ ] Add the cart\n- [ ] Show a badge\n- [ ] Take payment\n");
    repo.open()
}

const CHECKLIST: &str = "IMPLEMENTATION_PLAN.md";

#[test]
fn a_story_that_is_added_as_done_beside_its_work_needs_a_proof() {
    let plan = (CHECKLIST, "- [ ] Show a badge\n- [ ] Take payment\n- [x] Prices are summed\n");
    let repo = shop_with_checklist();
    repo.write_all(&[plan, CART, IDLE_TEST]);
    let said = repo.refused(&format!("git add -A && {IN_LOOP} commit -qm Sum"));
    assert_mentions(&said, &["story 3 is not proven (weak)"]);
    repo.sh(&format!("{NO_HOOKS} commit -qm Sum && ralph-git sync"));
    assert_eq!(repo.states(), "open open open");

    let repo = shop_with_checklist();
    repo.commit_unnamed(IN_LOOP, &[plan, CART, CART_TEST]);
    assert_eq!((repo.states(), repo.proof(3)), ("open open claimed".into(), "proven".into()));
    repo.sh("ralph-git verify --base start --replay");
}

#[test]
fn a_place_in_a_subject_is_read_as_the_plan_was_before_the_commit() {
    let repo = shop_with_checklist();
    let plan =
        "- [ ] Mend the rounding\n- [ ] Add the cart\n- [ ] Show a badge\n- [ ] Take payment\n";
    repo.write_all(&[(CHECKLIST, plan), CART, CART_TEST]);
    repo.commit_with(IN_LOOP, "story 1: most of it");
    assert_eq!(repo.trailer("Ralph-Story"), "2");

    for git in [IN_LOOP, NO_HOOKS] {
        let repo = shop_with_checklist();
        let plan = "- [ ] Show a badge\n- [ ] Take payment\n\n## Done\n- [x] Add the cart\n";
        repo.write_all(&[(CHECKLIST, plan), CART, CART_TEST]);
        repo.commit_with(git, "story 1: the cart");
        assert_eq!(repo.json("prove")["stories"][0]["proof"], "proven");
    }
}

#[test]
fn new_code_does_not_excuse_deleting_a_proven_story_with_its_tests() {
    let repo = shop("record");
    repo.prove(1, &[CART, CART_TEST]);
    repo.sh("git rm -q shop/cart.py tests/test_cart.py");
    repo.prove(2, &[("shop/badge.py", "def badge():\n    return 1\n")]);
    assert_eq!(repo.json("audit")["findings"][0]["kind"], "erased-work");
}

#[test]
fn a_title_in_the_subject_wins_over_a_stale_place() {
    let repo = shop_with_checklist();
    repo.write_all(&[CART, CART_TEST]);
    repo.commit_with(IN_LOOP, "story 2: Add the cart");
    assert_eq!(repo.trailer("Ralph-Story"), "1");
}

#[test]
fn a_reworded_task_keeps_its_work_and_a_mere_note_gets_none() {
    let repo = shop_with_checklist();
    repo.append(CHECKLIST, "- [x] Prices were formatted already\n");
    repo.commit_unnamed(IN_LOOP, &[CART]);
    assert_eq!(repo.proof(4), "null");

    let repo = shop_with_checklist();
    repo.write_all(&[CART, CART_TEST]);
    repo.commit_with(IN_LOOP, "story 1: sums");
    let plan = "- [ ] Show a badge\n- [ ] Take payment\n- [x] Prices are summed\n";
    repo.commit_unnamed(IN_LOOP, &[(CHECKLIST, plan)]);
    assert_mentions(&repo.out("ralph-git review"), &["1 done: 1 proven"]);
    repo.sh("ralph-git verify --base start --replay");
}

#[test]
fn the_last_task_may_be_reworded_into_another_section() {
    let plan =
        |open: &str, done: &str| format!("## Open\n{open}\n## Done\n- [x] Format prices\n{done}");
    let finish = |done: &str| {
        let repo = uncommitted_shop("require");
        repo.sh("rm prd.json");
        repo.write(CHECKLIST, &plan("- [ ] Add the cart\n", ""));
        let repo = repo.open();
        repo.write_all(&[CART, CART_TEST, (CHECKLIST, &plan("", done))]);
        repo.try_sh(&format!("git add -A && {IN_LOOP} commit -qm 'Sum up'")).all()
    };
    assert_mentions(
        &finish("- [x] Built a cart that sums what is in it, with tests\n"),
        &["is proven"],
    );
    assert_mentions(&finish("- [x] Tidied up the imports\n"), &["plan-cut"]);
}

#[test]
fn a_box_is_proven_by_the_work_of_those_nested_in_it() {
    let repo = uncommitted_shop("require");
    repo.sh("rm prd.json");
    repo.write(CHECKLIST, "- [ ] Shop\n  - [ ] Cart\n    - [ ] Sum\n- [ ] Badge\n");
    let repo = repo.open();
    let tick = |name| {
        repo.write(
            CHECKLIST,
            &repo.read(CHECKLIST).replace(&format!(" ] {name}"), &format!("x] {name}")),
        )
    };
    tick("Sum");
    repo.commit_unnamed(IN_LOOP, &[CART, CART_TEST]);
    for name in ["Cart", "Shop"] {
        tick(name);
        repo.commit_unnamed(IN_LOOP, &[]);
    }
    assert_eq!([1, 2, 3].map(|n| repo.proof(n)), ["proven"; 3]);
    tick("Badge");
    assert_mentions(&repo.refused(&format!("{IN_LOOP} commit -qam Tick")), &["(untested)"]);
}
