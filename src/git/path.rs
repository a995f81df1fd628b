//! A repository's paths as strings, whatever bytes they hold.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use crate::strays::{decode, encode};

#[cfg(unix)]
pub fn to_os(path: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(encode(path).into_owned())
}

#[cfg(not(unix))]
pub fn to_os(path: &str) -> OsString {
    path.into()
}

/// Where a repository path lies in the checkout at `root`.
pub fn on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(to_os(path))
}
