//! How gates run: cached passes, retries, timeouts, inputs, `when` and ratchets.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

fn with_gate(definition: &str) -> TestRepo {
    TestRepo::uncommitted().start(&format!("[[gate]]\nname = 'own'\n{definition}\n"))
}

/// A ratchet on the number in `src/score`, which starts at 80.
fn with_ratchet(metric: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("src/score", "score 80\n");
    repo.start(&format!("[[gate]]\nname = 'own'\nrun = 'cat src/score; false'\nmetric = {{ pattern = 'score (\\S+)', {metric} }}\n"))
}

fn score(repo: &TestRepo, value: &str) -> Option<String> {
    repo.write("src/score", &format!("score {value}\n"));
    (repo.try_sh("git commit -qam Score").code == Some(0)).then(|| repo.trailer("Ralph-Metric"))
}

#[test]
fn check_commit_and_flip_run_the_suite_once() {
    let repo = TestRepo::new();
    repo.implement(1);
    assert_eq!(repo.normalize(&repo.out("ralph-git check")), "pass  test (<time>)");
    assert_eq!(repo.out("git status --porcelain"), "?? src/story1.txt");
    repo.commit("feat: US-001");
    repo.flip(1);
    repo.commit("Flip");
    assert_eq!((repo.gate_runs(), repo.states()), (1, "gated open open".into()));
    repo.sh("ralph-git check --fresh");
    assert_eq!(repo.gate_runs(), 2);
}

#[test]
fn check_reports_every_failure_and_all_adds_old_checks() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "grep -q base src/base.txt");
    let repo = repo.start("");
    (1..=3).for_each(|n| drop(repo.finish(n)));
    repo.write("src/base.txt", "BROKEN\n");
    assert_eq!(repo.json("check")["gates"].as_array().unwrap().len(), 1);
    assert_mentions(
        &repo.exits(1, "ralph-git check --all").stdout,
        &["fail  test", "fail  check:US-001", "off by one"],
    );
}

#[test]
fn a_failure_is_not_cached_and_outweighs_an_old_pass() {
    let repo = with_gate("run = 'test ! -e \"$HOME/down\"'");
    repo.implement(1);
    repo.exits(1, "ralph-git check && touch ../down && ralph-git check --fresh");
    repo.refused("git add -A && git commit -m wip");
    repo.sh("rm ../down && git commit -m wip");
}

#[test]
fn a_gate_runs_again_only_when_its_inputs_change() {
    let repo =
        with_gate("run = 'echo >>\"$HOME/own\"'\ninputs = ['**', '!docs/**', 'docs/api.md']");
    let mut runs = Vec::new();
    for path in ["src/a.txt", "docs/guide.md", "docs/api.md", "src/deep/b.txt"] {
        repo.write(path, "text\n");
        repo.commit("Write");
        runs.push(repo.read("../own").len());
    }
    repo.sh("chmod +x src/a.txt && git commit -qam Mode");
    runs.push(repo.read("../own").len());
    assert_eq!(runs, [1, 1, 2, 3, 4]);
}

#[test]
fn a_pass_on_a_retry_is_stamped_flaky() {
    let repo = with_gate("run = 'test -e \"$HOME/tried\" || ! touch \"$HOME/tried\"'\nretries = 1");
    repo.finish(1);
    assert_eq!(
        (repo.trailer("Ralph-Gates"), repo.states()),
        ("own=flaky test=pass".into(), "gated open open".into())
    );
}

#[test]
fn a_timeout_ends_children_that_ignore_term() {
    let repo = with_gate(
        "run = '''sh -c 'trap \"\" TERM; echo $$ >\"$HOME/child\"; while :; do sleep 1; done' & wait'''\ntimeout = '1s'",
    );
    repo.implement(1);
    assert_mentions(
        &repo.refused("git add -A && git commit -m wip"),
        &["gate `own` was stopped at its timeout of 1s"],
    );
    // A killed orphan may linger as a zombie where nothing reaps it.
    repo.sh("while ps -o stat= -p \"$(cat ../child)\" | grep -qv Z; do sleep 0.1; done");
}

