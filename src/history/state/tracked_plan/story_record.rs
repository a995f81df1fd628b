//! What history knows about one story: its work, and the results that cover it.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::git::{Change, Oid};
use crate::history::state::done_gates::UnpassedGate;
use crate::history::state::proofs::ProofRecord;
use crate::history::state::{State, packed};
use crate::parse::plan::Story;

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
    #[serde(with = "packed")]
    pub(in crate::history::state) work: Vec<Oid>,
    /// Those of `work` that may hold nothing but other stories' code, as a squash may.
    #[serde(with = "packed")]
    pub(in crate::history::state) uncertain_work: Vec<Oid>,
    /// The [`Work::path_hashes`] of all those commits, sorted.
    #[serde(with = "packed")]
    path_hashes: Vec<u32>,
    /// A bit for each of them. Every change is tested against every story, and this spares most
    /// of the searches.
    path_bits: [u64; 8],
    /// The story's first check, or the check that a person has accepted since.
    pub(in crate::history::state) accepted_check: Option<String>,
    /// The commit that set that check.
    pub(in crate::history::state) check_from: Oid,
    /// The commit that last changed the check, whether or not that was accepted.
    pub check_changed_in: Oid,
    /// Whether the story was marked done after the baseline and still has no log entry.
    pub entry_due: bool,
    /// The log as it was when the story was added or reopened. Entries in that version do not
    /// count.
    pub(in crate::history::state) earlier_log: Option<Oid>,
}

/// A code commit that can be credited to a story.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::history::state) struct Work {
    pub commit: Oid,
    /// Sorted hashes of the paths that the commit changed, and of the blobs that it replaced.
    path_hashes: Arc<[u32]>,
}

impl StoryRecord {
    pub(in crate::history::state) fn new(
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
            uncertain_work: Vec::new(),
            path_hashes: Vec::new(),
            path_bits: [0; 8],
            accepted_check: story.check.clone(),
            check_from: commit,
            check_changed_in: commit,
            entry_due: false,
            earlier_log,
        }
    }

    /// For a story that is done, the commit that marked it so or that added it as done.
    pub fn done_in(&self) -> Oid {
        self.flip.unwrap_or(self.added_in)
    }

    /// The check that only a person may change. `None` once a `Ralph-Reverts` names the commit that
    /// set it.
    pub fn accepted_check(&self, state: &State) -> Option<&str> {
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
        let (word, bit) = bit_of(hash);
        self.path_bits[word] & bit != 0 && self.path_hashes.binary_search(&hash).is_ok()
    }

    pub(in crate::history::state) fn add_work(&mut self, work: &Work) {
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
            for (word, bit) in path_hashes.iter().copied().map(bit_of) {
                self.path_bits[word] |= bit;
            }
            self.path_hashes.extend(path_hashes);
            self.path_hashes.sort();
            self.path_hashes.dedup();
        }
    }

    /// Makes this new record continue `earlier`, with its work but none of its results.
    pub(in crate::history::state) fn take_over_work(&mut self, earlier: &Self) {
        (self.key, self.added_in) = (earlier.key, earlier.added_in);
        self.add_work_of(earlier);
    }

    pub(in crate::history::state) fn add_work_of(&mut self, earlier: &Self) {
        self.extend_work(&earlier.work, &earlier.path_hashes);
        self.uncertain_work.clone_from(&earlier.uncertain_work);
        self.proof.tests_from = earlier.proof.tests_from;
    }

    /// Adds what another parent of a merge knows about the same story.
    pub(in crate::history::state) fn join(&mut self, other: &Self) {
        let is_new = |commit: &&Oid| !self.work.contains(commit);
        self.uncertain_work.extend(other.uncertain_work.iter().filter(is_new));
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
    pub(in crate::history::state) fn new<'a>(
        commit: Oid,
        changes: impl Iterator<Item = &'a Change>,
    ) -> Option<Self> {
        let path_hashes =
            |change: &Change| [Some(short_hash(&change.path)), change.old_blob().map(short_hash)];
        let mut path_hashes: Vec<_> = changes.flat_map(path_hashes).flatten().collect();
        path_hashes.sort_unstable();
        (!path_hashes.is_empty()).then(|| Self { commit, path_hashes: path_hashes.into() })
    }
}

fn bit_of(hash: u32) -> (usize, u64) {
    (hash as usize / 64 % 8, 1 << (hash % 64))
}

fn short_hash(value: impl Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}
