//! The table of stacks in `stacks.toml`: how to know a project of each, and which gates it gets.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::RegexBuilder;
use serde::Deserialize;

use super::files::{Files, fits, join};
use super::{Detected, Purpose};
use crate::parse::config::{JunitFiles, TestRunner};
use crate::util::text;

/// A language with its build tool. Lists are separated by spaces, and a name may have one `*`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stack {
    /// Starts a gate's name where one folder has several stacks.
    pub name: String,
    /// A folder with one of these files is a project.
    pub manifests: String,
    /// What the tools also read in the folders above a project.
    pub settings: String,
    /// The extensions of the files that its gates check.
    sources: String,
    /// A command that starts one of these belongs to this stack.
    pub programs: String,
    /// A script in the project that is used in place of the first program.
    wrapper: Option<String>,
    /// Whether its tools may read any file below the project, in any language.
    pub reads_everything: bool,
    /// Whether tests are projects of their own, which may lie in a `tests` folder.
    pub has_test_projects: bool,
    /// A project's gates also check one below it if any of `includes` is met, and none of
    /// `leaves_out`. `{path}` is the inner folder's relative path, and `{name}` is its name.
    includes: Conditions,
    leaves_out: Conditions,
    pub install: Option<Install>,
    /// For each purpose, the first row that fits is used.
    lint: Vec<Row>,
    types: Vec<Row>,
    build: Vec<Row>,
    test: Vec<Row>,
}

/// Patterns for files in a project, each with a regular expression that one such file must match.
type Conditions = BTreeMap<String, String>;

/// How dependencies are installed, where the gates do not fetch their own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Install {
    pub run: String,
    pub lock: String,
    /// The folder that they go to, if it is in the project.
    pub into: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    /// `{manifest}` is the file that the project was found by.
    run: String,
    #[serde(rename = "if")]
    if_all: Conditions,
    if_any: Conditions,
    unless: Conditions,
    /// Where the command writes JUnit XML.
    junit: Option<String>,
    /// A folder that the command writes, and that git should ignore.
    writes: Option<String>,
}

#[derive(Default, Deserialize)]
struct Table {
    stack: Vec<Stack>,
}

fn parse() -> Result<Table, toml::de::Error> {
    toml::from_str(include_str!("stacks.toml"))
}

pub fn all() -> &'static [Stack] {
    static TABLE: LazyLock<Table> = LazyLock::new(|| parse().unwrap_or_default());
    &TABLE.stack
}

pub fn named(name: &str) -> Option<&'static Stack> {
    all().iter().find(|stack| stack.name == name)
}

impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Stack {
    pub fn has_source(&self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, ending)| text::is_among(ending, &self.sources))
    }

    /// Whether this only runs other stacks' commands, as make does.
    pub fn is_task_runner(&self) -> bool {
        self.sources.is_empty()
    }

    /// The file that makes `folder` a project of this stack.
    pub fn manifest_in<'a>(&self, files: &'a Files, folder: &str) -> Option<&'a str> {
        let names = files.names_in(folder);
        let find = |pattern| names.iter().copied().find(|name| fits(name, pattern));
        self.manifests.split(' ').find_map(find)
    }

    /// Whether the gates of the project in `outer` also check the one at `path` below it.
    pub fn includes(&self, files: &Files, outer: &str, path: &str) -> bool {
        let is_met = |(pattern, content): (&String, &String)| {
            let pattern = pattern.replace("{path}", &globset::escape(path));
            let content = content.replace("{name}", &regex::escape(text::last_name(path)));
            is_met(files, outer, &pattern, &content)
        };
        self.includes.iter().any(is_met) && !self.leaves_out.iter().any(is_met)
    }

    pub fn gates(&'static self, files: &Files, folder: &str, has_tests: bool) -> Vec<Detected> {
        let is_met =
            |(pattern, content): (&String, &String)| is_met(files, folder, pattern, content);
        let applies = |row: &&Row| {
            row.if_all.iter().all(is_met)
                && (row.if_any.is_empty() || row.if_any.iter().any(is_met))
                && !row.unless.iter().any(is_met)
        };
        let gate = |(purpose, rows): (Purpose, &Vec<Row>)| {
            let row = rows.iter().find(applies)?;
            let gate =
                Detected::in_folder(folder, self, purpose, &self.command(files, folder, &row.run));
            // A runner that finds no test writes no report, which would fail the gate.
            let junit = row.junit.as_ref().filter(|_| has_tests);
            let tests = junit.map(|pattern| junit_in(folder, pattern));
            Some(Detected { tests, writes: row.writes.clone(), ..gate })
        };
        self.rows().into_iter().filter_map(gate).collect()
    }

    /// Where a test run in `folder` writes JUnit XML, by the first row.
    pub fn usual_report(&self, folder: &str) -> Option<TestRunner> {
        Some(junit_in(folder, self.test.first()?.junit.as_ref()?))
    }

    fn rows(&self) -> [(Purpose, &Vec<Row>); 4] {
        [
            (Purpose::Lint, &self.lint),
            (Purpose::Types, &self.types),
            (Purpose::Build, &self.build),
            (Purpose::Test, &self.test),
        ]
    }

    fn command(&self, files: &Files, folder: &str, run: &str) -> String {
        let manifest = self.manifest_in(files, folder).unwrap_or_default();
        let run = run.replace("{manifest}", &text::shell_word(manifest));
        match (&self.wrapper, run.split_once(' ')) {
            (Some(wrapper), Some((_, rest))) if files.has(folder, wrapper) => {
                // A wrapper that was committed on Windows is not executable.
                let start = if files.is_executable(folder, wrapper) { "./" } else { "sh " };
                format!("{start}{wrapper} {rest}")
            }
            _ => run,
        }
    }
}

fn junit_in(folder: &str, pattern: &str) -> TestRunner {
    TestRunner::Junit(JunitFiles { junit: join(&globset::escape(folder), pattern), only: None })
}

fn is_met(files: &Files, folder: &str, pattern: &str, content: &str) -> bool {
    let paths = files.matching(folder, pattern);
    if content.is_empty() || paths.is_empty() {
        return !paths.is_empty();
    }
    RegexBuilder::new(content).multi_line(true).crlf(true).build().is_ok_and(|content| {
        paths.iter().filter_map(|path| files.read("", path)).any(|text| content.is_match(&text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_all_its_patterns_are_valid() {
        for stack in parse().unwrap().stack {
            let rows = stack.rows().into_iter().flat_map(|(_, rows)| rows);
            let signs = rows.flat_map(|row| [&row.if_all, &row.if_any, &row.unless]);
            for (pattern, content) in signs.chain([&stack.includes, &stack.leaves_out]).flatten() {
                globset::Glob::new(pattern).unwrap();
                regex::Regex::new(&content.replace("{name}", "a")).unwrap();
            }
        }
    }
}
