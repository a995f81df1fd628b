//! Checks the gates: that they can start, what they leave out, and whether they can prove a story.

use std::path::Path;

use super::{Check, Health, find_program};
use crate::git::{self, Repo};
use crate::ops::install::detect::{self, Dependencies, Layout};
use crate::ops::install::starter;
use crate::parse::config;
use crate::parse::config::{Config, Gate, ProofMode};
use crate::util::error::Error;
use crate::util::text;

/// A project may come to use another after its `inputs` were written.
pub fn check_inputs(layout: &Layout, config: &Config) -> Vec<Check> {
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

pub fn check_gaps(layout: &Layout, config: &Config) -> Vec<Check> {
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
pub fn check_proof(layout: &Layout, config: &Config) -> Check {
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
    if !has_tests && gates().any(|gate| gate.run.contains("-m unittest")) {
        check.fixes.push(
            "pytest can run these tests too; install it, and a person can give the gate: \
             run = \"python3 -m pytest\" and tests = \"pytest\""
                .into(),
        );
    } else if suggestions.is_empty() && !has_tests {
        let example = r#"tests = "pytest", or tests = { junit = "reports/*.xml" }"#;
        check.fixes.push(format!("name the test runner in its gate, as in {example}"));
    }
    check.fixes.extend(suggestions);
    check
}

/// Checks that the first program in a gate's command can be run.
pub fn check_program(repo: &Repo, root: &Path, gate: &Gate) -> Check {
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
