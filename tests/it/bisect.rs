//! `bisect`.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

fn pile_up(shop: &Shop, name: &str, commits: usize) {
    shop.sh(&format!(
        "for n in $(seq {commits}); do echo $n >src/{name}; git add -A; {NO_HOOKS} commit -qm $n; done"
    ));
}

#[test]
fn a_gate_is_searched_in_a_logarithmic_number_of_runs() {
    let shop = Shop::new();
    pile_up(&shop, "early", 40);
    shop.write("src/a.txt", "BROKEN\n");
    let culprit = shop.forge("Break it", "");
    pile_up(&shop, "late", 23);
    shop.write("src/a.txt", "mended, not committed\n");
    let moves = shop.out("git reflog");

    let found = shop.json("bisect --gate test");
    assert_eq!(found["commit"], culprit);
    // The tip, the forged claim, the beginning, and then the halving of 64.
    assert!(shop.gate_runs() <= 3 + 6 && found["runs"] == shop.gate_runs(), "{found}");
    assert_eq!(shop.out("git reflog"), moves);
    assert_eq!(shop.read("src/a.txt"), "mended, not committed\n");
}

#[test]
fn the_search_goes_inside_a_merge_and_not_into_a_branch_from_before_the_story() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -e src/story1.txt && grep -q base src/base.txt");
    let shop = shop.start("");
    shop.sh("git switch -qc old");
    pile_up(&shop, "old", 9);
    shop.sh("git switch -q main");
    shop.finish(1);
    shop.sh("git switch -qc side");
    pile_up(&shop, "before", 2);
    shop.write("src/base.txt", "changed\n");
    shop.commit("Rework the foundations");
    pile_up(&shop, "after", 2);
    shop.sh("git switch -q main");
    shop.finish(2);
    shop.sh(&format!("{NO_HOOKS} merge -q old -m Old && {NO_HOOKS} merge -q side -m Side"));
    let said = shop.out("ralph-git bisect --story US-001");
    assert_mentions(
        &shop.steady(&said),
        &["broken by: <id> Rework the foundations", "git show <id>"],
    );
}

#[test]
fn it_says_when_there_is_nothing_to_find() {
    let shop = Shop::new();
    shop.finish(1);
    let said = shop.out("ralph-git bisect --gate test");
    insta::assert_snapshot!(shop.steady(&said), @"not broken: gate `test` passes at the tip, <id>");
    shop.write("../gate.sh", "echo no database; exit 1\n");
    insta::assert_snapshot!(shop.steady(&shop.exits(1, "ralph-git bisect --gate test").stdout), @r#"
    never passed: gate `test` fails at the tip and wherever else it was tried, in 2 runs
    at <id> it failed with exit code 1
      $ sh "$HOME/gate.sh"
      no database
    hint: if you know a commit where it passed, name it: --good REV
    "#);
}

#[test]
fn a_pass_is_looked_for_where_no_stamp_claims_one() {
    let shop = Shop::draft();
    shop.write("src/a.txt", "BROKEN\n");
    let shop = shop.start("");
    shop.write("src/a.txt", "mended\n");
    pile_up(&shop, "green", 8);
    shop.write("src/a.txt", "BROKEN again\n");
    let culprit = shop.commit_with(NO_HOOKS, "Break it");
    pile_up(&shop, "red", 5);
    assert_eq!(shop.json("bisect --gate test")["commit"], culprit);
    assert_eq!(shop.json("bisect --gate test --good HEAD~6")["commit"], culprit);
}

#[test]
fn bad_input_is_exit_2_with_a_hint() {
    let shop = Shop::new();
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
        assert_mentions(&shop.exits(2, &format!("ralph-git bisect {arguments}")).stderr, &[fact]);
    }
}
