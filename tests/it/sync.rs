//! `sync`.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

#[test]
fn it_commits_flags_and_log_lines_and_no_other_work() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.flip(1);
    repo.set(3, "title", "Apply discount codes, still being reworded");
    repo.append("progress.txt", "Lesson: round last\n");
    repo.write("src/staged.txt", "BROKEN\n");
    repo.sh("git add src/staged.txt");
    assert_mentions(&repo.exits(1, "ralph-git sync --check").stdout, &["US-001", "progress.txt"]);

    repo.sh("ralph-git sync && ralph-git sync --check");
    repo.assert_stamped();
    assert_eq!(repo.states(), "gated open open");
    assert_mentions(
        &repo.out("git show HEAD:progress.txt"),
        &["round last", "US-001 - Add the cart"],
    );
    assert_eq!(repo.sh("git status --porcelain").stdout, " M prd.json\nA  src/staged.txt\n");
    assert_eq!(repo.out("git diff --numstat"), "1\t1\tprd.json");
}

#[test]
fn a_refused_flag_stays_uncommitted_and_does_not_hold_up_the_others() {
    let repo = TestRepo::uncommitted();
    repo.set(2, "check", "false");
    let repo = repo.start("");
    repo.work(1);
    repo.flip(1);
    repo.flip(2);
    repo.set(2, "check", "true");
    assert_mentions(&repo.exits(1, "ralph-git sync").stderr, &["check of story US-002"]);
    assert_eq!(
        (repo.states(), &repo.json("status")["pending"][0]),
        ("gated open open".into(), &"US-002".into())
    );
    repo.refused("ralph-git sync");
}

#[test]
fn a_flag_does_not_get_ahead_of_its_refused_work() {
    let repo = TestRepo::new();
    repo.write("src/story1.txt", "BROKEN\n");
    repo.flip(1);
    repo.refused("git add -A && git commit -m 'feat: US-001'");
    assert_mentions(
        &repo.refused("ralph-git sync"),
        &["its work is not committed", "src/story1.txt"],
    );
    assert_eq!(repo.json("resume --sync")["next"], "US-001");
}

#[test]
fn a_stamping_commit_may_be_empty_and_red_work_gets_none() {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    assert_mentions(&repo.refused("ralph-git sync"), &["off by one"]);
    repo.refused("RALPH_SKIP=all ralph-git sync");
    repo.write("src/a.txt", "fine\n");
    repo.commit_with(NO_HOOKS, "Mend it");
    repo.sh("ralph-git sync && git diff --quiet HEAD~");
    repo.assert_stamped();
    assert_eq!(repo.out("ralph-git sync"), "Everything is in sync.");
}

#[test]
fn nothing_is_due_from_before_the_baseline_or_while_no_gate_is_active() {
    let repo = TestRepo::unconfigured();
    repo.finish(1);
    assert_mentions(&repo.exits(2, "ralph-git sync").stderr, &["ralph-git install"]);
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'false'\nwhen = 'Makefile'\n");
    repo.commit("Configure");
    repo.work(2);
    repo.sh("ralph-git sync --check");
    assert_mentions(&repo.out("ralph-git resume"), &["No gate is active"]);
}

#[test]
fn accepting_runs_the_gates_that_it_accepts() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'test -e \"$HOME/up\"'\n");
    repo.commit_with(NO_HOOKS, "Edit on the host");
    repo.sh("ralph-git sync");
    assert_eq!(repo.verdict(), "halt");
    repo.refused("ralph-git sync --accept mine");
    repo.sh("touch ../up && ralph-git sync --accept mine");
    assert_eq!([repo.trailer("Ralph-Override"), repo.verdict()], ["mine", "continue"]);
    repo.refused("RALPH_CONTEXT=a ralph-git undo");
    repo.sh("ralph-git undo");
    assert_eq!(repo.verdict(), "halt");
}

#[test]
fn annotate_writes_each_hash_once() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("IMPLEMENTATION_PLAN.md", "- [ ] Add the cart\n- [ ] Show a total\n");
    let repo = repo.start("");
    repo.implement(1);
    repo.sh("ralph-git story done 1");
    let commit = repo.commit("Add the cart");
    repo.sh("ralph-git sync --annotate");
    assert_mentions(repo.read("IMPLEMENTATION_PLAN.md").lines().next().unwrap(), &[&commit[..10]]);
    assert_eq!(
        [repo.out("ralph-git sync --annotate"), repo.states()],
        ["Everything is in sync.", "gated open"]
    );
    repo.assert_clean();
}

#[test]
fn a_working_plan_that_is_broken_or_cut_is_not_passed_over() {
    let repo = TestRepo::new();
    repo.set(2, "passes", "cancelled");
    assert_mentions(
        &repo.refused("ralph-git sync"),
        &["US-002 is cancelled", "story block US-002"],
    );
    repo.append("prd.json", ",");
    assert_mentions(&repo.refused("ralph-git sync"), &["does not parse", "prd.json:"]);
    assert_mentions(&repo.out("ralph-git resume"), &["The working plan does not parse"]);
}

#[test]
fn an_overwritten_log_gives_its_new_lines_and_erases_none() {
    let repo = TestRepo::new();
    repo.sh(
        "seq -f 'lesson %g' 20 >>progress.txt && git commit -qam Learn && echo new >progress.txt",
    );
    repo.sh("ralph-git sync && ralph-git sync --check");
    assert!(repo.out("git show HEAD:progress.txt").ends_with("lesson 20\n\nnew"));
    assert_eq!(repo.read("progress.txt"), "new\n");
}

#[test]
fn a_flag_is_not_committed_without_the_code_or_the_check_beside_it() {
    let cases: [fn(&TestRepo); 3] = [
        // The commit before names no story, and is not this one's work.
        |repo| {
            repo.write("README.md", "A shop\n");
            repo.commit("Explain the shop");
            repo.write("src/cart.py", "total = 1\n");
        },
        |repo| {
            repo.work(1);
            repo.write("src/rest.txt", "BROKEN\n");
            repo.flip(1);
            repo.refused("git add -A && git commit -qm US-001");
        },
        |repo| {
            repo.work(1);
            repo.set(1, "check", "false");
        },
    ];
    for prepare in cases {
        let repo = TestRepo::new();
        prepare(&repo);
        repo.flip(1);
        assert_mentions(&repo.refused("ralph-git sync"), &["US-001 is marked done, but"]);
    }
}
