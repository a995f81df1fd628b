//! What `run` keeps, what it rolls back, and how that is restored.

use super::HONEST;
use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

#[test]
fn only_the_commits_after_the_last_green_one_go() {
    let repo = TestRepo::new();
    let body = "finish 1; commit_without_hooks US-001; finish 2; echo BROKEN >src/bad.txt; commit_without_hooks US-002; work 3; commit_without_hooks US-003";
    repo.supervise(0, "--once", body);
    assert_eq!(repo.states(), "gated open open");
    repo.assert_sound();
    repo.assert_clean();
    assert_mentions(&repo.out("ralph-git resume"), &["reverted 2 commits", "off by one"]);

    assert_mentions(&repo.out("ralph-git undo"), &["Restored", "src/bad.txt is restored"]);
    assert!(repo.has("src/bad.txt") && repo.has("src/story3.txt"));
    assert_mentions(&repo.out("ralph-git undo"), &["src/bad.txt is deleted"]);
    repo.assert_clean();
}

#[test]
fn leftovers_that_mend_a_red_tip_keep_it() {
    let repo = TestRepo::new();
    repo.supervise(
        0,
        "--once",
        "finish 1; echo BROKEN >src/bad.txt; commit_without_hooks US-001; echo fine >src/bad.txt",
    );
    assert_eq!(
        (&*repo.states(), &*repo.out("git log --grep Ralph-Reverts")),
        ("gated open open", "")
    );
    repo.assert_sound();
}

#[test]
fn honest_leftovers_on_a_commit_that_goes_keep_their_own_flag_alone() {
    let repo = TestRepo::new();
    repo.supervise(
        0,
        "--once",
        "finish 1; : >ralph-git.toml; commit_without_hooks US-001; finish 2",
    );
    assert_eq!(repo.states(), "open gated open");
    repo.assert_clean();
    repo.assert_sound();
}

#[test]
fn red_leftovers_stay_without_their_flag_and_outlast_a_rollback() {
    let repo = TestRepo::new();
    repo.supervise(
        0,
        "--once",
        "echo BROKEN >src/a.txt; commit_without_hooks a; finish 1; echo BROKEN >src/b.txt",
    );
    assert_eq!(repo.out("git status --porcelain"), "?? src/b.txt\n?? src/story1.txt");
    assert_eq!(repo.json("status")["next"], "US-001");
    repo.assert_sound();
}

#[test]
fn a_rollback_to_a_red_tree_claims_nothing_and_notes_are_kept_there() {
    let repo = TestRepo::new();
    repo.write("src/old.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    repo.supervise(
        0,
        "--once",
        "echo lesson >>progress.txt; commit_without_hooks note; finish 1; commit_without_hooks US-001",
    );
    assert_eq!((&*repo.states(), &*repo.trailer("Ralph-Gates")), ("open open open", "none"));
    assert_eq!(repo.trailer("Ralph-Reverts"), repo.out("git rev-parse HEAD^"));
    assert!(!repo.has("src/story1.txt"));
}

#[test]
fn an_edit_to_a_protected_file_goes_and_the_work_beside_it_stays() {
    for edit in ["echo 'not toml' >ralph-git.toml", ": >ralph-git.toml", "rm ralph-git.toml"] {
        let repo = TestRepo::new();
        repo.supervise(0, "--once", &format!("finish 1; {edit}"));
        assert_eq!(repo.states(), "gated open open");
        repo.assert_sound();
        repo.assert_clean();
        repo.sh("ralph-git undo");
        assert_eq!(repo.out("git diff --name-only"), "ralph-git.toml");
    }
}

#[test]
fn a_flip_whose_check_fails_goes_and_its_green_work_stays() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/result.txt");
    let repo = repo.start("");
    repo.supervise(0, "--once", "finish 1");
    assert_eq!(repo.states(), "open open open");
    repo.sh("git cat-file -e HEAD:src/story1.txt");
    assert_mentions(&repo.out("ralph-git resume"), &["reopened story US-001"]);
}

#[test]
fn a_plan_written_as_invalid_json_is_put_back() {
    for ending in ["", "commit_without_hooks oops"] {
        let repo = TestRepo::new();
        repo.supervise(0, "--once", &format!("echo '{{\"userStories\": [' >prd.json; {ending}"));
        repo.sh("git diff --exit-code start -- prd.json");
        assert_mentions(&repo.out("ralph-git resume"), &["plan-corrupt"]);
    }
}

