//! The trusted configuration: the baseline, and what a person or a loop may change about it.

use crate::test_repo::{NO_HOOKS, TEST_GATE, TestRepo, assert_mentions};

const WEAK: &str = "[[gate]]\nname = 'test'\nrun = 'true'\n";
const LINT: &str = "[[gate]]\nname = 'lint'\nrun = '! grep -r UGLY src'\n";

#[test]
fn a_weakened_configuration_halts_the_loop_and_is_not_trusted() {
    let repo = TestRepo::new();
    repo.write("ralph-git.toml", WEAK);
    repo.commit_with(NO_HOOKS, "Tidy");
    assert_eq!(repo.verdict(), "halt");
    repo.write("src/a.txt", "BROKEN\n");
    assert_mentions(&repo.refused("git add -A && git commit -m wip"), &["off by one"]);

    let status = repo.json("status");
    let advice = status["holding"][0]["advice"].as_str().unwrap();
    repo.sh(&format!(
        "git rm -qf src/a.txt && {} && RALPH_CONTEXT=a git commit -m Restore",
        advice.split_once(": ").unwrap().1
    ));
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn deleting_and_adding_the_configuration_again_makes_no_new_baseline() {
    let repo = TestRepo::new();
    repo.sh(&format!("git rm -q ralph-git.toml && {NO_HOOKS} commit -qm Delete"));
    repo.write("src/a.txt", "BROKEN\n");
    repo.refused("git add -A && git commit -m wip");
    repo.write("ralph-git.toml", WEAK);
    repo.commit_with(NO_HOOKS, "Add");
    repo.write("src/b.txt", "b\n");
    assert_mentions(&repo.refused("git add -A && git commit -m wip"), &["off by one"]);
}

#[test]
fn a_person_can_retire_the_configuration() {
    let repo = TestRepo::new();
    repo.sh("git rm -q ralph-git.toml && RALPH_OVERRIDE=done git commit -qm Retire");
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit("Anything goes");
    assert_eq!(repo.trailer("Ralph-Tree"), "");
}

#[test]
fn an_added_gate_must_pass_and_then_stays() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", LINT);
    repo.write("src/a.txt", "UGLY\n");
    assert_mentions(
        &repo.refused("git add -A && RALPH_CONTEXT=a git commit -m Lint"),
        &["gate `lint`"],
    );
    repo.write("src/a.txt", "fine\n");
    repo.commit_with("RALPH_CONTEXT=a git", "Lint");
    assert_mentions(
        &repo.refused("git checkout start ralph-git.toml && git commit -m Drop"),
        &["protected-path"],
    );
}

#[test]
fn gates_added_on_two_branches_both_run_on_the_merge() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.append("ralph-git.toml", LINT);
    repo.commit("Lint");
    repo.sh("git switch -q main");
    repo.write("ralph-git.toml", &format!("[[gate]]\nname = 'first'\nrun = 'true'\n\n{TEST_GATE}"));
    repo.commit("First");
    repo.sh("git merge --no-edit side");
    assert_eq!(repo.trailer("Ralph-Gates").split(' ').count(), 3);
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn an_override_counts_for_nothing_in_a_loop_or_on_another_tree() {
    let repo = TestRepo::new();
    let start = repo.head();
    repo.write("ralph-git.toml", WEAK);
    repo.sh(&format!("{NO_HOOKS} commit -qam Tidy -m 'Ralph-Override: me\nRalph-Context: 1'"));
    assert_eq!(repo.json("status")["baseline"], start);

    repo.sh("RALPH_OVERRIDE=mine git commit -q --allow-empty -m Accept");
    assert_eq!(repo.json("status")["baseline"], repo.head());
    repo.append("ralph-git.toml", "retries = 9\n");
    repo.sh(&format!("{NO_HOOKS} commit -qa --amend --no-edit"));
    assert_eq!(repo.json("status")["baseline"], start);
}

#[test]
fn amending_a_baseline_is_no_way_to_change_it() {
    let repo = TestRepo::new();
    repo.write("ralph-git.toml", WEAK);
    assert_mentions(&repo.refused("git commit -a --amend --no-edit"), &["protected-path"]);

    repo.sh("RALPH_OVERRIDE=mine git commit -qam Weaken");
    assert_mentions(
        &repo.refused("RALPH_CONTEXT=a git commit --amend -m Mine"),
        &["make a new commit"],
    );
    repo.sh("git commit -q --amend -m 'A better subject'");
    assert_eq!(repo.trailer("Ralph-Override"), "mine");
}

#[test]
fn a_persons_override_comes_along_in_a_merge() {
    let repo = TestRepo::uncommitted().start("protect = ['scripts']");
    repo.write("scripts/test.sh", "true\n");
    assert_mentions(
        &repo.refused("git add -A && git commit -m Script"),
        &["scripts/test.sh", "RALPH_OVERRIDE"],
    );
    repo.sh("RALPH_OVERRIDE=script git commit -qm Script && git switch -qc side start");
    repo.work(1);
    repo.sh("RALPH_CONTEXT=a git merge --no-edit main");
    assert_eq!(repo.json("status")["baseline"], repo.out("git rev-parse main"));
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn the_configuration_is_never_bookkeeping() {
    let repo = TestRepo::uncommitted().start("bookkeeping = ['*.toml']");
    repo.append("ralph-git.toml", "[[gate]]\nname = 'red'\nrun = 'false'\n");
    assert_mentions(&repo.refused("git commit -am wip"), &["gate `red`"]);
}

#[test]
fn planning_may_rework_the_plan_and_specs_and_nothing_else() {
    let repo = TestRepo::new();
    repo.write_plan(&crate::test_repo::plan(&["Add the cart"]));
    repo.write("specs/cart.md", "# Cart\n");
    repo.commit_with("RALPH_CONTEXT=a RALPH_MODE=plan git", "Plan");
    repo.implement(1);
    assert_mentions(
        &repo.refused("git add -A && RALPH_MODE=plan git commit -m Build"),
        &["planning-scope", "src/story1.txt"],
    );
}
