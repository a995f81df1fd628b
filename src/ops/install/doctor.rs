//! `doctor`: looks for anything that would keep a commit from being gated. It runs no gate and
//! changes nothing.

use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;

use super::detect::{self, Dependencies, Files, Layout};
use super::{driver, hooks, starter, survey};
use crate::git::{self, Repo};
use crate::ops::discover::Survey;
use crate::parse::config::{Config, Gate, ProofMode};
use crate::parse::{config, plan, progress};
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
    let config = match Config::from_working_tree(repo).and_then(|config| config.ok_or_else(absent))
    {
        Ok(config) => config,
        Err(error) => {
            checks.push(Check::error("config", error));
            return Ok(checks);
        }
    };
    checks.push(check_committed(repo, "config", config::FILE, config::FILE.into(), folder)?);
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

/// A project may come to use another after its `inputs` were written.
fn check_inputs(layout: &Layout, config: &Config) -> Vec<Check> {
    let dependencies = Dependencies::new(layout);
    let check = |gate: &Gate| {
        let missed = Some(dependencies.missed_by(gate)).filter(|missed| !missed.is_empty())?;
        let (name, missed) = (text::line(&gate.name, 60), text::line(&text::list(missed, 5), 400));
        Some(Check::warning(
            "gate",
            format!(
                "the code that `{name}` checks refers to {missed}, which its `inputs` leave out"
            ),
            format!(
                "if it reads files there, a person must add that folder to them in {}",
                config::FILE
            ),
        ))
    };
    config.gates.iter().filter_map(check).collect()
}

fn check_gaps(layout: &Layout, config: &Config) -> Vec<Check> {
    let gaps = detect::gaps(layout, &config.gates);
    let warn = |gap: &detect::Gap| Check {
        result: Health::Warning,
        ..Check::ok("ungated", gap.to_string())
    };
    let mut checks: Vec<_> = gaps.iter().map(warn).collect();
    if let Some(last) = checks.last_mut() {
        last.fixes.push(match starter::gates_to_add(layout, config).is_empty() {
            true => format!("if these matter, add a [[gate]] for them to {}", config::FILE),
            false => "see the gates that could be added: ralph-git install --dry-run".into(),
        });
    }
    checks
}

/// Proof is a choice, so its absence is only a suggestion.
fn check_proof(layout: &Layout, config: &Config) -> Check {
    let gates = || config.gates.iter().filter(|gate| gate.on == config::Trigger::Commit);
    let has_tests = gates().any(|gate| gate.tests.is_some());
    let mut check = Check::ok(
        "proof",
        match (config.proof, has_tests) {
            (ProofMode::Off, _) => "off, so a story is done when the agent says so",
            (_, false) => "no gate has `tests`, so only a check can prove a story",
            (ProofMode::Record, true) => "recorded, and not required",
            (ProofMode::Require, true) => "required",
        },
    );
    if config.proof == ProofMode::Off {
        check.fixes.push(format!(
            "a person can put this at the top of {}: proof = \"require\"",
            config::FILE
        ));
    }
    let suggestions = gates().filter(|gate| gate.tests.is_none()).filter_map(|gate| {
        let (name, runner) =
            (text::line(&gate.name, 60), detect::runner(&layout.files, &gate.run)?);
        Some(format!("add this to the gate `{name}`: {}", starter::tests_line(&runner)))
    });
    let suggestions: Vec<_> = suggestions.collect();
    if suggestions.is_empty() && !has_tests {
        let example = r#"tests = "pytest", or tests = { junit = "reports/*.xml" }"#;
        check.fixes.push(format!("name the test runner in its gate, as in {example}"));
    }
    check.fixes.extend(suggestions);
    check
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

fn check_plan_and_log(
    repo: &Repo,
    config: &Config,
    survey: Survey,
    folder: &str,
) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for found in &survey.plans {
        checks.push(match &found.plan {
            Ok(plan) => {
                let summary = format!("{}, {}", found.path, text::count(plan.total(), "story"));
                check_committed(repo, "plan", &found.path, summary, folder)?
            }
            Err(error) => Check::error("plan", error.clone().into()),
        });
    }
    if survey.plans.is_empty() {
        let message = config
            .plan
            .as_ref()
            .map_or("none was found".into(), |named| format!("{named} does not exist"));
        let fix = format!("write one, or name yours with `plan = \"PATH\"` in {}", config::FILE);
        let mut check = Check::warning("plan", message, fix);
        let candidates = || {
            repo.visible_files()
                .map(|files| files.into_iter().filter(|path| plan::is_candidate(path)).collect())
        };
        let paths: Vec<_> = config.plan.clone().map_or_else(candidates, |named| Ok(vec![named]))?;
        for path in paths {
            check.fixes.splice(..0, survey::restore_hint(repo, &path, folder)?);
        }
        checks.push(check);
    }
    checks.extend(check_log(repo, config, &survey, folder)?);
    let mut without_driver = Vec::new();
    for path in survey.paths() {
        if !driver::covers(repo, path)? {
            without_driver.push(path);
        }
    }
    if !without_driver.is_empty() {
        let message = format!("git merges {} line by line", text::list(without_driver, 5));
        checks.push(Check::warning(
            "merges",
            message,
            "set the merge driver up: ralph-git install",
        ));
    }
    Ok(checks)
}

