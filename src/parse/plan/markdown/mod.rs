//! Plans in Markdown: checklists, and task headings with checkboxes ("boxes") below them.

mod adding;
mod editing;
pub(super) mod line;
mod outline;
pub(super) mod title;

use self::editing::Document;
use self::line::{Kind, Line};
use self::outline::Block;
use super::format::{self, Fault, Format, Item, ParsedPlan, Splice};
use super::vocabulary::{self, Field};
use super::{Edit, Flag, Story, Syntax};
use crate::util::text::words;

pub(super) struct Markdown;

impl Format for Markdown {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let lines = line::scan(text);
        let is_conflict =
            |line: &&Line| line.kind == Kind::Prose && line.text.starts_with("<<<<<<< ");
        if let Some(marker) = lines.iter().find(|line| line.indent == 0 && is_conflict(line)) {
            return Err(Fault::at(marker.span.start, "a merge conflict is unresolved"));
        }
        let item = |block: &Block| Item {
            story: story(block, &lines, text),
            span: lines[block.head].span.start..lines[block.last_before_nested(&lines)].span.end,
            flags_disagree: false,
        };
        Ok(ParsedPlan {
            items: outline::blocks(&lines).iter().map(item).collect(),
            branch: None,
            syntax: Syntax::Markdown,
        })
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let lines = &line::scan(text);
        let blocks = &outline::blocks(lines);
        let document = Document { text, lines, blocks };
        if let Some((index, flag, reason)) = edit.flag_change() {
            return Ok(document.set_flag(&blocks[index], flag, reason));
        }
        Ok(match edit {
            Edit::Waive(index, reason) => document.set_waiver(&blocks[*index], reason),
            Edit::Annotate(index, hash) => vec![document.annotate(&blocks[*index], hash)],
            Edit::Add(stories) => vec![document.add(stories)?],
            _ => Vec::new(),
        })
    }

    fn blank(&self) -> &'static str {
        "# Plan\n"
    }
}

fn story(block: &Block, lines: &[Line], text: &str) -> Story {
    let head = &lines[block.head];
    let text_without_hash = title::without_hash(head.text);
    let (id, title) = title::split_id(text_without_hash).unwrap_or(("", text_without_hash));
    let mut story = Story {
        id: id.to_owned(),
        title: if title.is_empty() { text_without_hash } else { title }.to_owned(),
        flag: flag(block, lines),
        optional: block.optional,
        ..Story::default()
    };
    for line in block.body.iter().map(|&index| &lines[index]) {
        match field(line) {
            _ if line.checkbox.is_some() => story.criteria.push(line.text.to_owned()),
            Some((Field::Check, command)) if !command.is_empty() => {
                format::require(&mut story.check, title::code(command).unwrap_or(command));
            }
            Some((Field::Blocked, reason)) => {
                let stated_flag = vocabulary::flag(reason);
                if stated_flag != Some(Flag::Open)
                    && matches!(story.flag, Flag::Open | Flag::Blocked)
                {
                    story.flag = Flag::Blocked;
                    story.blocked = Some(reason.to_owned())
                        .filter(|_| stated_flag.is_none() && !reason.is_empty());
                }
            }
            Some((Field::Unproven, reason)) => {
                story.unproven = vocabulary::is_reason(reason).then(|| reason.to_owned());
            }
            Some((Field::Criteria, criterion)) if !criterion.is_empty() => {
                story.criteria.push(criterion.to_owned());
            }
            Some((Field::Id(0), id)) if !id.contains(' ') => {
                id.trim_matches('`').clone_into(&mut story.id)
            }
            Some((Field::Source, source)) => story.source = Some(source.to_owned()),
            Some((Field::Priority, word)) => story.priority = vocabulary::priority(word),
            Some((Field::DependsOn, list)) => story.depends_on.extend(vocabulary::ids(list)),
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
fn field<'t>(line: &Line<'t>) -> Option<(Field, &'t str)> {
    title::labelled(line.text).filter(|_| line.kind == Kind::Bullet && line.checkbox.is_none())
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
    by_boxes.unwrap_or_else(|| {
        let last_word = words(head.text).next_back().unwrap_or_default();
        let is_marked = head.text.contains('✅')
            || ["DONE", "COMPLETE", "COMPLETED"].contains(&last_word)
            || title::without_hash(head.text) != head.text;
        if is_marked { Flag::Done } else { Flag::Open }
    })
}
