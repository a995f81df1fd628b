//! The `setup` command, which gives a fresh checkout its dependencies.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Gate, Globs, gate};

/// The files, in any folder, that say what a package manager installs.
const MANIFESTS: &[&str] = &[
    "{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc,yarn.lock,.yarnrc.yml}",
    "{pnpm-lock.yaml,pnpm-workspace.yaml,bun.lock,bun.lockb,deno.json,deno.jsonc,deno.lock}",
    "{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile,Pipfile.lock}",
    "{uv.lock,poetry.lock,pdm.lock,environment.yml,requirements/*.txt}",
    "{Cargo.toml,Cargo.lock,go.mod,go.sum,go.work,Package.swift,Package.resolved}",
    "{Gemfile,Gemfile.lock,*.gemspec,composer.json,composer.lock,mix.exs,mix.lock}",
    "{pom.xml,*.gradle,*.gradle.kts,*.csproj,packages.lock.json,pubspec.yaml,pubspec.lock}",
];

/// A command, such as "npm ci", or a table with `run` and its options.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(with = "Table")]
pub struct Setup(Gate);

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Setup", transform = super::schema::or_short::<String>)]
#[serde(deny_unknown_fields)]
struct Table {
    /// The command. It runs with sh, at the top of the checkout.
    run: String,
    /// The command runs again when these files change. The default is the usual manifests and lock
    /// files.
    inputs: Option<Globs>,
    /// How long the command may take, such as "90s" or "10m".
    #[serde(default = "gate::default_timeout", deserialize_with = "gate::duration")]
    #[schemars(with = "String", extend("default" = "10m"))]
    timeout: Duration,
}

/// Matches the files that say what a package manager installs.
pub fn manifests() -> &'static Globs {
    static GLOBS: LazyLock<Globs> = LazyLock::new(|| {
        let patterns = MANIFESTS.iter().map(|names| format!("**/{names}"));
        Globs::try_from(Vec::from_iter(patterns)).unwrap_or_default()
    });
    &GLOBS
}

impl Setup {
    /// The setup command as a gate, so that it can be run like one and repeated when its `inputs`
    /// change.
    pub fn as_gate(&self) -> &Gate {
        &self.0
    }
}

impl TryFrom<Table> for Setup {
    type Error = String;

    fn try_from(Table { run, inputs, timeout }: Table) -> Result<Self, String> {
        if run.trim().is_empty() {
            return Err(r#"`setup` is empty; write a command such as "npm ci""#.into());
        }
        let inputs = inputs.unwrap_or_else(|| manifests().clone());
        Ok(Self(Gate { inputs: Some(inputs), timeout, ..Gate::new("setup", run) }))
    }
}

// Implemented by hand, because an untagged enum's error would not say which key was mistyped.
impl<'de> Deserialize<'de> for Setup {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct CommandOrTable;

        impl<'de> Visitor<'de> for CommandOrTable {
            type Value = Setup;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a command, or { run = "npm ci", inputs = ["package-lock.json"] }"#)
            }

            fn visit_str<E: de::Error>(self, run: &str) -> Result<Setup, E> {
                let table = Table { run: run.into(), inputs: None, timeout: gate::DEFAULT_TIMEOUT };
                table.try_into().map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Setup, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(table))?;
                table.try_into().map_err(de::Error::custom)
            }
        }

        input.deserialize_any(CommandOrTable)
    }
}

#[cfg(test)]
mod tests {
    use crate::parse::config::{Config, Gate};

    fn parse(source: &str) -> Result<Gate, String> {
        let config = Config::parse(source.as_bytes()).map_err(|error| error.to_string())?;
        Ok(config.setup.unwrap().as_gate().clone())
    }

    #[test]
    fn a_command_alone_reads_manifests_and_lock_files() {
        let inputs = parse("setup = 'npm ci'").unwrap().inputs.unwrap();
        for path in ["package-lock.json", "web/package.json", "requirements-dev.txt", "a/b/go.sum"]
        {
            assert!(inputs.matches(path), "{path}");
        }
        assert!(!inputs.matches("src/package.js") && !inputs.matches("prd.json"));
    }

    #[test]
    fn a_table_sets_the_inputs_and_the_timeout() {
        let gate =
            parse("[setup]\nrun = 'make deps'\ninputs = ['deps.txt']\ntimeout = '1m'").unwrap();
        assert_eq!((&*gate.run, gate.timeout.as_secs()), ("make deps", 60));
        assert_eq!(gate.inputs.unwrap().patterns(), ["deps.txt"]);
    }

    #[test]
    fn mistakes_are_named() {
        assert!(parse("setup = ' '").unwrap_err().contains("`setup` is empty"));
        assert!(parse("setup = { run = 'x', input = [] }").unwrap_err().contains("write `inputs`"));
        assert!(parse("setup = 3").unwrap_err().contains("expected a command"));
    }
}
