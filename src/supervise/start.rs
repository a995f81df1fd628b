//! Before the first iteration: recovering from an earlier run, taking a snapshot of uncommitted
//! work, and switching to the loop's branch.

use chrono::Local;

use super::Supervisor;
use super::launch::CONTEXT;
use crate::git::{self, Oid};
use crate::history::status::Status;
use crate::ops::commit::create;
use crate::ops::journal::{Event, Journal};
use crate::ops::plan_files::PlanFiles;
use crate::ops::worktree::{Ignored, working_tree};
use crate::util::error::{Error, Result};
use crate::util::process::ProcessTree;
use crate::util::{process, text};

impl Supervisor<'_> {
    /// Kills any agent that an earlier run left behind, and checks its unfinished iteration.
    pub(super) fn recover(&self) -> Result<()> {
        let Some(start) = self.run_dir.unchecked() else { return Ok(()) };
        if ProcessTree::new(CONTEXT, &start.context).end() > 0 {
            self.remark("ended the agent that the last run left behind");
        }
        let (repo, history) = (self.repo, &self.history);
        self.keep_ignored(&start.ignored)?;
        let is_here = repo.branch()?.is_some_and(|branch| branch == start.branch);
        if !is_here || repo.operation()?.is_some() || repo.commit(start.head).is_err() {
            self.remark(
                "the last run was cut short, but the worktree has been used since, \
                 so its last iteration is not checked",
            );
            return self.run_dir.finish();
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
        let checked = self.check(&start, false);
        // Forget the iteration even if its check failed, or it would block every later run.
        if !process::interrupted() {
            self.run_dir.finish()?;
        }
        checked.map(drop)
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
            (repo.tree_of(repo.head()?)?, repo.index().tree()?, working_tree(repo)?);
        if staged != head && staged != working {
            journal.record(Event::Snapshot, "what was staged before run", "", staged)?;
        }
        if working != head {
            let number =
                journal.record(Event::Snapshot, "what was uncommitted before run", "", working)?;
            let plan = PlanFiles::open(&self.history, None)?.plan.path;
            let changes = repo.diff(head, working)?.into_iter();
            // `commit_plan_edits` commits an edit to the plan, but not its deletion.
            let (edit, rest): (Vec<_>, Vec<_>) =
                changes.partition(|change| change.path == plan && change.new.is_some());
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
                 ralph-git journal restore {number}"
            ));
        }
        Ok(())
    }

    /// Switches to the branch that the loop should work on.
    pub(super) fn switch_to_loop_branch(&self) -> Result<()> {
        let repo = self.repo;
        let current = repo.branch()?;
        let Some(wanted) = self
            .wanted_branch(current.as_deref())?
            .filter(|wanted| Some(wanted) != current.as_ref())
        else {
            return Ok(());
        };
        let (head, ignored) = (create::prepare_head(repo)?, Ignored::now(repo)?);
        self.switch(&wanted, head).map_err(|error| {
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

    fn switch(&self, branch: &str, head: Oid) -> Result<()> {
        let repo = self.repo;
        // Fast-forward a branch that was already merged, or it would bring an old plan back.
        let is_behind = |tip| Ok::<_, Error>(repo.merge_base(tip, head)? == Some(tip));
        if repo.branch_tip(branch)?.map_or(Ok(true), is_behind)? {
            repo.set_branch(branch, head)?;
        }
        repo.switch_branch(branch)
    }

    /// The branch to work on, or `None` to stay on the current one.
    fn wanted_branch(&self, current: Option<&str>) -> Result<Option<String>> {
        let repo = self.repo;
        if self.options.in_place {
            return Ok(None);
        }
        // Read the working tree's plan, because a new sprint's plan may not be committed yet.
        let plan_files = PlanFiles::open(&self.history, None)?;
        if let Some(name) = &plan_files.read_plan().ok().and_then(|plan| plan.branch) {
            if !repo.is_branch_name(name)? {
                return Err(Error::invalid(format!(
                    "{} names the branch '{}', which is not a valid branch name",
                    plan_files.plan.path,
                    text::line(name, 100)
                ))
                .hint("correct `branchName` there, or add --in-place"));
            }
            if !repo.is_default_branch(name)? {
                return Ok(Some(name.clone()));
            }
        }
        if !current.map_or(Ok(true), |current| repo.is_default_branch(current))? {
            return Ok(None);
        }
        let stem = Local::now().format("ralph/%Y-%m-%d").to_string();
        let (mut name, mut number) = (stem.clone(), 1);
        while repo.branch_tip(&name)?.is_some() {
            number += 1;
            name = format!("{stem}-{number}");
        }
        Ok(Some(name))
    }
}
