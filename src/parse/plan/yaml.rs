//! Reads YAML with the span of every value, and changes one value without touching the rest.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use super::format::{Fault, Splice};
use super::vocabulary::{self, Field};
use super::{Flag, Story};
use crate::util::lines;

const DEPTH_LIMIT: usize = 64;

pub struct Node {
    /// From the first character to the last, without any comment that follows.
    pub span: Range<usize>,
    value: Value,
    /// Whether this is a collection in brackets or braces.
    pub is_inline: bool,
}

enum Value {
    /// Nothing, `null`, or an alias, which is not followed.
    Empty,
    Text(String),
    List(Vec<Node>),
    /// Keys and values in turn.
    Map(Vec<Node>),
}

/// The one document in `text`.
pub fn document(text: &str) -> Result<Node, Fault> {
    let (mut open, mut root): (Vec<Node>, Option<Node>) = (Vec::new(), None);
    if let Some((at, _)) = lines::split(text).find(|(_, line)| line.starts_with("<<<<<<< ")) {
        return Err(Fault::at(at, "a merge conflict is unresolved"));
    }
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let offset = error.marker().byte_offset().unwrap_or(0).min(text.len());
            Fault::at(offset, format!("broken YAML: {}", error.info()))
        })?;
        let span =
            span.byte_range().filter(|span| text.get(span.clone()).is_some()).unwrap_or(0..0);
        let span = span.start..span.start + text[span].trim_end().len();
        let node = |value, is_inline| Node { span: span.clone(), value, is_inline };
        let finished = match event {
            Event::Scalar { value, style, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "" | "~" | "null");
                node(if is_null { Value::Empty } else { Value::Text(value.trim().into()) }, false)
            }
            Event::Alias { .. } => node(Value::Empty, false),
            Event::SequenceStart { .. } | Event::MappingStart { .. }
                if open.len() == DEPTH_LIMIT =>
            {
                let cause =
                    format!("the plan is nested deeper than the limit of {DEPTH_LIMIT} levels");
                return Err(Fault::at(span.start, cause));
            }
            Event::SequenceStart { style, .. } => {
                open.push(node(Value::List(Vec::new()), style == StructureStyle::Flow));
                continue;
            }
            Event::MappingStart { style, .. } => {
                open.push(node(Value::Map(Vec::new()), style == StructureStyle::Flow));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(mut closed) = open.pop() else { continue };
                if closed.is_inline {
                    closed.span.end = closed.span.end.max(span.end);
                }
                closed
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(Node { value: Value::List(children) | Value::Map(children), span, .. }) => {
                if !finished.span.is_empty() {
                    span.end = span.end.max(finished.span.end);
                }
                children.push(finished);
            }
            _ if matches!(finished.value, Value::Empty) => {}
            _ if root.is_some() => {
                return Err(Fault::at(finished.span.start, "a second YAML document starts here"));
            }
            _ => root = Some(finished),
        }
    }
    Ok(root.unwrap_or(Node { span: 0..0, value: Value::Empty, is_inline: false }))
}

impl Node {
    /// Empty for anything but text.
    pub fn text(&self) -> &str {
        if let Value::Text(text) = &self.value { text } else { "" }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// The entries of a list. Anything else is a list of itself, unless it is empty.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            Value::Empty => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The keys and values of a map.
    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (&Self, &Self)> {
        let children = if let Value::Map(children) = &self.value { &children[..] } else { &[] };
        children.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn pair(&self, key: &str) -> Option<(&Self, &Self)> {
        self.pairs().find(|pair| pair.0.text() == key)
    }

    /// The value of `key`. A key that is there twice is refused, since either value may be meant.
    pub fn only(&self, key: &str) -> Result<Option<(&Self, &Self)>, Fault> {
        match self.pairs().filter(|pair| pair.0.text() == key).nth(1) {
            Some((again, _)) => Err(Fault::at(again.span.start, format!("`{key}` is given twice"))),
            None => Ok(self.pair(key)),
        }
    }

    /// The text under `key`. Empty if there is none.
    pub fn get(&self, key: &str) -> &str {
        self.pair(key).map_or("", |pair| pair.1.text())
    }

    /// A story with this flag, and with the fields of this map that any story may have.
    pub fn story(&self, flag: Flag) -> Story {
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
    pub fn set(&self, text: &str, key: &str, value: &str) -> Splice {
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
    pub fn remove(&self, text: &str, key: &str) -> Option<Splice> {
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
