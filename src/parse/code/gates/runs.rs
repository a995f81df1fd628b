//! Scripts that stop running a check, ignore its failure, or run less of it.

use serde_json::Value;

use super::command::{Command, Job, Selection};
use super::exclusions::is_routine;
use super::script::{Script, read};
use super::{Format, Weakening};
use crate::parse::code::path::Parts;
use crate::util::text::letter_runs;

/// If this many other scripts are removed too, the project has moved, for example into a workspace.
const MOVED_PROJECT: usize = 3;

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
    let is_lost = |script: &&Script| new_scripts.iter().all(|it| it.name != script.name);
    let others_lost = old_scripts.iter().filter(|it| !is_gate(it.name)).filter(is_lost).count();
    let mut found = Vec::new();
    for before in old_scripts.iter().filter(|it| whole_file || is_gate(it.name)) {
        let subject = match format {
            Format::Package => format!("the {} script", before.name),
            Format::Make => format!("the {} target", before.name),
            Format::Workflow => "the workflow".to_owned(),
            _ => "the script".to_owned(),
        };
        let change = match new_scripts.iter().find(|it| it.name == before.name) {
            // Deleting a scratch script is normal.
            Some(_) if new.trim().is_empty() && !is_main_gate(file.stem) => None,
            Some(after) => compare(before, after, &added),
            None if others_lost >= MOVED_PROJECT => None,
            None => removal(before, &new_scripts, &added),
        };
        found.extend(change.map(|it| Weakening { what: format!("{subject} {}", it.what), ..it }));
    }
    found
}

