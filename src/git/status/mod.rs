//! How a working tree differs from an index or a tree.
//!
//! A quick scan of names and times finds the few paths that may differ, and git is asked only about
//! those.

mod file_time;
mod monitor;
mod scan;
mod untracked_cache;

use std::path::Path;

pub use file_time::FileTime;
use monitor::WITHOUT_MONITOR;
use rustc_hash::FxHashSet;
use scan::Scan;

use super::command::Git;
use super::parsed_index::ParsedIndex;
use super::{Index, Oid, Repo, path};
use crate::util::error::Result;

/// git matches each file against each path that it is given. Past this many, no paths is quicker.
const MOST_PATHS: usize = 32;

/// What the working tree holds that an index does not.
#[derive(Debug, Default)]
pub struct WorktreeChanges {
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
    /// Ignored files and folders whose parent folder is tracked.
    pub ignored: Vec<String>,
    /// Untracked folders with nothing in them that git would add.
    pub empty_folders: Vec<String>,
}

/// What a command, or anyone else, did to a working tree.
#[derive(Default)]
pub struct Writes {
    /// The tracked files that are no longer as they were.
    pub edited: Vec<String>,
    /// Whether any tracked file was written, even if it is now as it was.
    pub has_written: bool,
    pub untracked: Vec<String>,
}

/// What the scan found.
struct Candidates {
    touched: Vec<String>,
    untracked: Vec<String>,
    ignored: Vec<String>,
}

impl Candidates {
    fn paths(&self) -> Vec<String> {
        [&self.touched[..], &self.untracked].concat()
    }
}

impl Repo {
    /// The files that differ from HEAD, staged or not.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let (index, head) = (self.index(), self.head_tree()?);
        let is_plain =
            |read: &ParsedIndex| read.cached_tree() == Some(head) && read.hidden().is_empty();
        let found = index.read().filter(|read| is_plain(read)).map(|read| index.scan(&read, None));
        let paths = found.transpose()?.map(|found| found.paths());
        let listed = status(index.git(), &["-uall"], paths.as_deref())?;
        // A file that is unstaged from HEAD and still there is listed twice.
        let mut seen = FxHashSet::default();
        let paths = listed.iter().filter_map(|line| line.get(3..));
        Ok(paths.filter(|path| seen.insert(*path)).map(str::to_owned).collect())
    }

    /// What the ignore rules hide, each folder once and with a closing slash.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let Some(root) = self.work_dir() else { return Ok(Vec::new()) };
        let index = self.index().read().filter(|index| index.hidden().is_empty());
        let untracked = index.map(|index| {
            let (mut folders, untracked) =
                Scan::new(&index, root).touched_and_untracked(None, self);
            // A folder may have taken the place of a tracked file.
            folders.retain(|name| path::on_disk(root, name).is_dir());
            [untracked, folders].concat()
        });
        let listed = status(self.git(), &["--ignored=matching", "-unormal"], untracked.as_deref())?;
        Ok(listed.iter().filter_map(|line| Some(line.strip_prefix("!! ")?.to_owned())).collect())
    }
}

