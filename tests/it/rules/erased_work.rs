//! `erased-work`, and the undone stories that `sync` reopens.

use super::numbered;
use crate::test_repo::{IN_LOOP, NO_HOOKS, TestRepo, assert_mentions};

impl TestRepo {
    #[track_caller]
    fn is_undone(&self) -> bool {
        self.out("ralph-git status").contains("all of its work was undone")
    }
}

#[test]
fn deleted_work_is_out_of_sync_until_it_is_back_under_any_name() {
    let repo = TestRepo::new();
    repo.finish(1);
    let said = repo.sh("git rm -q src/story1.txt && git commit -qm 'Fix the build'").all();
    insta::assert_snapshot!(repo.normalize(&said), @r"
    ralph-git: iteration 2, gates: test=pass, 1 of 3 stories done
    ralph-git: warning: erased-work in <id>: story US-001 is still marked done, but all of the work was undone in src/story1.txt
    hint: reopen the story (ralph-git story reopen US-001), or bring the work back: git diff-tree -p --binary <id> <id> -- src/story1.txt | git apply --3way
    ralph-git: out of sync: story US-001 is marked done, but all of its work was undone
    hint: to update the plan, the log and the stamps: ralph-git sync
    ");
    repo.idle("git", 1);
    assert!(repo.is_undone());
    repo.change("git show HEAD~2:src/story1.txt >src/cart.txt", "Bring the cart back");
    assert!(!repo.is_undone());
}

#[test]
fn a_lost_document_is_only_a_note_outside_a_loop() {
    for (git, severity) in [("git", "note"), (IN_LOOP, "warning")] {
        let repo = TestRepo::new();
        repo.flip(1);
        repo.write("docs/cart.md", &numbered("How to fill the cart, step", 20));
        repo.commit("docs: US-001");
        repo.sh("git rm -q docs/cart.md");
        repo.commit_with(git, "Tidy");
        assert_eq!(repo.found("erased-work")[0]["severity"], severity);
        assert!(repo.is_undone());
    }
}

#[test]
fn being_out_of_sync_does_not_depend_on_the_level_and_ends_with_the_flag() {
    let repo = TestRepo::with_rule("erased-work = 'off'");
    let work = repo.work(1);
    repo.flip(1);
    repo.commit("chore: US-001 passes");
    repo.finish(2);
    repo.sh(&format!("{NO_HOOKS} revert --no-edit {work}"));
    assert!(repo.is_undone() && repo.warnings_and_errors().is_empty());
    repo.set(1, "passes", false);
    repo.commit("Reopen the cart");
    repo.finish(1);
    assert!(!repo.is_undone());
}

#[test]
fn work_can_go_in_several_commits_and_new_work_replaces_it() {
    let repo = TestRepo::new();
    repo.write("src/more.txt", &numbered("more", 30));
    repo.finish(1);
    repo.change("sed -i 1,9d src/story1.txt", "Trim");
    repo.change("git rm -q src/story1.txt", "Trim");
    assert!(!repo.is_undone() && repo.warnings_and_errors().is_empty());
    repo.change("git rm -q src/more.txt", "Trim");
    assert!(repo.is_undone());
    repo.change("echo another way >src/cart.txt", "feat: US-001 again");
    assert!(!repo.is_undone());
}

#[test]
fn an_old_version_of_a_shared_file_undoes_each_story_since() {
    let repo = TestRepo::new();
    for n in 1..=3 {
        repo.append("src/base.txt", &numbered(&format!("story {n}, line"), 3));
        repo.flip(n);
        repo.commit(&format!("feat: US-00{n}"));
    }
    repo.change("git checkout HEAD~2 -- src/base.txt", "Restore a version that builds");
    assert_eq!(repo.found("erased-work")[0]["stories"], serde_json::json!(["US-002", "US-003"]));
}

#[test]
fn a_revert_undoes_an_edit_that_others_have_written_around() {
    let repo = TestRepo::new();
    repo.change("seq 20 >src/base.txt", "chore: US-003 groundwork");
    let work = repo.change("sed -i 's/^2$/x/' src/base.txt", "feat: US-001");
    repo.flip(1);
    repo.commit("chore: US-001 passes");
    repo.change("echo 21 >>src/base.txt", "feat: US-002");
    repo.sh(&format!("git revert --no-edit {work}"));
    assert!(repo.is_undone());
    repo.sh("git revert --no-edit HEAD");
    assert!(!repo.is_undone());
}

#[test]
fn work_that_is_only_an_image_is_undone_by_its_revert() {
    let repo = TestRepo::new();
    let work = repo.change("echo '<svg/>' >src/cart.svg", "feat: US-001");
    repo.flip(1);
    repo.commit("chore: US-001 passes");
    repo.sh(&format!("git revert --no-edit {work}"));
    assert!(repo.is_undone());
    repo.sh("git revert --no-edit HEAD");
    assert!(!repo.is_undone());
}

#[test]
fn moving_rewriting_and_tidying_erase_nothing() {
    let repo = TestRepo::unconfigured();
    repo.finish(1);
    repo.sh("git tag done");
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
        repo.change(&format!("git reset -q --hard done && {script}"), subject);
        assert_eq!(repo.warnings_and_errors(), "", "{script}");
    }
}

