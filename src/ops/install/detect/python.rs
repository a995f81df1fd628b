//! pytest, ruff and mypy, where a project configures or uses them.

use std::path::Path;

use walkdir::WalkDir;

use super::{Found, Job, has_any, metric, read};

/// Files that list a project's tools or hold their settings.
const SETTINGS: &str = "pyproject.toml setup.cfg setup.py tox.ini pytest.ini .pytest.ini pytest.toml \
    mypy.ini .mypy.ini Pipfile requirements.txt requirements-dev.txt requirements_dev.txt \
    requirements-test.txt dev-requirements.txt test-requirements.txt requirements/dev.txt";

pub fn gates(dir: &Path) -> Found {
    let files: Vec<String> = SETTINGS.split(' ').filter_map(|name| read(dir, name)).collect();
    let settings: Vec<&str> = files
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.split('#').next())
        .collect();
    let mentions = |wanted: &str| {
        let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let mut words = settings.iter().flat_map(|line| line.split(|c| !in_word(c)));
        words.any(|word| word == wanted)
    };

    let mut found = Found::new();
    if mentions("ruff") || has_any(dir, &["ruff.toml", ".ruff.toml"]) {
        let run = format!("{} check --no-fix .", command(dir, "ruff"));
        found.push(Job::Lint.by(run, Some(metric::RUFF)));
    }
    if mentions("mypy") {
        let run = command(dir, "mypy") + mypy_target(dir, &settings);
        found.push(Job::Types.by(run, Some(metric::MYPY)));
    }
    if mentions("pytest") || has_any(dir, &["pytest.ini"]) || has_pytest_files(dir) {
        // A run that stops at the first failure always counts one.
        let counts_all = !["-x", "--exitfirst", "--maxfail"].into_iter().any(mentions);
        found.push(Job::Test.by(command(dir, "pytest"), counts_all.then_some(metric::PYTEST)));
    }
    found
}

/// The command that starts `tool` in the project's own environment.
///
/// pytest goes through `python -m`, which puts the current folder on `sys.path`, so the code under
/// test is found even if it is not installed. An existing environment is preferred to uv and
/// poetry, which may reinstall the project into it from wherever the gate runs.
fn command(dir: &Path, tool: &str) -> String {
    let module = tool == "pytest";
    let start = if module { "python -m pytest" } else { tool };
    let mut environments = [".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"].into_iter();
    let has_program =
        |bin: &str, name: &str| has_any(&dir.join(bin), &[name, &format!("{name}.exe")]);
    if let Some(bin) = environments.clone().find(|bin| has_program(bin, tool)) {
        format!("{bin}/{start}")
    } else if has_any(dir, &["uv.lock"]) {
        format!("uv run --frozen {start}")
    } else if has_any(dir, &["poetry.lock"]) {
        format!("poetry run {start}")
    } else if !module {
        tool.to_owned()
    } else if let Some(bin) = environments.find(|bin| has_program(bin, "python")) {
        format!("{bin}/{start}")
    } else {
        "python3 -m pytest".to_owned()
    }
}

/// The path argument for mypy. It is empty if mypy's settings already say what to check.
fn mypy_target(dir: &Path, settings: &[&str]) -> &'static str {
    let mut in_mypy = false;
    for line in settings.iter().map(|line| line.trim()) {
        let key = line.split('=').next().map(str::trim);
        if line.starts_with('[') {
            in_mypy = matches!(line, "[mypy]" | "[tool.mypy]");
        } else if in_mypy && matches!(key, Some("files" | "packages" | "modules")) {
            return "";
        }
    }
    if dir.join("src").is_dir() { " src" } else { " ." }
}

/// Whether the usual places hold tests that only pytest would run.
fn has_pytest_files(dir: &Path) -> bool {
    let places = [("", 1), ("tests", 3), ("test", 3)];
    let walk = |(folder, depth)| WalkDir::new(dir.join(folder)).max_depth(depth);
    places.into_iter().flat_map(walk).flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_test =
            name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py");
        let text = || read(entry.path().parent()?, &name);
        let needs_pytest = |line: &str| line.starts_with("def test_") || line == "import pytest";
        name == "conftest.py" || is_test && text().is_some_and(|it| it.lines().any(needs_pytest))
    })
}

#[cfg(test)]
mod tests {
    use super::super::tests::{detect, found};

    const ALL: (&str, &str) =
        ("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]");

    #[test]
    fn tools_come_from_the_projects_environment() {
        assert_eq!(
            found(&[ALL, (".venv/bin/pytest", ""), (".venv/bin/mypy", "")]),
            [
                "lint: ruff check --no-fix .",
                "types: .venv/bin/mypy .",
                "test: .venv/bin/python -m pytest"
            ]
        );
        assert_eq!(found(&[ALL, ("uv.lock", "")])[2], "test: uv run --frozen python -m pytest");
        assert_eq!(
            found(&[ALL, ("poetry.lock", ""), ("src/a.py", "")])[1],
            "types: poetry run mypy src"
        );
        assert_eq!(found(&[("mypy.ini", "[mypy]\nfiles = app")]), ["types: mypy"]);
    }

    #[test]
    fn a_tool_must_be_configured_or_used() {
        assert!(found(&[("requirements.txt", "mypy-extensions\n# ruff\ntruffle")]).is_empty());
        assert!(found(&[("tests/test_a.py", "import unittest")]).is_empty());
        assert_eq!(
            found(&[("tests/test_a.py", "def test_a(): pass")]),
            ["test: python3 -m pytest"]
        );
    }

    #[test]
    fn failures_are_counted_only_in_a_full_run() {
        assert!(detect(&[("pytest.ini", "")])[0].metric.is_some());
        assert!(detect(&[("pytest.ini", "[pytest]\naddopts = -x")])[0].metric.is_none());
    }
}
