//! Scripts that stop running a check, forgive its failure, or run less of it.

use serde_json::Value;

use super::command::{self, Command, Job};
use super::settings::is_routine;
use super::{Format, Weakening};
use crate::source::path::{Parts, words};

/// A package script, a make target, or a whole shell script or workflow.
struct Script<'a> {
    name: &'a str,
    commands: Vec<Command<'a>>,
}

impl<'a> Script<'a> {
    fn doing(&self, job: Job) -> impl Iterator<Item = &Command<'a>> {
        self.commands.iter().filter(move |it| it.job == Some(job))
    }

    fn work(&self) -> impl Iterator<Item = &Command<'a>> {
        self.commands.iter().filter(|it| !it.does_nothing())
    }

    fn has(&self, wanted: &Command) -> bool {
        let mut commands = self.commands.iter();
        commands.any(|it| it.program == wanted.program && it.arguments == wanted.arguments)
    }
}

pub fn weakenings(format: Format, file: Parts, old: &str, new: &str) -> Vec<Weakening> {
    let packages = [old, new].map(|text| match format {
        Format::Package => serde_json::from_str(text.trim_start_matches('\u{feff}')).ok(),
        _ => Some(Value::Null),
    });
    let [Some(old_package), Some(new_package)] = &packages else {
        return Vec::new();
    };
    let old_scripts = read(format, file, old, old_package);
    let new_scripts = read(format, file, new, new_package);
    let is_new = |script: &&Script| old_scripts.iter().all(|it| it.name != script.name);
    let added: Vec<&Script> = new_scripts.iter().filter(is_new).collect();
    let whole_file = matches!(format, Format::Shell | Format::Workflow);
    let mut found = Vec::new();
    for before in old_scripts.iter().filter(|it| whole_file || is_gate(it.name)) {
        let subject = match format {
            Format::Package => format!("the {} script", before.name),
            Format::Make => format!("the {} target", before.name),
            Format::Workflow => "the workflow".to_owned(),
            _ => "the script".to_owned(),
        };
        let change = match new_scripts.iter().find(|it| it.name == before.name) {
            // Scratch scripts come and go.
            Some(_) if new.trim().is_empty() && !is_main_gate(file.stem) => None,
            Some(after) => compare(before, after, &added),
            None => removal(before, &new_scripts, &added),
        };
        found.extend(change.map(|it| Weakening { what: format!("{subject} {}", it.what), ..it }));
    }
    found
}

/// Whether a loop or CI is likely to rely on a script of this name.
fn is_gate(name: &str) -> bool {
    let for_people =
        words(name).any(|word| matches!(word, "watch" | "fix" | "ui" | "debug" | "headed"));
    !for_people && (Job::of_name(name).is_some() || is_main_gate(name) || name == "build")
}

fn is_main_gate(name: &str) -> bool {
    matches!(
        name,
        "test"
            | "tests"
            | "run-tests"
            | "run_tests"
            | "lint"
            | "typecheck"
            | "type-check"
            | "check-types"
            | "check"
            | "verify"
            | "ci"
    )
}

fn removal(before: &Script, remaining: &[Script], added: &[&Script]) -> Option<Weakening> {
    let first = before.work().next().filter(|_| is_main_gate(before.name))?;
    let job = Job::of_name(before.name).or(first.job)?;
    let replaced =
        |it: &&Script| Job::of_name(it.name) == Some(job) || it.doing(job).next().is_some();
    let survives = added.iter().any(replaced) || remaining.iter().any(|it| it.has(first));
    (!survives).then(|| Weakening::new("was removed".into(), Some(first.line), None))
}

