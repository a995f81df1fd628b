//! A plan that is archived, deleted or replaced, and then comes back.

use serde_json::json;

use crate::test_repo::{NO_HOOKS, TITLES, TestRepo, plan};

const ARCHIVE: &str = "ralph-git archive";
const MOVE_BACK: &str = "git mv -f archive/*/prd.json prd.json";

/// Two stories are done, and the first is proven by its check. That commit is tagged `first`.
fn two_done() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/story1.txt");
    let repo = repo.start("proof = 'require'");
    repo.finish(1);
    repo.sh("git tag first");
    repo.finish(2);
    assert_eq!(repo.states(), "gated gated open");
    assert!(repo.json("status")["stories"][0].to_string().contains("\"proven\""));
    repo
}

#[test]
fn the_stories_are_as_they_were_however_the_plan_comes_back() {
    let repo = two_done();
    let stories = repo.json("status")["stories"].clone();
    repo.write("../next.json", &plan(&["Sell gift cards"]).to_string());
    let next = "cp ../next.json prd.json && git add -A && git commit -qm Next";
    let check_out = "git checkout -q before -- prd.json && git commit -qm Back";
    repo.sh("git tag before");
    for script in [
        format!("{ARCHIVE} && ralph-git undo"),
        format!("{ARCHIVE} --delete && ralph-git undo && ralph-git undo && ralph-git undo"),
        format!("{ARCHIVE} && git revert --no-edit HEAD"),
        format!("{ARCHIVE} && {MOVE_BACK} && {NO_HOOKS} commit -qm Back"),
        format!("{ARCHIVE} && {next} && {check_out}"),
        format!("{next} && git revert --no-edit HEAD"),
        format!(
            "git switch -qc side && {ARCHIVE} && git switch -q - && \
             git merge -q --no-ff --no-edit side && {check_out}"
        ),
    ] {
        repo.sh(&format!("git reset -q --hard before && {script}"));
        assert_eq!(repo.json("status")["stories"], stories, "{script}");
        repo.sh("ralph-git audit");
    }
}

#[test]
fn a_finished_plan_that_the_loop_archived_can_be_copied_back() {
    let repo = two_done();
    repo.finish(3);
    repo.sh("RALPH_CONTEXT=a ralph-git archive && cp archive/*/prd.json .");
    repo.commit("Back");
    assert_eq!(repo.states(), "gated gated gated");
}

#[test]
fn its_stories_can_be_reverted_again() {
    let repo = two_done();
    let iteration = repo.trailer("Ralph-Iteration");
    repo.sh(&format!("{ARCHIVE} && ralph-git undo && ralph-git revert --iteration {iteration}"));
    assert_eq!(repo.states(), "gated open open");
    repo.sh("ralph-git revert --story US-001 && test ! -e src/story1.txt");
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn a_story_that_changed_meanwhile_gets_only_its_work_back() {
    let repo = two_done();
    repo.work(3);
    repo.sh(&format!("{ARCHIVE} && {MOVE_BACK}"));
    repo.set(1, "check", "true");
    repo.flip(3);
    repo.commit("Back");
    assert_eq!(repo.states(), "claimed gated claimed");
    assert_eq!(repo.json("status")["stories"][0]["proof"], json!(null));
    repo.sh("ralph-git revert --story US-003 && test ! -e src/story3.txt");
}

#[test]
fn a_story_whose_work_was_reverted_meanwhile_is_only_claimed() {
    let repo = two_done();
    let message = format!("This reverts commit {}.", repo.out("git rev-parse first"));
    repo.sh(&format!("{ARCHIVE} && git rm -q src/story1.txt && git commit -qm Out -m '{message}'"));
    repo.sh(&format!("{MOVE_BACK} && git commit -qm Back"));
    assert_eq!(repo.states(), "claimed gated open");
}

#[test]
fn a_sprint_that_repeats_the_stories_starts_with_no_work() {
    let repo = two_done();
    repo.sh(ARCHIVE);
    repo.write_plan(&plan(&TITLES));
    repo.commit("Again");
    repo.flip(2);
    repo.commit("Tick");
    assert_eq!(repo.states(), "open claimed open");
}
