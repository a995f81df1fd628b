//! pytest, Django's tests, unittest, ruff and mypy, where a project configures or uses them.

mod environment;

pub use environment::Environment;

use std::collections::BTreeSet;

use super::commands::Started;
use super::files::{Files, fits, inside, is_inside, join};
use super::projects::{Layout, Project};
use super::python_files::{Settings, needs_pytest, says};
use super::{Detected, Purpose, metric};
use crate::parse::code::tests::is_test_file;
use crate::util::text;

pub fn gates(layout: &Layout, project: &Project) -> Vec<Detected> {
    let (files, folder) = (&layout.files, &*project.folder);
    let (settings, environment) = (Settings::read(files, folder), Environment::of(files, folder));
    let has = |names| files.names_in(folder).iter().any(|name| fits(name, names));
    let gate =
        |purpose, run: String, metric| Detected { metric, ..Detected::new(project, purpose, &run) };

    let mut found = Vec::new();
    if settings.mention("ruff") || has("ruff.toml .ruff.toml") {
        let run = environment.command("ruff", "ruff check --no-fix .");
        found.push(gate(Purpose::Lint, run, Some(metric::RUFF)));
    }
    if settings.mention("mypy") {
        let run =
            environment.command("mypy", &format!("mypy{}", mypy_target(files, folder, &settings)));
        found.push(gate(Purpose::Types, run, Some(metric::MYPY)));
    }
    let tests = tests_to_run(layout, project);
    let others: Vec<_> = tested_apart(layout, project).collect();
    // pytest fails if it finds no test, which suits only a project that has yet to write one.
    let is_configured = (settings.mention("pytest pytest-*") || has("*pytest.ini pytest.toml"))
        && (!tests.is_empty() || layout.projects.iter().all(|it| it.folder == folder));
    let is_django = has("manage.py") && says(files, &join(folder, "manage.py"), "django");
    if is_django && !settings.mention("pytest-django DJANGO_SETTINGS_MODULE") {
        let run = environment.command("python", "python manage.py test --noinput");
        found.push(gate(Purpose::Test, run, None));
    } else if is_configured || tests.iter().any(|path| needs_pytest(files, path)) {
        // `python -m` puts the current folder on `sys.path`, so the code need not be installed.
        let ignored = others.iter().map(|path| format!(" --ignore {}", text::shell_word(path)));
        let run = environment.command("pytest", "python -m pytest") + &ignored.collect::<String>();
        // A run that stops at the first failure always counts one.
        let counts_all = !settings.mention("-x --exitfirst --maxfail");
        found.push(gate(Purpose::Test, run, counts_all.then_some(metric::PYTEST)));
    } else {
        let cases = tests.iter().filter(|path| says(files, path, "TestCase"));
        let runs: BTreeSet<_> = cases.map(|path| unittest_for(files, folder, path)).collect();
        let runs: Vec<_> = runs.iter().map(|run| environment.command("python", run)).collect();
        found.extend((!runs.is_empty()).then(|| gate(Purpose::Test, runs.join(" && "), None)));
    }
    found
}

/// The command that finds `test`. unittest searches only packages, so it has to start in the nearest
/// folder that is none.
fn unittest_for(files: &Files, project: &str, test: &str) -> String {
    let mut start = text::folder(test);
    while start != project && files.has(start, "__init__.py") {
        start = text::folder(start);
    }
    let start = inside(project, start).filter(|start| !start.is_empty());
    let start = start.map(|start| format!(" -s {}", text::shell_word(start))).unwrap_or_default();
    let pattern = if text::last_name(test).starts_with("test") { "" } else { " -p '*_test.py'" };
    format!("python -m unittest discover{start}{pattern}")
}

/// Whether the pytest in `started` finds tests, and all of them are in `folder`.
pub fn collects_only(files: &Files, started: &Started, folder: &str) -> bool {
    let tests_in = |path: &str| {
        let mut found = files.starting_with(path).to_vec();
        found.retain(|it| is_inside(path, it) && it.ends_with(".py") && is_test_file(it));
        found
    };
    let ignored = started.values_of("--ignore");
    let arguments = started.words[1..].iter().filter(|word| !ignored.contains(&word.as_str()));
    let mut tests: Vec<_> = arguments.flat_map(|it| tests_in(&join(&started.folder, it))).collect();
    if tests.is_empty() {
        tests = tests_in(&started.folder);
    }
    tests.retain(|test| !ignored.iter().any(|it| is_inside(&join(&started.folder, it), test)));
    !tests.is_empty() && tests.iter().all(|test| is_inside(folder, test))
}

/// The test files of the project and of its members.
fn tests_to_run<'a>(layout: &'a Layout, project: &Project) -> Vec<&'a str> {
    let is_run = |it: &&Project| *it == project || layout.includer(it) == Some(project);
    layout.projects.iter().filter(is_run).flat_map(|it| layout.own_tests(it)).collect()
}

/// The relative paths of the projects below that run their own tests, in their own environment.
fn tested_apart<'a>(layout: &'a Layout, project: &'a Project) -> impl Iterator<Item = &'a str> {
    let is_apart = move |it: &&Project| {
        it.stack == project.stack
            && layout.includer(it).is_none()
            && !layout.own_tests(it).is_empty()
    };
    let paths = layout
        .projects
        .iter()
        .filter(is_apart)
        .filter_map(|it| inside(&project.folder, &it.folder));
    paths.filter(|path| !path.is_empty())
}

/// The path argument for mypy. It is empty if mypy's settings already say what to check.
fn mypy_target(files: &Files, folder: &str, settings: &Settings) -> &'static str {
    let mut in_mypy = false;
    for line in settings.0.iter().map(|line| line.trim()) {
        let key = line.split('=').next().map(str::trim);
        if line.starts_with('[') {
            in_mypy = matches!(line, "[mypy]" | "[tool.mypy]");
        } else if in_mypy && matches!(key, Some("files" | "packages" | "modules")) {
            return "";
        }
    }
    if files.below(&join(folder, "src")).iter().any(|it| it.ends_with(".py")) {
        " src"
    } else {
        " ."
    }
}
