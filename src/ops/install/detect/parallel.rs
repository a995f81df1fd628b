//! Which gates are known to be safe to run at the same time.

use super::commands::{self, Started};
use super::files::Files;
use super::{Detected, Purpose};

/// The words of commands that write nothing which another gate reads.
const READ_ONLY: &[&[&str]] = &[
    &[
        "eslint biome oxlint prettier stylelint ruff mypy rubocop standardrb phpstan psalm swiftlint",
    ],
    &["tsc vue-tsc tsgo", "--noEmit"],
    &["go", "vet test list"],
    &["deno", "lint"],
    &["vitest jest mocha pytest"],
    &["node bun", "--test test"],
];

/// With these, the same commands write a folder in the project.
const WRITING: &str = "--coverage* --cov* -b --build c8 nyc";

/// Puts `gates` in order, cheapest first, and marks the neighbours that can run together.
pub fn arrange(files: &Files, gates: &mut [Detected]) {
    let mut has_suite = false;
    for gate in gates.iter_mut() {
        let started = commands::started_by(files, "", &gate.run);
        gate.is_parallel = !started.is_empty() && started.iter().all(is_read_only);
        // Two suites may want the same port or database.
        if gate.purpose == Purpose::Test {
            gate.is_parallel &= !has_suite;
            has_suite |= gate.is_parallel;
        }
    }
    // A build stays before the tests, which may need it.
    gates.sort_by_key(|gate| match gate.purpose {
        Purpose::Lint | Purpose::Types => (0, gate.is_parallel, gate.purpose),
        _ => (1 + u8::from(gate.purpose == Purpose::Test), !gate.is_parallel, gate.purpose),
    });
    for group in gates.chunk_by_mut(|one, next| one.is_parallel && next.is_parallel) {
        if let [alone] = group {
            alone.is_parallel = false;
        }
    }
}

fn is_read_only(started: &Started) -> bool {
    // A workspace's tool may first build the packages that each one depends on.
    !started.is_by_workspace
        && !started.has(WRITING)
        && READ_ONLY.iter().any(|words| words.iter().all(|names| started.has(names)))
}
