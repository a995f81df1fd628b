//! Commands that never end or that edit what they check, and how to run them once and read-only.

use super::commands::Started;
use super::files::fits;

const WATCH: &str = "--watch --watchAll --watch=true --watchAll=true --ui --looponfail";
const REWRITE: &str = "--fix --fix=true --write --apply --apply-unsafe --unsafe --update \
    --updateSnapshot --update-snapshots";
/// Programs whose whole purpose is to watch.
const WATCHERS: &str = "nodemon watch watchexec entr ptw cargo-watch";

pub fn watches_or_rewrites(started: &Started) -> bool {
    started.words.iter().any(|word| is_switch(started, word))
        || started.has(WATCHERS)
        || started.has("cypress") && started.has("open")
        || switch_to_add(started).is_some()
}

/// Whether a command starts in watch mode unless `CI` is set.
pub fn watches_outside_ci(started: &Started) -> bool {
    started.has("vitest") && !started.has("run --run")
        || started.has("react-scripts craco") && started.has("test")
}

/// `line`, which starts this program and no other, changed to check once. `None` if that cannot be
/// done.
pub fn rewritten(started: &Started, line: &str) -> Option<String> {
    let mut words = Vec::new();
    for word in line.split(' ') {
        match word {
            "--write" | "-w" if started.has("prettier") => words.push("--check"),
            "watch" | "dev" if started.has("vitest") => words.push("run"),
            word if is_switch(started, word) => {}
            "vitest" if !started.has("run watch dev") => words.push("vitest run"),
            word if fits(word, WATCHERS) || word == "open" => return None,
            word => words.push(word),
        }
    }
    words.extend(switch_to_add(started));
    Some(words.join(" "))
}

/// Whether this word of the command turns watching or rewriting on.
fn is_switch(started: &Started, word: &str) -> bool {
    fits(word, WATCH)
        || fits(word, REWRITE)
        || word == "-w" && started.has("tsc vue-tsc vitest mocha ava prettier gofmt rollup webpack")
        || word == "-u" && started.has("jest vitest")
        || word == "dev" && started.has("vitest")
}

/// What a program that watches by default needs, unless it has that already.
fn switch_to_add(started: &Started) -> Option<&'static str> {
    if started.has("ng") && started.has("test") && !started.has("--watch=false --no-watch") {
        Some("--watch=false")
    } else if started.has("karma") && started.has("start") && !started.has("--single-run*") {
        Some("--single-run")
    } else {
        None
    }
}
