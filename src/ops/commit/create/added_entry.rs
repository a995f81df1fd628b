//! The log entry that pre-commit adds when a commit marks a story done.
//!
//! At first the entry is only staged. The working file gets it once the commit exists, so a refused
//! or aborted commit leaves no entry for a story that is not done.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::git::{self, Index, Oid, Repo};
use crate::history::walk::History;
use crate::ops::commit::review;
use crate::ops::commit::review::{Actor, Proposal};
use crate::ops::worktree;
use crate::parse::plan::Story;
use crate::parse::progress;
use crate::parse::progress::Entry;
use crate::util::error::Result;
use crate::util::files;

/// Saved by pre-commit for the later hooks.
#[derive(Serialize, Deserialize)]
struct Addition {
    log: String,
    before: git::Entry,
    after: git::Entry,
    stories: Vec<Story>,
    time: i64,
}

/// Stages an entry for each story that `proposal` marks done without one.
pub fn stage(history: &History, index: &Index, proposal: &Proposal) -> Result<()> {
    let repo = history.repo;
    let unlogged = review::with_review(history, &Actor::default(), proposal, |review| {
        Ok(review.step.unlogged_flips())
    })?;
    let Some((log, stories)) = unlogged.flatten() else { return Ok(()) };
    let _lock = worktree::lock(repo)?;
    let Some(before) = repo.entry(index.tree()?, &log)? else { return Ok(()) };

    let mut addition =
        Addition { log, before, after: before, stories, time: Timestamp::now().as_second() };
    let old = repo.blob(before.id)?;
    addition.after.id = repo.write_blob(&addition.apply(&old, &old))?;
    files::write_json(&pending_path(repo), &addition)?;
    index.set([(&*addition.log, Some(addition.after))])
}

/// Unstages the entry of a commit that did not happen.
pub fn unstage(repo: &Repo, index: &Index) -> Result<()> {
    recover(repo)?;
    let Some(addition) = load(repo) else { return Ok(()) };
    let _lock = worktree::lock(repo)?;
    if repo.entry(index.tree()?, &addition.log)? == Some(addition.after) {
        index.set([(&*addition.log, Some(addition.before))])?;
    }
    files::remove(&pending_path(repo))
}

/// If post-commit never ran, the entry is committed but missing from the working file. Adds it.
pub(super) fn recover(repo: &Repo) -> Result<()> {
    let Some(addition) = load(repo) else { return Ok(()) };
    let head = repo.head_tree()?;
    if repo.entry(head, &addition.log)? == Some(addition.after) {
        finish(repo, head)
    } else {
        Ok(())
    }
}

/// Adds the entry to the working file and the index, if the tree `committed` has it.
pub fn finish(repo: &Repo, committed: Oid) -> Result<()> {
    let Some(addition) = load(repo) else { return Ok(()) };
    let _lock = worktree::lock(repo)?;
    let (log, old) = (&*addition.log, repo.blob(addition.before.id)?);
    let is_committed =
        repo.file(committed, log)?.is_some_and(|text| addition.apply(&old, &text) == text);
    if is_committed {
        if let Some(working) = progress::working(repo, log) {
            let updated = addition.apply(&old, &working);
            if progress::added_text(&old, &working).trim().is_empty() {
                repo.write_working_file(log, &updated)?;
            } else {
                worktree::write_working(repo, &[(log.to_owned(), updated)], "an entry was added")?;
            }
        }
        // `git commit PATH` uses a temporary index, so the real index may lack the entry.
        let index = repo.index();
        if let Some(mut staged) =
            repo.entry(index.tree()?, log)?.filter(|&staged| staged != addition.after)
        {
            staged.id = repo.write_blob(&addition.apply(&old, &repo.blob(staged.id)?))?;
            index.set([(log, Some(staged))])?;
        }
    }
    files::remove(&pending_path(repo))
}

impl Addition {
    /// Appends the entries to `log`, except those that were already added since the version `old`.
    fn apply(&self, old: &[u8], log: &[u8]) -> Vec<u8> {
        let gained = progress::Entries::new(&progress::added_text(old, log));
        let when = Timestamp::from_second(self.time).unwrap_or_default();
        let when = when.to_zoned_datetime(TimeZone::system());
        let missing = self.stories.iter().filter(|story| !gained.has(story));
        progress::append_all(
            log,
            &Vec::from_iter(missing.map(|story| Entry::done(story, when.clone()))),
        )
    }
}

fn pending_path(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("added-entry")
}

fn load(repo: &Repo) -> Option<Addition> {
    files::read_json(&pending_path(repo), usize::MAX)
}
