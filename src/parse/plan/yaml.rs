//! Stories in YAML, and edits that change one value without touching the rest.

use super::format::{Fault, Splice};
use super::vocabulary::{self, Field};
use super::{Flag, Story};
pub use crate::parse::yaml::Node;
use crate::util::lines;

/// The one document in a plan.
pub fn document(text: &str) -> Result<Node, Fault> {
    if let Some((at, _)) = lines::split(text).find(|(_, line)| line.starts_with("<<<<<<< ")) {
        return Err(Fault::at(at, "a merge conflict is unresolved"));
    }
    crate::parse::yaml::document(text).map_err(|(offset, cause)| Fault::at(offset, cause))
}

impl Node {
    /// The value of `key`. A key that is there twice is refused, since either value may be meant.
    pub(super) fn only(&self, key: &str) -> Result<Option<(&Self, &Self)>, Fault> {
        match self.pairs().filter(|pair| pair.0.text() == key).nth(1) {
            Some((again, _)) => Err(Fault::at(again.span.start, format!("`{key}` is given twice"))),
            None => Ok(self.pair(key)),
        }
    }

    /// A story with this flag, and with the fields of this map that any story may have.
    pub(super) fn story(&self, flag: Flag) -> Story {
        let mut story = Story { title: self.get("title").into(), flag, ..Story::default() };
        for (key, value) in self.pairs() {
            for value in value.items().iter().map(Self::text).filter(|text| !text.is_empty()) {
                match Field::of(key.text()) {
                    Field::Description(0) => value.clone_into(&mut story.description),
                    Field::Cancelled if vocabulary::flag(value) == Some(Flag::Done) => {
                        story.flag = Flag::Cancelled;
                    }
                    field => drop(story.take_field(field, value)),
                }
            }
        }
        story
    }

    /// Sets `key` in this map to `value`, which is YAML already.
    pub(super) fn set(&self, text: &str, key: &str, value: &str) -> Splice {
        if let Some((key, old)) = self.pair(key) {
            return replace(text, key, old, value);
        }
        let is_on_one_line = |(key, value): &(&Self, &Self)| {
            !value.span.is_empty() && line_end(text, key.span.start) >= value.span.end
        };
        let gap = format!("{}{}", lines::newline(text), margin(text, self.span.start));
        match self.pairs().rfind(is_on_one_line) {
            _ if self.is_inline => Splice::insert(self.span.start + 1, format!("{key}: {value}, ")),
            Some((_, last)) => {
                Splice::insert(line_end(text, last.span.end), format!("{gap}{key}: {value}"))
            }
            None => Splice::insert(line_end(text, self.span.end), format!("{gap}{key}: {value}")),
        }
    }

    /// Removes `key` from this map. If it shares its line with more, it is set to `false` instead.
    pub(super) fn remove(&self, text: &str, key: &str) -> Option<Splice> {
        let (key, value) = self.pair(key)?;
        let above = text[..key.span.start].trim_end_matches([' ', '\t']);
        let above = ["\r\n", "\n", "\r"].iter().find_map(|ending| above.strip_suffix(ending));
        Some(match above.filter(|_| !self.is_inline) {
            Some(above) => {
                Splice::new(above.len()..line_end(text, value.span.end.max(key.span.end)), "")
            }
            None => replace(text, key, value, "false"),
        })
    }
}

/// Replaces the value of a pair. A word keeps the quotes that the old value had.
pub fn replace(text: &str, key: &Node, old: &Node, value: &str) -> Splice {
    let colon = text[key.span.end..].find(':').map_or(key.span.end, |at| key.span.end + at + 1);
    let is_word = is_plain(value);
    match text[old.span.clone()].chars().next() {
        _ if old.span.is_empty() || old.span.end <= colon => {
            Splice::insert(colon, format!(" {value}"))
        }
        _ if line_end(text, colon) < old.span.end => {
            Splice::new(colon..old.span.end, format!(" {value}"))
        }
        Some(quote @ ('"' | '\'')) if is_word => {
            Splice::new(old.span.clone(), format!("{quote}{value}{quote}"))
        }
        _ => Splice::new(old.span.clone(), value),
    }
}

/// `value` as YAML that reads as that very text.
pub fn string(value: &str) -> String {
    if is_plain(value) { value.to_owned() } else { serde_json::Value::from(value).to_string() }
}

fn is_plain(value: &str) -> bool {
    value.starts_with(char::is_alphabetic)
        && !value.ends_with(' ')
        && value.chars().all(|c| c.is_alphanumeric() || " -_./".contains(c))
        && !crate::util::text::is_among(value, "true false null yes no on off y n")
}

/// The end of the line that `offset` is on.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |at| offset + at)
}

/// The text between the start of its line and `offset`.
pub fn before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit(['\r', '\n']).next().unwrap_or_default()
}

/// The spaces that reach the column of `offset`.
pub fn margin(text: &str, offset: usize) -> String {
    " ".repeat(before(text, offset).chars().count())
}
