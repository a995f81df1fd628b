//! The lines of any command's output that say what failed.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::RegexSet;

use crate::util::text::{self, clip};

/// How much a line tells, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A failed test's name, an assertion, or a compiler's or linter's finding.
    Failure,
    /// What was expected, what came, and where.
    Detail,
    /// It has an alarming word in it.
    Alarm,
    Other,
    /// A pass, progress, or a frame of someone else's code, whatever words it has.
    Noise,
}

/// The first that matches decides.
const PATTERNS: &[(Kind, &str)] = &[
    (
        Kind::Noise,
        r"^\W*$|^\s*(✓|✔|√|↓|○|ok\s|PASS\b|\(pass\)|\(skip\)|--- (PASS|SKIP)|=== |# Subtest)",
    ),
    (
        Kind::Noise,
        r"^\s*(Compiling|Checking|Download\w+|duration_ms:|failureType:) |RUST_BACKTRACE",
    ),
    (Kind::Noise, r"\.\.\. (ok|ignored.*|skipped.*)$| (PASSED|SKIPPED)\b.*%\]$| PASSED$"),
    (
        Kind::Noise,
        r"node_modules/.*:\d+|node:[\w/]+:\d+|site-packages/|/rustc/|^\s+at .*<anonymous>\)",
    ),
    (Kind::Noise, r"^stack backtrace:|^\s+\d+: \S*::"),
    (Kind::Other, r"^\s*>?\s*\d+\s*\||(?i)^\s*warning\b|:\d+:? +(warning|note)\b"),
    (Kind::Failure, r"^\s*(FAIL(ED)?\b|--- FAIL|not ok\b|\(fail\)|[✗✕✖×●] |\d+\) \S)|\bFAILED$"),
    (Kind::Failure, r"^\s*(\[?(?i:error|fatal|panic)\b[\]\[: ]|[\w.]*(Error|Exception)\b.*:)"),
    (Kind::Failure, r"^E  |^_{3,} .+ _{3,}$|panicked at|^assertion\b|^[A-Z]+\d{3,4} "),
    (
        Kind::Failure,
        r"^\s*(vet: )?\S+\.\w+(:\d+(:\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) \S|^\s+\d+:\d+\s+error ",
    ),
    (Kind::Detail, r"^\s*(?i:expected|received|actual|left|right|got|want)\b|^\s*[-+] ?\S|^[-+>] "),
    (Kind::Detail, r"^\s*(-->|❯|at|File|location:) .*\d|^\S+\.\w+$"),
    (Kind::Detail, r"^\s*(Cannot|Could not|Failed to) "),
    (Kind::Alarm, r"(?i)error|fail|assert|expected|exception|traceback"),
];

/// A failure's details follow it closely, though some runners quote source in between.
const REACH: usize = 20;
/// So that one long difference leaves room for the next failure.
const MOST_DETAILS: usize = 10;
const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 8;
const SUMMARY_LINES: usize = 5;
const LONGEST_LINE: usize = 300;
/// The most that a "left out" marker takes.
const MARKER: usize = 25;

/// Output as a terminal would have left it: no colours, and only the last state of a redrawn line.
pub fn plain(output: &[u8]) -> String {
    let stripped = anstream::adapter::strip_str(&String::from_utf8_lossy(output)).to_string();
    let lines = stripped
        .lines()
        .map(|line| line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default());
    text::inert(&lines.collect::<Vec<_>>().join("\n")).into_owned()
}

/// All of `output` if it fits in `budget` characters. Otherwise its summary and what failed, the
/// first failures first, since they tend to cause the later ones.
pub fn failure_lines(output: &str, budget: usize) -> String {
    let longest = LONGEST_LINE.min(budget / 2);
    if output.trim_end().chars().count() <= budget.min(LONGEST_LINE) {
        return output.trim_end().into();
    }
    let lines: Vec<_> = output.trim_end().lines().map(|line| clip(line, longest)).collect();
    if lines.iter().map(|line| line.chars().count() + 1).sum::<usize>() <= budget {
        return lines.join("\n");
    }
    let kinds: Vec<_> = lines.iter().map(|line| kind(line)).collect();
    let kinds = &kinds;
    let all = || 0..lines.len();
    let of = |wanted| all().filter(move |&at| kinds[at] == wanted);
    let is_telling = |at: &usize| kinds[*at] != Kind::Noise;
    let around = |at: usize| at.saturating_sub(LINES_BEFORE)..lines.len().min(at + LINES_AFTER + 1);
    let mut selection = Selection { lines: &lines, kept: vec![false; lines.len()], spent: MARKER };

    selection.keep(all().rev().filter(is_telling).take(SUMMARY_LINES), budget / 5);
    // Many runners list the names of all failures before they explain the first.
    let explained = of(Kind::Failure).map(|at| with_details(at, kinds)).filter(|all| all.len() > 1);
    selection.keep(of(Kind::Failure), budget / 3);
    selection.keep(explained.flatten(), budget * 5 / 6);
    selection.keep(of(Kind::Failure).flat_map(|at| with_details(at, kinds)), budget);
    selection.keep(of(Kind::Failure).flat_map(around).filter(is_telling), budget);
    selection.keep(of(Kind::Alarm).flat_map(around).filter(is_telling), budget);
    if of(Kind::Failure).next().is_none() {
        selection.keep(all().rev(), budget);
    }
    clip(&selection.show(), budget).into_owned()
}

