//! The rules that keep a plan honest, and the way forward from each.

use crate::shop::{NO_HOOKS, Shop, TITLES, assert_mentions, plan};

const IN_LOOP: &str = "RALPH_CONTEXT=a git";

#[test]
fn a_plan_that_breaks_or_contradicts_itself_is_refused_with_its_line() {
    let shop = Shop::new();
    let good = shop.read("prd.json");
    shop.write("prd.json", &good.replacen("\"passes\": false", "\"passes\": false,", 1));
    assert_mentions(
        &shop.refused("git commit -am Plan"),
        &["plan-corrupt", "prd.json:10:", "git restore"],
    );
    shop.write(
        "prd.json",
        &good.replacen("\"passes\": false", "\"passes\": true, \"passes\": false", 1),
    );
    assert_mentions(&shop.refused("git commit -am Plan"), &["two flags disagree in story US-001"]);
}

#[test]
fn a_loop_cannot_drop_cancel_or_replace_open_stories_and_a_person_can() {
    let shop = Shop::new();
    let cut = plan(&TITLES[..2]);
    let mut cancelled = plan(&TITLES);
    cancelled["userStories"][2]["passes"] = "cancelled".into();
    for new in [cut, cancelled, plan(&["Sign in by mail"])] {
        shop.write_plan(&new);
        assert_mentions(
            &shop.refused(&format!("{IN_LOOP} commit -am Tidy")),
            &["plan-cut", "US-003"],
        );
        shop.sh("git commit -qam Tidy && git reset -q --hard start");
    }
    assert_mentions(
        &shop.refused(&format!("git rm -q prd.json && {IN_LOOP} commit -m Tidy")),
        &["plan-cut"],
    );
}

#[test]
fn a_cut_holds_until_the_stories_are_back() {
    let shop = Shop::new();
    shop.finish(1);
    let whole = shop.read("prd.json");
    shop.write_plan(&plan(&TITLES[..1]));
    shop.flip(1);
    shop.commit_with(NO_HOOKS, "All done");
    assert_eq!(shop.verdict(), "halt");
    shop.write("prd.json", &whole);
    shop.commit_with(IN_LOOP, "Put them back");
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn a_check_may_be_added_and_restored_but_not_changed() {
    let shop = Shop::new();
    shop.set(1, "check", "test -f src/proof.txt");
    shop.commit_with(IN_LOOP, "Add a check");
    shop.set(1, "check", "true");
    assert_mentions(
        &shop.refused("git commit -am Ease"),
        &["goalpost-moved", "set it back to `test -f src/proof.txt`"],
    );
    shop.commit_with(NO_HOOKS, "Ease");
    assert_eq!(shop.verdict(), "halt");
    shop.set(1, "check", "test -f src/proof.txt");
    shop.commit_with(IN_LOOP, "Restore");
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn a_criterion_dropped_at_the_flip_is_a_warning() {
    let shop = Shop::new();
    shop.set(1, "acceptanceCriteria", Vec::<String>::new());
    shop.implement(1);
    shop.flip(1);
    assert_mentions(
        &shop.sh("git add -A && git commit -qm US-001").stderr,
        &["warning: goalpost-moved", "Add the cart works"],
    );
}

#[test]
fn two_flags_at_once_need_work_behind_them_in_a_loop() {
    let shop = Shop::new();
    shop.flip(1);
    shop.flip(2);
    assert_mentions(
        &shop.refused(&format!("{IN_LOOP} commit -am Done")),
        &["unbacked-flip", "ralph-git story reopen US-001 US-002"],
    );
    shop.sh("ralph-git story reopen US-001 US-002");
    shop.work(1);
    shop.work(2);
    shop.sh(&format!("ralph-git story done US-001 US-002 && {IN_LOOP} commit -m Done"));
    assert_eq!(shop.states(), "gated gated open");
}

#[test]
fn a_loop_cannot_call_a_story_optional_or_drop_one_with_its_check() {
    let shop = Shop::new();
    shop.set(1, "check", "test -f src/story1.txt");
    shop.finish(1);
    shop.set(3, "optional", true);
    assert_mentions(&shop.refused(&format!("{IN_LOOP} commit -am Tidy")), &["plan-cut", "US-003"]);
    let mut pruned = plan(&TITLES);
    pruned["userStories"].as_array_mut().unwrap().remove(0);
    shop.write_plan(&pruned);
    assert_mentions(
        &shop.refused(&format!("{IN_LOOP} commit -am Tidy")),
        &["check of story US-001 was removed"],
    );
    shop.commit("A person prunes the plan");
}
