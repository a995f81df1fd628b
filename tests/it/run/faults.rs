//! Agents that crash, hang, flood or run out, and a `run` that is itself cut short.

use super::{HONEST, RUN_AGENT};
use crate::test_repo::{TestRepo, assert_mentions};

/// Puts a `claude` on the path that runs the agent script.
fn as_claude(repo: &TestRepo, body: &str, options: &str) -> String {
    repo.write_agent(body);
    repo.write(
        "../bin/claude",
        "#!/bin/sh\necho \"$@\" >\"$HOME/arguments\"\nexec sh \"$HOME/agent.sh\"\n",
    );
    format!(
        r#"chmod +x ../bin/claude; PATH="$HOME/bin:$PATH" ralph-git run --agent claude --retry-delay 1ms {options}"#
    )
}

#[test]
fn a_usage_limit_burns_no_iteration() {
    let repo = TestRepo::new();
    let limited = r#"[ $N -gt 5 ] || { echo "You've hit your usage limit."; exit 1; }; finish 1"#;
    assert_mentions(&repo.supervise(0, "--once", limited).stderr, &["usage limit; trying again"]);
    assert_eq!((repo.starts(), &*repo.states()), (6, "gated open open"));
}

#[test]
fn a_reset_beyond_the_limit_on_time_is_not_waited_for() {
    let repo = TestRepo::new();
    let event = r#"printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' $(($(date +%s) + 7200))"#;
    let output = repo.exits(6, &as_claude(&repo, event, "--max-time 1h"));
    assert_mentions(&output.stdout, &["waiting would pass the limit on time", "Iterations 0"]);
}

#[test]
fn a_files_text_is_no_usage_limit() {
    let repo = TestRepo::new();
    let output = repo.supervise(
        0,
        "--once",
        "echo 'Error: usage limit reached' >src/error.txt; cat src/error.txt; exit 1",
    );
    assert_eq!(repo.starts(), 1, "{}", output.all());
}

#[test]
fn a_limit_on_cost_stops_an_agent_that_times_out_without_giving_one() {
    let repo = TestRepo::new();
    let run = as_claude(&repo, "work $N; sleep 100", "--max-cost 1 --iteration-timeout 1s");
    assert_mentions(&repo.exits(2, &run).stderr, &["reported no cost"]);
}

#[test]
fn cost_is_added_up_recorded_and_kept_to() {
    let repo = TestRepo::new();
    let body = format!(
        r#"{HONEST}; echo '{{"type":"result","total_cost_usd":0.6,"usage":{{"output_tokens":5}}}}'"#
    );
    let output = repo.exits(6, &as_claude(&repo, &body, "--max-cost 1 -- --model small"));
    assert_mentions(&output.all(), &["permission prompts turned off", "$1.20 for 10 tokens"]);
    assert!(repo.read("../arguments").ends_with("--verbose --model small\n"));
    assert_eq!(repo.json("journal")["records"][0]["cost"], 0.6);
    for agent in ["--agent codex", "-- true"] {
        assert_mentions(
            &repo.exits(2, &format!("ralph-git run --max-cost 1 {agent}")).stderr,
            &["reports no cost"],
        );
    }
}

#[test]
fn an_agent_that_never_starts_commits_nothing_of_a_persons() {
    let repo = TestRepo::new();
    repo.write("draft.txt", "mine\n");
    repo.refused("ralph-git run -- no-such-agent");
    repo.refused("ralph-git run --retry-delay 1ms -- false");
}

