//! Reading ahead: the work on a run of commits that needs no state, done on another thread.
//!
//! None of it is needed. What is missing here is read when its step asks for it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Timeline;
use crate::error::Result;
use crate::git::{Change, Commit, Oid, Repo, Shelf};
use crate::plan::{self, Plan};
use crate::source::tests::{self, Test};
use crate::{config, source};

/// The most content that one run holds. Three runs can be in memory at once.
const BYTES_AHEAD: usize = 24 << 20;

#[derive(Default)]
pub struct Ahead {
    /// Each commit's changes against its first parent.
    pub(super) diffs: FxHashMap<Oid, Vec<Change>>,
    pub(super) plans: FxHashMap<(String, Oid), Arc<Plan>>,
    tests: FxHashMap<Oid, Arc<[Test]>>,
    texts: Shelf,
    bytes: usize,
}

impl Ahead {
    /// With `early_rules`, even a commit with no configuration will be judged.
    pub fn read(repo: &Repo, commits: &[Commit], early_rules: bool) -> Self {
        let mut ahead = Self::default();
        // A pack stores the older versions of a file as deltas of the newer. Read oldest first,
        // each would be rebuilt from the far end of its chain.
        for commit in commits.iter().rev() {
            // The step meets the same fault, and reports it.
            ahead.add(repo, commit, early_rules).ok();
        }
        ahead
    }

    fn add(&mut self, repo: &Repo, commit: &Commit, early_rules: bool) -> Result<()> {
        let changes = repo.diff(repo.tree_of(commit.parents.first().copied())?, commit.tree)?;
        let is_judged = early_rules || repo.entry(commit.tree, config::FILE)?.is_some();
        for change @ Change { path, .. } in &changes {
            match (change.old_blob(), change.new_blob()) {
                _ if self.bytes > BYTES_AHEAD => break,
                (_, Some(new)) if plan::is_candidate(path) => self.add_plan(repo, path, new)?,
                (Some(old), Some(new))
                    if is_judged && !source::is_generated(path) && !source::is_note(path) =>
                {
                    self.add_text(repo, path, new)?;
                    self.add_text(repo, path, old)?;
                }
                _ => {}
            }
        }
        self.diffs.insert(commit.id, changes);
        Ok(())
    }

    fn add_plan(&mut self, repo: &Repo, path: &str, blob: Oid) -> Result<()> {
        let Some(bytes) = repo.blob_within(blob, plan::SIZE_LIMIT as u64)? else { return Ok(()) };
        self.bytes += bytes.len();
        self.plans.extend(
            plan::parse(path, &bytes).map(|plan| ((path.to_owned(), blob), Arc::new(plan))),
        );
        Ok(())
    }

    fn add_text(&mut self, repo: &Repo, path: &str, blob: Oid) -> Result<()> {
        if !self.texts.contains_key(&blob)
            && let Some(text) = repo.text(Some(blob))?
        {
            if tests::may_hold_tests(path) {
                self.tests.insert(blob, tests::scan(path, &text).into());
            }
            self.bytes += text.len();
            // Text that was not UTF-8 is no longer the blob.
            self.texts.extend((!text.contains('\u{fffd}')).then_some((blob, text)));
        }
        Ok(())
    }
}

impl Timeline<'_> {
    /// Takes what was read for the next commits, in place of what was read for the last.
    pub fn take_in(&self, mut ahead: Ahead) {
        self.repo.shelve(std::mem::take(&mut ahead.texts));
        self.tests.replace(std::mem::take(&mut ahead.tests));
        self.ahead.replace(ahead);
    }
}
