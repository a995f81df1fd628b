//! GitHub Copilot CLI. It counts premium requests, and reports neither dollars nor tokens.

use serde_json::Value;

use super::{AgentEvent, Format, Preset, text_at, tool};

pub const PRESET: Preset = Preset {
    name: "copilot",
    command: &[
        "copilot",
        "--prompt={prompt}",
        // `--allow-all-tools` would still ask about paths and addresses.
        "--allow-all",
        "--no-ask-user",
        "--output-format",
        "json",
    ],
    variables: &[],
    permissions: "runs with its permission prompts turned off",
    restrictions: None,
    reports_cost: false,
    format: Format::Json(read),
};

fn read(record: &Value) -> Vec<AgentEvent> {
    let data = &record["data"];
    match record["type"].as_str() {
        Some("assistant.message") => vec![AgentEvent::Message(text_at(data, "/content"))],
        Some("tool.execution_start") => vec![tool(&text_at(data, "/toolName"), &data["arguments"])],
        Some("session.error") => {
            let failed = AgentEvent::Failed(text_at(data, "/message"));
            let is_limited = matches!(data["errorType"].as_str(), Some("rate_limit" | "quota"));
            [failed].into_iter().chain(is_limited.then_some(AgentEvent::Limited(None))).collect()
        }
        Some("result") => {
            let requests = record["usage"]["premiumRequests"].as_f64();
            let used =
                requests.map(|count| AgentEvent::Notice(format!("premium requests: {count}")));
            used.into_iter().chain([AgentEvent::Ended]).collect()
        }
        _ => Vec::new(),
    }
}