fn kind(line: &str) -> Kind {
    static SET: LazyLock<Option<RegexSet>> =
        LazyLock::new(|| RegexSet::new(PATTERNS.iter().map(|(_, pattern)| pattern)).ok());
    let first = SET.as_ref().and_then(|set| set.matches(line).into_iter().next());
    first.map_or(Kind::Other, |index| PATTERNS[index].0)
}

/// A failure, the heading just above it, and its details up to the next failure.
fn with_details(at: usize, kinds: &[Kind]) -> Vec<usize> {
    let after = (at + 1..kinds.len()).take(REACH).take_while(|&next| kinds[next] != Kind::Failure);
    let details = after.filter(|&next| kinds[next] == Kind::Detail).take(MOST_DETAILS);
    let mut lines: Vec<_> = details.collect();
    let above = at.checked_sub(1).filter(|&above| match kinds[above] {
        Kind::Detail => true,
        Kind::Failure => !lines.is_empty(),
        _ => false,
    });
    lines.splice(..0, above.into_iter().chain([at]));
    lines
}

struct Selection<'a> {
    lines: &'a [Cow<'a, str>],
    kept: Vec<bool>,
    spent: usize,
}

impl Selection<'_> {
    fn keep(&mut self, indexes: impl Iterator<Item = usize>, budget: usize) {
        for at in indexes {
            if self.kept[at] {
                continue;
            }
            // A line splits a gap in two, shortens one, or closes one.
            let is_gap =
                |near: Option<usize>| near.and_then(|at| self.kept.get(at)) == Some(&false);
            let gaps = usize::from(is_gap(at.checked_sub(1))) + usize::from(is_gap(Some(at + 1)));
            let spent = self.spent + self.lines[at].chars().count() + 1 + gaps * MARKER - MARKER;
            if spent > budget {
                return;
            }
            (self.kept[at], self.spent) = (true, spent);
        }
    }

    fn show(&self) -> String {
        let lines: Vec<_> = self.lines.iter().zip(&self.kept).collect();
        let mut shown = Vec::new();
        for run in lines.chunk_by(|a, b| a.1 == b.1) {
            match run {
                [(_, true), ..] => shown.extend(run.iter().map(|(line, _)| line.to_string())),
                _ if run.iter().all(|(line, _)| !line.contains(char::is_alphanumeric)) => {}
                [_] => shown.push("[1 line left out]".into()),
                _ => shown.push(format!("[{} lines left out]", run.len())),
            }
        }
        shown.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_buried_in_noise_is_shown_with_the_summary() {
        let noise = "test handles_error ... ok\n".repeat(4000);
        let output = format!("{noise}FAILED: total\n  left: 3\n{noise}1 of 8001 is red\n");
        assert_eq!(
            failure_lines(&output, 2000),
            "[4000 lines left out]\nFAILED: total\n  left: 3\n[4000 lines left out]\n1 of 8001 is red"
        );
    }

    #[test]
    fn short_output_is_shown_whole_and_plain() {
        let output = plain(b"\x1b[31mred\x1b[0m\r\n10%\r99%\n\xff\n");
        assert_eq!(failure_lines(&output, 100), "red\n99%\n\u{fffd}");
    }

    #[test]
    fn output_with_no_sign_of_failure_shows_its_end() {
        let output: String = (0..500).map(|n| format!("step {n}\n")).collect();
        assert!(failure_lines(&output, 200).ends_with("step 498\nstep 499"));
        for budget in 0..100 {
            assert!(failure_lines(&output, budget).chars().count() <= budget);
        }
    }
}
