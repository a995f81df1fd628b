//! The lines of JSON that our own reporters write, one file for each start of a runner.

use serde::Deserialize;

use super::project::Project;
use super::report::{LoadError, NoReport, Report, Status, Test, Unfinished};
use super::setup::Setup;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Record {
    Start,
    Running { file: String, name: Option<String> },
    Test { file: String, name: String, line: Option<u32>, status: Status, message: Option<String> },
    LoadError { file: String, message: String },
    Error { message: String },
    Done { file: String },
    End,
}

pub fn read(setup: &Setup) -> Result<Report, NoReport> {
    let mut report = Report::default();
    for (_, text) in setup.reports("jsonl")? {
        add_run(&mut report, &text, &setup.project)?;
    }
    Ok(report)
}

fn add_run(report: &mut Report, text: &str, project: &Project) -> Result<(), NoReport> {
    let mut running = Vec::new();
    let mut has_ended = false;
    // A run that was killed may leave half a line.
    for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        match serde_json::from_str(line).map_err(NoReport::unreadable)? {
            Record::Start => has_ended = false,
            Record::Running { file, name } => {
                let file = project.relative(file);
                let id = name.map(|name| format!("{file}::{name}"));
                running.push(Unfinished { id, file: Some(file) });
            }
            Record::Test { file, name, line, status, message } => {
                let file = project.relative(file);
                let test = Test::new(&file, &name, status);
                running.retain(|other| other.id.as_ref() != Some(&test.id));
                let message = message.unwrap_or_default();
                report.tests.push(Test { file: Some(file), line, message, ..test });
            }
            Record::LoadError { file, message } => {
                report.load_errors.push(LoadError { place: project.relative(file), message });
            }
            Record::Error { message } => report.other_errors.push(message),
            Record::Done { file } => {
                let file = Some(project.relative(file));
                running.retain(|other| other.file != file);
            }
            Record::End => has_ended = true,
        }
    }
    if !has_ended {
        report.is_cut_short = true;
        report.unfinished.extend(running);
    }
    Ok(())
}
