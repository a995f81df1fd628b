//! Moves HEAD to a commit that ralph-git has made.
//!
//! A [`Transaction`] updates the index, the working files and HEAD: all three, or none. It first
//! writes a rollback record. If a later step fails, the changes are rolled back at once. If the
//! process is killed, the next command that commits rolls them back. [`advance_head`] is for a
//! commit whose files are already in the working tree.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::pending_edits::{PendingEdits, Rewrites};
use crate::git::skip_worktree::{hidden_files, unhide};
use crate::git::{self, Commit, Entry, Oid, Repo};
use crate::ops::journal::{Event, Journal};
use crate::ops::worktree::{lock, require_no_overwrite, reset_index};
use crate::parse::stamp::Action;
use crate::util::error::{Error, Result};
use crate::util::files;

/// The right to move HEAD from a commit's parent to that commit. It holds the lock until dropped.
struct HeadUpdate<'a> {
    repo: &'a Repo,
    action: Action,
    commit: Commit,
    _lock: File,
}

/// The changes that take the repository from HEAD to a commit that is already stored.
pub(super) struct Transaction<'a> {
    head: HeadUpdate<'a>,
    parent: Oid,
    /// The commit's tree without the rewrites.
    base: Oid,
    rewrites: Rewrites,
}

/// What is needed to roll a transaction back. It is on disk while the transaction runs.
#[derive(Serialize, Deserialize)]
struct RollbackRecord {
    parent: Oid,
    files: BTreeMap<String, PathChange>,
}

/// What a transaction does to one path.
#[derive(Serialize, Deserialize)]
struct PathChange {
    staged_before: Option<Entry>,
    /// Each entry that the transaction puts in the index, in order.
    staged: Vec<Option<Entry>>,
    /// The blobs before and after, for a rewritten file, which may have unstaged edits. Any other
    /// file matched the index.
    rewritten: Option<(Oid, Oid)>,
}

impl<'a> HeadUpdate<'a> {
    /// Takes the lock, and fails if HEAD is no longer the parent of `commit`.
    fn begin(repo: &'a Repo, action: Action, commit: Oid) -> Result<Self> {
        let (_lock, commit) = (lock(repo)?, repo.commit(commit)?);
        if repo.head()? != commit.first_parent() {
            return Err(Error::invalid("HEAD moved while the gates ran, so nothing was committed")
                .hint("run the command again"));
        }
        Ok(Self { repo, action, commit, _lock })
    }

    fn finish(&self) -> Result<()> {
        let reason = format!("ralph-git {}: {}", self.action, self.commit.subject());
        self.repo.move_ref("HEAD", self.commit.first_parent(), self.commit.id, &reason)
    }
}

/// Moves the index and HEAD to `commit`, whose files are already in the working tree.
///
/// This needs no rollback record, because it writes no working file. Rolling the files back would
/// remove the agent's work. After a failure, that work is simply still uncommitted.
pub fn advance_head(repo: &Repo, action: Action, commit: Oid) -> Result<()> {
    let head = HeadUpdate::begin(repo, action, commit)?;
    reset_index(repo, head.commit.tree)?;
    head.finish()
}

impl<'a> Transaction<'a> {
    /// Takes the lock before it reads the files, so that a `note` made while the gates ran is kept.
    pub fn begin(
        repo: &'a Repo,
        action: Action,
        parent: Oid,
        base: Oid,
        edits: &PendingEdits,
        commit: Oid,
    ) -> Result<Self> {
        let head = HeadUpdate::begin(repo, action, commit)?;
        let from = repo.tree_of(Some(parent))?;
        require_no_overwrite(repo, from, base)?;
        let rewrites = edits.prepare(repo, from, base, head.commit.tree)?;
        Ok(Self { head, parent, base, rewrites })
    }

    pub fn apply(self) -> Result<()> {
        let repo = self.head.repo;
        let from = repo.tree_of(Some(self.parent))?;
        let rollback = self.rollback_record(repo, from)?;
        files::write_json(&record_path(repo), &rollback)?;
        let result = self.write(from);
        // If the rollback fails too, the record stays for the next command.
        if result.is_ok() || rollback.roll_back(repo).is_ok() {
            files::remove(&record_path(repo)).ok();
        }
        result
    }

    fn write(&self, from: Oid) -> Result<()> {
        let repo = self.head.repo;
        if self.base != from {
            let index = repo.index();
            let hidden = hidden_files(repo, &index, from, self.base)?;
            if !hidden.is_empty() {
                unhide(&index, &hidden)?;
            }
            index.switch(from, self.base)?;
        }
        self.rewrites.apply(repo, self.head.action)?;
        self.head.finish()
    }

