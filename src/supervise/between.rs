//! The steps between iterations. No agent is running then, so any change was made by a person.

use super::{Supervisor, after_iteration};
use crate::git::{Change, Oid};
use crate::history::status::Status;
use crate::history::status::working::{self, WorkingPlan};
use crate::ops::commit::create;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::plan_files::PlanFiles;
use crate::ops::worktree::working_tree;
use crate::parse::plan::Source;
use crate::parse::stamp::Action;
use crate::util::error::Result;
use crate::util::text;

impl Supervisor<'_> {
    /// Runs `sync` if it is needed, and returns what it refused.
    pub(super) fn catch_up(&self) -> Result<Vec<Refusal>> {
        let synced =
            after_iteration::sync_if_needed(&self.history, &Actor::default(), &self.status()?)?;
        synced.actions.iter().for_each(|action| self.remark(action));
        Ok(synced.refusals)
    }

    /// Commits the stories that were added while an iteration was under way, and that its check
    /// left uncommitted. They may be the agent's, and `actor` is the iteration's. Returns whether it did.
    pub(super) fn commit_added_stories(&self, status: &Status, actor: &Actor) -> Result<bool> {
        let repo = self.repo;
        let Some(tracked) = &status.plan else { return Ok(false) };
        let WorkingPlan { added, flags, .. } = working::working_plan(repo, tracked);
        if added.is_empty() || !flags.is_empty() {
            return Ok(false);
        }
        let mut edits = repo.diff(repo.head_tree()?, working_tree(repo)?)?;
        edits.retain(|change| is_plan_edit(&tracked.version.source, change));
        let is_committed = self.commit_to_plan(&edits, actor)?.is_ok();
        if is_committed {
            self.remark(&format!("committed the new story {}", text::list(&added, 8)));
        }
        Ok(is_committed)
    }

    /// Commits a person's edits to the plan: a version that differs both from HEAD's and from that
    /// in `left`, the working tree as the loop left it.
    pub(super) fn commit_plan_edits(&self, left: Oid) -> Result<()> {
        let (repo, status) = (self.repo, self.status()?);
        // The plan may not have been committed yet.
        let source = PlanFiles::open(&self.history, None)?.source;
        let (path, mut edits) = (&source.path, Vec::new());
        for change in repo.diff(repo.head_tree()?, working_tree(repo)?)? {
            if is_plan_edit(&source, &change) && repo.entry(left, &change.path)? != change.new {
                edits.push(change);
            }
        }
        // If `sync` left a flag uncommitted, that flag must wait to be committed with its work.
        if edits.is_empty() || !status.pending.is_empty() {
            return Ok(());
        }
        let person = Actor { mode: self.options.mode(), ..Actor::default() };
        if let Err(refusal) = self.commit_to_plan(&edits, &person)? {
            let path = text::shell_word(path);
            let error = Refusal { hints: Vec::new(), ..refusal }
                .into_error(&format!("the edit to {path} was"));
            return Err(error.hint(format!(
                "correct it, or commit it yourself, then run again: \
                 git add -- {path} && git commit -- {path}"
            )));
        }
        self.remark(&format!("committed the edits to {path}"));
        Ok(())
    }

    /// Commits these changes alone. If that fails, the index is left as it was.
    fn commit_to_plan(&self, edits: &[Change], actor: &Actor) -> Result<Result<Created, Refusal>> {
        let (repo, index) = (self.repo, self.repo.index());
        let (head, staged) = (create::prepare_head(repo)?, index.tree()?);
        let files = || edits.iter().map(|change| (&*change.path, change.new));
        let tree = repo.edit_tree(repo.tree_of(Some(head))?, files())?;
        index.set(files())?;
        let new_commit =
            NewCommit::new(Action::Run, head, tree, "chore: commit edits to the plan\n".into());
        let created = NewCommit { trusts_cache: false, ..new_commit }.commit(&self.history, actor);
        if !matches!(created, Ok(Ok(_))) {
            let before = files().map(|(path, _)| Ok((path, repo.entry(staged, path)?)));
            index.set(before.collect::<Result<Vec<_>>>()?)?;
        }
        created
    }
}

/// Whether `change` edits the plan. Deleting the whole plan is no edit.
pub(super) fn is_plan_edit(source: &Source, change: &Change) -> bool {
    source.has_file(&change.path) && (change.new.is_some() || source.is_folder())
}
