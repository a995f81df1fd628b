//! The code that no gate checks, and the tests that no gate runs.

use std::collections::BTreeMap;
use std::fmt;

use super::commands::{self, Started};
use super::files::{self, inside, is_inside, join};
use super::projects::{self, Layout, Project};
use super::{Detected, Purpose, node, runner};
use crate::parse::code::tests::is_test_file;
use crate::parse::config::Gate;
use crate::util::text;

const LANGUAGES: &[(&str, &str)] = &[
    ("TypeScript", "ts tsx mts cts"),
    ("JavaScript", "js jsx mjs cjs"),
    ("Vue", "vue"),
    ("Svelte", "svelte"),
    ("Python", "py"),
    ("Rust", "rs"),
    ("Go", "go"),
    ("Java", "java"),
    ("Kotlin", "kt"),
    ("Scala", "scala"),
    ("C#", "cs"),
    ("F#", "fs"),
    ("Swift", "swift"),
    ("Ruby", "rb"),
    ("PHP", "php"),
    ("Elixir", "ex exs"),
    ("Dart", "dart"),
    ("C", "c"),
    ("C++", "cpp cc cxx"),
    ("Zig", "zig"),
    ("Haskell", "hs"),
    ("OCaml", "ml"),
    ("Clojure", "clj"),
    ("Lua", "lua"),
    ("GDScript", "gd"),
    ("Solidity", "sol"),
];

/// A command with one of these words runs tests.
const TEST_WORDS: &str = "test* *Test* check verify rspec phpunit pest ctest unittest nextest ava \
    tap karma jasmine tox nox gotestsum";

/// Some files of one language, in one folder, that the gates leave out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: Kind,
    pub folder: String,
    language: &'static str,
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// No gate reads them.
    Code,
    /// A gate may lint or compile them, but none runs them.
    Tests,
    BrowserTests,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = if self.folder.is_empty() { "." } else { &self.folder };
        let (noun, verdict) = match self.kind {
            Kind::Code => ("file", "no gate"),
            Kind::Tests => ("test file", "run by no gate"),
            Kind::BrowserTests => ("browser test file", "run by no gate"),
        };
        let count = text::count(self.paths.len(), &format!("{} {noun}", self.language));
        write!(f, "{}/: {count}, {verdict}", text::line(folder, 200))
    }
}

impl Gap {
    /// Whether this gate would check some of the files.
    pub fn is_closed_by(&self, layout: &Layout, gate: &Detected) -> bool {
        let is_own = |path: &String| {
            owner(layout, path)
                .is_none_or(|it| it.folder == gate.folder || layout.includer(it).is_some())
        };
        let reads = |path: &String| {
            is_inside(&gate.folder, path)
                && gate.stack.is_some_and(|it| it.has_source(path) || it.is_task_runner())
                && is_own(path)
        };
        let fits =
            self.kind == Kind::Code || (self.kind, gate.purpose) == (Kind::Tests, Purpose::Test);
        fits && self.paths.iter().any(reads)
    }
}

/// What `gates` leave out, the largest gap of each kind first.
pub fn gaps(layout: &Layout, gates: &[Gate]) -> Vec<Gap> {
    let coverages: Vec<_> = gates.iter().flat_map(|gate| coverage_of(layout, gate)).collect();
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for path in layout.files.below("").iter().filter(|path| projects::is_own_code(path)) {
        let Some(language) = language_of(path) else { continue };
        let owner = owner(layout, path);
        let reading: Vec<_> = coverages.iter().filter(|it| it.reads(layout, path, owner)).collect();
        let kind = if reading.is_empty() {
            Kind::Code
        } else if !holds_tests(path) {
            continue;
        } else if layout.files.read("", path).is_some_and(|text| node::needs_a_browser(&text)) {
            Kind::BrowserTests
        } else {
            Kind::Tests
        };
        if !reading.iter().any(|coverage| coverage.runs(kind)) {
            let key = (kind, group_of(layout, path, owner), language);
            groups.entry(key).or_default().push(path.clone());
        }
    }
    let gap = |((kind, group, language), paths): ((_, String, _), Vec<String>)| {
        let shared = |folder: &&str| paths.iter().all(|path| is_inside(folder, path));
        let is_project = kind == Kind::Code && layout.projects.iter().any(|it| it.folder == group);
        let deepest = files::upwards(text::folder(&paths[0])).find(shared).unwrap_or_default();
        let folder = if is_project { &group } else { deepest };
        Gap { kind, folder: folder.into(), language, paths }
    };
    let mut gaps: Vec<_> = groups.into_iter().map(gap).collect();
    gaps.sort_by_key(|gap| (gap.kind, usize::MAX - gap.paths.len()));
    gaps
}

