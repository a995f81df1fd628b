//! The files of a working tree, as detection reads them. Paths start at the top, which is `""`.

use std::fs;
use std::path::PathBuf;

use globset::GlobBuilder;

use crate::git::{self, Repo};
use crate::util::error::Result;
use crate::util::text;
use crate::util::{encoding, files};

/// A larger file is data or build output, and is not read.
const SIZE_LIMIT: usize = 2 << 20;

pub struct Files {
    root: PathBuf,
    /// What a commit of everything would hold, sorted.
    paths: Vec<String>,
}

impl Files {
    pub fn of(repo: &Repo) -> Result<Self> {
        Ok(Self::new(repo.root()?.to_owned(), repo.visible_files()?))
    }

    pub fn new(root: PathBuf, mut paths: Vec<String>) -> Self {
        // This drops deleted files, submodules and nested repositories.
        paths.retain(|path| {
            git::on_disk(&root, path).symlink_metadata().is_ok_and(|it| !it.is_dir())
        });
        paths.sort();
        Self { root, paths }
    }

    /// The paths at any depth below `folder`.
    pub fn below(&self, folder: &str) -> &[String] {
        if folder.is_empty() { &self.paths } else { self.starting_with(&format!("{folder}/")) }
    }

    pub fn starting_with(&self, prefix: &str) -> &[String] {
        let rest = &self.paths[self.paths.partition_point(|path| path.as_str() < prefix)..];
        &rest[..rest.partition_point(|path| path.starts_with(prefix))]
    }

    /// The names of the files directly in `folder`.
    pub fn names_in(&self, folder: &str) -> Vec<&str> {
        let inner = self.below(folder).iter().filter_map(|path| inside(folder, path));
        inner.filter(|name| !name.contains('/')).collect()
    }

    /// The paths that match a pattern in `folder`, or are in a folder that does.
    pub fn matching(&self, folder: &str, pattern: &str) -> Vec<&str> {
        let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
        let Ok(glob) = glob.map(|glob| glob.compile_matcher()) else { return Vec::new() };
        let matches = |path: &&str| {
            let inner = inside(folder, path).unwrap_or(path);
            glob.is_match(inner) || git::parents(inner).any(|parent| glob.is_match(parent))
        };
        self.below(folder).iter().map(String::as_str).filter(matches).collect()
    }

    /// Whether a fresh clone would have this file.
    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.paths.binary_search(&join(folder, name)).is_ok()
    }

    /// Whether this file or folder is here, even if git ignores it.
    pub fn exists(&self, folder: &str, name: &str) -> bool {
        self.on_disk(folder, name).exists()
    }

    pub fn is_executable(&self, folder: &str, name: &str) -> bool {
        let facts = self.on_disk(folder, name).metadata();
        facts.is_ok_and(|facts| is_executable(&facts))
    }

    /// A file's text, or `None` if it is missing, unreadable or huge.
    pub fn read(&self, folder: &str, name: &str) -> Option<String> {
        let path = Some(self.on_disk(folder, name)).filter(|path| path.is_file())?;
        let bytes = files::read(&path, SIZE_LIMIT).ok()??;
        Some(encoding::Decoded::new(&bytes).text.replace("\r\n", "\n"))
    }

    /// Where a symbolic link leads, as it is written.
    pub fn link(&self, path: &str) -> Option<String> {
        Some(fs::read_link(self.on_disk("", path)).ok()?.to_string_lossy().into_owned())
    }

    fn on_disk(&self, folder: &str, name: &str) -> PathBuf {
        git::on_disk(&self.root, &join(folder, name))
    }
}

#[cfg(unix)]
fn is_executable(facts: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(facts) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}

/// `path` as seen from `folder`, with `.` and `..` worked out.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// The rest of `path`, if it is `folder` or below it.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_inside(folder: &str, path: &str) -> bool {
    inside(folder, path).is_some()
}

/// `folder`, and each folder above it up to the top.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| text::folder(folder)))
}

/// Whether `name` fits one of the space-separated `patterns`, in which `*` is any text.
pub fn fits(name: &str, patterns: &str) -> bool {
    fn fits_one(name: &str, pattern: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else { return name == pattern };
        let Some(name) = name.strip_prefix(start) else { return false };
        (0..=name.len()).any(|at| name.get(at..).is_some_and(|end| fits_one(end, rest)))
    }
    patterns.split_terminator(' ').any(|pattern| fits_one(name, pattern))
}
