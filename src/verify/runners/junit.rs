//! Any runner that writes JUnit XML into the checkout by itself.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::adapter::Adapter;
use super::project::{Project, only};
use super::report::{LoadError, NoReport, Report, Status, Test};
use super::setup::{Setup, read_report};
use super::xml::{self, Case};
use crate::parse::config::JunitFiles;

/// What pytest, JUnit 4 and bun call a file that did not load, as the start of its message or
/// as its name.
const LOAD_ERRORS: &[&str] = &["collection failure", "initializationError", "(unhandled error)"];
const SOURCE_EXTENSIONS: &[&str] =
    &["java", "kt", "scala", "groovy", "cs", "fs", "swift", "php", "rb", "py", "ex", "exs"];

/// When each file was written, and its size.
type Writes = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

pub struct Junit {
    files: JunitFiles,
    before: Writes,
}

impl Junit {
    pub fn new(files: JunitFiles) -> Self {
        Self { files, before: Writes::new() }
    }

    fn writes(&self, root: &Path) -> io::Result<Writes> {
        let glob = GlobBuilder::new(&self.files.junit).literal_separator(true).build();
        let matcher = glob.map_err(io::Error::other)?.compile_matcher();
        let parts = Path::new(&self.files.junit).iter();
        let is_plain =
            |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
        let start = root.join(parts.take_while(is_plain).collect::<PathBuf>());
        let entries = WalkDir::new(start).into_iter().filter_entry(|entry| {
            entry.depth() == 0
                || !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
        });
        let paths = entries.flatten().map(|entry| entry.into_path());
        let paths = paths.filter(|path| matcher.is_match(path.strip_prefix(root).unwrap_or(path)));
        let write = |path: PathBuf| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((path, (facts.modified().ok(), facts.len())))
        };
        Ok(paths.filter_map(write).collect())
    }
}

impl Adapter for Junit {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        self.before = self.writes(setup.project.root())?;
        let files = setup.files.iter().flatten().map(String::as_str);
        let files: Vec<_> = files.filter(|it| setup.project.root().join(it).exists()).collect();
        if let Some(only) = self.files.only.as_ref().filter(|_| !files.is_empty()) {
            let words = shlex::try_join(files);
            setup.command = only.replace("{files}", &words.map_err(io::Error::other)?);
        }
        Ok(())
    }

    fn read(&self, setup: &Setup, _output: &str) -> Result<Report, NoReport> {
        let project = &setup.project;
        let mut fresh = self.writes(project.root()).map_err(NoReport::unreadable)?;
        let first = project.relative(fresh.keys().next().ok_or(NoReport::Missing)?);
        fresh.retain(|path, write| self.before.get(path) != Some(write));
        if fresh.is_empty() {
            return Err(NoReport::Stale(first));
        }
        let mut report = Report::default();
        let mut files = BTreeMap::new();
        for path in fresh.keys() {
            let cases = xml::cases(&read_report(path)?).map_err(|why| match why {
                NoReport::Unreadable(why) => {
                    NoReport::Unreadable(format!("{}: {why}", project.relative(path)))
                }
                other => other,
            })?;
            for case in cases {
                let file = files.entry((case.file.clone(), case.class.clone()));
                let file = file.or_insert_with(|| file_of(&case, project)).clone();
                add_case(&mut report, case, file);
            }
        }
        Ok(report)
    }
}

fn add_case(report: &mut Report, case: Case, file: Option<String>) {
    let is_named_as_file = case.name == case.class && case.name.contains('/');
    let says_so = |sign: &&str| case.name == *sign || case.message.starts_with(sign);
    if case.status == Status::Failed && (is_named_as_file || LOAD_ERRORS.iter().any(says_so)) {
        let place = file.unwrap_or(if case.class.is_empty() { case.name } else { case.class });
        return report.load_errors.push(LoadError { place, message: case.message });
    }
    // Some writers give no class, and then only the file or the suite tells namesakes apart.
    let places = [Some(&case.class), file.as_ref(), case.suites.last()];
    let place = places.into_iter().flatten().find(|place| !place.is_empty());
    let test = Test::new(place.map_or("", String::as_str), &case.name, case.status);
    report.tests.push(Test { file, line: case.line, message: case.message, ..test });
}

fn file_of(case: &Case, project: &Project) -> Option<String> {
    if let Some(file) = project.find(case.file.as_deref().unwrap_or(&case.class)) {
        return Some(file);
    }
    // A class is mostly in a file of its name, under as much of its package as the language asks.
    let outer = case.class.split(['$', '+']).next()?.replace(['.', '\\'], "/");
    let last = outer.rsplit('/').next()?;
    [&*outer, last].into_iter().find_map(|end| {
        only(project.files().iter().filter(|file| {
            file.rsplit_once('.').is_some_and(|(stem, extension)| {
                SOURCE_EXTENSIONS.contains(&extension) && Path::new(stem).ends_with(end)
            })
        }))
        .cloned()
    })
}
