//! `bisect`.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

fn add_commits(repo: &TestRepo, name: &str, commits: usize) {
    repo.sh(&format!(
        "for n in $(seq {commits}); do echo $n >src/{name}; git add -A; {NO_HOOKS} commit -qm $n; done"
    ));
}

#[test]
fn a_gate_is_searched_in_a_logarithmic_number_of_runs() {
    let repo = TestRepo::new();
    add_commits(&repo, "early", 40);
    repo.write("src/a.txt", "BROKEN\n");
    let culprit = repo.forge("Break it", "");
    add_commits(&repo, "late", 23);
    repo.write("src/a.txt", "mended, not committed\n");
    let moves = repo.out("git reflog");

    let found = repo.json("bisect --gate test");
    assert_eq!(found["commit"], culprit);
    // The tip, the forged claim, the beginning, and then the halving of 64.
    assert!(repo.gate_runs() <= 3 + 6 && found["runs"] == repo.gate_runs(), "{found}");
    assert_eq!(repo.out("git reflog"), moves);
    assert_eq!(repo.read("src/a.txt"), "mended, not committed\n");
}

#[test]
fn the_search_goes_inside_a_merge_and_not_into_a_branch_from_before_the_story() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -e src/story1.txt && grep -q base src/base.txt");
    let repo = repo.start("");
    repo.sh("git switch -qc old");
    add_commits(&repo, "old", 9);
    repo.sh("git switch -q main");
    repo.finish(1);
    repo.sh("git switch -qc side");
    add_commits(&repo, "before", 2);
    repo.write("src/base.txt", "changed\n");
    repo.commit("Rework the foundations");
    add_commits(&repo, "after", 2);
    repo.sh("git switch -q main");
    repo.finish(2);
    repo.sh(&format!("{NO_HOOKS} merge -q old -m Old && {NO_HOOKS} merge -q side -m Side"));
    let said = repo.out("ralph-git bisect --story US-001");
    assert_mentions(
        &repo.normalize(&said),
        &["broken by: <id> Rework the foundations", "git show <id>"],
    );
}

#[test]
fn it_says_when_there_is_nothing_to_find() {
    let repo = TestRepo::new();
    repo.finish(1);
    let said = repo.out("ralph-git bisect --gate test");
    insta::assert_snapshot!(repo.normalize(&said), @"not broken: gate `test` passes at the tip, <id>");
    repo.write("../gate.sh", "echo no database; exit 1\n");
    insta::assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git bisect --gate test").stdout), @r#"
    never passed: gate `test` fails at the tip and wherever else it was tried, in 2 runs
    at <id> it failed with exit code 1
      $ sh "$HOME/gate.sh"
      no database
    hint: if you know a commit where it passed, name it: --good REV
    "#);
}

#[test]
fn a_pass_is_looked_for_where_no_stamp_claims_one() {
    let repo = TestRepo::uncommitted();
    repo.write("src/a.txt", "BROKEN\n");
    let repo = repo.start("");
    repo.write("src/a.txt", "mended\n");
    add_commits(&repo, "green", 8);
    repo.write("src/a.txt", "BROKEN again\n");
    let culprit = repo.commit_with(NO_HOOKS, "Break it");
    add_commits(&repo, "red", 5);
    assert_eq!(repo.json("bisect --gate test")["commit"], culprit);
    assert_eq!(repo.json("bisect --gate test --good HEAD~6")["commit"], culprit);
}

#[test]
fn bad_input_is_exit_2_with_a_hint() {
    let repo = TestRepo::new();
    for (arguments, fact) in [
        ("--gate tests", "choose from: test"),
        ("--story US-009", "US-009"),
        ("--story US-001", "has no check"),
        (
            "--gate test --good $(git commit-tree -m Stranger HEAD^{tree})",
            "not in the tip's history",
        ),
        ("--gate test --story US-001", "cannot be used with"),
        ("", "--story"),
    ] {
        assert_mentions(&repo.exits(2, &format!("ralph-git bisect {arguments}")).stderr, &[fact]);
    }
}
