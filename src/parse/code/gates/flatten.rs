//! Reads a configuration file of any format as a flat list of settings.
//!
//! A real parser would not help: much configuration is JavaScript, and each setting needs its line.

use super::Format;
use crate::parse::code::lex::{Code, Kind, Language};

/// Deeper settings affect no gate, and each level costs a copy of the keys.
const MAX_DEPTH: usize = 12;

/// A value, or one item of a list.
pub struct Setting<'a> {
    /// The path to the value, outermost key first.
    pub keys: Vec<&'a str>,
    pub value: &'a str,
    pub line: &'a str,
}

impl Setting<'_> {
    pub fn key(&self) -> &str {
        self.keys.last().unwrap_or(&"")
    }

    pub fn is_under(&self, names: &[&str]) -> bool {
        self.keys.iter().any(|key| names.contains(key))
    }
}

/// The settings in `text`, each under the key `root`.
pub fn settings<'a>(format: Format, root: &'a str, text: &'a str) -> Vec<Setting<'a>> {
    match format {
        Format::Package | Format::Braces => braces(root, text),
        Format::Sections => sections(root, text),
        Format::Yaml => yaml(root, text),
        Format::Make | Format::Shell | Format::Workflow => Vec::new(),
    }
}

fn braces<'a>(root: &'a str, text: &'a str) -> Vec<Setting<'a>> {
    let code = Code::new(Language::JavaScript, text);
    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    // Each open key, with the index at which its value ends.
    let mut open = vec![(root, usize::MAX)];
    for (at, token) in code.tokens.iter().enumerate() {
        while open.pop_if(|(_, end)| *end <= at).is_some() {}
        if token.kind == Kind::Symbol {
            continue;
        }
        if code.at(at + 1) == ":" && matches!(code.before(at), "{" | ",") {
            let rest = code.top_level(at + 2..code.len());
            let last = rest.take_while(|at| !matches!(code.at(*at), "," | "}" | ":")).last();
            open.push((code.unquoted(at), last.map_or(at, |last| code.after(last))));
        } else if open.len() <= MAX_DEPTH
            && matches!(code.before(at), ":" | "[" | ",")
            && matches!(code.at(at + 1), "," | "]" | "}" | ".")
        {
            found.push(Setting {
                keys: open.iter().map(|(key, _)| *key).collect(),
                value: number_at(&code, at, text).unwrap_or(code.unquoted(at)),
                line: lines.get(token.line - 1).unwrap_or(&""),
            });
        }
    }
    found
}

/// The decimal number at `at`, which the lexer splits into three tokens.
fn number_at<'a>(code: &Code<'a>, at: usize, text: &'a str) -> Option<&'a str> {
    let whole = code.at(at);
    if code.at(at + 1) != "." || !whole.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let start = whole.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    text.get(start..start + whole.len() + 1 + code.at(at + 2).len())
}

fn uncommented(line: &str) -> &str {
    let line = line.trim();
    if line.starts_with(['#', ';']) { "" } else { line.split(" #").next().unwrap_or(line) }
}

/// Adds a setting for each item of `values`.
fn push_items<'a>(found: &mut Vec<Setting<'a>>, keys: &[&'a str], values: &'a str, line: &'a str) {
    let items = values.split(',').map(|it| it.trim_matches([' ', '[', ']', '"', '\'']));
    for value in items.filter(|it| !it.is_empty() && keys.len() <= MAX_DEPTH) {
        found.push(Setting { keys: keys.to_vec(), value, line });
    }
}

fn sections<'a>(root: &'a str, text: &'a str) -> Vec<Setting<'a>> {
    let mut found = Vec::new();
    let (mut keys, mut depth) = (vec![root], 1);
    for line in text.lines() {
        let mut values = uncommented(line);
        if line.starts_with('[') {
            keys.truncate(1);
            keys.extend(values.trim_matches(['[', ']']).split(['.', ':']));
            depth = keys.len();
            continue;
        }
        let is_key = |key: &str| !key.starts_with(['-', '"', '\'']) && !key.trim().contains(' ');
        if let Some((key, rest)) = values.split_once('=').filter(|(key, _)| is_key(key)) {
            keys.truncate(depth);
            keys.extend(key.trim().split('.'));
            values = rest;
        }
        push_items(&mut found, &keys, values, line);
    }
    found
}

fn yaml<'a>(root: &'a str, text: &'a str) -> Vec<Setting<'a>> {
    let mut found = Vec::new();
    let (mut keys, mut columns) = (vec![root], Vec::new());
    for line in text.lines() {
        let mut values = uncommented(line).trim_start_matches(['-', ' ']);
        if let Some((key, rest)) = values.split_once(':') {
            let column = line.len() - line.trim_start_matches(['-', ' ']).len();
            while columns.pop_if(|open| *open >= column).is_some() {
                keys.pop();
            }
            columns.push(column);
            keys.push(key);
            values = rest;
        }
        push_items(&mut found, &keys, values, line);
    }
    found
}
