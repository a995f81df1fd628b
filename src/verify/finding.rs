//! What `verify` reports.

use std::fmt;

use serde::Serialize;

use crate::git::Oid;
use crate::history::rules;
use crate::parse::config;
use crate::parse::config::Level;

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Level,
    /// Oldest first.
    pub commits: Vec<Oid>,
    pub message: String,
    /// A command, and the lines of its output that matter.
    pub output: Option<String>,
    pub hints: Vec<String>,
}

/// Unlike a rule, none of these can be configured: what is checked must not set its own test.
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
    /// A stamp says that a gate or check passed, and it fails.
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
    /// An error of the rules that still holds.
    #[serde(untagged)]
    Rule(config::Kind),
}

impl Finding {
    pub fn new(kind: Kind, severity: Level, commits: Vec<Oid>, message: String) -> Self {
        Self { kind, severity, commits, message, output: None, hints: Vec::new() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl From<&rules::Finding> for Finding {
    fn from(finding: &rules::Finding) -> Self {
        let rules::Finding { kind, severity, commits, message, advice, .. } = finding.clone();
        Self::new(Kind::Rule(kind), severity, commits, message).hint(advice)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