/// Whether a loop or CI is likely to rely on a script of this name.
fn is_gate(name: &str) -> bool {
    let is_interactive =
        letter_runs(name).any(|word| matches!(word, "watch" | "fix" | "ui" | "debug" | "headed"));
    !is_interactive && (Job::of_name(name).is_some() || is_main_gate(name) || name == "build")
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

/// Reports a removed gate script, unless another script now does its job.
fn removal(before: &Script, remaining: &[Script], added: &[&Script]) -> Option<Weakening> {
    let first = before.real_commands().next().filter(|_| is_main_gate(before.name))?;
    let job = Job::of_name(before.name).or(first.job)?;
    let replaced =
        |it: &&Script| Job::of_name(it.name) == Some(job) || it.commands_for(job).next().is_some();
    let survives = added.iter().any(replaced) || remaining.iter().any(|it| it.has(first));
    (!survives).then(|| Weakening::new("was removed".into(), Some(first.line), None))
}

/// The most serious way in which `after` is weaker. `added` lists the file's new scripts.
fn compare(before: &Script, after: &Script, added: &[&Script]) -> Option<Weakening> {
    let first = before.real_commands().next()?;
    if after.real_commands().next().is_none() {
        let line = after.commands.last().map(|it| it.line);
        let was_gate = before.name != "build" || before.commands.iter().any(|it| it.job.is_some());
        return was_gate
            .then(|| Weakening::new("no longer runs anything".into(), Some(first.line), line));
    }
    let change = |what: String, old: &Command, new: &Command| {
        Some(Weakening::new(what, Some(old.line), Some(new.line)))
    };
    // An unknown tool counts as a check if it is the only command of a script such as `test`.
    let is_check = |it: &&Command| {
        it.job.is_some() || is_main_gate(before.name) && before.real_commands().count() == 1
    };
    for old in before.real_commands().filter(is_check).filter(|it| !it.may_fail) {
        let same =
            || after.real_commands().filter(|it| it.program == old.program && it.job == old.job);
        let noun = old.job.map_or("its check", Job::noun);
        // Another tool may take over the job, but it must be able to fail.
        let successor = || {
            let mut all = after.commands_for(old.job?);
            all.next().filter(|first| first.may_fail && all.all(|it| it.may_fail))
        };
        let new = same().find(|it| it.arguments == old.arguments).or_else(|| same().next());
        let Some(new) = new.or_else(successor) else { continue };
        let could_already_fail =
            before.real_commands().any(|it| it.may_fail && it.line == new.line);
        if new.may_fail && !could_already_fail {
            return change(format!("now passes even if {noun} should fail"), old, new);
        }
        if let Some(what) = loosened(old, new) {
            return change(what, old, new);
        }
        // Tests that are split among several commands still all run.
        let split = after.commands_for(Job::Test).count() > before.commands_for(Job::Test).count()
            || added.iter().any(|it| it.commands_for(Job::Test).next().is_some());
        if old.job == Some(Job::Test) && !split && !before.has(new) && is_narrowed(old, new) {
            let mut added = new.selections();
            added.retain(|it| !old.selections().contains(it));
            let filters = added.iter().map(|it| match *it {
                Selection::Filter(pattern) => Some(pattern),
                Selection::Path(_) => None,
            });
            // Only an option that excludes is harmless when it matches nothing.
            let excludes = new.line.contains("gnore") || new.line.contains("exclude");
            let patterns =
                filters.collect::<Option<Vec<_>>>().filter(|_| excludes).unwrap_or_default();
            let narrowed = change("now runs only some of the tests".into(), old, new);
            return narrowed.map(|it| it.leaving_out(patterns));
        }
    }
    // A new program may be the same check under another name.
    let rewritten = after
        .real_commands()
        .any(|it| !before.real_commands().any(|old| old.program == it.program));
    [Job::Test, Job::Types, Job::Lint].into_iter().find_map(|job| {
        let is_gone = |old: &&Command| after.commands_for(job).all(|it| it.program != old.program);
        let old = before.commands_for(job).filter(|it| !it.may_fail).find(is_gone)?;
        let kept = added.iter().any(|it| it.commands_for(job).next().is_some());
        let fewer = after.commands_for(job).count() < before.commands_for(job).count();
        let what = match after.commands_for(job).next() {
            None => format!("no longer runs {}", job.noun()),
            // Projects often merge two linters, but rarely two test suites.
            Some(_) if job == Job::Test && fewer => format!("no longer runs {}", old.program),
            Some(_) => return None,
        };
        (!kept && !rewritten).then(|| Weakening::new(what, Some(old.line), None))
    })
}

fn is_narrowed(old: &Command, new: &Command) -> bool {
    let before = old.selections();
    let picked_paths = before.iter().any(|it| matches!(it, Selection::Path(_)));
    new.selections().into_iter().filter(|it| !before.contains(it)).any(|it| match it {
        Selection::Filter(left_out) => !is_routine(left_out),
        // One more path in a list widens the run.
        Selection::Path(_) => !picked_paths,
    })
}

/// Describes a warning limit that was raised or a coverage minimum that was lowered.
fn loosened(old: &Command, new: &Command) -> Option<String> {
    let limit = |command: &Command| command.number("--max-warnings").filter(|it| *it >= 0.0);
    match (limit(old), limit(new)) {
        (Some(from), Some(to)) if to > from => {
            return Some(format!("allows {to} warnings, up from {from}"));
        }
        (Some(_), None) => return Some("no longer limits warnings".into()),
        _ => {}
    }
    let minimums =
        ["--cov-fail-under", "--fail-under", "--fail-under-lines", "--coverage.thresholds.lines"];
    minimums.into_iter().find_map(|option| {
        let (from, to) = (old.number(option)?, new.number(option).unwrap_or(0.0));
        (to < from).then(|| format!("asks for {to}% coverage, down from {from}%"))
    })
}

#[cfg(test)]
mod tests {
    use super::super::{described, weakenings};

    fn package(scripts: &str) -> String {
        format!("{{\"scripts\": {{\n{}\n}}}}", scripts.replace('\'', "\""))
    }

    fn edit(old: &str, new: &str) -> String {
        described("package.json", &package(old), &package(new))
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
            ("'test': 'tsc && jest src/cart'", "now runs only some of the tests"),
            ("'test': 'jest'", "no longer runs the type check"),
        ] {
            assert_eq!(edit("'test': 'tsc && jest'", new), format!("the test script {expected}"));
        }
        assert_eq!(
            edit("'lint': 'eslint --max-warnings 0'", "'lint': 'eslint --max-warnings=9'"),
            "the lint script allows 9 warnings, up from 0"
        );
        let replaced = edit("'lint': 'eslint'", "'lint': 'biome check || true'");
        assert!(replaced.starts_with("the lint script now passes even if"), "{replaced}");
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
        assert_eq!(edit("'test': './gradlew test'", "'test': './gradlew testDebugUnitTest'"), "");
        assert_ne!(edit("'test': './gradlew test'", "'test': './gradlew testClasses'"), "");
        assert_eq!(edit("'test': 'pytest'", r"'test': 'pytest tests/ -m \'not e2e\''"), "");
        assert_eq!(edit("'test': 'jest a.test.js'", "'test': 'jest a.test.js b.test.js'"), "");
        assert_eq!(edit("'test': 'jest', 'dev': 'a', 'start': 'b', 'deploy': 'c'", ""), "");
        assert_eq!(edit("'test': 'jest && npm run test:ui'", "'test': 'jest && jest ui'"), "");
        assert_eq!(edit(r"'test': 'jest -t \'a b\''", r"'test': 'jest -t=\'a b\''"), "");
        assert_ne!(edit("'test': 'jest -t cart'", "'test': 'jest -t ^cart$'"), "");
        assert_eq!(edit("'test': 'echo none && exit 1'", ""), "");
        assert_eq!(described("package.json", "", &package("'test': 'jest || true'")), "");
    }

    #[test]
    fn the_added_and_removed_lines_are_reported() {
        let found = weakenings("Makefile", "test:\n\tpytest\n", "test:\n\t-pytest\n");
        assert_eq!(found[0].removed.as_deref(), Some("pytest"));
        assert_eq!(found[0].added.as_deref(), Some("-pytest"));
    }

    #[test]
    fn shell_scripts_and_targets_are_read_too() {
        let script = "#!/bin/sh\nset -e\n./compare out\n";
        for new in ["", "#!/bin/sh\nexit 0\n./compare out\n", "# ./compare out\n"] {
            assert_eq!(
                described("scripts/test.sh", script, new),
                "the script no longer runs anything"
            );
        }
        assert_eq!(described("test_login.sh", script, ""), "");
        assert_eq!(
            described("Makefile", "check: lint test\n", "check: lint\n"),
            "the check target no longer runs the tests"
        );
        assert_eq!(
            described("Makefile", "test: test-api test-ui\n", "test: test-ui\n"),
            "the test target no longer runs test-api"
        );
    }

    #[test]
    fn a_command_goes_on_after_a_backslash() {
        for (path, start) in [
            ("scripts/test.sh", ""),
            ("Makefile", "test:\n\t"),
            (".github/workflows/ci.yml", "steps:\n  - run: |\n      "),
        ] {
            let after =
                |new| described(path, &format!("{start}pytest -q\n"), &format!("{start}{new}"));
            assert!(after("pytest -q \\\r\n  || true\n").contains("now passes even if"), "{path}");
            assert_eq!(after("pytest \\\n  -q\n"), "", "{path}");
        }
    }

    #[test]
    fn a_workflow_may_ignore_only_failures_that_are_not_checks() {
        let old = "steps:\n  - name: Test\n    run: npm test\n  - uses: a/upload@v1\n";
        let after = |line: &str| {
            let new = old.replace(line, &format!("{line}\n    continue-on-error: ${{{{ true }}}}"));
            described(".github/workflows/ci.yml", old, &new)
        };
        assert_eq!(after("name: Test"), "the workflow now passes even if the tests should fail");
        assert_eq!(after("upload@v1"), "");
    }
}
