//! What became of each finding.

use rustc_hash::FxHashSet;

use crate::git::{Oid, Repo};
use crate::history::rules::Finding;
use crate::history::walk::{CommitSummary, History};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;

/// A finding, and what became of it.
pub struct AuditFinding {
    pub finding: Finding,
    pub resolution: Resolution,
    /// The finding is unresolved, and later commits have changed its files again.
    pub has_later_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// An error that halts the loop.
    Unresolved,
    /// A warning or a note whose change has not been undone, as far as history shows.
    Remains,
    /// A person accepted the change with a later baseline.
    Accepted,
    /// The change was reverted, or the story concerned has left the plan.
    Undone,
}

/// Says how each finding stands at `summary`, and leaves out those within the `excluded` commits.
/// `accepted` are the baseline and its ancestors.
pub fn resolve(
    history: &History,
    summary: &CommitSummary,
    all: Vec<Finding>,
    excluded: &FxHashSet<Oid>,
    accepted: &FxHashSet<Oid>,
) -> Result<Vec<AuditFinding>> {
    let (mut findings, tip_tree) = (Vec::new(), history.repo.tree_of(summary.state.commit)?);
    for mut finding in all {
        let is_unresolved = summary.unresolved().any(|error| error.is_same_as(&finding));
        // What people did before the loop began is not the loop's doing.
        if finding.precedes_loop && summary.rule_state.has_loop() && !is_unresolved {
            finding.severity = Level::Note;
        }
        let is_within = |commits: &FxHashSet<Oid>| {
            finding.commits.iter().all(|commit| commits.contains(commit))
        };
        let resolution = if is_within(excluded) {
            continue;
        } else if finding.severity == Level::Error && is_unresolved {
            Resolution::Unresolved
        } else if finding.resolved_when.is_met(
            &history.timeline,
            &summary.state,
            &finding.commits,
        )? {
            Resolution::Undone
        } else if is_within(accepted) {
            Resolution::Accepted
        } else if finding.severity == Level::Error {
            // An error ends only by being accepted or undone, so this error was undone and its
            // files have been changed again since.
            Resolution::Undone
        } else {
            Resolution::Remains
        };
        // Tests that run again were only away, as while a file was moved or rewritten.
        if (finding.kind, finding.severity, resolution)
            == (Kind::TestsDeleted, Level::Warning, Resolution::Undone)
        {
            finding.severity = Level::Note;
        }
        let has_later_changes =
            !resolution.is_resolved() && has_later_changes(history.repo, &finding, tip_tree)?;
        findings.push(AuditFinding { finding, resolution, has_later_changes });
    }
    Ok(findings)
}

impl Resolution {
    /// Whether the finding needs no more attention.
    pub fn is_resolved(self) -> bool {
        matches!(self, Self::Accepted | Self::Undone)
    }
}

/// Whether any of the finding's files has changed between its last commit and the tip.
fn has_later_changes(repo: &Repo, finding: &Finding, tip_tree: Oid) -> Result<bool> {
    let tree = repo.tree_of(finding.commits.last().copied())?;
    for path in &finding.files {
        if repo.entry(tree, path)? != repo.entry(tip_tree, path)? {
            return Ok(true);
        }
    }
    Ok(false)
}
