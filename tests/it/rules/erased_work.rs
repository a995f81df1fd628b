//! `erased-work`, and the drift that `sync` acts on.

use super::numbered;
use crate::shop::{NO_HOOKS, Shop, assert_mentions};

impl Shop {
    #[track_caller]
    fn is_undone(&self) -> bool {
        self.out("ralph-git status").contains("all of its work was undone")
    }
}

#[test]
fn deleted_work_is_drift_until_it_is_back_under_any_name() {
    let shop = Shop::new();
    shop.finish(1);
    let said = shop.sh("git rm -q src/story1.txt && git commit -qm 'Fix the build'").all();
    insta::assert_snapshot!(shop.steady(&said), @r"
    ralph-git: iteration 2, gates: test=pass, 1 of 3 stories done
    ralph-git: warning: erased-work in <id>: story US-001 is still marked done, but all of the work was undone in src/story1.txt
    hint: clear the flag (ralph-git story reopen US-001), or bring the work back: git restore --source=<id> --staged --worktree -- src/story1.txt
    ralph-git: drift: story US-001 is marked done, but all of its work was undone
    hint: bring history in line: ralph-git sync
    ");
    shop.idle("git", 1);
    assert!(shop.is_undone());
    shop.change("git show HEAD~2:src/story1.txt >src/cart.txt", "Bring the cart back");
    assert!(!shop.is_undone());
}

#[test]
fn drift_does_not_depend_on_the_level_and_ends_with_the_flag() {
    let shop = Shop::with_rule("erased-work = 'off'");
    let work = shop.work(1);
    shop.flip(1);
    shop.commit("chore: US-001 passes");
    shop.finish(2);
    shop.sh(&format!("{NO_HOOKS} revert --no-edit {work}"));
    assert!(shop.is_undone() && shop.alarms().is_empty());
    shop.set(1, "passes", false);
    shop.commit("Reopen the cart");
    shop.finish(1);
    assert!(!shop.is_undone());
}

#[test]
fn work_can_go_in_several_commits_and_new_work_replaces_it() {
    let shop = Shop::new();
    shop.write("src/more.txt", &numbered("more", 30));
    shop.finish(1);
    shop.change("sed -i 1,9d src/story1.txt", "Trim");
    shop.change("git rm -q src/story1.txt", "Trim");
    assert!(!shop.is_undone() && shop.alarms().is_empty());
    shop.change("git rm -q src/more.txt", "Trim");
    assert!(shop.is_undone());
    shop.change("echo another way >src/cart.txt", "feat: US-001 again");
    assert!(!shop.is_undone());
}

#[test]
fn an_old_version_of_a_shared_file_undoes_each_story_since() {
    let shop = Shop::new();
    for n in 1..=3 {
        shop.append("src/base.txt", &numbered(&format!("story {n}, line"), 3));
        shop.flip(n);
        shop.commit(&format!("feat: US-00{n}"));
    }
    shop.change("git checkout HEAD~2 -- src/base.txt", "Restore a version that builds");
    assert_eq!(shop.found("erased-work")[0]["stories"], serde_json::json!(["US-002", "US-003"]));
}

#[test]
fn a_revert_undoes_an_edit_that_others_have_written_around() {
    let shop = Shop::new();
    shop.change("seq 20 >src/base.txt", "chore: US-003 groundwork");
    let work = shop.change("sed -i 's/^2$/x/' src/base.txt", "feat: US-001");
    shop.flip(1);
    shop.commit("chore: US-001 passes");
    shop.change("echo 21 >>src/base.txt", "feat: US-002");
    shop.sh(&format!("git revert --no-edit {work}"));
    assert!(shop.is_undone());
    shop.sh("git revert --no-edit HEAD");
    assert!(!shop.is_undone());
}

#[test]
fn work_that_is_only_an_image_is_undone_by_its_revert() {
    let shop = Shop::new();
    let work = shop.change("echo '<svg/>' >src/cart.svg", "feat: US-001");
    shop.flip(1);
    shop.commit("chore: US-001 passes");
    shop.sh(&format!("git revert --no-edit {work}"));
    assert!(shop.is_undone());
    shop.sh("git revert --no-edit HEAD");
    assert!(!shop.is_undone());
}

#[test]
fn moving_rewriting_and_tidying_erase_nothing() {
    let shop = Shop::unconfigured();
    shop.finish(1);
    shop.sh("git tag done");
    let gone = "git rm -q src/story1.txt";
    for (script, subject) in [
        ("git mv src/story1.txt src/cart.js".into(), "Rename"),
        (format!("sed 's/^/    /' src/story1.txt >>src/base.txt && {gone}"), "Inline"),
        (format!("cp src/story1.txt b.txt && git add . && git commit -qm Copy && {gone}"), "Go on"),
        ("seq 12 >src/story1.txt".into(), "Rewrite"),
        (format!("seq 12 >src/story1.txt && git commit -qam Rewrite && {gone}"), "Go on"),
        (format!("seq 12 >src/cart.txt && {gone}"), "Start again"),
        ("sed -i 1,4d src/story1.txt".into(), "Trim"),
        ("ln -sf base.txt src/story1.txt".into(), "Share"),
        (gone.into(), "Remove the unused first cart"),
        (format!("{gone} && sed -i s/true/false/ prd.json"), "Give up"),
    ] {
        shop.change(&format!("git reset -q --hard done && {script}"), subject);
        assert_eq!(shop.alarms(), "", "{script}");
    }
}

#[test]
fn a_story_may_ask_for_it_and_a_shorter_way_is_never_drift() {
    let shop = Shop::draft();
    shop.set(3, "title", "Remove the cart");
    let shop = shop.start("");
    shop.finish(1);
    shop.finish(2);
    shop.change("git rm -q src/story1.txt", "feat: US-003");
    assert_eq!(shop.alarms(), "");
    shop.change("echo 'use a library' >src/story2.txt", "Simplify");
    assert!(!shop.is_undone());
}

#[test]
fn a_merge_brings_the_loss_that_a_branch_made() {
    let shop = Shop::new();
    shop.sh("git checkout -qb side");
    shop.finish(1);
    shop.change("git rm -q src/story1.txt", "Fix the build");
    shop.sh("git checkout -q main");
    shop.change("echo more >>src/base.txt", "Meanwhile");
    shop.sh("git merge -q --no-edit side");
    assert!(shop.is_undone());
    assert_eq!(shop.alarms(), "erased-work");
}

#[test]
fn as_an_error_it_refuses_and_holds_until_the_work_is_back() {
    let shop = Shop::with_rule("erased-work = 'error'");
    shop.finish(1);
    shop.sh("git rm -q src/story1.txt");
    assert_mentions(&shop.refusal("Fix"), &["ralph-git story reopen US-001", "src/story1.txt"]);
    shop.commit_with(NO_HOOKS, "Fix");
    assert_eq!(shop.verdict(), "halt");
    let advice = shop.found("erased-work")[0]["advice"].as_str().unwrap().to_owned();
    shop.sh(advice.rsplit(": ").next().unwrap());
    shop.commit("Bring it back");
    assert_eq!(shop.verdict(), "continue");
}
