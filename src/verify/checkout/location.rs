//! Where the reused checkout lives.
//!
//! It is in the user's cache folder. Inside the repository, a tool that looks upwards for its
//! manifest would find the real working tree, and some test runners skip everything below `.git`.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, thread, time};

use crate::git::{Digest, Repo};
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::{files, process};

/// One for each worktree that was used lately. A checkout is as large as its project.
const CHECKOUTS_KEPT: usize = 12;

/// This worktree's folder for its checkout.
pub fn folder_for(repo: &Repo) -> Result<PathBuf> {
    let owner = repo.git_dir().as_os_str().as_encoded_bytes();
    let all = checkouts_folder(repo);
    let folder = all.join(format!("{:.16}", Digest::default().add(owner).hex()));
    if !folder.exists() {
        prune(&all);
        files::write(&folder.join("owner"), owner)?;
    }
    Ok(folder)
}

fn checkouts_folder(repo: &Repo) -> PathBuf {
    let named =
        |variable: &str| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = [
        named("XDG_CACHE_HOME"),
        named("LOCALAPPDATA"),
        named("HOME").map(|work_dir| work_dir.join(".cache")),
    ];
    let is_outside =
        |folder: &PathBuf| repo.work_dir().is_none_or(|root| !folder.starts_with(root));
    let folders = caches.into_iter().flatten().map(|cache| cache.join("ralph-git/checkouts"));
    // An agent's sandbox may allow no writing in the home folder.
    let is_writable = |folder: &PathBuf| {
        fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
    };
    folders
        .filter(is_outside)
        .find(is_writable)
        .unwrap_or_else(|| repo.cache_dir().join("checkouts"))
}

/// Removes the checkouts of repositories that are gone, and the least used of the others.
fn prune(all: &Path) {
    let mut folders: Vec<_> =
        fs::read_dir(all).into_iter().flatten().flatten().map(|it| it.path()).collect();
    // Each use rewrites the lock file.
    folders.sort_by_cached_key(|folder| {
        Reverse(fs::metadata(folder.join("lock")).and_then(|lock| lock.modified()).ok())
    });
    for (rank, folder) in folders.iter().enumerate() {
        let owner = fs::read_to_string(folder.join("owner"));
        let is_repository_gone =
            owner.is_ok_and(|owner| matches!(Path::new(&owner).try_exists(), Ok(false)));
        // The lock is held until the folder is gone.
        let lock = File::open(folder.join("lock")).ok().filter(|lock| lock.try_lock().is_ok());
        if is_repository_gone || (rank + 1 >= CHECKOUTS_KEPT && lock.is_some()) {
            files::remove(folder).ok();
        }
    }
}

pub fn wait_for_lock(path: &Path, console: &dyn Console) -> Result<File> {
    let lock = File::create(path).cannot_use(path)?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(cause)) => return Err(cause).cannot_use(path),
            Err(TryLockError::WouldBlock) if process::interrupted() => {
                return Err(Error::interrupted());
            }
            Err(TryLockError::WouldBlock) => {
                console.status(Some("waiting for another ralph-git to finish its gates"));
                thread::sleep(time::Duration::from_millis(100));
            }
        }
    }
}
