//! Reading and changing an index.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::index::entry::Stat;
use gix::index::fs::Metadata;

use super::command::Git;
use super::{Entry, Oid, Repo, path};
use crate::util::error::{Context, Error, Result};
use crate::util::text;

/// An index file, with the working tree that it describes.
pub struct Index<'repo> {
    pub(super) repo: &'repo Repo,
    file: PathBuf,
    parsed: RefCell<Option<(Stat, Rc<gix::index::File>)>>,
    /// Removes a temporary index when it is dropped.
    _scratch: Option<tempfile::TempDir>,
}

impl Repo {
    /// The index that `git add` would change: inside a hook, that of the commit being made.
    pub fn index(&self) -> Index<'_> {
        let named =
            std::env::var_os("GIT_INDEX_FILE").and_then(|file| std::path::absolute(file).ok());
        Index {
            repo: self,
            file: named.unwrap_or(self.git_dir.join("index")),
            parsed: RefCell::default(),
            _scratch: None,
        }
    }

    /// A temporary index of what `git add --all` would stage.
    pub fn working_index(&self) -> Result<Index<'_>> {
        self.root()?;
        let copy = self.index().copy()?;
        let output = copy.git().args(["add", "--all", "--ignore-errors"]).output()?;
        // A nested repository with no commit cannot be staged, and is no reason to stop.
        let said = String::from_utf8_lossy(&output.stderr);
        let is_nested = |line: &str| {
            line.contains("does not have a commit checked out") || line.ends_with("/'")
        };
        let mut errors = said
            .lines()
            .filter(|line| line.starts_with("error:") || line.starts_with("fatal:"))
            .peekable();
        if !(output.status.success() || (errors.peek().is_some() && errors.all(is_nested))) {
            return Err(super::command::failure("add", &output));
        }
        Ok(copy)
    }

    /// Those of `paths` that the ignore rules match, staged or not.
    pub fn ignored_among<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        // The "./" keeps a name that begins with a colon from being read as a pathspec's magic.
        let names: Vec<_> =
            paths.flat_map(|name| [b"./", &*path::encode(name), &[0]].concat()).collect();
        if names.is_empty() || self.work_dir().is_none() {
            return Ok(Vec::new());
        }
        let listed = self
            .git()
            .args(["check-ignore", "--no-index", "-z", "--stdin"])
            .input(names)
            .output()?
            .stdout;
        Ok(listed
            .split(|&byte| byte == 0)
            .filter_map(|name| name.strip_prefix(b"./"))
            .map(path::decode)
            .collect())
    }
}

