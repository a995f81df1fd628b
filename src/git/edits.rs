//! Whether a working tree still has a tree's content, after a gate has run in it.

use std::path::Path;

use gix::index::entry::Stat;
use gix::index::fs::Metadata;
use gix::index::{Entry, File};
use rayon::prelude::*;

use super::program::Git;
use super::{Oid, path};
use crate::error::Result;

/// With fewer files, starting threads costs more than they save.
const WORTH_THREADS: usize = 2_000;

pub(super) fn read_index(file: &Path, hash: gix::hash::Kind) -> Option<File> {
    let skip_checksum = true;
    File::at(file, hash, skip_checksum, Default::default()).ok()
}

/// The tree that git has already worked out for an index, if it has.
pub(super) fn cached_tree(index: &File) -> Option<Oid> {
    index.tree().filter(|cached| cached.num_entries.is_some()).map(|cached| cached.id)
}

/// The tracked files that matter and are not as in `tree`. They are compared with the tree and not
/// with the index, since a gate may stage its edits.
pub(super) fn edits(
    git: Git,
    index: Option<&File>,
    root: &Path,
    tree: Oid,
    matters: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Vec<String>> {
    if let Some(index) = index.filter(|index| cached_tree(index) == Some(tree)) {
        let is_suspect = |entry: &Entry| {
            let name = path::decode(entry.path(index));
            !is_untouched(index, entry, &path::on_disk(root, &name)) && matters(&name)
        };
        let entries = index.entries();
        let has_suspects = match entries.len() < WORTH_THREADS {
            true => entries.iter().any(is_suspect),
            false => entries.par_iter().any(is_suspect),
        };
        if !has_suspects {
            return Ok(Vec::new());
        }
    }
    let options = ["--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff"];
    let git = git.args(["-c", "diff.autoRefreshIndex=true", "diff"]).args(options);
    let mut edited =
        git.args(["--ignore-submodules=untracked", &tree.to_string(), "--"]).fields()?;
    edited.retain(|name| matters(name));
    Ok(edited)
}

/// Any write or change of mode moves a file's change time. A file as young as the index could
/// have been written again within the clock's tick, so that proves nothing.
fn is_untouched(index: &File, entry: &Entry, file: &Path) -> bool {
    let stat =
        Metadata::from_path_no_follow(file).ok().and_then(|found| Stat::from_fs(&found).ok());
    let facts = |stat: &Stat| (stat.mtime, stat.ctime, stat.size, stat.ino);
    let written = index.timestamp();
    let changed = (i64::from(entry.stat.ctime.secs), entry.stat.ctime.nsecs);
    cfg!(unix)
        && stat.is_some_and(|stat| facts(&stat) == facts(&entry.stat))
        && changed < (written.unix_seconds(), written.nanoseconds())
        && !entry.mode.is_submodule()
}
