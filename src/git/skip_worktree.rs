//! Files marked assume-unchanged or skip-worktree. git ignores edits to these hidden files, but a
//! snapshot must still save the edits.

use crate::git::{self, Change, Index, Oid, Repo};
use crate::util::error::Result;

/// The tree `working`, plus the edits to hidden files that checking out `wanted` would overwrite.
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

/// The changes between two trees that affect hidden files. `index` must have all other edits
/// staged. Files outside a sparse checkout are not on disk, so they do not count.
pub fn hidden_files(repo: &Repo, index: &Index, from: Oid, to: Oid) -> Result<Vec<Change>> {
    let (root, unstaged) = (repo.root()?, index.worktree_changes()?.changed);
    let mut changes = repo.diff(from, to)?;
    changes.retain(|it| unstaged.contains(&it.path) && git::on_disk(root, &it.path).is_file());
    Ok(changes)
}

/// Clears the flag on hidden files by staging them again. While the flag is set, git refuses to
/// replace a file that has been touched.
pub fn unhide(index: &Index, hidden: &[Change]) -> Result<()> {
    index.set(hidden.iter().map(|change| (&*change.path, change.old)))
}
