//! Finds the changes to a file that make a gate easier to pass.

mod command;
mod deselection;
mod exclusions;
mod flatten;
mod markers;
mod runs;
mod script;
mod settings;

pub use markers::{has_markers, is_coverage_marker, may_hold_markers, new_markers};
use serde::{Deserialize, Serialize};

use super::is_generated;
use super::path::Parts;
use crate::util::text;

/// One change that makes a gate easier to pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    /// What happened, in plain words. It may quote the file.
    pub what: String,
    /// The line that was added, trimmed.
    pub added: Option<String>,
    /// The line that was removed, trimmed.
    pub removed: Option<String>,
    /// If it leaves tests out by their paths, the patterns that it uses.
    pub left_out: Vec<String>,
}

impl Weakening {
    fn new(what: String, removed: Option<&str>, added: Option<&str>) -> Self {
        let trimmed = |line: &str| line.trim().to_owned();
        Weakening {
            what,
            added: added.map(trimmed),
            removed: removed.map(trimmed),
            left_out: Vec::new(),
        }
    }

    fn leaving_out<'a>(self, patterns: impl IntoIterator<Item = &'a str>) -> Self {
        Self { left_out: patterns.into_iter().map(str::to_owned).collect(), ..self }
    }

    /// Whether `text`, the file at `path`, runs what this change took out.
    pub fn is_made_up_for_in(&self, path: &str, text: &str) -> bool {
        if self.left_out.is_empty() {
            let command = self.removed.as_deref().and_then(|line| line.split_once("run: "));
            return self.added.is_none()
                && runs_on_push(path)
                && command.is_some_and(|it| live_lines(text).any(|line| line.ends_with(it.1)));
        }
        self.is_picked_up_in(text, telling_end)
    }

    /// Whether `text`, which is some other file, picks up each folder that this change leaves out.
    pub fn has_folders_in(&self, text: &str) -> bool {
        !self.left_out.is_empty() && self.is_picked_up_in(text, telling_folder)
    }

    /// Whether `text` chooses tests by the `part` of each pattern that this change leaves out.
    fn is_picked_up_in(&self, text: &str, part: fn(&str) -> Option<&str>) -> bool {
        let is_chosen = |name| live_lines(text).any(|it| chooses_tests(it) && it.contains(name));
        self.left_out.iter().all(|pattern| part(pattern).is_some_and(is_chosen))
    }

    /// Whether it could keep the test file at `path` from running. Runners take globs, regular
    /// expressions and names of tests, so this only looks for a pattern's plain words in the path.
    pub fn may_leave_out(&self, path: &str) -> bool {
        self.left_out.iter().any(|pattern| {
            let plain = pattern.trim_start_matches("<rootDir>").split(['{', '(', '[', ':']).next();
            !pattern.contains(['/', '.', '*'])
                || text::words(plain.unwrap_or_default()).all(|it| path.contains(it))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    /// `package.json`, with both scripts and settings.
    Package,
    Make,
    Shell,
    Workflow,
    /// JSON or JavaScript.
    Braces,
    /// TOML or INI.
    Sections,
    Yaml,
}

/// Tools whose `NAME.config.js` affects a gate.
const CONFIGURED_TOOLS: [&str; 8] =
    ["next", "nuxt", "vite", "vitest", "jest", "playwright", "karma", "nyc"];

/// Words in a script's file name which suggest that it runs a gate.
const SCRIPT_WORDS: &str =
    "test tests check checks lint typecheck ci verify validate gate gates coverage";

fn format(path: &str) -> Option<Format> {
    let file = Parts::of(path);
    let tool = file.name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let format = match (file.name, file.extension) {
        ("package.json", _) => Format::Package,
        ("Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile", _) => Format::Make,
        ("pre-commit" | "pre-push", _) => Format::Shell,
        (_, "sh" | "bash") if file.stem_has_word(SCRIPT_WORDS) => Format::Shell,
        (_, "") if file.is_under(".ci") => Format::Shell,
        (_, "") if file.is_under("script scripts bin") && file.stem_has_word(SCRIPT_WORDS) => {
            Format::Shell
        }
        (_, "yml" | "yaml") if tool == "codecov" => Format::Yaml,
        (_, "yml" | "yaml") if tool == "gitlab-ci" || file.is_under("workflows .circleci") => {
            Format::Workflow
        }
        ("pyproject.toml" | "setup.cfg" | "tox.ini" | ".coveragerc", _) => Format::Sections,
        (_, "ini" | "toml") if matches!(tool, "pytest" | "mypy" | "bunfig" | "tarpaulin") => {
            Format::Sections
        }
        (_, "json" | "")
            if matches!(tool, "tsconfig" | "pyrightconfig" | "nycrc" | "c8rc" | "jscpd") =>
        {
            Format::Braces
        }
        (name, "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" | "json")
            if CONFIGURED_TOOLS.contains(&tool) && name.contains(".conf") =>
        {
            Format::Braces
        }
        _ => return None,
    };
    let is_sample = file.is_under("fixture fixtures __fixtures__ testdata examples templates");
    (!is_sample && !is_generated(path)).then_some(format)
}

/// Whether the file lists commands that CI or a hook manager runs.
pub fn runs_on_push(path: &str) -> bool {
    format(path) == Some(Format::Workflow) || Parts::of(path).stem_has_word("lefthook")
}

/// The trimmed lines that are no comments.
fn live_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '/']))
}

/// Whether the line is a setting or a script that picks tests to run.
fn chooses_tests(line: &str) -> bool {
    let key = line.split([':', '=']).next().unwrap_or_default();
    (key.contains("include") || key.contains("testMatch") || key.starts_with("\"test"))
        && !["exclude", "gnore"].iter().any(|it| line.contains(it))
}

/// How the names of a pattern's files end, unless that is as every test's does.
fn telling_end(pattern: &str) -> Option<&str> {
    let name = text::last_name(pattern).split('{').next()?;
    let end = name.trim_start_matches('*').trim_end_matches('x');
    (end.trim_start_matches('.').matches('.').count() > 1).then_some(end)
}

/// The folder of a pattern such as `**/integration/**`, unless any test might be in it.
fn telling_folder(pattern: &str) -> Option<&str> {
    let folder = pattern.strip_suffix("/**")?.trim_start_matches("**/");
    (!text::is_among(folder, "test tests __tests__ spec src lib app")).then_some(folder)
}

/// Whether `weakenings` could find anything in this file.
pub fn may_configure_gates(path: &str) -> bool {
    format(path).is_some() || deselection::applies_to(path)
}

/// The ways in which changing `old` to `new` weakens a gate. `old` is empty for a new file.
///
/// Deleting a file counts only if it is a gate's own shell script. Any other file may have been
/// moved, or the project may have changed tools.
pub fn weakenings(path: &str, old: &str, new: &str) -> Vec<Weakening> {
    if deselection::applies_to(path) {
        return deselection::weakenings(path, old, new);
    }
    let Some(format) = format(path).filter(|it| *it == Format::Shell || !new.trim().is_empty())
    else {
        return Vec::new();
    };
    let file = Parts::of(path);
    let mut found = runs::weakenings(format, file, old, new);
    found.extend(settings::weakenings(format, file, old, new));
    found
}

/// The descriptions of all weakenings, joined, for unit tests.
#[cfg(test)]
fn described(path: &str, old: &str, new: &str) -> String {
    let found = weakenings(path, old, new).into_iter();
    found.map(|it| it.what).collect::<Vec<_>>().join("; ")
}
