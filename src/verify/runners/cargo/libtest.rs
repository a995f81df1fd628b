//! What one Rust test program prints.

use std::collections::{BTreeMap, BTreeSet};

use crate::verify::runners::report::Status;

#[derive(Default)]
pub struct Run<'a> {
    pub results: BTreeMap<&'a str, Status>,
    pub messages: BTreeMap<&'a str, String>,
    /// Tests that are known to have begun, and have no result.
    pub running: BTreeSet<&'a str>,
    /// Whether it stopped before its summary.
    pub is_open: bool,
}

pub fn read<'a>(lines: &[&'a str]) -> Run<'a> {
    let mut run = Run::default();
    // A test may start another test program, which prints the same kind of lines.
    let mut depth = 0_usize;
    // With one thread, a test's name comes before its output and its result after.
    let mut waiting = None;
    // The failure whose output is being shown, once the results are over.
    let mut shown: Option<&str> = None;
    let mut count = 0;
    for &line in lines {
        let heading = line.strip_prefix("---- ").and_then(|l| l.strip_suffix(" stdout ----"));
        if let Some(name) = heading.filter(|name| run.results.contains_key(name)) {
            (shown, depth) = (Some(name), 0);
        } else if let Some(name) = shown {
            if summed_up(line) == Some(count) {
                shown = None;
            } else {
                *run.messages.entry(name).or_default() += &format!("{line}\n");
            }
        } else if summed_up(line).is_some() {
            depth = depth.saturating_sub(1);
        } else if let Some(announced) = announced(line) {
            count = if depth == 0 { announced } else { count };
            depth += 1;
        } else if depth == 1 {
            run.add_progress(line, &mut waiting);
        }
    }
    run.is_open = depth > 0 || shown.is_some();
    run.running.retain(|name| run.is_open && !run.results.contains_key(name));
    for message in run.messages.values_mut() {
        *message = from_the_panic(message);
    }
    run
}

impl<'a> Run<'a> {
    fn add_progress(&mut self, line: &'a str, waiting: &mut Option<&'a str>) {
        let mut verdict = line;
        let rest = line.strip_prefix("test ");
        if let Some((name, after)) = rest.and_then(|rest| rest.split_once(" ...")) {
            let endings = [" - should panic", " - compile fail", " - compile"];
            let name = endings.iter().fold(name, |name, end| name.trim_end_matches(end));
            (*waiting, verdict) = (Some(name), after.trim());
            self.running.insert(name);
        } else if let Some((name, _)) = rest.and_then(|rest| rest.split_once(" has been running")) {
            self.running.insert(name);
        } else if line.ends_with("has overflowed its stack") {
            self.running.extend(line.split('\'').nth(1));
        }
        let status = match verdict.split([',', ' ']).next() {
            Some("ok") => Status::Passed,
            Some("FAILED") => Status::Failed,
            Some("ignored") => Status::Skipped,
            _ => return,
        };
        self.results.extend(waiting.take().map(|name| (name, status)));
    }
}

/// The number in `running 3 tests`.
fn announced(line: &str) -> Option<usize> {
    let rest = line.strip_prefix("running ")?;
    rest.strip_suffix(" tests").or_else(|| rest.strip_suffix(" test"))?.parse().ok()
}

/// How many tests a summary counts as passed, failed or ignored.
fn summed_up(line: &str) -> Option<usize> {
    let words = line.strip_prefix("test result: ")?.split(' ');
    Some(words.filter_map(|word| word.parse().ok()).take(3).fold(0, usize::saturating_add))
}

/// Drops what a test printed before it failed, the thread's number, and what follows the message.
fn from_the_panic(output: &str) -> String {
    let start = output.find("panicked at ").unwrap_or(0);
    let is_trace = |line: &&str| {
        matches!(*line, "stack backtrace:" | "failures:") || line.contains("RUST_BACKTRACE=")
    };
    output[start..].lines().take_while(|line| !is_trace(line)).collect::<Vec<_>>().join("\n")
}
