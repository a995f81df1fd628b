//! The first `ralph-git.toml`: which gates go in, and its text.

use std::collections::BTreeSet;
use std::path::Path;

use super::detect::{self, Detected};
use crate::parse::config::Config;
use crate::util::error::{Error, Result};
use crate::util::text;

/// The gates of the project that `folder` is part of, or else of the projects below it.
/// `folder` is relative to `root`, and empty for the top.
pub fn detected_gates(root: &Path, folder: &str) -> Vec<Detected> {
    let ancestors = Path::new(folder).ancestors().filter_map(Path::to_str);
    let of = |folder: &str| -> Vec<Detected> {
        detect::gates(&root.join(folder)).into_iter().map(|gate| inside(folder, gate)).collect()
    };
    if let Some(gates) = ancestors.map(of).find(|gates| !gates.is_empty()) {
        return gates;
    }
    let projects = detect::projects_below(&root.join(folder));
    let mut all = Vec::new();
    for project in &projects {
        for mut gate in of(format!("{folder}/{project}").trim_start_matches('/')) {
            if projects.len() > 1 {
                let odd = |character: char| !character.is_alphanumeric() && character != '_';
                gate.name = format!("{}-{}", project.replace(odd, "-"), gate.name);
            }
            all.push(gate);
        }
    }
    all
}

/// Parses the `--gate NAME=CMD` arguments, which were typed in `folder`.
pub fn given_gates(arguments: &[String], folder: &str) -> Result<Vec<Detected>> {
    let is_name = |name: &str| {
        let is_word = name.chars().all(|it| it.is_alphanumeric() || "-_.:".contains(it));
        is_word && !matches!(name, "" | "all") && !name.starts_with("check:")
    };
    let mut gates: Vec<Detected> = Vec::new();
    for argument in arguments {
        let refuse = |why: &str| {
            Error::invalid(format!("--gate '{}' {why}", text::line(argument, 200))).hint(
                "give each gate a unique one-word name and a command: \
                 ralph-git install --gate test='npm test'",
            )
        };
        let (name, run) = argument.split_once('=').ok_or_else(|| refuse("is not NAME=CMD"))?;
        if !is_name(name) || gates.iter().any(|gate| gate.name == name) {
            return Err(refuse("has a name that is reserved, taken or not one word"));
        } else if run.trim().is_empty() {
            return Err(refuse("has no command"));
        }
        let (name, run) = (name.into(), run.into());
        let gate = Detected { name, run, folder: String::new(), metric: None, tests: None };
        gates.push(inside(folder, gate));
    }
    Ok(gates)
}

fn inside(folder: &str, gate: Detected) -> Detected {
    Detected { run: started_in(folder, &gate.run), folder: folder.into(), ..gate }
}

/// Makes `command` run in `folder`. Gates start at the top of the repository.
fn started_in(folder: &str, command: &str) -> String {
    let dot = if folder.starts_with('-') { "./" } else { "" };
    match folder {
        "" => command.into(),
        _ => format!("cd {dot}{} && {command}", text::shell_word(folder)),
    }
}

/// The `setup` command for `gates`, or `None` unless it can serve all of them. A replay that has a
/// `setup` borrows no dependencies from the working tree.
pub fn setup(
    root: &Path,
    gates: &[Detected],
    is_in_clone: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let mut installers = BTreeSet::new();
    for gate in gates {
        installers.extend(detect::installers(root, gate, is_in_clone)?);
    }
    let commands = installers.iter().map(|(folder, command)| match started_in(folder, command) {
        command if installers.len() > 1 && !folder.is_empty() => format!("({command})"),
        command => command,
    });
    commands.reduce(|first, next| format!("{first} && {next}"))
}

/// The text of a new `ralph-git.toml`.
pub fn text(
    plan: Option<&str>,
    progress: Option<&str>,
    setup: Option<&str>,
    gates: &[Detected],
) -> String {
    let setup =
        setup.map_or("# setup = \"npm ci\"".into(), |run| format!("setup = {}", string(run)));
    let path = |key: &str, path: Option<&str>, example: &str| match path {
        Some(path) => format!("{key} = {}", string(path)),
        None => format!("# {key} = \"{example}\"  # found automatically if left out"),
    };
    let gates = match gates {
        [] => NO_GATE.to_owned(),
        gates => gates.iter().map(table).collect::<Vec<_>>().join("\n"),
    };
    format!(
        "# ralph-git checks every commit against this file.\n\
         # Anyone may add a gate. Only a person may make other changes.\n\
         {}\n{}\n\
         # A loop may mark a story done only if a test fails without its work. Or \"record\", or \"off\".\n\
         proof = \"require\"\n\
         # Installs a fresh clone's dependencies, for `verify --replay` and `bisect`.\n\
         {setup}\n\
         # bookkeeping = [\"notes/**\"]  # not code, so no gate runs for it\n\
         # protect = [\"scripts/test.sh\"]  # only a person may change it\n\n\
         # A gate is a command that must exit 0 on exactly what is committed. It may also have\n\
         # timeout = \"10m\", retries = 1, or inputs = [\"**\", \"!docs/**\"].\n\
         {gates}",
        path("plan", plan, "prd.json"),
        path("progress", progress, "progress.txt"),
    )
}

