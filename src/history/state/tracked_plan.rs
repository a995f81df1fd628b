//! One plan as history knows it: its stories, and what happened to each.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::choice::Standing;
use super::done_gates::UnpassedGate;
use super::plan_version::PlanVersion;
use super::proofs::ProofRecord;
use crate::git::{Change, Oid};
use crate::parse::plan::{Flag, Plan, PlanError, Story};
use crate::util::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrackedPlan {
    pub path: String,
    /// Where the file first was, if it has moved.
    pub moved_from: Option<String>,
    /// Whether the plan was finished and moved to an archive. It counts until another plan changes.
    pub is_filed: bool,
    pub version: PlanVersion,
    pub standing: Standing,
    /// The last version that parsed.
    pub plan: Arc<Plan>,
    /// One record for each story of `plan`, in the same order.
    pub records: Vec<Arc<StoryRecord>>,
    /// Why the file does not parse now.
    pub broken: Option<PlanError>,
    /// Whether any version of the file has parsed.
    pub has_parsed: bool,
    /// The depth of the commit that last changed the file.
    pub changed_at: u64,
}

/// Identifies a story even after it is moved, reworded or renumbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StoryKey(u64);

/// What history knows about one story.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoryRecord {
    pub key: StoryKey,
    /// The commit that added the story.
    pub added_in: Oid,
    /// The commit that marked the story done. `None` if it is not done, or was added already done.
    pub flip: Option<Oid>,
    /// Whether a valid stamp has covered the story, and its check if any, since it was marked done.
    pub is_gated: bool,
    /// Whether the story was marked done, or given a check while done, since the last valid stamp.
    pub awaits_stamp: bool,
    pub unpassed_gates: Vec<UnpassedGate>,
    pub proof: ProofRecord,
    /// The story's code commits, oldest first.
    #[serde(with = "super::packed")]
    pub(super) work: Vec<Oid>,
    /// Those of `work` that may hold nothing but other stories' code, as a squash may.
    #[serde(with = "super::packed")]
    pub(super) doubtful_work: Vec<Oid>,
    /// The [`Work::path_hashes`] of all those commits, sorted.
    #[serde(with = "super::packed")]
    path_hashes: Vec<u32>,
    /// The story's first check, or the check that a person has accepted since.
    pub(super) accepted_check: Option<String>,
    /// The commit that set that check.
    pub(super) check_from: Oid,
    /// The commit that last changed the check, whether or not that was accepted.
    pub check_changed_in: Oid,
    /// Whether the story was marked done after the baseline and still has no log entry.
    pub entry_due: bool,
    /// The log as it was when the story was added or reopened. Entries in that version do not
    /// count.
    pub(super) earlier_log: Option<Oid>,
}

/// A code commit that can be credited to a story.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Work {
    pub commit: Oid,
    /// Sorted hashes of the paths that the commit changed, and of the blobs that it replaced.
    path_hashes: Arc<[u32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StoryState {
    Open,
    Blocked,
    Cancelled,
    /// The story's flag is set, but it does not qualify as `Gated`.
    Claimed,
    /// The story is done, a valid stamp covers it, and it has a check or work of its own.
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

    /// Whether every story was added already done, as in a copy of a plan or an application's own
    /// data.
    pub(super) fn was_added_done(&self) -> bool {
        let was_added_done = |(story, record): (&Story, &StoryRecord)| {
            story.flag == Flag::Done && record.flip.is_none()
        };
        !self.records.is_empty() && self.stories().all(was_added_done)
    }

    /// Whether the file at `path` has any of the plan's stories, or its tool's settings.
    pub fn is_read_from(&self, path: &str) -> bool {
        let source = &self.version.source;
        source.has_file(path) || source.settings().iter().any(|settings| settings == path)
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
            unpassed_gates: Vec::new(),
            proof: ProofRecord::default(),
            work: Vec::new(),
            doubtful_work: Vec::new(),
            path_hashes: Vec::new(),
            accepted_check: story.check.clone(),
            check_from: commit,
            check_changed_in: commit,
            entry_due: false,
            earlier_log,
        }
    }

    /// The check that only a person may change. `None` once a `Ralph-Reverts` names the commit that
    /// set it.
    pub fn accepted_check(&self, state: &super::State) -> Option<&str> {
        self.accepted_check.as_deref().filter(|_| !state.is_voided(self.check_from))
    }

    /// A test of whether a story's work may have changed `path`. It needs no diff, and `false` is
    /// certain.
    pub fn may_touch(path: &str) -> impl Fn(&Self) -> bool {
        let hash = short_hash(path);
        move |record| record.has_hash(hash)
    }

    /// The same for a change or a deletion of a file that held `blob`.
    pub fn may_replace(blob: Oid) -> impl Fn(&Self) -> bool {
        let hash = short_hash(blob);
        move |record| record.has_hash(hash)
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

    /// Makes this new record continue `earlier`, with its work but none of its results.
    pub(super) fn take_over_work(&mut self, earlier: &Self) {
        (self.key, self.added_in) = (earlier.key, earlier.added_in);
        self.extend_work(&earlier.work, &earlier.path_hashes);
        self.doubtful_work.clone_from(&earlier.doubtful_work);
        self.proof.tests_from = earlier.proof.tests_from;
    }

    /// Adds what another parent of a merge knows about the same story.
    pub(super) fn join(&mut self, other: &Self) {
        let is_new = |commit: &&Oid| !self.work.contains(commit);
        self.doubtful_work.extend(other.doubtful_work.iter().filter(is_new));
        self.extend_work(&other.work, &other.path_hashes);
        if self.flip == other.flip && self.accepted_check == other.accepted_check {
            self.is_gated |= other.is_gated;
            self.awaits_stamp &= other.awaits_stamp;
            self.unpassed_gates.retain_mut(|gate| {
                let theirs = other.unpassed_gates.iter().find(|it| it.name == gate.name);
                theirs.inspect(|theirs| gate.is_skipped |= theirs.is_skipped).is_some()
            });
            self.entry_due &= other.entry_due;
            self.proof.is_due &= other.proof.is_due;
            self.proof.stamped = self.proof.stamped.take().or_else(|| other.proof.stamped.clone());
        }
        self.proof.tests_from = self.proof.tests_from.or(other.proof.tests_from);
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
