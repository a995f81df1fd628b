//! How the plan and the log in the working tree differ from the committed ones.

use crate::git::{Oid, Repo};
use crate::history::state::TrackedPlan;
use crate::parse::plan::{Files, Flag, PlanError};
use crate::parse::{plan, progress};
use crate::util::error::Result;

/// A story's flag as the working tree has it.
#[derive(Clone, Debug)]
pub struct FlagChange {
    /// The story's index in the committed plan.
    pub index: usize,
    pub flag: Flag,
    /// Why the story is blocked, if it is.
    pub why: Option<String>,
    /// Whether the working tree also gives the story a check, where it had none.
    pub has_new_check: bool,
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
                        let has_new_check =
                            story.check.is_some() && tracked.plan.stories[index].check.is_none();
                        let (flag, why) = (story.flag, story.blocked);
                        found.flags.push(FlagChange { index, flag, why, has_new_check })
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
