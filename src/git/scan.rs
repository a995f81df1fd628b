//! A quick look at a working tree, by names and file times alone.
//!
//! It never says that a file differs, only which ones git need not be asked about. In a large
//! tree that is nearly all.

use std::fs;
use std::path::Path;

use gix::index::{Entry, File};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::path;

/// With fewer files, starting threads costs more than they save.
const WORTH_THREADS: usize = 2_000;

/// An index's files by folder. A folder's name has its closing slash.
pub(super) struct Scan<'a> {
    index: &'a File,
    root: &'a Path,
    folders: FxHashMap<&'a [u8], Files<'a>>,
}

type Files<'a> = Vec<(&'a [u8], &'a Entry)>;

impl<'a> Scan<'a> {
    pub fn new(index: &'a File, root: &'a Path) -> Self {
        let mut folders = FxHashMap::from_iter([(&b""[..], Files::new())]);
        let files: Vec<_> =
            index.entries().iter().map(|entry| (split(entry.path(index)), entry)).collect();
        for run in files.chunk_by(|a, b| a.0.0 == b.0.0) {
            let mut folder = run[0].0.0;
            folders
                .entry(folder)
                .or_default()
                .extend(run.iter().map(|((_, name), entry)| (*name, *entry)));
            while let Some((_, name)) = folder.split_last() {
                folder = split(name).0;
                folders.entry(folder).or_default();
            }
        }
        Self { index, root, folders }
    }

    /// The tracked files that are missing, or may have been written.
    pub fn suspects(&self) -> Vec<String> {
        self.in_each_folder(|place, folder, files| {
            let is_untouched = untouched_in(self.index, place);
            let suspects = files.iter().filter(|(name, entry)| !is_untouched(name, entry));
            suspects.map(|(name, _)| path::decode(&[folder, name].concat())).collect()
        })
    }

    /// The files and folders that the index does not know, ignored or not.
    pub fn strangers(&self) -> Vec<String> {
        self.in_each_folder(|place, folder, files| {
            let known: FxHashSet<_> = files.iter().map(|file| file.0).collect();
            let strange = |found: fs::DirEntry| {
                let name = found.file_name();
                let name = name.as_encoded_bytes();
                let is_known = known.contains(name)
                    || name == b".git"
                    || (found.file_type().is_ok_and(|kind| kind.is_dir())
                        && self.folders.contains_key(&*[folder, name, b"/"].concat()));
                (!is_known).then(|| path::decode(&[folder, name].concat()))
            };
            fs::read_dir(place).into_iter().flatten().flatten().filter_map(strange).collect()
        })
    }

    fn in_each_folder(
        &self,
        look: impl Fn(&Path, &[u8], &Files) -> Vec<String> + Sync,
    ) -> Vec<String> {
        let look = |(folder, files): (&&[u8], &Files)| {
            look(&path::on_disk(self.root, &path::decode(folder)), folder, files)
        };
        match self.index.entries().len() < WORTH_THREADS {
            true => self.folders.iter().flat_map(look).collect(),
            false => self.folders.par_iter().flat_map_iter(look).collect(),
        }
    }
}

fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// Any write moves a file's change time. A file as young as the index could have been written
/// again within the clock's tick, so that proves nothing.
#[cfg(unix)]
fn untouched_in(index: &File, folder: &Path) -> impl Fn(&[u8], &Entry) -> bool {
    use gix::index::entry::Mode;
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
