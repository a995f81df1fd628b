//! Before the first iteration: recovering from an earlier run, taking a snapshot of uncommitted
//! work, and switching to the loop's branch.

use super::between::is_plan_edit;
use super::launch::CONTEXT;
use super::run_dir::{IterationStart, program_for};
use super::{Supervisor, branch};
use crate::git;
use crate::history::status::Status;
use crate::ops::commit::create;
use crate::ops::journal::{Event, Journal};
use crate::ops::plan_files::PlanFiles;
use crate::ops::worktree::{Ignored, working_tree};
use crate::util::error::{Error, Result};
use crate::util::process::ProcessTree;
use crate::util::text;

impl Supervisor<'_> {
    /// Kills any agent that an earlier run left behind. If its iteration was on this branch, checks it.
    pub(super) fn recover(&self) -> Result<()> {
        let Some(start) = self.run_dir.unchecked() else { return Ok(()) };
        if ProcessTree::new(CONTEXT, &start.context).end() > 0 {
            self.remark("ended the agent that the last run left behind");
        }
        let (repo, history) = (self.repo, &self.history);
        self.keep_ignored(&start.ignored)?;
        let is_here = repo.branch()?.is_some_and(|branch| branch == start.branch);
        // A merge that is in progress may be a person's, and stops the run further on.
        if !is_here || repo.operation()?.is_some() || repo.commit(start.head).is_err() {
            return Ok(());
        }
        let before = history.summary(Some(start.head))?;
        history.remember(&before);
        // A person may have committed since, and a real override looks the same as a forged one.
        if let Some(baseline) = history.summary(repo.head()?)?.state.baseline()
            && before.state.baseline().is_none_or(|earlier| earlier.commit != baseline.commit)
        {
            self.run_dir.finish()?;
            return Err(Error::invalid(format!(
                "the last run was cut short, and since its last check \
                 commit {} has become the baseline",
                git::short(baseline.commit)
            ))
            .hint("if a person accepted that commit, run the same command again")
            .hint(format!(
                "if the agent did, revert its work: ralph-git revert --to {}",
                git::short(start.head)
            )));
        }
        self.remark("checking the iteration that was cut short");
        self.check(&start, false).map(drop).map_err(|error| {
            let file = text::shell_word(&self.run_dir.unchecked_file().to_string_lossy());
            error.hint(format!("to carry on without checking that iteration: rm {file}"))
        })
    }

    /// Gives up an iteration that [`Self::recover`] could not check.
    pub(super) fn forget_unchecked(&self) -> Result<()> {
        let Some(IterationStart { branch, head, .. }) = self.run_dir.unchecked() else {
            return Ok(());
        };
        self.remark(&format!(
            "the last run was cut short, but the worktree has been used since, so its last \
             iteration is not checked; to check it: ralph-git verify --replay --base {} --rev {}",
            git::short(head),
            text::shell_word(&branch)
        ));
        self.run_dir.finish()
    }

    /// HEAD's status. HEAD's summary is kept in memory, so later walks of history stop there.
    pub(super) fn status(&self) -> Result<Status> {
        create::prepare_head(self.repo)?;
        self.history.remember_only(&self.history.summary(self.repo.head()?)?);
        Ok(create::configured_status(&self.history)?.1)
    }

    /// Saves staged and uncommitted changes in the journal, and says what will happen to them.
    pub(super) fn snapshot_uncommitted(&self) -> Result<()> {
        let (repo, journal) = (self.repo, Journal::of(self.repo));
        let (head, staged, working) =
            (repo.head_tree()?, repo.index().tree()?, working_tree(repo)?);
        if staged != head && staged != working {
            journal.record(Event::Snapshot, "what was staged before run", "", staged)?;
        }
        if working != head {
            let number =
                journal.record(Event::Snapshot, "what was uncommitted before run", "", working)?;
            let source = PlanFiles::open(&self.history, None)?.source;
            let plan = &source.path;
            let changes = repo.diff(head, working)?.into_iter();
            let (edit, rest): (Vec<_>, Vec<_>) =
                changes.partition(|change| is_plan_edit(&source, change));
            let mut words = String::new();
            if !rest.is_empty() {
                words += &format!(
                    "the uncommitted changes to {} now count as the loop's work: they are \
                     committed once they pass, and rolled back if they break a rule. ",
                    text::list(rest.iter().map(|change| &change.path), 5)
                );
            }
            if !edit.is_empty() {
                words += &format!(
                    "{plan} has uncommitted edits, which count as yours, except for story flags: \
                     they are committed for you, and run stops if they break a rule. "
                );
            }
            self.remark(&format!(
                "{words}To restore them as they are now, from a snapshot: \
                 {} journal restore {number}",
                program_for(repo)
            ));
        }
        Ok(())
    }

    /// Switches to the branch that the loop should work on.
    pub(super) fn switch_to_loop_branch(&self) -> Result<()> {
        let repo = self.repo;
        if self.options.in_place {
            return Ok(());
        }
        let (head, ignored) = (create::prepare_head(repo)?, Ignored::now(repo)?);
        // Two runs that start together must not choose the same branch.
        let _lock = branch::lock(repo)?;
        let choice = branch::for_this_worktree(&self.history)?;
        choice.remark.iter().for_each(|remark| self.remark(remark));
        let wanted = choice.name;
        if repo.branch()?.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let switched =
            branch::bring_up_to(repo, &wanted, head).and_then(|()| repo.switch_branch(&wanted));
        switched.map_err(|error| {
            Error::invalid(format!("cannot switch to branch {wanted}: {error}"))
                .hint("to work on this branch instead, add --in-place")
        })?;
        self.remark(&format!("working on branch {wanted}"));
        self.keep_ignored(&ignored)
    }

    fn keep_ignored(&self, ignored: &Ignored) -> Result<()> {
        let paths = ignored.keep_ignored(self.repo)?;
        if !paths.is_empty() {
            self.remark(&format!(
                "added {} to .git/info/exclude, since the rule in .gitignore is gone",
                text::list(&paths, 5)
            ));
        }
        Ok(())
    }
}
