//! The audit of a range of commits: which stories were finished, what the rules found, and whether
//! each finding was resolved.

mod check;
mod details;
mod excerpt;
mod findings;
mod notes;
mod story;

use std::cmp::Reverse;
use std::sync::Arc;

pub use check::{Author, CheckOrigin, Script};
pub use details::{FileChange, StoryDetails};
pub use excerpt::Excerpt;
pub use findings::{AuditFinding, Resolution};
use rustc_hash::{FxHashMap, FxHashSet};
pub use story::StoryReport;

use crate::git::Oid;
use crate::history::rules::Finding;
use crate::history::state::{State, TrackedPlan};
use crate::history::status::Status;
use crate::history::walk::{CommitLog, Entry, History, IterationCommits};
use crate::parse::config::Level;
use crate::util::error::{Exit, Result};

pub struct Audit {
    /// The whole history, including the commits before the base.
    commit_log: CommitLog,
    positions: FxHashMap<Oid, usize>,
    /// An error if the plan or the configuration has never parsed.
    pub status: Result<Status>,
    pub last_green: Option<Oid>,
    pub base: Option<Oid>,
    /// The base and its ancestors, which the audit leaves out.
    excluded: FxHashSet<Oid>,
    /// The findings after the base, oldest first.
    pub findings: Vec<AuditFinding>,
    pub is_shallow: bool,
}

impl Audit {
    /// Audits `base..tip`. See [`Status::new`] for `at_head`.
    pub fn new(
        history: &History,
        tip: Option<Oid>,
        base: Option<Oid>,
        at_head: bool,
    ) -> Result<Self> {
        let mut commit_log = history.commit_log(tip)?;
        let summary = Arc::clone(&commit_log.summary);
        let ancestry = |commit: Option<Oid>| {
            commit.map_or_else(|| Ok(FxHashSet::default()), |commit| history.repo.ancestry(commit))
        };
        let excluded = ancestry(base)?;
        let accepted = ancestry(summary.state.baseline().map(|baseline| baseline.commit))?;
        let findings = std::mem::take(&mut commit_log.findings);
        let findings = findings::resolve(history, &summary, findings, &excluded, &accepted)?;
        Ok(Self {
            positions: commit_log.entries.iter().map(|entry| entry.commit).zip(0..).collect(),
            commit_log,
            last_green: history.last_green(&summary)?,
            status: Status::new(history, summary, at_head),
            base,
            excluded,
            findings,
            is_shallow: !history.repo.shallow_boundary().is_empty(),
        })
    }

    pub fn exit(&self) -> Exit {
        if self.count(Level::Error) > 0 { Exit::Refused } else { Exit::Fine }
    }

    /// The state at the tip.
    pub fn state(&self) -> &State {
        &self.commit_log.summary.state
    }

    /// The plan that the loop works on now.
    pub fn plan(&self) -> Option<&TrackedPlan> {
        self.status.as_ref().ok()?.plan.as_deref()
    }

    /// Whether `commit`, which must be in the history, comes after the base.
    pub fn covers(&self, commit: Oid) -> bool {
        !self.excluded.contains(&commit)
    }

    /// The commits after the base, parents before children.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.commit_log.entries.iter().filter(|entry| self.covers(entry.commit))
    }

    /// Looks up any commit up to the tip, even a commit before the base.
    pub fn entry(&self, commit: Oid) -> Option<&Entry> {
        self.commit_log.entries.get(self.position(commit)?)
    }

    /// A commit's place in the history. Its ancestors have lower places.
    pub fn position(&self, commit: Oid) -> Option<usize> {
        self.positions.get(&commit).copied()
    }

    /// The iterations after the base, oldest first.
    pub fn iterations(&self) -> Vec<IterationCommits<'_>> {
        self.commit_log.iterations_without(&self.excluded)
    }

    pub fn count(&self, severity: Level) -> usize {
        self.findings.iter().filter(|it| it.finding.severity == severity).count()
    }

    /// The findings, most important first: unresolved errors, other errors, warnings, notes. Ties
    /// go to the unresolved finding, then to the finding with more commits, then to the newest.
    pub fn ranked(&self) -> Vec<&AuditFinding> {
        let mut ranked: Vec<_> = self.findings.iter().rev().collect();
        ranked.sort_by_key(|AuditFinding { finding, resolution, .. }| {
            Reverse((finding.severity, !resolution.is_resolved(), finding.commits.len()))
        });
        ranked
    }

    /// Counts the unresolved errors from before the base. They halt the loop, although the audit
    /// does not list them.
    pub fn unresolved_earlier(&self) -> usize {
        let is_earlier = |error: &&Finding| !error.commits.iter().any(|&id| self.covers(id));
        self.commit_log.summary.unresolved().filter(is_earlier).count()
    }
}
