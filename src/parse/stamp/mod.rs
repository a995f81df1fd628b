//! Stamps: the `Ralph-*` trailers of a commit message, and how to read and write them.

mod message;
mod proof;

use std::fmt;

pub use message::{Comments, Message, SCISSORS};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
pub use proof::{Proof, Proofs, StoryProof};
use serde::{Deserialize, Serialize};

use crate::git::Oid;
use crate::util::text;

const ITERATION: &str = "Ralph-Iteration";
const STORY: &str = "Ralph-Story";
const DONE: &str = "Ralph-Done";
const CLAIMED: &str = "Ralph-Claimed";
const PROGRESS: &str = "Ralph-Progress";
const GATES: &str = "Ralph-Gates";
const METRIC: &str = "Ralph-Metric";
const BEST_VALUE: &str = "Ralph-Mark";
const REJECTED: &str = "Ralph-Rejected";
const AGENT: &str = "Ralph-Agent";
const CONTEXT: &str = "Ralph-Context";
const MODE: &str = "Ralph-Mode";
const OVERRIDE: &str = "Ralph-Override";
const REVERTS: &str = "Ralph-Reverts";
const ACTION: &str = "Ralph-Action";
const TREE: &str = "Ralph-Tree";

/// The keys that a new stamp replaces.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    ITERATION, STORY, DONE, CLAIMED, PROGRESS, GATES, METRIC, BEST_VALUE, proof::PROOF, proof::TESTS,
    proof::OLDER, proof::WAIVES, proof::REASON, REJECTED, AGENT, CONTEXT, MODE, OVERRIDE, REVERTS,
    ACTION, TREE,
];

/// The keys that are true only of the tree that they were written for.
#[rustfmt::skip]
const CLAIMS: &[&str] = &[
    GATES, METRIC, BEST_VALUE, proof::PROOF, proof::TESTS, proof::OLDER, proof::WAIVES,
    proof::REASON, TREE,
];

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

/// Removes from `message` the claims of every stamp that was made for a different tree. A squashed
/// commit's message can contain several stamps.
pub fn without_stale_claims(message: &str, tree: Oid) -> String {
    let value = |line: &'_ str, key: &str| {
        Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned())
    };
    let paragraphs = message.split_inclusive("\n\n").flat_map(|paragraph| {
        let is_stale = paragraph
            .lines()
            .filter_map(|line| value(line, TREE))
            .any(|named| Oid::from_hex(named.as_bytes()).ok() != Some(tree));
        let is_claim = move |line: &str| CLAIMS.iter().any(|key| value(line, key).is_some());
        paragraph.split_inclusive('\n').filter(move |line| !(is_stale && is_claim(line)))
    });
    paragraphs.collect()
}

impl Stamp {
    /// Reads the stamp in a commit message. A message without a stamp gives the default value.
    pub fn read(message: &str) -> Self {
        Self::from_trailers(Message::parse(message, &Comments::default()).trailers())
    }

    /// Reads every stamp in a message as one, wherever it stands. A squash quotes the stamps of the
    /// commits that it replaces. Only the lists of stories mean anything in the result.
    pub fn read_quoted(message: &str) -> Self {
        Self::from_trailers(message.lines().filter_map(|line| line.trim_start().split_once(':')))
    }

    fn from_trailers<'a>(trailers: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut stamp = Self::default();
        for (key, value) in trailers {
            if let Some(key) = KEYS.iter().find(|known| known.eq_ignore_ascii_case(key)) {
                stamp.set(key, value);
            }
        }
        stamp
    }

    fn set(&mut self, key: &str, value: &str) {
        let words = || value.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let pairs = || words().filter_map(|word| word.rsplit_once('='));
        let numbers = || {
            let parsed =
                pairs().filter_map(|(name, number)| Some((decode(name), number.parse().ok()?)));
            parsed.filter(|(_, number): &(String, f64)| number.is_finite()).collect()
        };
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        match key {
            ITERATION => self.iteration = value.parse().ok(),
            STORY => self.stories.extend(words().map(decode)),
            DONE => self.done.extend(words().map(decode)),
            CLAIMED => self.claimed.extend(words().map(decode)),
            PROGRESS => {
                let halves = value.split_once('/');
                self.progress =
                    halves.and_then(|(done, all)| done.parse().ok().zip(all.parse().ok()));
            }
            GATES => {
                let results = pairs().map(|(name, word)| (decode(name), Outcome::from_word(word)));
                self.results = Some(Results(results.collect()));
            }
            METRIC => self.metrics = numbers(),
            BEST_VALUE => self.best_values = numbers(),
            REJECTED => self.rejected = value.parse().unwrap_or(0),
            AGENT => self.agent = text(),
            CONTEXT => self.context = text(),
            MODE => self.mode = Mode::from_word(value),
            OVERRIDE => self.overridden = text(),
            REVERTS => {
                self.reverts.extend(words().filter_map(|id| Oid::from_hex(id.as_bytes()).ok()))
            }
            ACTION => self.action = serde_json::from_value(value.into()).ok(),
            TREE => self.tree = text(),
            _ => self.proofs.set(key, value),
        }
    }

    /// The trailers, one per line.
    pub fn lines(&self) -> Vec<String> {
        let list = |items: Vec<String>| Some(items.join(" ")).filter(|list| !list.is_empty());
        let names = |names: &[String]| list(names.iter().map(|name| encode(name)).collect());
        let numbers = |pairs: &[(String, f64)]| {
            list(pairs.iter().map(|(name, number)| format!("{}={number}", encode(name))).collect())
        };
        let results = [
            (ITERATION, self.iteration.map(|number| number.to_string())),
            (STORY, names(&self.stories)),
            (DONE, names(&self.done)),
            (CLAIMED, names(&self.claimed)),
            (PROGRESS, self.progress.map(|(done, all)| format!("{done}/{all}"))),
            (GATES, self.results.as_ref().map(Results::to_string)),
            (METRIC, numbers(&self.metrics)),
            (BEST_VALUE, numbers(&self.best_values)),
        ];
        let labels = [
            (REJECTED, (self.rejected > 0).then(|| self.rejected.to_string())),
            (AGENT, self.agent.clone()),
            (CONTEXT, self.context.clone()),
            (MODE, self.mode.map(|mode| mode.to_string())),
            (OVERRIDE, self.overridden.as_ref().map(|why| text::line(why, 500))),
            (REVERTS, list(self.reverts.iter().map(Oid::to_string).collect())),
            (ACTION, self.action.map(|action| action.to_string())),
            (TREE, self.tree.clone()),
        ];
        let values = results.into_iter().chain(self.proofs.trailers()).chain(labels);
        values.filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect()
    }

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

#[cfg(test)]
mod tests;
