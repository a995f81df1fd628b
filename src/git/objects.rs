//! Commits, trees and blobs.

use std::string::FromUtf8Error;

use gix::objs::tree::EntryKind;
use gix::objs::{CommitRef, TreeRefIter};
use serde::{Deserialize, Serialize};

use super::{OBJECT_CACHE_BYTES, Oid, Repo, path};
use crate::util::error::{CHECK_THE_DISK, Context, Result};

/// Larger files are compared by id, not by line.
pub const TEXT_LIMIT: u64 = 1 << 20;

/// The parts of a commit that ralph-git reads.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The null id for a commit that has not been made yet.
    pub id: Oid,
    pub tree: Oid,
    /// Empty at a shallow boundary.
    pub parents: Vec<Oid>,
    pub message: String,
    /// The committer's time, in seconds since 1970.
    pub time: i64,
}

impl Commit {
    pub fn first_parent(&self) -> Option<Oid> {
        self.parents.first().copied()
    }

    pub fn subject(&self) -> &str {
        self.message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default()
    }
}

/// A tree entry without its name: a file, folder, symlink or submodule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub id: Oid,
    pub(super) kind: EntryKind,
}

impl Entry {
    pub fn file(id: Oid) -> Self {
        Self { id, kind: EntryKind::Blob }
    }

    pub fn is_tree(&self) -> bool {
        self.kind == EntryKind::Tree
    }

    /// Whether this is a regular file, rather than a folder, symlink or submodule.
    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }

    pub fn is_submodule(&self) -> bool {
        self.kind == EntryKind::Commit
    }

    pub fn mode(&self) -> u16 {
        self.kind as u16
    }
}

/// What can be read of an object without unpacking it.
#[derive(Clone, Copy)]
pub struct ObjectHeader {
    pub size: u64,
    /// The length of its delta chain.
    pub depth: u32,
}

/// Text blobs that another thread has already unpacked.
pub type TextCache = rustc_hash::FxHashMap<Oid, String>;

/// An abbreviated id for messages.
pub fn short(id: Oid) -> String {
    id.to_hex_with_len(10).to_string()
}

/// A hash of several fields, for cache keys and short labels.
#[derive(Default)]
pub struct Digest(Vec<u8>);

impl Digest {
    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.extend((field.len() as u64).to_le_bytes());
        self.0.extend(field);
        self
    }

    pub fn hex(&self) -> String {
        let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
        hasher.update(&self.0);
        // Only SHA-1 can fail here, when it detects a collision.
        hasher.try_finalize().map(|id| id.to_string()).unwrap_or_default()
    }
}

impl Repo {
    pub fn empty_tree(&self) -> Oid {
        Oid::empty_tree(self.gix.object_hash())
    }