#[test]
fn a_gate_gets_no_input_and_nothing_of_the_commit() {
    let repo = with_gate(
        "run = '! read line && ! env | grep -E \"^(GIT_(DIR|INDEX|AUTHOR|EDITOR)|RALPH_[^G])\"'",
    );
    repo.implement(1);
    repo.sh("git add -A && echo typed | RALPH_OVERRIDE=why git commit -m wip");
}

#[test]
fn a_missing_program_is_named() {
    let repo = with_gate("run = 'no-such-linter src'");
    repo.implement(1);
    assert_mentions(
        &repo.refused("git add -A && git commit -m wip"),
        &["no-such-linter", "was not found", "PATH"],
    );
}

#[test]
fn a_gate_that_edits_its_inputs_gives_no_pass() {
    let repo = with_gate("run = 'echo tidy >src/base.txt'");
    repo.implement(1);
    assert_mentions(
        &repo.refused("git add -A && git commit -m wip"),
        &["changed files that it checks: src/base.txt", "bookkeeping"],
    );
    repo.commit("With the edit");
}

#[test]
fn staging_its_edits_does_not_hide_them() {
    let repo = with_gate("run = 'echo fine >src/a.txt && git add -A'");
    repo.write("src/a.txt", "BROKEN\n");
    let said = repo.refused("git add -A && git commit -m wip");
    assert_mentions(&said, &["changed files that it checks: src/a.txt"]);
}

#[test]
fn a_gate_stays_active_once_its_when_file_has_existed() {
    let repo = with_gate("run = 'test -s package.json'\nwhen = 'package.json'");
    repo.work(1);
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass");
    repo.write("package.json", "{}");
    repo.commit("Start the package");
    assert_mentions(&repo.refused("git rm -q package.json && git commit -m Hide"), &["gate `own`"]);
}

#[test]
fn a_ratchets_tolerance_cannot_slide() {
    let repo = with_ratchet("better = 'higher', tolerance = 0.5");
    assert_eq!(score(&repo, "79"), None);
    assert_eq!(score(&repo, "79.6").as_deref(), Some("own=79.6"));
    assert_eq!(score(&repo, "79.2"), None);
    assert_eq!(score(&repo, "85").as_deref(), Some("own=85"));
    assert_eq!(score(&repo, "79.6"), None);
    assert_eq!(score(&repo, "none"), None);
}

#[test]
fn a_ratchet_covers_unstamped_work_and_a_revert_lowers_its_best_value() {
    let repo = with_ratchet("better = 'higher'");
    repo.write("src/score", "score 70\n");
    repo.commit_with(NO_HOOKS, "Lose some");
    assert_mentions(&repo.exits(1, "ralph-git sync").stderr, &["fell to 70 from its best of 80"]);
    assert!(score(&repo, "81").is_some() && score(&repo, "90").is_some());
    repo.sh("ralph-git revert --to HEAD~");
    assert_eq!(repo.trailer("Ralph-Metric"), "own=81");
}

#[test]
fn a_metric_loop_is_complete_at_its_target() {
    let repo = with_ratchet("better = 'lower', target = 0");
    repo.sh("ralph-git archive --delete");
    assert!(score(&repo, "3").is_some());
    assert_mentions(
        &repo.sh("ralph-git resume").stdout,
        &["own is 3 and may not rise; the target is at most 0"],
    );
    assert!(score(&repo, "0").is_some());
    assert_eq!(repo.verdict(), "complete");
    repo.exits(3, "ralph-git resume");
}

#[test]
fn inputs_that_match_nothing_make_no_lasting_pass() {
    let repo = with_gate("run = '! grep -r UGLY src'\ninputs = ['scr/**']");
    repo.work(1);
    repo.refused("echo UGLY >src/base.txt && git commit -am wip");
}

#[test]
fn a_check_that_names_the_log_reads_the_committed_one() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "grep -q lesson progress.txt");
    let repo = repo.start("");
    repo.flip(1);
    repo.refused("git add -A && echo lesson >>progress.txt && git commit -m US-001");
    repo.commit("US-001");
}
