//! ralphex: `### Task 1: Title` with boxes below. No other box holds the plan up.

use std::ops::Range;

use super::Tool;
use crate::parse::plan::Flag;
use crate::parse::plan::markdown::line::{self, Line};
use crate::parse::plan::markdown::{Markdown, title};
use crate::util::lines;

pub(super) const TOOL: Tool = Tool {
    name: "ralphex",
    places: &["docs/plans/#*.md"],
    recognises: |_, text, is_in_place| is_in_place && has_task(text),
    first_id: Some("1"),
    format: |_, _| Box::new(RULES),
    ..Tool::USUAL
};

pub(super) const RULES: Markdown = Markdown {
    scan,
    split_id,
    join_id: Some(|id, title| format!("Task {id}: {title}")),
    section: Some(section),
    has_optional_words: false,
    ..Markdown::PLAIN
};

pub fn has_task(text: &str) -> bool {
    lines::split(text).any(|(start, line)| is_task(&line::read(start, line)))
}

pub fn is_task(line: &Line) -> bool {
    line.hashes().is_some_and(|level| level > 1) && split_id(line.text).is_some()
}

pub fn split_id(text: &str) -> Option<(&str, &str)> {
    let named = || {
        let (id, title) = text.strip_prefix("Task ")?.split_once(':')?;
        let is_id = !id.contains(' ') && (id.len() == 1 || id.contains(char::is_numeric));
        is_id.then_some((id, title.trim()))
    };
    title::numbered_after(text, "task iteration").or_else(named)
}

/// A task ends at a heading of the first two levels, or at the next task.
fn section(lines: &[Line], head: usize) -> Option<Range<usize>> {
    let own = lines[head].hashes().filter(|_| is_task(&lines[head]))?;
    let ends = |line: &Line| {
        line.hashes().is_some_and(|level| level <= 2 || (level <= own.max(3) && is_task(line)))
    };
    let below = &lines[head + 1..];
    Some(head + 1..head + 1 + below.iter().position(ends).unwrap_or(below.len()))
}

fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = line::scan(text);
    // Without tasks, ralphex goes by all the boxes.
    if !lines.iter().any(is_task) {
        return lines;
    }
    let mut task_end = 0;
    for index in 0..lines.len() {
        if index >= task_end {
            task_end = section(&lines, index).map_or(0, |section| section.end);
        }
        let line = &mut lines[index];
        let is_open = line.checkbox.as_ref().is_some_and(|it| it.flag == Flag::Open);
        // Such a box describes the format.
        let quotes_a_box = ["[ ]", "[x]", "[X]"].iter().any(|it| line.text.contains(it));
        if index >= task_end || (is_open && quotes_a_box) {
            line.dismiss();
        }
    }
    lines
}
