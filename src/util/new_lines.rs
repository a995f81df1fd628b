//! What a command says now that it did not say on the parent commit.

use std::collections::HashMap;

use regex::regex;

/// A finding, on one line or on several, or any other line.
struct Entry<'a> {
    /// The file, where a tool names it once above its findings.
    heading: Option<&'a str>,
    lines: Vec<&'a str>,
}

/// The findings in `output` that `parent` lacks, although their line numbers and the totals may
/// have changed. Empty if there are none.
pub fn new_lines(parent: &str, output: &str) -> String {
    let (old, new) = (entries(parent), entries(output));
    let (old_groups, new_groups) = (groups(&old), groups(&new));
    let mut added = Vec::new();
    for (key, now) in &new_groups {
        let before = old_groups.get(key).map_or(&[][..], Vec::as_slice);
        let before: Vec<_> = before.iter().map(|&at| &old[at]).collect();
        let extra = now.len().saturating_sub(before.len());
        if extra > 0 {
            added.extend(least_familiar(now, &new, &before).take(extra));
        }
    }
    added.sort_unstable();
    // A summary may be worded differently for another total.
    if added.iter().any(|&at| new[at].number().is_some()) {
        added.retain(|&at| new[at].number().is_some());
    }
    let mut shown = Vec::new();
    let mut heading = None;
    for entry in added.into_iter().map(|at| &new[at]) {
        if entry.heading != heading {
            heading = entry.heading;
            shown.extend(heading);
        }
        shown.extend(&entry.lines);
    }
    shown.join("\n")
}

/// Findings that read alike, those most likely to be new first.
fn least_familiar(now: &[usize], new: &[Entry], before: &[&Entry]) -> impl Iterator<Item = usize> {
    let known: Vec<_> = before.iter().map(|entry| entry.quoted()).collect();
    // Those above an edit have not moved, and those below it have all moved by as much.
    let shift = |(&at, old): (&usize, &&Entry)| Some(new[at].number()? - old.number()?);
    let unmoved = now.iter().zip(before).take_while(|&pair| shift(pair) == Some(0)).count();
    let from_the_end = || now.iter().rev().zip(before.iter().rev()).map(shift);
    let last_shift = from_the_end().next().flatten();
    let moved = from_the_end().take_while(|&shift| shift == last_shift).count();
    let mut ranked: Vec<_> = now.iter().copied().enumerate().collect();
    ranked.sort_by_cached_key(|&(place, at)| {
        (known.contains(&new[at].quoted()), place < unmoved, place >= now.len() - moved)
    });
    ranked.into_iter().map(|(_, at)| at)
}

fn groups(entries: &[Entry]) -> HashMap<String, Vec<usize>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for (at, entry) in entries.iter().enumerate() {
        groups.entry(entry.key()).or_default().push(at);
    }
    groups
}

fn entries(output: &str) -> Vec<Entry<'_>> {
    let lines: Vec<_> = output.lines().map(str::trim_end).collect();
    let mut entries: Vec<Entry> = Vec::new();
    let mut heading = None;
    let mut is_in_block = false;
    for (at, &line) in lines.iter().enumerate() {
        let next = lines.get(at + 1).copied().unwrap_or_default();
        let is_indented = line.starts_with([' ', '\t']);
        heading = heading.filter(|_| is_indented);
        is_in_block &= !line.is_empty();
        if let Some(entry) = entries.last_mut().filter(|_| is_in_block || is_quote(line)) {
            entry.lines.push(line);
        } else if !is_indented
            && line.contains('.')
            && !line.contains([' ', ':'])
            && next.starts_with(' ')
        {
            heading = Some(line);
        } else if !line.is_empty() {
            is_in_block = is_arrow(next);
            entries.push(Entry { heading, lines: vec![line] });
        }
    }
    entries
}

fn is_arrow(line: &str) -> bool {
    line.trim_start().starts_with("--> ")
}

/// Whether a line is part of the source that a finding shows.
fn is_quote(line: &str) -> bool {
    line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|')
}

impl Entry<'_> {
    /// What it says and of which file, without the numbers that stand alone.
    fn key(&self) -> String {
        let arrow = self.lines.iter().copied().find(|line| is_arrow(line));
        let parts = self.heading.into_iter().chain([self.lines[0]]).chain(arrow);
        let words = parts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        regex!(r"\b\d[\d.]*").replace_all(&words, "0").into()
    }

    /// The line that it points at.
    fn number(&self) -> Option<i64> {
        let place = regex!(r"(?:\.\w+[:(]|^\s+)(\d{1,9})[:,)]");
        self.lines.iter().find_map(|line| place.captures(line)?[1].parse().ok())
    }

    /// The source of that line, if it is shown.
    fn quoted(&self) -> Option<&str> {
        let number = self.number()?.to_string();
        self.lines
            .iter()
            .find_map(|line| line.trim_start().strip_prefix(&number)?.strip_prefix(" |"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_findings_that_read_alike_the_one_that_did_not_just_move_is_new() {
        let findings = |lines: &[u32]| -> String {
            lines.iter().map(|line| format!("a.py:{line}:1: E501 Line too long\n")).collect()
        };
        let new = new_lines(&findings(&[3, 10, 20]), &findings(&[3, 5, 12, 22]));
        assert_eq!(new, "a.py:5:1: E501 Line too long");
        assert_eq!(new_lines(&findings(&[3, 10]), &findings(&[4, 11])), "");
    }
}
