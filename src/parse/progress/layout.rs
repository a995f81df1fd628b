//! Recognises the headings of a log, and the dates in them.

use crate::util::lines;

/// A heading line, split into its text and the markers around it. `## Title` has only an opening
/// marker, while `=== Title ===` also has a closing marker.
#[derive(Clone, Copy)]
pub struct Heading<'t> {
    pub open: &'t str,
    pub text: &'t str,
    pub close: &'t str,
}

impl<'t> Heading<'t> {
    /// Parses `line`, if it is a heading.
    pub fn of(line: &'t str) -> Option<Self> {
        let line = line.trim_end();
        let mark = line.chars().next()?;
        let inner = match mark {
            '#' => line.trim_start_matches('#').strip_prefix(' ')?,
            '=' | '-' if line.starts_with("==") || line.starts_with("---") => {
                line.trim_start_matches(mark).strip_prefix(' ')?
            }
            // A plain log starts each entry with its date.
            _ if starts_with_date(line.trim_start_matches('[')) => line,
            _ => return None,
        };
        let text = if mark == '#' { inner } else { inner.trim_end_matches(['=', '-']).trim_end() };
        Some(Self { open: &line[..line.len() - inner.len()], text, close: &inner[text.len()..] })
    }

    /// The number of `#` characters. Other kinds of heading count as level 2.
    pub fn level(&self) -> usize {
        if self.open.starts_with('#') { self.open.len() - 1 } else { 2 }
    }

    /// Splits the text where its date starts, if it has a date.
    pub fn date(&self) -> Option<(&'t str, &'t str)> {
        let mut starts = self.text.match_indices(['1', '2']).map(|(at, _)| self.text.split_at(at));
        starts.find(|(_, rest)| starts_with_date(rest))
    }
}

fn starts_with_date(text: &str) -> bool {
    let fits =
        |(byte, shape): (u8, u8)| if shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.len() >= 10 && text.bytes().zip(*b"0000-00-00").all(fits)
}

/// The headings outside code fences, each with its offset.
pub fn headings(text: &str) -> Vec<(usize, Heading<'_>)> {
    let mut headings = Vec::new();
    // The number of headings found before the open fence. Later headings are dropped only when the
    // fence closes, so an unclosed fence hides nothing.
    let mut fence = None;
    for (start, line) in lines::split(text) {
        match line.trim().strip_prefix("```") {
            Some("") if fence.is_some() => headings.truncate(fence.take().unwrap_or_default()),
            Some(rest) if !rest.contains('`') => fence = Some(headings.len()),
            _ => headings.extend(Heading::of(line).map(|heading| (start, heading))),
        }
    }
    headings
}

/// Each entry's heading, and its lines without bullets, blank lines and rules. Any lines above the
/// first heading come first, with an empty heading.
pub fn entries(text: &str) -> Vec<(&str, Vec<&str>)> {
    let opens_entry = |heading: &Heading| heading.level() <= 2 || heading.date().is_some();
    let mut starts = headings(text).into_iter().filter(|it| opens_entry(&it.1)).peekable();
    let mut entries = vec![("", Vec::new())];
    for (start, line) in lines::split(text) {
        if let Some((_, heading)) = starts.next_if(|heading| heading.0 == start) {
            entries.push((heading.text, Vec::new()));
        } else if let Some(entry) =
            entries.last_mut().filter(|_| line.contains(char::is_alphanumeric))
        {
            let line = Heading::of(line).map_or(line, |heading| heading.text).trim();
            entry.1.push(line.strip_prefix("- ").or(line.strip_prefix("* ")).unwrap_or(line));
        }
    }
    entries
}
