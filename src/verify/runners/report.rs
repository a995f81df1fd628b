//! What a run of tests found, in the same words for every runner and every checkout.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::project::Project;
use crate::util::excerpt::{failure_lines, plain};
use crate::util::text::{self, clip};

/// Room for an assertion and its difference, in a report that is cached.
const LONGEST_MESSAGE: usize = 2_000;
/// Where it failed, and what called that.
const MOST_FRAMES: usize = 2;

/// The results of one run of a gate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The tests that have a result, by id.
    pub tests: Vec<Test>,
    /// What did not import, collect or compile.
    pub load_errors: Vec<LoadError>,
    /// Errors that belong to no test, such as an unhandled rejection.
    pub other_errors: Vec<String>,
    /// What was running when the runner crashed or was killed.
    pub unfinished: Vec<Unfinished>,
    /// Whether a runner stopped early, so that an absent test may only have been dropped.
    pub is_cut_short: bool,
    /// The ids of the tests that failed or hung in an earlier try of a gate with `retries`.
    pub flaky: Vec<String>,
}

/// One test and its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The same in any checkout and any subset. A repeated name ends in ` #2`, ` #3` and so on.
    pub id: String,
    /// From the root.
    pub file: Option<String>,
    /// With its suites or modules.
    pub name: String,
    /// Where it is declared, from 1.
    pub line: Option<u32>,
    /// How it ended.
    pub status: Status,
    /// Why it failed. Empty otherwise.
    pub message: String,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran and passed.
    Passed,
    /// It failed, or its set-up did.
    Failed,
    /// It was skipped, is still to do, or failed as it was marked to.
    Skipped,
}

/// A file or package whose tests could not be run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadError {
    /// The file, the folder of a Go package, or the first file of a Cargo target.
    pub place: String,
    /// What the runner or the compiler said.
    pub message: String,
}

/// A test that began and has no result. Some runners tell only its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfinished {
    /// The id that it would have had.
    pub id: Option<String>,
    /// From the root.
    pub file: Option<String>,
}

/// Why a run left no report. One that holds no tests is still a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoReport {
    /// The command never reached the runner, or the runner wrote nothing.
    Missing,
    /// The only files, of which this is one, are from an earlier run.
    Stale(String),
    /// What is wrong with it.
    Unreadable(String),
}

impl NoReport {
    pub(super) fn unreadable(why: impl fmt::Display) -> Self {
        Self::Unreadable(why.to_string())
    }
}

impl fmt::Display for NoReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "it wrote no test report"),
            Self::Stale(file) => write!(f, "its test report, {file}, is from an earlier run"),
            Self::Unreadable(why) => write!(f, "its test report cannot be read: {why}"),
        }
    }
}

impl std::error::Error for NoReport {}

impl Test {
    /// A test whose id begins with `place`, and of which no more is known yet.
    pub(super) fn new(place: &str, name: &str, status: Status) -> Self {
        let id = if place.is_empty() { name.into() } else { format!("{place}::{name}") };
        Self { id, file: None, name: name.into(), line: None, status, message: String::new() }
    }

    pub(super) fn into_unfinished(self) -> Unfinished {
        Unfinished { id: Some(self.id), file: self.file }
    }
}

impl LoadError {
    /// Whether it points at a file, and is not about the project's set-up, such as a missing manifest.
    pub fn is_in_code(&self) -> bool {
        let has_line = |word: &str| {
            let parts = word.split_once(':');
            parts.is_some_and(|(file, rest)| {
                file.contains('.') && rest.starts_with(char::is_numeric)
            })
        };
        text::last_name(&self.place).trim_start_matches('.').contains('.')
            || self.message.split_whitespace().any(has_line)
    }

    /// A failed test that stands for all those in the file.
    pub fn as_test(&self) -> Test {
        let (file, message) = (Some(self.place.clone()), self.message.clone());
        Test { file, message, ..Test::new("", &self.place, Status::Failed) }
    }
}

/// The id, and the place unless the id says as much.
impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{} ({file}:{line})", self.id),
            (Some(file), None) if !self.id.starts_with(file) => write!(f, "{} ({file})", self.id),
            _ => f.write_str(&self.id),
        }
    }
}

