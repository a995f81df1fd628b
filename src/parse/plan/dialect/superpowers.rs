//! superpowers: `### Task 1: Title` with numbered steps, which have boxes in newer plans.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Tool;
use super::ralphex::{RULES, has_task, is_task, split_id};
use crate::parse::plan::markdown::line::{self, Kind, Line};
use crate::parse::plan::markdown::{Markdown, title};

/// Each repair reads the rest of the file again.
const MOST_REPAIRS: usize = 100;

pub(super) const TOOL: Tool = Tool {
    name: "superpowers",
    places: &["docs/superpowers/plans/*.md"],
    recognises: |_, text, is_in_place| {
        let names_a_skill = text.lines().take(10).any(|line| line.contains("superpowers:"));
        (is_in_place || names_a_skill) && has_task(text)
    },
    first_id: Some("1"),
    format: |_, _| {
        Box::new(Markdown { scan, section: Some(section), has_optional_words: true, ..RULES })
    },
    ..Tool::USUAL
};

fn step(line: &Line) -> Option<u32> {
    title::numbered_after(line.text, "step")?.0.parse().ok().filter(|_| line.indent == 0)
}

fn task(line: &Line) -> Option<u32> {
    split_id(line.text).filter(|_| is_task(line) && line.indent == 0)?.0.parse().ok()
}

/// These plans quote Markdown in fences that are often badly nested, so that a closing fence opens
/// one. A hidden task or step that continues the numbering shows where that happened.
fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = line::scan(text);
    let visible = |lines: &[Line]| lines.iter().filter_map(task).collect::<FxHashSet<_>>();
    let (mut tasks, mut last_task, mut last_step, mut repairs) = (visible(&lines), 0, 0, 0);
    for index in 0..lines.len() {
        let span = lines[index].span.clone();
        if lines[index].kind == Kind::Hidden && repairs < MOST_REPAIRS && last_task > 0 {
            let alone = line::read(span.start, &text[span.clone()]);
            let is_elsewhere = |number| {
                let below = lines[index..].iter().filter(|line| line.kind != Kind::Hidden);
                below.take_while(|line| !is_task(line)).any(|line| step(line) == Some(number))
            };
            let is_next = |number: u32, last| number.checked_sub(1) == Some(last);
            if task(&alone).is_some_and(|it| is_next(it, last_task) && !tasks.contains(&it))
                || step(&alone)
                    .is_some_and(|it| last_step > 0 && is_next(it, last_step) && !is_elsewhere(it))
            {
                lines.truncate(index);
                lines.extend(line::scan_from(text, span.start));
                (tasks, repairs) = (visible(&lines), repairs + 1);
            }
        }
        if let Some(number) = task(&lines[index]) {
            (last_task, last_step) = (number, 0);
        } else if lines[index].kind != Kind::Hidden {
            last_step = step(&lines[index]).unwrap_or(last_step);
        }
    }
    lines
}

/// A heading between two steps has leaked from a fence, and does not end the task.
fn section(lines: &[Line], head: usize) -> Option<Range<usize>> {
    let own = lines[head].hashes().filter(|_| is_task(&lines[head]))?;
    let is_peer = |line: &Line| line.hashes().is_some_and(|level| level <= own);
    let below = &lines[head + 1..];
    let below =
        &below[..below.iter().position(|it| is_peer(it) && is_task(it)).unwrap_or(below.len())];
    let is_step = |line: &Line| line.kind != Kind::Hidden && step(line).is_some();
    let steps = below.iter().rposition(is_step).unwrap_or(0);
    let length = below[steps..].iter().position(is_peer).map_or(below.len(), |at| steps + at);
    Some(head + 1..head + 1 + length)
}
