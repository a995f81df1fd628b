//! Checks the iteration's commits. If the tip passes, they are stamped. Otherwise they are
//! reverted, back to the last commit that passes.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{Authorship, Oid};
use crate::history::status::drift;
use crate::history::status::drift::Drift;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review;
use crate::ops::commit::review::{Proposal, Refusal, Scope};
use crate::ops::sync;
use crate::parse::plan::Flag;
use crate::parse::stamp::Action;
use crate::util::error::{Exit, Result};

/// Each try runs the gates. After this many tries, the whole iteration is reverted.
const EARLIER_COMMITS_TRIED: usize = 8;

impl IterationCheck<'_> {
    /// Checks the commits, and returns whether any was reverted.
    pub(super) fn verify_commits(&mut self, new_commits: &NewCommits) -> Result<bool> {
        let tip = self.head()?;
        let refusal = match new_commits.objection(tip)? {
            None => self.restamp(new_commits, tip)?,
            objection => objection,
        };
        let Some(refusal) = refusal else { return Ok(false) };
        let kept = self.last_passing(new_commits, tip)?;
        // A revert to the base of a rewritten branch would drop the good commits that it lost.
        match kept == new_commits.base && kept != self.start.head {
            true => self.reset_branch(Some(tip), self.start.head, refusal)?,
            false => self.revert_commits(new_commits, kept, tip, refusal)?,
        }
        Ok(true)
    }

    /// Runs the gates on the tip, and adds a commit that stamps it if its own stamp is missing or
    /// incomplete. Returns the refusal if the gates fail.
    fn restamp(&mut self, new_commits: &NewCommits, tip: Oid) -> Result<Option<Refusal>> {
        if !new_commits.needs_gates(tip) {
            return Ok(None);
        }
        let as_written = self.history.summary(Some(tip))?;
        let drift = drift::in_history(self.history, &as_written)?;
        if drift
            .iter()
            .any(|drift| matches!(drift, Drift::Unstamped { .. } | Drift::GateDue { .. }))
        {
            let synced =
                sync::try_sync(&new_commits.strict, self.actor, &super::uncached_sync_options())?;
            if synced.created.is_some() {
                self.note_sync(synced);
                return Ok(None);
            }
            // `sync` may have failed because of uncommitted changes, so test the tip by itself
            // below.
        }
        if let Some(refusal) = self.run_gates(new_commits, tip)? {
            return Ok(Some(refusal));
        }
        let plans = as_written.state.gated_plans();
        let lacks_check =
            plans.iter().flat_map(|tracked| tracked.stories()).any(|(story, record)| {
                let is_new = record.flip.is_some_and(|flip| self.checked.commits.contains(&flip));
                let lacks_check = story.check.is_some() && !record.is_gated;
                is_new
                    && story.flag == Flag::Done
                    && (lacks_check || !record.unpassed_gates.is_empty())
            });
        if lacks_check {
            let tree = self.repo.tree_of(Some(tip))?;
            let new_commit = NewCommit::new(
                Action::Run,
                tip,
                tree,
                "chore: stamp a check that no stamp covers\n".into(),
            );
            if let Some(created) = self.stamp(new_commits, new_commit)? {
                self.land(created.commit)?;
                self.checked.actions.push("ran and stamped a check that no stamp covered".into());
            }
        }
        Ok(None)
    }

    /// Runs the gates on `commit`, and the check and the `on = "done"` gates of each story that
    /// the iteration marked done up to that commit.
    fn run_gates(&self, new_commits: &NewCommits, commit: Oid) -> Result<Option<Refusal>> {
        let tree = self.repo.tree_of(Some(commit))?;
        self.with_tree_available(tree, || {
            let index = self.repo.index().copy_with_tree(tree)?;
            let proposal = Proposal {
                index: Some(&index),
                scope: Scope::Forced,
                trusts_cache: false,
                ..Proposal::new(tree, [commit], "")
            };
            let runs = review::with_review(&new_commits.strict, self.actor, &proposal, |review| {
                let mut runs = review.run_gates(false)?;
                review.run_done_gates(&mut runs, false).map(|()| runs)
            })?;
            let failure = runs.iter().find_map(|runs| runs.failures().next());
            Ok(failure.map(Refusal::of_failure))
        })
    }

    /// The newest first-parent ancestor of `tip` that passes, or else the iteration's base.
    fn last_passing(&self, new_commits: &NewCommits, tip: Oid) -> Result<Oid> {
        let parent = |id| new_commits.commits.iter().find(|commit| commit.id == id)?.first_parent();
        let ancestors: Vec<_> = std::iter::successors(Some(tip), |&id| parent(id)).collect();
        // The first parents miss the base if the agent merged it in as a second parent.
        if ancestors.last() != Some(&new_commits.base) {
            return Ok(new_commits.base);
        }
        let mut tries = 0;
        for &commit in &ancestors[1..] {
            if new_commits.objection(commit)?.is_some() {
                continue;
            }
            tries += 1;
            if !new_commits.needs_gates(commit)
                || (tries <= EARLIER_COMMITS_TRIED
                    && self.run_gates(new_commits, commit)?.is_none())
            {
                return Ok(commit);
            }
        }
        Ok(new_commits.base)
    }

    /// The stored commit, or `None` if it is refused or its gates cannot run.
    pub(super) fn stamp(
        &self,
        new_commits: &NewCommits,
        new_commit: NewCommit,
    ) -> Result<Option<Created>> {
        let mut new_commit = NewCommit { scope: Scope::Forced, trusts_cache: false, ..new_commit };
        match new_commit.write(&new_commits.strict, self.actor, Authorship::User) {
            Err(error) if error.exit == Exit::Refused => Ok(None),
            written => Ok(written?.ok()),
        }
    }
}
