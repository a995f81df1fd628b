//! Plans in Markdown: checklists, and task headings with checkboxes ("boxes") below them.

mod adding;
mod editing;
pub(super) mod line;
pub(super) mod outline;
pub(super) mod title;
mod unread;

use std::ops::Range;

pub(super) use self::editing::Document;
use self::line::{Kind, Line};
use self::outline::Block;
use super::format::{Fault, Format, Item, ParsedPlan, Splice};
use super::vocabulary::Field;
use super::{Edit, Flag, Story, Syntax};

/// The rules by which a dialect reads Markdown.
#[derive(Clone, Copy)]
pub(super) struct Markdown {
    /// Finds the lines, and what each box's mark means.
    pub scan: fn(&str) -> Vec<Line<'_>>,
    /// Splits a leading id from the title.
    pub split_id: fn(&str) -> Option<(&str, &str)>,
    /// Writes an id and a title, where copying the form of another story would not do.
    pub join_id: Option<fn(&str, &str) -> String>,
    /// If the dialect has its own rule for which headings are stories: the lines that belong to the
    /// heading at an index. The tool finds such a heading by its text, so it never gets a box.
    pub section: Option<SectionRule>,
    /// Whether a heading such as "Future work", or "(optional)" in a title, makes stories optional.
    pub has_optional_words: bool,
    /// Adds what only the dialect knows. There is one item for each of the document's blocks.
    pub finish: fn(&Document, &mut [Item]),
}

type SectionRule = fn(&[Line], usize) -> Option<Range<usize>>;

impl Markdown {
    /// A checklist that belongs to no tool.
    pub const PLAIN: Self = Self {
        scan: line::scan,
        split_id: title::split_id,
        join_id: None,
        section: None,
        has_optional_words: true,
        finish: |_, _| {},
    };
}

impl Format for Markdown {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let lines = &(self.scan)(text);
        let is_conflict =
            |line: &&Line| line.kind == Kind::Prose && line.text.starts_with("<<<<<<< ");
        if let Some(marker) = lines.iter().find(|line| line.indent == 0 && is_conflict(line)) {
            return Err(Fault::at(marker.span.start, "a merge conflict is unresolved"));
        }
        let blocks = &outline::blocks(self, lines);
        let is_heading = |block: &Block| matches!(lines[block.head].kind, Kind::Heading(_));
        let has_task_headings = blocks.iter().any(is_heading);
        let item = |block: &Block| {
            let mut story = story(self, block, lines, text);
            // Beside task headings, a loose box is usually something to confirm at the end.
            story.order.class =
                (has_task_headings && !is_heading(block) && story.id.is_empty()).into();
            let last = block.last_before_nested(lines);
            Item::new(story, lines[block.head].span.start..lines[last].span.end)
        };
        let mut items: Vec<_> = blocks.iter().map(item).collect();
        let document = Document { rules: self, text, lines, blocks };
        (self.finish)(&document, &mut items);
        let unread = unread::find(&document, &items);
        Ok(ParsedPlan { unread, ..ParsedPlan::new(items, Syntax::Markdown) })
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let lines = &(self.scan)(text);
        let blocks = &outline::blocks(self, lines);
        let document = Document { rules: self, text, lines, blocks };
        if let Some((index, flag, reason)) = edit.flag_change() {
            return Ok(document.set_flag(&blocks[index], flag, reason));
        }
        Ok(match edit {
            Edit::Waive(index, reason) => document.set_waiver(&blocks[*index], reason.as_deref()),
            Edit::Annotate(index, hash) => vec![document.annotate(&blocks[*index], hash)],
            Edit::Add(stories) => vec![document.add(stories)?],
            _ => Vec::new(),
        })
    }

    fn blank(&self) -> &'static str {
        "# Plan\n"
    }
}

fn story(rules: &Markdown, block: &Block, lines: &[Line], text: &str) -> Story {
    let head = &lines[block.head];
    let text_without_hash = title::without_hash(head.text);
    let (id, title) = (rules.split_id)(text_without_hash).unwrap_or(("", text_without_hash));
    let mut story = Story {
        id: id.to_owned(),
        title: if title.is_empty() { text_without_hash } else { title }.to_owned(),
        flag: flag(block, lines),
        optional: block.optional,
        depth: block.depth,
        ..Story::default()
    };
    let mut read_up_to = 0;
    for &index in &block.body {
        let (line, rest) = (&lines[index], wrapped_lines(lines, index));
        let whole = |value: &str| rest.iter().fold(value.to_owned(), |all, it| all + " " + it.text);
        match field(line) {
            _ if index <= read_up_to => {}
            // This box only gives a heading its flag.
            _ if line.checkbox.is_some() && line.text == "Done" => {}
            _ if line.checkbox.is_some() => story.criteria.push(line.text.to_owned()),
            Some((field, value))
                if story.take_field(field, &title::value_of(field, &whole(value))) =>
            {
                read_up_to = index + rest.len();
            }
            _ if line.kind == Kind::Blank => {}
            _ => {
                if !story.description.is_empty() {
                    story.description.push('\n');
                }
                let words = text[line.span.clone()].trim();
                story.description.push_str(words.strip_prefix('>').unwrap_or(words).trim_start());
            }
        }
    }
    story
}

/// The field that a sub-bullet such as `- check: npm test` gives.
pub(super) fn field<'t>(line: &Line<'t>) -> Option<(Field, &'t str)> {
    title::labelled(line.text).filter(|_| line.kind == Kind::Bullet && line.checkbox.is_none())
}

/// The lines onto which the field at `index` was wrapped.
fn wrapped_lines<'l, 't>(lines: &'l [Line<'t>], index: usize) -> &'l [Line<'t>] {
    let (bullet, below) = (&lines[index], &lines[index + 1..]);
    let continues = |line: &&Line| {
        let is_labelled = line.text.split(' ').next().is_some_and(|word| word.ends_with(':'));
        line.kind == Kind::Prose
            && line.indent > bullet.indent
            && line.checkbox.is_none()
            && !is_labelled
    };
    match field(bullet) {
        Some((field, value)) if title::may_wrap(field, value) => {
            &below[..below.iter().take_while(continues).count()]
        }
        _ => &[],
    }
}

/// A story's flag comes from its own box. A heading without a box is done when all the boxes below
/// it are ticked.
fn flag(block: &Block, lines: &[Line]) -> Flag {
    let head = &lines[block.head];
    if let Some(checkbox) = &head.checkbox {
        return checkbox.flag;
    }
    let checkboxes = || block.body.iter().filter_map(|&index| lines[index].checkbox.as_ref());
    let found = |flag: &Flag| checkboxes().any(|checkbox| checkbox.flag == *flag);
    let by_boxes = [Flag::Blocked, Flag::Open, Flag::Done, Flag::Cancelled].into_iter().find(found);
    by_boxes
        .unwrap_or_else(|| if title::is_marked_done(head.text) { Flag::Done } else { Flag::Open })
}
