//! One plan as history knows it: its stories, and what happened to each.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::git::{Change, Oid};
use crate::parse::plan::{Flag, Plan, PlanError, Story};
use crate::util::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrackedPlan {
    pub path: String,
    /// Where the file first was, if it has moved.
    pub moved_from: Option<String>,
    pub blob: Oid,
    /// The last version that parsed.
    pub plan: Arc<Plan>,
    /// One for each story of `plan`.
    pub records: Vec<Arc<StoryRecord>>,
    /// Why the file does not parse now.
    pub broken: Option<PlanError>,
    pub has_parsed: bool,
    /// The depth of the commit that last changed the file.
    pub changed_at: u64,
}

/// Names a story through reordering, rewording and renumbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StoryKey(u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoryRecord {
    pub key: StoryKey,
    /// The commit that added the story.
    pub added_in: Oid,
    /// The commit that turned its flag to done. A story that arrived done has none.
    pub flip: Option<Oid>,
    /// A valid stamp at or after the flip includes its check.
    pub is_gated: bool,
    /// It was flipped, or given a check while done, since the last valid stamp.
    pub awaits_stamp: bool,
    /// Its code commits, oldest first.
    #[serde(with = "super::packed")]
    pub(super) work: Vec<Oid>,
    /// The marks of all of them, sorted.
    #[serde(with = "super::packed")]
    path_hashes: Vec<u32>,
    /// Its first check, or the one that a person accepted since.
    pub(super) accepted_check: Option<String>,
    /// The commit that set that check.
    pub(super) check_from: Oid,
    /// It was flipped after the baseline, and the log says nothing of it.
    pub entry_due: bool,
    /// The log when the story was added or reopened. Entries in there are about an earlier life.
    pub(super) earlier_log: Option<Oid>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Work {
    pub commit: Oid,
    /// Sorted hashes of the paths that it changed, and of the blobs that it replaced.
    path_hashes: Arc<[u32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StoryState {
    Open,
    Blocked,
    Cancelled,
    /// Its flag is set.
    Claimed,
    /// A valid stamp follows its flip, and work or a check stands behind it.
    Gated,
}

impl TrackedPlan {
    pub fn story(&self, index: usize) -> (&Story, &StoryRecord) {
        (&self.plan.stories[index], &self.records[index])
    }

    pub fn stories(&self) -> impl Iterator<Item = (&Story, &StoryRecord)> {
        self.plan.stories.iter().zip(self.records.iter().map(|record| &**record))
    }

    pub fn find(&self, key: StoryKey) -> Option<(&Story, &StoryRecord)> {
        self.stories().find(|(_, record)| record.key == key)
    }

    pub(super) fn record_mut(&mut self, index: usize) -> &mut StoryRecord {
        Arc::make_mut(&mut self.records[index])
    }

    /// Whether the plan names `branch`, or lies in a folder called after it.
    pub fn is_for_branch(&self, branch: &str) -> bool {
        let task = text::last_name(branch);
        self.plan.branch.as_deref() == Some(branch) || self.path.rsplit('/').nth(1) == Some(task)
    }

    /// Whether every story arrived done, as in a copy or an application's own data.
    pub(super) fn is_inert(&self) -> bool {
        let is_inert = |(story, record): (&Story, &StoryRecord)| {
            story.flag == Flag::Done && record.flip.is_none()
        };
        !self.records.is_empty() && self.stories().all(is_inert)
    }

    /// How good a claim it has to be the plan. The greatest wins.
    pub(super) fn claim(&self, branch: Option<&str>) -> impl Ord + use<> {
        let stories = &self.plan.stories;
        let is_unfinished = stories.iter().any(Story::is_unfinished);
        let for_branch = branch.is_some_and(|branch| self.is_for_branch(branch));
        // A loop that has both converts the Markdown into the JSON, and works from that.
        let is_json = self.plan.syntax == crate::parse::plan::Syntax::Json;
        let nearness = std::cmp::Reverse(self.path.len());
        (
            !stories.is_empty(),
            !self.is_inert(),
            for_branch,
            self.changed_at,
            is_unfinished,
            is_json,
            nearness,
        )
    }
}

impl StoryRecord {
    pub(super) fn new(
        story: &Story,
        commit: Oid,
        place: (&str, usize),
        earlier_log: Option<Oid>,
    ) -> Self {
        Self {
            key: StoryKey(FxBuildHasher.hash_one((commit.as_slice(), place))),
            added_in: commit,
            flip: None,
            is_gated: false,
            awaits_stamp: false,
            work: Vec::new(),
            path_hashes: Vec::new(),
            accepted_check: story.check.clone(),
            check_from: commit,
            entry_due: false,
            earlier_log,
        }
    }

    /// The check that only a person may change. There is none once its commit is taken back.
    pub fn accepted_check(&self, state: &super::State) -> Option<&str> {
        self.accepted_check.as_deref().filter(|_| !state.is_voided(self.check_from))
    }

    /// Whether the story's work may have changed `path`. A no is certain, and costs no diff.
    pub fn may_touch(&self, path: &str) -> bool {
        self.has_hash(short_hash(path))
    }

    /// Whether the story's work may have changed or deleted a file that held `blob`.
    pub fn may_replace(&self, blob: Oid) -> bool {
        self.has_hash(short_hash(blob))
    }

    fn has_hash(&self, hash: u32) -> bool {
        self.path_hashes.binary_search(&hash).is_ok()
    }

    pub(super) fn add_work(&mut self, work: &Work) {
        self.extend_work(&[work.commit], &work.path_hashes);
    }

    fn extend_work(&mut self, commits: &[Oid], path_hashes: &[u32]) {
        let known = self.work.len();
        for commit in commits {
            if !self.work[..known].contains(commit) {
                self.work.push(*commit);
            }
        }
        if self.work.len() > known {
            self.path_hashes.extend(path_hashes);
            self.path_hashes.sort();
            self.path_hashes.dedup();
        }
    }

    /// Takes in what another parent of a merge knows about the same story.
    pub(super) fn join(&mut self, other: &Self) {
        self.extend_work(&other.work, &other.path_hashes);
        if self.flip == other.flip && self.accepted_check == other.accepted_check {
            self.is_gated |= other.is_gated;
            self.awaits_stamp &= other.awaits_stamp;
            self.entry_due &= other.entry_due;
        }
        if self.accepted_check.is_none() {
            (self.accepted_check, self.check_from) =
                (other.accepted_check.clone(), other.check_from);
        }
    }
}

impl Work {
    pub(super) fn new<'a>(commit: Oid, changes: impl Iterator<Item = &'a Change>) -> Option<Self> {
        let path_hashes =
            |change: &Change| [Some(short_hash(&change.path)), change.old_blob().map(short_hash)];
        let mut path_hashes: Vec<_> = changes.flat_map(path_hashes).flatten().collect();
        path_hashes.sort_unstable();
        (!path_hashes.is_empty()).then(|| Self { commit, path_hashes: path_hashes.into() })
    }
}

fn short_hash(value: impl Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}

impl StoryState {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Claimed | Self::Gated)
    }
}

impl fmt::Display for StoryState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
