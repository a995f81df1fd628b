//! Gemini CLI. Its shell turns git's hooks off, so `run` seals its commits.

use serde_json::Value;

use super::{Format, Heard, Preset, text_at, tool, usage};

pub const PRESET: Preset = Preset {
    name: "gemini",
    command: &[
        "gemini",
        "--prompt={prompt}",
        "--approval-mode=yolo",
        "--output-format",
        "stream-json",
    ],
    liberty: "runs with its permission prompts turned off",
    handicap: None,
    reports_cost: false,
    format: Format::Json(read),
};

fn read(record: &Value) -> Vec<Heard> {
    match record["type"].as_str() {
        // The prompt comes back as a message from the user.
        Some("message") if record["role"] == "assistant" => {
            vec![Heard::Saying(text_at(record, "/content"))]
        }
        Some("tool_use") => vec![tool(&text_at(record, "/tool_name"), &record["parameters"])],
        Some("error") => vec![Heard::Remark(text_at(record, "/message"))],
        Some("result") => {
            let ending = match record["status"] == "error" {
                true => Heard::Failed(text_at(record, "/error/message")),
                false => Heard::Succeeded,
            };
            vec![usage(record, None, &["/stats/total_tokens"]), ending]
        }
        _ => Vec::new(),
    }
}
