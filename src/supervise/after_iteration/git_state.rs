//! Repairs the state that an agent left git in: stale locks, an unfinished merge or rebase, and a
//! branch that was left or rewritten.

use std::sync::Arc;
use std::time::Duration;

use super::check::IterationCheck;
use crate::git::{self, Oid, Operation};
use crate::history::rules::Finding;
use crate::history::state::StoryRecord;
use crate::history::status::working;
use crate::history::walk::CommitSummary;
use crate::ops::commit::review::Refusal;
use crate::ops::worktree::{reset_index, working_tree};
use crate::util::error::Result;
use crate::util::{files, process, text};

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

    /// Nothing else would ever look at what an agent leaves in the stash.
    pub(super) fn report_stash(&mut self) -> Result<()> {
        let Some(stash) = self.repo.reference("refs/stash")? else { return Ok(()) };
        // Popping an entry uncovers an older one.
        let time = |entry| self.repo.commit(entry).ok().map(|it| it.time);
        if Some(stash) != self.start.stash && time(stash) >= self.start.stash.and_then(time) {
            let command = format!("git stash apply {}", git::short(stash));
            self.checked
                .actions
                .push(format!("the agent left work in the stash; to have it again: {command}"));
        }
        Ok(())
    }

    /// An agent that ends where it began may have committed on another branch, or on none.
    pub(super) fn report_stray_commits(&mut self) -> Result<()> {
        let (repo, start) = (self.repo, self.start);
        let has_moved = [repo.head()?, repo.branch_tip(&start.branch)?] != [Some(start.head); 2];
        let Some(earlier) = start.reflog_length.filter(|_| !has_moved) else { return Ok(()) };
        for &commit in repo.recent_heads(None)?.iter().rev().skip(earlier).rev() {
            if commit != start.head && repo.merge_base(commit, start.head)? == Some(start.head) {
                let kept = self.keep_under_ref(commit)?;
                self.checked.actions.push(format!(
                    "the agent made commits that are not on branch {}; \
                     to have them again: git merge {kept}",
                    start.branch
                ));
                break;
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
        }
        // `git stash pop` leaves conflicts with no operation to finish.
        let conflict = Some("conflict").filter(|_| !repo.index().unmerged().is_empty());
        if let Some(what) = operation.map(Operation::noun).or(conflict) {
            let why = Refusal::new(format!("the agent left a {what} unfinished"));
            self.reset_branch(head.filter(|&head| head != tip), tip, why)?;
        } else if has_left {
            let why = format!("the agent switched away from branch {branch}, where the loop works");
            match head {
                Some(head) if repo.merge_base(head, tip)? == Some(tip) => {
                    let other = repo.branch()?.filter(|_| head != tip);
                    let also = other.map(|other| format!(", which branch {other} has too"));
                    self.attach(head)?;
                    let work = if head == tip { "" } else { " with its work" };
                    let action = format!("{why}; went back there{work}");
                    self.checked.actions.push(action + &also.unwrap_or_default());
                }
                _ => self.reset_branch(head, tip, Refusal::new(why))?,
            }
        }

        let head = repo.head()?.unwrap_or(before);
        let fork = if head == before { Some(before) } else { repo.merge_base(head, before)? };
        let objection = match fork {
            Some(fork) if fork == before => return Ok(before),
            Some(fork) if self.has_same_baseline(fork, before)? => {
                if !self.brings_back_a_fault(fork, head)? {
                    let kept = self.keep_under_ref(before)?;
                    self.checked.actions.push(format!(
                        "the agent reset or rewrote branch {branch}; \
                         the commits that it lost are kept under {kept}"
                    ));
                    return Ok(fork);
                }
                "that has been corrected since"
            }
            _ => "with a different baseline",
        };
        let why = Refusal::new(format!("the agent reset branch {branch} to a commit {objection}"));
        self.reset_branch(Some(head), before, why).map(|()| before)
    }

    fn summary(&self, commit: Oid) -> Result<Arc<CommitSummary>> {
        self.history.summary(Some(commit)).inspect(|summary| self.history.remember(summary))
    }

    fn has_same_baseline(&self, one: Oid, other: Oid) -> Result<bool> {
        let baseline = |commit| -> Result<_> {
            Ok(self.summary(commit)?.state.baseline().map(|it| (it.commit, it.config)))
        };
        Ok(baseline(one)? == baseline(other)?)
    }

    /// Whether `head` has an error, a flag or a proof from `fork` that was gone when the iteration
    /// began. The commits up to `fork` are not checked again.
    fn brings_back_a_fault(&self, fork: Oid, head: Oid) -> Result<bool> {
        let (fork, start) = (self.summary(fork)?, self.summary(self.start.head)?);
        let head = self.history.summary(Some(head))?;
        let is_error_back = |error: &Finding| {
            let has = |at: &CommitSummary| at.unresolved().any(|it| it.is_same_as(error));
            has(&head) && !has(&start)
        };
        let is_claim_back = |old: &Arc<StoryRecord>| {
            let [at_start, at_head] = [&start, &head].map(|at| at.state.story(old.key));
            at_head.is_some_and(|(_, now)| keeps_claim(old, now))
                && at_start.is_some_and(|(_, then)| !keeps_claim(old, then))
        };
        let mut records = fork.state.gated_plans().into_iter().flat_map(|it| &it.records);
        Ok(fork.unresolved().any(is_error_back) || records.any(is_claim_back))
    }

    /// Resets the branch and the files to `tip`, and keeps the `stray` commits under a ref.
    pub(super) fn reset_branch(
        &mut self,
        stray: Option<Oid>,
        tip: Oid,
        why: Refusal,
    ) -> Result<()> {
        let (repo, start) = (self.repo, self.start);
        let kept = stray.map(|stray| self.keep_under_ref(stray)).transpose()?;
        let tree = repo.tree_of(Some(tip))?;
        let mut added = self.added_stories(tip)?;
        self.roll_back_files(
            working_tree(repo)?,
            if tip == start.head { start.working } else { tree },
        )?;
        reset_index(repo, tree)?;
        self.attach(tip)?;
        // A person may have added a story while the agent worked.
        let remaining = self.added_stories(tip)?;
        added.retain(|id| !remaining.contains(id));
        if !added.is_empty() {
            let ids = text::list(&added, 8);
            self.checked.actions.push(format!(
                "the new story {ids} is rolled back too; add it again if it is wanted"
            ));
        }
        self.keep_ignored()?;
        let kept =
            kept.map(|name| format!(", and the commits that it was on are kept under {name}"));
        self.explain(
            &format!("the branch is back at {}{}", git::short(tip), kept.unwrap_or_default()),
            why,
        );
        Ok(())
    }

    /// The stories that the working tree has and `tip` lacks.
    fn added_stories(&self, tip: Oid) -> Result<Vec<String>> {
        let summary = self.history.summary(Some(tip))?;
        let plan = summary.state.plan(Some(&self.start.branch));
        Ok(plan.map(|it| working::working_plan(self.repo, it).added).unwrap_or_default())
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

/// Whether `later` still has the flag and the proof that `earlier` has, if it has any.
fn keeps_claim(earlier: &StoryRecord, later: &StoryRecord) -> bool {
    let proof = |record: &StoryRecord| record.proof.stamped.as_ref().map(|it| it.1.result);
    earlier.flip.is_none()
        || (earlier.flip == later.flip && proof(earlier).is_none_or(|it| Some(it) == proof(later)))
}
