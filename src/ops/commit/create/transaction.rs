//! Bringing the index, the working files and HEAD to a new commit: all three, or none.
//!
//! What is about to change is written down first. If the rest fails it is put back at once, and
//! if the process is killed the next command that would commit puts it back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::pending_edits::Rewrites;
use crate::git::skip_worktree::{hidden_files, unhide};
use crate::git::{self, Entry, Oid, Repo};
use crate::ops::journal::{Event, Journal};
use crate::parse::stamp::Action;
use crate::util::error::{Context, Error, Result};
use crate::util::files;

/// The steps from HEAD to a commit that is stored already.
pub(super) struct Transaction {
    pub action: Action,
    pub parent: Oid,
    /// The commit's tree without the rewrites.
    pub base: Oid,
    pub rewrites: Rewrites,
    pub commit: Oid,
}

#[derive(Serialize, Deserialize)]
struct RollbackRecord {
    parent: Oid,
    files: BTreeMap<String, PathChange>,
}

/// What a landing does to one path.
#[derive(Serialize, Deserialize)]
struct PathChange {
    staged_before: Option<Entry>,
    /// Each entry that the index gets on the way.
    staged: Vec<Option<Entry>>,
    /// The bytes before and after, for a file that is rewritten and may hold unstaged edits.
    /// Any other was as the index had it.
    rewritten: Option<(Oid, Oid)>,
}

impl Transaction {
    pub fn carry_out(self, repo: &Repo, subject: &str) -> Result<()> {
        let _turn = take_turn(repo)?;
        if repo.head()? != Some(self.parent) {
            return Err(Error::invalid("HEAD moved while the gates ran, so nothing was changed")
                .hint("run the command again"));
        }
        let from = repo.tree_of(Some(self.parent))?;
        let rollback = self.rollback(repo, from)?;
        files::write(&record(repo), &serde_json::to_vec(&rollback).cannot("note the change")?)?;
        let landed = (|| {
            if self.base != from {
                let index = repo.index();
                let hidden = hidden_files(repo, &index, from, self.base)?;
                if !hidden.is_empty() {
                    unhide(&index, &hidden)?;
                }
                index.switch(from, self.base)?;
            }
            self.rewrites.carry_out(repo, self.action)?;
            let reason = format!("ralph-git {}: {subject}", self.action);
            repo.move_ref("HEAD", Some(self.parent), self.commit, &reason)
        })();
        // Where this fails too, the record stays for the next command.
        if landed.is_ok() || rollback.follow(repo).is_ok() {
            files::remove(&record(repo)).ok();
        }
        landed
    }

    fn rollback(&self, repo: &Repo, from: Oid) -> Result<RollbackRecord> {
        let index = repo.index().tree()?;
        let switched = repo.diff(from, self.base)?.into_iter().map(|it| (it.path, it.new));
        let staged = self.rewrites.staged.iter().map(|(path, entry)| (path.clone(), Some(*entry)));
        let mut files = BTreeMap::new();
        for (path, entry) in switched.chain(staged) {
            let staged_before = repo.entry(index, &path)?.filter(|entry| !entry.is_tree());
            let untouched = PathChange { staged_before, staged: Vec::new(), rewritten: None };
            files.entry(path).or_insert(untouched).staged.push(entry);
        }
        for (path, after) in &self.rewrites.working {
            if let (Some(touch), Some(before)) =
                (files.get_mut(path), repo.working_file(path, usize::MAX)?)
            {
                touch.rewritten = Some((repo.write_blob(&before)?, repo.write_blob(after)?));
            }
        }
        Ok(RollbackRecord { parent: self.parent, files })
    }
}

/// Puts back what a killed landing had changed.
pub(super) fn recover(repo: &Repo) -> Result<()> {
    if !record(repo).exists() {
        return Ok(());
    }
    let _turn = take_turn(repo)?;
    let bytes = fs::read(record(repo)).unwrap_or_default();
    if let Ok(rollback) = serde_json::from_slice::<RollbackRecord>(&bytes)
        && repo.head()? == Some(rollback.parent)
    {
        let summary = "the working tree before a command that was cut off was taken back";
        Journal::of(repo).record(Event::Snapshot, summary, "", repo.working_index()?.tree()?)?;
        rollback.follow(repo).map_err(|error| Error {
            message: format!("cannot tidy up after a command that was cut off: {}", error.message),
            ..error
        })?;
    }
    files::remove(&record(repo))
}

impl RollbackRecord {
    /// A file that someone has edited or staged since is theirs, and stays as it is.
    fn follow(&self, repo: &Repo) -> Result<()> {
        if repo.head()? != Some(self.parent) {
            return Ok(());
        }
        let (root, index) = (repo.root()?, repo.index());
        let now = index.tree()?;
        let (mut entries, mut switched) = (Vec::new(), Vec::new());
        for (path, touch) in &self.files {
            let held = repo.entry(now, path)?.filter(|entry| !entry.is_tree());
            if held != touch.staged_before && !touch.staged.contains(&held) {
                continue;
            }
            if held != touch.staged_before {
                entries.push((path.as_str(), touch.staged_before));
            }
            if touch.rewritten.is_none() && touch.is_on_disk(repo, path)? {
                switched.push((path.as_str(), touch.staged_before));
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
        index.check_out(switched.iter().filter(|file| file.1.is_some()).map(|file| file.0))?;
        for (path, touch) in &self.files {
            if let Some((before, after)) = touch.rewritten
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
    /// Whether the working file is the landing's doing: written, half written, or removed.
    fn is_on_disk(&self, repo: &Repo, path: &str) -> Result<bool> {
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
        let id = repo.store_as(path, &bytes)?;
        if self.staged_before.is_some_and(|entry| entry.id == id) {
            return Ok(false);
        }
        // Putting a file back can be cut off as well.
        let versions = self.staged.iter().chain([&self.staged_before]).flatten();
        for entry in versions.filter(|entry| !entry.is_submodule()) {
            if entry.id == id || repo.blob(entry.id)?.starts_with(&bytes) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn record(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("landing")
}

/// Keeps one process from putting back what another is still doing.
fn take_turn(repo: &Repo) -> Result<File> {
    files::wait_for_turn(&repo.cache_dir().join("turn"))
}
