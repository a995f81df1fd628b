//! When a run ends, and when it must not.

use super::HONEST;
use crate::test_repo::{TestRepo, assert_mentions};

fn planless(config: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("PROMPT.md", "Tidy up.\nWhen all is tidy, say RALPH_DONE\n");
    repo.write("docs/loop.md", "It ends with this:\nRALPH_DONE\n");
    repo.write("src/count.txt", "9\n");
    repo.start(config)
}

const RATCHET: &str = "[[gate]]\nname = 'lint'\nrun = 'cat src/count.txt'\nmetric = { pattern = '(\\d+)', better = 'lower', target = 7 }\n";

#[test]
fn the_last_iteration_runs_the_gates_no_more_often_than_the_others() {
    let repo = TestRepo::new();
    let mut runs = vec![repo.gate_runs()];
    for _ in 0..3 {
        repo.supervise(0, "--once", HONEST);
        runs.push(repo.gate_runs());
    }
    assert_eq!(repo.verdict(), "complete");
    assert_eq!(Vec::from_iter(runs.windows(2).map(|pair| pair[1] - pair[0])), [2, 2, 2]);
}

#[test]
fn a_log_entry_that_breaks_a_gate_is_not_complete() {
    let repo = TestRepo::uncommitted();
    let repo = repo.start("[[gate]]\nname = 'log'\nrun = '! grep -rq US-003 --include=*.txt .'\n");
    let agent = r#"work $N; commit "feat: US-00$N"; flip $N"#;
    repo.supervise(6, "--max-iterations 3", agent);
    assert_mentions(&repo.out("ralph-git resume"), &["gate `log` failed"]);
}

