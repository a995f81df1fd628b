//! `doctor`: looks for anything that would keep a commit from being gated. It runs no gate and
//! changes nothing.

mod files;
mod gates;

use std::path::Path;
use std::process::{Command, Stdio};

use files::{check_committed, check_plan_and_log};
use gates::{check_gaps, check_inputs, check_program, check_proof};
use serde::Serialize;

use crate::git::Repo;
use crate::ops::install::detect::{Files, Layout};
use crate::ops::install::{hooks, survey};
use crate::parse::config;
use crate::parse::config::Config;
use crate::util::error::{Error, Exit, Result};
use crate::util::text;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

/// One line of `doctor`'s report.
#[derive(Debug, Serialize)]
pub struct Check {
    pub subject: &'static str,
    pub result: Health,
    pub message: String,
    pub fixes: Vec<String>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Check {
    fn ok(subject: &'static str, message: impl Into<String>) -> Self {
        Self {
            subject,
            result: Health::Ok,
            message: message.into(),
            fixes: Vec::new(),
            exit: Exit::Fine,
        }
    }

    fn warning(subject: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { result: Health::Warning, fixes: vec![fix.into()], ..Self::ok(subject, message) }
    }

    fn error(subject: &'static str, Error { exit, message, hints }: Error) -> Self {
        Self { subject, result: Health::Error, message, fixes: hints, exit }
    }
}

/// Runs every check. `folder` is the user's current folder, relative to the top of the repository.
pub fn examine(repo: &Repo, folder: &str) -> Result<Vec<Check>> {
    let root = repo.root()?;
    let mut checks = check_hooks_and_binary(repo, root);
    if let Some(command) = hooks::needless_dispatcher(repo)? {
        let message = "only ralph-git still sets core.hooksPath, so pre-commit will not install";
        checks.push(Check::warning(
            "hooks",
            message,
            format!("unless husky is to come back: {command}"),
        ));
    }
    let fix = survey::restore_hint(repo, config::FILE, folder)?;
    let fix = fix.unwrap_or_else(|| "write one: ralph-git install".into());
    let absent = || Error::invalid(format!("there is no {}", config::FILE)).hint(fix);
    let config = Config::from_working_tree(repo).and_then(|config| config.ok_or_else(absent));
    let config = match config {
        Ok(config) => config,
        Err(error) => {
            checks.push(Check::error("config", error));
            return Ok(checks);
        }
    };
    checks.push(check_committed(repo, "config", config::FILE, config::FILE.into(), folder)?);
    let committed = repo.entry(repo.head_tree()?, config::FILE)?;
    if committed.is_some() && repo.uncommitted()?.iter().any(|path| path == config::FILE) {
        let message =
            "it has uncommitted changes; they are checked below, but the hooks ignore them";
        let fix = format!("commit them: git commit -- {}", config::FILE);
        checks.push(Check::warning("config", message, fix));
    }
    match survey::run(repo, &config, folder) {
        Ok(survey) => checks.extend(check_plan_and_log(repo, &config, survey, folder)?),
        Err(error) => checks.push(Check::error("plan", error)),
    }
    checks.extend(config.gates.iter().map(|gate| check_program(repo, root, gate)));
    if config.gates.is_empty() {
        let fix = format!("add a [[gate]] with a `name` and a `run` to {}", config::FILE);
        checks.push(Check::warning("gate", "there is none, so failing code can be committed", fix));
    }
    let layout = Layout::new(Files::of(repo)?);
    checks.extend(check_inputs(&layout, &config));
    checks.extend(check_gaps(&layout, &config));
    checks.push(check_proof(&layout, &config));
    Ok(checks)
}

fn check_hooks_and_binary(repo: &Repo, root: &Path) -> Vec<Check> {
    let answers = hooks::NAMES.map(|hook| hooks::probe(repo, hook));
    let failures = answers.iter().filter_map(|answer| answer.clone().err());
    let with_fix = |error: Error| match error.hints.is_empty() {
        true => error.hint("put it back: ralph-git install"),
        false => error,
    };
    let mut checks: Vec<_> = failures.map(|error| Check::error("hooks", with_fix(error))).collect();
    if checks.is_empty() {
        checks.push(Check::ok("hooks", format!("{} fire", hooks::NAMES.join(", "))));
    }
    let displaced = hooks::displaced(repo);
    if !displaced.is_empty() {
        let names = displaced.join(", ");
        let message = format!("another tool's hook runs in place of yours for {names}");
        checks.push(Check::warning("hooks", message, "run both: ralph-git install"));
    }
    let other = answers.iter().flatten().find(|version| *version != VERSION);
    checks.push(match (find_program(root, "ralph-git"), other) {
        (_, Some(other)) => Check::warning(
            "binary",
            format!("the hooks run version {other}, and this is {VERSION}"),
            format!("{}, then: ralph-git install", path_hint()),
        ),
        (Some(path), None) => Check::ok("binary", path),
        (None, None) => {
            Check::warning("binary", "it is not on PATH, so an agent cannot run it", path_hint())
        }
    });
    checks
}

/// A hint that says how to put this binary first on PATH.
pub fn path_hint() -> String {
    let binary = std::env::current_exe().unwrap_or_default();
    let folder = binary.parent().unwrap_or(&binary).to_string_lossy();
    format!("put it first on PATH: export PATH={}:\"$PATH\"", text::shell_word(&folder))
}

/// The program that `sh` would start for `name` in `dir`.
pub fn find_program(dir: &Path, name: &str) -> Option<String> {
    // In some shells, `command -v` accepts a path even if the file is not executable.
    let script = r#"case $1 in */*) [ -x "$1" ] || exit ;; esac; command -v -- "$1""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh", name]).current_dir(dir).stdin(Stdio::null());
    let output = shell.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
