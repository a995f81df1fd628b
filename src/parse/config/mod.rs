//! The configuration file, `ralph-git.toml`.
//!
//! Doc comments on the types that derive `JsonSchema` become the descriptions in the JSON schema,
//! so they are written for users.

mod dialect;
mod gate;
mod globs;
mod proof;
mod rules;
pub mod schema;
mod setup;

use std::collections::BTreeMap;

pub use dialect::Dialect;
pub use gate::{Better, DEFAULT_TIMEOUT, Gate, Metric, Trigger};
pub use globs::Globs;
pub use proof::{JunitFiles, ProofMode, RunnerName, TestRunner};
pub use rules::{Kind, Level, Setting};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
pub use setup::{Setup, manifests};

use crate::git::{Oid, Repo};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

pub const FILE: &str = "ralph-git.toml";
pub const SIZE_LIMIT: usize = 1 << 20;
const TOP_KEYS: [&str; 9] =
    ["plan", "dialect", "progress", "proof", "bookkeeping", "protect", "setup", "gate", "rules"];

/// What ralph-git checks before each commit.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[schemars(title = "ralph-git.toml")]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    /// The path of the plan. If you leave this out, ralph-git looks for the plan.
    #[serde(deserialize_with = "optional_path")]
    pub plan: Option<String>,
    /// Whose rules the plan is read by. If you leave this out, its place and its shape decide.
    pub dialect: Option<Dialect>,
    /// The path of the progress log. If you leave this out, ralph-git looks for the log.
    #[serde(deserialize_with = "optional_path")]
    pub progress: Option<String>,
    /// Whether a story needs a test that fails without its work. If you leave this out, it is off.
    pub proof: ProofMode,
    /// Files that are not code, besides the plan and the progress log. Changing them runs no gate.
    pub bookkeeping: Globs,
    /// Files that only a person may change, besides ralph-git.toml itself.
    pub protect: Globs,
    /// A command that installs dependencies in the checkout that `verify --replay` and `bisect`
    /// use.
    pub setup: Option<Setup>,
    /// The commands that must pass before code can be committed. They run in this order.
    #[serde(rename = "gate", deserialize_with = "gate::distinct")]
    pub gates: Vec<Gate>,
    /// Changes the level or the threshold of a rule from its default.
    pub rules: BTreeMap<Kind, Setting>,
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let source = std::str::from_utf8(bytes).map_err(|cause| {
            let line = bytes[..cause.valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::invalid(format!("{FILE}:{line}: the file is not UTF-8"))
                .hint("save it as UTF-8, then try again")
        })?;
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        toml::from_str(source).map_err(|cause| explain(source, &cause))
    }

    pub fn from_blob(repo: &Repo, blob: Oid) -> Result<Self> {
        // The working file nearly always matches the blob, so try it first. To open a pack, gix
        // goes through the pack's whole index, which would slow hooks down as the repository grows.
        if let Ok(Some(working)) = repo.working_file(FILE, SIZE_LIMIT)
            && repo.blob_id(&working) == Some(blob)
        {
            return Self::parse(&working);
        }
        let bytes = repo.blob_within(blob, SIZE_LIMIT as u64)?;
        Self::parse(&bytes.ok_or_else(|| files::too_large(FILE, SIZE_LIMIT))?)
    }

    pub fn from_working_tree(repo: &Repo) -> Result<Option<Self>> {
        repo.working_file(FILE, SIZE_LIMIT)?.map(|bytes| Self::parse(&bytes)).transpose()
    }

    pub fn gate(&self, name: &str) -> Option<&Gate> {
        self.gates.iter().find(|gate| gate.name == name)
    }

    /// Whether this is `earlier` with more gates or with `tests` on more of them, and no other
    /// difference.
    pub fn only_adds_gates_to(&self, earlier: &Self) -> bool {
        let mut kept = self.clone();
        kept.gates.retain_mut(|gate| {
            let known = earlier.gate(&gate.name);
            gate.tests.take_if(|_| known.is_some_and(|known| known.tests.is_none()));
            known.is_some()
        });
        kept == *earlier && self != earlier
    }

    /// Adds the gates of `later` whose names are new. An existing gate keeps its definition, and
    /// gains `tests` if that is all that has changed.
    pub fn adopt_new_gates(&mut self, later: &Self) {
        for gate in &later.gates {
            match self.gates.iter_mut().find(|known| known.name == gate.name) {
                None => self.gates.push(gate.clone()),
                Some(known) if *known == (Gate { tests: None, ..gate.clone() }) => {
                    known.tests.clone_from(&gate.tests);
                }
                Some(_) => {}
            }
        }
    }

    /// A rule's `after` setting, or `default` if it has none.
    pub fn threshold(&self, kind: Kind, default: usize) -> usize {
        self.rules.get(&kind).and_then(|setting| setting.after).map_or(default, usize::from)
    }
}

