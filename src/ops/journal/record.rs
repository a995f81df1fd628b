//! One record of the journal, as it is stored. Its JSON is a released format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::git::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// A commit was refused. The tree is the one that was refused.
    Refusal,
    /// Files were about to be changed. The tree has them as they were before.
    Snapshot,
    /// An agent ran, whether or not it committed.
    Iteration,
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub(super) format: u32,
    /// Counts up from 1, and does not change when the chain is trimmed.
    pub number: u64,
    /// The length of the chain, including this record but not those that outlived a trim.
    pub(super) length: u32,
    pub event: Event,
    /// In seconds since 1970.
    pub time: i64,
    /// HEAD at the time.
    pub head: Option<String>,
    pub summary: String,
    pub detail: String,
    /// Files to restore even if they are the same as in `head`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Whether ralph-git changed `paths` in the working tree, so that `undo` puts them back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undoable: bool,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(flatten)]
    pub labels: Labels,
    /// How many commits had been refused on that HEAD.
    pub(super) refusals: usize,
}

/// What a record says about the attempts at a story.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    /// The `Ralph-Context` that a refused commit would have had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The refused commit was not a loop's, so it is no attempt at a story.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_by_person: bool,
    /// The subject of a refused commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The ids of the stories whose own check or proof was refused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stories: Vec<String>,
    /// `run` held back work that the hooks had just refused, which counts as one refusal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
    /// The new count of each story whose count changes with this record.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempts>,
    /// After an iteration of `run`, the uncommitted files that are a person's. `None` if unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub personal: Option<Vec<String>>,
    /// The tree has the work of a story that was set aside. Such a record is never trimmed away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_set_aside: bool,
}

/// The failed attempts at one story.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    pub id: String,
    /// Tells the story from one with the same id in another sprint.
    pub title: String,
    pub failures: u32,
    /// A line for each of the latest failures, oldest first.
    pub tried: Vec<String>,
    /// The record with the work from before the story was last set aside.
    pub set_aside: Option<u64>,
}

/// The cost and tokens that an agent reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// In US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|sum, cost| sum + cost);
        self.tokens = self.tokens.into_iter().chain(more.tokens).reduce(u64::saturating_add);
    }
}

impl Record {
    /// Whether the record was written while `head` was HEAD.
    pub fn is_on(&self, head: Option<Oid>) -> bool {
        self.head == head.map(|head| head.to_string())
    }
}
