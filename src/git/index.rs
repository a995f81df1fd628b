//! Reading and changing an index.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::index::entry::Stat;
use gix::index::fs::Metadata;

use super::command::{Git, failure};
use super::parsed_index::ParsedIndex;
use super::{Entry, Oid, Repo, path};
use crate::util::error::{Context, Error, Result};
use crate::util::text;

/// An index file, with the working tree that it describes.
pub struct Index<'repo> {
    pub(super) repo: &'repo Repo,
    file: PathBuf,
    parsed: RefCell<Option<(Stat, Rc<ParsedIndex>)>>,
    /// Removes a temporary index when it is dropped.
    _scratch: Option<tempfile::TempDir>,
}

impl Repo {
    /// The index that `git add` would change. Inside a hook, this is the index of the commit being
    /// made.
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
        // Neither a line ending nor a file outside a sparse checkout may stop a snapshot.
        let add = ["-c", "core.safecrlf=false", "add", "--all", "--sparse", "--ignore-errors"];
        let output = copy.git().args(add).output()?;
        // git cannot stage a nested repository that has no commit. That error alone is tolerated.
        let stderr = String::from_utf8_lossy(&output.stderr);
        let is_nested = |line: &str| {
            line.contains("does not have a commit checked out") || line.ends_with("/'")
        };
        let mut errors = stderr
            .lines()
            .filter(|line| line.starts_with("error:") || line.starts_with("fatal:"))
            .peekable();
        if !(output.status.success() || (errors.peek().is_some() && errors.all(is_nested))) {
            return Err(failure("add", &output));
        }
        Ok(copy)
    }

    /// The paths among `paths` that the ignore rules match, even if they are staged.
    pub fn ignored_among<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let Some(root) = self.work_dir() else { return Ok(Vec::new()) };
        // git gives up at the first path that leads through a link.
        let is_reachable = |name: &&str| {
            !path::parents(name).any(|parent| path::on_disk(root, parent).is_symlink())
        };
        // The "./" keeps a name that begins with a colon from being read as a pathspec's magic.
        let line = |name| [b"./", &*path::encode(name), &[0]].concat();
        let names: Vec<_> = paths.filter(is_reachable).flat_map(line).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let options = ["check-ignore", "--no-index", "-z", "--stdin"];
        let output = self.git().args(options).input(names).output()?;
        // 1 means that none is ignored.
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(failure("check-ignore", &output));
        }
        let listed = output.stdout.split(|&byte| byte == 0);
        Ok(listed.filter_map(|name| name.strip_prefix(b"./")).map(path::decode).collect())
    }
}

