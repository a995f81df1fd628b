//! Stamps: the `Ralph-*` trailers of a commit message, and how to read and write them.

pub mod keys;
mod message;
mod proof;
#[cfg(test)]
mod tests;
mod trailers;

use std::fmt;

pub use message::{Comments, Message, SCISSORS};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
pub use proof::{Proof, Proofs, StoryProof};
use serde::{Deserialize, Serialize};
pub use trailers::without_stale_claims;

use crate::git::Oid;

/// The characters that could split or fake a list item. Non-ASCII characters are encoded too.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'=').add(b',');

/// The `Ralph-*` trailers of one commit. The results, metrics, best values and proofs are *claims*
/// about the commit's tree. The other fields, apart from `tree`, are labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamp {
    pub iteration: Option<u32>,
    /// The ids of the stories that the commit works on.
    pub stories: Vec<String>,
    /// The ids of the stories that the commit marks done.
    pub done: Vec<String>,
    /// Those of `done` that have neither a check nor work of their own.
    pub claimed: Vec<String>,
    /// The number of stories that are done, and the total.
    pub progress: Option<(usize, usize)>,
    /// `None` if the trailer is absent, and empty if it says `none`.
    pub results: Option<Results>,
    /// The value that each ratchet measured on this commit.
    pub metrics: Vec<(String, f64)>,
    /// Best values of ratchets that had to be measured on the parent, because no earlier stamp
    /// records them.
    pub best_values: Vec<(String, f64)>,
    pub proofs: Proofs,
    /// How many attempts were refused before this commit.
    pub rejected: usize,
    pub agent: Option<String>,
    /// A short hash that identifies the agent's session.
    pub context: Option<String>,
    pub mode: Option<Mode>,
    /// Why a person overrode the rules.
    pub overridden: Option<String>,
    pub reverts: Vec<Oid>,
    /// The ralph-git command that made the commit.
    pub action: Option<Action>,
    /// The id of the tree that the claims are about. It is kept as text, so that a mangled id is
    /// not mistaken for a missing trailer.
    pub tree: Option<String>,
}

/// How each gate and check ended, in the order they ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results(pub Vec<(String, Outcome)>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Pass,
    /// Passed on a retry.
    Flaky,
    Skip,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A person is working with the agent.
    Attended,
    /// The loop is planning, not building.
    Plan,
}

/// A ralph-git command that makes commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Sync,
    Archive,
    Revert,
    Undo,
    Run,
    Prove,
}

/// The name of a story's check in [`Results`].
pub fn check_name(story_id: &str) -> String {
    format!("check:{story_id}")
}

/// The name in [`Results`] of a gate with `on = "done"`, as it ran for one story.
pub fn done_gate_name(gate: &str, story_id: &str) -> String {
    format!("{gate}:{story_id}")
}

/// Looks up a ratchet's value in a stamp's metrics.
pub fn value_in(metrics: &[(String, f64)], gate: &str) -> Option<f64> {
    metrics.iter().find(|metric| metric.0 == gate).map(|metric| metric.1)
}

impl Stamp {
    /// Whether the stamp was made for `tree`.
    pub fn is_for(&self, tree: Oid) -> bool {
        self.tree.as_ref().is_some_and(|named| Oid::from_hex(named.as_bytes()).ok() == Some(tree))
    }

    /// Whether this stamp was copied from a commit with a different tree, which makes it invalid.
    pub fn is_stale(&self, tree: Oid) -> bool {
        self.tree.is_some() && !self.is_for(tree)
    }

    /// Keeps only the labels, which stay true when the tree changes.
    #[must_use]
    pub fn without_claims(self) -> Self {
        let (results, metrics, best_values, proofs, tree) = Default::default();
        Self { results, metrics, best_values, proofs, tree, ..self }
    }

    /// Whether an unattended agent made the commit.
    pub fn in_loop(&self) -> bool {
        (self.agent.is_some() || self.context.is_some()) && self.mode != Some(Mode::Attended)
    }

    /// Whether a loop is known to have made the commit. One that is only judged as a loop's has an
    /// empty context.
    pub fn is_by_agent(&self) -> bool {
        self.in_loop() && (self.agent.is_some() || self.context.as_deref() != Some(""))
    }
}

impl Results {
    /// Whether `name` is listed, and passed every time that it is listed.
    pub fn passed(&self, name: &str) -> bool {
        let mut outcomes = self.0.iter().filter(|result| result.0 == name).peekable();
        outcomes.peek().is_some() && outcomes.all(|result| result.1.is_pass())
    }
}

impl Outcome {
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Pass | Self::Flaky)
    }

    /// A word that this version does not know counts as a failure.
    fn from_word(word: &str) -> Self {
        match word {
            "pass" => Self::Pass,
            "flaky" => Self::Flaky,
            "skip" => Self::Skip,
            _ => Self::Fail,
        }
    }
}

impl Mode {
    pub fn from_word(word: &str) -> Option<Self> {
        match word {
            "attended" => Some(Self::Attended),
            "plan" => Some(Self::Plan),
            _ => None,
        }
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> =
            self.0.iter().map(|(name, word)| format!("{}={word}", encode(name))).collect();
        f.write_str(&if words.is_empty() { "none".into() } else { words.join(" ") })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

fn encode(item: &str) -> String {
    utf8_percent_encode(item, ESCAPED).to_string()
}

fn decode(item: &str) -> String {
    percent_decode_str(item).decode_utf8_lossy().into_owned()
}
