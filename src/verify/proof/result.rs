//! What came of one attempt at a proof.

use serde::{Deserialize, Serialize};

use crate::parse::stamp::{Proof, StoryProof};
use crate::util::text;
use crate::verify::gate::cache::Cached;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProofResult {
    pub proof: StoryProof,
    /// The failed tests and their assertions, for a refusal.
    pub detail: String,
    /// Whether the result could differ on a machine that is better set up.
    pub may_change: bool,
    /// The programs and packages that were not installed.
    pub missing: Vec<String>,
    /// The files of the older tests that were loosened.
    pub loosened_files: Vec<String>,
}

impl Cached for ProofResult {
    const FOLDER: &str = "receipts/proofs";
    const LIMIT: usize = 4096;
}

impl ProofResult {
    pub(super) fn new(result: Proof, reason: impl Into<String>) -> Self {
        Self { proof: StoryProof::new(result, reason), ..Self::default() }
    }

    /// Names the tests that the result is about.
    pub(super) fn about(mut self, tests: Vec<String>) -> Self {
        self.proof.tests = tests;
        self
    }

    /// Adds to the reason.
    pub(super) fn remark(&mut self, remark: &str) {
        let reason = &mut self.proof.reason;
        reason.extend([if reason.is_empty() { "" } else { "; " }, remark]);
    }
}

/// A few tests' ids, for a reason.
pub fn some_of(tests: impl IntoIterator<Item: AsRef<str>>) -> String {
    // A long id begins with its file and ends with its own title, and its suites can go.
    let shorten = |id: &str| match id.char_indices().nth_back(70) {
        Some((end, _)) if id.len() > 120 => {
            text::line(&id[..end], 49) + &text::line(&id[end..], 71)
        }
        _ => text::line(id, 120),
    };
    text::list(tests.into_iter().map(|id| shorten(id.as_ref())), 2)
}
