//! `undo`: reverses ralph-git's last change.

use super::inverse;
use crate::git::{self, Commit, Oid, Repo};
use crate::history::walk::History;
use crate::ops::commit::create::NewCommit;
use crate::ops::commit::review::Actor;
use crate::ops::journal::{Journal, StoredRecord};
use crate::parse::progress;
use crate::parse::stamp::{Action, Stamp};
use crate::util::error::{Error, Result};
use crate::util::text;

/// Returns the commit to undo, and the new commit that undoes it.
pub fn undo(history: &History, actor: &Actor) -> Result<(Commit, NewCommit)> {
    let repo = history.repo;
    let (head, status) = super::require_branch(history)?;
    let own = last_own_commit(repo, head)?.ok_or_else(|| {
        Error::invalid("ralph-git has made no commit on this branch, so there is nothing to undo")
            .hint("to revert the loop's own work: ralph-git revert --help")
    })?;
    super::require_may_revert(history, status.state(), actor, &[own.id])?;

    let head_tree = repo.tree_of(Some(head))?;
    let before = repo.tree_before(&own)?;
    // Handle the log separately. It grows at the end, so any later entry would cause a conflict.
    let log = status.log();
    let mut tree = match repo
        .revert_in_tree(head_tree, &own, |change| Some(&*change.path) != log.map(|log| log.0))?
    {
        Ok(tree) => tree,
        Err(files) => return Err(inverse::conflict(repo, &[own.id], head, &files)?),
    };
    if let Some((path, now)) = log
        && let Some(now) = progress::committed(repo, now)?
        && let (Some(written), Some(earlier)) =
            (repo.file(own.tree, path)?, repo.file(before, path)?)
        && written != earlier
    {
        let merged = match now.strip_prefix(written.as_slice()) {
            Some(later) => [&earlier, later].concat(),
            None => progress::merge(&written, &now, &earlier).unwrap_or(now),
        };
        tree = repo.edit_tree(tree, [(path, Some(git::Entry::file(repo.write_blob(&merged)?)))])?;
    }
    let message =
        format!("undo: {}\n\nTakes back {}.\n", text::line(own.subject(), 100), git::short(own.id));
    let new_commit =
        NewCommit { reverts: vec![own.id], ..NewCommit::new(Action::Undo, head, tree, message) };
    Ok((own, new_commit))
}

/// The journal record of the files that ralph-git last rolled back, unless it has committed since.
pub fn last_rollback(repo: &Repo) -> Result<Option<StoredRecord>> {
    let is_rollback = |it: &StoredRecord| it.record.is_undoable || it.record.labels.is_set_aside;
    let Some(stored) = Journal::of(repo).records().find(is_rollback) else { return Ok(None) };
    for commit in repo.first_parents(repo.head()?) {
        let commit = commit?;
        if stored.record.is_on(Some(commit.id)) {
            return Ok(Some(stored));
        }
        if is_own(&commit) {
            break;
        }
    }
    Ok(None)
}

/// The journal record of the work that was cleared away when `commit` set its story aside.
pub fn work_set_aside_by(repo: &Repo, commit: &Commit) -> Option<u64> {
    let journal = Journal::of(repo);
    let mut records = journal.records().map(|it| it.record);
    records.find(|it| it.labels.is_set_aside && it.is_on(commit.first_parent())).map(|it| it.number)
}

fn is_own(commit: &Commit) -> bool {
    let stamp = Stamp::read(&commit.message);
    stamp.action.is_some() && !stamp.is_stale(commit.tree)
}

fn last_own_commit(repo: &Repo, head: Oid) -> Result<Option<Commit>> {
    repo.first_parents(Some(head)).find(|commit| commit.as_ref().map_or(true, is_own)).transpose()
}
