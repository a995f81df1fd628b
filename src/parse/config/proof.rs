//! The settings for proof: the `proof` key, and a gate's `tests`.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// What happens when a story is marked done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProofMode {
    /// Nothing is tried.
    #[default]
    Off,
    /// The result is stamped, and a bad one is a warning.
    Record,
    /// A loop's commit is refused if the result is bad.
    Require,
}

/// What runs a gate's tests.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[serde(untagged)]
pub enum TestRunner {
    Named(RunnerName),
    Junit(JunitFiles),
}

/// A test runner that ralph-git can get results from without any set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunnerName {
    Vitest,
    Jest,
    Node,
    Bun,
    Mocha,
    Pytest,
    Go,
    Cargo,
}

/// Any other runner, if it writes JUnit XML.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JunitFiles {
    /// Where the command writes its reports, such as "target/surefire-reports/*.xml".
    #[serde(deserialize_with = "report_glob")]
    pub junit: String,
    /// A command that runs only some test files. It must contain `{files}`.
    #[serde(default, deserialize_with = "command_with_files")]
    pub only: Option<String>,
}

impl TestRunner {
    /// Whether this runner could find tests in the file.
    pub fn may_run(&self, path: &str) -> bool {
        let extensions: &[&str] = match self {
            Self::Junit(_) => return true,
            Self::Named(RunnerName::Pytest) => &["py"],
            Self::Named(RunnerName::Go) => &["go"],
            Self::Named(RunnerName::Cargo) => &["rs"],
            Self::Named(_) => &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        };
        path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
    }

    /// Whether one test file can change what the tests of another see.
    pub fn mixes_files(&self) -> bool {
        use RunnerName::{Bun, Go, Mocha, Pytest};
        matches!(self, Self::Named(Bun | Go | Mocha | Pytest))
    }
}

impl fmt::Display for RunnerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

// Implemented by hand, because an untagged enum's error would not say which word was mistyped.
impl<'de> Deserialize<'de> for TestRunner {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = TestRunner;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a runner such as "pytest", or { junit = "reports/*.xml" }"#)
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<TestRunner, E> {
                RunnerName::deserialize(StrDeserializer::new(name)).map(TestRunner::Named)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<TestRunner, A::Error> {
                JunitFiles::deserialize(MapAccessDeserializer::new(table)).map(TestRunner::Junit)
            }
        }

        input.deserialize_any(NameOrTable)
    }
}

fn report_glob<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let glob = super::repository_path(&String::deserialize(input)?).map_err(de::Error::custom)?;
    globset::Glob::new(&glob).map_err(de::Error::custom)?;
    Ok(glob)
}

fn command_with_files<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let command = String::deserialize(input)?;
    match command.contains("{files}") {
        true => Ok(Some(command)),
        false => Err(de::Error::custom(r#"`only` needs {files}, as in "rspec {files}""#)),
    }
}
