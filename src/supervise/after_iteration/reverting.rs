//! Reverts the commits of an iteration that did not pass, and keeps the uncommitted work.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{self, Change, Entry, Oid};
use crate::history::status::Status;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review::Refusal;
use crate::ops::revert;
use crate::ops::revert::Target;
use crate::ops::worktree::working_tree;
use crate::parse::stamp::Action;
use crate::parse::{plan, progress};
use crate::util::error::Result;
use crate::util::text;

impl IterationCheck<'_> {
    /// Commits a revert of everything after `kept`.
    pub(super) fn revert_commits(
        &mut self,
        new_commits: &NewCommits,
        kept: Oid,
        tip: Oid,
        why: Refusal,
    ) -> Result<()> {
        let repo = self.repo;
        let commits = repo.commits_between(kept, tip, &[])?;
        let (new_commit, ungated) = self.prepare_revert(new_commits, kept, tip, &commits, &why)?;
        // The earlier code may have been red too, and the revert must still be possible.
        let created = self.stamp(new_commits, new_commit)?.unwrap_or(ungated);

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
            let tree = self.without_entries(earlier, prepared.new_commit.tree, &reopened)?;
            let new_commit = NewCommit {
                action: Action::Run,
                tree,
                reverts: reverts.clone(),
                ..prepared.new_commit
            };
            let ungated = new_commit.write_ungated(self.history, self.actor)?;
            if new_commits.objection(ungated.commit)?.is_none() {
                return Ok((new_commit, ungated));
            }
        }
        let message = format!("revert: the work after {}\n\n{why}\n", git::short(kept));
        let new_commit = NewCommit {
            reverts,
            ..NewCommit::new(Action::Run, tip, self.repo.tree_of(Some(kept))?, message)
        };
        let ungated = new_commit.write_ungated(self.history, self.actor)?;
        Ok((new_commit, ungated))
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
        let (Some(base), Some(ours), Some(theirs)) = (edit.old_blob(), edit.new_blob(), now) else {
            return Ok(edit.new);
        };
        if base == theirs.id || !(is_plan || state.is_log_file(path)) {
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
