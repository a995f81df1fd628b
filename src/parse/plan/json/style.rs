//! Writes new JSON the way the JSON around it is written.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::Ranged;

use crate::util::lines;

/// The whitespace and escaping of a JSON object.
pub struct Style {
    /// What follows a key.
    pub colon: String,
    /// What precedes each property: a line break and indentation, a space, or nothing.
    pub gap: String,
    /// What follows the opening brace, and what precedes the closing one.
    pub padding: (String, String),
    /// Whether to escape non-ASCII characters.
    ascii: bool,
}

impl Style {
    /// The style of `object`, whose offsets are in `text`.
    pub fn of(object: &Object, text: &str) -> Self {
        let (Some(first), Some(last)) = (object.properties.first(), object.properties.last())
        else {
            return Self::inline(text);
        };
        let colon = &text[last.name.end()..last.value.start()];
        let colon = if colon.trim() == ":" { colon } else { ": " };
        let gap = match space_before(text, last.start()) {
            "" if object.properties.len() == 1 && colon.ends_with(' ') => " ",
            gap => gap,
        };
        let padding =
            (space_before(text, first.start()).into(), space_before(text, object.end() - 1).into());
        Self { colon: colon.into(), gap: gap.into(), padding, ascii: escapes(text) }
    }

    pub fn inline(text: &str) -> Self {
        Self {
            colon: ": ".into(),
            gap: " ".into(),
            padding: Default::default(),
            ascii: escapes(text),
        }
    }

    /// The style for a multi-line object. `margin` precedes its braces, and `step` further indents
    /// its properties.
    pub fn indented(text: &str, margin: &str, step: &str) -> Self {
        let gap = format!("{margin}{step}");
        Self { padding: (gap.clone(), margin.into()), gap, ..Self::inline(text) }
    }

    pub fn string(&self, value: &str) -> String {
        let quoted = serde_json::Value::from(value).to_string();
        if !self.ascii {
            return quoted;
        }
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        quoted.encode_utf16().map(escape).collect()
    }

    pub fn property(&self, key: &str, value: &str) -> String {
        format!("{}{}{value}", self.string(key), self.colon)
    }

    pub fn object(&self, properties: &[String]) -> String {
        let (open, close) = &self.padding;
        format!("{{{open}{}{close}}}", properties.join(&format!(",{}", self.gap)))
    }

    /// Formats an array value. It spans several lines if `spread` is set and the object does too.
    pub fn array(&self, values: &[String], spread: bool) -> String {
        let gap = &self.gap;
        match gap.strip_prefix(&self.padding.1).filter(|_| gap.contains(['\n', '\r'])) {
            Some(step) if spread && !values.is_empty() => {
                format!("[{gap}{step}{}{gap}]", values.join(&format!(",{gap}{step}")))
            }
            _ => format!("[{}]", values.join(if gap.is_empty() { "," } else { ", " })),
        }
    }
}

/// Whether the file escapes non-ASCII characters, as Python's `json` module does.
fn escapes(text: &str) -> bool {
    text.is_ascii() && text.contains("\\u")
}

/// The whitespace before `offset`, starting at the last line break if there is one.
pub fn space_before(text: &str, offset: usize) -> &str {
    let space = &text[text[..offset].trim_end().len()..offset];
    let ending = if space.contains("\r\n") { "\r\n" } else { lines::newline(space) };
    &space[space.rfind(ending).unwrap_or(0)..]
}

/// The span to delete in order to remove a property and one comma. Returns `None` if that would
/// also remove a comment.
pub fn removal(object: &Object, property: &ObjectProp, text: &str) -> Option<Range<usize>> {
    let all = &object.properties;
    let index = all.iter().position(|other| other.start() == property.start())?;
    let (span, between) = match index.checked_sub(1) {
        Some(above) => (all[above].end()..property.end(), all[above].end()..property.start()),
        None => (property.start()..all.get(1)?.start(), property.end()..all[1].start()),
    };
    (text[between].trim() == ",").then_some(span)
}
