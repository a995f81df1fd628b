//! Which test runner a command starts.

use super::commands::{self, Started};
use super::files::Files;
use crate::parse::config::{RunnerName, TestRunner};

/// Each runner, with the words that one command must have to start it.
const STARTS: &[(RunnerName, &[&str])] = &[
    (RunnerName::Vitest, &["vitest vitest.mjs"]),
    (RunnerName::Jest, &["jest jest.js"]),
    (RunnerName::Jest, &["react-scripts craco", "test"]),
    (RunnerName::Mocha, &["mocha"]),
    (RunnerName::Node, &["node tsx", "--test"]),
    (RunnerName::Pytest, &["pytest py.test"]),
    (RunnerName::Go, &["go", "test"]),
    (RunnerName::Cargo, &["cargo", "test"]),
];

/// The runner that a gate's command starts, directly or through scripts and recipes.
pub fn runner(files: &Files, command: &str) -> Option<TestRunner> {
    commands::started_by(files, "", command).iter().find_map(of)
}

pub fn of(started: &Started) -> Option<TestRunner> {
    if started.has("mvn mvnw") && started.has("test verify package") && !started.has("-D*skip*") {
        // Maven alone writes fresh JUnit XML without being asked.
        return started.stack?.usual_report(&started.folder);
    }
    if started.words.windows(2).any(|pair| pair == ["bun", "test"]) {
        return Some(TestRunner::Named(RunnerName::Bun));
    }
    let start = STARTS.iter().find(|start| start.1.iter().all(|names| started.has(names)))?;
    (!started.has("install nextest")).then_some(TestRunner::Named(start.0))
}
