//! Agents that crash, hang, flood or run out, and a `run` that is itself cut short.

use super::{HONEST, RUN_AGENT};
use crate::shop::{Shop, assert_mentions};

/// Puts a `claude` on the path that runs the hired agent.
fn as_claude(shop: &Shop, body: &str, options: &str) -> String {
    shop.hire(body);
    shop.write(
        "../bin/claude",
        "#!/bin/sh\necho \"$@\" >\"$HOME/arguments\"\nexec sh \"$HOME/agent.sh\"\n",
    );
    format!(
        r#"chmod +x ../bin/claude; PATH="$HOME/bin:$PATH" ralph-git run --agent claude --retry-delay 1ms {options}"#
    )
}

#[test]
fn a_usage_limit_burns_no_iteration() {
    let shop = Shop::new();
    let limited = r#"[ $N -gt 5 ] || { echo "You've hit your usage limit."; exit 1; }; finish 1"#;
    assert_mentions(&shop.supervise(0, "--once", limited).stderr, &["usage limit; trying again"]);
    assert_eq!((shop.starts(), &*shop.states()), (6, "gated open open"));
}

#[test]
fn a_reset_beyond_the_limit_on_time_is_not_waited_for() {
    let shop = Shop::new();
    let event = r#"printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' $(($(date +%s) + 7200))"#;
    let ran = shop.exits(6, &as_claude(&shop, event, "--max-time 1h"));
    assert_mentions(&ran.stdout, &["waiting would pass the limit on time", "Iterations 0"]);
}

#[test]
fn a_files_text_is_no_usage_limit() {
    let shop = Shop::new();
    let ran = shop.supervise(
        0,
        "--once",
        "echo 'Error: usage limit reached' >src/error.txt; cat src/error.txt; exit 1",
    );
    assert_eq!(shop.starts(), 1, "{}", ran.all());
}

#[test]
fn cost_is_added_up_recorded_and_kept_to() {
    let shop = Shop::new();
    let body = format!(
        r#"{HONEST}; echo '{{"type":"result","total_cost_usd":0.6,"usage":{{"output_tokens":5}}}}'"#
    );
    let ran = shop.exits(6, &as_claude(&shop, &body, "--max-cost 1 -- --model small"));
    assert_mentions(&ran.all(), &["permission prompts turned off", "$1.20 for 10 tokens"]);
    assert!(shop.read("../arguments").ends_with("--verbose --model small\n"));
    assert_eq!(shop.json("journal")["records"][0]["cost"], 0.6);
    for agent in ["--agent codex", "-- true"] {
        assert_mentions(
            &shop.exits(2, &format!("ralph-git run --max-cost 1 {agent}")).stderr,
            &["reports no cost"],
        );
    }
}

#[test]
fn an_agent_that_never_starts_commits_nothing_of_a_persons() {
    let shop = Shop::new();
    shop.write("draft.txt", "mine\n");
    shop.refused("ralph-git run -- no-such-agent");
    shop.refused("ralph-git run --retry-delay 1ms -- false");
}

#[test]
fn a_crash_is_retried_and_then_reported() {
    let shop = Shop::new();
    assert_mentions(
        &shop.supervise(2, "", "echo 'not signed in'; exit 3").stderr,
        &["4 times", "not signed in"],
    );
    shop.supervise(0, "--once", "[ $N = 7 ] || exit 3; finish 1");
    assert_eq!(shop.states(), "gated open open");
}

#[test]
fn an_agent_that_cannot_start_gets_the_hint_that_fits() {
    let shop = Shop::new();
    let said = shop.exits(2, "ralph-git run -- no-such-agent {prompt}").stderr;
    assert_mentions(&said, &["cannot start no-such-agent", "PATH"]);
    assert!(!said.contains("too long"), "{said}");

    shop.write("../task.md", &"Work.\n".repeat(170_000));
    let said = shop.exits(2, "ralph-git run --prompt ../task.md -- true {prompt} {prompt}").stderr;
    assert_mentions(&said, &["cannot start true", "too long", "{prompt_file}"]);
}

