//! The working tree, read and written as a tree.

mod guard;

pub use guard::{require_no_operation, require_no_overwrite, write_working};

use crate::git::skip_worktree::{hidden_files, unhide};
use crate::git::{self, Oid, Repo};
use crate::util::error::Result;
use crate::verify::gate;

/// What `git add --all` would commit, without any new file that a loop sends its output to.
pub fn working_tree(repo: &Repo) -> Result<Oid> {
    let tree = repo.working_index()?.tree()?;
    let changes = repo.diff(repo.tree_of(repo.head()?)?, tree)?;
    let (root, outputs) = (repo.root()?, ["/dev/stdout", "/dev/stderr"].map(std::fs::canonicalize));
    let is_output = |path: &str| {
        gate::is_output_log(path)
            || outputs.iter().flatten().any(|output| *output == git::on_disk(root, path))
    };
    // A repository that a scaffolder left would be committed as a link to nothing.
    let has_submodules = repo.entry(tree, ".gitmodules")?.is_some();
    let strays = changes.iter().filter(|change| {
        let is_nested = !has_submodules && change.new.is_some_and(|entry| entry.is_submodule());
        change.old.is_none() && (is_nested || is_output(&change.path))
    });
    repo.edit_tree(tree, strays.map(|change| (&*change.path, None)))
}

/// Takes the working files from one tree to another.
pub fn write_files(repo: &Repo, on_disk: Oid, wanted: Oid) -> Result<()> {
    if on_disk == wanted {
        return Ok(());
    }
    let index = repo.working_index()?;
    unhide(&index, &hidden_files(repo, &index, on_disk, wanted)?)?;
    index.switch(on_disk, wanted)
}

/// Makes the index hold `tree`. The working files are left alone.
pub fn reset_index(repo: &Repo, tree: Oid) -> Result<()> {
    let index = repo.index();
    index.reset(tree).or_else(|_| {
        let working = repo.working_index()?;
        unhide(&index, &hidden_files(repo, &working, working.tree()?, tree)?)?;
        index.reset(tree)
    })
}