impl Index<'_> {
    /// The tree that a commit of this index would have.
    pub fn tree(&self) -> Result<Oid> {
        let Some(state) = self.read() else { return self.git().arg("write-tree").oid() };
        let unmerged = state.entries().iter().filter(|entry| entry.stage_raw() != 0);
        let unmerged: BTreeSet<_> =
            unmerged.map(|entry| path::decode(entry.path(&state))).collect();
        if !unmerged.is_empty() {
            return Err(Error::invalid(format!(
                "conflicts remain in {}",
                text::list(&unmerged, 20)
            ))
            .hint(format!("resolve them, then: git add -- {}", text::shell_words(&unmerged, 20))));
        }
        // git commit has usually worked the tree out before a hook starts.
        cached_tree(&state).map_or_else(|| self.git().arg("write-tree").oid(), Ok)
    }

    /// Whether the index's bytes hold this id, which is far quicker to tell than where.
    pub fn mentions(&self, blob: Oid) -> bool {
        File::open(&self.file).and_then(|file| holds(file, blob.as_slice())).unwrap_or(false)
    }

    /// Stages each entry, or a removal for `None`. The working tree is left alone.
    pub fn set<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    ) -> Result<()> {
        let mut lines = Vec::new();
        for (name, entry) in entries {
            let (mode, id) =
                entry.map_or((0, self.repo.null_id()), |entry| (entry.mode(), entry.id));
            lines.extend(format!("{mode:o} {id}\t").bytes());
            lines.extend(path::encode(name).iter().chain(&[0]));
        }
        self.git().args(["update-index", "-z", "--index-info"]).input(lines).run()
    }

    /// As [`Self::set`], but a file that a sparse checkout leaves out stays left out.
    pub fn replace<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    ) -> Result<()> {
        let entries: Vec<_> = entries.into_iter().collect();
        let absent = self.left_out()?;
        let left_out =
            entries.iter().filter(|(name, entry)| entry.is_some() && absent.contains(*name));
        let left_out: Vec<_> = left_out.map(|(name, _)| path::to_os(name)).collect();
        self.set(entries)?;
        if left_out.is_empty() {
            return Ok(());
        }
        self.git().args(["update-index", "--skip-worktree", "--"]).args(left_out).run()
    }

    /// Stages these files as the working tree has them, ignored or not, present or not.
    pub fn add<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let options = ["update-index", "--add", "--remove", "--"];
        self.git().args(options).args(paths.into_iter().map(path::to_os)).run()
    }

    /// Writes these files into the working tree as the index has them, over whatever is there.
    /// Those that a sparse checkout leaves out are passed over.
    pub fn check_out<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let left_out = self.left_out()?;
        let paths = paths.into_iter().filter(|name| !left_out.contains(*name));
        let names: Vec<_> = paths.flat_map(|name| [&*path::encode(name), &[0]].concat()).collect();
        if names.is_empty() {
            return Ok(());
        }
        self.git()
            .args(["checkout-index", "--force", "--index", "-z", "--stdin"])
            .input(names)
            .run()
    }

    /// The files that a sparse checkout does not have.
    fn left_out(&self) -> Result<BTreeSet<String>> {
        if !self.repo.config_bool("core.sparseCheckout") {
            return Ok(BTreeSet::new());
        }
        let listed = self.git().args(["ls-files", "-z", "-t"]).fields()?;
        Ok(listed.iter().filter_map(|line| Some(line.strip_prefix("S ")?.to_owned())).collect())
    }

    /// Makes it hold `tree`. The working tree is left alone.
    pub fn reset(&self, tree: Oid) -> Result<()> {
        self.git().args(["read-tree", "--reset", &tree.to_string()]).run()?;
        // It fails where files are edited, which is no fault.
        self.git().args(["update-index", "-q", "--refresh"]).output().map(drop)
    }

    /// Takes it and the working tree from one tree to another. git changes nothing if that would
    /// overwrite an edit or an untracked file.
    pub fn switch(&self, from: Oid, to: Oid) -> Result<()> {
        // It fails where files are edited, which is for the next command to weigh.
        self.git().args(["update-index", "-q", "--refresh"]).output()?;
        self.git().args(["read-tree", "-m", "-u", &from.to_string(), &to.to_string()]).run()
    }

    /// A temporary index that holds `tree`, and keeps what this one knows of the working files.
    pub fn copy_holding(&self, tree: Oid) -> Result<Self> {
        let (copy, changes) = (self.copy()?, self.repo.diff(self.tree()?, tree)?);
        if !changes.is_empty() {
            // Removals go first, so that a file can take the place of a folder.
            let (set, removed): (Vec<_>, Vec<_>) =
                changes.iter().partition(|change| change.new.is_some());
            copy.set(removed.into_iter().chain(set).map(|change| (&*change.path, change.new)))?;
        }
        Ok(copy)
    }

    fn copy(&self) -> Result<Self> {
        let scratch = tempfile::tempdir().cannot_use(&std::env::temp_dir())?;
        let file = scratch.path().join("index");
        if self.file.exists() {
            copy_with_time(&self.file, &file).cannot_use(&self.file)?;
        }
        Ok(Self { repo: self.repo, file, parsed: RefCell::default(), _scratch: Some(scratch) })
    }

    pub(super) fn git(&self) -> Git {
        self.repo.git().env("GIT_INDEX_FILE", &self.file)
    }

    /// Parsed again only once git has replaced the file, which it does at every change.
    pub(super) fn read(&self) -> Option<Rc<gix::index::File>> {
        let version = Stat::from_fs(&Metadata::from_path_no_follow(&self.file).ok()?).ok()?;
        let mut parsed = self.parsed.borrow_mut();
        if parsed.as_ref().is_none_or(|parsed| parsed.0 != version) {
            let file = read(&self.file, self.repo.gix.object_hash());
            *parsed = file.map(|file| (version, Rc::new(file)));
        }
        parsed.as_ref().map(|parsed| Rc::clone(&parsed.1))
    }
}

/// Searches through one small buffer, since getting memory for a large index costs more than
/// reading it.
fn holds(mut source: impl Read, wanted: &[u8]) -> std::io::Result<bool> {
    const WINDOW: u64 = 64 << 10;
    let mut window = Vec::with_capacity(WINDOW as usize + wanted.len());
    while source.by_ref().take(WINDOW).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, wanted).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(wanted.len()));
    }
    Ok(false)
}

/// git trusts a file's size and time only if the index is younger than the file.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let written = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(written)
}

pub(super) fn read(file: &Path, hash: gix::hash::Kind) -> Option<gix::index::File> {
    let skip_checksum = true;
    gix::index::File::at(file, hash, skip_checksum, Default::default()).ok()
}

/// The tree that git has already worked out for an index, if it has.
pub(super) fn cached_tree(index: &gix::index::File) -> Option<Oid> {
    index.tree().filter(|cached| cached.num_entries.is_some()).map(|cached| cached.id)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_found_across_two_reads() {
        for start in [0, 65_530, 65_536, 131_071] {
            let bytes = [&vec![0; start][..], b"0123456789", &[0; 7]].concat();
            assert!(super::holds(&bytes[..], b"0123456789").unwrap(), "{start}");
            assert!(!super::holds(&bytes[..], b"0123456780").unwrap(), "{start}");
        }
    }
}