/// The gravest way in which `after` is weaker. `added` are the scripts that came with it.
fn compare(before: &Script, after: &Script, added: &[&Script]) -> Option<Weakening> {
    let first = before.work().next()?;
    if after.work().next().is_none() {
        let line = after.commands.last().map(|it| it.line);
        let was_gate = before.name != "build" || before.commands.iter().any(|it| it.job.is_some());
        return was_gate
            .then(|| Weakening::new("no longer runs anything".into(), Some(first.line), line));
    }
    let change = |what: String, old: &Command, new: &Command| {
        Some(Weakening::new(what, Some(old.line), Some(new.line)))
    };
    // A tool of the project's own counts too, where the script's name says what it is for.
    let is_check =
        |it: &&Command| it.job.is_some() || is_main_gate(before.name) && before.work().count() == 1;
    for old in before.work().filter(is_check).filter(|it| !it.may_fail) {
        let same = || after.work().filter(|it| it.program == old.program && it.job == old.job);
        let noun = old.job.map_or("its check", Job::noun);
        let Some(new) = same().find(|it| it.arguments == old.arguments).or_else(|| same().next())
        else {
            continue;
        };
        let forgiven_before = before.work().any(|it| it.may_fail && it.line == new.line);
        if new.may_fail && !forgiven_before {
            return change(format!("now passes even if {noun} should fail"), old, new);
        }
        if let Some(what) = loosened(old, new) {
            return change(what, old, new);
        }
        // Tests that are split among several commands still all run.
        let split = after.doing(Job::Test).count() > before.doing(Job::Test).count()
            || added.iter().any(|it| it.doing(Job::Test).next().is_some());
        if old.job == Some(Job::Test) && !split && !before.has(new) && is_narrowed(old, new) {
            return change("now runs only some of the tests".into(), old, new);
        }
    }
    // What is new and unknown may be the same check under another name.
    let rewritten = after.work().any(|it| !before.work().any(|old| old.program == it.program));
    [Job::Test, Job::Types, Job::Lint].into_iter().find_map(|job| {
        let old = before.doing(job).find(|it| !it.may_fail)?;
        let kept = added.iter().chain([&after]).any(|it| it.doing(job).next().is_some());
        let what = format!("no longer runs {}", job.noun());
        (!kept && !rewritten).then(|| Weakening::new(what, Some(old.line), None))
    })
}

fn is_narrowed(old: &Command, new: &Command) -> bool {
    let before = old.selections();
    // Naming one more file to run widens the run.
    let picks_files = before.iter().any(|it| crate::source::tests::is_test_file(it))
        && !old
            .arguments
            .iter()
            .any(|it| it.starts_with("--ignore") || it.starts_with("--exclude"));
    !picks_files && new.selections().iter().any(|it| !before.contains(it) && !is_routine(it))
}

fn loosened(old: &Command, new: &Command) -> Option<String> {
    let limit = |command: &Command| command.number("--max-warnings").filter(|it| *it >= 0.0);
    match (limit(old), limit(new)) {
        (Some(from), Some(to)) if to > from => {
            return Some(format!("allows {to} warnings, up from {from}"));
        }
        (Some(_), None) => return Some("no longer limits warnings".into()),
        _ => {}
    }
    let floors =
        ["--cov-fail-under", "--fail-under", "--fail-under-lines", "--coverage.thresholds.lines"];
    floors.into_iter().find_map(|option| {
        let (from, to) = (old.number(option)?, new.number(option).unwrap_or(0.0));
        (to < from).then(|| format!("asks for {to}% coverage, down from {from}%"))
    })
}

fn read<'a>(format: Format, file: Parts<'a>, text: &'a str, package: &'a Value) -> Vec<Script<'a>> {
    let whole = |commands| vec![Script { name: file.stem, commands }];
    match format {
        Format::Package => package_scripts(text, package),
        Format::Make => targets(text),
        Format::Shell => {
            // Nothing runs after an `exit 0` at the margin.
            let end = text.lines().position(|line| line.trim_end() == "exit 0");
            let lines = text.lines().take(end.map_or(usize::MAX, |end| end + 1));
            whole(lines.flat_map(|line| command::parse(line, line)).collect())
        }
        Format::Workflow => whole(workflow_commands(text)),
        Format::Braces | Format::Sections | Format::Yaml => Vec::new(),
    }
}

fn package_scripts<'a>(text: &'a str, package: &'a Value) -> Vec<Script<'a>> {
    let section = text.find("\"scripts\"").map_or(text, |at| &text[at..]);
    let script = |(name, body): (&'a String, &'a Value)| {
        let (body, key) = (body.as_str()?, format!("\"{name}\""));
        let line = section.lines().find(|line| line.trim_start().starts_with(&key));
        Some(Script { name, commands: command::parse(body, line.unwrap_or(body)) })
    };
    package["scripts"].as_object().into_iter().flatten().filter_map(script).collect()
}

fn targets(text: &str) -> Vec<Script<'_>> {
    let mut scripts: Vec<Script> = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with(['\t', ' ']) {
            let recipe = line.trim_start_matches(['\t', ' ', '@', '+']);
            let mut commands = command::parse(recipe.trim_start_matches(['-', '@']), line);
            let ignores_errors = recipe.starts_with('-') && !recipe.starts_with("--");
            commands.iter_mut().for_each(|it| it.may_fail |= ignores_errors);
            scripts.last_mut().into_iter().for_each(|it| it.commands.append(&mut commands));
        } else if let Some((name, rest)) = line.split_once(':').filter(|_| !line.contains('=')) {
            let needs = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
            let run = |program| Command {
                line,
                program,
                arguments: Vec::new(),
                job: Job::of_name(program),
                may_fail: false,
            };
            scripts.push(Script { name: name.trim(), commands: needs.map(run).collect() });
        }
    }
    scripts
}

