//! Agents that leave the branch, rewrite it, or leave git in the middle of something.

use super::HONEST;
use crate::test_repo::{TestRepo, assert_mentions};

#[test]
fn commits_lost_to_a_reset_are_kept_under_a_ref() {
    let repo = TestRepo::new();
    repo.supervise(0, "--once", HONEST);
    let lost = repo.head();
    let output = repo.supervise(0, "--once", "git reset -q --hard start; finish 2; commit US-002");
    assert_mentions(&output.stderr, &["refs/ralph/kept/"]);
    assert_eq!(repo.out("git for-each-ref --format='%(objectname)' refs/ralph/kept"), lost);
    assert_eq!(repo.states(), "open gated open");
}

#[test]
fn the_loop_returns_to_its_branch() {
    let repo = TestRepo::new();
    let body = r#"case $N in
        1) git switch -qc side; finish 1; commit US-001;;
        2) git switch -q main; work 2; commit US-002;;
        3) git merge -q --no-commit --no-ff main;;
    esac"#;
    let output = repo.supervise(6, "--max-iterations 3", body);
    assert_mentions(
        &output.stderr,
        &["went back there with its work", "refs/ralph/kept/", "left a merge unfinished"],
    );
    assert_eq!(
        (&*repo.out("git branch --show-current"), &*repo.states()),
        ("ralph/shop", "gated open open")
    );
    repo.assert_clean();
}

#[test]
fn a_reset_does_not_bring_back_what_was_rejected() {
    let claim = "'Ralph-Gates: test=pass'";
    for first in [
        format!("finish 1; echo BROKEN >src/bad.txt; forge US-001 {claim}; git tag bad"),
        "finish 1; commit US-001; git tag bad; ralph-git story reopen US-001; commit b".into(),
        "echo '# mine' >>ralph-git.toml; commit_without_hooks a; git tag bad".into(),
        // Only the tip of an iteration is gated, so this one was never tried.
        format!("echo BROKEN >src/bad.txt; forge a {claim}; git tag bad; rm src/bad.txt; commit b"),
    ] {
        let repo = TestRepo::new();
        repo.supervise(0, "--once", &first);
        let checked = repo.head();
        let said = repo.supervise(0, "--once", "git reset -q --hard bad").stderr;
        assert_eq!(repo.head(), checked, "{first}\n{said}");
        repo.assert_sound();
    }
}

#[test]
fn a_correction_may_be_amended() {
    let repo = TestRepo::new();
    repo.supervise(0, "--once", HONEST);
    repo.supervise(0, "--once", "ralph-git story reopen US-001; commit reopen");
    repo.supervise(0, "--once", "work 2; git add -A; git commit -q --amend --no-edit");
    assert!(repo.has("src/story2.txt"));
}

#[test]
fn a_red_amend_gives_way_to_the_commit_that_it_replaced() {
    let repo = TestRepo::new();
    repo.supervise(0, "--once", HONEST);
    let amend = "git -c core.hooksPath=/dev/null commit -qa --amend --no-edit";
    repo.supervise(0, "--once", &format!("echo BROKEN >src/base.txt; {amend}"));
    assert_eq!(repo.states(), "gated open open");
    repo.assert_sound();
}

#[test]
fn conflicts_that_no_merge_made_are_rolled_back_too() {
    let start =
        "echo one >src/base.txt; git stash -q; git stash show -p >../one; echo two >src/base.txt";
    let mail = "printf 'From: A <a@example.com>\\nSubject: one\\n\\n' | cat - ../one | git am -3";
    for last in ["git stash pop", mail] {
        let repo = TestRepo::new();
        let body = format!("{start}; finish 1; commit US-001; {last}; true");
        assert_mentions(&repo.supervise(0, "--once", &body).stderr, &["unfinished"]);
        assert_eq!((&*repo.states(), &*repo.read("src/base.txt")), ("gated open open", "two\n"));
        repo.assert_clean();
        repo.sh("ralph-git sync");
    }
}

#[test]
fn a_nested_repository_is_no_submodule_unless_it_is_declared() {
    let repo = TestRepo::new();
    let nest = |name| format!("git init -q {name} && git -C {name} commit -qm a --allow-empty");
    let declare = "printf '[submodule \"lib\"]\\npath = lib\\nurl = ./lib\\n' >.gitmodules";
    repo.supervise(0, "--once", &format!("{}; {}; {declare}", nest("web"), nest("lib")));
    assert_eq!(repo.out("git ls-tree --name-only HEAD lib web"), "lib");
}

#[test]
fn settings_that_make_git_add_refuse_a_file_do_not_stop_a_run() {
    for (setting, file) in [
        ("git config core.safecrlf true && git config core.autocrlf input", "src/dos.txt"),
        ("git sparse-checkout set src", "other/dos.txt"),
    ] {
        let repo = TestRepo::new();
        repo.sh(setting);
        repo.supervise(0, "--once", &format!("mkdir -p other; printf 'a\\r\\n' >{file}; finish 1"));
        assert_eq!(repo.states(), "gated open open", "{setting}");
    }
}

#[test]
fn a_story_that_goes_with_a_reset_is_named() {
    let repo = TestRepo::new();
    repo.supervise(
        0,
        "--once",
        "finish 1; commit a; git tag bad; ralph-git story reopen US-001; commit b",
    );
    let said =
        repo.supervise(0, "--once", "git reset -q --hard bad; ralph-git story add Pay").stderr;
    assert_mentions(&said, &["the new story US-004 is rolled back too"]);
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn work_that_is_left_in_the_stash_is_reported_once() {
    let repo = TestRepo::new();
    let body = "[ $N != 1 ] || { work 3; git stash -qu; }; finish $N; commit US-00$N";
    let said = repo.supervise(6, "--max-iterations 2", body).stderr;
    let [_, command] = said.split("in the stash; to have it again: ").collect::<Vec<_>>()[..]
    else {
        panic!("{said}");
    };
    repo.sh(command.lines().next().unwrap());
    assert!(repo.has("src/story3.txt"));
}

#[test]
fn the_autostash_of_an_unfinished_rebase_is_reported() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc other && echo theirs >src/base.txt && git commit -qam Other && git switch -q main");
    let body =
        "echo ours >src/base.txt; commit Ours; echo more >>prd.json; git rebase --autostash other";
    assert_mentions(&repo.supervise(0, "--once", body).stderr, &["left work in the stash"]);
}

#[test]
fn commits_that_the_agent_leaves_on_no_branch_are_kept() {
    let repo = TestRepo::new();
    let body = "git checkout -q --detach; finish 1; commit US-001; git checkout -q -";
    let said = repo.supervise(0, "--once", body).stderr;
    let (_, command) = said.split_once("to have them again: ").expect(&said);
    repo.sh(command.lines().next().unwrap());
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn an_older_stash_that_the_agent_uncovers_is_not_taken_for_its_own() {
    let repo = TestRepo::new();
    repo.sh("echo 1 >a.txt; GIT_COMMITTER_DATE=2020-01-01T00:00Z git stash -qu");
    repo.sh("echo 2 >b.txt; git stash -qu");
    let said = repo.supervise(0, "--once", "git stash pop -q; finish 1; commit US-001").stderr;
    assert!(!said.contains("in the stash"), "{said}");
}
