//! What came of trying to prove a story, and the trailers that record it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{decode, encode, keys};
use crate::util::text;

/// How many of the tests that prove a story are named in its stamp.
const TESTS_STAMPED: usize = 3;
const OLDER_STAMPED: usize = 8;
const LONGEST_REASON: usize = 400;

/// In the order in which a tally lists them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// A test, or the story's check, passes with the work and fails without it.
    Proven,
    /// No test came with the work, and no older test fails without it.
    Untested,
    /// The tests that came with the work pass without it too.
    Weak,
    /// The work changes only documents and tests.
    NoCode,
    /// The proof could not be tried.
    #[default]
    Unknown,
    /// The plan gives a reason why the story has no proof.
    Waived,
    /// An older test that the work breaks was edited, removed or kept from running.
    Loosened,
    /// The story's own tests fail.
    Failing,
}

/// One story's proof, with the evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoryProof {
    /// What the tests showed, whether or not the story is waived.
    pub result: Proof,
    /// Why the story needs no proof. A stamp says only that it is waived, and the plan says why.
    pub waiver: Option<String>,
    /// The ids of the tests that prove the story, or else of those that the reason is about.
    pub tests: Vec<String>,
    /// The ids of the older tests that were loosened, if that is the result, or else updated.
    #[serde(default)]
    pub older: Vec<String>,
    /// One line. Empty if there is nothing to add.
    pub reason: String,
}

/// The proofs in one stamp, by story id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proofs(pub BTreeMap<String, StoryProof>);

impl Proof {
    /// Whether `proof = "require"` refuses a story with this result.
    pub fn is_refused(self) -> bool {
        matches!(self, Self::Untested | Self::Weak | Self::Loosened | Self::Failing)
    }

    /// A word that this version does not know proves nothing.
    fn from_word(word: &str) -> Self {
        serde_json::from_value(word.into()).unwrap_or_default()
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl StoryProof {
    pub fn new(result: Proof, reason: impl Into<String>) -> Self {
        Self { result, reason: reason.into(), ..Self::default() }
    }

    /// The result, unless it is waived.
    pub fn proof(&self) -> Proof {
        if self.waiver.is_some() { Proof::Waived } else { self.result }
    }
}

/// "weak: tests/a.py::test_a passes without the work too".
impl fmt::Display for StoryProof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.reason.is_empty() { "" } else { ": " };
        let found = format!("{}{colon}{}", self.result, self.reason);
        match &self.waiver {
            Some(why) => write!(f, "waived: {why} (otherwise {found})"),
            None => f.write_str(&found),
        }
    }
}

impl Proofs {
    /// Reads one trailer. Only `Ralph-Proof` adds a story, and it comes first.
    pub(super) fn set(&mut self, key: &str, value: &str) {
        if key == keys::PROOF_REASON {
            let Some((ids, reason)) = value.split_once('=') else { return };
            for id in ids.split(',') {
                self.0.entry(decode(id)).and_modify(|proof| proof.reason = reason.to_owned());
            }
            return;
        }
        for (id, word) in value.split([' ', '\t', ',']).filter_map(|pair| pair.split_once('=')) {
            match (key, self.0.get_mut(&decode(id))) {
                (keys::PROOF, _) => {
                    let is_waived = Proof::from_word(word) == Proof::Waived;
                    let result = if is_waived { Proof::Unknown } else { Proof::from_word(word) };
                    let proof = StoryProof {
                        result,
                        waiver: is_waived.then(String::new),
                        ..StoryProof::default()
                    };
                    self.0.insert(decode(id), proof);
                }
                (keys::PROOF_WAIVES, Some(proof)) if proof.waiver.is_some() => {
                    proof.result = Proof::from_word(word)
                }
                (keys::PROOF_TESTS, Some(proof)) => proof.tests.push(decode(word)),
                (keys::PROOF_OLDER, Some(proof)) => proof.older.push(decode(word)),
                _ => {}
            }
        }
    }

    /// Each trailer's key and value. Stories with the same reason share a line.
    pub(super) fn trailers(&self) -> Vec<(&'static str, Option<String>)> {
        let pairs = |values: &dyn Fn(&StoryProof) -> Vec<String>| {
            let pairs = self.0.iter().flat_map(|(id, proof)| {
                values(proof).into_iter().map(|value| format!("{}={}", encode(id), encode(&value)))
            });
            Some(pairs.collect::<Vec<_>>().join(" ")).filter(|list| !list.is_empty())
        };
        let proving_tests = |proof: &StoryProof| {
            let most = if proof.result == Proof::Proven { TESTS_STAMPED } else { 0 };
            proof.tests.iter().take(most).cloned().collect()
        };
        let mut trailers = vec![
            (keys::PROOF, pairs(&|proof| vec![proof.proof().to_string()])),
            (keys::PROOF_TESTS, pairs(&proving_tests)),
            (
                keys::PROOF_OLDER,
                pairs(&|it| it.older.iter().take(OLDER_STAMPED).cloned().collect()),
            ),
            (
                keys::PROOF_WAIVES,
                pairs(&|it| it.waiver.iter().map(|_| it.result.to_string()).collect()),
            ),
        ];
        let mut reasons: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (id, proof) in self.0.iter().filter(|(_, proof)| !proof.reason.is_empty()) {
            reasons.entry(text::line(&proof.reason, LONGEST_REASON)).or_default().push(encode(id));
        }
        let line = |(reason, ids): (_, Vec<_>)| {
            (keys::PROOF_REASON, Some(format!("{}={reason}", ids.join(","))))
        };
        trailers.extend(reasons.into_iter().map(line));
        trailers
    }
}
