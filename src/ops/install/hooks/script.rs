//! Writing the scripts in this crate's `hooks/` folder to disk, and recognising them there.

use std::fs;
use std::path::Path;

use crate::ops::install::quoted_binary;
use crate::util::error::{Context, Result};
use crate::util::files;

const SHIM: &str = include_str!("../../../../hooks/shim.sh");
pub const FORWARDER: &str = include_str!("../../../../hooks/forward.sh");

/// How the scripts of every release begin. Changing this would disown the scripts already
/// installed.
const SIGNATURE: &str = "#!/bin/sh\n# Written by ralph-git.";

/// No tool generates a hook larger than this.
const SIZE_LIMIT: usize = 64 << 10;

/// The argument that makes a shim skip other tools' hooks, and ask the binary for its version.
pub const PROBE: &str = "--ralph-git-probe";

/// The script that passes `hook` to this binary. `placement` selects a branch of the script's
/// `case`.
pub fn shim(hook: &str, placement: &str) -> Result<String> {
    let script = SHIM.replace("@HOOK@", hook).replace("@PLACEMENT@", placement);
    Ok(script.replace("@BINARY@", &quoted_binary()?))
}

/// A script's text. A file that is missing, unreadable or too large reads as empty.
pub fn text(path: &Path) -> String {
    let bytes = files::read(path, SIZE_LIMIT).ok().flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn is_ours(path: &Path) -> bool {
    text(path).starts_with(SIGNATURE)
}

/// Whether the commands of a shim or a forwarder are not as ralph-git wrote them.
pub fn is_edited(path: &Path) -> bool {
    let text = text(path);
    let matches = |(line, ours): (&str, &str)| match ours.split_once("'@") {
        Some((assignment, _)) => line.starts_with(assignment) && line.ends_with('\''),
        None => line == ours,
    };
    let is_as = |ours: &str| {
        commands(&text).count() == commands(ours).count()
            && commands(&text).zip(commands(ours)).all(matches)
    };
    text.starts_with(SIGNATURE) && !is_as(SHIM) && !is_as(FORWARDER)
}

/// A script's lines without their comments, which may be worded otherwise in another release.
fn commands(script: &str) -> impl Iterator<Item = &str> {
    let lines = script.lines().map(|line| line.split(" # ").next().unwrap_or(line).trim());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Whether anything exists at `path`, even a broken link.
pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

pub fn write(path: &Path, script: &str) -> Result<()> {
    files::write(path, script.as_bytes())?;
    make_runnable(path).cannot_use(path)
}

#[cfg(unix)]
fn make_runnable(path: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    // Give execute permission to everyone who has read permission.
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
