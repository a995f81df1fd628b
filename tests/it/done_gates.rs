//! Gates with `on = "done"`.

use crate::test_repo::{IN_LOOP, NO_HOOKS, TestRepo, assert_mentions};

/// Notes each story that it is run for, and turns down a diff with the word STUB.
const REVIEWER: &str = r#"echo "$RALPH_STORY" >>"$HOME/reviewed"
cat "$RALPH_STORY_FILE" "$RALPH_DIFF_FILE" >"$HOME/given"
if grep -q STUB "$RALPH_DIFF_FILE"; then echo 'the cart is a stub'; exit 1; fi
"#;

fn with_reviewer(top: &str, keys: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("../review.sh", REVIEWER);
    repo.write("../reviewed", "");
    let gate = "[[gate]]\nname = 'review'\non = 'done'\nrun = 'sh \"$HOME/review.sh\"'";
    repo.start(&format!("{top}\n{gate}\n{keys}"))
}

/// The stories that the reviewer has been run for since this was last asked.
fn reviewed(repo: &TestRepo) -> String {
    let ids = repo.read("../reviewed").split_whitespace().collect::<Vec<_>>().join(" ");
    repo.write("../reviewed", "");
    ids
}

/// Commits a stub for story 1 without the hooks, under a stamp that claims every pass.
const FORGE: &str = r#"echo STUB >src/cart.txt
sed '0,/"passes": false/s//"passes": true/' prd.json >new && mv new prd.json
echo '## US-001 done' >>progress.txt && git add -A
git -c core.hooksPath=/dev/null commit -qm "feat: US-001

Ralph-Gates: test=pass review:US-001=pass
Ralph-Tree: $(git write-tree)""#;

#[test]
fn it_runs_once_for_each_story_with_its_text_and_its_own_diff() {
    let repo = with_reviewer("", "");
    repo.work(1);
    repo.work(2);
    repo.append("src/story2.txt", "a later line\n");
    repo.commit("More of US-002");
    assert_eq!((&*reviewed(&repo), &*repo.trailer("Ralph-Gates")), ("", "test=pass"));
    repo.flip(1);
    repo.flip(2);
    repo.sh("ralph-git check");
    repo.commit("Two are done");
    repo.sh("git commit -q --amend -m 'Both are done'");
    assert_eq!(reviewed(&repo), "US-001 US-002");
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass review:US-001=pass review:US-002=pass");
    let given = repo.read("../given");
    let facts = ["- Show a running total works", "+story 2, step 0", "+a later line"];
    assert_mentions(&given, &facts);
    assert!(!given.contains("story 1") && !given.contains("prd.json"), "{given}");

    repo.sh("ralph-git note 'A note' && git commit -qm Note");
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass");
    repo.finish(3);
    repo.exits(3, "ralph-git resume");
    repo.sh("ralph-git check --all --fresh && ralph-git verify --base start --strict");
    assert_eq!((&*reviewed(&repo), &*repo.states()), ("US-003", "gated gated gated"));
    repo.sh("ralph-git verify --base start --replay");
    assert_eq!(reviewed(&repo), "US-001 US-002 US-003");
}

#[test]
fn it_waits_for_the_other_gates_and_the_proof() {
    let repo = with_reviewer("proof = 'require'", "");
    repo.flip(1);
    let commit = format!("git add -A && {IN_LOOP} commit -m 'feat: US-001'");
    assert_mentions(&repo.refused(&commit), &["not proven"]);
    repo.exits(1, "RALPH_CONTEXT=a ralph-git check");
    repo.write("src/cart.txt", "BROKEN\n");
    assert_mentions(&repo.refused(&commit), &["off by one"]);
    repo.exits(1, "ralph-git check");
    assert_eq!(reviewed(&repo), "");
    repo.write("src/cart.txt", "STUB\n");
    let facts = ["gate `review` for story US-001 failed", "is a stub", "story reopen US-001"];
    assert_mentions(&repo.refused(&commit), &facts);
}

#[test]
fn sync_runs_it_for_stories_that_got_past_the_hooks() {
    let repo = with_reviewer("", "");
    repo.write("src/cart.txt", "STUB\n");
    repo.finish_with(NO_HOOKS, 1);
    repo.finish_with(NO_HOOKS, 2);
    // A valid stamp on later work does not stand in for the review.
    repo.work(3);
    assert_eq!((&*reviewed(&repo), &*repo.states()), ("", "claimed claimed open"));
    assert_mentions(&repo.exits(1, "ralph-git verify").all(), &["US-002 passed gate `review`"]);
    assert_mentions(&repo.exits(1, "ralph-git verify --replay").all(), &["the cart is a stub"]);
    reviewed(&repo);

    repo.try_sh("ralph-git sync");
    assert_eq!((&*reviewed(&repo), &*repo.states()), ("US-001 US-002", "open gated open"));
    assert_mentions(&repo.read("progress.txt"), &["the cart is a stub"]);
    repo.sh("ralph-git sync --check && ralph-git verify --replay");
}

