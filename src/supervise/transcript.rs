//! Reads an agent's output as it arrives, deciding what to display and what to keep.

use super::agents::{AgentEvent, Format, Preset};
use crate::ops::journal::Usage;
use crate::util::{excerpt, text};

/// A longer line is cut. One JSON record can hold a whole file.
const LONGEST_LINE: usize = 4 << 20;
const LONGEST_SHOWN: usize = 4_000;
/// How much of the end of the agent's words is kept, in bytes.
const MESSAGE_BYTES_KEPT: usize = 16 << 10;

#[derive(Default)]
pub struct Transcript {
    format: Option<&'static Format>,
    /// The line that has not ended yet.
    partial: Vec<u8>,
    /// Text that is safe to print, and is waiting to be shown.
    shown: String,
    /// What the model said after its last tool call. Without a preset, the end of the output.
    pub final_message: String,
    pub usage: Usage,
    /// The reason that the agent gave for failing.
    pub failure: Option<String>,
    /// Set if the agent reported a usage limit. The inner value is the Unix time of the reset.
    pub limit: Option<Option<i64>>,
    /// Whether the agent has sent its last record, and done nothing since.
    pub has_ended: bool,
}

impl Transcript {
    pub fn new(preset: Option<&'static Preset>) -> Self {
        Self { format: preset.map(|preset| &preset.format), ..Self::default() }
    }

    /// Reads more output, and returns the text to show for it.
    pub fn feed(&mut self, chunk: &[u8]) -> String {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            let room = LONGEST_LINE - self.partial.len();
            self.partial.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
        std::mem::take(&mut self.shown)
    }

    /// Reads a last line that has no newline, and returns the text to show for it.
    pub fn close(&mut self) -> String {
        if !self.partial.is_empty() {
            self.end_line();
        }
        std::mem::take(&mut self.shown)
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.partial);
        let events = match self.format {
            None => vec![AgentEvent::Message(excerpt::plain(&line))],
            Some(Format::Text(read)) => read(&excerpt::plain(&line)),
            Some(Format::Json(read)) => match serde_json::from_slice(&line) {
                Ok(record @ serde_json::Value::Object(_)) => read(&record),
                _ => vec![AgentEvent::Notice(excerpt::plain(&line))],
            },
        };
        events.into_iter().for_each(|event| self.handle(event));
    }

    fn handle(&mut self, event: AgentEvent) {
        if !matches!(event, AgentEvent::Notice(_)) {
            self.has_ended = event == AgentEvent::Ended;
        }
        match event {
            AgentEvent::Ended | AgentEvent::Resumed => {}
            AgentEvent::Message(words) => {
                let words = words + "\n";
                // A final record repeats the last message.
                let is_json = matches!(self.format, Some(Format::Json(_)));
                if !(is_json && self.final_message.ends_with(&words)) {
                    self.show(&words);
                    self.keep(&words);
                }
            }
            AgentEvent::MessageDelta(words) => {
                self.shown += &text::inert(&words);
                self.keep(&words);
            }
            AgentEvent::ToolUse(action) => {
                self.end_message();
                self.final_message.clear();
                self.show(&format!("> {}", text::line(&action, 160)));
            }
            AgentEvent::Notice(words) => self.show(&words),
            AgentEvent::Usage(usage) => self.usage += usage,
            AgentEvent::Failed(why) => {
                self.end_message();
                self.show(&why);
                self.failure = Some(text::line(&why, 4000));
            }
            AgentEvent::Limited(reset) => self.limit = Some(reset),
            AgentEvent::Succeeded => {
                self.end_message();
                (self.failure, self.limit) = (None, None);
            }
        }
    }

    fn end_message(&mut self) {
        if !self.final_message.is_empty() && !self.final_message.ends_with('\n') {
            self.final_message.push('\n');
            self.shown.push('\n');
        }
    }

    fn show(&mut self, words: &str) {
        self.shown += &text::inert(&text::clip(words.trim_end(), LONGEST_SHOWN));
        self.shown.push('\n');
    }

    fn keep(&mut self, words: &str) {
        self.final_message += words;
        if self.final_message.len() > 2 * MESSAGE_BYTES_KEPT {
            let start = self
                .final_message
                .ceil_char_boundary(self.final_message.len() - MESSAGE_BYTES_KEPT);
            self.final_message.drain(..start);
        }
    }
}
