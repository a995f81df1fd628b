//! Which of the stories that a commit marks done have nothing behind them.
//!
//! A commit's code is credited to the stories that it marks done. That is wrong for a squash, which
//! may join one story's code to another's flag. So the hooks ask the commit that is being replaced.

use rustc_hash::FxHashMap;

use super::CommitReview;
use crate::git::Oid;
use crate::parse::plan::Flag;
use crate::parse::stamp::StoryProof;
use crate::util::error::Result;

/// How far back in HEAD's reflog to look for a commit that a reset or an amend left behind.
const REFLOG_ENTRIES: usize = 8;

/// What a done story had in a commit that is being replaced.
pub(super) struct Original {
    has_work: bool,
    pub proof: Option<StoryProof>,
}

impl CommitReview<'_> {
    /// The ids for `Ralph-Claimed`.
    pub(super) fn only_claimed(&self) -> Result<Vec<String>> {
        let (step, state) = (self.step, &self.step.after);
        let (Some(change), Some(tracked)) = (step.flipping_plan(), step.plan(None)) else {
            return Ok(Vec::new());
        };
        let is_in_doubt = |&index: &usize| {
            change.path == tracked.path
                && tracked.story(index).0.check.is_none()
                && change.earlier(index).is_none_or(|earlier| !state.has_own_work(earlier.1))
        };
        let flips: Vec<_> = change.flips().filter(is_in_doubt).collect();
        if flips.is_empty() {
            return Ok(Vec::new());
        }
        let originals = self.in_originals(&tracked.path)?;
        let claimed = flips.into_iter().map(|index| tracked.story(index)).filter(|story| {
            match originals.get(&story.0.id) {
                Some(original) => !original.has_work || state.work(story.1).next().is_none(),
                None => !state.has_own_work(story.1),
            }
        });
        Ok(claimed.map(|(story, _)| story.id.clone()).collect())
    }

    /// The stories that are done in one of the [`Self::originals`], by id.
    pub(super) fn in_originals(&self, plan: &str) -> Result<FxHashMap<String, Original>> {
        let mut found = FxHashMap::default();
        for original in self.originals()? {
            let state = &self.history.summary(Some(original))?.state;
            let stories = state.plans.get(plan).into_iter().flat_map(|tracked| tracked.stories());
            for (story, record) in stories.filter(|story| story.0.flag == Flag::Done) {
                found.entry(story.id.clone()).or_insert_with(|| Original {
                    has_work: state.has_own_work(record),
                    proof: record.stamped_proof(story),
                });
            }
        }
        Ok(found)
    }

    /// The commits that this one makes again, likeliest first: the one being picked or squashed,
    /// and any that HEAD was at lately with the very same code.
    fn originals(&self) -> Result<Vec<Oid>> {
        let repo = self.history.repo;
        let mut originals = Vec::from_iter(repo.commit_being_copied()?);
        for commit in repo.recent_heads(Some(REFLOG_ENTRIES))? {
            if self.proposal.parents.contains(&commit) || originals.contains(&commit) {
                continue;
            }
            // With the same parents it is only reworded, as when its story's id was mistyped.
            if repo.commit(commit)?.parents[..] == self.proposal.parents[..] {
                continue;
            }
            let changes = repo.diff(repo.tree_of(Some(commit))?, self.proposal.tree)?;
            if changes.iter().all(|change| self.step.bookkeeping.contains(&change.path)) {
                originals.push(commit);
            }
        }
        Ok(originals)
    }
}
