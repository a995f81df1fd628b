//! What `verify` reports.

use std::fmt;

use serde::Serialize;

use crate::history::rules;
use crate::parse::config;

pub type Finding = rules::Finding<Kind>;

/// None of these can be configured, or the history being checked could switch them off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Unstamped,
    /// The stamp is for another tree.
    StaleStamp,
    /// The stamp is for this tree, and lacks a gate's pass.
    IncompleteStamp,
    Squashed,
    Override,
    Skip,
    Shallow,
    NoGates,
    /// A gate opts out of the replay.
    NotReplayed,
    /// A stamp says that a gate or check passed or that a story is proven, and it is not so.
    FalseClaim,
    /// A stamp gives a ratchet a better number than it has.
    FalseMetric,
    /// A gate fails where no stamp says that this very gate passed.
    GateFailed,
    /// The same for a done story's check.
    CheckFailed,
    SetupFailed,
    /// A stamp says that a gate or check passed, and its command cannot be started here.
    CannotRun,
    /// An unresolved error from a rule.
    #[serde(untagged)]
    Rule(config::Kind),
}

impl From<&rules::Finding> for Finding {
    fn from(finding: &rules::Finding) -> Self {
        let rules::Finding { kind, severity, commits, message, files, stories, advice, .. } =
            finding.clone();
        Self { files, stories, advice, ..Self::about(Kind::Rule(kind), severity, commits, message) }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
