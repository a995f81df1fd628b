//! The check after an iteration.
//!
//! Afterwards the branch's tip breaks no rule, and has passed the gates in this process or has the
//! code from before the iteration. Whatever was taken back to get there is in the journal.

mod check;
mod commits;
mod leftovers;
mod new_commits;
mod place;

use check::IterationCheck;
use new_commits::NewCommits;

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

#[derive(Default)]
pub struct Checked {
    /// The agent's commits, newest first.
    pub commits: Vec<Oid>,
    /// What `run` did, a line each.
    pub actions: Vec<String>,
    /// What was taken back or left uncommitted, and why.
    pub rejections: Vec<Refusal>,
    /// What `sync` refused at the end.
    pub unsynced: Vec<Refusal>,
    pub has_rolled_back: bool,
    /// The agent changed neither the branch nor a file.
    pub is_untouched: bool,
    /// Its last commit's message says that all is done.
    pub has_marker: bool,
}

/// `history` must hold nothing that the iteration could have written.
pub fn check(
    history: &History,
    actor: &Actor,
    author: Option<&Identity>,
    start: &IterationStart,
    has_finished: bool,
) -> Result<Checked> {
    let repo = history.repo;
    // `run` reads no receipt, but the next iteration's hooks would.
    gate::clear_cached_passes(repo)?;
    let mut check = IterationCheck::new(history, actor, author, start);
    check.clear_locks()?;
    let base = check.return_to_branch()?;
    let new_commits = NewCommits::new(history, actor, base, check.head()?)?;
    check.checked.commits = new_commits.commits.iter().map(|commit| commit.id).collect();
    check.checked.has_marker =
        new_commits.commits.first().is_some_and(|tip| resume::has_marker(&tip.message));
    check.checked.is_untouched = check.checked.rejections.is_empty()
        && (check.head()?, working_tree(repo)?) == (start.head, start.working);

    // What was uncommitted before waits for an agent that gets to look at it.
    if check.checked.is_untouched && !has_finished {
        return check.finish();
    }

    // The leftovers go first: they may mend the tip, and then one run of the gates covers both.
    let tip = check.head()?;
    let mut red =
        if new_commits.is_forged(tip) { None } else { check.commit_leftovers(&new_commits)? };
    if check.head()? == tip && check.verify_commits(&new_commits)? {
        red = check.commit_leftovers(&NewCommits::new(
            history,
            actor,
            check.head()?,
            check.head()?,
        )?)?;
    }
    if let Some(refusal) = red {
        check.explain("the uncommitted work stays in the working tree, to be mended", refusal);
    }

    let synced = mend_drift(history, actor, &Status::at_head(history)?)?;
    check.checked.actions.extend(synced.actions);
    check.checked.unsynced = synced.refusals;
    check.finish()
}

/// `sync`, unless all that is due is lines of the log. They wait for the work that they are
/// about, or a hard story would leave a row of commits that looks like a spin.
pub fn mend_drift(history: &History, actor: &Actor, status: &Status) -> Result<Synced> {
    let is_due =
        |drift: &Drift| !matches!(drift, Drift::UncommittedLog { .. }) || status.looks_finished();
    match status.drift.iter().any(is_due) {
        true => sync::try_sync(history, actor, &distrustful_sync()),
        false => Ok(Synced::default()),
    }
}

fn distrustful_sync() -> sync::Options {
    sync::Options { trusts_cache: false, ..sync::Options::default() }
}
