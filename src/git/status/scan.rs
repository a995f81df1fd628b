//! A quick look at a working tree, by names and file times alone.
//!
//! It rules out the files that cannot have changed, which in a large tree is nearly all of them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gix::index::entry::Mode;
use gix::index::{Entry, File};
use rayon::prelude::*;

use super::FileTime;
use super::monitor::Reported;
use super::untracked_cache::UntrackedCache;
use crate::git::parsed_index::{Contents, ParsedIndex};
use crate::git::{Index, Repo, path};

/// With fewer files, starting threads and remembering folders cost more than they save.
const LARGE: usize = 2_000;

pub(super) struct Scan<'a> {
    index: &'a ParsedIndex,
    root: &'a Path,
    /// If there is a file monitor, the only files that need a look.
    reported: Option<Reported>,
}

struct Folder<'a> {
    name: &'a [u8],
    place: PathBuf,
    contents: &'a Contents,
    index: &'a File,
}

impl<'a> Scan<'a> {
    pub fn new(index: &'a ParsedIndex, root: &'a Path) -> Self {
        Self { index, root, reported: None }
    }

    /// Uses git's file monitor, if there is one and the tree is large enough to gain from it.
    pub fn with_monitor(self, index: &Index) -> Self {
        let is_large = self.index.entries().len() >= LARGE;
        Self { reported: is_large.then(|| index.reported_by_monitor()).flatten(), ..self }
    }

    /// The tracked files that are missing, or may have been written since they were staged. With
    /// `since`, also those that changed after that and were staged again.
    pub fn touched(&self, since: Option<FileTime>) -> Vec<String> {
        self.in_each_folder(|folder| self.touched_in(folder, since))
    }

    /// The same, and the files and folders that the index does not know, ignored or not.
    pub fn touched_and_untracked(
        &self,
        since: Option<FileTime>,
        repo: &Repo,
    ) -> (Vec<String>, Vec<String>) {
        let is_large = self.index.entries().len() >= LARGE;
        let cache = is_large.then(|| UntrackedCache::load(repo, self.index)).flatten();
        let looks = self.in_each_folder(|folder| {
            let files: Vec<_> = folder.files().map(|file| file.0).collect();
            let tracked = (&files, &folder.contents.subfolders);
            let key = cache.as_ref().and_then(|cache| cache.key(&folder.place, tracked));
            let is_known = cache.as_ref().zip(key).is_some_and(|(known, key)| known.has(key));
            let found = if is_known { Ok(Vec::new()) } else { self.untracked_in(folder, &files) };
            let key = key.filter(|_| found.as_ref().is_ok_and(Vec::is_empty));
            vec![(key, self.touched_in(folder, since), found.unwrap_or_default())]
        });
        let (keys, touched, untracked): (Vec<_>, Vec<_>, Vec<_>) = looks.into_iter().collect();
        if let Some(cache) = cache {
            cache.replace(keys.into_iter().flatten().collect());
        }
        (touched.concat(), untracked.concat())
    }

    fn touched_in(&self, folder: &Folder, since: Option<FileTime>) -> Vec<String> {
        let is_as_staged = as_staged_in(self.index, &folder.place);
        let is_vouched_for = |entry: &Entry| {
            let path = || path::decode(entry.path(self.index));
            self.reported.as_ref().is_some_and(|reported| !reported.contains(&path()))
        };
        let touched = folder.files().filter(|(name, entry)| {
            since.is_some_and(|since| FileTime::staged(entry) > since)
                || !(is_vouched_for(entry) || is_as_staged(name, entry))
        });
        touched.map(|(name, _)| folder.path_of(name)).collect()
    }

    /// `files` are the folder's tracked ones, sorted.
    fn untracked_in(&self, folder: &Folder, files: &[&[u8]]) -> io::Result<Vec<String>> {
        let mut untracked = Vec::new();
        for found in fs::read_dir(&folder.place)? {
            let found = found?;
            let name = found.file_name();
            let name = name.as_encoded_bytes();
            let is_known = files.binary_search(&name).is_ok()
                || name == b".git"
                || (found.file_type().is_ok_and(|kind| kind.is_dir())
                    && self.index.folders().contains_key(&[folder.name, name, b"/"].concat()));
            untracked.extend((!is_known).then(|| folder.path_of(name)));
        }
        Ok(untracked)
    }

