//! Files that git is told not to look at. A snapshot must hold their edits all the same.

use crate::git::{self, Change, Index, Oid, Repo};
use crate::util::error::Result;

/// `working`, with the edits that `git add` passes over, in the files that `wanted` changes.
pub fn with_hidden_edits(repo: &Repo, working: Oid, wanted: Oid) -> Result<Oid> {
    if working == wanted {
        return Ok(working);
    }
    let index = repo.working_index()?;
    let hidden = hidden_files(repo, &index, working, wanted)?;
    if hidden.is_empty() {
        return Ok(working);
    }
    unhide(&index, &hidden)?;
    index.add(hidden.iter().map(|change| &*change.path))?;
    let staged = index.tree()?;
    let files = hidden.iter().map(|it| Ok((&*it.path, repo.entry(staged, &it.path)?)));
    repo.edit_tree(working, files.collect::<Result<Vec<_>>>()?)
}

/// The changes between two trees to files that are marked assume-unchanged or skip-worktree.
/// `index` has everything else staged. What a sparse checkout leaves out is not on disk.
pub fn hidden_files(repo: &Repo, index: &Index, from: Oid, to: Oid) -> Result<Vec<Change>> {
    let (root, unstaged) = (repo.root()?, index.worktree_changes()?.changed);
    let mut changes = repo.diff(from, to)?;
    changes.retain(|it| unstaged.contains(&it.path) && git::on_disk(root, &it.path).is_file());
    Ok(changes)
}

/// git will not replace such a file once it has been touched. Staging it anew lifts the mark.
pub fn unhide(index: &Index, hidden: &[Change]) -> Result<()> {
    index.set(hidden.iter().map(|change| (&*change.path, change.old)))
}
