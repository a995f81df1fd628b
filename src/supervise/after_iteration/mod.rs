//! The check after an iteration.
//!
//! After the check, the branch's tip breaks no rule. Either it has passed the gates in this
//! process, or it has the same code as before the iteration. Anything that was rolled back to get
//! there is saved in the journal.

mod check;
mod commits;
mod git_state;
mod ignored;
mod leftovers;
mod new_commits;
mod reverting;
mod set_aside;

use check::IterationCheck;
use new_commits::NewCommits;
pub use set_aside::{FailingStory, set_aside};

use super::run_dir::IterationStart;
use crate::git::{Identity, Oid};
use crate::history::status::Status;
use crate::history::status::drift::Drift;
use crate::history::walk::History;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::sync::Synced;
use crate::ops::worktree::working_tree;
use crate::ops::{resume, sync};
use crate::util::error::Result;
use crate::verify::gate;

/// The result of checking one iteration.
#[derive(Default)]
pub struct CheckResult {
    /// The agent's commits, newest first.
    pub commits: Vec<Oid>,
    /// What `run` did, one line for each action.
    pub actions: Vec<String>,
    /// What was rolled back or left uncommitted, and why.
    pub rejections: Vec<Refusal>,
    /// What `sync` refused at the end.
    pub unsynced: Vec<Refusal>,
    pub has_rolled_back: bool,
    /// The agent changed neither the branch nor a file.
    pub is_untouched: bool,
    /// The message of the agent's last commit contains a completion marker.
    pub has_marker: bool,
}

/// Checks an iteration. `history` must not use any cache that the agent could have written.
pub fn check(
    history: &History,
    actor: &Actor,
    author: Option<&Identity>,
    start: &IterationStart,
    has_finished: bool,
) -> Result<CheckResult> {
    let repo = history.repo;
    // The agent could have forged a cached pass. `run` ignores them, but the next iteration's hooks
    // would not.
    gate::clear_cached_passes(repo)?;
    let mut check = IterationCheck::new(history, actor, author, start)?;
    check.clear_locks()?;
    check.report_stray_commits()?;
    check.keep_ignored()?;
    let base = check.return_to_branch()?;
    // Ending a rebase may put its autostash there.
    check.report_stash()?;
    check.report_committed_ignored()?;
    let mut new_commits = NewCommits::new(history, actor, base, check.head()?)?;
    if base != start.head {
        new_commits.doubt_base();
    }
    check.checked.commits = new_commits.commits.iter().map(|commit| commit.id).collect();
    check.checked.has_marker =
        new_commits.commits.first().is_some_and(|tip| resume::has_marker(&tip.message));
    check.checked.is_untouched = check.checked.rejections.is_empty()
        && (check.head()?, working_tree(repo)?) == (start.head, start.working);

    // The agent stopped before it did anything, so leave older uncommitted work for the next one.
    if check.checked.is_untouched && !has_finished {
        return check.finish();
    }

    // Commit the leftovers first. They may fix the tip, and then one run of the gates covers both.
    let tip = check.head()?;
    let mut uncommitted =
        if new_commits.is_forged(tip) { None } else { check.commit_leftovers(&new_commits)? };
    if check.head()? == tip && check.verify_commits(&new_commits)? {
        uncommitted = check.commit_leftovers(&NewCommits::new(
            history,
            actor,
            check.head()?,
            check.head()?,
        )?)?;
    }
    if let Some(mut refusal) = uncommitted {
        // The headline outlives the files if the story is set aside. A hint does not.
        refusal.hints.push("that work is still in the working tree, so fix it there".into());
        check.explain("could not commit what the agent left uncommitted", refusal);
    }

    // Whatever proofs the agent's commits claim are tried again here, in this process.
    let options =
        sync::Options { doubted: check.checked.commits.clone(), ..uncached_sync_options() };
    let synced = sync_with(history, actor, &Status::at_head(history)?, &options)?;
    check.checked.unsynced = check.note_sync(synced);
    check.finish()
}

/// Runs `sync`, unless the only thing out of sync is new lines in the progress log. Those wait for
/// the work that they describe. Otherwise a hard story would leave a row of note-only commits,
/// which the `spin` rule would report.
pub fn sync_if_needed(history: &History, actor: &Actor, status: &Status) -> Result<Synced> {
    sync_with(history, actor, status, &uncached_sync_options())
}

fn sync_with(
    history: &History,
    actor: &Actor,
    status: &Status,
    options: &sync::Options,
) -> Result<Synced> {
    let is_due =
        |drift: &Drift| !matches!(drift, Drift::UncommittedLog { .. }) || status.looks_finished();
    match status.drift.iter().any(is_due) || sync::are_proofs_due(status, options) {
        true => sync::try_sync(history, actor, options),
        false => Ok(Synced::default()),
    }
}

fn uncached_sync_options() -> sync::Options {
    sync::Options { trusts_cache: false, ..sync::Options::default() }
}
