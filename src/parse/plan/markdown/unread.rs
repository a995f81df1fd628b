//! Finds the lines that a person would take for open tasks, and that were not read as boxes.

use std::ops::Range;

use super::line::{self, Kind, is_invisible};
use super::{Document, title};
use crate::parse::plan::format::Item;
use crate::parse::plan::{Flag, vocabulary};
use crate::util::excerpt;

const EMPTY_BOXES: [char; 7] = ['☐', '□', '▢', '◻', '⬜', '🔲', '🔳'];

pub fn find(document: &Document, items: &[Item]) -> Vec<Range<usize>> {
    let Document { rules, text, lines, blocks } = document;
    let mut is_excused = vec![false; lines.len()];
    for (block, Item { story, .. }) in blocks.iter().zip(items) {
        for &index in &block.body {
            // An imported issue's text is quoted, with any checklist that it had.
            let is_imported = story.source.is_some() && lines[index].text.starts_with('>');
            is_excused[index] = story.optional || story.flag == Flag::Cancelled || is_imported;
        }
    }
    let (mut optional_level, mut found) = (None, Vec::new());
    for (line, is_excused) in lines.iter().zip(is_excused) {
        if let (Kind::Heading(level), true) = (line.kind, rules.has_optional_words) {
            optional_level.take_if(|optional_level| level <= *optional_level);
            optional_level = optional_level.or(title::is_for_later(line.text).then_some(level));
        }
        let is_settled = line.checkbox.is_some() || line.is_no_task || line.kind == Kind::Hidden;
        let raw = &text[line.span.clone()];
        let is_optional = is_excused
            || optional_level.is_some()
            || (rules.has_optional_words && title::is_optional(line.text));
        // Pasted from a terminal, a task's heading may be wrapped in colour codes.
        let is_lost_heading = line.kind == Kind::Prose && raw.contains('\x1b') && {
            let plain = excerpt::plain(raw.as_bytes());
            let heading = line::read(0, &plain);
            heading.hashes().is_some() && (rules.split_id)(heading.text).is_some()
        };
        if !is_optional && (is_lost_heading || (!is_settled && looks_open(raw))) {
            found.push(line.span.clone());
        }
    }
    found
}

/// Whether `line` has a box that is not ticked, behind any decoration or in a cell of a table.
pub fn looks_open(line: &str) -> bool {
    if !line.contains(|c: char| c == '[' || !c.is_ascii()) {
        return false;
    }
    let line = if line.contains('\x1b') { &excerpt::plain(line.as_bytes()) } else { line };
    let line = line.replace(|c| is_invisible(c) || c == '\\', "").replace("&nbsp;", " ");
    let line = line.replace(['［', '【'], "[").replace(['］', '】'], "]");
    if line.trim_start().starts_with('|') {
        return line.split('|').any(|cell| after_open_box(cell.trim(), false).is_some());
    }
    let rest = undecorated(&line);
    let is_listed = line[..line.len() - rest.len()].contains(|c: char| !c.is_whitespace());
    let after_id = || after_open_box(title::split_id(rest)?.1, false);
    after_open_box(rest, is_listed)
        .or_else(after_id)
        .is_some_and(|it| it.contains(char::is_alphanumeric))
}

/// `line` without the quote marks, bullets, numbers, emphasis and tags that it starts with. Code
/// and struck-out text keep their marks, since neither is a task.
fn undecorated(mut line: &str) -> &str {
    let is_decoration =
        |c: char| !c.is_alphabetic() && !"[`~<\"'(“=".contains(c) && !EMPTY_BOXES.contains(&c);
    loop {
        line = line.trim_start_matches(is_decoration);
        match line.strip_prefix('<').and_then(|tag| tag.split_once('>')) {
            Some((_, rest)) => line = rest,
            None => return line,
        }
    }
}

/// What follows the box at the start of `text`, if it is not ticked. Only with `any_mark` does a
/// box count that is not empty.
fn after_open_box(text: &str, any_mark: bool) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(EMPTY_BOXES) {
        return Some(rest);
    }
    let (mark, rest) = text.strip_prefix('[')?.split_once(']')?;
    let mark = mark.trim();
    let is_open = match mark.chars().count() {
        0 => true,
        _ if !any_mark || rest.starts_with(['(', '[', ':']) => false,
        // A digit is a footnote, and `[P]` says that a task can run in parallel.
        1 => !mark.contains(|c: char| c.is_ascii_digit() || "xX✓✔✅☑-P".contains(c)),
        _ => {
            let is_word = !mark.eq_ignore_ascii_case("new") && !mark.contains(char::is_numeric);
            is_word && matches!(vocabulary::flag(mark), Some(Flag::Open | Flag::Blocked))
        }
    };
    is_open.then_some(rest)
}
