//! The lines of a gate's output that matter.

use crate::util::text;

/// What compilers, linters and test runners say where something went wrong.
const ALARMS: &[&str] = &[
    "error",
    "fail",
    "panicked",
    "assert",
    "expected",
    "exception",
    "traceback",
    "not ok",
    "✗",
    "✕",
    "✖",
    "×",
    "●",
];
/// A passing test may have an alarming name.
const PASSING_STARTS: &[&str] =
    &["ok ", "✓", "✔", "√", "pass", "--- pass", "=== run", "compiling ", "checking ", "# subtest"];
const PASSING_ENDS: &[&str] = &[" ok", " passed", " ignored"];

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 8;
const LONGEST_LINE: usize = 300;

/// Output as a terminal would have left it: no colours, and only the last state of a redrawn line.
pub fn plain(output: &[u8]) -> String {
    let decoded = String::from_utf8_lossy(output);
    let stripped = anstream::adapter::strip_str(&decoded).to_string();
    let lines = stripped
        .lines()
        .map(|line| line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default());
    text::inert(&lines.collect::<Vec<_>>().join("\n")).into_owned()
}

/// All of `output` if it fits `budget`. Otherwise its end, which sums up, and the first failures,
/// which tend to cause the later ones.
pub fn essentials(output: &str, budget: usize) -> String {
    let lines: Vec<_> =
        output.trim_end().lines().map(|line| text::clip(line, LONGEST_LINE)).collect();
    let mut selection = Selection { kept: vec![false; lines.len()], lines: &lines, spent: 0 };
    let from_the_end = || (0..lines.len()).rev();
    let alarms = (0..lines.len()).filter(|&index| is_alarming(&lines[index]));
    let around =
        |index: usize| index.saturating_sub(LINES_BEFORE)..lines.len().min(index + LINES_AFTER + 1);
    selection.keep(from_the_end(), budget / 4);
    selection.keep(alarms.flat_map(around), budget);
    selection.keep(from_the_end(), budget);

    let mut shown = Vec::new();
    let mut start = 0;
    for run in selection.kept.chunk_by(|a, b| a == b) {
        match run[0] {
            true => {
                shown.extend(lines[start..start + run.len()].iter().map(|line| line.to_string()))
            }
            false => shown.push(format!("[{} left out]", text::count(run.len(), "line"))),
        }
        start += run.len();
    }
    shown.join("\n")
}

struct Selection<'a, Line> {
    lines: &'a [Line],
    kept: Vec<bool>,
    spent: usize,
}

impl<Line: AsRef<str>> Selection<'_, Line> {
    fn keep(&mut self, indexes: impl Iterator<Item = usize>, budget: usize) {
        // The line break, the indent, and a share of a "left out" marker.
        const OVERHEAD: usize = 5;
        for index in indexes {
            let cost = self.lines[index].as_ref().chars().count() + OVERHEAD;
            if !self.kept[index] {
                if self.spent + cost > budget {
                    return;
                }
                (self.kept[index], self.spent) = (true, self.spent + cost);
            }
        }
    }
}

fn is_alarming(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    let is_passing = PASSING_STARTS.iter().any(|start| line.starts_with(start))
        || PASSING_ENDS.iter().any(|end| line.ends_with(end))
        || line.contains(" passed  ");
    !is_passing && ALARMS.iter().any(|alarm| line.contains(alarm))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_buried_in_noise_is_shown_with_the_summary() {
        let noise = |range: std::ops::Range<u32>| {
            range.map(|n| format!("test handles_error_{n} ... ok\n")).collect::<String>()
        };
        let output = format!(
            "{}FAILED: total\n  left: 3\n{}1 of 9000 is red\n",
            noise(0..4000),
            noise(4000..9000)
        );
        let shown = essentials(&output, 2000);
        assert!(shown.len() <= 2000, "{}", shown.len());
        assert!(
            shown.starts_with("[3998 lines left out]") && shown.ends_with("1 of 9000 is red"),
            "{shown}"
        );
        assert!(shown.contains("FAILED: total\n  left: 3"));
    }

    #[test]
    fn short_output_is_shown_whole_and_plain() {
        assert_eq!(
            essentials(&plain(b"\x1b[31mred\x1b[0m\r\n10%\r99%\n\xff\n"), 100),
            "red\n99%\n\u{fffd}"
        );
    }
}
