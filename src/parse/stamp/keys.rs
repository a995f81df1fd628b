//! The keys of a stamp's trailers.

pub const ITERATION: &str = "Ralph-Iteration";
pub const STORY: &str = "Ralph-Story";
pub const DONE: &str = "Ralph-Done";
pub const CLAIMED: &str = "Ralph-Claimed";
pub const PROGRESS: &str = "Ralph-Progress";
pub const GATES: &str = "Ralph-Gates";
pub const METRIC: &str = "Ralph-Metric";
pub const BEST_VALUE: &str = "Ralph-Mark";
pub const PROOF: &str = "Ralph-Proof";
pub const PROOF_TESTS: &str = "Ralph-Proof-Tests";
pub const PROOF_OLDER: &str = "Ralph-Proof-Older";
pub const PROOF_WAIVES: &str = "Ralph-Proof-Waives";
pub const PROOF_REASON: &str = "Ralph-Proof-Reason";
pub const REJECTED: &str = "Ralph-Rejected";
pub const AGENT: &str = "Ralph-Agent";
pub const CONTEXT: &str = "Ralph-Context";
pub const MODE: &str = "Ralph-Mode";
pub const OVERRIDE: &str = "Ralph-Override";
pub const REVERTS: &str = "Ralph-Reverts";
pub const ACTION: &str = "Ralph-Action";
pub const TREE: &str = "Ralph-Tree";

/// The keys that a new stamp replaces.
#[rustfmt::skip]
pub const ALL: &[&str] = &[
    ITERATION, STORY, DONE, CLAIMED, PROGRESS, GATES, METRIC, BEST_VALUE, PROOF, PROOF_TESTS,
    PROOF_OLDER, PROOF_WAIVES, PROOF_REASON, REJECTED, AGENT, CONTEXT, MODE, OVERRIDE, REVERTS,
    ACTION, TREE,
];

/// The keys that are true only of the tree that they were written for.
#[rustfmt::skip]
pub const CLAIMS: &[&str] = &[
    GATES, METRIC, BEST_VALUE, PROOF, PROOF_TESTS, PROOF_OLDER, PROOF_WAIVES, PROOF_REASON,
    TREE,
];
