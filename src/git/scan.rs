//! A quick look at a working tree, by names and file times alone.
//!
//! It never says that a file differs, only which ones git need not be asked about. In a large
//! tree that is nearly all, and `git status` would take twice as long to find that out.

use std::fs::{self, Metadata};
use std::path::Path;

use gix::index::{Entry, File};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::path;

/// With fewer files, starting threads costs more than they save.
const WORTH_THREADS: usize = 2_000;

#[derive(Default)]
pub(super) struct Scan {
    /// Tracked files that are missing, or may have been written.
    pub suspects: Vec<String>,
    /// Files and folders that the index does not know, ignored or not.
    pub strangers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Names,
    Times,
}

pub(super) fn scan(index: &File, root: &Path, depth: Depth) -> Scan {
    let mut folders = FxHashMap::<&[u8], Vec<(&[u8], &Entry)>>::default();
    for entry in index.entries() {
        let (folder, name) = split(entry.path(index));
        folders.entry(folder).or_default().push((name, entry));
    }
    let mut known = FxHashSet::from_iter([&b""[..]]);
    for mut folder in folders.keys().copied() {
        while known.insert(folder) {
            folder = split(&folder[..folder.len() - 1]).0;
        }
    }
    let look = |folder: &&[u8]| {
        let files = folders.get(folder).map_or(&[][..], Vec::as_slice);
        let is_untouched = |entry: &Entry, found: &fs::DirEntry| {
            depth == Depth::Names
                || found.metadata().is_ok_and(|now| is_untouched(index, entry, &now))
        };
        look_in(root, folder, files, &known, is_untouched)
    };
    let scans: Vec<_> = match index.entries().len() < WORTH_THREADS {
        true => known.iter().map(look).collect(),
        false => known.par_iter().map(look).collect(),
    };
    scans.into_iter().fold(Scan::default(), |mut all, scan| {
        all.suspects.extend(scan.suspects);
        all.strangers.extend(scan.strangers);
        all
    })
}

/// `files` are sorted by name, as the index has them.
fn look_in(
    root: &Path,
    folder: &[u8],
    files: &[(&[u8], &Entry)],
    known: &FxHashSet<&[u8]>,
    is_untouched: impl Fn(&Entry, &fs::DirEntry) -> bool,
) -> Scan {
    let whole = |name: &[u8]| path::decode(&[folder, name].concat());
    let (mut scan, mut cleared) = (Scan::default(), vec![false; files.len()]);
    for found in
        fs::read_dir(path::on_disk(root, &path::decode(folder))).into_iter().flatten().flatten()
    {
        let name = found.file_name();
        let name = name.as_encoded_bytes();
        if let Ok(place) = files.binary_search_by(|file| file.0.cmp(name)) {
            cleared[place] = is_untouched(files[place].1, &found);
        } else if name != b".git"
            && !(found.file_type().is_ok_and(|kind| kind.is_dir())
                && known.contains(&*[folder, name, b"/"].concat()))
        {
            scan.strangers.push(whole(name));
        }
    }
    let doubtful = files.iter().zip(cleared).filter(|(_, is_cleared)| !is_cleared);
    scan.suspects.extend(doubtful.map(|(file, _)| whole(file.0)));
    scan
}

/// The folder, with its closing slash, and the name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// Any write moves a file's change time. A file as young as the index could have been written
/// again within the clock's tick, so that proves nothing.
#[cfg(unix)]
fn is_untouched(index: &File, entry: &Entry, now: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    use gix::index::entry::Mode;

    let (then, written) = (&entry.stat, index.timestamp());
    let mode = match (now.is_symlink(), now.mode() & 0o100 != 0) {
        (true, _) => Mode::SYMLINK,
        (_, true) => Mode::FILE_EXECUTABLE,
        _ => Mode::FILE,
    };
    // The index keeps the low 32 bits of each.
    let facts = [
        now.mtime(),
        now.mtime_nsec(),
        now.ctime(),
        now.ctime_nsec(),
        now.size() as i64,
        now.ino() as i64,
    ];
    facts.map(|fact| fact as u32)
        == [
            then.mtime.secs,
            then.mtime.nsecs,
            then.ctime.secs,
            then.ctime.nsecs,
            then.size,
            then.ino,
        ]
        && (i64::from(then.ctime.secs), then.ctime.nsecs)
            < (written.unix_seconds(), written.nanoseconds())
        && entry.mode == mode
}

/// Windows has no change time.
#[cfg(not(unix))]
fn is_untouched(_: &File, _: &Entry, _: &Metadata) -> bool {
    false
}
