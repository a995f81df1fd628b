//! `cargo test`, through a stand-in for `cargo` that keeps its text. Stable Rust has no other form.

mod libtest;
mod sources;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use serde::Deserialize;

use super::adapter::Adapter;
use super::project::Project;
use super::report::{LoadError, NoReport, Report, Status, Test, Unfinished};
use super::setup::Setup;
use crate::util::excerpt::plain;

pub struct Cargo;

/// What cargo says of each thing that it built.
#[derive(Deserialize)]
struct Artifact {
    target: Target,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

impl Adapter for Cargo {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        let flags = setup.files.as_ref().and_then(|files| sources::flags(files, &setup.project));
        if let Some(flags) = flags {
            setup.write("targets", &flags)?;
        }
        setup.stand_in("cargo", include_str!("../scripts/cargo.sh"))
    }

    fn read(&self, setup: &Setup, _output: &str) -> Result<Report, NoReport> {
        let mut report = Report::default();
        for (_, log) in setup.reports("txt")? {
            add_run(&mut report, &plain(log.as_bytes()), &setup.project);
        }
        Ok(report)
    }
}

fn add_run(report: &mut Report, log: &str, project: &Project) {
    // The first file of each target, by the name that cargo gives it when it runs it.
    // Cargo spells some of those with `-` in one place and `_` in another.
    let mut roots: HashMap<String, String> = HashMap::new();
    let mut building = Vec::new();
    let mut runs: Vec<(String, Vec<&str>)> = Vec::new();
    for line in log.lines() {
        if let Some(name) = announced(line)
            && (roots.is_empty() || roots.contains_key(&name.replace('-', "_")))
            && runs.last().is_none_or(|(_, lines)| has_ended(lines))
        {
            let unknown = || name.rsplit_once('-').map_or(name, |(name, _hash)| name).to_owned();
            runs.push((
                roots.get(&name.replace('-', "_")).cloned().unwrap_or_else(unknown),
                Vec::new(),
            ));
        } else if let Some((_, lines)) = runs.last_mut() {
            lines.push(line);
        } else if let Ok(Artifact { target, executable }) = serde_json::from_str(line) {
            let root = project.relative(&target.src_path);
            if let Some(name) = executable.as_ref().and_then(|path| path.file_name()) {
                roots.insert(name.to_string_lossy().replace('-', "_"), root.clone());
            }
            // A dependency may have the name of one of the project's own libraries.
            let is_library = target.kind.iter().any(|k| k.ends_with("lib") || k == "proc-macro");
            if is_library && PathBuf::from(&root).is_relative() {
                roots.insert(target.name.replace('-', "_"), root);
            }
        } else if !line.starts_with("{\"reason\":") {
            building.push(line);
        }
    }
    let exit = log.lines().last().and_then(|line| line.strip_prefix("exit "));
    report.is_cut_short |= exit.is_none();
    if runs.is_empty() && exit.is_some_and(|code| code != "0") {
        report.load_errors.extend(compile_errors(&building, project));
    }
    for (root, lines) in runs {
        add_target(report, &root, libtest::read(&lines), project);
    }
}

/// The program or library that a line of cargo's says it is about to test.
fn announced(line: &str) -> Option<&str> {
    let program =
        || line.strip_prefix("     Running ")?.strip_suffix(')')?.rsplit(['/', '\\']).next();
    line.strip_prefix("   Doc-tests ").or_else(program)
}

/// Until a test program ends, what reads like cargo's words comes from a cargo that a test started.
fn has_ended(lines: &[&str]) -> bool {
    let has_crashed = |line: &&str| line.contains("process didn't exit successfully");
    !libtest::read(lines).is_open || lines.iter().any(has_crashed)
}

fn add_target(report: &mut Report, root: &str, run: libtest::Run, project: &Project) {
    let mut sources = sources::Sources::new(root, project);
    let (mut tests, mut uncompiled) = (Vec::new(), Vec::new());
    for (name, status) in run.results {
        let message = run.messages.get(name).cloned().unwrap_or_default();
        let test = sources.test(name, status);
        if message.contains("Couldn't compile the test") {
            uncompiled.push(test.id);
            let place = test.file.unwrap_or_else(|| root.into());
            report.load_errors.push(LoadError { place, message });
        } else {
            tests.push(Test { message, ..test });
        }
    }
    // The examples of one item share an id, and count as one test with the worst of their results.
    tests.sort_by_key(|it| {
        (it.id.clone(), it.status != Status::Failed, it.status == Status::Skipped)
    });
    tests.dedup_by(|one, other| one.id == other.id);
    tests.retain(|it| it.status == Status::Failed || !uncompiled.contains(&it.id));
    report.tests.extend(tests);
    let unfinished = run.running.iter().map(|name| sources.test(name, Status::Failed));
    report.unfinished.extend(unfinished.map(Test::into_unfinished));
    if run.is_open && run.running.is_empty() {
        report.unfinished.push(Unfinished { id: None, file: Some(root.into()) });
    }
}

/// The compiler's errors, gathered by the file that each points at.
fn compile_errors(lines: &[&str], project: &Project) -> Vec<LoadError> {
    let folder = lines.first().and_then(|line| line.strip_prefix("folder ")).unwrap_or_default();
    let is_start = |line: &str| line.starts_with("error") || line.starts_with("warning");
    let said = lines.get(1..lines.len().saturating_sub(1)).unwrap_or_default();
    let blocks = said.chunk_by(|_, next| !is_start(next));
    let mut errors: Vec<LoadError> = Vec::new();
    for block in blocks.filter(|block| block[0].starts_with("error")) {
        let arrow = block.iter().find_map(|line| line.trim_start().strip_prefix("--> "));
        let place = match arrow.and_then(|place| place.split(':').next()) {
            Some(file) => sources::in_workspace(file, &project.relative(folder), project),
            None if errors.is_empty() => project.relative(folder),
            None => continue,
        };
        let message = block.join("\n") + "\n";
        match errors.iter_mut().find(|error| error.place == place) {
            Some(error) => error.message += &message,
            None => errors.push(LoadError { place, message }),
        }
    }
    if errors.is_empty() {
        errors.push(LoadError { place: project.relative(folder), message: said.join("\n") });
    }
    errors
}
