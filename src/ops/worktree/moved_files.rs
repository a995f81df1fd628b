//! Moves files out of the way of a rollback, which must neither fail nor destroy them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::git::{self, Oid, Repo};
use crate::util::error::{Context, Result};
use crate::util::{files, text};

/// The files that were moved. They cannot go into a snapshot, since they may be secret or huge.
#[must_use]
pub struct MovedFiles<'a> {
    repo: &'a Repo,
    folder: PathBuf,
    paths: Vec<String>,
}

impl<'a> MovedFiles<'a> {
    /// Like [`Repo::write_files`], but first moves whatever is in the way into the git directory.
    pub fn make_room_and_write(repo: &'a Repo, on_disk: Oid, wanted: Oid) -> Result<Self> {
        // This is outside the cache folder, which may be deleted at any time.
        let numbered = |number: u32| repo.common_dir().join(format!("ralph-kept/{number}"));
        let folder = numbered((1..).find(|&number| !numbered(number).exists()).unwrap_or_default());
        let mut moved_files = Self { repo, folder, paths: Vec::new() };
        let written = moved_files.move_obstacles(on_disk, wanted).and_then(|()| {
            let moved = moved_files.paths.iter().map(|path| (path.as_str(), None));
            repo.write_files(repo.edit_tree(on_disk, moved)?, wanted)
        });
        match written {
            Ok(()) => Ok(moved_files),
            Err(mut error) => {
                error.hints.extend(moved_files.put_back()?);
                Err(error)
            }
        }
    }

    fn move_obstacles(&mut self, on_disk: Oid, wanted: Oid) -> Result<()> {
        for path in self.repo.obstacles(on_disk, wanted)? {
            rename(&git::on_disk(self.repo.root()?, &path), &git::on_disk(&self.folder, &path))
                .cannot(format_args!("move {} out of the way", text::line(&path, 200)))
                .map_err(|error| error.hint("move it elsewhere, then run the command again"))?;
            self.paths.push(path);
        }
        Ok(())
    }

    /// Returns each file whose place is free again. If any remain, says where they are.
    pub fn put_back(self) -> Result<Option<String>> {
        let (root, mut remaining) = (self.repo.root()?, Vec::new());
        for path in &self.paths {
            let (kept, place) = (git::on_disk(&self.folder, path), git::on_disk(root, path));
            let is_free = place.symlink_metadata().is_err()
                && !git::parents(path).any(|parent| git::on_disk(root, parent).is_symlink());
            if !((is_free || is_copy(&kept, &place)) && rename(&kept, &place).is_ok()) {
                remaining.push(path);
            }
        }
        if remaining.is_empty() {
            // Only empty folders are left.
            return if self.paths.is_empty() {
                Ok(None)
            } else {
                files::remove(&self.folder).map(|()| None)
            };
        }
        Ok(Some(format!(
            "moved {}, which no commit holds, out of the way and into {}",
            text::list(remaining, 5),
            self.folder.strip_prefix(root).unwrap_or(&self.folder).display()
        )))
    }
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::rename(from, to)
}

/// Whether both are regular files with the same content.
fn is_copy(one: &Path, other: &Path) -> bool {
    let length = |path: &Path| Some(path.symlink_metadata().ok().filter(|it| it.is_file())?.len());
    length(one).is_some_and(|it| Some(it) == length(other))
        && fs::read(one).is_ok_and(|one| fs::read(other).is_ok_and(|other| one == other))
}
