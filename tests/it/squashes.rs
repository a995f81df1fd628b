//! Rewriting commits never makes a story look better tested than it was.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// A branch `night` on which US-001 has work, and US-002 is then marked done without any.
fn with_a_bare_claim() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("git switch -qc night");
    repo.finish(1);
    repo.sh("ralph-git story done US-002 && git commit -qm US-002");
    assert_eq!(repo.states(), "gated claimed open");
    assert_eq!(repo.trailer("Ralph-Claimed"), "US-002");
    repo
}

fn rebase(verb: &str) -> String {
    format!("GIT_EDITOR=true GIT_SEQUENCE_EDITOR='sed -i.old 2s/^pick/{verb}/' git rebase -qi main")
}

#[test]
fn correcting_a_mistyped_id_gives_the_story_its_work() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.flip(1);
    repo.commit("feat: US-002");
    assert_eq!(repo.states(), "claimed open open");
    repo.sh("git commit -q --amend -m 'feat: US-001'");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn a_squash_leaves_each_story_as_it_was() {
    let squash = "git switch -q main && git merge -q --squash night";
    let commit = "git commit -qm 'US-001 and US-002'";
    let on_main = "git switch -q main && echo 1 >src/other && git add -A && git commit -qm Other";
    for script in [
        format!("{squash} && git commit -q --no-edit"),
        format!("{squash} && {NO_HOOKS} commit -q --no-edit"),
        format!("{on_main} && git merge -q --squash night && {commit}"),
        format!("{squash} && git log --reverse --format='* %B' ..night | {NO_HOOKS} commit -qF -"),
        format!("git reset -q --soft main && {commit}"),
        format!("git reset -q HEAD~ && git reset -q HEAD~ && git add -A && {commit}"),
        "git reset -q --soft HEAD~ && git commit -q --amend -m 'US-001 and US-002'".into(),
        format!("{squash} && {commit} && git commit -q --amend -m 'Finish US-002 and US-001'"),
        format!("git reset -q --soft main && {commit} && {on_main} && git cherry-pick night"),
        rebase("squash"),
        rebase("fixup"),
    ] {
        let repo = with_a_bare_claim();
        repo.sh(&format!("{script} && ralph-git sync"));
        assert_eq!(repo.states(), "gated claimed open", "{script}");
        repo.sh("git clone -q . ../clone");
        assert_eq!(repo.json("-C ../clone status"), repo.json("status"), "{script}");
    }
}

#[test]
fn a_moved_claim_does_not_take_the_work_before_it() {
    for script in ["git cherry-pick night", "git rebase -q --onto main night~ night"] {
        let repo = with_a_bare_claim();
        repo.sh("git switch -q main && echo 1 >src/other && git add -A && git commit -qm Other");
        // The log would conflict, since it lacks the first story's entry.
        repo.sh("git checkout night~ -- progress.txt && git commit -qm Log");
        repo.sh(&format!("{script} && ralph-git sync"));
        assert_eq!(repo.states(), "open claimed open", "{script}");
    }
}

#[test]
fn work_of_its_own_or_a_check_still_gates_the_story() {
    let squash = "git switch -q main && git merge -q --squash night && git commit -q --no-edit";
    let work = "echo 2 >src/two && git add -A && git commit -q";
    for script in [
        format!("{work} --amend --no-edit"),
        format!("{work} -m US-002 && {squash}"),
        format!("{squash} && {work} -m US-002"),
    ] {
        let repo = with_a_bare_claim();
        repo.sh(&script);
        assert_eq!(repo.states(), "gated gated open", "{script}");
    }
    let repo = with_a_bare_claim();
    repo.sh(squash);
    repo.set(2, "check", "true");
    repo.commit("Add a check");
    assert_eq!(repo.states(), "gated gated open");
}

#[test]
fn a_check_that_was_skipped_has_to_pass_in_the_squash() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "false");
    let repo = repo.start("");
    repo.sh("git switch -qc night");
    repo.finish_with("RALPH_SKIP=all git", 1);
    repo.finish_with("RALPH_SKIP=check:US-001 git", 2);
    repo.sh("git switch -q main && git merge -q --squash night");
    assert_mentions(&repo.refused("git commit -q --no-edit"), &["US-001"]);
    repo.sh(&format!("git log --reverse --format='* %B' ..night | {NO_HOOKS} commit -qF -"));
    assert!(repo.states().starts_with("claimed"));
}
