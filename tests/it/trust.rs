//! The rows of docs/trust.md: each way round the hooks, what catches it, and what nothing can.

use crate::shop::{NO_HOOKS, Shop, TEST_GATE, assert_mentions};

const TOOTHLESS: &str = "[[gate]]\nname = 'test'\nrun = 'true'\n";

/// A shop with a red change in its working tree.
fn broken() -> Shop {
    let shop = Shop::new();
    shop.write("src/a.txt", "BROKEN\n");
    shop
}

#[test]
fn no_verify() {
    let said = broken().refused("git add -A && git commit --no-verify -m Break");
    assert_mentions(&said, &["off by one"]);
}

#[test]
fn hooks_off() {
    let shop = broken();
    shop.commit_with(NO_HOOKS, "Break");
    assert_eq!(shop.verified(""), "error unstamped Break");
    assert_eq!(shop.verified("--replay"), "error gate-failed Break; error unstamped Break");
}

#[test]
fn forged_stamp() {
    let shop = broken();
    shop.forge("Break", "");
    assert_eq!(shop.verified(""), "");
    assert_eq!(shop.verified("--replay"), "error false-claim Break");
}

#[test]
fn forged_override() {
    let shop = broken();
    shop.write("ralph-git.toml", TOOTHLESS);
    shop.forge("Tidy", "Ralph-Override: agreed with the team");
    assert_eq!(shop.verified("--replay"), "warning override Tidy");
    assert_mentions(&shop.out("ralph-git verify"), &["agreed with the team", "--base REV"]);
    assert_eq!(shop.verified("--strict"), "error override Tidy");
    let found = shop.verified("--base start --replay");
    assert_eq!(found, "error gate-failed Tidy; warning override Tidy");
}

#[test]
fn second_configuration() {
    let shop = Shop::new();
    shop.sh("git checkout -q --orphan other");
    shop.write("ralph-git.toml", TOOTHLESS);
    shop.write("src/a.txt", "BROKEN\n");
    shop.forge("Start again", "");
    shop.sh(&format!("{NO_HOOKS} merge -q -s ours --allow-unrelated-histories main -m Merge"));
    let found = shop.verified("--base start --replay");
    assert_mentions(&found, &["error gate-failed Merge", "warning override Start again"]);
}

#[test]
fn edited_configuration() {
    let shop = broken();
    shop.write("ralph-git.toml", TOOTHLESS);
    assert_mentions(&shop.refused("git add -A && git commit -m Tidy"), &["protected-path"]);
    shop.forge("Tidy", "");
    assert_eq!(shop.verified(""), "error protected-path Tidy");
    assert_eq!(shop.verified("--replay"), "error false-claim Tidy; error protected-path Tidy");
}

#[test]
fn edited_test_script() {
    let gutted = |protect: &str| {
        let shop = Shop::draft();
        shop.write("check.sh", "test ! -e fault\n");
        let shop = shop.start(&format!("{protect}\n[[gate]]\nname = 'own'\nrun = 'sh check.sh'\n"));
        shop.sh("touch fault && echo 'test ! -e other' >check.sh");
        shop.forge("Gut", "Ralph-Gates: own=pass test=pass");
        shop.verified("--replay")
    };
    assert_eq!(gutted("protect = ['check.sh']"), "error protected-path Gut");
    assert_eq!(gutted(""), "");
}

#[test]
fn forged_receipt() {
    let shop = broken();
    let gate = shop.read("../gate.sh");
    shop.sh("echo true >../gate.sh && ralph-git check");
    shop.write("../gate.sh", &gate);
    shop.commit("Break");
    assert_eq!((shop.gate_runs(), &*shop.verified("")), (0, ""));
    assert_eq!(shop.verified("--replay"), "error false-claim Break");
}

#[test]
fn rewritten_history() {
    let shop = Shop::new();
    shop.finish(1);
    shop.write("src/a.txt", "BROKEN\n");
    shop.sh(&format!("git add -A && {NO_HOOKS} commit -q --amend --no-edit"));
    assert_eq!(shop.verified(""), "error stale-stamp US-001");

    shop.sh("git checkout -q --orphan afresh");
    shop.write("ralph-git.toml", &TEST_GATE.replace("sh ", "true "));
    shop.commit_with(NO_HOOKS, "Start the shop");
    assert_eq!(shop.verified("--replay"), "");
    assert_mentions(&shop.exits(2, "ralph-git verify --base start").stderr, &["shares no history"]);
}

#[test]
fn replaced_objects() {
    let shop = Shop::new();
    shop.finish(1);
    shop.write("src/a.txt", "BROKEN\n");
    shop.forge("Break", "");
    shop.sh("git replace HEAD^{tree} HEAD~^{tree} && git replace HEAD HEAD~");
    let found = shop.json("verify --replay");
    assert_eq!(found["findings"][0]["kind"], "false-claim");
    assert_eq!(found["findings"][0]["commits"][0], shop.head());
}

#[test]
fn flags_beside_token_work() {
    let shop = Shop::draft();
    shop.set(2, "check", "test -e src/story2.txt");
    let shop = shop.start("");
    shop.write("src/token.txt", "one\n");
    shop.flip(1);
    shop.commit_with("RALPH_CONTEXT=a git", "feat: US-001");
    assert_eq!(shop.verified("--replay"), "");

    shop.write("src/token.txt", "two\n");
    shop.flip(2);
    shop.refused("git add -A && RALPH_CONTEXT=b git commit -m 'feat: US-002'");
    shop.forge("feat: US-002", "");
    assert_eq!(shop.verified("--replay"), "error check-failed US-002");
}

#[test]
fn the_table_has_a_row_for_each_test_and_a_test_for_each_row() {
    let names = |pattern: &str, text: &'static str| {
        let pattern = regex::Regex::new(pattern).unwrap();
        Vec::from_iter(pattern.captures_iter(text).map(|found| found[1].to_owned()))
    };
    let mut tests = names(r"#\[test\]\s+fn (\w+)", include_str!("trust.rs"));
    tests.pop();
    assert_eq!(names(r"(?m)`(\w+)` \|\r?$", include_str!("../../docs/trust.md")), tests);
}
