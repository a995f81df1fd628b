//! Who judges a commit: the baseline, and what a person or a loop may change about it.

use crate::shop::{NO_HOOKS, Shop, TEST_GATE, assert_mentions};

const WEAK: &str = "[[gate]]\nname = 'test'\nrun = 'true'\n";
const LINT: &str = "[[gate]]\nname = 'lint'\nrun = '! grep -r UGLY src'\n";

#[test]
fn a_weakened_configuration_halts_the_loop_and_judges_nothing() {
    let shop = Shop::new();
    shop.write("ralph-git.toml", WEAK);
    shop.commit_with(NO_HOOKS, "Tidy");
    assert_eq!(shop.verdict(), "halt");
    shop.write("src/a.txt", "BROKEN\n");
    assert_mentions(&shop.refused("git add -A && git commit -m wip"), &["off by one"]);

    let status = shop.json("status");
    let advice = status["holding"][0]["advice"].as_str().unwrap();
    shop.sh(&format!(
        "git rm -qf src/a.txt && {} && RALPH_CONTEXT=a git commit -m Restore",
        advice.split_once(": ").unwrap().1
    ));
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn deleting_and_adding_the_configuration_again_makes_no_new_baseline() {
    let shop = Shop::new();
    shop.sh(&format!("git rm -q ralph-git.toml && {NO_HOOKS} commit -qm Delete"));
    shop.write("src/a.txt", "BROKEN\n");
    shop.refused("git add -A && git commit -m wip");
    shop.write("ralph-git.toml", WEAK);
    shop.commit_with(NO_HOOKS, "Add");
    shop.write("src/b.txt", "b\n");
    assert_mentions(&shop.refused("git add -A && git commit -m wip"), &["off by one"]);
}

#[test]
fn a_person_can_retire_the_configuration() {
    let shop = Shop::new();
    shop.sh("git rm -q ralph-git.toml && RALPH_OVERRIDE=done git commit -qm Retire");
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit("Anything goes");
    assert_eq!(shop.trailer("Ralph-Tree"), "");
}

#[test]
fn an_added_gate_must_pass_and_then_stays() {
    let shop = Shop::new();
    shop.append("ralph-git.toml", LINT);
    shop.write("src/a.txt", "UGLY\n");
    assert_mentions(
        &shop.refused("git add -A && RALPH_CONTEXT=a git commit -m Lint"),
        &["gate `lint`"],
    );
    shop.write("src/a.txt", "fine\n");
    shop.commit_with("RALPH_CONTEXT=a git", "Lint");
    assert_mentions(
        &shop.refused("git checkout start ralph-git.toml && git commit -m Drop"),
        &["protected-path"],
    );
}

#[test]
fn gates_added_on_two_branches_both_judge_the_merge() {
    let shop = Shop::new();
    shop.sh("git switch -qc side");
    shop.append("ralph-git.toml", LINT);
    shop.commit("Lint");
    shop.sh("git switch -q main");
    shop.write("ralph-git.toml", &format!("[[gate]]\nname = 'first'\nrun = 'true'\n\n{TEST_GATE}"));
    shop.commit("First");
    shop.sh("git merge --no-edit side");
    assert_eq!(shop.trailer("Ralph-Gates").split(' ').count(), 3);
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn an_override_counts_for_nothing_in_a_loop_or_on_another_tree() {
    let shop = Shop::new();
    let start = shop.head();
    shop.write("ralph-git.toml", WEAK);
    shop.sh(&format!("{NO_HOOKS} commit -qam Tidy -m 'Ralph-Override: me\nRalph-Context: 1'"));
    assert_eq!(shop.json("status")["baseline"], start);

    shop.sh("RALPH_OVERRIDE=mine git commit -q --allow-empty -m Accept");
    assert_eq!(shop.json("status")["baseline"], shop.head());
    shop.append("ralph-git.toml", "retries = 9\n");
    shop.sh(&format!("{NO_HOOKS} commit -qa --amend --no-edit"));
    assert_eq!(shop.json("status")["baseline"], start);
}

#[test]
fn amending_a_baseline_is_no_way_to_change_it() {
    let shop = Shop::new();
    shop.write("ralph-git.toml", WEAK);
    assert_mentions(&shop.refused("git commit -a --amend --no-edit"), &["protected-path"]);

    shop.sh("RALPH_OVERRIDE=mine git commit -qam Weaken");
    assert_mentions(
        &shop.refused("RALPH_CONTEXT=a git commit --amend -m Mine"),
        &["make a new commit"],
    );
    shop.sh("git commit -q --amend -m 'A better subject'");
    assert_eq!(shop.trailer("Ralph-Override"), "mine");
}

#[test]
fn a_persons_override_comes_along_in_a_merge() {
    let shop = Shop::draft().start("protect = ['scripts']");
    shop.write("scripts/test.sh", "true\n");
    assert_mentions(
        &shop.refused("git add -A && git commit -m Script"),
        &["scripts/test.sh", "RALPH_OVERRIDE"],
    );
    shop.sh("RALPH_OVERRIDE=script git commit -qm Script && git switch -qc side start");
    shop.work(1);
    shop.sh("RALPH_CONTEXT=a git merge --no-edit main");
    assert_eq!(shop.json("status")["baseline"], shop.out("git rev-parse main"));
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn the_configuration_is_never_bookkeeping() {
    let shop = Shop::draft().start("bookkeeping = ['*.toml']");
    shop.append("ralph-git.toml", "[[gate]]\nname = 'red'\nrun = 'false'\n");
    assert_mentions(&shop.refused("git commit -am wip"), &["gate `red`"]);
}

#[test]
fn planning_may_rework_the_plan_and_specs_and_nothing_else() {
    let shop = Shop::new();
    shop.write_plan(&crate::shop::plan(&["Add the cart"]));
    shop.write("specs/cart.md", "# Cart\n");
    shop.commit_with("RALPH_CONTEXT=a RALPH_MODE=plan git", "Plan");
    shop.implement(1);
    assert_mentions(
        &shop.refused("git add -A && RALPH_MODE=plan git commit -m Build"),
        &["planning-scope", "src/story1.txt"],
    );
}
