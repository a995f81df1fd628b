//! The main refusals, word for word, so that a change of wording shows up in review.
//!
//! After such a change, run `INSTA_UPDATE=always cargo test --test it messages::` and read the diff
//! of `tests/it/snapshots`.

use insta::assert_snapshot;

use crate::test_repo::{IN_LOOP, NO_HOOKS, TITLES, TestRepo, plan};

/// What an agent reads when its commit of everything is refused.
#[track_caller]
fn refused_commit(repo: &TestRepo) -> String {
    repo.normalize(&repo.refused(&format!("git add -A && {IN_LOOP} commit -qm 'feat: US-001'")))
}

/// What a command says as it exits with `code`.
#[track_caller]
fn failure(repo: &TestRepo, code: i32, command: &str) -> String {
    repo.normalize(&repo.exits(code, command).all())
}

#[test]
fn a_gate_fails() {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_gate_times_out() {
    let gate = "[[gate]]\nname = 'slow'\nrun = 'sleep 100'\ntimeout = '100ms'\n";
    let repo = TestRepo::uncommitted().start(gate);
    repo.implement(1);
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_gate_changes_files() {
    let gate = "[[gate]]\nname = 'format'\nrun = 'echo formatted >src/base.txt'\n";
    let repo = TestRepo::uncommitted().start(gate);
    repo.implement(1);
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_ratchet_falls() {
    let repo = TestRepo::uncommitted().start(
        "[[gate]]\nname = 'coverage'\nrun = 'cat src/coverage'\n\
         metric = { pattern = '(\\d+)%', better = 'higher' }\n",
    );
    repo.write("src/coverage", "80%\n");
    repo.commit("Measure coverage");
    repo.write("src/coverage", "70%\n");
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_check_fails() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/cart.txt");
    let repo = repo.start("");
    repo.implement(1);
    repo.flip(1);
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_check_is_changed() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/cart.txt");
    let repo = repo.start("");
    repo.set(1, "check", "true");
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn the_configuration_is_weakened() {
    let repo = TestRepo::new();
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'true'\n");
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn a_protected_file_is_changed() {
    let repo = TestRepo::uncommitted().start("protect = ['src/base.txt']");
    repo.write("src/base.txt", "changed\n");
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn the_plan_does_not_parse() {
    let repo = TestRepo::new();
    repo.write("prd.json", &repo.read("prd.json").replacen("false", "false,", 1));
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn an_open_story_is_dropped() {
    let repo = TestRepo::new();
    repo.write_plan(&plan(&TITLES[..2]));
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn stories_are_marked_done_without_work() {
    let repo = TestRepo::new();
    repo.flip(1);
    repo.flip(2);
    assert_snapshot!(refused_commit(&repo));
}

#[test]
fn the_loop_is_halted() {
    let repo = TestRepo::new();
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'true'\n");
    repo.commit_with(NO_HOOKS, "Tidy");
    assert_snapshot!(repo.normalize(&repo.try_sh("ralph-git resume").stderr));
}

#[test]
fn verify_finds_a_commit_without_a_stamp() {
    let repo = TestRepo::new();
    repo.finish_with(NO_HOOKS, 1);
    assert_snapshot!(failure(&repo, 1, "ralph-git verify"));
}

#[test]
fn the_configuration_has_a_misspelt_key() {
    let repo = TestRepo::unconfigured();
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'true'\ntimout = '1m'\n");
    assert_snapshot!(failure(&repo, 2, "ralph-git install"));
}

#[test]
fn a_story_is_unknown() {
    assert_snapshot!(failure(&TestRepo::new(), 2, "ralph-git story done US-009"));
}

#[test]
fn there_is_no_repository() {
    assert_snapshot!(failure(&TestRepo::empty_folder(), 2, "ralph-git status"));
}
