//! The folder in which jobs keep Python's bytecode.
//!
//! Python reuses a file's bytecode if its size and time, to the second, are unchanged. That is not
//! safe for a project's own files, but compiling its dependencies for every run is slow.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::git::Repo;
use crate::util::error::Result;
use crate::util::files;

pub struct Bytecode(PathBuf);

impl Bytecode {
    /// The folder that a repository's commits use.
    pub fn folder_of(repo: &Repo) -> PathBuf {
        repo.cache_dir().join("bytecode")
    }

    /// Opens `folder`, with nothing left in it that was compiled from these copies of the project.
    pub fn without(folder: PathBuf, projects: &[&Path]) -> Result<Self> {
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
    for entry in fs::read_dir(cached).into_iter().flatten().flatten() {
        let source = source.join(entry.file_name());
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            is_projects.then(|| files::remove(&entry.path())).transpose()?;
        } else if !source.exists() {
            files::remove(&entry.path())?;
        } else if !source.join("pyvenv.cfg").exists() {
            prune(&entry.path(), &source, projects)?;
        }
    }
    Ok(())
}
