//! Loads a log from the working tree or from a commit. An unusable log is treated as missing,
//! because it must not stop a loop.

use crate::git::{Oid, Repo};
use crate::util::error::Result;

/// A larger log is neither read nor added to.
pub const SIZE_LIMIT: usize = 64 << 20;

/// The log in the working tree. Returns `None` if it is missing, too large, not a regular file or
/// outside the working tree.
pub fn working(repo: &Repo, path: &str) -> Option<Vec<u8>> {
    repo.working_file(path, SIZE_LIMIT).ok().flatten()
}

/// The log in a blob, or `None` if it is too large.
pub fn committed(repo: &Repo, blob: Oid) -> Result<Option<Vec<u8>>> {
    repo.blob_within(blob, SIZE_LIMIT as u64)
}
