//! Starting a job's command, and deciding from how it ended whether it passed.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Cause, Failure, GateResult, Job, Pass, environment, nesting, search_paths};
use crate::git::{self, Oid, Repo};
use crate::parse::config::TestRunner;
use crate::parse::stamp::Outcome;
use crate::util::console::Console;
use crate::util::error::{Context, Result};
use crate::util::process::{self, Finished, ProcessEvent, ProcessTree};
use crate::util::{excerpt, text};
use crate::verify::runners::{self, NoReport, Prepared, Report};

/// Marks the processes of one run, so that those which leave its process group can be found.
const RUN_VARIABLE: &str = "RALPH_GIT_RUN";

/// A folder that holds a tree, for a job to run in.
pub struct Place<'a> {
    pub repo: &'a Repo,
    pub console: &'a dyn Console,
    pub root: &'a Path,
    pub tree: Oid,
    /// Adds what the command needs in this folder to its environment.
    pub adjust: &'a (dyn Fn(&mut Command) + Sync),
}

/// Runs the job once.
pub fn execute(place: &Place, job: &Job) -> Result<GateResult> {
    execute_until(place, job, &AtomicBool::new(false))
}

/// Runs the job once. If `stop` is set meanwhile, it ends as if it had timed out.
pub(super) fn execute_until(place: &Place, job: &Job, stop: &AtomicBool) -> Result<GateResult> {
    let has_only = matches!(&job.gate.tests, Some(TestRunner::Junit(it)) if it.only.is_some());
    let Some(files) = job.files.as_ref().filter(|_| has_only) else {
        return execute_command(place, job, stop);
    };
    // One file that is not its runner's can make `only` give up on all. `run` then has to answer.
    if files.iter().all(|file| job.has_input(file)) {
        let result = execute_command(place, job, stop)?;
        let (report, has_timed_out) = match &result {
            Ok(pass) => (&pass.report, false),
            Err(failure) => (&failure.report, failure.cause == Cause::TimedOut),
        };
        let has_news = |report: &Report| !report.tests.is_empty() || !report.is_green();
        if has_timed_out || report.as_ref().is_some_and(has_news) {
            return Ok(result);
        }
    }
    execute_command(place, &Job { files: None, ..job.clone() }, stop)
}

fn execute_command(place: &Place, job: &Job, stop: &AtomicBool) -> Result<GateResult> {
    let prepare =
        |runner| runners::prepare(runner, &job.gate.run, place.root, job.files.as_deref());
    let tests = job.gate.tests.as_ref().map(prepare).transpose().cannot("prepare a test run")?;
    let finished = run(place, job, tests.as_ref(), stop)?;
    let report = tests.map(|tests| tests.read(&String::from_utf8_lossy(&finished.output)));
    let absent = empty_submodules(place, job)?;
    let output = || with_users_paths(place, &excerpt::plain(&finished.output));
    let verdict = match (interpret(job, &finished, output), &report) {
        (_, Some(Ok(report))) if !job.tests.is_empty() => chosen_tests(job, report),
        (Ok(None), Some(report)) => whole_report(report),
        (verdict, _) => verdict,
    };
    let report = report.and_then(Result::ok);
    let cause = match verdict {
        Ok(value) if absent.is_empty() => {
            let ran_no_tests = report.as_ref().is_some_and(|it| it.passes().next().is_none());
            return Ok(Ok(Pass {
                outcome: Outcome::Pass,
                value,
                elapsed: Some(finished.elapsed),
                ran_no_tests: ran_no_tests && value.is_none(),
                report,
                output: value.map(|_| output()).unwrap_or_default(),
            }));
        }
        Ok(_) => Cause::MissingSubmodule,
        Err(cause) => cause,
    };
    Ok(Err(Box::new(Failure { absent, report, ..*Failure::new(job, cause, output()) })))
}

/// Repeats `attempt` as often as the gate's `retries` allow.
pub fn with_retries(
    job: &Job,
    mut attempt: impl FnMut() -> Result<GateResult>,
) -> Result<GateResult> {
    let (mut retries, mut failed) = (0, Vec::new());
    loop {
        match attempt()? {
            Ok(pass) if retries > 0 => {
                let report = pass.report.map(|report| Report { flaky: failed, ..report });
                return Ok(Ok(Pass { outcome: Outcome::Flaky, report, ..pass }));
            }
            Err(failure) if retries < job.gate.retries && failure.cause.may_be_chance() => {
                if let Some(report) = &failure.report {
                    failed.extend(report.failures().map(|it| it.id.clone()));
                    failed.extend(report.unfinished.iter().filter_map(|it| it.id.clone()));
                }
                retries += 1
            }
            result => return Ok(result),
        }
    }
}

