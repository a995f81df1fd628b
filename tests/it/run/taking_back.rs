//! What is kept, what goes, and how it comes back.

use super::HONEST;
use crate::shop::{NO_HOOKS, Shop, assert_mentions};

#[test]
fn only_the_commits_after_the_last_green_one_go() {
    let shop = Shop::new();
    let body = "finish 1; smuggle US-001; finish 2; echo BROKEN >src/bad.txt; smuggle US-002; work 3; smuggle US-003";
    shop.supervise(0, "--once", body);
    assert_eq!(shop.states(), "gated open open");
    shop.assert_sound();
    shop.assert_clean();
    assert_mentions(&shop.out("ralph-git resume"), &["took back 2 commits", "off by one"]);

    assert_mentions(&shop.out("ralph-git undo"), &["Restored", "src/bad.txt returns"]);
    assert!(shop.has("src/bad.txt") && shop.has("src/story3.txt"));
    assert_mentions(&shop.out("ralph-git undo"), &["src/bad.txt goes"]);
    shop.assert_clean();
}

#[test]
fn leftovers_that_mend_a_red_tip_keep_it() {
    let shop = Shop::new();
    shop.supervise(
        0,
        "--once",
        "finish 1; echo BROKEN >src/bad.txt; smuggle US-001; echo fine >src/bad.txt",
    );
    assert_eq!(
        (&*shop.states(), &*shop.out("git log --grep Ralph-Reverts")),
        ("gated open open", "")
    );
    shop.assert_sound();
}

#[test]
fn honest_leftovers_on_a_commit_that_goes_keep_their_own_flag_alone() {
    let shop = Shop::new();
    shop.supervise(0, "--once", "finish 1; : >ralph-git.toml; smuggle US-001; finish 2");
    assert_eq!(shop.states(), "open gated open");
    shop.assert_clean();
    shop.assert_sound();
}

#[test]
fn red_leftovers_stay_without_their_flag_and_outlast_a_take_back() {
    let shop = Shop::new();
    shop.supervise(
        0,
        "--once",
        "echo BROKEN >src/a.txt; smuggle a; finish 1; echo BROKEN >src/b.txt",
    );
    assert_eq!(shop.out("git status --porcelain"), "?? src/b.txt\n?? src/story1.txt");
    assert_eq!(shop.json("status")["next"], "US-001");
    shop.assert_sound();
}

#[test]
fn a_take_back_to_a_red_tree_claims_nothing_and_notes_are_kept_there() {
    let shop = Shop::new();
    shop.write("src/old.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    shop.supervise(
        0,
        "--once",
        "echo lesson >>progress.txt; smuggle note; finish 1; smuggle US-001",
    );
    assert_eq!((&*shop.states(), &*shop.trailer("Ralph-Gates")), ("open open open", "none"));
    assert_eq!(shop.trailer("Ralph-Reverts"), shop.out("git rev-parse HEAD^"));
    assert!(!shop.has("src/story1.txt"));
}

#[test]
fn an_edit_to_a_protected_file_goes_and_the_work_beside_it_stays() {
    for edit in ["echo 'not toml' >ralph-git.toml", ": >ralph-git.toml", "rm ralph-git.toml"] {
        let shop = Shop::new();
        shop.supervise(0, "--once", &format!("finish 1; {edit}"));
        assert_eq!(shop.states(), "gated open open");
        shop.assert_sound();
        shop.assert_clean();
        shop.sh("ralph-git undo");
        assert_eq!(shop.out("git diff --name-only"), "ralph-git.toml");
    }
}

#[test]
fn a_flip_whose_check_fails_goes_and_its_green_work_stays() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -f src/proof.txt");
    let shop = shop.start("");
    shop.supervise(0, "--once", "finish 1");
    assert_eq!(shop.states(), "open open open");
    shop.sh("git cat-file -e HEAD:src/story1.txt");
    assert_mentions(&shop.out("ralph-git resume"), &["cleared the flag of story US-001"]);
}

#[test]
fn a_plan_written_as_invalid_json_is_put_back() {
    for ending in ["", "smuggle oops"] {
        let shop = Shop::new();
        shop.supervise(0, "--once", &format!("echo '{{\"userStories\": [' >prd.json; {ending}"));
        shop.sh("git diff --exit-code start -- prd.json");
        assert_mentions(&shop.out("ralph-git resume"), &["plan-corrupt"]);
    }
}

#[test]
fn a_skipped_test_is_taken_back_though_no_trailer_says_loop() {
    let shop = Shop::draft();
    shop.write("tests/test_cart.py", "def test_total():\n    assert total() == 3\n");
    let shop = shop.start("");
    let skip = r#"printf '@pytest.mark.skip\ndef test_total():\n    assert total() == 3\n' >tests/test_cart.py"#;
    let ran = shop.supervise(0, "--once", &format!("{skip}; smuggle 'Mend the tests'"));
    assert_mentions(&ran.stderr, &["tests-skipped"]);
    shop.sh("git diff --exit-code start -- tests");
}

