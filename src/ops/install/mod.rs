//! `install`, `uninstall` and `doctor`: setting up a clone's hooks, merge driver and configuration,
//! and checking that they still work.

pub mod detect;
pub mod doctor;
pub mod driver;
mod first_run;
pub mod hooks;
mod installation;
pub mod starter;
pub mod survey;

use std::path::Path;

pub use first_run::{Diagnosis, FirstRun, FirstRuns};
pub use installation::{Installation, paths_to_ignore};

use crate::git::Repo;
use crate::util::error::{Context, Result};

/// The path of `dir` within the working tree, with forward slashes. It is empty if `dir` is the top
/// of the working tree, or lies outside it.
pub fn folder_of(repo: &Repo, dir: &Path) -> Result<String> {
    let dir = dir.canonicalize().cannot_use(dir)?;
    let inner = dir.strip_prefix(repo.root()?).ok().filter(|_| !dir.starts_with(repo.git_dir()));
    Ok(inner.into_iter().flatten().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

/// This binary's path, to be put between single quotes in a script.
fn quoted_binary() -> Result<String> {
    let binary = std::env::current_exe().cannot("find the ralph-git binary")?;
    Ok(binary.to_string_lossy().replace('\'', r"'\''"))
}