/// One program of a gate, as far as it shows which files are checked.
struct Coverage<'a> {
    gate: &'a Gate,
    started: Started,
    /// The projects that it checks: the one that it runs in, and that one's members.
    projects: Vec<&'a Project>,
}

fn coverage_of<'a>(layout: &'a Layout, gate: &'a Gate) -> Vec<Coverage<'a>> {
    let mut started = commands::started_by(&layout.files, "", &gate.run);
    // A program that is not known may check anything. Beside known ones, it is mostly a helper.
    if started.iter().any(|it| it.stack.is_some()) {
        started.retain(|it| it.stack.is_some());
    }
    let coverage = |mut started: Started| {
        // `mvn -f api/pom.xml` and `pytest api` check a project from outside it.
        let is_own = |project: &Project| Some(project.stack) == started.stack;
        let named = started.words[1..].iter().filter_map(|word| {
            let path = join(&started.folder, word.rsplit('=').next()?);
            layout.around(&path, is_own).filter(|it| !is_inside(&it.folder, &started.folder))
        });
        let mut projects: Vec<_> = named.chain(layout.around(&started.folder, is_own)).collect();
        for project in layout.projects.iter().filter(|project| is_own(project)) {
            if layout.includer(project).is_some_and(|outer| projects.contains(&outer)) {
                projects.push(project);
            }
        }
        // A .NET test project builds the projects that it refers to, which lie beside it.
        if started.stack.is_some_and(|stack| stack.has_test_projects) {
            started.folder.clear();
            projects.extend(layout.projects.iter().filter(|it| Some(it.stack) == started.stack));
        }
        Coverage { gate, started, projects }
    };
    started.into_iter().map(coverage).collect()
}

impl Coverage<'_> {
    fn reads(&self, layout: &Layout, path: &str, owner: Option<&Project>) -> bool {
        let Started { folder, stack, .. } = &self.started;
        let is_checked = |stack: &super::Stack| {
            let owner = owner.and_then(|_| layout.around(path, |it| it.stack == stack));
            stack.has_source(path) && owner.is_none_or(|owner| self.projects.contains(&owner))
        };
        is_inside(folder, path)
            && stack.is_none_or(is_checked)
            && self.gate.inputs.as_ref().is_none_or(|inputs| inputs.matches(path))
    }

    fn runs(&self, kind: Kind) -> bool {
        let started = &self.started;
        let is_test = runner::of(started).is_some()
            || started.has(TEST_WORDS) && !started.has("biome ruff eslint mypy")
            || self.gate.name.contains("test");
        match kind {
            _ if started.stack.is_none() => {
                kind == Kind::Code || is_test || self.gate.tests.is_some()
            }
            Kind::Code => true,
            Kind::Tests => is_test && !started.drives_a_browser(),
            Kind::BrowserTests => started.drives_a_browser(),
        }
    }
}

/// The nearest project that is written in the file's language.
fn owner<'a>(layout: &'a Layout, path: &str) -> Option<&'a Project> {
    layout.around(path, |project| project.stack.has_source(path))
}

/// Files are counted by their project, or else by their first folder within any project.
fn group_of(layout: &Layout, path: &str, owner: Option<&Project>) -> String {
    let top = layout.around(path, |_| true).map_or("", |project| &project.folder);
    let first = inside(top, path).and_then(|rest| rest.split_once('/')).map_or("", |it| it.0);
    owner
        .filter(|it| !it.folder.is_empty())
        .map_or_else(|| join(top, first), |it| it.folder.clone())
}

fn language_of(path: &str) -> Option<&'static str> {
    let (stem, ending) = path.rsplit_once('.')?;
    let is_settings = stem.ends_with(".config") || stem.ends_with(".d");
    LANGUAGES.iter().find(|it| !is_settings && text::is_among(ending, it.1)).map(|it| it.0)
}

/// Whether it is named as a test, and so is no helper in a folder of tests.
fn holds_tests(path: &str) -> bool {
    is_test_file(text::last_name(path)) || path.contains("__tests__/")
}
