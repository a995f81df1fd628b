//! Drift: anything that `sync` would commit.

use std::fmt;

use crate::error::Result;
use crate::git::{self, Oid, Repo};
use crate::history::{History, Standing};
use crate::plan::{self, Flag};
use crate::timeline::Track;
use crate::{progress, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    /// Work from this commit on has no valid stamp after it.
    Unsealed { since: Oid },
    /// The log says nothing of this flip.
    Unlogged { plan: String, index: usize, id: String },
    /// The story's flag is set, and all of its work is undone.
    Undone { plan: String, index: usize, id: String },
    /// Flags differ between the working tree and the last commit.
    UncommittedFlags { ids: Vec<String> },
    /// The working tree's log has lines that the last commit's lacks.
    UncommittedLog { path: String },
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsealed { since } => {
                write!(f, "no valid stamp covers the work from {} on", git::short(*since))
            }
            Self::Unlogged { id, .. } => {
                write!(f, "story {id} is done, but the log has no entry for it")
            }
            Self::Undone { id, .. } => {
                write!(f, "story {id} is marked done, but all of its work was undone")
            }
            Self::UncommittedFlags { ids } => {
                write!(f, "flags are changed but not committed: {}", text::list(ids, 8))
            }
            Self::UncommittedLog { path } => write!(f, "{path} has lines that are not committed"),
        }
    }
}

/// The drift that history alone shows.
pub fn in_history(history: &History, standing: &Standing) -> Result<Vec<Drift>> {
    let state = &standing.state;
    let mut drift = Vec::new();
    if state.baseline().is_none() {
        return Ok(drift);
    }
    if state.awake(&*history.timeline.judge(state)?).next().is_some() {
        drift.extend(state.evidence.unsealed_since.map(|since| Drift::Unsealed { since }));
    }
    for track in state.governed_plans().into_iter().filter(|track| track.broken.is_none()) {
        for (index, (story, record)) in
            track.stories().enumerate().filter(|(_, (story, _))| story.flag == Flag::Done)
        {
            let (plan, id) = (track.path.clone(), story.id.clone());
            if standing.watch.is_wholly_undone(record.key) {
                drift.push(Drift::Undone { plan, index, id });
            } else if record.entry_due {
                drift.push(Drift::Unlogged { plan, index, id });
            }
        }
    }
    Ok(drift)
}

/// A story's flag as the working tree has it.
#[derive(Clone, Debug)]
pub struct FlagChange {
    /// In the committed plan.
    pub index: usize,
    pub flag: Flag,
    /// The reason for a block.
    pub why: Option<String>,
}

/// The flags in the working tree that are not the committed ones. Cancelling a story cuts the
/// plan, which is no one's to commit but its author's.
pub fn uncommitted_flags(repo: &Repo, track: &Track) -> Result<Vec<FlagChange>> {
    let Ok(Some(bytes)) = repo.working_file(&track.path, plan::SIZE_LIMIT) else {
        return Ok(Vec::new());
    };
    if repo.blob_id(&bytes) == Some(track.blob) || track.broken.is_some() {
        return Ok(Vec::new());
    }
    // A plan in mid-edit says nothing yet. The commit that brings it is told what is wrong.
    let Ok(working) = plan::parse(&track.path, &bytes) else { return Ok(Vec::new()) };
    let origins = plan::follow(&track.plan, &working).origin;
    let changes = origins.into_iter().zip(working.stories).filter_map(|(origin, story)| {
        Some(FlagChange { index: origin?, flag: story.flag, why: story.blocked })
    });
    let is_new = |change: &FlagChange| {
        change.flag != track.plan.stories[change.index].flag && change.flag != Flag::Cancelled
    };
    Ok(changes.filter(is_new).collect())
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
