//! The ways in which the plan, the log and the stamps can be out of sync. `sync` repairs them.

use std::fmt;

use crate::git::{self, Oid, Repo};
use crate::history::state::TrackedPlan;
use crate::history::walk::{CommitSummary, History};
use crate::parse::plan::{Files, Flag, PlanError};
use crate::parse::{plan, progress};
use crate::util::error::Result;
use crate::util::text;

/// One thing that is out of sync.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    /// Work from this commit on has no valid stamp after it.
    Unstamped { since: Oid },
    /// The story is done, but the log has no entry for it.
    Unlogged { plan: String, index: usize, id: String },
    /// The story's flag is set, and all of its work is undone.
    Undone { plan: String, index: usize, id: String },
    /// The story was marked done without the hooks, so its proof was never tried.
    ProofDue { id: String },
    /// The story was marked done without the hooks, so a gate with `on = "done"` never ran for it.
    GateDue { id: String, gate: String },
    /// Flags differ between the working tree and the last commit.
    UncommittedFlags { ids: Vec<String> },
    /// The working tree's log has lines that the last commit's lacks.
    UncommittedLog { path: String },
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unstamped { since } => {
                write!(f, "no valid stamp covers the work from {} on", git::short(*since))
            }
            Self::Unlogged { id, .. } => {
                write!(f, "story {id} is done, but the log has no entry for it")
            }
            Self::Undone { id, .. } => {
                write!(f, "story {id} is marked done, but all of its work was undone")
            }
            Self::ProofDue { id } => write!(f, "story {id} is done, but no stamp gives its proof"),
            Self::GateDue { id, gate } => {
                write!(f, "story {id} is done, but no stamp says that it passed gate `{gate}`")
            }
            Self::UncommittedFlags { ids } => {
                write!(f, "flags are changed but not committed: {}", text::list(ids, 8))
            }
            Self::UncommittedLog { path } => write!(f, "{path} has lines that are not committed"),
        }
    }
}

/// Finds what is out of sync in the commits, without looking at the working tree.
pub fn in_history(history: &History, summary: &CommitSummary) -> Result<Vec<Drift>> {
    let state = &summary.state;
    let mut drift = Vec::new();
    if state.baseline().is_none() {
        return Ok(drift);
    }
    if state.active_gates(&*history.timeline.effective_config(state)?).next().is_some() {
        drift.extend(state.gate_status.unstamped_since.map(|since| Drift::Unstamped { since }));
    }
    for tracked in state.gated_plans().into_iter().filter(|tracked| tracked.broken.is_none()) {
        for (index, (story, record)) in
            tracked.stories().enumerate().filter(|(_, (story, _))| story.flag == Flag::Done)
        {
            let (plan, id) = (tracked.path.clone(), story.id.clone());
            if summary.rule_state.is_wholly_undone(record.key) {
                drift.push(Drift::Undone { plan, index, id });
            } else if record.entry_due {
                drift.push(Drift::Unlogged { plan, index, id });
            }
            drift.extend(record.proof.is_due.then(|| Drift::ProofDue { id: story.id.clone() }));
            let due = |gate: &str| Drift::GateDue { id: story.id.clone(), gate: gate.into() };
            drift.extend(record.due_gates().map(due));
        }
    }
    Ok(drift)
}

/// A story's flag as the working tree has it.
#[derive(Clone, Debug)]
pub struct FlagChange {
    /// The story's index in the committed plan.
    pub index: usize,
    pub flag: Flag,
    /// Why the story is blocked, if it is.
    pub why: Option<String>,
}

/// How the plan in the working tree differs from the committed one.
#[derive(Default)]
pub struct WorkingPlan {
    pub flags: Vec<FlagChange>,
    /// The new waivers, each with its story's index in the committed plan.
    pub waivers: Vec<(usize, String)>,
    /// The ids of the newly cancelled stories. Cancelling cuts the plan, so `sync` leaves that for
    /// its author to commit.
    pub cancelled: Vec<String>,
    /// The ids of the unfinished stories that no commit has.
    pub added: Vec<String>,
    /// Why the working tree's plan does not parse.
    pub fault: Option<PlanError>,
    /// The list that the plan's tool has switched to, if no commit says so.
    pub other_tag: Option<String>,
}

/// Compares the plan in the working tree with its committed version.
pub fn working_plan(repo: &Repo, tracked: &TrackedPlan) -> WorkingPlan {
    let mut found = WorkingPlan::default();
    let version = &tracked.version;
    let is_unedited = || {
        let bytes = repo.working_file(&tracked.path, plan::SIZE_LIMIT).ok().flatten();
        bytes.is_none_or(|bytes| repo.blob_id(&bytes) == Some(version.id))
    };
    if tracked.broken.is_some() || (version.is_self_contained() && is_unedited()) {
        return found;
    }
    match Files::working(repo).load(&version.source).ok().flatten() {
        None => {}
        Some(Err(fault)) => found.fault = Some(fault),
        Some(Ok(working)) if working.tag != tracked.plan.tag => found.other_tag = working.tag,
        Some(Ok(working)) => {
            for (origin, story) in
                plan::follow(&tracked.plan, &working).origin.into_iter().zip(working.stories)
            {
                let is_waived = |&index: &usize| {
                    story.flag == Flag::Done
                        && tracked.plan.stories[index].unproven != story.unproven
                };
                found.waivers.extend(origin.filter(is_waived).zip(story.unproven.clone()));
                match origin.filter(|&index| tracked.plan.stories[index].flag != story.flag) {
                    Some(_) if story.flag == Flag::Cancelled => found.cancelled.push(story.id),
                    Some(index) => {
                        found.flags.push(FlagChange { index, flag: story.flag, why: story.blocked })
                    }
                    None if origin.is_none() && story.is_unfinished() => found.added.push(story.id),
                    None => {}
                }
            }
        }
    }
    found
}

/// The lines of the working tree's log that the committed one lacks.
pub fn uncommitted_lines(repo: &Repo, path: &str, committed: Oid) -> Result<String> {
    match progress::working(repo, path) {
        Some(bytes) if repo.blob_id(&bytes) != Some(committed) => {
            let old = progress::committed(repo, committed)?;
            Ok(old.map(|old| progress::added_text(&old, &bytes)).unwrap_or_default())
        }
        _ => Ok(String::new()),
    }
}