    fn rollback_record(&self, repo: &Repo, from: Oid) -> Result<RollbackRecord> {
        let index = repo.index().tree()?;
        let switched =
            repo.diff(from, self.base)?.into_iter().map(|change| (change.path, change.new));
        let staged = self.rewrites.staged.iter().map(|(path, entry)| (path.clone(), Some(*entry)));
        let mut files = BTreeMap::new();
        for (path, entry) in switched.chain(staged) {
            let staged_before = repo.entry(index, &path)?.filter(|entry| !entry.is_tree());
            let untouched = PathChange { staged_before, staged: Vec::new(), rewritten: None };
            files.entry(path).or_insert(untouched).staged.push(entry);
        }
        for (path, after) in &self.rewrites.working {
            if let (Some(change), Some(before)) =
                (files.get_mut(path), repo.working_file(path, usize::MAX)?)
            {
                change.rewritten = Some((repo.write_blob(&before)?, repo.write_blob(after)?));
            }
        }
        Ok(RollbackRecord { parent: self.parent, files })
    }
}

/// Rolls back a transaction whose process was killed.
pub(super) fn recover(repo: &Repo) -> Result<()> {
    if !record_path(repo).exists() {
        return Ok(());
    }
    let _lock = lock(repo)?;
    if let Some(rollback) = files::read_json::<RollbackRecord>(&record_path(repo), usize::MAX)
        && repo.head()? == Some(rollback.parent)
    {
        let summary = "the working tree before an interrupted command was rolled back";
        Journal::of(repo).record(Event::Snapshot, summary, "", repo.working_index()?.tree()?)?;
        rollback.roll_back(repo).map_err(|error| Error {
            message: format!("cannot roll back an interrupted command: {}", error.message),
            ..error
        })?;
    }
    files::remove(&record_path(repo))
}

impl RollbackRecord {
    /// Rolls the changes back. A file that someone has edited or staged since is left as it is.
    fn roll_back(&self, repo: &Repo) -> Result<()> {
        if repo.head()? != Some(self.parent) {
            return Ok(());
        }
        let (root, index) = (repo.root()?, repo.index());
        let now = index.tree()?;
        let (mut entries, mut switched) = (Vec::new(), Vec::new());
        for (path, change) in &self.files {
            let current = repo.entry(now, path)?.filter(|entry| !entry.is_tree());
            if current != change.staged_before && !change.staged.contains(&current) {
                continue;
            }
            if current != change.staged_before {
                entries.push((path.as_str(), change.staged_before));
            }
            if change.rewritten.is_none() && change.is_ours_on_disk(repo, path)? {
                switched.push((path.as_str(), change.staged_before));
            }
        }
        // Removals go first, so that a file can take the place of a folder.
        entries.sort_by_key(|(_, entry)| entry.is_some());
        if !entries.is_empty() {
            index.replace(entries)?;
        }
        for (path, _) in switched.iter().filter(|(_, entry)| entry.is_none()) {
            fs::remove_file(git::on_disk(root, path)).ok();
        }
        let (parent, mut restored) = (repo.tree_of(Some(self.parent))?, Vec::new());
        for (path, entry) in switched {
            // Since the interruption, someone may have put a file where the folder was.
            if entry.is_some() && repo.blocked_parent(parent, path)?.is_none() {
                restored.push(path);
            }
        }
        index.check_out(restored)?;
        for (path, change) in &self.files {
            if let Some((before, after)) = change.rewritten
                && let Ok(Some(bytes)) = repo.working_file(path, usize::MAX)
                && repo.blob_id(&bytes) == Some(after)
            {
                repo.write_working_file(path, &repo.blob(before)?)?;
            }
        }
        Ok(())
    }
}

impl PathChange {
    /// Whether the transaction wrote, partly wrote or removed the working file.
    fn is_ours_on_disk(&self, repo: &Repo, path: &str) -> Result<bool> {
        let file = git::on_disk(repo.root()?, path);
        let bytes = if let Ok(target) = fs::read_link(&file) {
            target.into_os_string().into_encoded_bytes()
        } else if fs::read_dir(&file).is_ok() {
            // A submodule, or a folder that took a file's place. It may hold anything.
            return Ok(false);
        } else {
            match repo.working_file(path, usize::MAX) {
                Ok(Some(bytes)) => bytes,
                found => return Ok(found.is_ok()),
            }
        };
        let id = repo.write_filtered_blob(path, &bytes)?;
        if self.staged_before.is_some_and(|entry| entry.id == id) {
            return Ok(false);
        }
        // A rollback can be interrupted too, so a partly written old version also counts.
        let versions = self.staged.iter().chain([&self.staged_before]).flatten();
        for entry in versions.filter(|entry| !entry.is_submodule()) {
            if entry.id == id || repo.blob(entry.id)?.starts_with(&bytes) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn record_path(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("landing")
}
