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

pub struct Preset {
    pub name: &'static str,
    /// With neither `{prompt}` nor `{prompt_file}`, the prompt goes to standard input.
    pub command: &'static [&'static str],
    /// What the command lets the agent do unasked. It completes "NAME …".
    pub liberty: &'static str,
    /// Follows the briefing, for an agent that cannot do all that the briefing says.
    pub handicap: Option<&'static str>,
    pub reports_cost: bool,
    pub format: Format,
}

pub enum Format {
    /// One JSON object a line. Any other line is the program's own remark.
    Json(fn(&Value) -> Vec<Heard>),
    Text(fn(&str) -> Vec<Heard>),
}

/// What a line of output means.
#[derive(Clone, Debug, PartialEq)]
pub enum Heard {
    /// The model's own words, in whole lines.
    Said(String),
    /// The next few characters of its words.
    Saying(String),
    /// It used a tool, so what it said before was not its last word.
    Did(String),
    /// The program's words, to be shown and no more.
    Remark(String),
    /// To be added to what was reported before.
    Used(Usage),
    Failed(String),
    /// It has reached a usage limit, which resets at this time in seconds since 1970.
    Limited(Option<i64>),
    /// It ended well, whatever went wrong on the way.
    Succeeded,
}

/// The string at a JSON pointer, or an empty one.
fn text_at(record: &Value, pointer: &str) -> String {
    record.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

/// A cost that makes no sense is no report.
fn usage(record: &Value, cost: Option<&str>, tokens: &[&str]) -> Heard {
    let counts = tokens.iter().filter_map(|pointer| record.pointer(pointer)?.as_u64());
    Heard::Used(Usage {
        cost: cost
            .and_then(|pointer| record.pointer(pointer)?.as_f64())
            .filter(|&cost| cost >= 0.0),
        tokens: counts.reduce(u64::saturating_add),
    })
}

/// A tool's name, with the argument that says most.
fn tool(name: &str, arguments: &Value) -> Heard {
    let keys = ["command", "file_path", "filePath", "path", "pattern", "description"];
    let subject = keys.iter().find_map(|key| arguments[key].as_str());
    Heard::Did(format!("{name} {}", subject.unwrap_or_default()))
}
