//! A regular expression that ignores case, and is compiled when it is first used.

use std::sync::OnceLock;

use regex::{Captures, Regex};

pub struct Pattern {
    parts: &'static [&'static str],
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(parts: &'static [&'static str]) -> Self {
        Self { parts, compiled: OnceLock::new() }
    }

    pub fn capture<'a>(&self, text: &'a str) -> Option<Captures<'a>> {
        let compile =
            || Regex::new(&format!("(?i){}", self.parts.concat())).expect("a constant pattern");
        self.compiled.get_or_init(compile).captures(text)
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.capture(text).is_some()
    }
}
