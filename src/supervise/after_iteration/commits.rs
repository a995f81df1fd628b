//! The iteration's commits: sealed if the tip passes, and otherwise taken back to the last that does.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{self, Authorship, Change, Entry, Oid};
use crate::history::status::drift;
use crate::history::status::drift::Drift;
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

/// Each try is a run of the gates. Past this many, the whole iteration goes.
const EARLIER_COMMITS_TRIED: usize = 8;

impl IterationCheck<'_> {
    /// Tells whether any commit was taken back.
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

    /// Gates the tip, and stamps it where its own stamp is missing or leaves something out.
    fn restamp(&mut self, new_commits: &NewCommits, tip: Oid) -> Result<Option<Refusal>> {
        if !new_commits.needs_gates(tip) {
            return Ok(None);
        }
        let as_written = self.history.summary(Some(tip))?;
        let drift = drift::in_history(self.history, &as_written)?;
        if drift.iter().any(|drift| matches!(drift, Drift::Unstamped { .. })) {
            let synced =
                sync::try_sync(&new_commits.strict, self.actor, &super::distrustful_sync())?;
            if synced.made.is_some() {
                self.checked.actions.extend(synced.actions);
                return Ok(None);
            }
            // Whether it failed over the commits or over what is uncommitted shows below.
        }
        if let Some(refusal) = self.gate(new_commits, tip)? {
            return Ok(Some(refusal));
        }
        let plans = as_written.state.gated_plans();
        let lacks_check =
            plans.iter().flat_map(|tracked| tracked.stories()).any(|(story, record)| {
                let is_new = record.flip.is_some_and(|flip| self.checked.commits.contains(&flip));
                is_new && story.flag == Flag::Done && story.check.is_some() && !record.is_gated
            });
        if lacks_check {
            let tree = self.repo.tree_of(Some(tip))?;
            let draft = NewCommit::new(
                Action::Run,
                tip,
                tree,
                "chore: seal a check that no stamp covers\n".into(),
            );
            if let Some(made) = self.stamp(new_commits, draft)? {
                self.land(made.commit)?;
                self.checked.actions.push("sealed a check that no stamp covered".into());
            }
        }
        Ok(None)
    }

    /// Runs the gates on `commit`, and the check of each story that the iteration has flipped by then.
    fn gate(&self, new_commits: &NewCommits, commit: Oid) -> Result<Option<Refusal>> {
        let tree = self.repo.tree_of(Some(commit))?;
        self.wherever_possible(tree, || {
            let index = self.repo.index().copy_holding(tree)?;
            let proposal = Proposal {
                index: Some(&index),
                scope: Scope::Forced,
                trusts_cache: false,
                ..Proposal::new(tree, [commit], "")
            };
            let runs = review::with_review(&new_commits.strict, self.actor, &proposal, |review| {
                review.run_gates(false)
            })?;
            let failure = runs.iter().find_map(|runs| runs.failures().next());
            Ok(failure.map(Refusal::of_failure))
        })
    }

    fn last_passing(&self, new_commits: &NewCommits, tip: Oid) -> Result<Oid> {
        let parent = |id| new_commits.commits.iter().find(|commit| commit.id == id)?.first_parent();
        let line: Vec<_> = std::iter::successors(Some(tip), |&id| parent(id)).collect();
        // After a merge the other way round, this line does not hold what came before.
        if line.last() != Some(&new_commits.base) {
            return Ok(new_commits.base);
        }
        let mut tries = 0;
        for &commit in &line[1..] {
            if new_commits.objection(commit)?.is_some() {
                continue;
            }
            tries += 1;
            if !new_commits.needs_gates(commit)
                || (tries <= EARLIER_COMMITS_TRIED && self.gate(new_commits, commit)?.is_none())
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
        // What came before may be red already, and going back there must still be possible.
        let made = self.stamp(new_commits, draft)?.unwrap_or(ungated);

        let (working, tree) = (working_tree(repo)?, repo.tree_of(Some(made.commit))?);
        self.roll_back_files(
            working,
            self.with_uncommitted(tree, repo.tree_of(Some(tip))?, working)?,
        )?;
        self.land(made.commit)?;
        let action = format!(
            "took back {} after {}",
            text::count(commits.len(), "commit"),
            git::short(kept)
        );
        // The advice on a commit that is gone would lead astray, but for the last: who may make it.
        let hints = Vec::from_iter(why.hints.last().filter(|_| why.detail.is_empty()).cloned());
        self.explain(&action, Refusal { hints, ..why });
        Ok(())
    }

    /// Notes and new stories stay where that breaks no rule. Otherwise all goes back.
    fn prepare_revert(
        &self,
        new_commits: &NewCommits,
        kept: Oid,
        tip: Oid,
        commits: &[Oid],
        why: &Refusal,
    ) -> Result<(NewCommit, Created)> {
        let why = text::line(&why.headline, 400);
        // Those commits may have unseated an earlier take-back, so that is said again.
        let voided_commits = |commit| {
            self.history.summary(Some(commit)).map(|summary| summary.state.voided_commits())
        };
        let unseated = &voided_commits(kept)? - &voided_commits(tip)?;
        let reverts: Vec<_> =
            commits.iter().copied().chain(unseated.iter().map(|annulment| annulment.0)).collect();

        let target = Target::After(kept.to_string());
        // It cannot work from a plan that has never parsed, and the plain way below can.
        if let Ok(Some(prepared)) =
            revert::prepare(&new_commits.strict, self.actor, &target, Some(&why))
        {
            let draft =
                NewCommit { action: Action::Run, reverts: reverts.clone(), ..prepared.draft };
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

    /// `tree`, with what is uncommitted now, and what was before the commits that go swallowed it.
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

    /// An uncommitted file as it is to be on top of `tree`. Code stays whole, but a plan must not
    /// keep the flags of the commits that go.
    fn rebased(&self, edit: &Change, tree: Oid) -> Result<Option<Entry>> {
        let (repo, path) = (self.repo, &edit.path);
        let (state, now) =
            (&self.history.summary(Some(self.head()?))?.state, repo.entry(tree, path)?);
        let is_plan = state.plans.contains_key(path);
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