#[test]
fn a_crash_is_retried_and_then_reported() {
    let repo = TestRepo::new();
    assert_mentions(
        &repo.supervise(2, "", "echo 'not signed in'; exit 3").stderr,
        &["4 times", "not signed in"],
    );
    repo.supervise(0, "--once", "[ $N = 7 ] || exit 3; finish 1");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn an_agent_that_cannot_start_gets_the_hint_that_fits() {
    let repo = TestRepo::new();
    let said = repo.exits(2, "ralph-git run -- no-such-agent {prompt}").stderr;
    assert_mentions(&said, &["cannot start no-such-agent", "PATH"]);
    assert!(!said.contains("too long"), "{said}");

    repo.write("../task.md", &"Work.\n".repeat(170_000));
    let said = repo.exits(2, "ralph-git run --prompt ../task.md -- true {prompt} {prompt}").stderr;
    assert_mentions(&said, &["cannot start true", "too long", "{prompt_file}"]);
}

#[test]
fn a_flood_from_an_agent_that_reads_nothing_leaves_a_bounded_log() {
    let repo = TestRepo::new();
    repo.write("PROMPT.md", &"Work.\n".repeat(50_000));
    let output = repo.sh(r#"ralph-git run --once -- sh -c 'head -c 6000000 /dev/zero | tr "\0" x; printf "\n\033]0;owned\007end\n"'"#);
    assert!(
        output.stdout.len() < 10_000
            && !output.stdout.contains('\x1b')
            && output.stdout.contains("end\n")
    );
    assert_eq!(repo.out("cat .git/ralph/run/logs/* | wc -c"), "1048576");
}

#[test]
fn a_lock_left_behind_is_cleared() {
    let repo = TestRepo::new();
    assert_mentions(
        &repo.supervise(0, "--once", "finish 1; touch .git/index.lock").stderr,
        &["removed the index.lock"],
    );
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn a_timeout_ends_the_agent() {
    let output = TestRepo::new().supervise(0, "--once --iteration-timeout 100ms", "sleep 600");
    assert_mentions(&output.stderr, &["the agent timed out"]);
}

#[cfg(target_os = "linux")]
mod processes {
    use super::*;

    /// A tool that leaves the agent's process group, and ignores TERM.
    const TOOL: &str = r#"setsid sh -c 'trap "" TERM; echo $$ >"$HOME/tool"; exec sleep 100' >/dev/null 2>&1 &
        until [ -s "$HOME/tool" ]; do sleep 0.05; done"#;

    fn tool_is_running(repo: &TestRepo) -> bool {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", repo.read("../tool").trim()));
        status.is_ok_and(|status| !status.contains(") Z "))
    }

    /// Sends `run` the signal once the agent has done `body` and started its tool.
    fn cut_short(repo: &TestRepo, body: &str, signal: &str, code: i32) {
        repo.write_agent(&format!("{body}\n{TOOL}; sleep 100"));
        let run = format!("ralph-git run --on-stop 'cat >../stop' {RUN_AGENT} &");
        repo.exits(
            code,
            &format!("{run} until [ -s ../tool ]; do sleep 0.05; done; kill -{signal} $!; wait $!"),
        );
    }

    #[test]
    fn an_interrupt_ends_the_whole_tree_and_keeps_the_work() {
        let repo = TestRepo::new();
        cut_short(
            &repo,
            "finish 1; commit_without_hooks US-001; echo BROKEN >src/half.txt",
            "TERM",
            130,
        );
        assert!(!tool_is_running(&repo) && repo.has("src/half.txt"));
        assert_eq!(repo.states(), "gated open open");
        assert_mentions(&repo.read("../stop"), &["interrupted"]);
    }

    #[test]
    fn a_hang_up_does_not_end_a_run_under_nohup() {
        let repo = TestRepo::new();
        repo.write_agent("kill -HUP $PPID; sleep 0.3; finish 1; commit US-001");
        repo.sh(&format!("nohup ralph-git run --once {RUN_AGENT}"));
        assert_eq!(repo.states(), "gated open open");
    }

    #[test]
    fn an_interrupt_during_the_check_leaves_nothing_to_the_next_run() {
        let repo = TestRepo::new();
        let interrupt = r#"[ -e "$HOME/runs" ] || { touch "$HOME/runs"; kill -TERM $(cat "$HOME/pid"); sleep 5; }"#;
        repo.write("../gate.sh", &format!("{interrupt}\n{}", repo.read("../gate.sh")));
        let body = r#"echo $PPID >"$HOME/pid"; finish 1; commit_without_hooks US-001"#;
        repo.supervise(130, "", body);
        assert_eq!(repo.states(), "gated open open");
        assert!(!repo.has(".git/ralph-iteration"));
    }

    #[test]
    fn after_a_kill_the_next_run_ends_the_orphan_and_checks_its_work() {
        let repo = TestRepo::new();
        cut_short(
            &repo,
            "finish 1; echo BROKEN >src/bad.txt; forge US-001 'Ralph-Gates: test=pass'",
            "KILL",
            137,
        );
        assert!(tool_is_running(&repo));
        repo.sh("rm -r .git/ralph");
        let output = repo.supervise(0, "--once", "finish 2");
        assert_mentions(&output.stderr, &["ended the agent", "reverted 1 commit"]);
        assert!(!tool_is_running(&repo));
        assert_eq!(repo.states(), "open gated open");
    }

    fn killed_after_a_forged_pass() -> TestRepo {
        let repo = TestRepo::new();
        cut_short(
            &repo,
            "echo BROKEN >src/bad.txt; forge bad 'Ralph-Gates: test=pass'",
            "KILL",
            137,
        );
        repo
    }

    #[test]
    fn after_a_kill_the_work_is_checked_when_the_run_returns_to_its_branch() {
        let repo = killed_after_a_forged_pass();
        repo.sh("git switch -q main");
        assert_mentions(&repo.supervise(0, "--once", "").stderr, &["reverted 1 commit"]);
    }

    #[test]
    fn an_iteration_that_an_earlier_release_left_unchecked_is_checked() {
        let repo = killed_after_a_forged_pass();
        repo.sh("mv .git/ralph-iteration .git/ralph/run/iteration.json");
        assert_mentions(&repo.supervise(0, "--once", "finish 2").stderr, &["reverted 1 commit"]);
    }

    #[test]
    fn after_a_kill_a_new_baseline_is_for_a_person_to_confirm() {
        let repo = TestRepo::new();
        cut_short(&repo, "work 1; forge mine 'Ralph-Override: mine'", "KILL", 137);
        assert_mentions(
            &repo.supervise(2, "", "").stderr,
            &["has become the baseline", "revert --to"],
        );
    }
}