/// `None` if the project keeps no log.
fn check_log(repo: &Repo, config: &Config, survey: &Survey, folder: &str) -> Result<Option<Check>> {
    let mut log = survey.log.clone().or_else(|| config.progress.clone());
    if log.is_none() {
        let committed = repo.diff(repo.empty_tree(), repo.tree_of(repo.head()?)?)?;
        let paths = committed.iter().map(|file| file.path.as_str());
        let logs = paths.filter(|path| progress::is_candidate(path));
        log = progress::pick(survey.fixed_plan(), logs).map(str::to_owned);
    }
    let Some(log) = log else { return Ok(None) };
    if git::on_disk(repo.root()?, &log).exists() {
        return check_committed(repo, "log", &log, log.clone(), folder).map(Some);
    }
    let fix = survey::restore_hint(repo, &log, folder)?;
    let fix = fix.unwrap_or_else(|| "start it: ralph-git note 'The first note'".into());
    Ok(Some(Check::warning("log", format!("{log} does not exist"), fix)))
}

/// Checks that `path` is in HEAD. `summary` is the message if it is.
fn check_committed(
    repo: &Repo,
    subject: &'static str,
    path: &str,
    summary: String,
    folder: &str,
) -> Result<Check> {
    if repo.entry(repo.tree_of(repo.head()?)?, path)?.is_some() {
        return Ok(Check::ok(subject, summary));
    }
    let force = if repo.ignores(path)? { "-f " } else { "" };
    let fix =
        format!("commit it: git add {force}{} && git commit", survey::pathspecs([path], folder));
    Ok(Check::warning(subject, format!("{path} is not committed"), fix))
}

/// Checks that the first program in a gate's command can be run.
fn check_program(repo: &Repo, root: &Path, gate: &Gate) -> Check {
    let name = text::line(&gate.name, 60);
    let is_matched = gate.when_pattern().is_some_and(|pattern| {
        repo.visible_files().is_ok_and(|files| files.iter().any(|file| pattern.matches(file)))
    });
    let is_missing = |file: &&String| !is_matched && !git::on_disk(root, file).exists();
    if let Some(file) = gate.when.as_ref().filter(is_missing) {
        return Check::ok("gate", format!("{name} waits until {file} exists"));
    }
    let Some((folder, program)) = first_program(&gate.run) else {
        return Check::ok(
            "gate",
            format!("{name} is not checked: cannot tell which program it starts"),
        );
    };
    match find_program(&root.join(&folder), &program) {
        Some(path) => Check::ok("gate", format!("{name} starts {path}")),
        None => {
            let why = if !root.join(&folder).is_dir() {
                format!("there is no folder {folder}")
            } else if program.contains('/') {
                format!(
                    "{} is missing or not executable",
                    Path::new(&folder).join(&program).display()
                )
            } else {
                "it is not on PATH".into()
            };
            let error =
                Error::refused(format!("`{name}` starts `{program}`, which cannot be run: {why}"));
            Check::error(
                "gate",
                error.hint(format!("install it, or correct the gate's `run` in {}", config::FILE)),
            )
        }
    }
}

/// The folder that a command changes to and the first program that it starts, if both can be told
/// without running it. Later programs are not checked, since the first may build them or change
/// PATH.
fn first_program(command: &str) -> Option<(String, String)> {
    let words = shlex::split(command.trim().lines().next()?)?;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (folder, rest) = match &words[..] {
        ["cd", folder, "&&", rest @ ..] => (*folder, rest),
        all => ("", all),
    };
    let program = *rest.iter().find(|word| !word.contains('=') || word.starts_with("PATH="))?;
    let is_plain = |word: &str| !word.contains(|it| "$`~*?()<>{}|&;=!".contains(it));
    (is_plain(folder) && is_plain(program)).then(|| (folder.into(), program.into()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_named_only_where_the_words_leave_no_doubt() {
        for (command, expected) in [
            ("npm test", Some(("", "npm"))),
            ("CI=1 .venv/bin/python -m pytest", Some(("", ".venv/bin/python"))),
            ("cd 'my app' && cargo test", Some(("my app", "cargo"))),
            ("make build && ./build/test", Some(("", "make"))),
            ("PATH=bin:$PATH run-tests", None),
            ("\"$HOME/gate.sh\"", None),
            ("(cd api; go test)", None),
            ("echo 'unclosed", None),
        ] {
            let found = first_program(command);
            assert_eq!(found.as_ref().map(|it| (&*it.0, &*it.1)), expected, "{command}");
        }
    }
}
