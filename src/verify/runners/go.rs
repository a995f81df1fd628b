//! `go test`, through a stand-in for `go` that keeps its JSON events.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::Deserialize;

use super::adapter::Adapter;
use super::project::{Project, folder_of};
use super::report::{LoadError, NoReport, Report, Status, Test};
use super::setup::Setup;

pub struct Go;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    import_path: String,
    failed_build: String,
}

#[derive(Default)]
struct Package {
    /// What each test that has no result yet has printed.
    running: BTreeMap<String, String>,
    results: Vec<(String, Status, String)>,
    /// What was printed outside any test.
    output: String,
    has_failed: bool,
    failed_build: String,
}

impl Adapter for Go {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        setup.write("go.awk", include_str!("scripts/go.awk"))?;
        if let Some(files) = &setup.files {
            let project = &setup.project;
            let folder = |file: &String| format!("{}\n", project.real(folder_of(file)).display());
            setup.write("folders", &files.iter().map(folder).collect::<String>())?;
            // A panic drops the rest of a package, so its other tests are best left out.
            let names: Vec<_> = files.iter().map(|file| tests_in(&project.text(file))).collect();
            if names.iter().all(|names| !names.is_empty()) {
                let names: Vec<_> = names.into_iter().flatten().map(|(name, _)| name).collect();
                setup.write("names", &format!("^({})$", names.join("|")))?;
            }
        }
        setup.stand_in("go", include_str!("scripts/go.sh"))
    }

    fn read(&self, setup: &Setup, _output: &str) -> Result<Report, NoReport> {
        let mut report = Report::default();
        for (_, log) in setup.reports("txt")? {
            add_run(&mut report, &log, &setup.project);
        }
        Ok(report)
    }
}

fn add_run(report: &mut Report, log: &str, project: &Project) {
    let mut folders = BTreeMap::new();
    let mut packages: BTreeMap<String, Package> = BTreeMap::new();
    // What the compiler said of each package. Before Go 1.24 that is plain text.
    let mut builds: BTreeMap<String, String> = BTreeMap::new();
    let mut building = "";
    let mut exit = None;
    for line in log.lines() {
        if let Ok(event) = serde_json::from_str::<Event>(line) {
            match event.package.is_empty() {
                true => *builds.entry(event.import_path).or_default() += &event.output,
                false => packages.entry(event.package.clone()).or_default().add(event),
            }
        } else if let Some(known) = line.strip_prefix("package ").and_then(|l| l.split_once(' ')) {
            folders.entry(known.0).or_insert_with(|| project.relative(known.1));
        } else if let Some(code) = line.strip_prefix("exit ") {
            exit = Some(code);
        } else if let Some(rest) = line.strip_prefix("FAIL\t") {
            let package = packages.entry(first_word(rest).into()).or_default();
            (package.has_failed, package.output) = (true, line.into());
        } else {
            building = line.strip_prefix("# ").map_or(building, first_word);
            *builds.entry(building.into()).or_default() += &format!("{line}\n");
        }
    }
    report.is_cut_short |= exit.is_none();
    let said = || builds.values().map(String::as_str).collect::<String>();
    if packages.is_empty() && exit.is_some_and(|code| code != "0") {
        report.load_errors.push(LoadError { place: ".".into(), message: said() });
    }
    for (name, package) in packages {
        let folder = folders.get(&*name).cloned().unwrap_or_else(|| name.clone());
        if ["[build failed]", "[setup failed]"].iter().any(|sign| package.output.contains(sign)) {
            let own = builds.get(&package.failed_build).or_else(|| builds.get(&name));
            let message = own.cloned().unwrap_or_else(said);
            report.load_errors.push(LoadError { place: folder, message });
        } else {
            package.finish(report, &folder, project);
        }
    }
}

impl Package {
    fn add(&mut self, event: Event) {
        if event.test.is_empty() {
            self.output += &event.output;
            self.has_failed |= event.action == "fail";
            self.failed_build += &event.failed_build;
            return;
        }
        let status = match &*event.action {
            "pass" => Status::Passed,
            "fail" => Status::Failed,
            "skip" => Status::Skipped,
            "run" if !event.test.starts_with("Benchmark") => {
                self.running.insert(event.test, String::new());
                return;
            }
            _ => {
                *self.running.get_mut(&event.test).unwrap_or(&mut self.output) += &event.output;
                return;
            }
        };
        let output = self.running.remove(&event.test).unwrap_or_default();
        self.results.push((event.test, status, output));
    }

    fn finish(self, report: &mut Report, folder: &str, project: &Project) {
        let places = places(folder, project);
        let test = |name: &str, status| match places
            .get(name.split('/').next().unwrap_or(name))
            .cloned()
        {
            Some((file, line)) => Test {
                file: Some(file.clone()),
                line: Some(line),
                ..Test::new(&file, name, status)
            },
            None => Test::new(folder, name, status),
        };
        let failed: Vec<_> = self.results.iter().filter(|r| r.1 == Status::Failed).collect();
        for (name, status, output) in &self.results {
            // A test fails with its subtests, and a panic in one of them is printed under it.
            let is_kin = |other: &str| is_inside(other, name) || is_inside(name, other);
            let mut message = message(output);
            if message.is_empty() && *status == Status::Failed {
                let mut kin = failed.iter().filter(|other| is_kin(&other.0));
                message = kin
                    .find_map(|r| Some(self::message(&r.2)).filter(|m| !m.is_empty()))
                    .unwrap_or_default();
            }
            report.is_cut_short |=
                *status == Status::Failed && output.lines().any(|line| line.starts_with("panic: "));
            report.tests.push(Test { message, ..test(name, *status) });
        }
        for (name, output) in &self.running {
            report.unfinished.push(test(name, Status::Failed).into_unfinished());
            report.other_errors.extend(Some(message(output)).filter(|said| !said.is_empty()));
        }
        if self.has_failed && failed.is_empty() && self.running.is_empty() {
            let message = message(&self.output);
            match self.results.is_empty() {
                true => report.load_errors.push(LoadError { place: folder.into(), message }),
                false => report.other_errors.push(message),
            }
        }
    }
}

fn is_inside(test: &str, outer: &str) -> bool {
    test.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

/// What a test printed, without Go's own marks and a panic's stack.
fn message(output: &str) -> String {
    let is_mark = |line: &&str| line.starts_with("=== ") || line.starts_with("--- FAIL");
    let lines = output.lines().map(str::trim).take_while(|line| !line.starts_with("goroutine "));
    lines.filter(|line| !is_mark(line)).collect::<Vec<_>>().join("\n")
}

/// The file and line of each test in a package.
fn places(folder: &str, project: &Project) -> BTreeMap<String, (String, u32)> {
    let entries = project.real(folder).read_dir().into_iter().flatten().flatten();
    let files: BTreeSet<_> = entries.map(|entry| project.relative(entry.path())).collect();
    let mut places = BTreeMap::new();
    for file in files.iter().filter(|file| file.ends_with("_test.go")) {
        for (name, line) in tests_in(&project.text(file)) {
            places.entry(name).or_insert((file.clone(), line));
        }
    }
    places
}

fn tests_in(source: &str) -> Vec<(String, u32)> {
    let test = |(line, number): (&str, u32)| {
        let name = line.strip_prefix("func ")?.split_once('(')?.0.trim();
        let is_test = ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start));
        let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        (is_test && is_word && name != "TestMain").then(|| (name.to_owned(), number))
    };
    source.lines().zip(1..).filter_map(test).collect()
}
