//! An agent's output as it arrives: what to show, and the little that is worth keeping.

use super::agents::{Format, Heard, Preset};
use crate::ops::journal::Usage;
use crate::util::{excerpt, text};

/// A longer line is cut. One JSON record can hold a whole file.
const LONGEST_LINE: usize = 4 << 20;
const LONGEST_SHOWN: usize = 4_000;
/// How much of the end of the agent's words is kept, in bytes.
const WORDS_KEPT: usize = 16 << 10;

#[derive(Default)]
pub struct Transcript {
    format: Option<&'static Format>,
    /// The line that has not ended yet.
    partial: Vec<u8>,
    /// Made harmless, and waiting to be shown.
    shown: String,
    /// What it said after its last use of a tool. For a plain command, the end of its output.
    pub last_words: String,
    pub usage: Usage,
    /// Why it failed, in its own words.
    pub failure: Option<String>,
    /// The usage limit that it reported, with the time of the reset if it gave one.
    pub limit: Option<Option<i64>>,
}

impl Transcript {
    pub fn new(preset: Option<&'static Preset>) -> Self {
        Self { format: preset.map(|preset| &preset.format), ..Self::default() }
    }

    /// Takes in more output, and gives the text to show for it.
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

    /// Takes in a last line that has no end.
    pub fn close(&mut self) -> String {
        if !self.partial.is_empty() {
            self.end_line();
        }
        std::mem::take(&mut self.shown)
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.partial);
        let heard = match self.format {
            None => vec![Heard::Said(excerpt::plain(&line))],
            Some(Format::Text(read)) => read(&excerpt::plain(&line)),
            Some(Format::Json(read)) => match serde_json::from_slice(&line) {
                Ok(record @ serde_json::Value::Object(_)) => read(&record),
                _ => vec![Heard::Remark(excerpt::plain(&line))],
            },
        };
        heard.into_iter().for_each(|heard| self.note(heard));
    }

    fn note(&mut self, heard: Heard) {
        match heard {
            Heard::Said(words) => {
                let words = words + "\n";
                // A final record repeats the last message.
                let is_json = matches!(self.format, Some(Format::Json(_)));
                if !(is_json && self.last_words.ends_with(&words)) {
                    self.show(&words);
                    self.keep(&words);
                }
            }
            Heard::Saying(words) => {
                self.shown += &text::inert(&words);
                self.keep(&words);
            }
            Heard::Did(action) => {
                self.end_words();
                self.last_words.clear();
                self.show(&format!("> {}", text::line(&action, 160)));
            }
            Heard::Remark(words) => self.show(&words),
            Heard::Used(usage) => self.usage += usage,
            Heard::Failed(why) => {
                self.end_words();
                self.show(&why);
                self.failure = Some(text::line(&why, 1000));
            }
            Heard::Limited(reset) => self.limit = Some(reset),
            Heard::Succeeded => {
                self.end_words();
                (self.failure, self.limit) = (None, None);
            }
        }
    }

    fn end_words(&mut self) {
        if !self.last_words.is_empty() && !self.last_words.ends_with('\n') {
            self.last_words.push('\n');
            self.shown.push('\n');
        }
    }

    fn show(&mut self, words: &str) {
        self.shown += &text::inert(&text::clip(words.trim_end(), LONGEST_SHOWN));
        self.shown.push('\n');
    }

    fn keep(&mut self, words: &str) {
        self.last_words += words;
        if self.last_words.len() > 2 * WORDS_KEPT {
            let start = self.last_words.ceil_char_boundary(self.last_words.len() - WORDS_KEPT);
            self.last_words.drain(..start);
        }
    }
}
