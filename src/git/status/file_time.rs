//! When a file last changed, by the file system's own clock.

use std::fs;
use std::path::Path;

use crate::git::Repo;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileTime {
    seconds: i64,
    nanoseconds: i64,
}

impl FileTime {
    /// The change time that a file had when it was staged.
    pub(super) fn staged(entry: &gix::index::Entry) -> Self {
        Self { seconds: entry.stat.ctime.secs.into(), nanoseconds: entry.stat.ctime.nsecs.into() }
    }

    /// The change time, which no program can set back.
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let found = fs::symlink_metadata(path).ok()?;
        Some(Self { seconds: found.ctime(), nanoseconds: found.ctime_nsec() })
    }

    /// Windows has only the modification time.
    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Option<Self> {
        let modified = fs::symlink_metadata(path).ok()?.modified().ok()?;
        let time = modified.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(Self {
            seconds: time.as_secs().try_into().ok()?,
            nanoseconds: time.subsec_nanos().into(),
        })
    }

    /// Whether it is the earlier one even where a file system keeps only whole seconds.
    pub fn is_well_before(self, other: Self) -> bool {
        self.seconds + 1 < other.seconds
    }
}

impl Repo {
    /// The time that a file written now would get. The system's clock may be ahead of that.
    pub fn file_system_time(&self) -> Option<FileTime> {
        FileTime::of(tempfile::NamedTempFile::new_in(self.git_dir()).ok()?.path())
    }
}
