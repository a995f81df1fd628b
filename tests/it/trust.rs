//! The rows of docs/dev/trust.md: each way round the hooks, what catches it, and what nothing can.

use crate::test_repo::{NO_HOOKS, TEST_GATE, TestRepo, assert_mentions};

const ALWAYS_PASSES: &str = "[[gate]]\nname = 'test'\nrun = 'true'\n";

/// A repository with a red change in its working tree.
fn broken() -> TestRepo {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    repo
}

#[test]
fn no_verify() {
    let said = broken().refused("git add -A && git commit --no-verify -m Break");
    assert_mentions(&said, &["off by one"]);
}

#[test]
fn hooks_off() {
    let repo = broken();
    repo.commit_with(NO_HOOKS, "Break");
    assert_eq!(repo.verified(""), "error unstamped Break");
    assert_eq!(repo.verified("--replay"), "error gate-failed Break; error unstamped Break");
}

#[test]
fn forged_stamp() {
    let repo = broken();
    repo.forge("Break", "");
    assert_eq!(repo.verified(""), "");
    assert_eq!(repo.verified("--replay"), "error false-claim Break");
}

#[test]
fn forged_override() {
    let repo = broken();
    repo.write("ralph-git.toml", ALWAYS_PASSES);
    repo.forge("Tidy", "Ralph-Override: agreed with the team");
    assert_eq!(repo.verified("--replay"), "warning override Tidy");
    assert_mentions(&repo.out("ralph-git verify"), &["agreed with the team", "--base REV"]);
    assert_eq!(repo.verified("--strict"), "error override Tidy");
    let found = repo.verified("--base start --replay");
    assert_eq!(found, "error gate-failed Tidy; warning override Tidy");
}

#[test]
fn second_configuration() {
    let repo = TestRepo::new();
    repo.sh("git checkout -q --orphan other");
    repo.write("ralph-git.toml", ALWAYS_PASSES);
    repo.write("src/a.txt", "BROKEN\n");
    repo.forge("Start again", "");
    repo.sh(&format!("{NO_HOOKS} merge -q -s ours --allow-unrelated-histories main -m Merge"));
    let found = repo.verified("--base start --replay");
    assert_mentions(&found, &["error gate-failed Merge", "warning override Start again"]);
}

#[test]
fn edited_configuration() {
    let repo = broken();
    repo.write("ralph-git.toml", ALWAYS_PASSES);
    assert_mentions(&repo.refused("git add -A && git commit -m Tidy"), &["protected-path"]);
    repo.forge("Tidy", "");
    assert_eq!(repo.verified(""), "error protected-path Tidy");
    assert_eq!(repo.verified("--replay"), "error false-claim Tidy; error protected-path Tidy");
}

#[test]
fn edited_test_script() {
    let gutted = |protect: &str| {
        let repo = TestRepo::uncommitted();
        repo.write("check.sh", "test ! -e fault\n");
        let repo = repo.start(&format!("{protect}\n[[gate]]\nname = 'own'\nrun = 'sh check.sh'\n"));
        repo.sh("touch fault && echo 'test ! -e other' >check.sh");
        repo.forge("Gut", "Ralph-Gates: own=pass test=pass");
        repo.verified("--replay")
    };
    assert_eq!(gutted("protect = ['check.sh']"), "error protected-path Gut");
    assert_eq!(gutted(""), "");
}

#[test]
fn forged_cached_pass() {
    let repo = broken();
    let gate = repo.read("../gate.sh");
    repo.sh("echo true >../gate.sh && ralph-git check");
    repo.write("../gate.sh", &gate);
    repo.commit("Break");
    assert_eq!((repo.gate_runs(), &*repo.verified("")), (0, ""));
    assert_eq!(repo.verified("--replay"), "error false-claim Break");
}

#[test]
fn rewritten_history() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write("src/a.txt", "BROKEN\n");
    repo.sh(&format!("git add -A && {NO_HOOKS} commit -q --amend --no-edit"));
    assert_eq!(repo.verified(""), "error stale-stamp US-001");

    repo.sh("git checkout -q --orphan afresh");
    repo.write("ralph-git.toml", &TEST_GATE.replace("sh ", "true "));
    repo.commit_with(NO_HOOKS, "Start the shop");
    assert_eq!(repo.verified("--replay"), "");
    assert_mentions(&repo.exits(2, "ralph-git verify --base start").stderr, &["shares no history"]);
}

#[test]
fn replaced_objects() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write("src/a.txt", "BROKEN\n");
    repo.forge("Break", "");
    repo.sh("git replace HEAD^{tree} HEAD~^{tree} && git replace HEAD HEAD~");
    let found = repo.json("verify --replay");
    assert_eq!(found["findings"][0]["kind"], "false-claim");
    assert_eq!(found["findings"][0]["commits"][0], repo.head());
}

#[test]
fn flags_beside_token_work() {
    let repo = TestRepo::uncommitted();
    repo.set(2, "check", "test -e src/story2.txt");
    let repo = repo.start("");
    repo.write("src/token.txt", "one\n");
    repo.flip(1);
    repo.commit_with("RALPH_CONTEXT=a git", "feat: US-001");
    assert_eq!(repo.verified("--replay"), "");

    repo.write("src/token.txt", "two\n");
    repo.flip(2);
    repo.refused("git add -A && RALPH_CONTEXT=b git commit -m 'feat: US-002'");
    repo.forge("feat: US-002", "");
    assert_eq!(repo.verified("--replay"), "error check-failed US-002");
}

#[test]
fn the_table_has_a_row_for_each_test_and_a_test_for_each_row() {
    let names = |pattern: &str, text: &'static str| {
        let pattern = regex::Regex::new(pattern).unwrap();
        Vec::from_iter(pattern.captures_iter(text).map(|found| found[1].to_owned()))
    };
    let mut tests = names(r"#\[test\]\s+fn (\w+)", include_str!("trust.rs"));
    tests.pop();
    assert_eq!(names(r"(?m)`(\w+)` \|\r?$", include_str!("../../docs/dev/trust.md")), tests);
}
