//! pytest, through a plugin on `PYTHONPATH`, or its JUnit XML where a script replaces that path.

use std::io;
use std::path::Path;

use super::adapter::Adapter;
use super::records;
use super::report::{LoadError, NoReport, Report, Test};
use super::setup::{Setup, quoted, read_report};
use super::xml::{self, Case};

/// A plugin named with `-p` would break a gate that cannot find it. An installed one is just absent.
const PACKAGE: &str = "ralph_git_report-1.dist-info";
const METADATA: &str = "Metadata-Version: 2.1\nName: ralph-git-report\nVersion: 1\n";
const ENTRY_POINTS: &str = "[pytest11]\nralph_git_report = ralph_git_report\n";

pub struct Pytest;

impl Adapter for Pytest {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        setup.write("ralph_git_report.py", include_str!("scripts/ralph_git_report.py"))?;
        setup.write(&format!("{PACKAGE}/METADATA"), METADATA)?;
        setup.write(&format!("{PACKAGE}/entry_points.txt"), ENTRY_POINTS)?;
        setup.write_settings("pytest")?;
        setup.add_folder("PYTHONPATH", setup.folder());
        setup.set("RALPH_GIT_PLUGIN", setup.folder());
        setup.command = keeping_plugin(&setup.command);

        // pytest fills in the variables: one differs for each folder that it is started in, and
        // the other is only set where a test started it.
        let file = setup.path("reports/${PYTEST_CURRENT_TEST}/${PWD}/pytest.xml");
        let fallback = format!(
            "{} --override-ini=junit_family=xunit1 --continue-on-collection-errors",
            quoted(&format!("--junitxml={file}"))
        );
        setup.set("RALPH_GIT_FALLBACK", fallback.clone());
        setup.add_option("PYTEST_ADDOPTS", fallback);
        Ok(())
    }

    fn read(&self, setup: &Setup, _output: &str) -> Result<Report, NoReport> {
        let (mut report, mut is_found) = match records::read(setup) {
            Err(NoReport::Missing) => (Report::default(), false),
            found => (found?, true),
        };
        let outermost = setup.path("reports/${PYTEST_CURRENT_TEST}");
        let entries = walkdir::WalkDir::new(&outermost).sort_by_file_name().into_iter().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            is_found = true;
            let folder = entry.path().strip_prefix(&outermost).ok().and_then(|file| file.parent());
            let folder = Path::new("/").join(folder.unwrap_or(entry.path()));
            for case in xml::cases(&read_report(entry.path())?)? {
                add_case(&mut report, case, &folder, setup);
            }
        }
        if is_found { Ok(report) } else { Err(NoReport::Missing) }
    }
}

/// Mends the common `PYTHONPATH=src pytest`, which would hide the plugin.
fn keeping_plugin(command: &str) -> String {
    let words = command.split(' ').map(|word| match word.strip_prefix("PYTHONPATH=") {
        Some(path) if !path.is_empty() && !command.contains(['\'', '"']) => {
            format!("PYTHONPATH=\"$RALPH_GIT_PLUGIN\":{path}")
        }
        _ => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn add_case(report: &mut Report, case: Case, folder: &Path, setup: &Setup) {
    let project = &setup.project;
    let given = case.file.as_deref().unwrap_or(&case.name);
    let beside = Some(project.relative(folder.join(given))).filter(|file| project.has(file));
    let file = beside.or_else(|| project.find(given)).unwrap_or_else(|| given.into());
    if case.message.starts_with("collection failure") {
        let said: Vec<_> = case.message.lines().filter_map(|l| l.strip_prefix("E  ")).collect();
        let message = if said.is_empty() { case.message.clone() } else { said.join("\n") };
        return report.load_errors.push(LoadError { place: file, message });
    }
    let module = given.trim_end_matches(".py").replace('/', ".");
    let classes = case.class.strip_prefix(&module).unwrap_or(&case.class).split('.');
    let name: Vec<_> = classes.filter(|class| !class.is_empty()).chain([&*case.name]).collect();
    let test = Test::new(&file, &name.join("::"), case.status);
    let line = case.line.map(|from_zero| from_zero.saturating_add(1));
    report.tests.push(Test { file: Some(file), line, message: case.message, ..test });
}
