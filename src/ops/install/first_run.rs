//! Trying each new gate once. This happens on a copy of the working tree, so whatever a gate writes
//! stays out of the user's files.

use std::time::{Duration, Instant};

use super::detect::{self, Detected, Layout};
use super::{Installation, starter};
use crate::git::Repo;
use crate::history::state::Bookkeeping;
use crate::history::walk::History;
use crate::parse::code::folders;
use crate::parse::config::Gate;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::progress_bar::ProgressBar;
use crate::util::text;
use crate::verify::gate::Runner;
use crate::verify::job::{Cause, Failure, GateResult, Job};
use crate::verify::runners;

/// What test runners say when they find nothing to run.
const NO_TESTS: &[&str] =
    &["no tests ran", "no test files found", "no tests found", "no tests executed"];

#[derive(Default)]
pub struct FirstRuns {
    pub all: Vec<FirstRun>,
    /// What the gates wrote that git does not ignore.
    pub leftovers: Vec<String>,
    /// The ignored build output that the copy did not have.
    pub output_left_out: Vec<String>,
}

pub struct FirstRun {
    pub name: String,
    pub result: GateResult,
    pub elapsed: Duration,
    pub diagnosis: Diagnosis,
}

/// Why a gate failed, as far as its output shows.
#[derive(Debug, Default, PartialEq)]
pub enum Diagnosis {
    /// The project's dependencies are not installed, and this command installs them.
    NoDependencies(String),
    /// This program or package is not on the machine.
    NotInstalled(String),
    NoService,
    NoTests,
    /// The `metric` line that would make the gate a ratchet, and the ratchet's starting value.
    Problems(String, f64),
    FailedTests,
    #[default]
    Unknown,
}

impl Installation {
    /// Reads history and runs each new gate once, so that the first commit finds both in the cache.
    /// `show` is called as each run ends.
    pub fn try_gates(
        &mut self,
        repo: &Repo,
        console: &dyn Console,
        show: impl Fn(&FirstRun),
    ) -> Result<FirstRuns> {
        let summary = History::for_committing(repo, console)?.summary(repo.head()?)?;
        if !self.is_new || self.wanted.is_empty() {
            return Ok(FirstRuns::default());
        }
        let bookkeeping = Bookkeeping::new(&self.config, &[&summary.state]);
        let bar = ProgressBar::new(console, self.wanted.len(), "gates");
        let runner = Runner::new(repo, &bar, repo.working_index()?.tree()?, &bookkeeping);
        let mut runner = runner.on_copy_of_working_tree().trusting_cache(false);
        let mut all = Vec::new();
        for index in 0..self.wanted.len() {
            let mut run = self.try_gate(index, &mut runner)?;
            // A runner that cannot be reached, as in a container, must not get every commit refused.
            if run.result.as_ref().is_err_and(|it| matches!(it.cause, Cause::NoReport(_))) {
                self.wanted[index].tests = None;
                self.write_config(repo)?;
                run = self.try_gate(index, &mut runner)?;
            }
            bar.advance();
            bar.finish();
            show(&run);
            all.push(run);
        }
        let mut output_left_out = repo.ignored()?;
        output_left_out.retain(|path| {
            let name = text::last_name(path.trim_end_matches('/'));
            folders::may_be_output(name) && !name.contains("cache")
        });
        // The command that `install` prints takes care of these.
        let (mut leftovers, known) = (runner.leftovers()?, self.output_to_ignore(repo)?);
        leftovers.retain(|path| !known.contains(&format!("/{path}")));
        Ok(FirstRuns { all, leftovers, output_left_out })
    }

    fn try_gate(&self, index: usize, runner: &mut Runner) -> Result<FirstRun> {
        let (gate, found): (&Gate, _) = (&self.config.gates[index], &self.wanted[index]);
        let start = Instant::now();
        let result = runner.run(&Job::gate(gate))?;
        let elapsed = start.elapsed();
        let diagnosis = result.as_ref().err().map(|failure| diagnose(&self.layout, found, failure));
        Ok(FirstRun {
            name: found.name.clone(),
            result,
            elapsed,
            diagnosis: diagnosis.unwrap_or_default(),
        })
    }
}

fn diagnose(layout: &Layout, gate: &Detected, failure: &Failure) -> Diagnosis {
    let output = &failure.output;
    // No installer brings a module that is the project's own.
    let is_own = |name: &String| {
        let path = format!("{}/src/{name}", gate.folder);
        let path = path.trim_start_matches('/');
        !layout.files.below(path).is_empty() || layout.files.has("", &format!("{path}.py"))
    };
    let missing = runners::missing_dependency(output).filter(|name| !is_own(name));
    let mut installers = detect::installers(layout, &gate.run);
    let is_absent = missing.is_some() || failure.cause == Cause::NotRunnable(127);
    if installers.iter().any(|it| it.is_due) || !is_absent {
        installers.retain(|it| it.is_due);
    }
    let commands: Vec<_> = installers.iter().map(|it| it.command()).collect();
    // `npm ci` is no help where npm itself is missing.
    let is_installer = |name: &String| {
        commands
            .iter()
            .any(|it| text::words(it).any(|word| word == name) && !it.contains("pip install"))
    };
    match missing {
        Some(name) if commands.is_empty() || is_installer(&name) => Diagnosis::NotInstalled(name),
        _ if !commands.is_empty() => Diagnosis::NoDependencies(commands.join(" && ")),
        _ if runners::needs_a_service(output) => Diagnosis::NoService,
        _ if NO_TESTS.iter().any(|sign| output.to_lowercase().contains(sign)) => Diagnosis::NoTests,
        _ => match starter::ratchet(gate, output) {
            Some((line, value)) => Diagnosis::Problems(line, value),
            None if gate.purpose == detect::Purpose::Test => Diagnosis::FailedTests,
            None => Diagnosis::Unknown,
        },
    }
}
