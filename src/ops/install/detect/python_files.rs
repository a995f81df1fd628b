//! Reads a Python project's settings and tests, to tell where it begins and ends.

use super::files::{self, Files, fits, join};
use super::stacks;
use crate::parse::code::tests::is_test_file;
use crate::util::text;

/// Files that list a project's tools or hold their settings.
const SETTINGS: &str = "{pyproject.toml,setup.{cfg,py},tox.ini,{,.}{pytest,mypy}.ini,pytest.toml,\
    Pipfile,*requirements*.txt,requirements/*.txt}";

/// The lines of those files, without their comments.
pub struct Settings(pub Vec<String>);

impl Settings {
    pub fn read(files: &Files, folder: &str) -> Self {
        let texts =
            files.matching(folder, SETTINGS).into_iter().filter_map(|it| files.read("", it));
        let text = texts.collect::<Vec<_>>().join("\n");
        Self(text.lines().filter_map(|line| line.split('#').next()).map(str::to_owned).collect())
    }

    pub fn mention(&self, wanted: &str) -> bool {
        let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        self.0.iter().flat_map(|line| line.split(|c| !in_word(c))).any(|word| fits(word, wanted))
    }
}

/// Whether the project in `top` also tests the one at `path` below it.
pub fn is_member(files: &Files, top: &str, path: &str) -> bool {
    let Settings(lines) = Settings::read(files, top);
    let first = path.split('/').next().unwrap_or(path);
    let is_listed = |line: &String| line.starts_with("testpaths") && line.contains(first);
    // A list of requirements alone does not separate a folder from the tests above it.
    let is_bare = !files
        .names_in(&join(top, path))
        .iter()
        .any(|it| fits(it, "*.toml *.ini setup.* manage.py"));
    lines.iter().any(is_listed) || is_bare && files.has(top, "pyproject.toml")
}

/// The folders that may be projects for their tests alone: the top, and those just below it.
pub fn folders_with_tests(files: &Files) -> impl Iterator<Item = &str> {
    let tests = files.below("").iter().filter(|it| it.ends_with(".py") && is_test_file(it));
    tests.flat_map(|path| {
        let first = path.split_once('/').filter(|(_, rest)| rest.starts_with("tests/"));
        ["", first.map_or("", |(first, _)| first)]
    })
}

/// Whether a folder with no Python manifest has tests in the usual places.
pub fn is_loose_project(files: &Files, folder: &str) -> bool {
    let has_manifest = |folder, name: &str| {
        let mut stacks =
            stacks::all().iter().filter(|it| !it.is_task_runner() && fits(&it.name, name));
        stacks.any(|stack| stack.manifest_in(files, folder).is_some())
    };
    // Beside another stack's manifest, `test_login.py` is mostly a script to be run by hand.
    let places =
        if has_manifest(folder, "*") { "{test,tests}/**/*.py" } else { "{{test,tests}/**/*,*}.py" };
    let is_test = |path: &&str| {
        is_test_file(path) && (needs_pytest(files, path) || says(files, path, "TestCase"))
    };
    !files::upwards(folder).any(|it| has_manifest(it, "py"))
        && files.matching(folder, places).iter().any(is_test)
}

pub fn needs_pytest(files: &Files, path: &str) -> bool {
    let name = text::last_name(path);
    let is_plain = || says(files, path, "def test_") && !says(files, path, "TestCase");
    name == "conftest.py"
        || fits(name, "test_*.py *_test.py") && (says(files, path, "import pytest") || is_plain())
}

pub fn says(files: &Files, path: &str, words: &str) -> bool {
    files.read("", path).is_some_and(|text| text.contains(words))
}
