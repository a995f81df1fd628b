//! The first `ralph-git.toml`: which gates go in, and its text.

use super::detect::{self, Detected, Files, Layout};
use crate::parse::config::{Config, TestRunner};
use crate::util::error::{Error, Result};
use crate::util::text;

/// The detected gates that would check something which `config` leaves out.
pub fn gates_to_add(layout: &Layout, config: &Config) -> Vec<Detected> {
    let gaps = detect::gaps(layout, &config.gates);
    let mut gates =
        if gaps.is_empty() { Vec::new() } else { detect::gates_with_inputs(layout, "") };
    gates.retain(|gate| {
        gaps.iter().any(|gap| gap.is_closed_by(layout, gate))
            && config.gates.iter().all(|it| it.run != gate.run)
    });
    for gate in &mut gates {
        gate.name = detect::unique(&gate.name, |name| config.gate(name).is_some());
        // Nothing is known of the gates that it would run beside.
        gate.is_parallel = false;
    }
    gates
}

/// Parses the `--gate NAME=CMD` arguments, which were typed in `folder`.
pub fn given_gates(files: &Files, arguments: &[String], folder: &str) -> Result<Vec<Detected>> {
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
        gates.push(Detected::given(files, folder, name, run));
    }
    Ok(gates)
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
    let mut table =
        format!("[[gate]]\nname = {}\nrun = {}\n", string(&gate.name), string(&gate.run));
    if let Some(runner) = &gate.tests {
        table += &format!("{}\n", tests_line(runner));
    }
    if gate.is_parallel {
        table += "parallel = true\n";
    }
    if !gate.inputs.is_empty() {
        table += &format!("inputs = {}\n", toml::Value::from(gate.inputs.clone()));
    }
    table
}

/// A gate's `tests` key.
pub fn tests_line(runner: &TestRunner) -> String {
    match runner {
        TestRunner::Named(name) => format!("tests = \"{name}\""),
        TestRunner::Junit(files) => format!("tests = {{ junit = {} }}", string(&files.junit)),
    }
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
    use crate::util::testing;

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
            let gates = given_gates(&Files::new("none".into(), Vec::new()), &[format!("test={run}")], "").unwrap();
            let file = text(Some("a b.json"), None, None, &gates);
            let config = Config::parse(file.as_bytes()).unwrap();
            prop_assert_eq!(&config.gates[0].run, &run);
            prop_assert_eq!(config.plan.as_deref(), Some("a b.json"));
        }
    }
}