    /// Whether some file's executable bit differs from the one in the index.
    pub fn has_other_modes(&self) -> bool {
        let differing = self.in_each_folder(|folder| {
            let differs = |(name, entry): &(&[u8], &Entry)| {
                let is_staged_so = entry.mode == Mode::FILE_EXECUTABLE;
                is_executable(&path::on_disk(&folder.place, &path::decode(name)))
                    == Some(!is_staged_so)
            };
            folder.files().filter(differs).map(drop).collect()
        });
        !differing.is_empty()
    }

    fn in_each_folder<T: Send>(&self, look: impl Fn(&Folder) -> Vec<T> + Sync) -> Vec<T> {
        let look = |(name, contents): (&Vec<u8>, &Contents)| {
            let place = path::on_disk(self.root, &path::decode(name));
            look(&Folder { name, place, contents, index: self.index })
        };
        let folders = Vec::from_iter(self.index.folders());
        match self.index.entries().len() < LARGE {
            true => folders.into_iter().flat_map(look).collect(),
            // Small batches, so that no thread is left working alone at the end.
            false => folders.into_par_iter().with_max_len(4).flat_map_iter(look).collect(),
        }
    }
}

impl Folder<'_> {
    /// Sorted by name.
    fn files(&self) -> impl Iterator<Item = (&[u8], &Entry)> {
        let entries = self.contents.runs.iter().flat_map(|run| &self.index.entries()[run.clone()]);
        entries.map(|entry| (&entry.path(self.index)[self.name.len()..] as &[u8], entry))
    }

    fn path_of(&self, name: &[u8]) -> String {
        path::decode(&[self.name, name].concat())
    }
}

/// `None` unless it is a regular file.
#[cfg(unix)]
pub(super) fn is_executable(file: &Path) -> Option<bool> {
    use std::os::unix::fs::PermissionsExt;
    let found = fs::symlink_metadata(file).ok().filter(fs::Metadata::is_file)?;
    Some(found.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
pub(super) fn is_executable(_: &Path) -> Option<bool> {
    None
}

/// Any write moves a file's change time. A file that is as new as the index could have been written
/// again within one tick of the clock, so it never counts as untouched.
#[cfg(unix)]
fn as_staged_in(index: &File, folder: &Path) -> impl Fn(&[u8], &Entry) -> bool {
    use rustix::fs::{AtFlags, FileType, OFlags};

    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let folder = rustix::fs::open(folder, flags, rustix::fs::Mode::empty()).ok();
    let written = (index.timestamp().unix_seconds(), index.timestamp().nanoseconds());
    move |name, entry| {
        let stat = |folder| rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();
        let Some(now) = folder.as_ref().and_then(stat) else { return false };
        let mode = match FileType::from_raw_mode(now.st_mode) {
            FileType::Symlink => Mode::SYMLINK,
            _ if now.st_mode & 0o100 != 0 => Mode::FILE_EXECUTABLE,
            _ => Mode::FILE,
        };
        // The index keeps the low 32 bits of each.
        let then = &entry.stat;
        (now.st_mtime as u32, now.st_mtime_nsec as u32) == (then.mtime.secs, then.mtime.nsecs)
            && (now.st_ctime as u32, now.st_ctime_nsec as u32)
                == (then.ctime.secs, then.ctime.nsecs)
            && (now.st_size as u32, now.st_ino as u32, mode) == (then.size, then.ino, entry.mode)
            && (i64::from(then.ctime.secs), then.ctime.nsecs) < written
    }
}

/// Windows has no change time.
#[cfg(not(unix))]
fn as_staged_in(_: &File, _: &Path) -> impl Fn(&[u8], &Entry) -> bool {
    |_, _| false
}
