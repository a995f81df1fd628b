//! Gemini CLI. Its shell turns git's hooks off, so `run` stamps its work afterwards.

use serde_json::Value;

use super::{AgentEvent, Format, Preset, text_at, tool, usage};

pub const PRESET: Preset = Preset {
    name: "gemini",
    command: &[
        "gemini",
        "--prompt={prompt}",
        "--approval-mode=yolo",
        // Otherwise it exits at once in a folder that nobody has told it to trust.
        "--skip-trust",
        "--output-format",
        "stream-json",
    ],
    // `--skip-trust` takes effect too late for the project's own hooks and skills.
    variables: &[("GEMINI_CLI_TRUST_WORKSPACE", "true")],
    permissions: "trusts this folder, and runs with its permission prompts turned off",
    restrictions: None,
    reports_cost: false,
    format: Format::Json(read),
};

fn read(record: &Value) -> Vec<AgentEvent> {
    match record["type"].as_str() {
        // The prompt comes back as a message from the user.
        Some("message") if record["role"] == "assistant" => {
            vec![AgentEvent::MessageDelta(text_at(record, "/content"))]
        }
        Some("tool_use") => vec![tool(&text_at(record, "/tool_name"), &record["parameters"])],
        Some("error") => vec![AgentEvent::Notice(text_at(record, "/message"))],
        Some("result") => {
            let ending = match record["status"] == "error" {
                true => AgentEvent::Failed(text_at(record, "/error/message")),
                false => AgentEvent::Succeeded,
            };
            vec![usage(record, None, &["/stats/total_tokens"]), ending, AgentEvent::Ended]
        }
        _ => Vec::new(),
    }
}
