//! Works out the tree that results from reverting commits.

use super::select::Selection;
use crate::git::{self, Commit, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::parse::stamp::{Action, Stamp};
use crate::parse::{config, plan};
use crate::util::error::{Error, Result};
use crate::util::text;

/// HEAD's tree without the selected commits' code. Their changes to bookkeeping are kept, except
/// for those that broke a rule.
pub(super) fn reverted_tree(
    history: &History,
    status: &Status,
    head: Oid,
    selection: &Selection,
) -> Result<Oid> {
    let repo = history.repo;
    let mut tree = repo.tree_of(Some(head))?;
    // The plan may have been elsewhere when the work began.
    let oldest = selection.restores.or_else(|| selection.commits.last()?.first_parent());
    let earlier = history.summary(oldest)?;
    let bookkeeping = Bookkeeping::new(&status.config, &[status.state(), &earlier.state]);
    // Keep the configuration if it had not been added by then, or nothing could be checked.
    let is_code = |change: &git::Change| {
        !bookkeeping.contains(&change.path)
            && (change.path != config::FILE || earlier.state.baseline().is_some())
    };

    if let Some(base) = selection.restores {
        let changes = repo.diff(repo.tree_of(Some(base))?, tree)?;
        tree = repo.edit_tree(
            tree,
            changes
                .iter()
                .filter(|change| is_code(change))
                .map(|change| (&*change.path, change.old)),
        )?;
    } else {
        for commit in &selection.commits {
            tree = match repo.revert_in_tree(tree, commit, is_code)? {
                Ok(tree) => tree,
                Err(files) => return Err(conflict(repo, &selection.ids, head, &files)?),
            };
        }
    }

    // A plan that this work deleted comes back, with its flags as they were before the work.
    if let (None, Some(lost)) = (&status.plan, earlier.state.plan(None)) {
        for commit in &selection.commits {
            let had = repo.entry(repo.tree_before(commit)?, &lost.path)?;
            if had.is_some() && repo.entry(commit.tree, &lost.path)?.is_none() {
                let entry = repo.entry(repo.tree_of(earlier.state.commit)?, &lost.path)?;
                return repo.edit_tree(tree, [(&*lost.path, entry)]);
            }
        }
    }

    let errors: Vec<_> =
        status.unresolved().filter(|error| error.kind != config::Kind::Spin).collect();
    for commit in &selection.commits {
        let blamed = errors.iter().filter(|error| error.commits.contains(&commit.id));
        let mut paths: Vec<_> = blamed
            .flat_map(|error| &error.files)
            .filter(|path| bookkeeping.contains(path))
            .collect();
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            tree = revert_bookkeeping(repo, tree, commit, path)?;
        }
    }
    Ok(tree)
}

/// Reverts `commit`'s change to one bookkeeping file. Later edits to a plan are kept if they merge.
/// Otherwise the version from before the commit is restored, and they remain only in history.
fn revert_bookkeeping(repo: &Repo, tree: Oid, commit: &Commit, path: &str) -> Result<Oid> {
    let before = repo.entry(repo.tree_before(commit)?, path)?;
    let merged = match (repo.file(commit.tree, path)?, repo.file(tree, path)?, before) {
        (Some(base), Some(ours), Some(before)) => {
            plan::merge(path, &base, &ours, &repo.blob(before.id)?)
        }
        _ => None,
    };
    let merged = merged.map(|bytes| repo.write_blob(&bytes)).transpose()?;
    repo.edit_tree(tree, [(path, merged.map(git::Entry::file).or(before))])
}

pub(super) fn conflict(repo: &Repo, commits: &[Oid], head: Oid, files: &[String]) -> Result<Error> {
    let error = Error::refused(format!(
        "later work has changed {} again, so nothing was changed",
        text::list(files, 10)
    ));
    with_later_work(repo, error, commits, head, files)
}

/// Adds to `error` the commits that came after the oldest of `commits`, with hints on reverting
/// them too. If `files` is not empty, only commits that changed one of those files are listed.
pub(super) fn with_later_work(
    repo: &Repo,
    mut error: Error,
    commits: &[Oid],
    head: Oid,
    files: &[String],
) -> Result<Error> {
    let Some(&oldest) = commits.last() else { return Ok(error) };
    let mut later = repo.commits_between(oldest, head, files)?;
    later.retain(|commit| !commits.contains(commit));
    let later = later.into_iter().map(|id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
    let Some(newest) = later.first() else { return Ok(error) };
    error.message += &format!("\nThe later work in the way:\n{}", super::list(&later, 10));
    // `revert` refuses to go back over the end of a sprint.
    if Stamp::read(&repo.commit(oldest)?.message).action == Some(Action::Archive) {
        let ids = Vec::from_iter(later.iter().map(|it| git::short(it.id))).join(" ");
        return Ok(error.hint(format!("take that back first: git revert --no-edit {ids}")));
    }
    let stamp = Stamp::read(&newest.message);
    let first = match (stamp.stories.first(), stamp.iteration) {
        (Some(id), _) => Some(format!("--story {}", text::shell_word(id))),
        (None, number) => number.map(|number| format!("--iteration {number}")),
    };
    error.hints.extend(
        first.map(|first| format!("revert the later work first: ralph-git revert {first}")),
    );
    let before = repo.commit(oldest)?.first_parent().map(git::short);
    error.hints.extend(
        before
            .map(|before| format!("or revert all of it together: ralph-git revert --to {before}")),
    );
    Ok(error)
}
