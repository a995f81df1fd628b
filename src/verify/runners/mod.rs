//! Per-test results from a gate's own command, with no edit to the project.
//!
//! [`prepare`] says how to start the command, and [`Prepared::read`] collects what it wrote. The
//! request travels in the environment, so it reaches the runner through scripts, chains and `make`.

mod adapter;
mod bun;
mod cargo;
mod go;
mod javascript;
mod junit;
mod missing;
mod project;
mod pytest;
mod records;
mod report;
mod setup;
#[cfg(test)]
mod tests;
mod xml;

use std::io;
use std::path::Path;
use std::process::Command;

use adapter::Adapter;
pub use missing::{
    imports_copy, is_assertion, is_empty_result, is_incomplete_mock, is_missing_file,
    is_missing_name, missing_build, missing_dependency, needs_a_service,
};
use project::Project;
pub use report::{NoReport, Report, Status, Test};
use setup::Setup;

use crate::parse::config::{RunnerName, TestRunner};
use crate::util::excerpt::plain;

fn adapter(runner: &TestRunner) -> Box<dyn Adapter> {
    match runner {
        TestRunner::Named(RunnerName::Vitest) => Box::new(javascript::VITEST),
        TestRunner::Named(RunnerName::Jest) => Box::new(javascript::JEST),
        TestRunner::Named(RunnerName::Node) => Box::new(javascript::NODE),
        TestRunner::Named(RunnerName::Mocha) => Box::new(javascript::MOCHA),
        TestRunner::Named(RunnerName::Bun) => Box::new(bun::Bun),
        TestRunner::Named(RunnerName::Pytest) => Box::new(pytest::Pytest),
        TestRunner::Named(RunnerName::Go) => Box::new(go::Go),
        TestRunner::Named(RunnerName::Cargo) => Box::new(cargo::Cargo),
        TestRunner::Junit(files) => Box::new(junit::Junit::new(files.clone())),
    }
}

/// One run of a gate. Its temporary files go when it is dropped.
pub struct Prepared {
    setup: Setup,
    adapter: Box<dyn Adapter>,
}

/// Readies `command` for one run by `sh -c` in `root`.
///
/// `files` are test files, from the root. With them, less of the gate is run where that is safe,
/// and never anything that the gate leaves out. The report may still hold other tests, and the exit
/// code of such a run says little.
pub fn prepare(
    runner: &TestRunner,
    command: &str,
    root: &Path,
    files: Option<&[String]>,
) -> io::Result<Prepared> {
    let mut setup = Setup::new(command, Project::new(root), files)?;
    let mut adapter = adapter(runner);
    adapter.prepare(&mut setup)?;
    Ok(Prepared { setup, adapter })
}

impl Prepared {
    /// What to give to `sh -c`.
    pub fn command(&self) -> &str {
        &self.setup.command
    }

    /// Adds to the variables that `process` would have, so call it after any other change to them.
    pub fn set_environment(&self, process: &mut Command) {
        self.setup.set_environment(process);
    }

    /// The results, once the command has ended or been killed. `output` is what it printed.
    pub fn read(&self, output: &str) -> Result<Report, NoReport> {
        Ok(self.adapter.read(&self.setup, &plain(output.as_bytes()))?.tidy(&self.setup.project))
    }
}