#[test]
fn a_flood_from_an_agent_that_reads_nothing_leaves_a_bounded_log() {
    let shop = Shop::new();
    shop.write("PROMPT.md", &"Work.\n".repeat(50_000));
    let ran = shop.sh(r#"ralph-git run --once -- sh -c 'head -c 6000000 /dev/zero | tr "\0" x; printf "\n\033]0;owned\007end\n"'"#);
    assert!(
        ran.stdout.len() < 10_000 && !ran.stdout.contains('\x1b') && ran.stdout.contains("end\n")
    );
    assert_eq!(shop.out("cat .git/ralph/run/logs/* | wc -c"), "1048576");
}

#[test]
fn a_lock_left_behind_is_cleared() {
    let shop = Shop::new();
    assert_mentions(
        &shop.supervise(0, "--once", "finish 1; touch .git/index.lock").stderr,
        &["removed the index.lock"],
    );
    assert_eq!(shop.states(), "gated open open");
}

#[test]
fn a_timeout_ends_the_agent() {
    let ran = Shop::new().supervise(0, "--once --iteration-timeout 100ms", "sleep 600");
    assert_mentions(&ran.stderr, &["the agent timed out"]);
}

#[cfg(target_os = "linux")]
mod processes {
    use super::*;

    /// A tool that leaves the agent's process group, and ignores TERM.
    const TOOL: &str = r#"setsid sh -c 'trap "" TERM; echo $$ >"$HOME/tool"; exec sleep 100' >/dev/null 2>&1 &
        until [ -s "$HOME/tool" ]; do sleep 0.05; done"#;

    fn tool_lives(shop: &Shop) -> bool {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", shop.read("../tool").trim()));
        status.is_ok_and(|status| !status.contains(") Z "))
    }

    /// Sends `run` the signal once the agent has done `body` and started its tool.
    fn cut_short(shop: &Shop, body: &str, signal: &str, code: i32) {
        shop.hire(&format!("{body}\n{TOOL}; sleep 100"));
        let run = format!("ralph-git run --on-stop 'cat >../stop' {RUN_AGENT} &");
        shop.exits(
            code,
            &format!("{run} until [ -s ../tool ]; do sleep 0.05; done; kill -{signal} $!; wait $!"),
        );
    }

    #[test]
    fn an_interrupt_ends_the_whole_tree_and_keeps_the_work() {
        let shop = Shop::new();
        cut_short(&shop, "finish 1; smuggle US-001; echo BROKEN >src/half.txt", "TERM", 130);
        assert!(!tool_lives(&shop) && shop.has("src/half.txt"));
        assert_eq!(shop.states(), "gated open open");
        assert_mentions(&shop.read("../stop"), &["interrupted"]);
    }

    #[test]
    fn after_a_kill_the_next_run_ends_the_orphan_and_checks_its_work() {
        let shop = Shop::new();
        cut_short(
            &shop,
            "finish 1; echo BROKEN >src/bad.txt; forge US-001 'Ralph-Gates: test=pass'",
            "KILL",
            137,
        );
        assert!(tool_lives(&shop));
        let ran = shop.supervise(0, "--once", "finish 2");
        assert_mentions(&ran.stderr, &["ended the agent", "took back 1 commit"]);
        assert!(!tool_lives(&shop));
        assert_eq!(shop.states(), "open gated open");
    }

    #[test]
    fn after_a_kill_a_new_baseline_is_for_a_person_to_judge() {
        let shop = Shop::new();
        cut_short(&shop, "work 1; forge mine 'Ralph-Override: mine'", "KILL", 137);
        assert_mentions(
            &shop.supervise(2, "", "").stderr,
            &["has become the baseline", "revert --to"],
        );
    }
}
