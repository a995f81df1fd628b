//! Pointing the environment at a checkout instead of the working tree.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::git::Repo;
use crate::util::error::Result;
use crate::util::files;

/// Variables whose paths may lead into the working tree.
const SEARCH_PATHS: &[&str] = &[
    "PATH",
    "PYTHONPATH",
    "MYPYPATH",
    "VIRTUAL_ENV",
    "NODE_PATH",
    "CLASSPATH",
    "RUBYLIB",
    "PERL5LIB",
    "BUNDLE_GEMFILE",
    "GOWORK",
];

/// Names the working tree that `run --worktree` made this one from.
const ORIGIN_FILE: &str = "ralph-origin";

/// The working tree that `run --worktree` made this one from, once this one is ready for use.
pub fn origin_of(repo: &Repo) -> Option<PathBuf> {
    std::fs::read_to_string(repo.git_dir().join(ORIGIN_FILE)).ok().map(PathBuf::from)
}

pub fn set_origin(repo: &Repo, origin: &Path) -> Result<()> {
    files::write(&repo.git_dir().join(ORIGIN_FILE), origin.to_string_lossy().as_bytes())
}

/// A loop in its own worktree inherits the user's environment, such as an active virtual
/// environment. Without this, it would test the user's files instead of its own.
pub fn redirect_from_origin(repo: &Repo, command: &mut Command, root: &Path) {
    if let Some(origin) = origin_of(repo) {
        redirect(command, &origin, root);
    }
}

pub fn redirect(command: &mut Command, work_dir: &Path, checkout: &Path) {
    let redirected = |path: PathBuf| {
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        let inner = real.and_then(|real| Some(checkout.join(real.strip_prefix(work_dir).ok()?)));
        inner.map_or(path, |inner| inner.components().collect())
    };
    for name in SEARCH_PATHS {
        let paths = variable(command, name)
            .map(|value| env::join_paths(env::split_paths(&value).map(redirected)));
        if let Some(Ok(paths)) = paths {
            command.env(name, paths);
        }
    }
    // Cargo goes by file times, so in a shared folder it would reuse a build of other code.
    if checkout.join("Cargo.toml").exists() || env::var_os("CARGO_TARGET_DIR").is_some() {
        command.env("CARGO_TARGET_DIR", checkout.join("target"));
    }
}

/// Puts `folders` at the front of a search path.
pub fn put_first(command: &mut Command, name: &str, mut folders: Vec<PathBuf>) {
    if folders.is_empty() {
        return;
    }
    folders.extend(variable(command, name).iter().flat_map(env::split_paths));
    if let Ok(paths) = env::join_paths(folders) {
        command.env(name, paths);
    }
}

/// The value that `command` will see.
fn variable(command: &Command, name: &str) -> Option<OsString> {
    let set = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| value);
    set.map(Into::into).or_else(|| env::var_os(name))
}