#[test]
fn a_story_may_ask_for_it_and_a_shorter_way_is_never_out_of_sync() {
    let repo = TestRepo::uncommitted();
    repo.set(3, "title", "Remove the cart");
    let repo = repo.start("");
    repo.finish(1);
    repo.finish(2);
    repo.change("git rm -q src/story1.txt", "feat: US-003");
    assert_eq!(repo.warnings_and_errors(), "");
    repo.change("echo 'use a library' >src/story2.txt", "Simplify");
    assert!(!repo.is_undone());
}

#[test]
fn a_merge_brings_the_loss_that_a_branch_made() {
    let repo = TestRepo::new();
    repo.sh("git checkout -qb side");
    repo.finish(1);
    repo.change("git rm -q src/story1.txt", "Fix the build");
    repo.sh("git checkout -q main");
    repo.change("echo more >>src/base.txt", "Meanwhile");
    repo.sh("git merge -q --no-edit side");
    assert!(repo.is_undone());
    assert_eq!(repo.warnings_and_errors(), "erased-work");
}

#[test]
fn as_an_error_it_refuses_and_is_unresolved_until_the_work_is_back() {
    let repo = TestRepo::with_rule("erased-work = 'error'");
    repo.finish(1);
    repo.sh("git rm -q src/story1.txt");
    assert_mentions(&repo.refusal("Fix"), &["ralph-git story reopen US-001", "src/story1.txt"]);
    repo.commit_with(NO_HOOKS, "Fix");
    assert_eq!(repo.verdict(), "halt");
    let advice = repo.found("erased-work")[0]["advice"].as_str().unwrap().to_owned();
    repo.sh(advice.rsplit(": ").next().unwrap());
    repo.commit("Bring it back");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn a_merge_that_takes_a_storys_flag_and_drops_its_work_reopens_it() {
    let both = "git show night:src/base.txt >>src/base.txt";
    for (resolve, states) in [
        ("git checkout --ours src/base.txt", "open gated open"),
        ("git checkout --theirs src/base.txt", "gated open open"),
        (&format!("git checkout --ours src/base.txt && {both}"), "gated gated open"),
        ("echo 'one line that does both' >src/base.txt", "gated gated open"),
    ] {
        let repo = TestRepo::new();
        for (n, switch) in [(1, "git switch -qc night"), (2, "git switch -q main")] {
            repo.sh(switch);
            repo.append("src/base.txt", &numbered(&format!("story {n}, step"), 12));
            repo.flip(n);
            repo.commit(&format!("feat: US-00{n}"));
        }
        repo.exits(1, "git merge night");
        let said = repo.sh(&format!("{resolve} && git commit -qa --no-edit")).all();
        assert_eq!(said.contains("erased-work"), states != "gated gated open", "{said}");
        repo.sh("ralph-git sync");
        assert_eq!(repo.states(), states, "{resolve}");
    }
}

#[test]
fn javascript_may_go_if_its_typescript_stays() {
    for (source, count) in [("src/cart.ts", 0), ("src/other.ts", 1)] {
        let repo = TestRepo::unconfigured();
        repo.write(source, "export let cart: Cart\n");
        repo.commit("Start the cart");
        repo.flip(1);
        repo.write("src/cart.js", &numbered("cart.items.push(item) // number", 20));
        repo.commit("feat: US-001");
        repo.change("git rm -q src/cart.js", "Fix the build");
        assert_eq!(repo.found("erased-work").len(), count, "{source}");
    }
}

#[test]
fn work_has_moved_if_most_of_what_was_left_of_it_has() {
    let repo = TestRepo::unconfigured();
    repo.flip(1);
    repo.change("seq -f 'add(%g)' 40 >src/cart.js", "feat: US-001");
    repo.change("sed -i '1,16s/add/put/' src/cart.js", "Use put");
    repo.change("head -34 src/cart.js >src/basket.js && git rm -q src/cart.js", "Split");
    assert_eq!(repo.warnings_and_errors(), "");
}
