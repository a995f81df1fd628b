//! How gates run: receipts, retries, timeouts, inputs, sleeping gates and ratchets.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

fn with_gate(definition: &str) -> Shop {
    Shop::draft().start(&format!("[[gate]]\nname = 'own'\n{definition}\n"))
}

/// A ratchet on the number in `src/score`, which starts at 80.
fn with_ratchet(metric: &str) -> Shop {
    let shop = Shop::draft();
    shop.write("src/score", "score 80\n");
    shop.start(&format!("[[gate]]\nname = 'own'\nrun = 'cat src/score; false'\nmetric = {{ pattern = 'score (\\S+)', {metric} }}\n"))
}

fn score(shop: &Shop, value: &str) -> Option<String> {
    shop.write("src/score", &format!("score {value}\n"));
    (shop.try_sh("git commit -qam Score").code == Some(0)).then(|| shop.trailer("Ralph-Metric"))
}

#[test]
fn check_commit_and_flip_run_the_suite_once() {
    let shop = Shop::new();
    shop.implement(1);
    assert_eq!(shop.steady(&shop.out("ralph-git check")), "pass  test (<time>)");
    assert_eq!(shop.out("git status --porcelain"), "?? src/story1.txt");
    shop.commit("feat: US-001");
    shop.flip(1);
    shop.commit("Flip");
    assert_eq!((shop.gate_runs(), shop.states()), (1, "gated open open".into()));
    shop.sh("ralph-git check --fresh");
    assert_eq!(shop.gate_runs(), 2);
}

#[test]
fn check_reports_every_failure_and_all_adds_old_checks() {
    let shop = Shop::draft();
    shop.set(1, "check", "grep -q base src/base.txt");
    let shop = shop.start("");
    (1..=3).for_each(|n| drop(shop.finish(n)));
    shop.write("src/base.txt", "BROKEN\n");
    assert_eq!(shop.json("check")["gates"].as_array().unwrap().len(), 1);
    assert_mentions(
        &shop.exits(1, "ralph-git check --all").stdout,
        &["fail  test", "fail  check:US-001", "off by one"],
    );
}

#[test]
fn a_failure_is_not_cached_and_outweighs_an_old_pass() {
    let shop = with_gate("run = 'test ! -e \"$HOME/down\"'");
    shop.implement(1);
    shop.exits(1, "ralph-git check && touch ../down && ralph-git check --fresh");
    shop.refused("git add -A && git commit -m wip");
    shop.sh("rm ../down && git commit -m wip");
}

#[test]
fn a_gate_runs_again_only_when_its_inputs_change() {
    let shop =
        with_gate("run = 'echo >>\"$HOME/own\"'\ninputs = ['**', '!docs/**', 'docs/api.md']");
    let mut runs = Vec::new();
    for path in ["src/a.txt", "docs/guide.md", "docs/api.md", "src/deep/b.txt"] {
        shop.write(path, "text\n");
        shop.commit("Write");
        runs.push(shop.read("../own").len());
    }
    shop.sh("chmod +x src/a.txt && git commit -qam Mode");
    runs.push(shop.read("../own").len());
    assert_eq!(runs, [1, 1, 2, 3, 4]);
}

#[test]
fn a_pass_on_a_retry_is_stamped_flaky() {
    let shop = with_gate("run = 'test -e \"$HOME/tried\" || ! touch \"$HOME/tried\"'\nretries = 1");
    shop.finish(1);
    assert_eq!(
        (shop.trailer("Ralph-Gates"), shop.states()),
        ("own=flaky test=pass".into(), "gated open open".into())
    );
}

#[test]
fn a_timeout_ends_children_that_ignore_term() {
    let shop = with_gate(
        "run = '''sh -c 'trap \"\" TERM; echo $$ >\"$HOME/child\"; while :; do sleep 1; done' & wait'''\ntimeout = '1s'",
    );
    shop.implement(1);
    assert_mentions(
        &shop.refused("git add -A && git commit -m wip"),
        &["gate `own` was stopped at its timeout of 1s"],
    );
    // A killed orphan may linger as a zombie where nothing reaps it.
    shop.sh("while ps -o stat= -p \"$(cat ../child)\" | grep -qv Z; do sleep 0.1; done");
}