const NO_GATE: &str = "\
# [[gate]]
# name = \"test\"
# run = \"npm test\"
# tests = \"vitest\"  # or jest, node, bun, mocha, pytest, go or cargo
# when = \"package.json\"  # the gate waits until this file first exists
";

/// One gate as a `[[gate]]` table.
pub fn table(gate: &Detected) -> String {
    let tests = gate.tests.map(|runner| format!("tests = \"{runner}\"\n")).unwrap_or_default();
    format!("[[gate]]\nname = {}\nrun = {}\n{tests}", string(&gate.name), string(&gate.run))
}

/// The `metric` line that would turn a failing gate into a ratchet, and the number that it reads
/// from `output`. `None` if it reads no number.
pub fn ratchet(gate: &Detected, output: &str) -> Option<(String, f64)> {
    let line = format!("metric = {{ pattern = {}, better = \"lower\" }}", string(gate.metric?));
    let config = Config::parse((table(gate) + &line).as_bytes()).ok()?;
    Some((line, config.gates.first()?.metric.as_ref()?.read(output, false)?))
}

fn string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::util::{files, testing};

    fn found(projects: &[&str], folder: &str) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for project in projects {
            files::write(&root.path().join(project).join("Cargo.toml"), b"").unwrap();
        }
        let gates = detected_gates(root.path(), folder);
        gates.iter().map(|gate| format!("{}: {}", gate.name, gate.run)).collect()
    }

    #[test]
    fn the_nearest_project_gives_the_gates() {
        assert_eq!(found(&["", "api"], ""), ["test: cargo test"]);
        assert_eq!(found(&["", "api"], "docs"), ["test: cargo test"]);
        assert_eq!(found(&["", "api"], "api/src"), ["test: cd api && cargo test"]);
        assert_eq!(found(&["my app"], ""), ["test: cd 'my app' && cargo test"]);
        assert_eq!(
            found(&["apps/a", "apps/b", "other"], "apps"),
            ["a-test: cd apps/a && cargo test", "b-test: cd apps/b && cargo test"]
        );
    }

    #[test]
    fn a_setup_serves_every_gate_or_is_left_out() {
        for (files, expected) in [
            ("package.json package-lock.json", Some("npm ci")),
            ("package.json yarn.lock .yarnrc.yml", Some("yarn install --immutable")),
            ("a/package.json b/package.json bun.lock", Some("bun install --frozen-lockfile")),
            (
                "a/package.json a/package-lock.json b/pytest.ini b/uv.lock",
                Some("(cd a && npm ci) && (cd b && uv sync --frozen)"),
            ),
            ("package.json package-lock.json pytest.ini .venv/bin/pytest", None),
            ("package.json", None),
            ("Cargo.toml Cargo.lock", None),
        ] {
            let root = tempfile::tempdir().unwrap();
            for file in files.split(' ').chain([".git/HEAD"]) {
                let content = br#"{"scripts": {"test": "ava"}}"#;
                files::write(&root.path().join(file), content).unwrap();
            }
            let gates = detected_gates(root.path(), "");
            let is_in_clone = |path: &str| text::is_among(path, files);
            assert_eq!(setup(root.path(), &gates, &is_in_clone).as_deref(), expected, "{files}");
        }
    }

    #[test]
    fn the_file_without_gates_is_valid_and_only_requires_proof() {
        assert_eq!(
            Config::parse(text(None, None, None, &[]).as_bytes()).unwrap(),
            Config { proof: crate::parse::config::ProofMode::Require, ..Config::default() }
        );
    }

    proptest! {
        #![proptest_config(testing::seeded(200))]

        #[test]
        fn any_command_reads_back_as_typed(run in "[a-z][a-z'\"\\\\#=\\n\\r\\t\\x1b ]{0,20}") {
            let gates = given_gates(&[format!("test={run}")], "").unwrap();
            let file = text(Some("a b.json"), None, None, &gates);
            let config = Config::parse(file.as_bytes()).unwrap();
            prop_assert_eq!(&config.gates[0].run, &run);
            prop_assert_eq!(config.plan.as_deref(), Some("a b.json"));
        }
    }
}
