//! Tracking each story's proof, and what a later attempt at it needs to know.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Step, StoryRecord, TrackedPlan};
use crate::git::Oid;
use crate::parse::config::ProofMode;
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::{Outcome, Stamp, StoryProof};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProofRecord {
    /// The latest proof that a stamp claims, and the commit with that stamp.
    pub stamped: Option<(Oid, Arc<StoryProof>)>,
    /// Whether the story was marked done while proof was on, and no stamp gives a result.
    pub is_due: bool,
    /// The commit whose tests the story must not loosen: the last one before its work that marked
    /// a story done or that a person accepted.
    pub tests_from: Option<Oid>,
    /// The last such commit before its latest work, if that is another.
    pub later_tests_from: Option<Oid>,
    /// The story's last code commit when it was marked done.
    pub last_work: Option<Oid>,
}

impl StoryRecord {
    /// The proof that the stamps give. It is waived if the plan now gives a reason.
    pub fn stamped_proof(&self, story: &Story) -> Option<StoryProof> {
        let (_, proof) = self.proof.stamped.as_ref()?;
        Some(StoryProof { waiver: story.unproven.clone(), ..StoryProof::clone(proof) })
    }
}

impl Step<'_> {
    pub(super) fn proves_stories(&self) -> bool {
        self.config.proof != ProofMode::Off && !self.is_baseline
    }

    /// Whether the commit marks the story done, or adds it as done together with its work.
    pub fn finishes(&self, (story, record): (&Story, &StoryRecord)) -> bool {
        let commit = self.commit.id;
        record.flip == Some(commit)
            || (record.added_in == commit
                && story.flag == Flag::Done
                && self.proves_stories()
                && !self.is_planning()
                && self.after.work(record).next().is_some())
    }

    pub(super) fn follow_proofs(&mut self) {
        if !self.stamp.is_for(self.commit.tree) {
            self.stamp.proofs.0.clear();
        }
        if !self.stamp.proofs.0.is_empty() || self.is_baseline || !self.plans.is_empty() {
            for (path, index, proof) in self.changed_proofs() {
                if let Some(tracked) = self.after.plans.get_mut(&path) {
                    Arc::make_mut(tracked).record_mut(index).proof = proof;
                }
            }
        }
        if self.is_base_for_tests() {
            self.after.tests_from = Some(self.commit.id);
            if self.is_baseline || self.stamp.is_for(self.commit.tree) {
                self.after.stamped_tests_from = self.after.tests_from;
            }
        } else if self.after.tests_from.is_some_and(|it| self.reverts.contains(&it)) {
            // It may have had red tests, which nobody needs to satisfy now.
            self.after.tests_from = self.after.stamped_tests_from;
        }
    }

    /// The records that this commit changes, each with its plan's path and its index there.
    fn changed_proofs(&self) -> Vec<(String, usize, ProofRecord)> {
        let commit = self.commit.id;
        let main = self.plan(None).map(|tracked| &tracked.path);
        let awaits_proof =
            |record: &StoryRecord| record.flip == Some(commit) || record.proof.is_due;
        // A squash may add a story that the commits it replaces added and then marked done.
        let quoted_done = LazyCell::new(|| {
            FxHashSet::from_iter(
                Stamp::read_all(&self.commit.message).into_iter().flat_map(|it| it.done),
            )
        });
        // Where an id is used twice, a proof is for the story that needs one, or else for the later.
        let has_rival = |tracked: &TrackedPlan, index: usize| {
            !tracked.plan.flaws.is_empty()
                && tracked.stories().enumerate().any(|(other, (story, record))| {
                    (story.flag, &story.id) == (Flag::Done, &tracked.story(index).0.id)
                        && (other > index || awaits_proof(record))
                })
        };
        let mut changed = Vec::new();
        for tracked in self.after.gated_plans() {
            for (index, (story, record)) in tracked.stories().enumerate() {
                let is_done = story.flag == Flag::Done;
                let is_flip = self.finishes((story, record))
                    || (is_done && record.added_in == commit && quoted_done.contains(&story.id));
                // Another plan may use the same id for another story.
                let is_meant = || {
                    awaits_proof(record)
                        || (main == Some(&tracked.path) && !has_rival(tracked, index))
                };
                let claim = self.stamp.proofs.0.get(&story.id).filter(|_| is_done && is_meant());
                if !(is_flip || claim.is_some() || self.is_baseline) {
                    continue;
                }
                let mut proof = record.proof.clone();
                if is_flip {
                    proof.last_work = self.after.work(record).last();
                } else if self.is_baseline && !is_done {
                    (proof.tests_from, proof.later_tests_from) = (Some(commit), None);
                }
                proof.is_due = is_flip && self.proves_stories() && claim.is_none();
                proof.stamped = claim.map(|it| (commit, Arc::new(it.clone()))).or(proof.stamped);
                changed.push((tracked.path.clone(), index, proof));
            }
        }
        changed
    }

    /// Whether later stories must leave this commit's tests as strict as they are. A person who
    /// skips a gate may be committing a red test for the loop to satisfy.
    fn is_base_for_tests(&self) -> bool {
        let mut results = self.stamp.results.iter().flat_map(|results| &results.0);
        let is_skip = results.any(|result| result.1 == Outcome::Skip);
        let starts_plan = self.plans.iter().any(|it| it.parent_plans.is_empty() || it.new_sprint);
        self.is_baseline
            || self.flipping_plan().is_some()
            || (is_skip && !self.in_loop())
            || (starts_plan && self.after.baseline().is_none())
    }
}