    pub fn null_id(&self) -> Oid {
        Oid::null(self.gix.object_hash())
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let data = self.object(id, "commit")?;
        let commit =
            CommitRef::from_bytes(&data, id.kind()).cannot(format_args!("read commit {id}"))?;
        let cut_off = self.boundary.contains(&id);
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents: if cut_off { Vec::new() } else { commit.parents().collect() },
            message: String::from_utf8_lossy(commit.message).into_owned(),
            time: commit.time().map_or(0, |time| time.seconds),
        })
    }

    /// Replaces the cache that a blob is looked for in first.
    pub fn cache_texts(&self, texts: TextCache) {
        self.text_cache.replace(texts);
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, "blob")
    }

    /// Returns `None` if a partial clone has not fetched the object.
    pub fn header(&self, id: Oid) -> Result<Option<ObjectHeader>> {
        let header = self.gix.try_find_header(id).cannot(format_args!("read object {id}"))?;
        Ok(header.map(|it| ObjectHeader { size: it.size(), depth: it.num_deltas().unwrap_or(0) }))
    }

    /// A blob's size, taken from its header if possible, or 0 for `None`. A blob that cannot be
    /// fetched counts as too large to read, because large blobs are what a copy of a repository
    /// usually leaves out.
    pub fn size(&self, id: Option<Oid>) -> Result<u64> {
        let Some(id) = id else { return Ok(0) };
        if let Some(text) = self.text_cache.borrow().get(&id) {
            return Ok(text.len() as u64);
        }
        match self.header(id)? {
            Some(header) => Ok(header.size),
            None => Ok(self.blob(id).map_or(TEXT_LIMIT + 1, |bytes| bytes.len() as u64)),
        }
    }

    /// The blob, or `None` if it is larger than `limit`. The size is checked before unpacking.
    pub fn blob_within(&self, id: Oid, limit: u64) -> Result<Option<Vec<u8>>> {
        if let Some(text) = self.text_cache.borrow().get(&id) {
            return Ok((text.len() as u64 <= limit).then(|| text.clone().into_bytes()));
        }
        let bytes = match self.header(id)?.map_or(0, |header| header.size) {
            size if size > limit => return Ok(None),
            // A cache of gix keeps the buffer of each object that it turns away, without counting it.
            // A clone has caches of its own, and they are dropped with it.
            size if size >= OBJECT_CACHE_BYTES as u64 => {
                let gix = self.gix.clone();
                gix.find_object(id).cannot(format_args!("read blob {id}"))?.detach().data
            }
            _ => self.blob(id)?,
        };
        Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= limit))
    }

    /// A blob as text, or `None` if it is binary or too large to compare by line. No blob gives an
    /// empty string.
    pub fn text(&self, id: Option<Oid>) -> Result<Option<String>> {
        let Some(id) = id else { return Ok(Some(String::new())) };
        if let Some(text) = self.text_cache.borrow().get(&id) {
            return Ok(Some(text.clone()));
        }
        let bytes = (self.size(Some(id))? <= TEXT_LIMIT).then(|| self.blob(id)).transpose()?;
        Ok(bytes.and_then(as_text))
    }

    /// The direct entries of a tree, in git's order.
    pub fn entries(&self, tree: Oid) -> Result<Vec<(String, Entry)>> {
        let data = self.object(tree, "tree")?;
        let entries = parse_tree(tree, &data)?;
        Ok(entries.into_iter().map(|(name, entry)| (path::decode(name), entry)).collect())
    }

    /// The entry at `path`, which may be several folders below `tree`.
    pub fn entry(&self, tree: Oid, path: &str) -> Result<Option<Entry>> {
        let mut found = Entry { id: tree, kind: EntryKind::Tree };
        for name in path::encode(path).split(|&byte| byte == b'/') {
            if !found.is_tree() {
                return Ok(None);
            }
            let data = self.object(found.id, "tree")?;
            match parse_tree(found.id, &data)?.into_iter().find(|entry| entry.0 == name) {
                Some((_, entry)) => found = entry,
                None => return Ok(None),
            }
        }
        Ok(Some(found))
    }

    /// The blob of the regular file at `path`.
    pub fn file_id(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        Ok(self.entry(tree, path)?.filter(Entry::is_file).map(|entry| entry.id))
    }

    /// The content of the regular file at `path`.
    pub fn file(&self, tree: Oid, path: &str) -> Result<Option<Vec<u8>>> {
        self.file_id(tree, path)?.map(|id| self.blob(id)).transpose()
    }

    /// The id that these bytes would have as a blob.
    pub fn blob_id(&self, bytes: &[u8]) -> Option<Oid> {
        gix::objs::compute_hash(self.gix.object_hash(), gix::objs::Kind::Blob, bytes).ok()
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        let stored = self.gix.write_blob(bytes).cannot("store a file in the repository");
        Ok(stored.map_err(|error| error.hint(CHECK_THE_DISK))?.detach())
    }

    /// The tree that results from setting each path, or removing it for `None`.
    pub fn edit_tree<'a>(
        &self,
        tree: Oid,
        edits: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    ) -> Result<Oid> {
        let mut editor = self.gix.edit_tree(tree).cannot("edit a tree")?;
        // Removals go first, so that a file can take the place of a folder.
        let (set, removed): (Vec<_>, Vec<_>) = edits.into_iter().partition(|edit| edit.1.is_some());
        for (name, entry) in removed.into_iter().chain(set) {
            let path = gix::bstr::BString::from(path::encode(name).into_owned());
            match entry {
                Some(entry) => editor.upsert(path, entry.kind, entry.id),
                None => editor.remove(path),
            }
            .cannot(format_args!("put {name} in a tree"))?;
        }
        let stored = editor.write().cannot("store a tree in the repository");
        Ok(stored.map_err(|error| error.hint(CHECK_THE_DISK))?.detach())
    }

    pub(super) fn object(&self, id: Oid, kind: &str) -> Result<Vec<u8>> {
        match self.gix.try_find_object(id).cannot(format_args!("read {kind} {id}"))? {
            // gix unpacks into a buffer of twice the object's size. Copying a small object out lets
            // gix reuse that buffer.
            Some(object) if object.data.len() as u64 <= TEXT_LIMIT => Ok(object.data.clone()),
            Some(object) => Ok(object.detach().data),
            // In a partial clone, `cat-file` fetches the missing object.
            None => self.git().args(["cat-file", kind, &id.to_string()]).bytes().map_err(|error| {
                error.hint("the repository lacks an object; look for damage: git fsck")
            }),
        }
    }
}

/// Decodes a file as text, or returns `None` if git would consider it binary.
pub fn as_text(bytes: Vec<u8>) -> Option<String> {
    let lossy = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
    let is_text = memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_none();
    is_text.then(|| String::from_utf8(bytes).unwrap_or_else(lossy))
}

pub(super) fn parse_tree(id: Oid, data: &[u8]) -> Result<Vec<(&[u8], Entry)>> {
    // No entry is shorter than this.
    let mut entries = Vec::with_capacity(data.len() / 28);
    for entry in TreeRefIter::from_bytes(data, id.kind()) {
        let entry = entry.cannot(format_args!("read tree {id}"))?;
        entries
            .push((&**entry.filename, Entry { id: entry.oid.to_owned(), kind: entry.mode.kind() }));
    }
    Ok(entries)
}
