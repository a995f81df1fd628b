//! Which working files are not as a tree has them.

use crate::git::{Oid, Repo};
use crate::util::error::Result;

/// The working files that are not as `tree` has them.
pub fn differences(repo: &Repo, tree: Oid) -> Result<Vec<String>> {
    if repo.work_dir().is_none() {
        return Ok(Vec::new());
    }
    let index = repo.index();
    let changes = index.worktree_changes()?;
    // An index with conflicts has no tree.
    let staged = index.tree().or_else(|_| repo.head_tree())?;
    let in_index = repo.diff(tree, staged)?.into_iter().map(|change| change.path);
    Ok(changes.changed.into_iter().chain(changes.untracked).chain(in_index).collect())
}

/// As [`differences`], with perhaps a few more, but without writing to the repository.
pub fn possible_differences(repo: &Repo, tree: Oid) -> Result<Vec<String>> {
    if repo.work_dir().is_none() {
        return Ok(Vec::new());
    }
    let committed = repo.diff(tree, repo.head_tree()?)?;
    Ok(repo.uncommitted()?.into_iter().chain(committed.into_iter().map(|it| it.path)).collect())
}
