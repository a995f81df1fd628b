//! Pointing the environment at a checkout instead of the working tree.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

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

pub fn redirect(command: &mut Command, work_dir: &Path, checkout: &Path) {
    let redirected = |path: PathBuf| {
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        let inner = real.and_then(|real| Some(checkout.join(real.strip_prefix(work_dir).ok()?)));
        inner.map_or(path, |inner| inner.components().collect())
    };
    for name in SEARCH_PATHS {
        let paths = env::var_os(name)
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
    let set = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| value);
    let present = set.map(Into::into).or_else(|| env::var_os(name));
    folders.extend(present.iter().flat_map(env::split_paths));
    if let Ok(paths) = env::join_paths(folders) {
        command.env(name, paths);
    }
}
