//! Keeps a CI service from taking anything that ralph-git prints for a command.
//!
//! GitHub Actions obeys a line that starts with `::`. It, Azure Pipelines and TeamCity also obey
//! a marker such as `##[` anywhere in a line. A gate or an agent could use these to forge or hide
//! a result. They are always broken, because a container in CI has no way to know that it is in CI.

use std::io;
use std::sync::{Mutex, PoisonError};

use crate::util::console::Console;

/// What stands before the `[` of a command.
const MARKERS: [&str; 3] = ["##", "##vso", "##teamcity"];
const LONGEST_MARKER: usize = "##teamcity".len();

/// What takes the place of a marker's last character, as it does of a control character.
const REPLACEMENT: &str = "\u{fffd}";

/// A console that breaks every command, even one that is written in several pieces.
pub struct WithoutCommands<'a> {
    console: &'a dyn Console,
    out: Mutex<Scanner>,
    err: Mutex<Scanner>,
}

/// Follows one stream of text.
#[derive(Default)]
struct Scanner {
    /// The last characters of the current line, without its indentation.
    line: String,
    in_colour_code: bool,
}

/// Breaks the commands in a whole text.
pub fn without_commands(text: &str) -> String {
    Scanner::default().replace(text, REPLACEMENT)
}

/// The same for JSON, whose values do not change. None of its lines can start with `::`.
pub fn json_without_commands(json: &str) -> String {
    Scanner::default().replace(json, r"\u005b")
}

impl Scanner {
    fn replace(&mut self, text: &str, replacement: &str) -> String {
        let mut replaced = String::with_capacity(text.len());
        for character in text.chars() {
            match self.ends_marker(character) {
                true => replaced.push_str(replacement),
                false => replaced.push(character),
            }
        }
        replaced
    }

    fn ends_marker(&mut self, character: char) -> bool {
        if matches!(character, '\n' | '\r') {
            *self = Self::default();
            return false;
        }
        if self.in_colour_code || character == '\x1b' {
            self.in_colour_code = !character.is_ascii_alphabetic();
            return false;
        }
        // A runner's comparison may skip invisible characters, and there are many of those.
        if !character.is_ascii() || (self.line.is_empty() && !character.is_ascii_graphic()) {
            return false;
        }
        let ends_marker = match character {
            ':' => self.line == ":",
            '[' => MARKERS.iter().any(|marker| self.line.ends_with(marker)),
            _ => false,
        };
        // The replacement is not ASCII either, so another `:` or `[` would end the marker too.
        if !ends_marker {
            self.line.push(character.to_ascii_lowercase());
            self.line.drain(..self.line.len().saturating_sub(LONGEST_MARKER));
        }
        ends_marker
    }
}

impl<'a> WithoutCommands<'a> {
    pub fn new(console: &'a dyn Console) -> Self {
        Self { console, out: Mutex::default(), err: Mutex::default() }
    }
}

impl Console for WithoutCommands<'_> {
    fn out(&self, text: &str) {
        let mut scanner = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        self.console.out(&scanner.replace(text, REPLACEMENT));
    }

    fn err(&self, text: &str) {
        let mut scanner = self.err.lock().unwrap_or_else(PoisonError::into_inner);
        self.console.err(&scanner.replace(text, REPLACEMENT));
    }

    fn status(&self, text: Option<&str>) {
        self.console.status(text);
    }

    fn input(&self, limit: u64) -> io::Result<Vec<u8>> {
        self.console.input(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_broken_wherever_the_text_is_split() {
        for (text, expected) in [
            ("a\n \t::error::b", "a\n \t:?error::b"),
            ("\u{a0}:\u{200b}:error::b", "\u{a0}:\u{200b}?error::b"),
            (":::error::b", ":??error::b"),
            ("\x1b[1m:\x1b[0m:error::b", "\x1b[1m:\x1b[0m?error::b"),
            (
                "at ###[error]b ##VSO[task.a] ##teamcity[b]",
                "at ###?error]b ##VSO?task.a] ##teamcity?b]",
            ),
            ("a::b\n## [1.0]\n#[test]\n: :", "a::b\n## [1.0]\n#[test]\n: :"),
        ] {
            for (at, _) in text.char_indices() {
                let mut scanner = Scanner::default();
                let pieces = [&text[..at], &text[at..]].map(|piece| scanner.replace(piece, "?"));
                assert_eq!(pieces.concat(), expected);
            }
        }
    }
}