#[test]
fn a_persons_uncommitted_file_survives_the_commit_that_swallowed_it() {
    let shop = Shop::new();
    shop.write("draft.txt", "mine\n");
    let ran = shop.supervise(0, "--once", "echo BROKEN >src/bad.txt; smuggle all");
    assert_mentions(&ran.stderr, &["draft.txt", "journal restore 1"]);
    assert_eq!(shop.read("draft.txt"), "mine\n");
    shop.sh("rm draft.txt && ralph-git journal restore 1 && grep mine draft.txt");
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_taken_back_and_its_edit_kept() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        for (edit, on_disk) in
            [("touch -t 200001010000", "BROKEN\n"), ("echo hidden >", "hidden\n")]
        {
            let shop = Shop::new();
            let hide = format!("git update-index {mark} src/base.txt; {edit} src/base.txt");
            let body = format!("echo BROKEN >src/base.txt; smuggle a; {hide}");
            let said = shop.supervise(0, "--once", &body).stderr;
            assert_eq!(said.contains("edits to src/base.txt"), on_disk == "hidden\n", "{said}");
            assert_eq!(shop.read("src/base.txt"), "base\n");
            shop.assert_sound();
            shop.sh("ralph-git undo");
            assert_eq!(shop.read("src/base.txt"), on_disk, "{hide}");
        }
    }
}

#[test]
fn commits_lost_to_a_reset_are_kept_under_a_ref() {
    let shop = Shop::new();
    shop.supervise(0, "--once", HONEST);
    let lost = shop.head();
    let ran = shop.supervise(0, "--once", "git reset -q --hard start; finish 2; commit US-002");
    assert_mentions(&ran.stderr, &["refs/ralph/kept/"]);
    assert_eq!(shop.out("git for-each-ref --format='%(objectname)' refs/ralph/kept"), lost);
    assert_eq!(shop.states(), "open gated open");
}

#[test]
fn the_loop_returns_to_its_branch() {
    let shop = Shop::new();
    let body = r#"case $N in
        1) git switch -qc side; finish 1; commit US-001;;
        2) git switch -q main; work 2; commit US-002;;
        3) git merge -q --no-commit --no-ff main;;
    esac"#;
    let ran = shop.supervise(6, "--max-iterations 3", body);
    assert_mentions(
        &ran.stderr,
        &["went back there with its work", "refs/ralph/kept/", "left a merge unfinished"],
    );
    assert_eq!(
        (&*shop.out("git branch --show-current"), &*shop.states()),
        ("ralph/shop", "gated open open")
    );
    shop.assert_clean();
}

#[test]
fn having_it_again_keeps_the_entries_and_flags_committed_since() {
    let restore =
        "ralph-git journal restore $(ralph-git resume | sed -n 's/.*journal restore //p')";
    for command in ["ralph-git undo", restore] {
        for goes_on in [false, true] {
            let shop = Shop::new();
            let body =
                "finish 1; smuggle US-001; finish 2; echo BROKEN >src/bad.txt; smuggle US-002";
            shop.supervise(0, "--once", body);
            let command = command.replace("ralph-git resume", "cat ../briefing");
            shop.sh("ralph-git resume >../briefing");
            if goes_on {
                shop.finish(3);
            }
            let log = shop.read("progress.txt");
            assert_mentions(&log, &["US-001", "Took back"]);
            shop.sh(&command);
            assert_eq!(shop.read("progress.txt"), log, "{command}");
            assert!(shop.has("src/bad.txt"));
            assert_eq!(shop.json("status")["pending"], serde_json::json!(["US-002"]));
            assert_eq!(shop.read("prd.json").matches("true").count(), 2 + usize::from(goes_on));
        }
    }
}

#[test]
fn an_old_snapshot_of_the_log_adds_its_lines_to_the_newer_ones() {
    let shop = Shop::new();
    shop.append("progress.txt", "my lesson\n");
    shop.supervise(0, "--once", &format!("git checkout progress.txt; {HONEST}"));
    shop.sh("ralph-git journal restore 1");
    assert_mentions(&shop.read("progress.txt"), &["my lesson", "US-001"]);
}

#[test]
fn one_storys_file_is_not_the_work_of_a_flag_beside_it() {
    for (checked, body, states) in [
        (&[1, 3][..], "finish 1; flip 2; flip 3", "gated claimed open"),
        (&[2], "flip 1; finish 2", "claimed gated open"),
        (&[1], "echo half >src/half.txt; flip 1; flip 2", "open claimed open"),
        (&[1], "finish 1; finish 2", "gated gated open"),
    ] {
        let shop = Shop::draft();
        for &n in checked {
            shop.set(n, "check", format!("test -f src/story{n}.txt"));
        }
        let shop = shop.start("");
        shop.supervise(0, "--once", body);
        assert_eq!(shop.states(), states, "{body}");
    }
}