impl Index<'_> {
    /// The tree that a commit of this index would have.
    pub fn tree(&self) -> Result<Oid> {
        // `git commit` has usually cached the tree before a hook starts. A conflict clears that.
        if let Some(tree) = self.read().and_then(|state| state.cached_tree()) {
            return Ok(tree);
        }
        self.require_merged(|_| true)?;
        self.git().arg("write-tree").oid()
    }

    /// The files that have conflicts.
    pub fn unmerged(&self) -> BTreeSet<String> {
        let Some(state) = self.read() else { return BTreeSet::new() };
        let unmerged = state.entries().iter().filter(|entry| entry.stage_raw() != 0);
        unmerged.map(|entry| path::decode(entry.path(&state))).collect()
    }

    /// Fails if a file that `matters` has conflicts.
    pub fn require_merged(&self, matters: impl Fn(&String) -> bool) -> Result<()> {
        let unmerged: Vec<_> = self.unmerged().into_iter().filter(matters).collect();
        if unmerged.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!("conflicts remain in {}", text::list(&unmerged, 20)))
            .hint(format!("resolve them, then: git add -- {}", text::shell_words(&unmerged, 20))))
    }

    /// The blob that is staged as `name`. Other files may have conflicts.
    pub fn file_id(&self, name: &str) -> Option<Oid> {
        Some(self.read()?.entry_by_path(path::encode(name).as_ref().into())?.id)
    }

    /// Whether `blob` is plainly staged as `name`, by a search that is much faster than parsing the
    /// index. It misses entries with flags, and those of an index that compresses its names.
    pub fn surely_has(&self, name: &str, blob: Oid) -> bool {
        let name = path::encode(name);
        let Ok(length) = u16::try_from(name.len()) else { return false };
        let entry = [blob.as_slice(), &length.to_be_bytes(), &name].concat();
        File::open(&self.file).and_then(|file| contains_bytes(file, &entry)).unwrap_or(false)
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

    /// Like [`Self::set`], but keeps the skip-worktree bit of files outside a sparse checkout.
    pub fn replace<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    ) -> Result<()> {
        let entries: Vec<_> = entries.into_iter().collect();
        let absent = self.outside_sparse_checkout()?;
        let skipped =
            entries.iter().filter(|(name, entry)| entry.is_some() && absent.contains(*name));
        let skipped: Vec<_> = skipped.map(|(name, _)| path::to_os(name)).collect();
        self.set(entries)?;
        if skipped.is_empty() {
            return Ok(());
        }
        self.git().args(["update-index", "--skip-worktree", "--"]).args(skipped).run()
    }

    /// Stages these files from the working tree, even if they are ignored. A missing file is staged
    /// as a removal.
    pub fn add<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let options = ["update-index", "--add", "--remove", "--"];
        self.git().args(options).args(paths.into_iter().map(path::to_os)).run()
    }

    /// Writes these files from the index into the working tree, overwriting what is there. Files
    /// outside a sparse checkout are skipped.
    pub fn check_out<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let skipped = self.outside_sparse_checkout()?;
        let paths = paths.into_iter().filter(|name| !skipped.contains(*name));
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
    fn outside_sparse_checkout(&self) -> Result<BTreeSet<String>> {
        if !self.repo.config_bool("core.sparseCheckout") {
            return Ok(BTreeSet::new());
        }
        let listed = self.git().args(["ls-files", "-z", "-t"]).fields()?;
        Ok(listed.iter().filter_map(|line| Some(line.strip_prefix("S ")?.to_owned())).collect())
    }

    /// Resets the index to `tree`. The working tree is left alone.
    pub fn reset(&self, tree: Oid) -> Result<()> {
        self.git().args(["read-tree", "--reset", &tree.to_string()]).run()?;
        // The refresh fails if files have unstaged edits, which is harmless here.
        self.git().args(["update-index", "-q", "--refresh"]).output().map(drop)
    }

    /// Moves the index and the working tree from one tree to another. Nothing changes if that
    /// would destroy an edit, or a file that `from` does not hold.
    pub fn switch(&self, from: Oid, to: Oid) -> Result<()> {
        self.require_no_obstacles(from, to)?;
        // The refresh fails if files have unstaged edits. `read-tree` decides whether they matter.
        self.git().args(["update-index", "-q", "--refresh"]).output()?;
        self.git().args(["read-tree", "-m", "-u", &from.to_string(), &to.to_string()]).run()
    }

    /// A temporary copy of this index, changed to match `tree`. Unchanged files keep their cached
    /// stat data.
    pub fn copy_with_tree(&self, tree: Oid) -> Result<Self> {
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

    /// The parsed index. It is cached until git replaces the file, which git does on every change.
    pub(super) fn read(&self) -> Option<Rc<ParsedIndex>> {
        let version = Stat::from_fs(&Metadata::from_path_no_follow(&self.file).ok()?).ok()?;
        let mut parsed = self.parsed.borrow_mut();
        if parsed.as_ref().is_none_or(|parsed| parsed.0 != version) {
            let file = ParsedIndex::read(&self.file, self.repo.gix.object_hash());
            *parsed = file.map(|file| (version, Rc::new(file)));
        }
        parsed.as_ref().map(|parsed| Rc::clone(&parsed.1))
    }
}

/// Whether `source` contains `wanted`. The search reuses a small buffer, because allocating memory
/// for a large index takes longer than reading it.
fn contains_bytes(mut source: impl Read, wanted: &[u8]) -> std::io::Result<bool> {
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

/// Copies an index with its modification time. git trusts a file's cached size and time only if the
/// index is newer than the file, so a fresh time could hide an edit.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let written = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(written)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_found_across_two_reads() {
        for start in [0, 65_530, 65_536, 131_071] {
            let bytes = [&vec![0; start][..], b"0123456789", &[0; 7]].concat();
            assert!(super::contains_bytes(&bytes[..], b"0123456789").unwrap(), "{start}");
            assert!(!super::contains_bytes(&bytes[..], b"0123456780").unwrap(), "{start}");
        }
    }
}