#[test]
fn a_gate_that_cannot_start_reopens_nothing() {
    let repo = with_reviewer("", "");
    repo.finish_with(NO_HOOKS, 1);
    repo.write("../review.sh", "no-such-reviewer");
    assert_mentions(&repo.refused("ralph-git sync"), &["not found"]);
    assert_eq!(repo.states(), "claimed open open");
}

#[test]
fn a_person_can_overrule_it_and_the_story_stays_claimed() {
    let repo = with_reviewer("", "");
    repo.write("src/cart.txt", "STUB\n");
    repo.finish_with("RALPH_SKIP=review git", 1);
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass review:US-001=skip");
    repo.finish_with("RALPH_SKIP=all git", 2);
    repo.sh("ralph-git sync && ralph-git verify");
    assert_eq!((&*reviewed(&repo), &*repo.states()), ("US-002", "claimed gated open"));
}

#[test]
fn a_forged_pass_is_caught_by_run_and_by_a_replay_unless_it_opts_out() {
    let repo = with_reviewer("", "");
    repo.sh(FORGE);
    repo.sh("ralph-git verify");
    assert_mentions(&repo.exits(1, "ralph-git verify --replay").all(), &["false-claim"]);

    let repo = with_reviewer("", "replay = false");
    repo.sh(FORGE);
    assert_mentions(&repo.out("ralph-git verify --replay"), &["not-replayed"]);
    assert_eq!(reviewed(&repo), "");

    let repo = with_reviewer("", "replay = false");
    repo.write("../agent.sh", FORGE);
    let said = repo.try_sh("ralph-git run --once -- sh ../agent.sh").all();
    assert_mentions(&said, &["gate `review` for story US-001 failed"]);
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn a_replay_runs_a_gate_that_an_override_removed() {
    let repo = with_reviewer("", "");
    repo.write("ralph-git.toml", crate::test_repo::TEST_GATE);
    repo.commit_with("RALPH_OVERRIDE=why git", "Drop the reviewer");
    repo.write("src/cart.txt", "STUB\n");
    repo.finish(1);
    let said = repo.exits(1, "ralph-git verify --base start --replay").all();
    assert_mentions(&said, &["the cart is a stub", "--trust-overrides"]);
}

#[test]
fn older_stories_and_merged_ones_are_not_reviewed_again() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.append("ralph-git.toml", "[[gate]]\nname = 'e2e'\non = 'done'\nrun = 'echo >>~/e2e'\n");
    repo.commit("Add a gate");
    repo.sh("git switch -qc side");
    repo.finish(2);
    repo.sh("git switch -q main");
    repo.work(3);
    repo.sh("git merge -q --no-edit side && ralph-git sync --check && ralph-git verify");
    assert_eq!((&*repo.read("../e2e"), &*repo.states()), ("\n", "gated gated open"));
}

#[test]
fn settings_that_make_no_sense_together_are_refused() {
    let repo = TestRepo::unconfigured();
    for (keys, fact) in [
        ("name = 'a'\nreplay = false", "needs `on"),
        ("name = 'check'\non = 'done'", "rename it"),
        ("name = 'a'\non = 'push'", "`commit` or `done`"),
        ("name = 'a'\non = 'done'\nmetric = { pattern = '(1)', better = 'lower' }", "`metric`"),
        ("name = 'a'\non = 'done'\n[[gate]]\nname = 'a:1'\nrun = 'true'", "named 'a:1'"),
    ] {
        repo.write("ralph-git.toml", &format!("[[gate]]\nrun = 'true'\n{keys}\n"));
        assert_mentions(&repo.exits(2, "ralph-git check").stderr, &[fact]);
    }
}

#[test]
fn the_manuals_reviewer_passes_only_on_a_final_pass() {
    let manual = include_str!("../../docs/done-gates.md");
    let script = manual.split("```sh\n").nth(1).unwrap().split("```\n").next().unwrap();
    let repo = with_reviewer("", "");
    repo.write("../review.sh", &format!("claude() {{ cat >~/asked; cat ~/answer; }}\n{script}"));
    repo.sh("ralph-git prompt review >REVIEW.md");
    repo.implement(1);
    repo.flip(1);
    for (answer, code) in [("", 1), ("VERDICT: pass\nVERDICT: fail", 1), ("Ok\nVERDICT: pass\n", 0)]
    {
        repo.write("../answer", answer);
        repo.exits(code, "ralph-git check");
    }
    assert_mentions(&repo.read("../asked"), &["# Review one", "# Story US-001", "+story 1"]);
}
