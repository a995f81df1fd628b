//! Borrowing the working tree's ignored dependencies for a checkout.

use std::fs;
use std::path::Path;

use super::mirror::Mirror;
use crate::git::{self, Oid, Repo};
use crate::parse::code::folders;
use crate::parse::config;
use crate::util::error::{Context, Result};
use crate::util::{files, text};

/// Besides [`folders::may_be_output`], what tools write while they work on a project's code.
const OUTPUT_NAMES: &[&str] = &[
    ".build",
    ".dart_tool",
    "TestResults",
    "tmp",
    ".tmp",
    "logs",
    ".coverage",
    ".eslintcache",
    ".git",
];
const OUTPUT_ENDINGS: &[&str] = &[".log", ".o", ".pyc", ".class", ".tsbuildinfo"];

/// Removes what the last `borrow` put into the checkout.
pub fn remove_borrowed(checkout: &Path, list: &Path) -> Result<()> {
    let listed = fs::read_to_string(list).unwrap_or_default();
    for path in listed.split_terminator('\0').filter(|path| config::repository_path(path).is_ok()) {
        remove_inside(checkout, &git::on_disk(checkout, path))?;
    }
    files::remove(list)
}

/// Borrows the submodules and those of `ignored` that were not built from the working tree's code.
///
/// A submodule among `differences` is checked out as `tree` has it instead. Returns those for which
/// that is not possible.
pub fn borrow(
    repo: &Repo,
    tree: Oid,
    ignored: &[String],
    checkout: &Path,
    list: &Path,
    differences: &[String],
) -> Result<Vec<String>> {
    let work_dir = repo.root()?;
    let mut paths = Vec::new();
    for path in ignored.iter().map(|path| path.trim_end_matches('/')) {
        // .NET builds into these two.
        let is_beside_obj = |folder| ignored.contains(&format!("{folder}obj/"));
        let is_built = path.strip_suffix("bin").is_some_and(is_beside_obj);
        if !is_built && !is_output(repo, tree, path)? && repo.entry(tree, path)?.is_none() {
            paths.push(path.to_owned());
        }
    }
    let submodules = repo.submodules(tree)?.present;
    paths.extend(submodules.iter().cloned());
    files::write(list, paths.iter().flat_map(|path| [path, "\0"]).collect::<String>().as_bytes())?;

    let mirror = Mirror { work_dir, checkout, copies: false };
    let mut reachable = Vec::new();
    for path in &paths {
        let (from, to) = (git::on_disk(work_dir, path), git::on_disk(checkout, path));
        if !remove_inside(checkout, &to)? {
            continue;
        }
        if !(submodules.contains(path) && differences.contains(path)) {
            mirror
                .mirror(&from, &to)
                .cannot(format_args!("borrow {path} for the private checkout"))?;
        } else if let Some(pinned) = repo.entry(tree, path)? {
            // An export would lack the submodule's own submodules.
            if git::export_submodule(&from, pinned.id, &to).is_err()
                || to.join(".gitmodules").exists()
            {
                reachable.push(path.clone());
            }
        }
    }
    Ok(reachable)
}

pub(super) fn is_output(repo: &Repo, tree: Oid, path: &str) -> Result<bool> {
    let ends = path.match_indices('/').map(|slash| slash.0).chain([path.len()]);
    for folder in ends.map(|end| &path[..end]) {
        let name = text::last_name(folder);
        if !folders::may_be_output(name) && !OUTPUT_NAMES.contains(&name) {
            continue;
        }
        // `packages/build` is a package if it has committed files other than a `.gitkeep`.
        let committed = repo.entry(tree, folder)?.filter(|entry| entry.is_tree());
        let entries = committed.map(|folder| repo.entries(folder.id)).transpose()?;
        if entries.iter().flatten().all(|(name, _)| name.starts_with('.')) {
            return Ok(true);
        }
    }
    Ok(OUTPUT_ENDINGS.iter().any(|ending| path.ends_with(ending)))
}

/// Removes `path`, and returns false instead if a link on the way leads out of the checkout.
fn remove_inside(checkout: &Path, path: &Path) -> Result<bool> {
    let nearest = path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    let is_inside = nearest.is_some_and(|folder| folder.starts_with(checkout) && folder.is_dir());
    if is_inside {
        files::remove(path)?;
    }
    Ok(is_inside)
}