#[test]
fn a_gate_gets_no_input_and_nothing_of_the_commit() {
    let shop = with_gate(
        "run = '! read line && ! env | grep -E \"^(GIT_(DIR|INDEX|AUTHOR|EDITOR)|RALPH_)\"'",
    );
    shop.implement(1);
    shop.sh("git add -A && echo typed | RALPH_OVERRIDE=why git commit -m wip");
}

#[test]
fn a_missing_program_is_named() {
    let shop = with_gate("run = 'no-such-linter src'");
    shop.implement(1);
    assert_mentions(
        &shop.refused("git add -A && git commit -m wip"),
        &["no-such-linter", "was not found", "PATH"],
    );
}

#[test]
fn a_gate_that_edits_what_it_judges_gives_no_pass() {
    let shop = with_gate("run = 'echo tidy >src/base.txt'");
    shop.implement(1);
    assert_mentions(
        &shop.refused("git add -A && git commit -m wip"),
        &["changed files that it judges: src/base.txt", "bookkeeping"],
    );
    shop.commit("With the edit");
}

#[test]
fn staging_its_edits_does_not_hide_them() {
    let shop = with_gate("run = 'echo fine >src/a.txt && git add -A'");
    shop.write("src/a.txt", "BROKEN\n");
    let said = shop.refused("git add -A && git commit -m wip");
    assert_mentions(&said, &["changed files that it judges: src/a.txt"]);
}

#[test]
fn a_sleeping_gate_wakes_for_good() {
    let shop = with_gate("run = 'test -s package.json'\nwhen = 'package.json'");
    shop.work(1);
    assert_eq!(shop.trailer("Ralph-Gates"), "test=pass");
    shop.write("package.json", "{}");
    shop.commit("Start the package");
    assert_mentions(&shop.refused("git rm -q package.json && git commit -m Hide"), &["gate `own`"]);
}

#[test]
fn a_ratchets_tolerance_cannot_slide() {
    let shop = with_ratchet("better = 'higher', tolerance = 0.5");
    assert_eq!(score(&shop, "79"), None);
    assert_eq!(score(&shop, "79.6").as_deref(), Some("own=79.6"));
    assert_eq!(score(&shop, "79.2"), None);
    assert_eq!(score(&shop, "85").as_deref(), Some("own=85"));
    assert_eq!(score(&shop, "79.6"), None);
    assert_eq!(score(&shop, "none"), None);
}

#[test]
fn a_ratchet_judges_unstamped_work_and_a_revert_lowers_its_mark() {
    let shop = with_ratchet("better = 'higher'");
    shop.write("src/score", "score 70\n");
    shop.commit_with(NO_HOOKS, "Lose some");
    assert_mentions(&shop.exits(1, "ralph-git sync").stderr, &["fell to 70 from its best of 80"]);
    assert!(score(&shop, "81").is_some() && score(&shop, "90").is_some());
    shop.sh("ralph-git revert --to HEAD~");
    assert_eq!(shop.trailer("Ralph-Metric"), "own=81");
}

#[test]
fn a_metric_loop_is_complete_at_its_target() {
    let shop = with_ratchet("better = 'lower', target = 0");
    shop.sh("ralph-git archive --delete");
    assert!(score(&shop, "3").is_some());
    assert_mentions(
        &shop.sh("ralph-git resume").stdout,
        &["own is 3 and may not rise; the target is at most 0"],
    );
    assert!(score(&shop, "0").is_some());
    assert_eq!(shop.verdict(), "complete");
    shop.exits(3, "ralph-git resume");
}

#[test]
fn inputs_that_match_nothing_make_no_lasting_pass() {
    let shop = with_gate("run = '! grep -r UGLY src'\ninputs = ['scr/**']");
    shop.work(1);
    shop.refused("echo UGLY >src/base.txt && git commit -am wip");
}

#[test]
fn a_check_that_names_the_log_reads_the_committed_one() {
    let shop = Shop::draft();
    shop.set(1, "check", "grep -q lesson progress.txt");
    let shop = shop.start("");
    shop.flip(1);
    shop.refused("git add -A && echo lesson >>progress.txt && git commit -m US-001");
    shop.commit("US-001");
}
