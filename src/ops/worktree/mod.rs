//! Reads and writes the working tree as a git tree, and protects uncommitted work.

mod guard;
mod ignored;
mod moved_files;

pub use guard::{lock, require_no_operation, require_no_overwrite, save_staged, write_working};
pub use ignored::Ignored;
pub use moved_files::MovedFiles;

use crate::git::skip_worktree::{hidden_files, unhide};
use crate::git::{self, Change, Oid, Repo};
use crate::util::error::Result;
use crate::verify::gate;

/// The tree that `git add --all` would stage, without new files that capture a loop's output.
pub fn working_tree(repo: &Repo) -> Result<Oid> {
    let tree = repo.working_index()?.tree()?;
    let changes = repo.diff(repo.head_tree()?, tree)?;
    let (root, outputs) = (repo.root()?, ["/dev/stdout", "/dev/stderr"].map(std::fs::canonicalize));
    let is_output = |path: &str| {
        gate::is_output_log(path)
            || outputs.iter().flatten().any(|output| *output == git::on_disk(root, path))
    };
    let mut excluded = Vec::new();
    for Change { path, new, .. } in changes.iter().filter(|change| change.old.is_none()) {
        // A nested repository, as a project generator may leave, would become a broken submodule.
        let is_nested = new.is_some_and(|entry| entry.is_submodule())
            && !repo.declares_submodule(tree, path)?;
        if is_nested || is_output(path) {
            excluded.push((path.as_str(), None));
        }
    }
    repo.edit_tree(tree, excluded)
}

/// Resets the index to `tree`. The working files are left alone.
pub fn reset_index(repo: &Repo, tree: Oid) -> Result<()> {
    let index = repo.index();
    index.reset(tree).or_else(|_| {
        let working = repo.working_index()?;
        unhide(&index, &hidden_files(repo, &working, working.tree()?, tree)?)?;
        index.reset(tree)
    })
}