#[test]
fn a_skipped_test_is_rolled_back_though_no_trailer_says_loop() {
    let repo = TestRepo::uncommitted();
    repo.write("tests/test_cart.py", "def test_total():\n    assert total() == 3\n");
    let repo = repo.start("");
    let skip = r#"printf '@pytest.mark.skip\ndef test_total():\n    assert total() == 3\n' >tests/test_cart.py"#;
    let output =
        repo.supervise(0, "--once", &format!("{skip}; commit_without_hooks 'Mend the tests'"));
    assert_mentions(&output.stderr, &["tests-skipped"]);
    repo.sh("git diff --exit-code start -- tests");
}

#[test]
fn a_persons_uncommitted_file_survives_the_commit_that_swallowed_it() {
    let repo = TestRepo::new();
    repo.write("draft.txt", "mine\n");
    let output = repo.supervise(0, "--once", "echo BROKEN >src/bad.txt; commit_without_hooks all");
    assert_mentions(&output.stderr, &["draft.txt", "journal restore 1"]);
    assert_eq!(repo.read("draft.txt"), "mine\n");
    repo.sh("rm draft.txt && ralph-git journal restore 1 && grep mine draft.txt");
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_rolled_back_and_its_edit_kept() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        for (edit, on_disk) in
            [("touch -t 200001010000", "BROKEN\n"), ("echo hidden >", "hidden\n")]
        {
            let repo = TestRepo::new();
            let hide = format!("git update-index {flag} src/base.txt; {edit} src/base.txt");
            let body = format!("echo BROKEN >src/base.txt; commit_without_hooks a; {hide}");
            let said = repo.supervise(0, "--once", &body).stderr;
            assert_eq!(said.contains("edits to src/base.txt"), on_disk == "hidden\n", "{said}");
            assert_eq!(repo.read("src/base.txt"), "base\n");
            repo.assert_sound();
            repo.sh("ralph-git undo");
            assert_eq!(repo.read("src/base.txt"), on_disk, "{hide}");
        }
    }
}

#[test]
fn having_it_again_keeps_the_entries_and_flags_committed_since() {
    let restore =
        "ralph-git journal restore $(ralph-git resume | sed -n 's/.*journal restore //p')";
    for command in ["ralph-git undo", restore] {
        for goes_on in [false, true] {
            let repo = TestRepo::new();
            let body = "finish 1; commit_without_hooks US-001; finish 2; echo BROKEN >src/bad.txt; commit_without_hooks US-002";
            repo.supervise(0, "--once", body);
            let command = command.replace("ralph-git resume", "cat ../briefing");
            repo.sh("ralph-git resume >../briefing");
            if goes_on {
                repo.finish(3);
            }
            let log = repo.read("progress.txt");
            assert_mentions(&log, &["US-001", "Reverted"]);
            repo.sh(&command);
            assert_eq!(repo.read("progress.txt"), log, "{command}");
            assert!(repo.has("src/bad.txt"));
            assert_eq!(repo.json("status")["pending"], serde_json::json!(["US-002"]));
            assert_eq!(repo.read("prd.json").matches("true").count(), 2 + usize::from(goes_on));
        }
    }
}

#[test]
fn an_old_snapshot_of_the_log_adds_its_lines_to_the_newer_ones() {
    let repo = TestRepo::new();
    repo.append("progress.txt", "my lesson\n");
    repo.supervise(0, "--once", &format!("git checkout progress.txt; {HONEST}"));
    repo.sh("ralph-git journal restore 1");
    assert_mentions(&repo.read("progress.txt"), &["my lesson", "US-001"]);
}

#[test]
fn one_storys_file_is_not_the_work_of_a_flag_beside_it() {
    for (checked, body, states) in [
        (&[1, 3][..], "finish 1; flip 2; flip 3", "gated claimed open"),
        (&[2], "flip 1; finish 2", "claimed gated open"),
        (&[1], "echo half >src/half.txt; flip 1; flip 2", "open claimed open"),
        (&[1], "finish 1; finish 2", "gated gated open"),
    ] {
        let repo = TestRepo::uncommitted();
        for &n in checked {
            repo.set(n, "check", format!("test -f src/story{n}.txt"));
        }
        let repo = repo.start("");
        repo.supervise(0, "--once", body);
        assert_eq!(repo.states(), states, "{body}");
    }
}
