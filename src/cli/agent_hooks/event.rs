//! Reads what an agent writes to a hook's standard input. Agents differ only in their names for
//! things, so one reader takes them all.

use std::path::PathBuf;

use serde_json::Value;

use super::agents::Protocol;
use super::guard::ToolInput;

pub struct Input {
    pub session_id: String,
    /// The conversation's current folder, which may be in a separate worktree.
    pub cwd: Option<PathBuf>,
    /// The event as the agent named it.
    pub name: String,
    pub event: Event,
    /// Who sent it, if it is one of the agents that also read Claude Code's settings.
    pub guest: Option<Protocol>,
}

pub enum Event {
    Start,
    Prompt(String),
    Tool(ToolInput),
    Stop {
        last_message: String,
    },
    /// The turn was cancelled, or ended in an error.
    Abort,
    Other,
}

impl Input {
    pub fn read(json: &Value) -> Self {
        let field = |keys: &[&str]| keys.iter().find_map(|key| json.get(key));
        let text =
            |keys: &[&str]| field(keys).and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut name = text(&["hook_event_name", "hookEventName"]);
        if name.is_empty() {
            // Copilot's own form does not name the event.
            let telling = [
                ("toolName", "preToolUse"),
                ("stopReason", "stop"),
                ("source", "sessionStart"),
                ("prompt", "userPromptSubmit"),
            ];
            let found = telling.into_iter().find(|(key, _)| json.get(key).is_some());
            name = found.map_or("", |found| found.1).into();
        }
        let event = match &*name.to_lowercase() {
            "sessionstart" => Event::Start,
            "userpromptsubmit" | "userpromptsubmitted" | "beforeagent" | "beforesubmitprompt" => {
                Event::Prompt(text(&["prompt"]))
            }
            "pretooluse" | "beforetool" => Event::Tool(ToolInput::read(
                &text(&["tool_name", "toolName"]),
                field(&["tool_input", "toolArgs"]).unwrap_or(&Value::Null),
            )),
            "stop" if matches!(&*text(&["status"]), "aborted" | "error") => Event::Abort,
            "stop" | "agentstop" | "afteragent" => {
                Event::Stop { last_message: text(&["last_assistant_message", "prompt_response"]) }
            }
            _ => Event::Other,
        };
        let guest = match (field(&["cursor_version", "conversation_id"]), field(&["timestamp"])) {
            (Some(_), _) => Some(Protocol::Cursor),
            (None, Some(_)) => Some(Protocol::Copilot),
            (None, None) => None,
        };
        let folders = [&json["cwd"], &json["workspace_roots"][0]].map(Value::as_str);
        Self {
            session_id: text(&["conversation_id", "session_id", "sessionId"]),
            cwd: folders.into_iter().flatten().find(|folder| !folder.is_empty()).map(Into::into),
            name,
            event,
            guest,
        }
    }
}
