//! The folders that held nothing untracked when they were last listed.
//!
//! Listing is a quarter of a large tree's scan. A new name moves its folder's change time, so a
//! folder with the same time and the same tracked names need not be listed again.

use std::fs;
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};

use gix::index::File;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::git::Repo;
use crate::util::files;

/// Seconds and nanoseconds.
type Time = (i64, i64);

pub(super) struct UntrackedCache {
    file: PathBuf,
    /// The file system that is known to keep its folders' times.
    device: u64,
    /// A folder as young as the index could change again within the clock's tick.
    older_than: Time,
    keys: FxHashSet<u64>,
}

impl UntrackedCache {
    /// `None` where folders' times cannot be trusted, as on some shared and virtual file systems.
    pub fn load(repo: &Repo, index: &File) -> Option<Self> {
        // git renames each new index into place, which must have moved that folder's time.
        let folder = Times::of(repo.git_dir())?;
        if folder.changed < Times::of(&repo.git_dir().join("index"))?.modified {
            return None;
        }
        let file = repo.cache_dir().join("folders");
        let bytes = fs::read(&file).unwrap_or_default();
        let keys = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let written = index.timestamp();
        let older_than = (written.unix_seconds(), written.nanoseconds().into());
        Some(Self { file, device: folder.device, older_than, keys })
    }

    /// A hash of `folder`'s time and its `tracked` names. Take it before listing the folder.
    pub fn key(&self, folder: &Path, tracked: impl Hash) -> Option<u64> {
        let Times { device, inode, changed, .. } = Times::of(folder)?;
        (device == self.device && changed < self.older_than)
            .then(|| FxBuildHasher.hash_one((inode, changed, tracked)))
    }

    pub fn has(&self, key: u64) -> bool {
        self.keys.contains(&key)
    }

    /// A failed write only makes the next scan slower, so it is ignored.
    pub fn replace(&self, keys: FxHashSet<u64>) {
        if !keys.is_subset(&self.keys) {
            let bytes: Vec<_> = keys.into_iter().flat_map(u64::to_le_bytes).collect();
            files::write(&self.file, &bytes).ok();
        }
    }
}

struct Times {
    device: u64,
    inode: u64,
    modified: Time,
    changed: Time,
}

impl Times {
    #[cfg(unix)]
    fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let found = fs::metadata(path).ok()?;
        Some(Self {
            device: found.dev(),
            inode: found.ino(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        })
    }

    /// Windows has no change time.
    #[cfg(not(unix))]
    fn of(_: &Path) -> Option<Self> {
        None
    }
}
