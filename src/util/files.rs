//! Reading files within a limit, and writing them whole or not at all.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::util::error::{Context, Error, Result};

/// The file's bytes, or `None` where it does not exist.
pub fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        opened => opened.cannot_use(path)?,
    };
    let length = file.metadata().map_or(0, |found| found.len());
    if length > limit as u64 {
        return Err(too_large(&path.to_string_lossy(), limit));
    }
    // With room to spare, one read takes it all and a second finds its end.
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).cannot_use(path)?;
    if bytes.len() > limit {
        return Err(too_large(&path.to_string_lossy(), limit));
    }
    Ok(Some(bytes))
}

pub fn too_large(name: &str, limit: usize) -> Error {
    Error::invalid(format!("{name} is larger than the limit of {} MiB", limit >> 20))
        .hint("make it smaller, then try again")
}

/// Replaces the file in one step, keeping its permissions and any link that leads to it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    write_via(target.parent().unwrap_or(Path::new(".")), path, bytes)
}

/// As [`write`], with the temporary file in `scratch`, which must be on the same file system.
pub fn write_via(scratch: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).cannot_use(folder)?;
    // An ordinary creation obeys the umask, where a temporary file would be private.
    let mut temporary = tempfile::Builder::new()
        .prefix(".ralph-git")
        .make_in(scratch, |temporary| File::create_new(temporary))
        .cannot_use(path)?;
    temporary.write_all(bytes).cannot_use(path)?;
    if let Ok(existing) = fs::metadata(&target) {
        temporary.as_file().set_permissions(existing.permissions()).cannot_use(path)?;
    }
    temporary.persist(&target).cannot_use(path).map(drop)
}

/// The value in a JSON file. `None` if the file is missing, too large or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path, limit: usize) -> Option<T> {
    serde_json::from_slice(&read(path, limit).ok()??).ok()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec(value).cannot("write JSON")?)
}

/// The paths in a folder, in no order. Empty if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Removes a file, a link or a whole folder, if it is there. A link's target stays.
pub fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).cannot_use(path),
        Ok(_) => fs::remove_file(path).cannot_use(path),
        Err(_) => Ok(()),
    }
}

/// Removes a file, and then each folder above it, below `root`, that has nothing else in it.
pub fn remove_with_empty_parents(root: &Path, path: &Path) -> Result<()> {
    remove(path)?;
    let mut parents = path.ancestors().skip(1).take_while(|&parent| parent != root);
    parents.try_for_each(fs::remove_dir).ok();
    Ok(())
}

/// Waits until no other process holds the lock at `path`, and holds it until the result is dropped.
pub fn wait_for_lock(path: &Path) -> Result<File> {
    path.parent().map(fs::create_dir_all).transpose().cannot_use(path)?;
    let lock = File::create(path).cannot_use(path)?;
    // Some network file systems have no locks.
    lock.lock().ok();
    Ok(lock)
}

/// Removes all but the newest `most` files of a folder. It trims in batches, so that most calls
/// only list the folder.
pub fn keep_newest(folder: &Path, most: usize) {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    if entries.len() <= most + most / 2 {
        return;
    }
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|found| found.modified()).ok());
    for entry in &entries[..entries.len() - most] {
        fs::remove_file(entry.path()).ok();
    }
}
