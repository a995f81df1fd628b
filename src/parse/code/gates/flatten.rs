//! Reads a configuration file of any format as a flat list of settings.

use super::Format;
use crate::parse::code::syntax;
use crate::parse::yaml;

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
    let (lines, slice) =
        (Vec::from_iter(text.lines()), |range| text.get(range).unwrap_or_default());
    let values = syntax::object_values(text, MAX_DEPTH - 1).into_iter().map(|it| Setting {
        keys: [root].into_iter().chain(it.keys.into_iter().map(slice)).collect(),
        value: slice(it.value),
        line: lines.get(it.line - 1).unwrap_or(&""),
    });
    values.collect()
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
    let Ok(document) = yaml::document(text) else { return Vec::new() };
    let written = |node: &yaml::Node| text[node.span.clone()].trim_matches(['"', '\'']);
    let (mut found, mut waiting) = (Vec::new(), vec![(vec![root], &document)]);
    while let Some((keys, node)) = waiting.pop() {
        if node.is_map() {
            let pairs = node.pairs().rev().filter(|_| keys.len() < MAX_DEPTH);
            waiting
                .extend(pairs.map(|(key, value)| ([&keys[..], &[written(key)]].concat(), value)));
        } else if node.text().is_empty() {
            let items = node.items().iter().rev().filter(|item| !std::ptr::eq(*item, node));
            waiting.extend(items.map(|item| (keys.clone(), item)));
        } else {
            let start = text[..node.span.start].rfind('\n').map_or(0, |at| at + 1);
            let line = text[start..].lines().next().unwrap_or_default();
            found.push(Setting { keys, value: written(node), line });
        }
    }
    found
}
