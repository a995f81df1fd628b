//! Reads YAML, with the span of every value.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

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

/// The one document in `text`. An error is an offset and what is wrong there.
pub fn document(text: &str) -> Result<Node, (usize, String)> {
    let (mut open, mut root): (Vec<Node>, Option<Node>) = (Vec::new(), None);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let offset = error.marker().byte_offset().unwrap_or(0).min(text.len());
            (offset, format!("broken YAML: {}", error.info()))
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
                let cause = format!("it is nested deeper than the limit of {DEPTH_LIMIT} levels");
                return Err((span.start, cause));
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
                return Err((finished.span.start, "a second YAML document starts here".into()));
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

    /// The text under `key`. Empty if there is none.
    pub fn get(&self, key: &str) -> &str {
        self.pair(key).map_or("", |pair| pair.1.text())
    }
}
