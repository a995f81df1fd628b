//! Which test runner a command starts.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{node, read};
use crate::parse::config::RunnerName;
use crate::util::text;

/// Each runner, with the words that one command must have to start it.
const STARTS: &[(RunnerName, &[&str])] = &[
    (RunnerName::Vitest, &["vitest"]),
    (RunnerName::Jest, &["jest"]),
    (RunnerName::Jest, &["jest.js"]),
    (RunnerName::Jest, &["react-scripts", "test"]),
    (RunnerName::Mocha, &["mocha"]),
    (RunnerName::Node, &["node", "--test"]),
    (RunnerName::Node, &["tsx", "--test"]),
    (RunnerName::Pytest, &["pytest"]),
    (RunnerName::Go, &["go", "test"]),
    (RunnerName::Cargo, &["cargo", "test"]),
];

/// With these, a script runs the scripts of a workspace's packages.
const WORKSPACE_WORDS: &str = "turbo nx lerna -r --recursive --workspaces -ws workspaces --filter";

/// How many scripts and Makefile targets deep to look.
const MAX_NESTING: usize = 4;

/// The runner that `command` starts in `dir`, directly or through scripts and `make`.
pub fn runner(dir: &Path, command: &str) -> Option<RunnerName> {
    search(dir, command, MAX_NESTING)
}

fn search(dir: &Path, script: &str, depth: usize) -> Option<RunnerName> {
    let mut dir = dir.to_owned();
    script.split(['&', '|', ';', '\n']).find_map(|command| {
        let words = shlex::split(command.trim_matches(|c| "()@ \t\r".contains(c)))?;
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        if let ["cd", folder] = words[..] {
            dir.push(folder);
        }
        named(&words).or_else(|| {
            let called = called(&dir, &words).into_iter().filter(|_| depth > 0);
            called.into_iter().find_map(|(dir, script)| search(&dir, &script, depth - 1))
        })
    })
}

fn named(words: &[&str]) -> Option<RunnerName> {
    let has = |wanted: &&str| words.iter().any(|word| text::last_name(word) == *wanted);
    match words.windows(2).any(|pair| pair == ["bun", "test"]) {
        true => Some(RunnerName::Bun),
        false if ["install", "echo", "nextest"].iter().any(has) => None,
        false => STARTS.iter().find(|start| start.1.iter().all(has)).map(|start| start.0),
    }
}

/// The scripts that a command runs, each with the folder that it runs in.
fn called(dir: &Path, words: &[&str]) -> Vec<(PathBuf, String)> {
    let has = |names: &str| words.iter().any(|word| text::is_among(word, names));
    let scripts_in = |dir: &Path| {
        let scripts = words.iter().filter_map(|word| node::script(dir, word));
        scripts.map(|script| (dir.to_owned(), script)).collect::<Vec<_>>()
    };
    if has(WORKSPACE_WORDS) {
        let is_own = |entry: &walkdir::DirEntry| entry.file_name() != "node_modules";
        let walk = WalkDir::new(dir).min_depth(1).max_depth(2).sort_by_file_name();
        walk.into_iter()
            .filter_entry(is_own)
            .flatten()
            .flat_map(|it| scripts_in(it.path()))
            .collect()
    } else if has("npm pnpm yarn bun run-s run-p npm-run-all") {
        scripts_in(dir)
    } else if has("make") {
        let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|it| read(dir, it));
        let recipes = words.iter().filter_map(|target| recipe(makefile.as_ref()?, target));
        recipes.map(|recipe| (dir.to_owned(), recipe)).collect()
    } else {
        let files = words.iter().filter(|word| word.ends_with(".sh") || word.starts_with("./"));
        files.filter_map(|file| Some((dir.to_owned(), read(dir, file)?))).collect()
    }
}

/// A target's commands, followed by a `make` of the targets that it needs.
fn recipe(makefile: &str, target: &str) -> Option<String> {
    let mut lines = makefile.lines();
    let needs = lines.find_map(|line| line.strip_prefix(target)?.trim_start().strip_prefix(':'))?;
    let commands: Vec<_> = lines.take_while(|line| line.starts_with('\t')).collect();
    // `$(GO) test` and `$(PYTEST)` name their programs.
    let commands = commands.join("\n").to_lowercase().replace("$(", "").replace(')', "");
    Some(format!("{commands}\nmake {needs}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::files;

    #[test]
    fn a_runner_is_found_through_scripts_make_and_folders() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                "package.json",
                r#"{"scripts": {"test": "npm run lint && npm run unit", "lint": "eslint .", "unit": "vitest run", "all": "turbo run test"}}"#,
            ),
            ("apps/my web/package.json", r#"{"scripts": {"test": "CI=1 jest"}}"#),
            ("Makefile", "check: unit\nunit:\n\t@$(GO) test ./...\nlint:\n\tgo vet\n"),
            ("ci.sh", "set -e\npip install pytest\ncargo test -q\n"),
        ] {
            files::write(&root.path().join(path), text.as_bytes()).unwrap();
        }
        for (command, expected) in [
            ("CI=true npm test", Some(RunnerName::Vitest)),
            ("bun run test", Some(RunnerName::Vitest)),
            ("bun test", Some(RunnerName::Bun)),
            ("cd 'apps/my web' && npm test", Some(RunnerName::Jest)),
            ("pnpm run all", Some(RunnerName::Jest)),
            ("uv run --frozen python -m pytest", Some(RunnerName::Pytest)),
            (".venv/bin/pytest -q", Some(RunnerName::Pytest)),
            ("make check", Some(RunnerName::Go)),
            ("sh ci.sh", Some(RunnerName::Cargo)),
            ("node --test test/", Some(RunnerName::Node)),
            ("npm run lint", None),
            ("make lint", None),
            ("cargo nextest run", None),
        ] {
            assert_eq!(runner(root.path(), command), expected, "{command}");
        }
    }
}
