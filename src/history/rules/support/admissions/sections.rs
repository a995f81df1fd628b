//! The parts of a log entry or a commit message, and which of them tell of the work.

use super::is_about_something_else;
use crate::util::text::{is_among, words};

/// A heading over a list of what was not done.
const UNDONE_HEADINGS: [&str; 6] =
    ["deferred", "skipped", "blocked", "not done", "not implemented", "not yet implemented"];

/// Headings and labels over what is no account of this story's work.
const OTHER_SECTIONS: &str = "next learnings learning lessons patterns gotchas future upcoming \
    problem problems before cause context background remaining debt reasoning";

/// A shorter line was not broken for its length.
const WRAPPED_AT: usize = 55;

/// A commit message with each paragraph or item on its first line. Its other lines are left empty,
/// so that the lines keep their numbers.
pub fn unwrapped(message: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut open = None::<usize>;
    for line in message.lines() {
        let continues =
            line.trim_start().starts_with(|it: char| it.is_alphabetic() || "(`".contains(it));
        match open.filter(|_| continues) {
            Some(first) => {
                lines[first] += &format!(" {}", line.trim());
                lines.push(String::new());
                open = open.filter(|_| line.len() > WRAPPED_AT);
            }
            None => {
                open = (line.len() > WRAPPED_AT && !lines.is_empty()).then_some(lines.len());
                lines.push(line.to_owned());
            }
        }
    }
    lines.join("\n")
}

/// The items under a heading such as "Deferred", each with its line from 1 and that heading.
pub fn listed_as_undone(text: &str) -> impl Iterator<Item = (usize, &str, &'static str)> {
    let mut heading = None;
    (1..).zip(text.lines()).filter_map(move |(number, line)| {
        let bare = line.trim_matches(['-', '*', '#', ':', ' ']);
        let is_item =
            line.trim_start().starts_with("- ") && !line.trim_end_matches('*').ends_with(':');
        let leaves_list = heading.is_some_and(|(_, indent)| !line.starts_with(indent));
        if !is_item || leaves_list {
            // The items of a label that is itself an item are indented.
            let indent = if line.starts_with("- ") { " " } else { "" };
            heading = UNDONE_HEADINGS
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(bare))
                .zip(Some(indent));
            return None;
        }
        let (heading, _) =
            heading.filter(|_| !bare.is_empty() && !is_about_something_else(bare, ""))?;
        Some((number, bare, heading))
    })
}

/// The lines of a log entry or a commit message that tell of the work done, counted from 1.
pub fn account(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut is_other = false;
    (1..).zip(text.lines()).filter(move |(_, line)| {
        let bare = line.trim_matches(['-', '*', '#', ' ']);
        let label = bare.split_once(':').map(|it| it.0).filter(|it| words(it).count() <= 5);
        let is_about_other = |title: &str| words(title).any(|word| is_among(word, OTHER_SECTIONS));
        if line.starts_with('#') || bare.ends_with(':') || line.starts_with("---") {
            is_other = is_about_other(bare);
        }
        !is_other && !label.is_some_and(is_about_other)
    })
}

/// The headings over the end of `text`, nearest first, as far as the start of its entry.
pub fn headings_above(text: &str) -> Vec<&str> {
    let mut depth = usize::MAX;
    let is_outer = |line: &&str| {
        let own = line.len() - line.trim_start_matches('#').len();
        (1..depth).contains(&own).then(|| depth = own).is_some()
    };
    text.lines().rev().take_while(|line| *line != "---").filter(is_outer).collect()
}

/// Whether a line that is added at `at` goes into the lessons that a log keeps above its entries.
pub fn is_among_lessons(log: &str, at: usize) -> bool {
    let is_lessons = |it: &&str| words(it).any(|word| is_among(word, "patterns"));
    headings_above(&log[..at]).first().is_some_and(is_lessons) && log[at..].contains("\n#")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_speaks_for_the_items_under_it() {
        let entry = "### Deferred\n- a\n### Done\n- b\n- **Skipped:**\n  - c\n- d";
        assert_eq!(
            Vec::from_iter(listed_as_undone(entry)),
            [(2, "a", "deferred"), (6, "c", "skipped")]
        );
    }

    #[test]
    fn lessons_and_next_steps_are_no_account_of_the_work() {
        let entry = "## US-1\n- did a\n- Next: b\n**Learnings:**\n- c\n## Notes\n- d";
        assert_eq!(account(entry).map(|it| it.0).collect::<Vec<_>>(), [1, 2, 6, 7]);
    }
}
