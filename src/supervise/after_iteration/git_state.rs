//! Repairs the state that an agent left git in: stale locks, an unfinished merge or rebase, and a
//! branch that was left or rewritten.

use std::time::Duration;

use super::check::IterationCheck;
use crate::git::{self, Oid};
use crate::ops::commit::review::Refusal;
use crate::ops::worktree::{reset_index, working_tree};
use crate::util::error::Result;
use crate::util::{files, process};

impl IterationCheck<'_> {
    /// Removes stale locks. The agent's processes have ended, so a remaining lock was left by them.
    pub(super) fn clear_locks(&mut self) -> Result<()> {
        let (own, common) = (self.repo.git_dir(), self.repo.common_dir());
        let branch = format!("refs/heads/{}.lock", self.start.branch);
        for (folder, name) in [(own, "index.lock"), (own, "HEAD.lock"), (common, &branch)] {
            let lock = folder.join(name);
            // An editor's `git status` may hold a lock for a moment.
            if lock.exists() {
                process::wait(Duration::from_millis(500), || lock.exists())?;
            }
            if lock.exists() {
                files::remove(&lock)?;
                self.checked.actions.push(format!("removed the {name} that the agent left behind"));
            }
        }
        Ok(())
    }

    /// Puts HEAD on the loop's branch, and returns its newest commit from before the iteration.
    pub(super) fn return_to_branch(&mut self) -> Result<Oid> {
        let (repo, branch, before) = (self.repo, &self.start.branch, self.start.head);
        let (head, operation) = (repo.head()?, repo.operation()?);
        let tip = repo.branch_tip(branch)?.unwrap_or(before);
        let has_left = repo.branch()?.as_ref() != Some(branch) || head.is_none();
        if let Some(operation) = operation {
            repo.quit(operation)?;
            let why = Refusal::new(format!("the agent left a {} unfinished", operation.verb()));
            self.reset_branch(head.filter(|&head| head != tip), tip, why)?;
        } else if has_left {
            let why = format!("the agent switched away from branch {branch}, where the loop works");
            match head {
                Some(head) if repo.merge_base(head, tip)? == Some(tip) => {
                    self.attach(head)?;
                    self.checked.actions.push(format!("{why}; went back there with its work"));
                }
                _ => self.reset_branch(head, tip, Refusal::new(why))?,
            }
        }

        let head = repo.head()?.unwrap_or(before);
        let fork = if head == before { Some(before) } else { repo.merge_base(head, before)? };
        match fork {
            Some(fork) if fork == before => Ok(before),
            Some(fork) if self.has_same_baseline(fork, before)? => {
                let kept = self.keep_under_ref(before)?;
                self.checked.actions.push(format!(
                    "the agent reset or rewrote branch {branch}; \
                     the commits that it lost are kept under {kept}"
                ));
                Ok(fork)
            }
            _ => {
                let why = format!(
                    "the agent reset branch {branch} to a commit with a different baseline"
                );
                self.reset_branch(Some(head), before, Refusal::new(why)).map(|()| before)
            }
        }
    }

    fn has_same_baseline(&self, one: Oid, other: Oid) -> Result<bool> {
        let baseline = |commit| -> Result<_> {
            let summary = self.history.summary(Some(commit))?;
            self.history.remember(&summary);
            Ok(summary.state.baseline().map(|baseline| (baseline.commit, baseline.config)))
        };
        Ok(baseline(one)? == baseline(other)?)
    }

    /// Resets the branch and the files to `tip`, and keeps the `stray` commits under a ref.
    fn reset_branch(&mut self, stray: Option<Oid>, tip: Oid, why: Refusal) -> Result<()> {
        let (repo, start) = (self.repo, self.start);
        let kept = stray.map(|stray| self.keep_under_ref(stray)).transpose()?;
        let tree = repo.tree_of(Some(tip))?;
        self.roll_back_files(
            working_tree(repo)?,
            if tip == start.head { start.working } else { tree },
        )?;
        reset_index(repo, tree)?;
        self.attach(tip)?;
        self.keep_ignored()?;
        let kept =
            kept.map(|name| format!(", and the commits that it was on are kept under {name}"));
        self.explain(
            &format!("the branch is back at {}{}", git::short(tip), kept.unwrap_or_default()),
            why,
        );
        Ok(())
    }

    fn attach(&self, commit: Oid) -> Result<()> {
        let (repo, branch) = (self.repo, &self.start.branch);
        let name = format!("refs/heads/{branch}");
        repo.move_ref(
            &name,
            repo.branch_tip(branch)?,
            commit,
            "ralph-git run: back to the branch",
        )?;
        repo.attach_head(branch)
    }

    fn keep_under_ref(&self, commit: Oid) -> Result<String> {
        let name = format!("refs/ralph/kept/{}", git::short(commit));
        self.repo.move_ref(&name, self.repo.reference(&name)?, commit, "ralph-git run: keep")?;
        Ok(name)
    }
}
