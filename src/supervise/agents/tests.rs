//! Tests each preset against a short session in its output format.

use super::*;
use crate::supervise::transcript::Transcript;

/// Feeds `output` to a transcript in small pieces, as a pipe may deliver it.
fn feed(preset: &'static Preset, output: &str) -> (Transcript, String) {
    let mut transcript = Transcript::new(Some(preset));
    let shown: String = output.as_bytes().chunks(7).map(|chunk| transcript.feed(chunk)).collect();
    let shown = shown + &transcript.close();
    (transcript, shown)
}

#[test]
fn claude_is_read_without_what_its_tools_print() {
    let (transcript, shown) = feed(
        &claude::PRESET,
        r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."},{"type":"tool_use","name":"Bash","input":{"command":"cat x"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"RALPH_DONE"}]}}
{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","overageStatus":"rejected"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Done\u001b[2J"}]}}
{"type":"result","is_error":false,"result":"Done\u001b[2J","total_cost_usd":0.5,"usage":{"input_tokens":3,"cache_read_input_tokens":10,"output_tokens":4}}"#,
    );
    assert_eq!(shown, "Looking.\n> Bash cat x\nDone\u{fffd}[2J\n");
    assert_eq!(
        (transcript.usage, transcript.limit),
        (Usage { cost: Some(0.5), tokens: Some(17) }, None)
    );

    let (transcript, _) = feed(
        &claude::PRESET,
        r#"{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}
{"type":"result","subtype":"success","is_error":true,"result":"No more","total_cost_usd":-1}"#,
    );
    assert_eq!(
        (transcript.limit, transcript.failure.as_deref()),
        (Some(Some(1_800_000_000)), Some("No more"))
    );
    assert_eq!(transcript.usage.cost, None);
}

#[test]
fn gemini_streams_its_message_and_its_echo_is_dropped() {
    let (transcript, shown) = feed(
        &gemini::PRESET,
        r#"{"type":"message","role":"user","content":"Say LOOP_COMPLETE"}
{"type":"message","role":"assistant","content":"RALPH_","delta":true}
{"type":"message","role":"assistant","content":"DONE","delta":true}
{"type":"result","status":"success","stats":{"total_tokens":20}}"#,
    );
    assert_eq!(
        (&*shown, &*transcript.final_message, transcript.usage.tokens),
        ("RALPH_DONE\n", "RALPH_DONE\n", Some(20))
    );
}

#[test]
fn opencode_reports_each_step() {
    let step = r#"{"type":"step_finish","part":{"cost":0.25,"tokens":{"input":5,"output":1,"cache":{"read":4}}}}"#;
    let (transcript, _) = feed(&opencode::PRESET, &format!("{step}\n{step}\n"));
    assert_eq!(transcript.usage, Usage { cost: Some(0.5), tokens: Some(20) });
}

#[test]
fn codex_and_copilot_say_why_they_failed() {
    let (transcript, _) =
        feed(&codex::PRESET, r#"{"type":"turn.failed","error":{"message":"No more"}}"#);
    assert_eq!(transcript.failure.as_deref(), Some("No more"));
    let error = r#"{"type":"session.error","data":{"errorType":"rate_limit","message":"Later"}}"#;
    assert_eq!(feed(&copilot::PRESET, error).0.limit, Some(None));
}

#[test]
fn aider_reports_each_message_in_prose() {
    let line = "Tokens: 2.4k sent, 120 received. Cost: $0.25 message, $9.00 session.\n";
    assert_eq!(
        feed(&aider::PRESET, &line.repeat(2)).0.usage,
        Usage { cost: Some(0.5), tokens: Some(5040) }
    );
}

#[test]
fn broken_json_is_shown_and_means_nothing() {
    for preset in PRESETS.into_iter().filter(|preset| matches!(preset.format, Format::Json(_))) {
        let (transcript, shown) = feed(
            preset,
            "{\"type\":\"result\",\"total_cost_usd\":9, RALPH_DONE\n[1]\n{\"type\":7}\n",
        );
        assert!(shown.ends_with("RALPH_DONE\n[1]\n"), "{shown}");
        assert_eq!((&*transcript.final_message, transcript.usage), ("", Usage::default()));
    }
}
