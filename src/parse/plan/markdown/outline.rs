//! Finds which lines of a Markdown plan make up each story.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::line::{Kind, Line};
use super::title;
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

pub fn blocks(lines: &[Line]) -> Vec<Block> {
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
            if title::is_for_later(line.text) {
                optional_level.get_or_insert(level);
            }
            if let Some(section) = task_section(lines, index, level) {
                let (head, optional) = (index, optional_level.is_some());
                index = section.end;
                blocks.push(Block { head, body: section.collect(), optional });
                continue;
            }
        } else if line.kind != Kind::Blank {
            while open
                .pop_if(|&mut block| lines[blocks[block].head].indent >= line.indent)
                .is_some()
            {}
            if line.checkbox.is_some() {
                let inherited = open.last().is_some_and(|&parent| blocks[parent].optional);
                let optional = optional_level.is_some()
                    || inherited
                    || title::is_optional(title::without_hash(line.text));
                open.push(blocks.len());
                blocks.push(Block { head: index, body: Vec::new(), optional });
            } else if let Some(&block) = open.last() {
                blocks[block].body.push(index);
            }
        }
        index += 1;
    }
    drop_non_story_headings(&mut blocks, lines);
    blocks
}

/// The lines below a heading, if the heading is one story rather than a group of stories.
fn task_section(lines: &[Line], head: usize, level: usize) -> Option<Range<usize>> {
    if !is_task(&lines[head]) {
        return None;
    }
    let below = &lines[head + 1..];
    let ends = |line: &Line| matches!(line.kind, Kind::Heading(other) if other <= level);
    let section = &below[..below.iter().position(ends).unwrap_or(below.len())];
    let is_story = |line: &Line| match line.kind {
        Kind::Heading(_) => is_task(line),
        _ => line.checkbox.is_some() && has_story_id(line.text),
    };
    let is_title = level == 1 && section.iter().any(|line| matches!(line.kind, Kind::Heading(_)));
    if is_title || section.iter().any(is_story) {
        return None;
    }
    let filled = |line: &Line| line.kind != Kind::Blank && !lines::is_rule(line.text);
    Some(head + 1..head + 1 + section.iter().rposition(filled).map_or(0, |last| last + 1))
}

fn is_task(heading: &Line) -> bool {
    // A number alone, as in "2.1 Backend", numbers a section.
    let is_section = |id: &str| heading.text.starts_with(id) && id.starts_with(char::is_numeric);
    let is_group =
        |id: &str| is_among(id.split('-').next().unwrap_or(id), "phase epic sprint milestone");
    heading.checkbox.is_some()
        || title::split_id(heading.text).is_some_and(|(id, _)| !is_section(id) && !is_group(id))
}

/// Whether `text` starts with a story's id. `AC-1` and `1.2` do not count, because they number a
/// task's criteria and steps.
fn has_story_id(text: &str) -> bool {
    title::split_id(text)
        .is_some_and(|(id, _)| id.starts_with(char::is_alphabetic) && !id.starts_with("AC"))
}

/// Drops the task headings that have no box, unless other task headings have boxes and the id is
/// not used by another story.
fn drop_non_story_headings(blocks: &mut Vec<Block>, lines: &[Line]) {
    let has_box = |block: &Block| {
        [block.head].iter().chain(&block.body).any(|&at| lines[at].checkbox.is_some())
    };
    if blocks.iter().all(has_box) {
        return;
    }
    let id = |block: &Block| title::split_id(lines[block.head].text).map(|(id, _)| id);
    let is_heading = |block: &Block| matches!(lines[block.head].kind, Kind::Heading(_));
    let has_tasks = blocks.iter().any(|block| is_heading(block) && has_box(block));
    let mut ids: FxHashSet<_> = blocks.iter().filter(|block| has_box(block)).map(id).collect();
    blocks.retain(|block| has_box(block) || has_tasks && ids.insert(id(block)));
}