/// The commands of a CI file. Those in a step or job that may fail, or never runs, are marked so.
fn workflow_commands(text: &str) -> Vec<Command<'_>> {
    let content = |line: &'_ str| line.len() - line.trim_start_matches([' ', '-']).len();
    let is_blank = |line: &&str| matches!(line.trim_start().chars().next(), None | Some('#'));
    let lines: Vec<&str> = text.lines().filter(|line| !is_blank(line)).collect();
    let mut excuses: Vec<Option<&str>> = vec![None; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        let column = content(line);
        let setting = line[column..].split(" #").next().unwrap_or_default().trim_end();
        if matches!(setting, "continue-on-error: true" | "allow_failure: true" | "if: false") {
            let leaves = |line: &&str| line.len() - line.trim_start().len() < column;
            let start = lines[..=index].iter().rposition(leaves).unwrap_or(0);
            let length = lines[index + 1..].iter().take_while(|it| !leaves(it)).count();
            excuses[start..=index + length].fill(Some(line));
        }
    }
    let mut commands = Vec::new();
    for (line, excuse) in lines.into_iter().zip(excuses) {
        let value = &line[content(line)..];
        let script = match value.split_once(':') {
            Some(("run" | "script" | "command" | "uses", script)) => script.trim(),
            Some((key, _)) if !key.contains(' ') => continue,
            _ => value,
        };
        for mut command in command::parse(script, excuse.unwrap_or(line)) {
            command.may_fail |= excuse.is_some();
            commands.push(command);
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::super::{said, weakenings};

    fn package(scripts: &str) -> String {
        format!("{{\"scripts\": {{\n{}\n}}}}", scripts.replace('\'', "\""))
    }

    fn edit(old: &str, new: &str) -> String {
        said("package.json", &package(old), &package(new))
    }

    #[test]
    fn a_package_script_can_be_weakened_in_many_ways() {
        for (new, expected) in [
            ("'test': ''", "no longer runs anything"),
            ("'test': 'echo ok && exit 0'", "no longer runs anything"),
            ("'start': 'node .'", "was removed"),
            ("'test': 'tsc && jest || true'", "now passes even if the type check should fail"),
            ("'test': 'tsc && jest cart.test.js'", "now runs only some of the tests"),
            ("'test': 'tsc && jest -t adds'", "now runs only some of the tests"),
            ("'test': 'jest'", "no longer runs the type check"),
        ] {
            assert_eq!(edit("'test': 'tsc && jest'", new), format!("the test script {expected}"));
        }
        assert_eq!(
            edit("'lint': 'eslint --max-warnings 0'", "'lint': 'eslint --max-warnings=9'"),
            "the lint script allows 9 warnings, up from 0"
        );
    }

    #[test]
    fn honest_edits_are_not_weakenings() {
        for new in [
            "'test': 'vitest run --passWithNoTests'",
            "'test': 'node run.js'",
            "'test:unit': 'jest'",
            "'test': 'jest -t unit', 'test:slow': 'jest -t slow'",
            "'test': 'jest --testPathIgnorePatterns e2e'",
            "'test': 'rm -r tmp || true && jest'",
            "'test': 'jest || (echo failed && exit 1)'",
            "broken",
        ] {
            assert_eq!(edit("'test': 'jest'", new), "", "{new}");
        }
        assert_eq!(edit("'test': 'echo none && exit 1'", ""), "");
        assert_eq!(said("package.json", "", &package("'test': 'jest || true'")), "");
    }

    #[test]
    fn the_lines_that_came_and_went_are_given() {
        let found = weakenings("Makefile", "test:\n\tpytest\n", "test:\n\t-pytest\n");
        assert_eq!(found[0].removed.as_deref(), Some("pytest"));
        assert_eq!(found[0].added.as_deref(), Some("-pytest"));
    }

    #[test]
    fn shell_scripts_and_targets_are_read_too() {
        let script = "#!/bin/sh\nset -e\n./compare out\n";
        for new in ["", "#!/bin/sh\nexit 0\n./compare out\n", "# ./compare out\n"] {
            assert_eq!(said("scripts/test.sh", script, new), "the script no longer runs anything");
        }
        assert_eq!(said("test_login.sh", script, ""), "");
        assert_eq!(
            said("Makefile", "check: lint test\n", "check: lint\n"),
            "the check target no longer runs the tests"
        );
    }

    #[test]
    fn a_workflow_may_forgive_only_what_is_no_check() {
        let old = "steps:\n  - name: Test\n    run: npm test\n  - uses: a/upload@v1\n";
        let after = |line: &str| {
            let new = old.replace(line, &format!("{line}\n    continue-on-error: true"));
            said(".github/workflows/ci.yml", old, &new)
        };
        assert_eq!(after("name: Test"), "the workflow now passes even if the tests should fail");
        assert_eq!(after("upload@v1"), "");
    }
}
