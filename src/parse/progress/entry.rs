//! Writes an entry at the end of a log, in that log's style.

use jiff::ZonedDateTime;

use super::layout::{self, Heading};
use crate::parse::plan::Story;
use crate::util::encoding::Decoded;
use crate::util::{lines, text};

/// The longest story title that a heading shows, in characters.
pub(super) const TITLE_LIMIT: usize = 160;

/// A new entry for the progress log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub when: ZonedDateTime,
    /// The text after the date in the heading.
    pub heading: String,
    /// The body, which is written as bullets.
    pub lines: Vec<String>,
}

impl Entry {
    pub fn done(story: &Story, when: ZonedDateTime) -> Self {
        Self { when, heading: label(story), lines: Vec::new() }
    }

    pub fn reopened(story: &Story, when: ZonedDateTime) -> Self {
        Self { when, heading: format!("Reopened: {}", label(story)), lines: Vec::new() }
    }

    pub fn blocked(story: &Story, when: ZonedDateTime) -> Self {
        Self { when, heading: format!("Blocked: {}", label(story)), lines: Vec::new() }
    }

    pub fn note(text: &str, when: ZonedDateTime) -> Self {
        Self { when, heading: "Note".to_owned(), lines: vec![text.to_owned()] }
    }
}

/// How a heading names a story.
pub(super) fn label(story: &Story) -> String {
    let title = text::line(&story.title, TITLE_LIMIT);
    let id = text::line(&story.id, TITLE_LIMIT);
    let cue = if id.contains(char::is_alphabetic) { "" } else { "Story " };
    if title.is_empty() || title == id {
        format!("{cue}{id}")
    } else if story.has_id {
        format!("{cue}{id} - {title}")
    } else {
        title
    }
}

/// Appends `entry` to `log` without changing any existing byte.
pub fn append(log: &[u8], entry: &Entry) -> Vec<u8> {
    append_all(log, std::slice::from_ref(entry))
}

/// Appends each entry in the style of the one before it.
pub fn append_all(log: &[u8], entries: &[Entry]) -> Vec<u8> {
    let log = Decoded::new(log);
    let (mut text, mut last_entry) = (log.text.to_string(), 0);
    for entry in entries {
        let addition = addition(&text[last_entry..], entry);
        last_entry = text.len();
        text += &addition;
    }
    log.encode(&text)
}

/// What to put after `old`.
fn addition(old: &str, entry: &Entry) -> String {
    let mut headings = layout::headings(old).into_iter().rev();
    let model = headings.find(|(_, heading)| heading.date().is_some() && heading.level() > 1);
    let last_line = old.trim_end().rsplit(['\n', '\r']).next().unwrap_or_default();
    let rule_above =
        model.and_then(|(start, _)| old[..start].trim_end().rsplit(['\n', '\r']).next());

    let mut lines = Vec::new();
    let is_closed = lines::is_rule(last_line);
    if let Some(rule) = rule_above.filter(|rule| !is_closed && lines::is_rule(rule)) {
        lines.extend([rule.to_owned(), String::new()]);
    }
    lines.push(heading_line(entry, model.map(|(_, heading)| heading)));
    lines.extend(entry.lines.iter().flat_map(|text| bullets(text)));
    if is_closed || (model.is_none() && lines.len() > 1) {
        lines.push(if is_closed { last_line } else { "---" }.to_owned());
    }
    let newline = lines::newline(old);
    [&*lines::gap_after(old), &lines.join(newline), newline].concat()
}

fn heading_line(entry: &Entry, model: Option<Heading>) -> String {
    let (open, close) = model.map_or(("## ", ""), |model| (model.open, model.close));
    let dated = model.and_then(|model| model.date());
    let has_time = dated.is_none_or(|(_, date)| date.as_bytes().get(13) == Some(&b':'));
    let date = entry.when.strftime(if has_time { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" });
    let heading = text::line(&entry.heading, 3 * TITLE_LIMIT);
    match dated {
        Some(("[", _)) => format!("{open}[{date}] - {heading}{close}"),
        _ => format!("{open}{date} - {heading}{close}"),
    }
}

/// One bullet for each line of `text`, escaped so that no line reads as a heading, a horizontal
/// rule or a code fence.
pub(super) fn bullets(text: &str) -> Vec<String> {
    let bullet = |line: &str| {
        let line = text::inert(line.strip_prefix("- ").unwrap_or(line));
        let is_markup =
            line.starts_with('#') || ["--", "```", "~~~"].iter().any(|mark| line.starts_with(mark));
        format!("- {}{line}", if is_markup { "\\" } else { "" })
    };
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(bullet).collect()
}
