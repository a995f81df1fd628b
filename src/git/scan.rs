//! A quick look at a working tree, by names and file times alone.
//!
//! It never says that a file's content differs, only which ones git need not be asked about. In a large
//! tree that is nearly all.

use std::fs;
use std::path::{Path, PathBuf};

use gix::index::entry::Mode;
use gix::index::{Entry, File};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::path;

/// With fewer files, starting threads costs more than they save.
const WORTH_THREADS: usize = 2_000;

/// An index's files by folder. A folder's name has its closing slash.
pub(super) struct Scan<'a> {
    index: &'a File,
    root: &'a Path,
    /// A folder's files lie in the index in several runs, with its subfolders between them.
    folders: FxHashMap<&'a [u8], Vec<&'a [Entry]>>,
}

struct Folder<'a> {
    name: &'a [u8],
    place: PathBuf,
    runs: &'a [&'a [Entry]],
    index: &'a File,
}

impl<'a> Scan<'a> {
    pub fn new(index: &'a File, root: &'a Path) -> Self {
        let mut folders = FxHashMap::from_iter([(&b""[..], Vec::new())]);
        let mut rest = index.entries();
        while let Some(first) = rest.first() {
            let mut folder = folder_of(first.path(index));
            let length = rest.iter().take_while(|it| folder_of(it.path(index)) == folder).count();
            folders.entry(folder).or_default().extend(rest.split_off(..length));
            while let Some((_, name)) = folder.split_last() {
                folder = folder_of(name);
                folders.entry(folder).or_default();
            }
        }
        Self { index, root, folders }
    }

    /// The tracked files that are missing, or may have been written.
    pub fn suspects(&self) -> Vec<String> {
        self.in_each_folder(|folder| {
            let is_untouched = untouched_in(self.index, &folder.place);
            let suspects = folder.files().filter(|(name, entry)| !is_untouched(name, entry));
            suspects.map(|(name, _)| folder.path_of(name)).collect()
        })
    }

    /// The files and folders that the index does not know, ignored or not.
    pub fn strangers(&self) -> Vec<String> {
        self.in_each_folder(|folder| {
            let known: Vec<_> = folder.files().map(|file| file.0).collect();
            let strange = |found: fs::DirEntry| {
                let name = found.file_name();
                let name = name.as_encoded_bytes();
                let is_known = known.binary_search(&name).is_ok()
                    || name == b".git"
                    || (found.file_type().is_ok_and(|kind| kind.is_dir())
                        && self.folders.contains_key(&*[folder.name, name, b"/"].concat()));
                (!is_known).then(|| folder.path_of(name))
            };
            fs::read_dir(&folder.place)
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(strange)
                .collect()
        })
    }

    /// Whether some file can be executed here and not as the index has it, or the other way round.
    /// A file system that shows every file as executable tells nothing.
    pub fn has_other_modes(&self) -> bool {
        let modes = self.in_each_folder(|folder| {
            let modes = |(name, entry): (_, &Entry)| {
                let is_executable =
                    is_executable(&path::on_disk(&folder.place, &path::decode(name)))?;
                Some((is_executable, entry.mode == Mode::FILE_EXECUTABLE))
            };
            folder.files().filter_map(modes).collect()
        });
        modes.iter().any(|(here, staged)| here != staged) && !modes.iter().all(|(here, _)| *here)
    }

    fn in_each_folder<T: Send>(&self, look: impl Fn(&Folder) -> Vec<T> + Sync) -> Vec<T> {
        let look = |(name, runs): (&&[u8], &Vec<_>)| {
            let place = path::on_disk(self.root, &path::decode(name));
            look(&Folder { name, place, runs, index: self.index })
        };
        match self.index.entries().len() < WORTH_THREADS {
            true => self.folders.iter().flat_map(look).collect(),
            false => self.folders.par_iter().flat_map_iter(look).collect(),
        }
    }
}

impl Folder<'_> {
    /// Sorted by name.
    fn files(&self) -> impl Iterator<Item = (&[u8], &Entry)> {
        let entries = self.runs.iter().copied().flatten();
        entries.map(|entry| (&entry.path(self.index)[self.name.len()..] as &[u8], entry))
    }

    fn path_of(&self, name: &[u8]) -> String {
        path::decode(&[self.name, name].concat())
    }
}

fn folder_of(path: &[u8]) -> &[u8] {
    &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)]
}

/// `None` for all but a regular file.
#[cfg(unix)]
fn is_executable(file: &Path) -> Option<bool> {
    use std::os::unix::fs::PermissionsExt;
    let found = fs::symlink_metadata(file).ok().filter(fs::Metadata::is_file)?;
    Some(found.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> Option<bool> {
    None
}

/// Any write moves a file's change time. A file as young as the index could have been written
/// again within the clock's tick, so that proves nothing.
#[cfg(unix)]
fn untouched_in(index: &File, folder: &Path) -> impl Fn(&[u8], &Entry) -> bool {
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
fn untouched_in(_: &File, _: &Path) -> impl Fn(&[u8], &Entry) -> bool {
    |_, _| false
}
