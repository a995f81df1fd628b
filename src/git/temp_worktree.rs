//! A second working tree that git does not list.
//!
//! It shares the repository's objects and configuration as a linked worktree does, so filters
//! apply and a gate can run git in it. It is not registered, so it pins no branch and deleting
//! its folder leaves nothing behind.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::parsed_index::ParsedIndex;
use super::{Oid, Repo, path, status};
use crate::util::error::{Context, Error, Result};
use crate::util::files;

/// The user's settings that would make this checkout partial, slow or unlike the commit.
const SETTINGS: &[&str] = &[
    "core.autocrlf=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
];

pub struct TempWorktree {
    root: PathBuf,
    git_dir: PathBuf,
    /// What was last checked out.
    tree: Cell<Option<Oid>>,
}

/// Writes `commit` of the submodule at `from` into the empty folder `to`.
pub fn export_submodule(from: &Path, commit: Oid, to: &Path) -> Result<()> {
    let scratch = tempfile::tempdir().cannot_use(&std::env::temp_dir())?;
    fs::create_dir_all(to).cannot_use(to)?;
    Git::at(to)
        .env("GIT_DIR", from.join(".git"))
        .env("GIT_WORK_TREE", to)
        .env("GIT_INDEX_FILE", scratch.path().join("index"))
        .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
        .args(["read-tree", "--reset", "-u", &commit.to_string()])
        .run()
}

impl TempWorktree {
    /// Opens or makes the working tree `root`, with `git_dir` to hold its index.
    pub fn open(repo: &Repo, root: PathBuf, git_dir: PathBuf) -> Result<Self> {
        let line = |prefix: &str, path: &Path| {
            [prefix.as_bytes(), path.as_os_str().as_encoded_bytes(), b"\n"].concat()
        };
        files::write(&git_dir.join("commondir"), &line("", repo.common_dir()))?;
        files::remove(&root.join(".git"))?;
        files::write(&root.join(".git"), &line("gitdir: ", &git_dir))?;
        // The caller holds the folder's lock, so a killed process left this one.
        files::remove(&git_dir.join("index.lock"))?;
        if repo.uses_reftable() {
            let tables = git_dir.join("reftable");
            fs::create_dir_all(&tables).cannot_use(&tables)?;
        }
        let unborn = if repo.uses_reftable() { ".invalid" } else { "ralph-git-unborn" };
        files::write(&git_dir.join("HEAD"), format!("ref: refs/heads/{unborn}\n").as_bytes())?;
        Ok(Self { root, git_dir, tree: Cell::default() })
    }

    /// Throws away the files and all that git knows of them.
    pub fn start_again(&self, repo: &Repo) -> Result<()> {
        files::remove(&self.git_dir)?;
        files::remove(&self.root)?;
        Self::open(repo, self.root.clone(), self.git_dir.clone()).map(drop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The tree that was last checked out.
    pub fn tree(&self) -> Result<Oid> {
        self.tree.get().ok_or_else(|| Error::invalid("the private checkout is empty"))
    }

    /// Makes the tracked files those of `tree`, as if it were staged on `head`.
    pub fn switch(&self, tree: Oid, head: Option<Oid>) -> Result<()> {
        self.tree.set(Some(tree));
        if let Some(head) = head {
            self.git().args(["update-ref", "--no-deref", "HEAD", &head.to_string()]).run()?;
        }
        self.git().args(["read-tree", "--reset", "-u", &tree.to_string()]).run()
    }

    /// Removes every untracked or ignored file that is not among `spared`.
    pub fn clean(&self, spared: &[String]) -> Result<()> {
        let patterns = spared.iter().map(|path| {
            let literal = |c: char| r"\*?[ ".contains(c).then_some('\\').into_iter().chain([c]);
            path::to_os(&format!(
                "--exclude=/{}",
                String::from_iter(path.chars().flat_map(literal))
            ))
        });
        self.git().args(["clean", "-ffdqx"]).args(patterns).run()
    }

    /// Everything untracked or ignored. A folder stands for its contents, and ends in a slash.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        self.git().args(["ls-files", "-z", "--others", "--directory"]).fields()
    }

    /// As [`Self::untracked_files`], without what is ignored.
    pub fn new_files(&self) -> Result<Vec<String>> {
        let options = ["--others", "--directory", "--no-empty-directory", "--exclude-standard"];
        self.git().args(["ls-files", "-z"]).args(options).fields()
    }

    /// The tracked files that `matter` and were edited since the checkout.
    pub fn edits(&self, matters: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let Some(tree) = self.tree.get() else { return Ok(Vec::new()) };
        status::edits(self.git(), self.index().as_ref(), &self.root, tree, matters)
    }

    /// The tracked files that were written after `time`, even if their content is as it was.
    pub fn written_since(&self, time: status::FileTime) -> Vec<String> {
        self.index()
            .map(|index| status::written_since(&index, &self.root, time))
            .unwrap_or_default()
    }

    /// The tracked symbolic links.
    pub fn links(&self) -> Vec<String> {
        self.index().map(|index| index.links().to_vec()).unwrap_or_default()
    }

    fn index(&self) -> Option<ParsedIndex> {
        ParsedIndex::read(&self.git_dir.join("index"), self.tree.get()?.kind())
    }

    fn git(&self) -> Git {
        let git =
            Git::at(&self.root).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
    }
}