fn run(place: &Place, job: &Job, tests: Option<&Prepared>, stop: &AtomicBool) -> Result<Finished> {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let id = format!("{}-{}", std::process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let mut command = process::waiting_script(tests.map_or(&*job.gate.run, Prepared::command));
    command.env(RUN_VARIABLE, &id);
    environment::prepare(&mut command, place.root, &job.gate.run);
    search_paths::redirect_from_origin(place.repo, &mut command, place.root);
    nesting::mark(place.repo, &mut command);
    let _files = job.done.as_ref().map(|it| it.give_to(place.repo, &mut command)).transpose()?;
    (place.adjust)(&mut command);
    tests.inspect(|tests| tests.set_environment(&mut command));

    let mut last_line = String::new();
    let input = Some(process::GO_AHEAD.into());
    let is_late = |elapsed| elapsed >= job.gate.timeout || stop.load(Ordering::Relaxed);
    let finished = process::run_until(command, input, is_late, |event| match event {
        ProcessEvent::Output(chunk) => {
            let end = excerpt::plain(&chunk[chunk.len().saturating_sub(400)..]);
            if let Some(line) = end.lines().rfind(|line| !line.trim().is_empty()) {
                last_line = text::line(line, 100);
            }
        }
        ProcessEvent::Tick(elapsed) => {
            let status = format!("{}, {} s  {last_line}", job.label(), elapsed.as_secs());
            place.console.status(Some(&status));
        }
    })?;
    // After an ordinary end, a build daemon may stay for the next run.
    if finished.status.is_none() {
        ProcessTree::new(RUN_VARIABLE, &id).end();
    }
    Ok(finished)
}

/// A ratchet's number if the job passed, or else why it did not.
fn interpret(
    job: &Job,
    finished: &Finished,
    output: impl Fn() -> String,
) -> Result<Option<f64>, Cause> {
    match (finished.status.map(|status| status.code()), &job.gate.metric) {
        (None, _) => Err(Cause::TimedOut),
        (Some(None), _) => Err(Cause::Killed),
        (Some(Some(code @ (126 | 127))), _) => Err(Cause::NotRunnable(code)),
        (Some(Some(0)), None) => Ok(None),
        (Some(Some(code)), None) => Err(Cause::Exit(code)),
        (Some(Some(code)), Some(metric)) => match metric.read(&output(), code == 0) {
            Some(value) if job.keeps_up(Some(value)) => Ok(Some(value)),
            Some(value) => Err(Cause::FellBehind(value)),
            None => Err(Cause::NoNumber),
        },
    }
}

/// Holds a command that exited 0 to its report.
fn whole_report(report: &Result<Report, NoReport>) -> Result<Option<f64>, Cause> {
    match report {
        Ok(report) if report.is_green() => Ok(None),
        Ok(_) => Err(Cause::RedReport),
        Err(why) => Err(Cause::NoReport(why.clone())),
    }
}

fn chosen_tests(job: &Job, report: &Report) -> Result<Option<f64>, Cause> {
    match job.tests.iter().find(|id| !report.has_passed(id)) {
        Some(id) => Err(Cause::NotPassed(id.clone())),
        None => Ok(None),
    }
}

/// This is asked after the run, since a gate may fetch its submodules itself.
fn empty_submodules(place: &Place, job: &Job) -> Result<Vec<String>> {
    let is_empty = |path: &String| {
        let entries = fs::read_dir(git::on_disk(place.root, path));
        !entries.is_ok_and(|mut entries| entries.next().is_some())
    };
    let mut absent = place.repo.submodules(place.tree)?.absent;
    let is_read = |path: &str| job.gate.inputs.as_ref().is_none_or(|it| it.may_reach_into(path));
    absent.retain(|path| is_read(path) && is_empty(path));
    Ok(absent)
}

/// Rewrites paths into a private checkout, so that they name the files which the reader can edit.
fn with_users_paths(place: &Place, output: &str) -> String {
    let work_dir = place.repo.work_dir().unwrap_or(Path::new("."));
    output.replace(&*place.root.to_string_lossy(), &work_dir.to_string_lossy())
}
