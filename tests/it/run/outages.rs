//! A provider that is down or at its limit, and an agent that does not exit.

use super::HONEST;
use crate::test_repo::{TestRepo, assert_mentions};

fn result(is_error: bool, words: &str) -> String {
    format!(
        r#"echo '{{"type":"result","is_error":{is_error},"result":"{words}","total_cost_usd":0.5}}'"#
    )
}

#[test]
fn an_outage_is_waited_out_and_is_no_attempt() {
    for message in ["API Error: 529 Overloaded", "API Error: Connection error."] {
        let repo = TestRepo::new();
        let down = result(true, message);
        let body = format!("case $N in 1) finish 1;; 8) finish 2;; *) {down}; exit 1;; esac");
        repo.supervise(6, "--agent claude --max-iterations 2 --max-attempts 1", &body);
        assert_eq!((repo.starts(), &*repo.states()), (8, "gated gated open"));
    }
}

#[test]
fn an_agent_that_has_never_connected_is_reported() {
    let output = TestRepo::new().supervise(2, "", "echo 'API Error: Connection error.'; exit 1");
    assert_mentions(&output.stderr, &["4 times", "Connection error"]);
}

#[test]
fn a_billing_error_stops_the_run_at_once() {
    let codex = r#"echo '{"type":"turn.failed","error":{"message":"Quota exceeded. Check your plan and billing details."}}'; exit 1"#;
    let opencode = r#"echo '{"type":"error","error":{"data":{"statusCode":429,"message":"insufficient_quota"}}}'"#;
    for (options, body) in [
        ("--agent codex", codex),
        ("--agent opencode", opencode),
        ("", "echo 'Credit balance is too low'"),
    ] {
        let repo = TestRepo::new();
        assert_mentions(&repo.supervise(2, options, body).stderr, &["billing error", "add credit"]);
        assert_eq!(repo.starts(), 1);
    }
}

#[test]
fn a_reset_is_waited_for_in_its_own_zone() {
    let body = r#"echo "You've hit your limit · resets $(TZ=UTC-12 date +%H):00 (UTC+6)"; exit 1"#;
    let repo = TestRepo::new();
    repo.write_agent(body);
    let wait = "until grep -qs 'trying again' ../said; do sleep 0.05; done";
    let run = format!("ralph-git run {} 2>../said", super::RUN_AGENT);
    repo.exits(6, &format!("{run} & {wait}; ralph-git stop; wait $!"));
    assert_mentions(&repo.read("../said"), &["trying again in 5h"]);
    assert_eq!(repo.starts(), 1);
}

#[test]
fn an_agent_that_succeeded_only_quotes_a_limit() {
    let limit = "You've hit your session limit · resets 8pm";
    for body in [format!("{HONEST}; echo \"{limit}\""), format!("echo \"It now matches: {limit}\"")]
    {
        let repo = TestRepo::new();
        let output = repo.supervise(0, "--once --max-time 1m", &body);
        assert_mentions(&output.stderr, &["the agent finished"]);
    }
}

#[test]
fn an_agent_that_hangs_after_its_result_has_finished() {
    let repo = TestRepo::new();
    let body = format!("{}; sleep 100", result(false, "Done"));
    let output = repo.supervise(0, "--agent claude --once --iteration-timeout 3s", &body);
    assert_mentions(&output.stderr, &["did not exit", "the agent finished", "$0.50"]);
}