impl Index<'_> {
    /// Everything that is not staged, files that git was told not to look at included.
    pub fn worktree_changes(&self) -> Result<WorktreeChanges> {
        let (hidden, found): (Vec<_>, _) = match self.read() {
            Some(index) => (index.hidden().to_vec(), Some(self.scan(&index, None)?)),
            None => {
                let listed = self.git().args(["ls-files", "-z", "-v"]).fields()?;
                let hidden = listed.iter().filter(|line| !line.starts_with("H "));
                (hidden.filter_map(|line| Some(line.get(2..)?.to_owned())).collect(), None)
            }
        };
        let paths = found.as_ref().filter(|_| hidden.is_empty()).map(Candidates::paths);
        let options = ["-uall", "--ignore-submodules=none"];
        let mut changes = sort(status(self.git(), &options, paths.as_deref())?);
        changes.changed.extend(hidden);
        if let Some(Candidates { mut untracked, ignored, .. }) = found {
            let listed: FxHashSet<_> =
                changes.untracked.iter().flat_map(|path| Path::new(path).ancestors()).collect();
            let root = self.repo.root()?;
            untracked.retain(|name| {
                !listed.contains(Path::new(name)) && path::on_disk(root, name).is_dir()
            });
            (changes.empty_folders, changes.ignored) = (untracked, ignored);
        }
        Ok(changes)
    }

    /// What has happened to the files that `matter` since `time`, when they were as in `tree` and in
    /// this index. If nothing has, this looks at each file once.
    pub fn writes_since(
        &self,
        tree: Oid,
        time: Option<FileTime>,
        matters: &dyn Fn(&str) -> bool,
    ) -> Result<Writes> {
        let (root, read) = (self.repo.root()?, self.read());
        let Some(read) = read.as_deref() else {
            let edited = edits(self.git(), None, root, tree, matters)?;
            return Ok(Writes {
                edited,
                untracked: self.worktree_changes()?.untracked,
                ..Writes::default()
            });
        };
        let Candidates { mut touched, untracked, .. } = self.scan(read, time)?;
        touched.retain(|name| matters(name));
        let is_quiet = touched.is_empty() && read.cached_tree() == Some(tree);
        let edited =
            if is_quiet { Vec::new() } else { edits(self.git(), None, root, tree, matters)? };
        let has_written = touched.iter().any(|name| is_newer(root, name, time));
        let untracked = sort(status(self.git(), &["-uall"], Some(&untracked))?).untracked;
        Ok(Writes { edited, has_written, untracked })
    }

    /// The tracked symbolic links.
    pub fn links(&self) -> Vec<String> {
        self.read().map(|index| index.links().to_vec()).unwrap_or_default()
    }

    /// The files that have CRLF here and LF in the index, although no attribute in `tree`, which
    /// this index holds, asks for that. git shows them as unchanged.
    pub fn files_with_added_crlf(&self, tree: Oid) -> Result<Vec<String>> {
        let setting = self.repo.boolean("core.autocrlf");
        let is_set = self.repo.setting("core.autocrlf").is_some() && setting != Some(false);
        let attributes = self.repo.text(self.repo.file_id(tree, ".gitattributes")?)?;
        if !is_set && !attributes.is_some_and(|it| it.contains("text") || it.contains("eol")) {
            return Ok(Vec::new());
        }
        let listed = self.git().args(["ls-files", "-z", "--eol"]).fields()?;
        let is_converted = |facts: &str| {
            facts.starts_with("i/lf") && !facts.contains("w/lf") && !facts.contains("eol=crlf")
        };
        let files = listed.iter().filter_map(|line| line.split_once('\t'));
        Ok(files.filter(|file| is_converted(file.0)).map(|file| file.1.to_owned()).collect())
    }

    /// Whether a file's mode differs from the staged one, where git has been told not to notice.
    pub fn hides_modes(&self) -> Result<bool> {
        let root = self.repo.root()?;
        let is_unwatched = self.repo.boolean("core.fileMode") == Some(false);
        // A file system that shows a new file as executable keeps no modes.
        let has_modes = || {
            let probe = tempfile::NamedTempFile::new_in(&self.repo.git_dir);
            !probe.is_ok_and(|probe| scan::is_executable(probe.path()) == Some(true))
        };
        Ok(is_unwatched
            && has_modes()
            && self.read().is_some_and(|it| Scan::new(&it, root).has_other_modes()))
    }

    /// The tracked files whose edits are not staged.
    pub fn unstaged(&self) -> Result<Vec<String>> {
        Ok(sort(status(self.git(), &["-uno", "--ignore-submodules=untracked"], None)?).changed)
    }

    fn scan(&self, index: &ParsedIndex, since: Option<FileTime>) -> Result<Candidates> {
        let scan = Scan::new(index, self.repo.root()?).with_monitor(self);
        let (touched, mut untracked) = scan.touched_and_untracked(since, self.repo);
        let mut ignored = self.repo.ignored_among(untracked.iter().map(String::as_str))?;
        ignored.sort_unstable();
        untracked.retain(|name| ignored.binary_search(name).is_err());
        Ok(Candidates { touched, untracked, ignored })
    }
}

pub(super) fn written_since(index: &ParsedIndex, root: &Path, time: FileTime) -> Vec<String> {
    let mut touched = Scan::new(index, root).touched(Some(time));
    touched.retain(|name| is_newer(root, name, Some(time)));
    touched
}

/// Whether a file, and not a submodule, was written after `time`.
fn is_newer(root: &Path, name: &str, time: Option<FileTime>) -> bool {
    let file = path::on_disk(root, name);
    time.is_some() && FileTime::of(&file) > time && !file.join(".git").exists()
}

/// The tracked files that matter and are not as in `tree`. They are compared with the tree and not
/// with the index, since a gate may stage its edits.
pub(super) fn edits(
    git: Git,
    index: Option<&ParsedIndex>,
    root: &Path,
    tree: Oid,
    matters: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let is_clear = |index| !Scan::new(index, root).touched(None).iter().any(|name| matters(name));
    if index.is_some_and(|index| index.cached_tree() == Some(tree) && is_clear(index)) {
        return Ok(Vec::new());
    }
    let options = ["--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff"];
    let git =
        git.args(WITHOUT_MONITOR).args(["-c", "diff.autoRefreshIndex=true", "diff"]).args(options);
    let mut edited =
        git.args(["--ignore-submodules=untracked", &tree.to_string(), "--"]).fields()?;
    edited.retain(|name| matters(name));
    Ok(edited)
}

/// The lines of `git status`, for `paths` alone if there are some.
fn status(git: Git, reach: &[&str], paths: Option<&[String]>) -> Result<Vec<String>> {
    if paths.is_some_and(<[_]>::is_empty) {
        return Ok(Vec::new());
    }
    let paths = paths.filter(|paths| paths.len() <= MOST_PATHS).unwrap_or_default();
    let options = ["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames"];
    git.args(WITHOUT_MONITOR)
        .args(options)
        .args(reach)
        .arg("--")
        .args(paths.iter().map(|name| path::to_os(name)))
        .fields()
}

fn sort(lines: Vec<String>) -> WorktreeChanges {
    let mut changes = WorktreeChanges::default();
    for line in lines {
        match line.split_at_checked(3) {
            Some(("?? ", path)) => changes.untracked.push(path.to_owned()),
            Some((state, path)) if !state.ends_with("  ") => changes.changed.push(path.to_owned()),
            _ => {}
        }
    }
    changes
}
