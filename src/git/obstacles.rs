//! Files that a checkout would destroy although no tree holds them.
//!
//! git protects untracked files from a checkout. It deletes ignored files, staged files in a folder
//! that becomes a file, and everything in a submodule that becomes a file.

use std::collections::BTreeSet;
use std::fs;

use walkdir::WalkDir;

use super::{Index, Oid, Repo, path};
use crate::util::error::{Context, Error, Result};
use crate::util::text;

impl Repo {
    /// The files and folders that `from` does not hold, and that stand where `to` puts a file.
    pub fn obstacles(&self, from: Oid, to: Oid) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for change in self.diff(from, to)? {
            let Some(new) = change.new else { continue };
            let is_folder = path::on_disk(self.root()?, &change.path).is_dir();
            if let Some(parent) = self.blocked_parent(from, &change.path)? {
                self.find_untracked(from, parent, &mut found)?;
            } else if !(new.is_submodule() && is_folder) {
                self.find_untracked(from, &change.path, &mut found)?;
            }
        }
        Ok(found)
    }

    /// The first folder above `path` whose place is taken by a file, a link or another repository.
    pub fn blocked_parent<'a>(&self, tree: Oid, path: &'a str) -> Result<Option<&'a str>> {
        for parent in path::parents(path) {
            let place = path::on_disk(self.root()?, parent);
            let Ok(found) = place.symlink_metadata() else { break };
            if !found.is_dir() || (place.join(".git").exists() && !self.has_folder(tree, parent)?) {
                return Ok(Some(parent));
            }
        }
        Ok(None)
    }

    /// Adds the outermost paths at or below `path` that hold something which `tree` lacks.
    fn find_untracked(&self, tree: Oid, path: &str, found: &mut BTreeSet<String>) -> Result<()> {
        let place = path::on_disk(self.root()?, path);
        let Ok(metadata) = place.symlink_metadata() else { return Ok(()) };
        let is_untracked = if !metadata.is_dir() {
            self.entry(tree, path)?.is_none_or(|entry| entry.is_tree() || entry.is_submodule())
        } else if self.has_folder(tree, path)? {
            let children = self.children_on_disk(path)?;
            return children.iter().try_for_each(|child| self.find_untracked(tree, child, found));
        } else {
            let mut contents = WalkDir::new(&place).into_iter();
            contents.any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir()))
        };
        found.extend(is_untracked.then(|| path.to_owned()));
        Ok(())
    }

    fn has_folder(&self, tree: Oid, path: &str) -> Result<bool> {
        Ok(self.entry(tree, path)?.is_some_and(|entry| entry.is_tree()))
    }

    /// The paths directly inside a folder of the working tree.
    pub fn children_on_disk(&self, folder: &str) -> Result<Vec<String>> {
        let place = path::on_disk(self.root()?, folder);
        let names = fs::read_dir(&place).cannot_use(&place)?.flatten().map(|it| it.file_name());
        Ok(names
            .map(|name| format!("{folder}/{}", path::decode(name.as_encoded_bytes())))
            .collect())
    }
}

impl Index<'_> {
    /// Fails if switching from the tree `from` to the tree `to` would destroy an obstacle.
    pub fn require_no_obstacles(&self, from: Oid, to: Oid) -> Result<()> {
        let (repo, mut in_the_way) = (self.repo, Vec::new());
        for path in repo.obstacles(from, to)? {
            // git leaves a file alone if it is already staged as `to` has it.
            let wanted = repo.entry(to, &path)?.filter(|entry| !entry.is_tree());
            if wanted.is_none() || wanted != repo.entry(self.tree()?, &path)? {
                in_the_way.push(path);
            }
        }
        if in_the_way.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "files that no commit holds are in the way, so nothing was changed: {}",
            text::list(&in_the_way, 10)
        ))
        .hint("move them elsewhere, then run the command again"))
    }
}
