//! `bun test`, through its JUnit XML and, for what older versions leave out of that, its output.

use std::path::PathBuf;
use std::{fs, io};

use serde::Deserialize;

use super::adapter::Adapter;
use super::project::Project;
use super::report::{LoadError, NoReport, Report, Status, Test};
use super::setup::Setup;
use super::xml;

pub struct Bun;

/// What bun.cjs notes beside each report.
#[derive(Default, Deserialize)]
struct Run {
    folder: PathBuf,
}

impl Adapter for Bun {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        setup.write("bun.cjs", include_str!("scripts/bun.cjs"))?;
        setup.write("records.cjs", include_str!("scripts/records.cjs"))?;
        setup.write_settings("bun")?;
        let (report, preload) = (setup.path("reports/latest.xml"), setup.path("bun.cjs"));
        let options = format!("--reporter=junit --reporter-outfile={report} --preload={preload}");
        setup.add_option("BUN_OPTIONS", options);
        Ok(())
    }

    fn read(&self, setup: &Setup, output: &str) -> Result<Report, NoReport> {
        let project = &setup.project;
        let mut report = Report::default();
        let reports = setup.reports("xml");
        for (path, text) in reports.iter().flatten() {
            let run = fs::read(path.with_extension("json")).unwrap_or_default();
            let run: Run = serde_json::from_slice(&run).unwrap_or_default();
            for case in xml::cases(text)? {
                let file = project.relative(run.folder.join(case.file.unwrap_or_default()));
                if case.name == "(unhandled error)" {
                    report.load_errors.push(LoadError { place: file, message: case.message });
                    continue;
                }
                // The outermost suite is the file.
                let name: Vec<_> = case.suites.into_iter().skip(1).chain([case.name]).collect();
                let test = Test::new(&file, &name.join(" > "), case.status);
                let message = match case.message.trim() {
                    "" if case.status == Status::Failed => printed_failure(output, &test.name),
                    message => message.into(),
                };
                report.tests.push(Test { file: Some(file), line: case.line, message, ..test });
            }
        }
        if report.load_errors.is_empty() {
            report.load_errors = printed_errors(output, project);
        }
        // Bun reports an error between two tests as it does a file that did not load.
        let has_tests = |error: &mut LoadError| {
            report.tests.iter().any(|test| test.file.as_ref() == Some(&error.place))
        };
        let strays = report.load_errors.extract_if(.., has_tests);
        report.other_errors = strays.map(|error| error.message).collect();
        match reports {
            Err(why) if report.load_errors.is_empty() => Err(why),
            _ => Ok(report),
        }
    }
}

/// What stands above the line that says that `name` failed, without the quoted source.
fn printed_failure(output: &str, name: &str) -> String {
    let is_verdict = |line: &str| {
        let rest = line.strip_prefix("(fail) ").or_else(|| line.strip_prefix("✗ "));
        rest.and_then(|rest| rest.strip_prefix(name))
            .is_some_and(|r| r.is_empty() || r.starts_with(" ["))
    };
    let lines: Vec<_> = output.lines().collect();
    let above = &lines[..lines.iter().position(|line| is_verdict(line)).unwrap_or(0)];
    let is_edge = |line: &&str| line.trim() == "^" || line.starts_with(['(', '✓', '✗']);
    above[above.iter().rposition(is_edge).map_or(0, |edge| edge + 1)..].join("\n")
}

fn printed_errors(output: &str, project: &Project) -> Vec<LoadError> {
    let mut errors = Vec::new();
    let mut file = "";
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if let Some(name) =
            line.strip_suffix(':').filter(|name| name.ends_with(['s', 'x']) && name.contains('.'))
        {
            file = name.trim_start_matches("::group::");
        } else if line == "# Unhandled error between tests" {
            let said = lines.by_ref().skip(1).take_while(|line| !line.starts_with("-----"));
            let place = project.find(file).unwrap_or_else(|| file.into());
            errors.push(LoadError { place, message: said.collect::<Vec<_>>().join("\n") });
        }
    }
    errors
}
