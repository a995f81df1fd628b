//! The audit of a range of commits: which stories were finished, what the rules found, and whether
//! each finding was resolved.

mod check;
mod details;
mod excerpt;
mod notes;
mod story;

use std::cmp::Reverse;
use std::sync::Arc;

pub use check::{Author, CheckOrigin, Script};
pub use details::{FileChange, StoryDetails};
pub use excerpt::Excerpt;
use rustc_hash::{FxHashMap, FxHashSet};
pub use story::StoryReport;

use crate::git::{Oid, Repo};
use crate::history::rules::Finding;
use crate::history::state::{State, TrackedPlan};
use crate::history::status::Status;
use crate::history::walk::{CommitLog, Entry, History, IterationCommits};
use crate::parse::config::Level;
use crate::parse::plan::Flag;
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

        let (mut findings, tip_tree) = (Vec::new(), history.repo.tree_of(tip)?);
        for mut finding in std::mem::take(&mut commit_log.findings) {
            let is_unresolved = summary.unresolved().any(|error| error.is_same_as(&finding));
            // What people did before the loop began is not the loop's doing.
            if finding.precedes_loop && summary.rule_state.has_loop() && !is_unresolved {
                finding.severity = Level::Note;
            }
            let is_within = |commits: &FxHashSet<Oid>| {
                finding.commits.iter().all(|commit| commits.contains(commit))
            };
            let resolution = if is_within(&excluded) {
                continue;
            } else if finding.severity == Level::Error && is_unresolved {
                Resolution::Unresolved
            } else if finding.resolved_when.is_met(
                &history.timeline,
                &summary.state,
                &finding.commits,
            )? {
                Resolution::Undone
            } else if is_within(&accepted) {
                Resolution::Accepted
            } else if finding.severity == Level::Error {
                // An error ends only by being accepted or undone, so this error was undone and its
                // files have been changed again since.
                Resolution::Undone
            } else {
                Resolution::Remains
            };
            let has_later_changes =
                !resolution.is_resolved() && has_later_changes(history.repo, &finding, tip_tree)?;
            findings.push(AuditFinding { finding, resolution, has_later_changes });
        }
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

    /// The stories that were marked done after the base and not reopened, in the order in which
    /// they were finished. This includes the stories of earlier sprints.
    pub fn finished(&self) -> Vec<StoryReport<'_>> {
        let mut live: FxHashMap<_, _> = self
            .state()
            .plans
            .values()
            .flat_map(|tracked| self.story_reports(tracked))
            .map(|report| (report.record.key, report))
            .collect();
        let mut finished_stories: Vec<_> = self
            .commit_log
            .finished_stories
            .values()
            .filter(|finished| self.covers(finished.flip))
            .collect();
        finished_stories.sort_by_key(|finished| finished.order);
        let reports = finished_stories.into_iter().map(|finished| {
            let (story, record) = (&finished.story, &*finished.record);
            live.remove(&record.key).unwrap_or_else(|| StoryReport {
                story,
                record,
                plan: &finished.plan,
                state: None,
                work: finished.work.clone(),
                proof: record.stamped_proof(story),
            })
        });
        reports.filter(|report| report.record.flip.is_some_and(|flip| self.covers(flip))).collect()
    }

    /// The rest of the current plan: stories that are not done, and stories that were added after
    /// the base with their flag already set.
    pub fn other_stories(&self) -> Vec<StoryReport<'_>> {
        let Some(tracked) = self.plan() else { return Vec::new() };
        let stories = self.story_reports(tracked).zip(tracked.stories());
        stories
            .filter(|(_, (story, record))| {
                story.flag != Flag::Done || (record.flip.is_none() && self.covers(record.added_in))
            })
            .map(|(report, _)| report)
            .collect()
    }

    fn story_reports<'a>(
        &'a self,
        tracked: &'a TrackedPlan,
    ) -> impl Iterator<Item = StoryReport<'a>> {
        tracked.stories().map(|(story, record)| StoryReport {
            story,
            record,
            plan: &tracked.path,
            state: Some(self.state().story_state(story, record)),
            work: self.state().work(record).collect(),
            proof: record.stamped_proof(story),
        })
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
