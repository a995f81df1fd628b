//! Finds which lines of a Markdown plan make up each story.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::line::{Kind, Line};
use super::{Markdown, title};
use crate::util::lines;
use crate::util::text::is_among;

/// The lines of one story: a box with what is indented below it, or a task heading with its
/// section.
pub struct Block {
    /// The index of the story's first line.
    pub head: usize,
    /// The indexes of the story's other lines, without nested stories and trailing blank lines.
    pub body: Vec<usize>,
    pub optional: bool,
    /// The first line of the story that this one is indented below, as an index into the lines.
    pub parent: Option<usize>,
    /// How many stories it is indented below.
    pub depth: usize,
}

impl Block {
    /// The index of the story's last line before any nested story.
    pub fn last_before_nested(&self, lines: &[Line]) -> usize {
        let mut last = self.head;
        for &index in &self.body {
            if lines[last + 1..index].iter().any(|line| line.kind != Kind::Blank) {
                break;
            }
            last = index;
        }
        last
    }
}

pub fn blocks(rules: &Markdown, lines: &[Line]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    // Inside an optional section, the level of the heading that opened the section.
    let mut optional_level: Option<usize> = None;
    // The boxes that enclose the current line, as indexes into `blocks`.
    let mut open: Vec<usize> = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        if let Kind::Heading(level) = line.kind {
            open.clear();
            optional_level.take_if(|optional_level| level <= *optional_level);
            if rules.has_optional_words && title::is_for_later(line.text) {
                optional_level.get_or_insert(level);
            }
            let section = match rules.section {
                Some(section) => section(lines, index),
                None => task_section(rules, lines, index, level),
            };
            if let Some(section) = section.map(|section| without_trailing_gap(lines, section)) {
                let (head, optional) = (index, optional_level.is_some());
                index = section.end;
                blocks.push(Block {
                    head,
                    body: section.collect(),
                    optional,
                    parent: None,
                    depth: 0,
                });
                continue;
            }
        } else if line.kind != Kind::Blank {
            while open
                .pop_if(|&mut block| lines[blocks[block].head].indent >= line.indent)
                .is_some()
            {}
            if line.checkbox.is_some() {
                let parent = open.last().copied();
                let optional = optional_level.is_some()
                    || parent.is_some_and(|parent| blocks[parent].optional)
                    || rules.has_optional_words
                        && title::is_optional(title::without_hash(line.text));
                let parent = parent.map(|parent| blocks[parent].head);
                let depth = open.len();
                open.push(blocks.len());
                blocks.push(Block { head: index, body: Vec::new(), optional, parent, depth });
            } else if let Some(&block) = open.last() {
                blocks[block].body.push(index);
            }
        }
        index += 1;
    }
    if rules.section.is_none() {
        drop_non_story_headings(rules, &mut blocks, lines);
    }
    blocks
}

/// The lines below a heading, if the heading is one story rather than a group of stories.
fn task_section(
    rules: &Markdown,
    lines: &[Line],
    head: usize,
    level: usize,
) -> Option<Range<usize>> {
    if !is_task(rules, &lines[head]) {
        return None;
    }
    let below = &lines[head + 1..];
    let ends = |line: &Line| matches!(line.kind, Kind::Heading(other) if other <= level);
    let section = &below[..below.iter().position(ends).unwrap_or(below.len())];
    let is_story = |line: &Line| match line.kind {
        Kind::Heading(_) => is_task(rules, line),
        _ => line.checkbox.is_some() && has_story_id(rules, line.text),
    };
    let is_title = level == 1 && section.iter().any(|line| matches!(line.kind, Kind::Heading(_)));
    if is_title || section.iter().any(is_story) {
        return None;
    }
    Some(head + 1..head + 1 + section.len())
}

fn without_trailing_gap(lines: &[Line], section: Range<usize>) -> Range<usize> {
    let filled = |line: &Line| line.kind != Kind::Blank && !lines::is_rule(line.text);
    let length = lines[section.clone()].iter().rposition(filled).map_or(0, |last| last + 1);
    section.start..section.start + length
}

fn is_task(rules: &Markdown, heading: &Line) -> bool {
    // A number alone, as in "2.1 Backend", numbers a section.
    let is_section = |id: &str| heading.text.starts_with(id) && id.starts_with(char::is_numeric);
    let is_group =
        |id: &str| is_among(id.split('-').next().unwrap_or(id), "phase epic sprint milestone");
    heading.checkbox.is_some()
        || (rules.split_id)(heading.text).is_some_and(|(id, _)| !is_section(id) && !is_group(id))
}

/// Whether `text` starts with a story's id. `AC-1` and `1.2` do not count, because they number a
/// task's criteria and steps.
fn has_story_id(rules: &Markdown, text: &str) -> bool {
    (rules.split_id)(text)
        .is_some_and(|(id, _)| id.starts_with(char::is_alphabetic) && !id.starts_with("AC"))
}

/// Drops the task headings that have no box. They stay if other task headings have boxes, or if the
/// plan is all "Task N" headings, unless another story has the same id.
fn drop_non_story_headings(rules: &Markdown, blocks: &mut Vec<Block>, lines: &[Line]) {
    let has_box = |block: &Block| {
        [block.head].iter().chain(&block.body).any(|&at| lines[at].checkbox.is_some())
    };
    if blocks.iter().all(has_box) {
        return;
    }
    let id = |block: &Block| (rules.split_id)(lines[block.head].text).map(|(id, _)| id);
    let is_heading = |block: &Block| matches!(lines[block.head].kind, Kind::Heading(_));
    let says_task = |block: &Block| title::numbered_after(lines[block.head].text, "task").is_some();
    let has_tasks = blocks.iter().any(|block| is_heading(block) && has_box(block))
        || (!blocks.iter().any(has_box) && blocks.iter().any(says_task));
    let mut ids: FxHashSet<_> = blocks.iter().filter(|block| has_box(block)).map(id).collect();
    blocks.retain(|block| has_box(block) || has_tasks && ids.insert(id(block)));
}
