//! An index file in memory.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::OnceLock;

use gix::index::entry::{Flags, Mode};
use gix::index::{Entry, File};

use super::{Oid, path};

pub(super) struct ParsedIndex {
    file: File,
    layout: OnceLock<Layout>,
}

/// What takes a walk over every entry to learn.
#[derive(Default)]
struct Layout {
    folders: BTreeMap<Vec<u8>, Contents>,
    links: Vec<String>,
    hidden: Vec<String>,
}

/// What the index has directly in one folder.
#[derive(Default)]
pub(super) struct Contents {
    /// A folder's files lie in the index in several runs, with its subfolders between them.
    pub runs: Vec<Range<usize>>,
    /// By their whole names, in the index's order.
    pub subfolders: Vec<Vec<u8>>,
}

impl ParsedIndex {
    pub fn read(file: &Path, hash: gix::hash::Kind) -> Option<Self> {
        let skip_checksum = true;
        let file = File::at(file, hash, skip_checksum, Default::default()).ok()?;
        Some(Self { file, layout: OnceLock::new() })
    }

    /// The root tree from the index's cache, if that cache is still valid.
    pub fn cached_tree(&self) -> Option<Oid> {
        self.tree().filter(|cached| cached.num_entries.is_some()).map(|cached| cached.id)
    }

    /// By their names, each with its closing slash. The root's is empty.
    pub fn folders(&self) -> &BTreeMap<Vec<u8>, Contents> {
        &self.layout().folders
    }

    /// The symbolic links.
    pub fn links(&self) -> &[String] {
        &self.layout().links
    }

    /// The files that git has been told not to look at.
    pub fn hidden(&self) -> &[String] {
        &self.layout().hidden
    }

    fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self))
    }
}

impl Deref for ParsedIndex {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Layout {
    fn of(index: &File) -> Self {
        let mut layout = Self::default();
        layout.folders.insert(Vec::new(), Contents::default());
        let (mut current, mut start) = (&b""[..], 0);
        for (at, entry) in index.entries().iter().enumerate() {
            let folder = folder_of(entry.path(index));
            if folder != current {
                layout.add_run(current, start..at);
                (current, start) = (folder, at);
            }
            layout.note(entry, index);
        }
        layout.add_run(current, start..index.entries().len());
        layout
    }

    fn add_run(&mut self, mut folder: &[u8], run: Range<usize>) {
        let mut is_new = !self.folders.contains_key(folder);
        self.folders.entry(folder.to_vec()).or_default().runs.push(run);
        while is_new && let Some((_, name)) = folder.split_last() {
            let child = std::mem::replace(&mut folder, folder_of(name));
            is_new = !self.folders.contains_key(folder);
            self.folders.entry(folder.to_vec()).or_default().subfolders.push(child.to_vec());
        }
    }

    fn note(&mut self, entry: &Entry, index: &File) {
        if entry.mode == Mode::SYMLINK {
            self.links.push(path::decode(entry.path(index)));
        }
        if entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE) {
            self.hidden.push(path::decode(entry.path(index)));
        }
    }
}

fn folder_of(path: &[u8]) -> &[u8] {
    &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)]
}
