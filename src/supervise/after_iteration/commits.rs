//! Checks the iteration's commits. If the tip passes, they are stamped. Otherwise they are
//! reverted, back to the last commit that passes.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{self, Authorship, Change, Entry, Oid};
use crate::history::status::drift::Drift;
use crate::history::status::{Status, drift};
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review;
use crate::ops::commit::review::{Proposal, Refusal, Scope};
use crate::ops::revert::Target;
use crate::ops::worktree::working_tree;
use crate::ops::{revert, sync};
use crate::parse::plan::Flag;
use crate::parse::stamp::Action;
use crate::parse::{plan, progress};
use crate::util::error::{Exit, Result};
use crate::util::text;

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
        self.revert_commits(new_commits, kept, tip, refusal).map(|()| true)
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
            let draft = NewCommit::new(
                Action::Run,
                tip,
                tree,
                "chore: stamp a check that no stamp covers\n".into(),
            );
            if let Some(created) = self.stamp(new_commits, draft)? {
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

    fn revert_commits(
        &mut self,
        new_commits: &NewCommits,
        kept: Oid,
        tip: Oid,
        why: Refusal,
    ) -> Result<()> {
        let repo = self.repo;
        let commits = repo.commits_between(kept, tip, &[])?;
        let (draft, ungated) = self.prepare_revert(new_commits, kept, tip, &commits, &why)?;
        // The earlier code may have been red too, and the revert must still be possible.
        let created = self.stamp(new_commits, draft)?.unwrap_or(ungated);

        let (working, tree) = (working_tree(repo)?, repo.tree_of(Some(created.commit))?);
        self.roll_back_files(
            working,
            self.with_uncommitted(tree, repo.tree_of(Some(tip))?, working)?,
        )?;
        self.land(created.commit)?;
        self.keep_ignored()?;
        let action =
            format!("reverted {} after {}", text::count(commits.len(), "commit"), git::short(kept));
        // Hints about fixing a reverted commit would mislead. Keep only the last, which says who
        // may make such a change.
        let hints = Vec::from_iter(why.hints.last().filter(|_| why.detail.is_empty()).cloned());
        self.explain(&action, Refusal { hints, ..why });
        Ok(())
    }

    /// Builds the revert, and stores it without running the gates. Notes and new stories are kept
    /// if that breaks no rule. Otherwise the whole tree is restored.
    fn prepare_revert(
        &self,
        new_commits: &NewCommits,
        kept: Oid,
        tip: Oid,
        commits: &[Oid],
        why: &Refusal,
    ) -> Result<(NewCommit, Created)> {
        let why = text::line(&why.headline, 400);
        // These commits may have cancelled an earlier revert, so name its commits again.
        let voided_commits = |commit| {
            self.history.summary(Some(commit)).map(|summary| summary.state.voided_commits())
        };
        let cancelled = &voided_commits(kept)? - &voided_commits(tip)?;
        let reverts: Vec<_> =
            commits.iter().copied().chain(cancelled.iter().map(|voided| voided.0)).collect();

        let target = Target::After(kept.to_string());
        // `revert::prepare` fails if the plan has never parsed. The fallback below does not.
        if let Ok(Some(prepared)) =
            revert::prepare(&new_commits.strict, self.actor, &target, Some(&why))
        {
            let mut reopened = Status::at_head(self.history)?.stories().to_vec();
            reopened.retain(|story| prepared.reopens.contains(&story.id));
            let earlier = self.repo.tree_of(Some(kept))?;
            let tree = self.without_entries(earlier, prepared.draft.tree, &reopened)?;
            let draft =
                NewCommit { action: Action::Run, tree, reverts: reverts.clone(), ..prepared.draft };
            let ungated = draft.write_ungated(self.history, self.actor)?;
            if new_commits.objection(ungated.commit)?.is_none() {
                return Ok((draft, ungated));
            }
        }
        let message = format!("revert: the work after {}\n\n{why}\n", git::short(kept));
        let draft = NewCommit {
            reverts,
            ..NewCommit::new(Action::Run, tip, self.repo.tree_of(Some(kept))?, message)
        };
        let ungated = draft.write_ungated(self.history, self.actor)?;
        Ok((draft, ungated))
    }

    /// The stored commit, or `None` if it is refused or its gates cannot run.
    fn stamp(&self, new_commits: &NewCommits, draft: NewCommit) -> Result<Option<Created>> {
        let mut draft = NewCommit { scope: Scope::Forced, trusts_cache: false, ..draft };
        match draft.write(&new_commits.strict, self.actor, Authorship::User) {
            Err(error) if error.exit == Exit::Refused => Ok(None),
            written => Ok(written?.ok()),
        }
    }

    /// `tree` plus the work that must outlive the revert: what is uncommitted now, and what was
    /// uncommitted before the iteration and then went into the reverted commits.
    fn with_uncommitted(&self, tree: Oid, tip: Oid, working: Oid) -> Result<Oid> {
        let repo = self.repo;
        let mut files = Vec::new();
        for change in repo.diff(repo.tree_of(Some(self.start.head))?, self.start.working)? {
            let now = repo.entry(tree, &change.path)?;
            if now == change.old && now != repo.entry(tip, &change.path)? {
                files.push(change);
            }
        }
        for change in repo.diff(tip, working)? {
            files.retain(|earlier| earlier.path != change.path);
            files.push(Change { new: self.rebased(&change, tree)?, ..change });
        }
        repo.edit_tree(tree, files.iter().map(|change| (&*change.path, change.new)))
    }

    /// Moves an uncommitted edit on top of `tree`. A code file is kept whole. A plan or log is
    /// merged, so that the plan does not keep flags that the reverted commits set.
    fn rebased(&self, edit: &Change, tree: Oid) -> Result<Option<Entry>> {
        let (repo, path) = (self.repo, &edit.path);
        let (state, now) =
            (&self.history.summary(Some(self.head()?))?.state, repo.entry(tree, path)?);
        let is_plan = state.is_plan_file(path);
        let is_log =
            state.plans.keys().any(|plan| state.log(Some(plan)).is_some_and(|log| log.0 == path));
        let (Some(base), Some(ours), Some(theirs)) = (edit.old_blob(), edit.new_blob(), now) else {
            return Ok(edit.new);
        };
        if base == theirs.id || !(is_plan || is_log) {
            return Ok(edit.new);
        }
        let (base, ours, theirs) = (repo.blob(base)?, repo.blob(ours)?, repo.blob(theirs.id)?);
        let merged = match is_plan {
            true => plan::merge(path, &base, &ours, &theirs).unwrap_or(theirs),
            false => progress::merge(&base, &ours, &theirs).unwrap_or(ours),
        };
        Ok(Some(Entry::file(repo.write_blob(&merged)?)))
    }
}
