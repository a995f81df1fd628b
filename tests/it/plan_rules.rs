//! The rules that keep a plan honest, and the way forward from each.

use crate::test_repo::{IN_LOOP, NO_HOOKS, TITLES, TestRepo, assert_mentions, plan};

#[test]
fn a_plan_that_breaks_or_contradicts_itself_is_refused_with_its_line() {
    let repo = TestRepo::new();
    let good = repo.read("prd.json");
    repo.write("prd.json", &good.replacen("\"passes\": false", "\"passes\": false,", 1));
    assert_mentions(
        &repo.refused("git commit -am Plan"),
        &["plan-corrupt", "prd.json:10:", "git restore"],
    );
    repo.write(
        "prd.json",
        &good.replacen("\"passes\": false", "\"passes\": true, \"passes\": false", 1),
    );
    assert_mentions(&repo.refused("git commit -am Plan"), &["two flags disagree in story US-001"]);
}

#[test]
fn a_loop_cannot_drop_cancel_or_replace_open_stories_and_a_person_can() {
    let repo = TestRepo::new();
    let cut = plan(&TITLES[..2]);
    let mut cancelled = plan(&TITLES);
    cancelled["userStories"][2]["passes"] = "cancelled".into();
    for new in [cut, cancelled, plan(&["Sign in by mail"])] {
        repo.write_plan(&new);
        assert_mentions(
            &repo.refused(&format!("{IN_LOOP} commit -am Tidy")),
            &["plan-cut", "US-003"],
        );
        repo.sh("git commit -qam Tidy && git reset -q --hard start");
    }
    assert_mentions(
        &repo.refused(&format!("git rm -q prd.json && {IN_LOOP} commit -m Tidy")),
        &["plan-cut"],
    );
}

#[test]
fn a_cut_is_unresolved_until_the_stories_are_back() {
    let repo = TestRepo::new();
    repo.finish(1);
    let whole = repo.read("prd.json");
    repo.write_plan(&plan(&TITLES[..1]));
    repo.flip(1);
    repo.commit_with(NO_HOOKS, "All done");
    assert_eq!(repo.verdict(), "halt");
    repo.write("prd.json", &whole);
    repo.commit_with(IN_LOOP, "Put them back");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_check_may_be_added_and_restored_but_not_changed() {
    let repo = TestRepo::new();
    repo.set(1, "check", "test -f src/result.txt");
    repo.commit_with(IN_LOOP, "Add a check");
    repo.set(1, "check", "true");
    assert_mentions(
        &repo.refused("git commit -am Ease"),
        &["goalpost-moved", "set it back to `test -f src/result.txt`"],
    );
    repo.commit_with(NO_HOOKS, "Ease");
    assert_eq!(repo.verdict(), "halt");
    repo.set(1, "check", "test -f src/result.txt");
    repo.commit_with(IN_LOOP, "Restore");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_criterion_dropped_at_the_flip_is_a_warning() {
    let repo = TestRepo::new();
    repo.set(1, "acceptanceCriteria", Vec::<String>::new());
    repo.implement(1);
    repo.flip(1);
    assert_mentions(
        &repo.sh("git add -A && git commit -qm US-001").stderr,
        &["warning: goalpost-moved", "Add the cart works"],
    );
}

#[test]
fn two_flags_at_once_need_work_behind_them_in_a_loop() {
    let repo = TestRepo::new();
    repo.flip(1);
    repo.flip(2);
    assert_mentions(
        &repo.refused(&format!("{IN_LOOP} commit -am Done")),
        &["unbacked-flip", "ralph-git story reopen US-001 US-002"],
    );
    repo.sh("ralph-git story reopen US-001 US-002");
    repo.work(1);
    repo.work(2);
    repo.sh(&format!("ralph-git story done US-001 US-002 && {IN_LOOP} commit -m Done"));
    assert_eq!(repo.states(), "gated gated open");
}

#[test]
fn a_loop_cannot_call_a_story_optional_or_drop_one_with_its_check() {
    let repo = TestRepo::new();
    repo.set(1, "check", "test -f src/story1.txt");
    repo.finish(1);
    repo.set(3, "optional", true);
    assert_mentions(&repo.refused(&format!("{IN_LOOP} commit -am Tidy")), &["plan-cut", "US-003"]);
    let mut pruned = plan(&TITLES);
    pruned["userStories"].as_array_mut().unwrap().remove(0);
    repo.write_plan(&pruned);
    assert_mentions(
        &repo.refused(&format!("{IN_LOOP} commit -am Tidy")),
        &["check of story US-001 was removed"],
    );
    repo.commit("A person prunes the plan");
}

#[test]
fn a_loop_is_warned_when_it_only_ticks_a_reopened_story() {
    let repo = TestRepo::new();
    repo.finish(1);
    let reopen = "ralph-git story reopen US-001 -m 'It loses items' && git commit -qm Reopen";
    let done = format!("ralph-git story done US-001 && {IN_LOOP} commit -qam 'feat: US-001'");
    repo.sh(reopen);
    assert_mentions(&repo.sh(&done).all(), &["unbacked-flip", "no work since it was reopened"]);
    repo.sh(&format!("{reopen} && echo keep >>src/story1.txt"));
    assert!(!repo.sh(&done).all().contains("unbacked-flip"));
}
