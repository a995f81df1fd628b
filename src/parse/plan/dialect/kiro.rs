//! Kiro: `- [ ] 3. Title`, with parts `- [ ] 3.1 Title`. A `*` after the box makes a task optional.

use rustc_hash::FxHashMap;

use super::Tool;
use crate::parse::plan::Flag;
use crate::parse::plan::format::Item;
use crate::parse::plan::markdown::line::{self, Kind, Line};
use crate::parse::plan::markdown::{Document, Markdown, title};

pub(super) const TOOL: Tool = Tool {
    name: "Kiro",
    places: &[".kiro/specs/*/tasks.md"],
    recognises: |_, text, is_in_place| {
        is_in_place || (text.contains("_Requirements: ") && text.contains("] 1. "))
    },
    first_id: Some("1"),
    format: |_, _| {
        let join_id = |id: &str, title: &str| {
            format!("{id}{} {title}", if id.contains('.') { "" } else { "." })
        };
        Box::new(Markdown { scan, split_id, join_id: Some(join_id), finish, ..Markdown::PLAIN })
    },
    ..Tool::USUAL
};

/// `[-]` is a task in progress.
fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = line::scan(text);
    let boxes = lines.iter_mut().filter_map(|line| line.checkbox.as_mut());
    boxes.filter(|it| it.flag == Flag::Cancelled).for_each(|it| it.flag = Flag::Open);
    lines
}

/// A number needs a full stop in it or after it, or "3 retries" would have an id.
pub fn split_id(text: &str) -> Option<(&str, &str)> {
    let has_stop = |(id, _): &(&str, &str)| {
        id.contains('.') || text.split_once(id).is_some_and(|(_, rest)| rest.starts_with('.'))
    };
    title::numbered(text).filter(has_stop).or_else(|| title::split_id(text))
}

fn finish(document: &Document, items: &mut [Item]) {
    let waves = waves(document);
    let mut by_id: FxHashMap<String, usize> = FxHashMap::default();
    for (index, block) in document.blocks.iter().enumerate() {
        // Parts are not always indented, and then only their numbers tell.
        let by_number = || by_id.get(items[index].story.id.rsplit_once('.')?.0).copied();
        let above = |head| document.blocks.binary_search_by_key(&head, |block| block.head).ok();
        let parent = block.parent.and_then(above).or_else(by_number).map(|at| &items[at].story);
        let (is_inherited, parent) =
            (parent.is_some_and(|it| it.optional), parent.map(|it| it.id.clone()));
        let story = &mut items[index].story;
        story.optional |= is_inherited || is_starred(document, &document.lines[block.head]);
        story.parent = parent.filter(|id| !id.is_empty());
        story.order.stage = waves.get(&story.id).copied();
        by_id.insert(story.id.clone(), index);
    }
}

/// A formatter may escape the star, or put a space before it.
fn is_starred(document: &Document, line: &Line) -> bool {
    let Some(rest) = line.text.trim_start_matches('\\').strip_prefix('*') else { return false };
    let touches_box = document.text[..line.text_start].ends_with(']');
    rest.starts_with(char::is_whitespace) || (touches_box && rest.starts_with(char::is_numeric))
}

/// The wave of each task, from the JSON under "Task Dependency Graph".
fn waves(Document { text, lines, .. }: &Document) -> FxHashMap<String, u32> {
    let is_graph = |line: &Line| line.hashes().is_some() && line.text.contains("Dependency Graph");
    let below = lines.iter().skip_while(|line| !is_graph(line));
    let start =
        below.filter(|line| line.kind == Kind::Hidden).find(|line| line.text.starts_with('{'));
    let json = start.map_or("", |line| &text[line.span.start..]);
    let graph = serde_json::Deserializer::from_str(json).into_iter::<serde_json::Value>().next();
    let graph = graph.and_then(Result::ok).unwrap_or_default();
    let mut found = FxHashMap::default();
    for (stage, wave) in (0..).zip(graph["waves"].as_array().into_iter().flatten()) {
        let tasks = wave["tasks"].as_array().into_iter().flatten();
        found.extend(
            tasks.map(|id| (id.as_str().map_or_else(|| id.to_string(), Into::into), stage)),
        );
    }
    // A parent waits for its parts already, and in an earlier wave they would wait for it.
    let parents: Vec<_> =
        found.keys().filter_map(|id| Some(id.rsplit_once('.')?.0.to_owned())).collect();
    parents.iter().for_each(|id| _ = found.remove(id));
    found
}
