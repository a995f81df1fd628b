//! Checks and snapshots that keep a command from destroying uncommitted work.

use std::fs::File;

use crate::git::skip_worktree::{hidden_files, with_hidden_edits};
use crate::git::{self, Oid, Repo};
use crate::ops::journal::{Event, Journal};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

/// Waits until no other ralph-git is changing this worktree's files, and keeps the others waiting
/// until the result is dropped. Take it before reading what is to be rewritten. Never take it
/// twice, or hold it while a gate runs.
pub fn lock(repo: &Repo) -> Result<File> {
    files::wait_for_lock(&repo.cache_dir().join("turn"))
}

/// Fails during a merge, a rebase or the like.
pub fn require_no_operation(repo: &Repo) -> Result<()> {
    let Some(operation) = repo.operation()? else { return Ok(()) };
    let (noun, verb) = (operation.noun(), operation.verb());
    Err(Error::invalid(format!("a {noun} is in progress, so nothing was changed"))
        .hint(format!("finish it: git {verb} --continue"))
        .hint(format!("or give it up: git {verb} --abort")))
}

/// Fails if switching from the tree `from` to the tree `to` would overwrite uncommitted work.
pub fn require_no_overwrite(repo: &Repo, from: Oid, to: Oid) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let (root, index) = (repo.root()?, repo.index());
    let (staged, unstaged) = (index.tree()?, index.unstaged()?);
    let mut in_the_way = Vec::new();
    for change in repo.diff(from, to)? {
        let staged_entry = repo.entry(staged, &change.path)?.filter(|entry| !entry.is_tree());
        let is_untracked = staged_entry.is_none()
            && git::on_disk(root, &change.path)
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir());
        // A submodule's own files are never touched.
        let is_edited =
            unstaged.contains(&change.path) && !staged_entry.is_some_and(|it| it.is_submodule());
        if is_untracked || is_edited || (staged_entry != change.old && staged_entry != change.new) {
            in_the_way.push(change.path);
        }
    }
    if in_the_way.is_empty() {
        index.require_no_obstacles(from, to)?;
        return require_no_hidden_edits(repo, from, to);
    }
    let words = text::shell_words(&in_the_way, 20);
    Err(Error::invalid(format!(
        "uncommitted changes to {} are in the way, so nothing was changed",
        text::list(&in_the_way, 10)
    ))
    .hint("move them elsewhere, then run the command again")
    .hint(format!(
        "or, unless git ignores them, commit them first: \
         git add -- {words} && git commit -m 'Save work' -- {words}"
    )))
}

fn require_no_hidden_edits(repo: &Repo, from: Oid, to: Oid) -> Result<()> {
    if hidden_files(repo, &repo.index(), from, to)?.is_empty() {
        return Ok(());
    }
    let edits = repo.diff(from, with_hidden_edits(repo, from, to)?)?;
    if edits.is_empty() {
        return Ok(());
    }
    let paths = || edits.iter().map(|edit| &edit.path);
    let words = text::shell_words(paths(), 20);
    Err(Error::invalid(format!(
        "changes to {}, which git was told not to look at, are in the way, so nothing was changed",
        text::list(paths(), 10)
    ))
    .hint(format!(
        "have git see them, then commit or move them: \
         git update-index --no-assume-unchanged -- {words} \
         && git update-index --no-skip-worktree -- {words}"
    )))
}

/// Prepares for staging the working files at `paths`. Any staged version that neither HEAD nor the
/// working tree has is saved in a snapshot.
pub fn save_staged(repo: &Repo, paths: &[String], command: &str) -> Result<()> {
    let (index, head, mut unsaved) = (repo.index(), repo.head_tree()?, Vec::new());
    index.require_merged(|path| paths.contains(path))?;
    for path in paths {
        let committed = repo.file_id(head, path)?;
        let Some(staged) = index.file_id(path).filter(|&it| Some(it) != committed) else {
            continue;
        };
        let working = repo.working_file(path, usize::MAX)?.unwrap_or_default();
        if repo.write_filtered_blob(path, &working)? != staged {
            unsaved.push((path.as_str(), Some(git::Entry::file(staged))));
        }
    }
    snapshot(repo, unsaved, &format!("as staged before {command}"))
}

/// Writes working files. Any that have uncommitted changes are first saved in a snapshot.
pub fn write_working(repo: &Repo, files: &[(String, Vec<u8>)], command: &str) -> Result<()> {
    let head = repo.head_tree()?;
    let (mut unsaved, mut changing) = (Vec::new(), Vec::new());
    for (path, bytes) in files {
        let old = repo.working_file(path, usize::MAX)?;
        if old.as_ref() == Some(bytes) {
            continue;
        }
        changing.push((path, bytes));
        let committed = repo.file_id(head, path)?;
        if let Some(old) = old.filter(|old| repo.blob_id(old) != committed)
            && (committed.is_some() || !repo.ignores(path)?)
        {
            unsaved.push((
                path.as_str(),
                Some(git::Entry::file(repo.write_filtered_blob(path, &old)?)),
            ));
        }
    }
    snapshot(repo, unsaved, &format!("before {command}"))?;
    changing.into_iter().try_for_each(|(path, bytes)| repo.write_working_file(path, bytes))
}

fn snapshot(repo: &Repo, files: Vec<(&str, Option<git::Entry>)>, when: &str) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let summary = format!("{} {when}", text::list(files.iter().map(|file| file.0), 4));
    let tree = repo.edit_tree(repo.head_tree()?, files)?;
    Journal::of(repo).record(Event::Snapshot, &summary, "", tree).map(drop)
}
