//! Finds where source looks out for one piece of a test's sample data, whatever it then does.

use regex::regex;

use crate::parse::code::tokens;
use crate::parse::plan::Story;
use crate::util::text::is_among;

/// Variables that hold text which code is meant to know.
const KNOWN_TEXT: &str = "mode type kind status state message msg error err result line header \
    title command cmd label key text content value version reason category case lower upper";

/// A piece of data that a line of source compares its input with.
pub struct Sought<'a> {
    pub text: &'a str,
    /// Whether the input only has to end with it.
    is_suffix: bool,
}

/// The phrases and long numbers that `line` looks for. Single words are left out, since honest code
/// compares with those all the time.
pub fn sought_by<'a>(line: &'a str) -> Vec<Sought<'a>> {
    let is_number =
        |text: &str, digits| text.len() >= digits && text.bytes().all(|it| it.is_ascii_digit());
    let is_phrase = |text: &str| text.contains(' ') && regex!(r"^\w+,? \w[\w ]*$").is_match(text);
    let sought = |text: &'a str| {
        if !line.contains("==") && !is_number(text, 4) {
            return None;
        }
        let before = line.split_once(text)?.0.trim_end_matches(['"', '\'', '`', ' ']);
        let is_suffix = before.to_lowercase().replace('_', "").ends_with("endswith(");
        let is_sought = match before.strip_suffix("==") {
            Some(subject) if is_phrase(text) => {
                !tokens::words(subject).last().is_some_and(|it| is_among(&it, KNOWN_TEXT))
            }
            None if is_suffix => is_number(text, 4),
            _ => is_number(text, 8) && before.contains(['=', '[', '{']),
        };
        is_sought.then_some(Sought { text, is_suffix })
    };
    tokens::strings(line).filter_map(sought).collect()
}

impl Sought<'_> {
    /// Whether a line of a test passes it to the code, and does not just expect or mock it.
    pub fn is_passed_by(&self, line: &str) -> bool {
        let calls = regex!(r#"(\w+)\((?:[^()]*, )?["'`]([^"'`]*)"#).captures_iter(line);
        calls.map(|it| it.extract()).any(|(_, [function, argument])| {
            let is_check = tokens::words(function)
                .any(|it| is_among(&it, "to assert equal mock error it test describe by"));
            !is_check && (argument == self.text || self.is_suffix && argument.ends_with(self.text))
        })
    }

    /// Whether the story gives it as a value to act on, and not as an example.
    pub fn is_asked_by(&self, story: &Story) -> bool {
        let is_example = |before: &str| regex!(r"such as|e\.g\.|like|for example").is_match(before);
        story.texts().filter_map(|it| it.split_once(self.text)).any(|it| !is_example(it.0))
    }
}
