//! Codex. Its sandbox makes `.git` read-only, so `run` commits its work.

use serde_json::Value;

use super::{Format, Heard, Preset, text_at, usage};

pub const PRESET: Preset = Preset {
    name: "codex",
    command: &["codex", "exec", "--json", "--sandbox", "workspace-write", "-"],
    liberty: "asks no permission inside its own sandbox, and the gates run its code outside that",
    reports_cost: false,
    format: Format::Json(read),
};

fn read(record: &Value) -> Vec<Heard> {
    let item = &record["item"];
    match (record["type"].as_str(), item["type"].as_str()) {
        (Some("item.completed"), Some("agent_message")) => {
            vec![Heard::Said(text_at(item, "/text"))]
        }
        (Some("item.completed"), Some("command_execution")) => {
            vec![Heard::Did(text_at(item, "/command"))]
        }
        (Some("item.completed"), Some("file_change")) => {
            let changes = item["changes"].as_array().into_iter().flatten();
            changes.map(|change| Heard::Did(format!("edit {}", text_at(change, "/path")))).collect()
        }
        (Some("turn.completed"), _) => {
            vec![
                usage(record, None, &["/usage/input_tokens", "/usage/output_tokens"]),
                Heard::Succeeded,
            ]
        }
        (Some("turn.failed"), _) => vec![Heard::Failed(text_at(record, "/error/message"))],
        // It may try again, and says `turn.failed` when it gives up.
        (Some("error"), _) => vec![Heard::Remark(text_at(record, "/message"))],
        _ => Vec::new(),
    }
}