/// Turns a TOML error into a message that quotes the line and suggests a fix.
fn explain(source: &str, cause: &toml::de::Error) -> Error {
    let before = source.get(..cause.span().map_or(0, |span| span.start)).unwrap_or_default();
    let number = before.split('\n').count();
    let line = text::line(source.lines().nth(number - 1).unwrap_or_default(), 160);
    let message = text::line(cause.message(), 600);
    let fix = structure_fix(before, &line, &message)
        .or_else(|| nearest_key(&message).map(|key| format!("write `{key}` there")))
        .unwrap_or_else(|| format!("correct line {number} of {FILE}"));
    let fix = format!("{fix}, then try again");
    Error::invalid(format!("{FILE}:{number}: {message}\n  {number} | {line}")).hint(fix)
}

/// Suggests a fix for a known key that is in the wrong place or has the wrong brackets. `before` is
/// the text up to the error.
fn structure_fix(before: &str, line: &str, message: &str) -> Option<String> {
    let unknown = message.strip_prefix("unknown ").and_then(|rest| rest.split('`').nth(1));
    let first_table = before.lines().map(str::trim).find(|line| line.starts_with('['));
    if let (Some(key), Some(table)) = (unknown, first_table)
        && TOP_KEYS.contains(&key)
    {
        let table = text::line(table, 60);
        return Some(format!(
            "move `{key}` above the first table, `{table}`: keys below it belong to a table"
        ));
    }
    let code: String = line.split('#').next()?.split_whitespace().collect();
    let wants_list = message.ends_with("expected a sequence");
    match &*code {
        "[[rules]]" | "[[setup]]" => Some(format!("write `{}` there", &code[1..code.len() - 1])),
        _ if code == "[gate]" || (wants_list && code.starts_with("[gate.")) => {
            Some("write `[[gate]]` above each gate, and its `name` and `run` below".into())
        }
        _ if wants_list && code.starts_with("gate") => {
            Some("write a `[[gate]]` table instead, with a `name` and a `run`".into())
        }
        _ => wants_list.then(|| r#"write a list there, such as ["src/**"]"#.into()),
    }
}

/// The expected key that is closest to a mistyped key. serde's message quotes the unknown key
/// first, and then the keys that it expected.
fn nearest_key(message: &str) -> Option<&str> {
    let mut quoted = message.strip_prefix("unknown ")?.split('`').skip(1).step_by(2);
    let typed = quoted.next()?.to_lowercase();
    let (distance, key) =
        quoted.map(|key| (strsim::damerau_levenshtein(&typed, key), key)).min()?;
    (distance <= 2).then_some(key)
}

/// Normalises a path to git's form: relative to the top of the repository, with forward slashes.
pub fn repository_path(path: &str) -> Result<String, String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    if path.starts_with('/') || parts.is_empty() || parts.contains(&"..") || parts.contains(&".git")
    {
        return Err(format!(
            "'{path}' is not a path inside the repository, such as plans/prd.json"
        ));
    }
    Ok(parts.join("/"))
}

fn optional_path<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    repository_path(&String::deserialize(input)?).map(Some).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests;
