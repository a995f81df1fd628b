//! Classifies the lines of a Markdown plan as headings, bullets, prose and so on, and finds their
//! checkboxes.
//!
//! A CommonMark parser would miss boxes that loops do write: `[/]`, `[-]`, and boxes indented far
//! enough to count as code.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::parse::plan::Flag;
use crate::util::lines;

pub struct Line<'t> {
    /// The span of the line, without its line ending.
    pub span: Range<usize>,
    /// The indentation, in columns.
    pub indent: usize,
    pub kind: Kind,
    pub checkbox: Option<Checkbox>,
    /// What follows the markers, trimmed.
    pub text: &'t str,
    pub text_start: usize,
    /// Whether the dialect says that this line is no task, whatever it looks like.
    pub is_no_task: bool,
}

impl Line<'_> {
    /// Takes the line's box for something other than a task.
    pub fn dismiss(&mut self) {
        (self.checkbox, self.is_no_task) = (None, true);
    }

    /// The level of a heading that is written with `#`.
    pub fn hashes(&self) -> Option<usize> {
        match self.kind {
            Kind::Heading(level) if self.text_start > self.span.start => Some(level),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Heading(usize),
    Bullet,
    Prose,
    /// In a code fence or an HTML comment.
    Hidden,
}

#[derive(Clone)]
pub struct Checkbox {
    /// The span of the text between the brackets.
    pub mark: Range<usize>,
    pub flag: Flag,
}

pub fn scan(text: &str) -> Vec<Line<'_>> {
    scan_from(text, 0)
}

/// The lines from the offset `start` on, as if no code fence were open there.
pub fn scan_from(text: &str, start: usize) -> Vec<Line<'_>> {
    let split = lines::split(&text[start..]);
    let mut lines: Vec<Line> = split.map(|(at, line)| read(start + at, line)).collect();
    let margin = lines.iter().filter(|line| line.kind != Kind::Blank).map(|line| line.indent).min();
    // Four columns further in, `#` is text or code.
    for line in lines.iter_mut().filter(|line| line.indent >= margin.unwrap_or(0) + 4) {
        if line.hashes().is_some() && line.checkbox.is_none() {
            (line.kind, line.text_start) = (Kind::Prose, line.span.start);
            line.text = text[line.span.clone()].trim();
        }
    }
    hide_blocks(&mut lines, text);
    for index in 1..lines.len() {
        let (above, rule) = (&lines[index - 1], &lines[index]);
        let alone = index == 1 || lines[index - 2].kind == Kind::Blank;
        let is_title =
            alone && above.kind == Kind::Prose && above.indent == 0 && above.checkbox.is_none();
        if is_title && rule.kind == Kind::Prose && lines::is_rule(rule.text) {
            lines[index - 1].kind = Kind::Heading(if rule.text.starts_with('=') { 1 } else { 2 });
        }
    }
    lines
}

/// Whether `c` has no width, as the characters that come along with pasted text.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
        || (c.is_control() && !c.is_whitespace())
}

/// Reads one line, which starts at the offset `start`, without regard to the lines around it.
pub fn read(start: usize, line: &str) -> Line<'_> {
    let body = line.trim_start();
    let margin = line[..line.len() - body.len()].chars();
    let body = Some(body.trim_start_matches(is_invisible))
        .filter(|it| it.starts_with('#'))
        .unwrap_or(body);
    let indent = margin.map(|c| if c == '\t' { 4 } else { 1 }).sum();
    let offset_of = |rest: &str| start + line.len() - rest.len();
    let (kind, rest) = marker(body);
    let (checkbox, rest) = match boxed(rest) {
        Some((mark, flag, after)) => {
            let at = offset_of(rest) + 1;
            (Some(Checkbox { mark: at..at + mark.len(), flag }), after)
        }
        None => (None, rest),
    };
    Line {
        span: start..start + line.len(),
        indent,
        kind,
        checkbox,
        text: rest.trim_end(),
        text_start: offset_of(rest),
        is_no_task: false,
    }
}

fn marker(body: &str) -> (Kind, &str) {
    let spaced = |rest: &str| rest.starts_with(char::is_whitespace);
    let after_hashes = body.trim_start_matches('#');
    let level = body.len() - after_hashes.len();
    if (1..=6).contains(&level) && spaced(after_hashes) {
        return (Kind::Heading(level), after_hashes.trim_start());
    }
    let after_digits = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullet = match after_digits.len() < body.len() {
        true => after_digits.strip_prefix(['.', ')']),
        false => body.strip_prefix(['-', '*', '+', '•']),
    };
    match bullet {
        Some(rest) if spaced(rest) || rest.starts_with('[') => (Kind::Bullet, rest.trim_start()),
        _ if body.is_empty() => (Kind::Blank, body),
        _ => (Kind::Prose, body),
    }
}

/// Parses a box at the start of `text` into its content, its flag and the text after it.
fn boxed(text: &str) -> Option<(&str, Flag, &str)> {
    let (mark, rest) = text.strip_prefix('[')?.split_once(']')?;
    let flag = match mark.trim() {
        "" | "/" | "~" | ">" | "?" => Flag::Open,
        "x" | "X" | "✓" | "✔" | "✅" | "DONE" => Flag::Done,
        "-" => Flag::Cancelled,
        "!" => Flag::Blocked,
        _ => return None,
    };
    let is_link = rest.starts_with(['(', '[', ':']);
    (!is_link).then(|| (mark, flag, rest.trim_start()))
}

/// How a code fence or an HTML comment begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Opener {
    /// A run of backticks or of tildes.
    Fence(char),
    Comment,
}

impl Opener {
    /// The opener on `line`, and its length if it is a fence.
    fn on(line: &Line) -> Option<(Self, usize)> {
        let text = line.text;
        let run = |mark| text.len() - text.trim_start_matches(mark).len();
        if line.checkbox.is_some() || matches!(line.kind, Kind::Heading(_)) {
            None
        } else if text.starts_with("```") && !text[run('`')..].contains('`') {
            Some((Self::Fence('`'), run('`')))
        } else if text.starts_with("~~~") {
            Some((Self::Fence('~'), run('~')))
        } else {
            text.starts_with("<!--").then_some((Self::Comment, 0))
        }
    }

    fn is_closed_by(self, length: usize, line: &str) -> bool {
        match self {
            Self::Fence(mark) => line.len() >= length && line.chars().all(|it| it == mark),
            Self::Comment => line.contains("-->"),
        }
    }
}

/// Marks the lines in code fences and HTML comments as hidden. An unclosed fence or comment hides
/// nothing, so that a typo cannot lose a story.
fn hide_blocks(lines: &mut [Line], text: &str) {
    // The shortest opener of each kind that never closes. This keeps the search linear.
    let mut unclosed = FxHashMap::default();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        if let Some((opener, length)) = Opener::on(line)
            && unclosed.get(&opener).is_none_or(|&shortest| length < shortest)
        {
            // A comment may end on its own line.
            let from = index + usize::from(opener != Opener::Comment);
            let closes = |line: &Line| opener.is_closed_by(length, text[line.span.clone()].trim());
            match lines[from..].iter().position(closes) {
                Some(distance) => {
                    for line in &mut lines[index..=from + distance] {
                        (line.kind, line.checkbox) = (Kind::Hidden, None);
                    }
                    index = from + distance;
                }
                None => _ = unclosed.insert(opener, length),
            }
        }
        index += 1;
    }
}
