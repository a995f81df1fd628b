//! The ways in which the plan, the log and the stamps can be out of sync. `sync` repairs them.

use std::fmt;

use crate::git::{self, Oid};
use crate::history::walk::{CommitSummary, History};
use crate::parse::plan::Flag;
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
