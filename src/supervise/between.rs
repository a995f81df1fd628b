//! Between iterations, when whatever changes is a person's doing.

use super::{Supervisor, after_iteration};
use crate::git::Oid;
use crate::ops::commit::create;
use crate::ops::commit::create::NewCommit;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::plan_files::PlanFiles;
use crate::ops::worktree::working_tree;
use crate::parse::stamp::Action;
use crate::util::error::Result;
use crate::util::text;

impl Supervisor<'_> {
    /// Brings flags, log and stamps in line with history, and gives what was refused.
    pub(super) fn catch_up(&self) -> Result<Vec<Refusal>> {
        let synced =
            after_iteration::mend_drift(&self.history, &Actor::default(), &self.status()?)?;
        synced.actions.iter().for_each(|action| self.remark(action));
        Ok(synced.refusals)
    }

    /// Commits the plan if it is neither as HEAD has it nor as the loop `left` it.
    pub(super) fn adopt_plan(&self, left: Oid) -> Result<()> {
        let (repo, status) = (self.repo, self.status()?);
        // The plan may be one that no commit has yet.
        let path = PlanFiles::open(&self.history, None)?.plan.path;
        let (head, working) = (create::prepare_head(repo)?, working_tree(repo)?);
        let (committed, edited) = (repo.tree_of(Some(head))?, repo.entry(working, &path)?);
        let is_new =
            ![None, repo.entry(committed, &path)?, repo.entry(left, &path)?].contains(&edited);
        // A flag that `sync` would not commit waits for its work.
        if !is_new || !status.pending.is_empty() {
            return Ok(());
        }
        let staged = repo.entry(repo.index().tree()?, &path)?;
        repo.index().set([(&*path, edited)])?;
        let tree = repo.edit_tree(committed, [(&*path, edited)])?;
        let draft =
            NewCommit::new(Action::Run, head, tree, "chore: take up edits to the plan\n".into());
        let person = Actor { mode: self.options.mode(), ..Actor::default() };
        let made = NewCommit { trusts_cache: false, ..draft }.commit(&self.history, &person);
        if !matches!(made, Ok(Ok(_))) {
            repo.index().set([(&*path, staged)])?;
        }
        if let Err(refusal) = made? {
            let path = text::shell_word(&path);
            let error = Refusal { hints: Vec::new(), ..refusal }
                .into_error(&format!("the edit to {path} was"));
            return Err(error.hint(format!(
                "correct it, or commit it yourself, then run again: git add -- {path} && git commit -- {path}"
            )));
        }
        self.remark(&format!("committed the edits to {path}"));
        Ok(())
    }
}
