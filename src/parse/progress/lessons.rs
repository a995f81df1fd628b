//! The lessons that are pinned at the top of a log.

use std::ops::Range;

use super::entry::bullets;
use super::layout::{self, Heading};
use crate::util::encoding::Decoded;
use crate::util::lines;
use crate::util::text::words;

/// Adds `text` after the log's other pinned lessons, unless it is pinned already.
pub fn add_lesson(log: &[u8], text: &str) -> Vec<u8> {
    let line = bullets(&text.split_whitespace().collect::<Vec<_>>().join(" ")).pop();
    let Some(line) = line.filter(|line| !lessons(log).iter().any(|lesson| *lesson == line[2..]))
    else {
        return log.to_vec();
    };
    let log = Decoded::new(log);
    let (old, newline) = (log.text.as_ref(), lines::newline(&log.text));
    let (at, added) = match sections(old).first() {
        Some(section) => (section.end, format!("{newline}{line}")),
        None => {
            let at = top(old).end;
            let gap = lines::gap_after(&old[..at]);
            let below = if at < old.len() { newline } else { "" };
            (at, format!("{gap}## Signs{newline}{line}{newline}{below}"))
        }
    };
    log.encode(&[&old[..at], &added, &old[at..]].concat())
}

/// Each lesson under a `Codebase Patterns` or `Signs` heading, on one line.
pub fn lessons(log: &[u8]) -> Vec<String> {
    let text = Decoded::new(log).text;
    let mut lessons: Vec<String> = Vec::new();
    for section in sections(&text) {
        let mut continues = false;
        for (_, line) in lines::split(&text[section]).skip(1) {
            let bullet = line.strip_prefix("- ").or(line.strip_prefix("* "));
            let is_wrapped = continues && line.starts_with([' ', '\t']);
            continues =
                !line.trim().is_empty() && Heading::of(line).is_none() && !line.starts_with("<!--");
            match lessons.last_mut() {
                _ if !continues => {}
                Some(lesson) if is_wrapped => lesson.extend([" ", line.trim()]),
                _ => lessons.push(bullet.unwrap_or(line).trim().to_owned()),
            }
        }
    }
    lessons
}

/// The log for the next sprint, which keeps only this log's title and pinned lessons.
pub fn for_next_sprint(log: &[u8]) -> Vec<u8> {
    let log = Decoded::new(log);
    let text = log.text.as_ref();
    let newline = lines::newline(text);
    let title =
        lines::split(&text[top(text)]).map(|(_, line)| line).find(|line| line.starts_with("# "));
    let sections = sections(text).into_iter().map(|section| &text[section]);
    let parts: Vec<&str> = [title.unwrap_or("# Progress")].into_iter().chain(sections).collect();
    log.encode(&(parts.join(&newline.repeat(2)) + newline))
}

fn is_title(start: usize, heading: &Heading, text: &str) -> bool {
    heading.level() == 1 && text[..start].trim().is_empty()
}

/// The title and the lines that go with it, such as `Started: …`.
fn top(text: &str) -> Range<usize> {
    let headings = layout::headings(text);
    let is_titled =
        headings.first().is_some_and(|(start, heading)| is_title(*start, heading, text));
    let next = headings.get(usize::from(is_titled)).map(|(start, _)| *start);
    // If no heading follows the title, the entries start on the next line that is not blank.
    let below_title = || {
        lines::split(text).filter(|(_, line)| !line.trim().is_empty()).nth(usize::from(is_titled))
    };
    0..next.or_else(|| Some(below_title()?.0)).unwrap_or(text.len())
}

/// The span of each section of pinned lessons, from its heading to its last word.
fn sections(text: &str) -> Vec<Range<usize>> {
    let headings = layout::headings(text);
    let mut sections: Vec<Range<usize>> = Vec::new();
    for (index, (start, heading)) in headings.iter().enumerate() {
        let name = words(heading.text).take(3).collect::<Vec<_>>().join(" ").to_lowercase();
        let is_pinned = name == "signs" || name.starts_with("codebase patterns");
        if !is_pinned || sections.last().is_some_and(|last| last.contains(start)) {
            continue;
        }
        let closes =
            |other: &Heading| other.level() <= heading.level().max(2) || other.date().is_some();
        let next = headings[index + 1..].iter().find(|(_, other)| closes(other));
        let body = &text[*start..next.map_or(text.len(), |(end, _)| *end)];
        // Loops append entries without headings, so prose after the bullets and a blank line ends
        // the section.
        let (mut has_bullets, mut after_blank) = (false, false);
        let end = lines::split(body).find(|(_, line)| {
            let is_bare = has_bullets
                && after_blank
                && line.starts_with(char::is_alphanumeric)
                && next.is_none();
            has_bullets |= line.starts_with("- ");
            after_blank = line.trim().is_empty();
            lines::is_rule(line) || is_bare
        });
        sections
            .push(*start..start + body[..end.map_or(body.len(), |(at, _)| at)].trim_end().len());
    }
    sections
}
