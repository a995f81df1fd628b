//! Reading and writing files in the working tree, without following a path that leads outside it.

use std::fs;
use std::path::PathBuf;

use super::skip_worktree::{hidden_files, unhide};
use super::{Oid, Repo, on_disk, path};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

impl Repo {
    /// Whether git ignores this untracked file.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let git = self.git().args(["check-ignore", "--quiet", "--"]).arg(path::to_os(path));
        Ok(git.answer()?.is_some())
    }

    /// The files that are tracked, or that `git add --all` would add.
    pub fn visible_files(&self) -> Result<Vec<String>> {
        let which = ["--cached", "--others", "--exclude-standard", "--deduplicate"];
        self.git().args(["ls-files", "-z"]).args(which).fields()
    }

    /// The text files in the working tree that contain `words`. Ignored files are not searched.
    pub fn files_containing(&self, words: &str) -> Result<Vec<String>> {
        let options = ["grep", "--untracked", "-I", "-l", "-z", "--fixed-strings", "-e", words];
        let listed = self.git().args(options).answer()?.unwrap_or_default();
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The value of a path's `merge` attribute.
    pub fn merge_driver(&self, path: &str) -> Result<String> {
        let git = self.git().args(["check-attr", "-z", "merge", "--"]).arg(path::to_os(path));
        Ok(git.fields()?.pop().unwrap_or_default())
    }

    /// A file of the working tree, or `None` where there is no such file or no working tree.
    pub fn working_file(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        if self.work_dir().is_none() {
            return Ok(None);
        }
        files::read(&self.working_path(path)?, limit)
    }

    /// Removes from `paths` the files outside a sparse checkout, which cannot be staged.
    pub fn keep_stageable(&self, paths: &mut Vec<String>) {
        if let Some(root) = self.work_dir().filter(|_| self.config_bool("core.sparseCheckout")) {
            paths.retain(|path| on_disk(root, path).symlink_metadata().is_ok());
        }
    }

    /// Replaces a file in the working tree. The temporary file goes in the git directory, so that a
    /// killed process leaves nothing for `git add` to pick up.
    pub fn write_working_file(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.working_path(path)?;
        if file.is_symlink() && !file.exists() {
            let path = text::line(path, 200);
            return Err(Error::invalid(format!("{path} is a broken link, so it is left alone"))
                .hint("repair or remove the link, then try again"));
        }
        // The rename fails if the git directory is on another file system.
        files::write_via(&self.git_dir, &file, bytes).or_else(|_| files::write(&file, bytes))
    }

    /// Changes the working files from the tree `on_disk` to the tree `wanted`. A file that `on_disk`
    /// lacks is left alone, and nothing changes if such a file is in the way.
    pub fn write_files(&self, on_disk: Oid, wanted: Oid) -> Result<()> {
        if on_disk == wanted {
            return Ok(());
        }
        let index = self.working_index()?;
        // `git add` skips a file that has become ignored, and git would then not remove it.
        let mut skipped = self.diff(index.tree()?, on_disk)?;
        skipped.retain(|change| change.old.is_none());
        if !skipped.is_empty() {
            index.set(skipped.iter().map(|change| (&*change.path, change.new)))?;
        }
        unhide(&index, &hidden_files(self, &index, on_disk, wanted)?)?;
        index.switch(on_disk, wanted)
    }

    /// The location of `path` on disk. Fails if the path leads outside the working tree, or to
    /// something other than a regular file.
    pub fn working_path(&self, path: &str) -> Result<PathBuf> {
        let root = self.root()?;
        let file = on_disk(root, path);
        let is_inside = |real: PathBuf| {
            real.strip_prefix(root).is_ok_and(|inner| inner.iter().all(|name| name != ".git"))
        };
        let nearest = file.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        let problem = if !nearest.is_some_and(is_inside) {
            "leads outside the working tree"
        } else if fs::metadata(&file).is_ok_and(|found| !found.is_file()) {
            // Reading a pipe could block for ever, and reading a device might never end.
            "is not a regular file"
        } else {
            return Ok(file);
        };
        Err(Error::invalid(format!("{} {problem}, so it is left alone", text::line(path, 200)))
            .hint("put a regular file in its place, then try again"))
    }
}
