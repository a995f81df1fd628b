//! The briefing's sections about what has happened: failures, lessons and commits.

use crate::cli::output::finding;
use crate::git;
use crate::ops::resume;
use crate::ops::resume::{Memory, Situation};
use crate::parse::stamp::Stamp;
use crate::util::excerpt::failure_lines;
use crate::util::text;

/// Leaves room in the section's share for a headline and hints. Output is then cut by `failure_lines`,
/// which knows which lines matter, rather than at the end of the section.
const OUTPUT_BUDGET: usize = 1400;

pub fn rejections(Situation { rejections, memory, status, .. }: &Situation) -> Vec<String> {
    let recorded = memory
        .refusal
        .as_ref()
        .filter(|record| !rejections.iter().any(|rejection| rejection.headline == record.summary));
    let budget = OUTPUT_BUDGET / (rejections.len() + usize::from(recorded.is_some())).max(1);
    let mut lines = Vec::new();
    for rejection in rejections {
        lines.push(format!("Not accepted: {}", rejection.headline));
        lines.extend(failure_lines(&rejection.detail, budget).lines().map(str::to_owned));
        lines.extend(
            rejection
                .hints
                .iter()
                .take(2)
                .map(|hint| format!("Way out: {}", text::line(hint, 300))),
        );
    }
    if let Some(record) = recorded {
        lines.push(format!("The last refusal: {}", record.summary));
        lines.extend(failure_lines(&record.detail, budget).lines().map(str::to_owned));
        // If `run` only cleared a flag, it committed the code.
        let bookkeeping = status.bookkeeping();
        let is_kept = record.is_undoable && record.paths.iter().all(|it| bookkeeping.contains(it));
        if memory.uncommitted.is_empty() && !is_kept {
            lines.push(format!(
                "That attempt is no longer in the working tree. \
                 To get it back: ralph-git journal restore {}",
                record.number
            ));
        }
    }
    lines
}

pub fn notes(memory: &Memory) -> Vec<String> {
    memory.notes.iter().map(|note| format!("- {}", note.text)).collect()
}

/// "attempt 3 of 5", if the next story has failed before.
pub fn attempt(Situation { memory, focus, .. }: &Situation) -> Option<String> {
    let number = memory.attempts.as_ref().filter(|it| it.failures > 0)?.failures.saturating_add(1);
    Some(match number <= focus.max_attempts {
        true => format!("attempt {number} of {}", focus.max_attempts),
        false => format!("attempt {number}, past the limit of {}", focus.max_attempts),
    })
}

pub fn attempts(Situation { memory, focus, .. }: &Situation) -> Vec<String> {
    let Some(attempts) = &memory.attempts else { return Vec::new() };
    let mut lines = Vec::new();
    if attempts.failures > 0 && attempts.failures >= focus.max_attempts.saturating_sub(1) {
        lines.push(format!(
            "If this attempt fails too, say why, so that the loop can move on: \
             ralph-git story block {} -m 'why'",
            text::shell_word(&attempts.id)
        ));
    }
    lines.extend(attempts.tried.iter().rev().map(|tried| format!("- {}", text::line(tried, 400))));
    lines.extend(attempts.set_aside.map(|number| {
        format!("It was set aside once. To see the work from then: ralph-git journal show {number}")
    }));
    lines
}

pub fn warnings(memory: &Memory) -> Vec<String> {
    let lines = memory.warnings.iter().flat_map(|warning| {
        let (commits, message) =
            (finding::span(&warning.commits), text::line(&warning.message, 500));
        [
            format!("- {} in {commits}: {message}", warning.kind),
            format!("  Way out: {}", text::line(&warning.advice, 300)),
        ]
    });
    lines.collect()
}

pub fn lessons(memory: &Memory) -> Vec<String> {
    memory.lessons.iter().take(100).map(|lesson| format!("- {}", text::line(lesson, 300))).collect()
}

pub fn reverts(memory: &Memory) -> Vec<String> {
    let lines = memory.reverts.iter().map(|commit| {
        let why = resume::reason(commit)
            .map(|why| format!(". Why: {}", text::line(&why, 240)))
            .unwrap_or_default();
        format!("- {} {}{why}", git::short(commit.id), text::line(commit.subject(), 80))
    });
    lines.collect()
}

pub fn recent(memory: &Memory) -> Vec<String> {
    const SHOWN: usize = 5;
    let lines = memory.recent.iter().take(SHOWN).map(|commit| {
        let iteration = Stamp::read(&commit.message)
            .iteration
            .map(|number| format!(" (iteration {number})"))
            .unwrap_or_default();
        format!("- {}{iteration} {}", git::short(commit.id), text::line(commit.subject(), 90))
    });
    lines.collect()
}

pub fn last_entry(memory: &Memory) -> Vec<String> {
    // An entry with only a heading was added by the hook, and repeats the list of commits.
    let entry = memory.last_entry.iter().filter(|entry| entry.trim().lines().count() > 1);
    let lines =
        entry.flat_map(|entry| entry.lines()).filter(|line| line.contains(char::is_alphanumeric));
    lines.take(40).map(|line| format!("> {}", text::line(line, 200))).collect()
}
