//! Finds where a token ends, given Ruby's syntax for strings and comments.

use std::mem;

use memchr::{memchr, memmem};

use super::{Kind, Token};

/// Strings within strings are followed only this deep, which keeps the stack small on any input.
const MAX_NESTING: usize = 8;
/// A `/` that does not close within this many bytes is read as an operator.
const MAX_REGEX_LENGTH: usize = 500;

pub struct Scanner<'a> {
    text: &'a str,
    /// The delimiters of the heredocs opened on this line.
    heredocs: Vec<&'a str>,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { text, heredocs: Vec::new() }
    }

    /// The kind and the end of the token that starts at `at`.
    pub fn token(&mut self, at: usize, previous: Option<&Token>) -> (Kind, usize) {
        let literal = match self.rest(at) {
            [b'#', ..] => return (Kind::Comment, self.line_end(at)),
            rest if rest.starts_with(b"=begin") => {
                return (Kind::Comment, self.past(at, b"\n=end"));
            }
            &[quote @ (b'"' | b'\'' | b'`'), ..] => Some(self.quoted(at + 1, quote, 0)),
            [b'/', ..] if expects_value(previous) => self.regex(at),
            [b'%', b'q' | b'Q' | b'w' | b'W' | b'i' | b'r', ..] => self.percent(at + 2),
            [b'%', b'(', ..] => self.percent(at + 1),
            [b'<', b'<', ..] => self.heredoc(at + 2),
            _ => None,
        };
        match (literal, self.word_end(at)) {
            (Some(end), _) => (Kind::Literal, end),
            (None, end) if end > at => (Kind::Word, end),
            _ => (Kind::Symbol, at + 1),
        }
    }

    /// Where code resumes after the line break at `at`, past any heredocs.
    pub fn next_line(&mut self, mut at: usize) -> usize {
        for closer in mem::take(&mut self.heredocs) {
            while at < self.text.len() {
                let start = at + 1;
                at = self.line_end(start);
                if self.text[start..at].trim() == closer {
                    break;
                }
            }
        }
        (at + 1).min(self.text.len())
    }

    fn rest(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    fn word_end(&self, at: usize) -> usize {
        at + self.rest(at).iter().take_while(|byte| in_word(**byte)).count()
    }

    fn line_end(&self, at: usize) -> usize {
        memchr(b'\n', self.rest(at)).map_or(self.text.len(), |length| at + length)
    }

    fn past(&self, at: usize, closer: &[u8]) -> usize {
        memmem::find(self.rest(at), closer).map_or(self.text.len(), |it| at + it + closer.len())
    }

    /// The end of a string whose text starts at `at`.
    fn quoted(&self, mut at: usize, quote: u8, nesting: usize) -> usize {
        let interpolates = quote == b'"' && nesting < MAX_NESTING;
        loop {
            at = match self.rest(at) {
                [] => return self.text.len(),
                [b'\\', ..] => at + 2,
                [first, ..] if *first == quote => return at + 1,
                [b'#', b'{', ..] if interpolates => self.embedded(at + 2, nesting),
                _ => at + 1,
            };
        }
    }

    /// The end of the code that is interpolated into a string.
    fn embedded(&self, mut at: usize, nesting: usize) -> usize {
        let mut depth = 1;
        while depth > 0 {
            (at, depth) = match self.rest(at) {
                [] => break,
                [b'{', ..] => (at + 1, depth + 1),
                [b'}', ..] => (at + 1, depth - 1),
                [b'(', b'/', ..] => (self.regex(at + 1).unwrap_or(at + 1), depth),
                &[quote @ (b'"' | b'\'' | b'`'), ..] => {
                    (self.quoted(at + 1, quote, nesting + 1), depth)
                }
                _ => (at + 1, depth),
            };
        }
        at
    }

    fn regex(&self, start: usize) -> Option<usize> {
        let (mut at, mut in_class) = (start + 1, false);
        while at < start + MAX_REGEX_LENGTH {
            match self.rest(at).first()? {
                b'\n' => break,
                b'\\' => at += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// The end of a Ruby percent literal, such as `%w[…]`.
    fn percent(&self, at: usize) -> Option<usize> {
        let opener = *self.rest(at).first()?;
        let closer = b")]}>"[memchr(opener, b"([{<")?];
        let mut depth = 0;
        let length = self.rest(at).iter().position(|&byte| {
            depth += i32::from(byte == opener) - i32::from(byte == closer);
            depth == 0
        });
        Some(length.map_or(self.text.len(), |length| at + length + 1))
    }

    fn heredoc(&mut self, at: usize) -> Option<usize> {
        let indented = matches!(self.rest(at), [b'~' | b'-', ..]);
        let at = at + usize::from(indented);
        let quoted = matches!(self.rest(at), [b'\'' | b'"', ..]);
        let start = at + usize::from(quoted);
        let end = self.word_end(start);
        let closer = self.text.get(start..end)?;
        if !closer.starts_with(|c: char| c.is_ascii_uppercase()) {
            return None;
        }
        self.heredocs.push(closer);
        Some(end + usize::from(quoted && matches!(self.rest(end), [b'\'' | b'"', ..])))
    }
}

/// Whether a `/` here starts a regular expression rather than dividing.
fn expects_value(previous: Option<&Token>) -> bool {
    previous.is_none_or(|token| match token.kind {
        Kind::Symbol => !matches!(token.text, ")" | "]" | "}"),
        _ => matches!(token.text, "return" | "case" | "when" | "match"),
    })
}
