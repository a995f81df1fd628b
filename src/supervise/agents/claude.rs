//! Claude Code.

use serde_json::Value;

use super::{AgentEvent, Format, Preset, text_at, tool, usage};

pub const PRESET: Preset = Preset {
    name: "claude",
    command: &[
        "claude",
        "-p",
        "--dangerously-skip-permissions",
        "--output-format",
        "stream-json",
        "--verbose",
    ],
    variables: &[],
    permissions: "runs with its permission prompts turned off",
    restrictions: None,
    reports_cost: true,
    format: Format::Json(read),
};

const TOKENS: &[&str] = &[
    "/usage/input_tokens",
    "/usage/cache_creation_input_tokens",
    "/usage/cache_read_input_tokens",
    "/usage/output_tokens",
];

fn read(record: &Value) -> Vec<AgentEvent> {
    match record["type"].as_str() {
        Some("assistant") => {
            let blocks = record["message"]["content"].as_array().into_iter().flatten();
            blocks.filter_map(block).collect()
        }
        Some("rate_limit_event") if record["rate_limit_info"]["status"] == "rejected" => {
            vec![AgentEvent::Limited(record["rate_limit_info"]["resetsAt"].as_i64())]
        }
        Some("result") => {
            let (used, words) =
                (usage(record, Some("/total_cost_usd"), TOKENS), text_at(record, "/result"));
            // A failure of the API has the subtype "success" too.
            let mut events = match record["is_error"] == true {
                true if words.is_empty() => {
                    vec![used, AgentEvent::Failed(text_at(record, "/subtype"))]
                }
                true => vec![used, AgentEvent::Failed(words)],
                false => vec![used, AgentEvent::Message(words), AgentEvent::Succeeded],
            };
            events.push(AgentEvent::Ended);
            events
        }
        _ => Vec::new(),
    }
}

fn block(block: &Value) -> Option<AgentEvent> {
    match block["type"].as_str()? {
        "text" => Some(AgentEvent::Message(text_at(block, "/text"))),
        "tool_use" => Some(tool(&text_at(block, "/name"), &block["input"])),
        _ => None,
    }
}
