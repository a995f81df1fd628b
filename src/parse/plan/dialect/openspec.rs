//! OpenSpec: every box in a change's `tasks.md` is a task, even in a code fence, and only `x` is done.

use super::{Tool, kiro};
use crate::parse::plan::Flag;
use crate::parse::plan::format::Item;
use crate::parse::plan::markdown::line::{self, Checkbox, Kind, Line};
use crate::parse::plan::markdown::{Document, Markdown};
use crate::util::lines;

pub(super) const TOOL: Tool = Tool {
    name: "OpenSpec",
    places: &["openspec/changes/*/tasks.md"],
    first_id: Some("1.1"),
    format: |_, _| {
        Box::new(Markdown {
            scan,
            split_id: kiro::split_id,
            join_id: Some(|id, title| format!("{id} {title}")),
            section: Some(|_, _| None),
            has_optional_words: false,
            finish,
        })
    },
    ..Tool::USUAL
};

fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = line::scan(text);
    for line in &mut lines {
        let alone = line::read(line.span.start, &text[line.span.clone()]);
        match with_any_mark(alone) {
            Some(task) if task.kind == Kind::Bullet => *line = task,
            // OpenSpec does not count this box, so it is reported instead.
            _ => line.checkbox = None,
        }
        if let Some(Checkbox { mark, flag }) = &mut line.checkbox {
            let is_done = text[mark.clone()].trim().eq_ignore_ascii_case("x");
            *flag = if is_done { Flag::Done } else { Flag::Open };
        }
    }
    lines
}

/// `line`, if it has a box with at most one character in it.
fn with_any_mark(line: Line<'_>) -> Option<Line<'_>> {
    if line.checkbox.is_some() {
        return Some(line);
    }
    let (mark, rest) = line.text.strip_prefix('[')?.split_once(']')?;
    let is_link = rest.starts_with(['(', '[']) && (mark.is_empty() || !mark.trim().is_empty());
    let (start, text) = (line.text_start + 1, rest.trim_start());
    (mark.trim().chars().count() <= 1 && !is_link).then(|| Line {
        checkbox: Some(Checkbox { mark: start..start + mark.len(), flag: Flag::Open }),
        text_start: line.text_start + line.text.len() - text.len(),
        text,
        ..line
    })
}

/// A task's title is its whole first paragraph.
fn finish(document: &Document, items: &mut [Item]) {
    for (block, Item { story, .. }) in document.blocks.iter().zip(items) {
        let wrapped = document.continuation(block).iter().map(|line| line.text);
        for text in wrapped.take_while(|text| !text.starts_with('>') && !lines::is_rule(text)) {
            story.title = format!("{} {text}", story.title.trim_end_matches('\\').trim_end());
            if let Some(rest) = story.description.strip_prefix(text) {
                story.description = rest.trim_start().to_owned();
            }
        }
    }
}
