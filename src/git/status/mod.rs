//! How a working tree differs from an index or a tree. A scan narrows the question, and git
//! answers what is left of it.

mod scan;
mod untracked_cache;

use std::path::Path;

use gix::index::File;
use gix::index::entry::Flags;
use rustc_hash::FxHashSet;
use scan::Scan;

use super::command::Git;
use super::{Index, Oid, Repo, index, path};
use crate::util::error::Result;

/// git matches each file against each path that it is given, so with more it is asked about all.
const MOST_PATHS: usize = 32;

/// What the working tree holds that an index does not.
#[derive(Debug, Default)]
pub struct WorktreeChanges {
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
}

impl Repo {
    /// The files that differ from HEAD, staged or not.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let (index, head) = (self.index(), self.tree_of(self.head()?)?);
        let is_plain =
            |read: &File| index::cached_tree(read) == Some(head) && hidden(read).next().is_none();
        let doubtful = index.read().filter(|read| is_plain(read)).map(|read| index.doubtful(&read));
        let listed = status(index.git(), &["-uall"], doubtful.transpose()?.as_deref())?;
        // A file that is unstaged from HEAD and still there is listed twice.
        let mut seen = FxHashSet::default();
        let paths = listed.iter().filter_map(|line| line.get(3..));
        Ok(paths.filter(|path| seen.insert(*path)).map(str::to_owned).collect())
    }

    /// What the ignore rules hide, each folder once and with a closing slash.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let untracked = match self.index().read().filter(|index| hidden(index).next().is_none()) {
            Some(index) => Some(Scan::new(&index, self.root()?).untracked(self)),
            None => None,
        };
        let listed = status(self.git(), &["--ignored=matching", "-unormal"], untracked.as_deref())?;
        Ok(listed.iter().filter_map(|line| Some(line.strip_prefix("!! ")?.to_owned())).collect())
    }
}

impl Index<'_> {
    /// Everything that is not staged, files that git was told not to look at included.
    pub fn worktree_changes(&self) -> Result<WorktreeChanges> {
        let (hidden, doubtful): (Vec<_>, _) = match self.read() {
            Some(index) => {
                let hidden: Vec<_> = hidden(&index).collect();
                let doubtful = hidden.is_empty().then(|| self.doubtful(&index)).transpose()?;
                (hidden, doubtful)
            }
            None => {
                let listed = self.git().args(["ls-files", "-z", "-v"]).fields()?;
                let hidden = listed.iter().filter(|line| !line.starts_with("H "));
                (hidden.filter_map(|line| Some(line.get(2..)?.to_owned())).collect(), None)
            }
        };
        let mut worktree_changes =
            sort(status(self.git(), &["-uall", "--ignore-submodules=none"], doubtful.as_deref())?);
        worktree_changes.changed.extend(hidden);
        Ok(worktree_changes)
    }

    /// Whether a file's mode differs from the staged one, where git has been told not to notice.
    pub fn hides_modes(&self) -> Result<bool> {
        let root = self.repo.root()?;
        let is_unwatched = self.repo.gix.config_snapshot().boolean("core.fileMode") == Some(false);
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

    /// The working files that `matter` and are no longer as in `tree`, which this index held.
    pub fn edits(&self, tree: Oid, matters: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        edits(self.git(), self.read().as_deref(), self.repo.root()?, tree, matters)
    }

    fn doubtful(&self, index: &File) -> Result<Vec<String>> {
        let scan = Scan::new(index, self.repo.root()?);
        let mut untracked = scan.untracked(self.repo);
        let mut ignored = self.repo.ignored_among(untracked.iter().map(String::as_str))?;
        ignored.sort_unstable();
        untracked.retain(|name| ignored.binary_search(name).is_err());
        Ok([scan.stat_dirty(), untracked].concat())
    }
}

/// The tracked files that matter and are not as in `tree`. They are compared with the tree and not
/// with the index, since a gate may stage its edits.
pub(in crate::git) fn edits(
    git: Git,
    index: Option<&File>,
    root: &Path,
    tree: Oid,
    matters: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let is_clear = |index| !Scan::new(index, root).stat_dirty().iter().any(|name| matters(name));
    if index.is_some_and(|index| index::cached_tree(index) == Some(tree) && is_clear(index)) {
        return Ok(Vec::new());
    }
    let options = ["--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff"];
    let git = git.args(["-c", "diff.autoRefreshIndex=true", "diff"]).args(options);
    let mut edited =
        git.args(["--ignore-submodules=untracked", &tree.to_string(), "--"]).fields()?;
    edited.retain(|name| matters(name));
    Ok(edited)
}

fn hidden(index: &File) -> impl Iterator<Item = String> {
    let hides = Flags::ASSUME_VALID | Flags::SKIP_WORKTREE;
    let entries = index.entries().iter().filter(move |entry| entry.flags.intersects(hides));
    entries.map(|entry| path::decode(entry.path(index)))
}

/// The lines of `git status`, for `paths` alone if there are some.
fn status(git: Git, reach: &[&str], paths: Option<&[String]>) -> Result<Vec<String>> {
    if paths.is_some_and(<[_]>::is_empty) {
        return Ok(Vec::new());
    }
    let paths = paths.filter(|paths| paths.len() <= MOST_PATHS).unwrap_or_default();
    let options = ["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames"];
    git.args(options)
        .args(reach)
        .arg("--")
        .args(paths.iter().map(|name| path::to_os(name)))
        .fields()
}

fn sort(lines: Vec<String>) -> WorktreeChanges {
    let mut worktree_changes = WorktreeChanges::default();
    for line in lines {
        match line.split_at_checked(3) {
            Some(("?? ", path)) => worktree_changes.untracked.push(path.to_owned()),
            Some((state, path)) if !state.ends_with("  ") => {
                worktree_changes.changed.push(path.to_owned())
            }
            _ => {}
        }
    }
    worktree_changes
}
