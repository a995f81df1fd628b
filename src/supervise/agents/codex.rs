//! Codex. Its sandbox makes `.git` read-only, so `run` commits its work.

use serde_json::Value;

use super::{AgentEvent, Format, Preset, text_at, usage};

pub const PRESET: Preset = Preset {
    name: "codex",
    command: &[
        "codex",
        "exec",
        "--json",
        "--sandbox",
        "workspace-write",
        // Nobody is there to answer a request for approval.
        "--config",
        "approval_policy=never",
        "-",
    ],
    variables: &[],
    permissions: "asks no permission inside its own sandbox, and the gates run its code outside that",
    restrictions: Some(
        "You cannot write to .git, so `git add`, `git commit` and ralph-git's commands will fail. \
         Run the gates' commands yourself, and edit the plan and the log as files: set the story's \
         flag when it is done. What you leave is checked, and committed for you.",
    ),
    reports_cost: false,
    format: Format::Json(read),
};

fn read(record: &Value) -> Vec<AgentEvent> {
    let item = &record["item"];
    match (record["type"].as_str(), item["type"].as_str()) {
        (Some("item.completed"), Some("agent_message")) => {
            vec![AgentEvent::Message(text_at(item, "/text"))]
        }
        (Some("item.completed"), Some("command_execution")) => {
            vec![AgentEvent::ToolUse(text_at(item, "/command"))]
        }
        (Some("item.completed"), Some("file_change")) => {
            let changes = item["changes"].as_array().into_iter().flatten();
            changes
                .map(|change| AgentEvent::ToolUse(format!("edit {}", text_at(change, "/path"))))
                .collect()
        }
        (Some("item.completed"), Some("error")) => {
            vec![AgentEvent::Notice(text_at(item, "/message"))]
        }
        (Some("turn.completed"), _) => {
            vec![
                usage(record, None, &["/usage/input_tokens", "/usage/output_tokens"]),
                AgentEvent::Succeeded,
                AgentEvent::Ended,
            ]
        }
        (Some("turn.failed"), _) => {
            vec![AgentEvent::Failed(text_at(record, "/error/message")), AgentEvent::Ended]
        }
        // Codex may retry after an error. It reports `turn.failed` when it gives up.
        (Some("error"), _) => vec![AgentEvent::Notice(text_at(record, "/message"))],
        _ => Vec::new(),
    }
}
