//! Committed symbolic links with an absolute target, which lead to one place from every checkout.

use std::path::{Path, PathBuf};

use crate::git::{self, Oid, Repo};
use crate::util::error::Result;

/// Those of `differences` in `work_dir` that one of the `links` in `root` leads to.
pub(super) fn reachable(
    root: &Path,
    links: &[String],
    work_dir: &Path,
    differences: &[String],
) -> Vec<String> {
    let targets = links.iter().filter_map(|link| target(root, link));
    let targets: Vec<_> = targets.filter(|target| target.starts_with(work_dir)).collect();
    let is_reached = |path: &&String| {
        let file = git::on_disk(work_dir, path);
        targets.iter().any(|target| file.starts_with(target))
    };
    differences.iter().filter(is_reached).cloned().collect()
}

/// The `links` in `root` that lead to a file of `tree` as another clone or worktree has it.
pub fn links_into_other_copies(
    repo: &Repo,
    tree: Oid,
    root: &Path,
    links: &[String],
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for link in links {
        let Some(target) = target(root, link).filter(|target| !target.starts_with(root)) else {
            continue;
        };
        let copy = target.ancestors().find(|folder| folder.join(".git").exists());
        let copy = copy.filter(|&copy| Some(copy) != repo.work_dir());
        let inner = copy.and_then(|copy| target.strip_prefix(copy).ok()?.to_str());
        if let Some(inner) = inner.filter(|inner| *inner != link)
            && repo.entry(tree, inner)?.is_some()
        {
            found.push(link.clone());
        }
    }
    Ok(found)
}

/// A target that does not exist counts too, since its absence may be the difference.
fn target(root: &Path, link: &str) -> Option<PathBuf> {
    let link = git::on_disk(root, link);
    link.canonicalize().or_else(|_| link.read_link()).ok()
}
