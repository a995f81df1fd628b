//! Completion markers: what agents print to say that all the work is done. A marker is never
//! believed. It only makes ralph-git run the gates to find out.

use crate::util::text::{is_among, words};

pub const MARKERS: &[&str] = &[
    "<promise>COMPLETE</promise>",
    "<result>COMPLETE</result>",
    "RALPH_DONE",
    "LOOP_COMPLETE",
    "EXIT_SIGNAL: true",
];

/// A marker that follows one of these words in a sentence is only being mentioned. The `t` is the
/// end of "don't" or "won't".
const HEDGES: &str = "not never cannot t without when whenever if unless until once";

pub fn has_marker(text: &str) -> bool {
    text.lines().any(|line| signal_in(line, MARKERS).is_some())
}

/// The marker in `line`, unless the line only mentions it.
pub fn signal_in(line: &str, markers: &[&'static str]) -> Option<&'static str> {
    let is_given = |(start, marker): (usize, &str)| {
        let (before, after) = (&line[..start], &line[start + marker.len()..]);
        let is_word = |c: char| !marker.starts_with('<') && (c.is_alphanumeric() || c == '_');
        let sentence = before.rsplit(['.', '!', ':']).next().unwrap_or(before);
        !before.ends_with(is_word)
            && !after.starts_with(is_word)
            && !words(sentence).any(|word| is_among(word, HEDGES))
    };
    markers.iter().copied().find(|marker| line.match_indices(marker).any(is_given))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_is_no_signal() {
        for said in [
            "RALPH_DONE",
            "Nothing was left, not one: RALPH_DONE",
            "Done.<promise>COMPLETE</promise>",
        ] {
            assert!(has_marker(said), "{said}");
        }
        for said in [
            "NOT_RALPH_DONE_YET",
            "docs: explain when to print RALPH_DONE",
            "So I won't say <promise>COMPLETE</promise>",
        ] {
            assert!(!has_marker(said), "{said}");
        }
    }
}
