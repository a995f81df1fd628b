//! OpenCode.

use serde_json::Value;

use super::{AgentEvent, Format, Preset, text_at, tool, usage};

pub const PRESET: Preset = Preset {
    name: "opencode",
    // Without `--auto` it gives up, with exit code 0, at the first path outside the project.
    command: &["opencode", "run", "--auto", "--format", "json"],
    variables: &[],
    permissions: "asks no permission for anything that its own configuration does not deny",
    restrictions: None,
    reports_cost: true,
    format: Format::Json(read),
};

const TOKENS: &[&str] = &[
    "/tokens/input",
    "/tokens/output",
    "/tokens/reasoning",
    "/tokens/cache/read",
    "/tokens/cache/write",
];

fn read(record: &Value) -> Vec<AgentEvent> {
    let part = &record["part"];
    match record["type"].as_str() {
        Some("text") => vec![AgentEvent::Message(text_at(part, "/text"))],
        Some("tool_use") => vec![tool(&text_at(part, "/tool"), &part["state"]["input"])],
        Some("step_finish") => {
            let ended =
                (part["reason"] == "stop").then_some([AgentEvent::Succeeded, AgentEvent::Ended]);
            [usage(part, Some("/cost"), TOKENS)]
                .into_iter()
                .chain(ended.into_iter().flatten())
                .collect()
        }
        Some("step_start") => vec![AgentEvent::Resumed],
        Some("error") => {
            let failed = AgentEvent::Failed(text_at(record, "/error/data/message"));
            let is_limited = record["error"]["data"]["statusCode"] == 429;
            [failed].into_iter().chain(is_limited.then_some(AgentEvent::Limited(None))).collect()
        }
        _ => Vec::new(),
    }
}
