//! Merging trees and files without touching the working tree, and the lookups that merges need.

use std::path::Path;

use super::command::Git;
use super::{Authorship, Change, Commit, Oid, Repo, command, path};
use crate::util::error::{Context, Result};

impl Repo {
    /// Applies the change from `base` to `theirs` onto `ours`, following renames. The inner error
    /// lists the conflicting files.
    pub fn merge_trees(
        &self,
        base: Oid,
        ours: Oid,
        theirs: Oid,
    ) -> Result<Result<Oid, Vec<String>>> {
        if base == ours {
            return Ok(Ok(theirs));
        }
        // Before git 2.40, `merge-tree` cannot be given a base. So both sides become throwaway
        // commits with the base as their parent.
        let throwaway =
            |tree, parents: &[Oid]| self.write_commit(tree, parents, "ralph-git", Authorship::Tool);
        let base = [throwaway(base, &[])?];
        let sides =
            [throwaway(ours, &base)?, throwaway(theirs, &base)?].map(|side| side.to_string());
        let options = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let output = self.git().args(options).args(sides).output()?;
        let mut fields = output.stdout.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => {
                Oid::from_hex(tree.trim_ascii()).cannot("read the merged tree").map(Ok)
            }
            (Some(1), Some(_)) => Ok(Err(fields.map(path::decode).collect())),
            _ => Err(command::failure("merge-tree", &output)),
        }
    }

    /// Reverts the changes of `commit` that `wanted` selects. Returns the new tree, or the files
    /// that conflict.
    pub fn revert_in_tree(
        &self,
        tree: Oid,
        commit: &Commit,
        wanted: impl Fn(&Change) -> bool,
    ) -> Result<Result<Oid, Vec<String>>> {
        let mut changes = self.changes_in(commit)?;
        changes.retain(wanted);
        let inverse = || changes.iter().map(|change| (&*change.path, change.old));
        if changes.is_empty() {
            return Ok(Ok(tree));
        }
        // Without a later change to these paths, or to a folder of theirs, there is nothing to merge.
        let later = self.diff(commit.tree, tree)?;
        let overlap = |one: &Change, other: &Change| Path::new(&one.path).starts_with(&other.path);
        if !changes.iter().any(|it| later.iter().any(|then| overlap(it, then) || overlap(then, it)))
        {
            return self.edit_tree(tree, inverse()).map(Ok);
        }
        self.merge_trees(commit.tree, tree, self.edit_tree(commit.tree, inverse())?)
    }

    /// Stores a working file's content as `git add` would, applying the filters for `path`.
    pub fn write_filtered_blob(&self, path: &str, bytes: &[u8]) -> Result<Oid> {
        self.git()
            .args(["hash-object", "-w", "--stdin", "--path"])
            .arg(path::to_os(path))
            .input(bytes)
            .oid()
    }

    /// The commits that `tip` has and `base` lacks, newest first. If `paths` is not empty, only
    /// commits that changed one of those paths are listed.
    pub fn commits_between(&self, base: Oid, tip: Oid, paths: &[String]) -> Result<Vec<Oid>> {
        let git = self.git().args([
            "--literal-pathspecs",
            "rev-list",
            "--topo-order",
            &format!("{base}..{tip}"),
            "--",
        ]);
        let listed = git.args(paths.iter().map(|name| path::to_os(name))).line()?;
        listed
            .lines()
            .map(|id| Oid::from_hex(id.as_bytes()).cannot("read the id that git printed"))
            .collect()
    }
}

/// Runs `git merge-file`, which writes its result and any conflict markers into `ours`. Returns
/// whether the merge was clean.
pub fn merge_file(ours: &Path, base: &Path, theirs: &Path) -> Result<bool> {
    let git = Git::at(Path::new(".")).args([
        "merge-file",
        "-L",
        "ours",
        "-L",
        "base",
        "-L",
        "theirs",
        "--",
    ]);
    let output = git.args([ours, base, theirs]).output()?;
    match output.status.code() {
        Some(conflicts @ 0..=127) => Ok(conflicts == 0),
        _ => Err(command::failure("merge-file", &output)),
    }
}
