//! The scripts in `hooks/`, as files on disk.

use std::fs;
use std::path::Path;

use crate::util::error::{Context, Result};
use crate::util::files;

const SHIM: &str = include_str!("../../../../hooks/shim.sh");
pub const FORWARDER: &str = include_str!("../../../../hooks/forward.sh");

/// How every release's scripts begin.
const SIGNATURE: &str = "#!/bin/sh\n# Written by ralph-git.";

const LAST_LINE: &str =
    "# Lines added here never run. Write a new file instead, and ralph-git will run that first.";

/// A hook that is larger is nobody's generated script.
const SIZE_LIMIT: usize = 64 << 10;

/// The argument that makes a shim run nobody else's hook, and ask the binary for its version.
pub const PROBE: &str = "--ralph-git-probe";

/// The script that hands `hook` to this binary. `placement` is one of the script's own cases.
pub fn shim(hook: &str, placement: &str) -> Result<String> {
    let script = SHIM.replace("@HOOK@", hook).replace("@PLACEMENT@", placement);
    Ok(script.replace("@BINARY@", &crate::ops::install::quoted_binary()?))
}

/// What a small script says. Anything else reads as empty.
pub fn text(path: &Path) -> String {
    let bytes = files::read(path, SIZE_LIMIT).ok().flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn is_ours(path: &Path) -> bool {
    text(path).starts_with(SIGNATURE)
}

/// Whether someone has added lines to the end of a shim.
pub fn is_extended(path: &Path) -> bool {
    let text = text(path);
    let added = text.split_once(LAST_LINE).map_or("", |(_, added)| added);
    text.starts_with(SIGNATURE) && !added.trim().is_empty()
}

/// Whether anything has this name, even a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

pub fn write(path: &Path, script: &str) -> Result<()> {
    // A checkout of this crate with autocrlf embeds line ends that sh cannot read.
    files::write(path, script.replace("\r\n", "\n").as_bytes())?;
    make_runnable(path).cannot_use(path)
}

#[cfg(unix)]
fn make_runnable(path: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    // Whoever may read it may run it.
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
fn make_runnable(_: &Path) -> std::io::Result<()> {
    Ok(())
}

#[cfg(unix)]
pub fn is_runnable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
pub fn is_runnable(path: &Path) -> bool {
    path.is_file()
}
