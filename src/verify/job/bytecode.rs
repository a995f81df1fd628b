//! The folder in which jobs keep Python's bytecode.
//!
//! Python reuses a file's bytecode if its size and time, to the second, are unchanged. That is not
//! safe for a project's own files, which are rewritten quickly, but compiling for every run is slow.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::git::{FileTime, Repo};
use crate::util::error::Result;
use crate::util::files;

pub struct Bytecode(PathBuf);

impl Bytecode {
    /// The folder that a repository's commits use.
    pub fn folder_of(repo: &Repo) -> PathBuf {
        repo.cache_dir().join("bytecode")
    }

    /// Opens `folder`, with nothing left in it that may be stale for these copies of the project.
    pub fn open(folder: PathBuf, projects: &[&Path]) -> Result<Self> {
        let top = projects.first().and_then(|project| project.ancestors().last());
        top.map_or(Ok(()), |top| prune(&folder, top, projects))?;
        Ok(Self(folder))
    }

    pub fn give_to(&self, command: &mut Command) {
        // With a prefix, Python writes nothing beside the source, which is why people forbid it.
        command.env("PYTHONPYCACHEPREFIX", &self.0).env_remove("PYTHONDONTWRITEBYTECODE");
    }
}

/// Python lays out `cached` as `source` is. Folders that are gone, as a test's own soon are, go too.
fn prune(cached: &Path, source: &Path, projects: &[&Path]) -> Result<()> {
    let is_projects = projects.iter().any(|project| source.starts_with(project));
    let holds_project = projects.iter().any(|project| project.starts_with(source));
    if source.ends_with("site-packages") && !holds_project {
        return Ok(());
    }
    // Files keep their times when their folder is renamed, or a link to it is pointed elsewhere.
    let marker = inode(source).filter(|_| is_projects).map(|it| cached.join(format!("inode-{it}")));
    let is_same_folder = marker.as_ref().is_some_and(|marker| marker.exists());
    for entry in fs::read_dir(cached).into_iter().flatten().flatten() {
        let (path, source) = (entry.path(), source.join(entry.file_name()));
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_kept = || Some(&path) == marker.as_ref() || is_current(&path, &source);
            if is_projects && !(is_same_folder && is_kept()) {
                files::remove(&path)?;
            }
        } else if source.exists() {
            prune(&path, &source, projects)?;
        } else {
            files::remove(&path)?;
        }
    }
    // Without the marker, the folder is only compiled once more.
    marker.filter(|_| !is_same_folder).map(|marker| fs::write(marker, ""));
    Ok(())
}

#[cfg(unix)]
fn inode(folder: &Path) -> Option<u64> {
    fs::metadata(folder).ok().map(|found| std::os::unix::fs::MetadataExt::ino(&found))
}

#[cfg(not(unix))]
fn inode(_folder: &Path) -> Option<u64> {
    None
}

/// Whether `compiled` was written after the last change to its source, which is beside `place`.
fn is_current(compiled: &Path, place: &Path) -> bool {
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    let Some((module, _)) = name.rsplit_once(".cpython-") else { return false };
    let source = place.with_file_name(format!("{module}.py"));
    let times = FileTime::of(&source).zip(FileTime::of(compiled));
    !source.is_symlink() && times.is_some_and(|(source, compiled)| source.is_well_before(compiled))
}