#[test]
fn a_plan_is_finished_however_the_agent_commits() {
    let repo = TestRepo::new();
    let output = repo.supervise(
        0,
        "",
        r#"finish $N; case $N in 1) commit US-001;; 2) commit_without_hooks US-002;; esac"#,
    );
    // The first line is the hook's, from the agent's own commit.
    insta::assert_snapshot!(repo.normalize(&(output.stderr + output.stdout.split_once('\n').unwrap().1)), @"
    ralph-git: working on branch ralph/shop
    ralph-git: iteration 1, next is US-001 Add the cart
    ralph-git: the agent finished after <time>, 1 commit of its own, 1 of 3 stories done
    ralph-git: iteration 2, next is US-002 Show a running total
    ralph-git: stamped the work from <id> on
    ralph-git: logged story US-002
    ralph-git: the agent finished after <time>, 1 commit of its own, 2 of 3 stories done
    ralph-git: iteration 3, next is US-003 Apply discount codes
    ralph-git: committed what the agent left uncommitted, as <id>
    ralph-git: the agent finished after <time>, 0 commits of its own, 3 of 3 stories done
    ralph-git: Verdict: complete: every story is finished; 3 stories with no check, so only the gates tested the work.
    After iteration 3, on branch ralph/shop. Plan: prd.json, 3 of 3 done. Log: progress.txt.

    Stopped    complete
    Stories    3 of 3 stories done
    Iterations 3
    Time       <time>
    Cost       not reported
    hint: to see what was done, and what needs you: ralph-git review
    ");
    assert_eq!((&*repo.states(), &*repo.trailer("Ralph-Iteration")), ("gated gated gated", "3"));
    assert_mentions(&repo.read("../prompt2"), &["# Briefing", "US-002: Show a running total"]);
    repo.assert_sound();
    repo.assert_clean();
}

#[test]
fn a_marker_does_not_end_a_loop_with_open_stories() {
    let repo = TestRepo::new();
    let output = repo.supervise(4, "", "echo '<promise>COMPLETE</promise>'");
    assert_mentions(&output.stdout, &["3 iterations in a row left no new work"]);
}

#[test]
fn only_the_agents_own_marker_ends_a_loop_with_no_plan() {
    let repo = planless("");
    let body = r#"work $N; case $N in 1) cat "$HOME/prompt1";; 2) cat PROMPT.md;; 3) cat docs/loop.md;; 4) echo RALPH_DONE;; esac"#;
    let output = repo.supervise(0, "--max-iterations 5", body);
    assert_eq!(repo.starts(), 4);
    assert_mentions(&output.stdout, &["the agent says so"]);
}

#[test]
fn a_marker_that_never_comes_meets_the_limit() {
    let repo = planless("");
    assert_mentions(
        &repo.supervise(6, "--max-iterations 2", "work $N").stdout,
        &["limit of 2 iterations"],
    );
}

#[test]
fn flags_with_no_work_behind_them_are_no_progress() {
    let repo = TestRepo::uncommitted();
    repo.write_plan(&crate::test_repo::plan(&["One", "Two", "Three", "Four"]));
    let repo = repo.start("");
    repo.supervise(4, "", "flip $N; commit done");
    assert_eq!(repo.states(), "claimed claimed claimed open");
}

#[test]
fn slow_work_on_a_hard_story_is_no_stall() {
    let repo = TestRepo::new();
    let body = r#"echo "try $N" >>progress.txt; yes BROKEN | head -n $((7 - N)) >src/hard.txt; [ $N -lt 7 ] || finish 1"#;
    repo.supervise(6, "--max-iterations 7 --max-attempts 7", body);
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn the_same_failure_five_times_is_a_stall_where_there_is_no_story_to_set_aside() {
    let repo = planless("");
    let output = repo.supervise(4, "", "echo BROKEN >src/bad.txt; work $N");
    assert_mentions(&output.stdout, &["5 iterations in a row ended in the same failure"]);
}

#[test]
fn a_metric_loop_ends_at_its_target_or_when_it_gains_no_more() {
    let repo = planless(RATCHET);
    repo.supervise(0, "", "echo $((9 - N)) >src/count.txt");
    assert_eq!(repo.starts(), 2);
    let output = planless(RATCHET).supervise(4, "", "work $N; echo 8 >src/count.txt");
    assert_mentions(&output.stdout, &["no gain in lint"]);
}

#[test]
fn a_forged_number_moves_no_ratchet() {
    for (count, claim) in [(9, 1), (12, 12)] {
        let repo = planless(RATCHET);
        let trailers = format!(r"Ralph-Gates: lint=pass test=pass\nRalph-Metric: lint={claim}");
        repo.supervise(
            0,
            "--once",
            &format!("work 1; echo {count} >src/count.txt; forge tidy '{trailers}'"),
        );
        assert!(!repo.has("src/story1.txt"));
        assert_eq!(repo.trailer("Ralph-Metric"), "lint=9");
    }
}

#[test]
fn blocked_stories_and_a_marker_both_mean_stuck() {
    let repo = TestRepo::new();
    let output = repo.supervise(
        5,
        "",
        "echo BROKEN >src/bad.txt; ralph-git story block US-00$N -m 'no key'",
    );
    assert_mentions(&output.stdout, &["no key", "story reopen"]);
    TestRepo::new().supervise(5, "", "echo '<result>STUCK</result>'");
}

#[test]
fn planning_ends_when_the_plan_stops_changing_and_may_write_no_code() {
    let repo = TestRepo::new();
    let body = r#"[ "$RALPH_MODE" = plan ] && [ $N = 1 ] || exit 0; ralph-git story add 'Ship it'; work 1"#;
    let output = repo.supervise(0, "--mode plan", body);
    assert_mentions(
        &output.all(),
        &["rolled back the edits to src/story1.txt", "the plan has stopped changing"],
    );
    assert_eq!((repo.starts(), &*repo.states()), (2, "open open open open"));
}

#[test]
fn callbacks_get_the_results_and_cannot_fail_the_run() {
    let repo = TestRepo::new();
    let options =
        r#"--once --json --on-iteration 'cat >../iteration; false' --on-stop 'cat >../stop'"#;
    let output = repo.supervise(0, options, &format!("echo chatter; {HONEST}"));
    assert_mentions(&output.stderr, &["chatter", "--on-iteration failed"]);
    assert_eq!(output.stdout, repo.read("../stop"));
    assert_mentions(&output.stdout, &[r#""stop": "once""#, r#""branch": "ralph/shop""#]);
    assert_mentions(
        &repo.read("../iteration"),
        &[r#""number": 1"#, r#""next": "US-002""#, &repo.head()],
    );
}

#[test]
fn one_stray_file_does_not_finish_a_whole_plan() {
    let repo = TestRepo::new();
    repo.supervise(6, "--max-iterations 1", "finish 1; flip 2; flip 3; commit 'feat: US-001'");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn the_runs_own_output_is_not_work() {
    let repo = TestRepo::new();
    repo.exits(4, "ralph-git run --max-iterations 6 -- echo idle >run.txt 2>&1");
    assert_eq!(repo.out("git status --porcelain"), "?? run.txt");
}

#[test]
fn a_nested_repository_is_neither_committed_nor_fatal() {
    let repo = TestRepo::new();
    let body = "finish 1; git init -q empty; touch empty/a; git init -q app; git -C app commit -qm a --allow-empty";
    repo.supervise(0, "--once", body);
    assert_eq!([repo.states(), repo.out("git ls-files app empty")], ["gated open open", ""]);
}

#[test]
fn a_test_target_cut_down_to_the_passing_tests_can_be_rolled_back() {
    let repo = TestRepo::uncommitted();
    let whole = "{\n  \"scripts\": {\n    \"test\": \"vitest run\"\n  }\n}\n";
    repo.write("package.json", whole);
    let repo = repo.start("[rules]\ngate-weakened = 'error'");
    let body = "finish 1; sed 's|vitest run|& src/easy.test.js|' package.json >cut; mv cut package.json; commit_without_hooks US-001";
    repo.supervise(0, "--once", body);
    assert_eq!([repo.read("package.json"), repo.states()], [whole, "open open open"]);
}

#[test]
fn a_named_story_with_no_id_is_followed_when_its_place_moves() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("fix_plan.md", "- [x] Set up\n- [ ] Add the cart\n- [ ] Apply codes\n");
    let repo = repo.start("");
    let body = r#"work $N; case $N in
        1) printf -- '- [ ] Mend the build\n%s\n' "$(cat fix_plan.md)" >fix_plan.md;;
        2) ralph-git story done 'Add the cart';;
    esac; commit work"#;
    repo.supervise(0, "--story 2 --max-iterations 3", body);
    assert_eq!((repo.starts(), &*repo.states()), (2, "open claimed gated open"));
}

#[test]
fn neither_a_log_of_the_run_nor_a_callbacks_file_hides_the_marker() {
    let repo = planless("");
    let body = "echo 'All is tidy.' | tee -a run.log; echo RALPH_DONE | tee -a run.log";
    repo.supervise(0, "--max-iterations 2 --on-iteration 'cat >>iterations.jsonl'", body);
    assert_eq!(repo.starts(), 1);
}

#[test]
fn a_run_does_not_follow_a_person_to_another_branch() {
    let repo = TestRepo::new();
    let said = repo.supervise(2, "--on-iteration 'git switch -q main'", HONEST).stderr;
    assert_mentions(&said, &["switched away from branch", "git switch ralph/"]);
    assert_eq!((repo.starts(), &*repo.states()), (1, "open open open"));
}
