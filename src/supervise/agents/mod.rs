//! The agent programs that `run` knows: how to start each, and how to read what it prints.

mod aider;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::ops::journal::Usage;

pub const PRESETS: [&Preset; 6] = [
    &claude::PRESET,
    &codex::PRESET,
    &gemini::PRESET,
    &aider::PRESET,
    &opencode::PRESET,
    &copilot::PRESET,
];

/// How to start one agent program and read its output.
pub struct Preset {
    pub name: &'static str,
    /// With neither `{prompt}` nor `{prompt_file}`, the prompt goes to standard input.
    pub command: &'static [&'static str],
    /// Environment variables that go with the command.
    pub variables: &'static [(&'static str, &'static str)],
    /// What the command lets the agent do without asking, as a sentence that follows its name.
    pub permissions: &'static str,
    /// Text added after the briefing, for an agent that cannot do everything the briefing asks.
    pub restrictions: Option<&'static str>,
    pub reports_cost: bool,
    pub format: Format,
}

/// The format of an agent's output, with the function that reads one line of it.
pub enum Format {
    /// One JSON object on each line. Any other line is treated as a notice.
    Json(fn(&Value) -> Vec<AgentEvent>),
    Text(fn(&str) -> Vec<AgentEvent>),
}

/// What a line of output means.
#[derive(Clone, Debug, PartialEq)]
pub enum AgentEvent {
    /// A message from the model, in whole lines.
    Message(String),
    /// The next few characters of a streamed message.
    MessageDelta(String),
    /// The model used a tool, so its earlier text was not its final message.
    ToolUse(String),
    /// Text from the agent program rather than the model. It is only displayed.
    Notice(String),
    /// Cost and tokens, to be added to the total so far.
    Usage(Usage),
    Failed(String),
    /// The agent reached a usage limit, which resets at this Unix time.
    Limited(Option<i64>),
    /// The agent finished successfully, which cancels any earlier failure or limit.
    Succeeded,
    /// The agent has sent its last record, and should now exit.
    Ended,
    /// The agent is at work again, although it has nothing to show yet.
    Resumed,
}

/// The string at a JSON pointer, or an empty one.
fn text_at(record: &Value, pointer: &str) -> String {
    record.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

/// Reads the cost and token counts at the given JSON pointers. A negative cost is ignored.
fn usage(record: &Value, cost: Option<&str>, tokens: &[&str]) -> AgentEvent {
    let counts = tokens.iter().filter_map(|pointer| record.pointer(pointer)?.as_u64());
    AgentEvent::Usage(Usage {
        cost: cost
            .and_then(|pointer| record.pointer(pointer)?.as_f64())
            .filter(|&cost| cost >= 0.0),
        tokens: counts.reduce(u64::saturating_add),
    })
}

/// Describes a tool call by its name and its most informative argument.
fn tool(name: &str, arguments: &Value) -> AgentEvent {
    let keys = ["command", "file_path", "filePath", "path", "pattern", "description"];
    let subject = keys.iter().find_map(|key| arguments[key].as_str());
    AgentEvent::ToolUse(format!("{name} {}", subject.unwrap_or_default()))
}
