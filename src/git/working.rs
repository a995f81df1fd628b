//! Reading and writing files of the working tree, and never any outside it.

use std::fs;
use std::path::PathBuf;

use super::{Repo, on_disk};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

impl Repo {
    /// A file of the working tree, or `None` where there is no such file or no working tree.
    pub fn working_file(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        if self.work_dir().is_none() {
            return Ok(None);
        }
        files::read(&self.working_path(path)?, limit)
    }

    /// Keeps those of `paths` that can be staged: what a sparse checkout leaves out cannot.
    pub fn keep_stageable(&self, paths: &mut Vec<String>) {
        if let Some(root) = self.work_dir().filter(|_| self.config_bool("core.sparseCheckout")) {
            paths.retain(|path| on_disk(root, path).symlink_metadata().is_ok());
        }
    }

    /// Replaces a file of the working tree. A kill leaves no draft there for `git add` to find.
    pub fn write_working_file(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.working_path(path)?;
        // The git directory may be on another file system.
        files::write_by_way_of(&self.git_dir, &file, bytes).or_else(|_| files::write(&file, bytes))
    }

    /// Where `path` lies, provided that a regular file of the working tree is or could be there.
    pub fn working_path(&self, path: &str) -> Result<PathBuf> {
        let root = self.root()?;
        let file = on_disk(root, path);
        let is_inside = |real: PathBuf| {
            real.strip_prefix(root).is_ok_and(|inner| inner.iter().all(|name| name != ".git"))
        };
        let nearest = file.ancestors().find_map(|way| way.canonicalize().ok());
        let fault = if !nearest.is_some_and(is_inside) {
            "leads outside the working tree"
        } else if fs::metadata(&file).is_ok_and(|found| !found.is_file()) {
            // A pipe would never answer, and a device never end.
            "is not a regular file"
        } else {
            return Ok(file);
        };
        Err(Error::invalid(format!("{} {fault}, so it is left alone", text::line(path, 200)))
            .hint("put a regular file in its place, then try again"))
    }
}
