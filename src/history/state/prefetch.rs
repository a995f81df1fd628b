//! Reading ahead on another thread: diffs, plans and sketches of test files, which need no state.
//!
//! This only saves time. Whatever is missing here is read when a step asks for it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Timeline;
use crate::git::{self, Change, Commit, Oid, Repo, TextCache};
use crate::parse::code::tests;
use crate::parse::code::tests::{Sketch, Sketcher};
use crate::parse::plan::Plan;
use crate::parse::{code, config, plan};

/// The most blob content that one batch of commits holds. Three batches can be in memory at once.
const BYTES_AHEAD: u64 = 24 << 20;

/// What was read ahead for one batch of commits.
#[derive(Default)]
pub struct Prefetched {
    /// Each commit's changes against its first parent.
    pub(super) diffs: FxHashMap<Oid, Vec<Change>>,
    pub(super) plans: FxHashMap<(String, Oid), Arc<Plan>>,
    pub(super) sketches: FxHashMap<Oid, Arc<Sketch>>,
    texts: TextCache,
}

/// The blobs that a batch's steps are likely to ask for.
#[derive(Default)]
struct Wanted {
    /// Each blob's path, and the length of its delta chain in the pack.
    blobs: FxHashMap<Oid, (String, u32)>,
    bytes: u64,
}

impl Prefetched {
    /// `early_rules` says that the rules will also read commits that have no configuration.
    pub fn read(repo: &Repo, commits: &[Commit], early_rules: bool) -> Self {
        let (mut prefetched, mut wanted) = (Self::default(), Wanted::default());
        // Errors are ignored here, because the step will meet the same error and report it.
        let trees: FxHashMap<_, _> = commits.iter().map(|it| (Some(it.id), it.tree)).collect();
        let pair = |commit: &Commit| {
            let before = trees.get(&commit.first_parent()).copied();
            Some((before.or_else(|| repo.tree_before(commit).ok())?, commit.tree))
        };
        let pairs: Option<Vec<_>> = commits.iter().map(pair).collect();
        let diffs = pairs.and_then(|pairs| repo.diff_each(&pairs).ok()).unwrap_or_default();
        for (commit, changes) in commits.iter().zip(diffs) {
            let is_configured = || matches!(repo.entry(commit.tree, config::FILE), Ok(Some(_)));
            wanted.add_from(repo, &changes, early_rules || is_configured());
            prefetched.diffs.insert(commit.id, changes);
        }
        // A pack stores a file's versions as deltas of one another. Sorted by path and depth, each
        // delta finds its base in the cache. Otherwise every version would rebuild a whole chain.
        let mut blobs = Vec::from_iter(wanted.blobs);
        blobs.sort_unstable_by(|a, b| a.1.cmp(&b.1));
        let (mut versions, mut sketcher) = (plan::Versions::default(), Sketcher::default());
        for (blob, (path, _)) in blobs {
            let Ok(bytes) = repo.blob(blob) else { continue };
            if plan::is_candidate(&path) {
                let parsed = versions.parse(&path, &bytes);
                prefetched.plans.extend(parsed.map(|plan| ((path.clone(), blob), plan)));
            }
            let Some(text) = git::as_text(bytes) else { continue };
            if tests::may_contain_tests(&path) {
                prefetched.sketches.insert(blob, sketcher.sketch(&path, &text).into());
            }
            // Text that was decoded with losses cannot stand in for the blob.
            if !text.contains('\u{fffd}') && text.len() as u64 <= git::TEXT_LIMIT {
                prefetched.texts.insert(blob, text);
            }
        }
        prefetched
    }
}

impl Wanted {
    fn add_from(&mut self, repo: &Repo, changes: &[Change], rules_apply: bool) {
        for change @ Change { path, .. } in changes {
            match (change.old_blob(), change.new_blob()) {
                _ if self.bytes > BYTES_AHEAD => break,
                (_, Some(new)) if plan::is_candidate(path) => {
                    self.add(repo, path, new, plan::SIZE_LIMIT as u64);
                }
                (Some(old), Some(new))
                    if rules_apply && !code::is_generated(path) && !code::is_note(path) =>
                {
                    self.add(repo, path, new, git::TEXT_LIMIT);
                    self.add(repo, path, old, git::TEXT_LIMIT);
                }
                (None, Some(new)) if rules_apply && code::is_program(path) => {
                    self.add(repo, path, new, git::TEXT_LIMIT);
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, repo: &Repo, path: &str, blob: Oid, limit: u64) {
        if !self.blobs.contains_key(&blob)
            && let Ok(Some(header)) = repo.header(blob)
            && header.size <= limit
        {
            self.bytes += header.size;
            self.blobs.insert(blob, (path.to_owned(), header.depth));
        }
    }
}

impl Timeline<'_> {
    /// Replaces the previous batch with `prefetched`.
    pub fn use_prefetched(&self, mut prefetched: Prefetched) {
        self.repo.cache_texts(std::mem::take(&mut prefetched.texts));
        self.prefetched.replace(prefetched);
    }
}