impl Report {
    /// The tests that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| test.status == Status::Failed)
    }

    pub fn passes(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| test.status == Status::Passed)
    }

    pub fn test(&self, id: &str) -> Option<&Test> {
        self.tests.binary_search_by(|test| test.id.as_str().cmp(id)).ok().map(|at| &self.tests[at])
    }

    pub fn has_passed(&self, id: &str) -> bool {
        self.test(id).is_some_and(|test| test.status == Status::Passed)
    }

    /// Whether every file loaded, the run came to its end, and no test failed.
    pub fn is_green(&self) -> bool {
        self.failures().next().is_none() && self.load_errors.is_empty() && !self.is_cut_short
    }

    /// The first failures that fit in about `budget` characters, each with its place and message.
    pub fn describe_failures(&self, budget: usize) -> String {
        let unloaded = self
            .load_errors
            .iter()
            .map(|error| (format!("FAILED to load {}", error.place), error.message.as_str()));
        let failed = self.failures().map(|test| (format!("FAILED {test}"), test.message.as_str()));
        let unfinished = self.unfinished.iter().filter_map(|test| {
            Some((format!("FAILED to finish {}", test.id.as_ref().or(test.file.as_ref())?), ""))
        });
        let mut all: Vec<_> = unloaded.chain(failed).chain(unfinished).collect();
        if all.is_empty() {
            all.extend(self.other_errors.iter().map(|it| ("ERROR outside any test".into(), &**it)));
        }
        let shown = all.len().min(1 + budget / 500);
        let describe = |(heading, message): &(String, &str)| {
            let message = failure_lines(message, (budget / shown).saturating_sub(heading.len()));
            format!("{}\n{}", text::line(heading, 300), text::indent(&message, "  "))
        };
        let rest = (all.len() > shown).then(|| format!("and {} more", all.len() - shown));
        all[..shown].iter().map(describe).chain(rest).collect::<Vec<_>>().join("\n")
    }

    /// The error that may have kept the tests of `file` from running. A compiler's error can be in
    /// any file.
    pub fn load_error_for(&self, file: Option<&str>) -> Option<&LoadError> {
        let own = self.load_errors.iter().find(|error| Some(&*error.place) == file);
        own.or(self.load_errors.first())
    }

    /// Takes out what depends on the checkout, the terminal or the order of the run.
    pub(super) fn tidy(mut self, project: &Project) -> Self {
        for test in &mut self.tests {
            test.id = tidy_name(&test.id, project);
            test.name = tidy_name(&test.name, project);
            test.message = match test.status {
                Status::Failed => tidy_message(&test.message, project),
                _ => String::new(),
            };
        }
        self.tests.sort_by(|a, b| (&a.id, a.line).cmp(&(&b.id, b.line)));
        number_repeats(&mut self.tests);
        self.tests.sort_by(|a, b| a.id.cmp(&b.id));
        for id in self.unfinished.iter_mut().filter_map(|test| test.id.as_mut()) {
            *id = tidy_name(id, project);
        }
        let of_loading = self.load_errors.iter_mut().map(|error| &mut error.message);
        for message in of_loading.chain(&mut self.other_errors) {
            *message = tidy_message(message, project);
        }
        self.load_errors.sort_by(|a, b| a.place.cmp(&b.place));
        self.load_errors.dedup();
        self.is_cut_short |= !self.unfinished.is_empty();
        self
    }
}

fn number_repeats(tests: &mut [Test]) {
    let mut taken: HashSet<_> = tests.iter().map(|test| test.id.clone()).collect();
    let mut counts = HashMap::new();
    for test in tests {
        let count = counts.entry(test.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            // Another test may really have this name.
            while !taken.insert(format!("{} #{count}", test.id)) {
                *count += 1;
            }
            test.id = format!("{} #{count}", test.id);
        }
    }
}

fn tidy_name(name: &str, project: &Project) -> String {
    project.without_root(name).replace(char::is_control, " ")
}

fn tidy_message(message: &str, project: &Project) -> String {
    // A path that is still absolute is outside the checkout.
    const FOREIGN: &[&str] = &[
        "(/",
        "at /",
        "file:///",
        "node_modules/",
        "site-packages/",
        "node:",
        "<anonymous>)",
        "(index ",
        "org.junit.",
        "java.base/",
    ];
    let message = project.without_root(&plain(message.as_bytes()));
    let mut frames = 0;
    let mut lines: Vec<_> = message.lines().map(str::trim_end).collect();
    lines.retain(|line| {
        if !line.trim_start().starts_with("at ") {
            return !line.is_empty();
        }
        let is_own = !FOREIGN.iter().any(|part| line.contains(part));
        frames += usize::from(is_own);
        is_own && frames <= MOST_FRAMES
    });
    clip(lines.join("\n").trim(), LONGEST_MESSAGE).into_owned()
}
