//! The steps between iterations. No agent is running then, so any change was made by a person.

use super::{Supervisor, after_iteration};
use crate::git::{Change, Oid};
use crate::ops::commit::create;
use crate::ops::commit::create::NewCommit;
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

    /// Commits a person's edits to the plan: a version that differs both from HEAD's and from that
    /// in `left`, the working tree as the loop left it.
    pub(super) fn commit_plan_edits(&self, left: Oid) -> Result<()> {
        let (repo, status) = (self.repo, self.status()?);
        // The plan may not have been committed yet.
        let source = PlanFiles::open(&self.history, None)?.source;
        let (head, working) = (create::prepare_head(repo)?, working_tree(repo)?);
        let committed = repo.tree_of(Some(head))?;
        let (changes, path) = (repo.diff(committed, working)?, &source.path);
        let (mut edited, mut staged) = (Vec::new(), Vec::new());
        for change in changes.iter().filter(|change| is_plan_edit(&source, change)) {
            if repo.entry(left, &change.path)? != change.new {
                edited.push((&*change.path, change.new));
                staged.push((&*change.path, repo.entry(repo.index().tree()?, &change.path)?));
            }
        }
        // If `sync` left a flag uncommitted, that flag must wait to be committed with its work.
        if edited.is_empty() || !status.pending.is_empty() {
            return Ok(());
        }
        repo.index().set(edited.iter().copied())?;
        let tree = repo.edit_tree(committed, edited)?;
        let new_commit =
            NewCommit::new(Action::Run, head, tree, "chore: commit edits to the plan\n".into());
        let person = Actor { mode: self.options.mode(), ..Actor::default() };
        let created =
            NewCommit { trusts_cache: false, ..new_commit }.commit(&self.history, &person);
        if !matches!(created, Ok(Ok(_))) {
            repo.index().set(staged)?;
        }
        if let Err(refusal) = created? {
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
}

/// Whether `change` edits the plan. Deleting the whole plan is no edit.
pub(super) fn is_plan_edit(source: &Source, change: &Change) -> bool {
    source.has_file(&change.path) && (change.new.is_some() || source.is_folder())
}
