//! Chooses the commits to revert, and the stories to reopen.

use std::sync::Arc;

use crate::git::{self, Commit, Oid};
use crate::history::state::{StoryRecord, TrackedPlan};
use crate::history::status::{Status, not_in_shallow_clone};
use crate::history::walk::History;
use crate::parse::plan::Flag;
use crate::parse::stamp::{Action, Stamp};
use crate::util::error::{Error, Result};
use crate::util::text;

/// What the user asked to revert.
#[derive(Clone, Debug)]
pub enum Target {
    Story(String),
    Iteration(i64),
    /// Everything after a revision, or after the last green commit.
    After(String),
}

pub(super) struct Selection {
    pub what: String,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The ids of `commits`, and of the commits that their merges brought in.
    pub ids: Vec<Oid>,
    /// The commit whose code is restored, if everything after it is reverted.
    pub restores: Option<Oid>,
    pub reopens: Vec<(Arc<TrackedPlan>, usize)>,
}

pub(super) fn select(
    history: &History,
    status: &Status,
    head: Oid,
    target: &Target,
) -> Result<Selection> {
    let (repo, state) = (history.repo, status.state());
    let (mut restores, mut asked_for) = (None, None);
    let (what, mut ids) = match target {
        Target::Story(id) => {
            let tracked = status.plan.as_ref().ok_or_else(|| {
                Error::invalid("no plan is committed, so there is no story")
                    .hint("choose an iteration instead: ralph-git log")
            })?;
            let (story, record) = tracked.story(tracked.plan.find(id)?);
            let mut work: Vec<_> = state.work(record).collect();
            if work.is_empty() && story.flag != Flag::Done {
                return Err(Error::invalid(format!("story {} has no work to revert", story.id))
                    .hint("if its commits do not name it, find their iteration: ralph-git log"));
            }
            if work.is_empty() && !repo.shallow_boundary().is_empty() {
                return Err(not_in_shallow_clone(story));
            }
            work.reverse();
            asked_for = Some(record.key);
            (format!("story {}", text::line(&story.id, 80)), work)
        }
        Target::Iteration(number) => {
            (format!("iteration {number}"), iteration(history, status, head, *number)?)
        }
        Target::After(revision) => {
            let base = ancestor(history, status, head, revision)?;
            restores = Some(base);
            (format!("the work after {}", git::short(base)), repo.commits_between(base, head, &[])?)
        }
    };

    let commits: Vec<_> = ids.iter().map(|&id| repo.commit(id)).collect::<Result<_>>()?;
    require_same_sprint(status, &commits)?;
    // Reverting a merge reverts every commit that it brought in.
    for merge in commits.iter().filter(|commit| commit.parents.len() > 1 && restores.is_none()) {
        let mut brought = repo.commits_between(merge.parents[0], merge.id, &[])?;
        brought.retain(|id| !ids.contains(id));
        ids.extend(brought);
    }

    let has_code = |commit: Oid| {
        state
            .plans
            .values()
            .flat_map(|tracked| tracked.stories())
            .any(|(_, record)| state.work(record).any(|work| work == commit))
    };
    let is_affected = |record: &StoryRecord| {
        let flip = record.flip.filter(|flip| ids.contains(flip));
        let loses_work = state.work(record).any(|work| ids.contains(&work));
        match target {
            // A story that was already done at that commit stays done, even if it was improved
            // later.
            Target::After(_) => {
                flip.is_some()
                    || ids.contains(&record.added_in)
                    || (loses_work && state.work(record).all(|work| ids.contains(&work)))
            }
            // A story stays done if its flag was only committed together with other work, and its
            // own work is kept.
            _ => {
                loses_work
                    || asked_for == Some(record.key)
                    || flip
                        .is_some_and(|flip| !has_code(flip) || state.work(record).next().is_none())
            }
        }
    };
    let mut reopens = Vec::new();
    for tracked in state.gated_plans().into_iter().filter(|tracked| tracked.broken.is_none()) {
        // A flag that is not committed yet would be committed later, with no work behind it.
        let is_main = status.plan.as_ref().is_some_and(|main| main.path == tracked.path);
        let done = tracked.stories().enumerate().filter(|(index, (story, record))| {
            (story.flag == Flag::Done || (is_main && status.pending.contains(index)))
                && is_affected(record)
        });
        reopens.extend(done.map(|(index, _)| (Arc::clone(tracked), index)));
    }
    Ok(Selection { what, commits, ids, restores, reopens })
}

/// Fails if one of `commits` closed a sprint. That plan is gone, so its stories could not be
/// reopened.
fn require_same_sprint(status: &Status, commits: &[Commit]) -> Result<()> {
    let closes = |commit: &&Commit| {
        Stamp::read(&commit.message).action == Some(Action::Archive)
            && !status.state().is_reverted(commit.id)
    };
    let Some(archive) = commits.iter().find(closes).map(|commit| git::short(commit.id)) else {
        return Ok(());
    };
    Err(Error::invalid(format!("commit {archive} closed a sprint, so nothing was changed"))
        .hint("if that was ralph-git's last change, undo it first: ralph-git undo")
        .hint(format!("or go back only as far as that: ralph-git revert --to {archive}")))
}

/// An iteration's commits, newest first. If two branches used the same number, takes the later.
fn iteration(history: &History, status: &Status, head: Oid, number: i64) -> Result<Vec<Oid>> {
    let commit_log = history.commit_log(Some(head))?;
    let iterations = commit_log.iterations();
    let iteration =
        iterations.iter().rfind(|iteration| iteration.number == number).ok_or_else(|| {
            Error::invalid(format!("there is no iteration {number}"))
                .hint("see which there are: ralph-git log")
        })?;
    let commits = iteration.entries.iter().rev().map(|entry| entry.commit);
    Ok(commits.filter(|&commit| !status.state().is_reverted(commit)).collect())
}

fn ancestor(history: &History, status: &Status, head: Oid, revision: &str) -> Result<Oid> {
    let base = match revision {
        "green" => history.last_green(&status.summary)?.ok_or_else(|| {
            Error::invalid("no commit is green").hint("choose one yourself: ralph-git log")
        })?,
        _ => history.repo.resolve(revision)?,
    };
    if !history.repo.commits_between(head, base, &[])?.is_empty() {
        return Err(Error::invalid(format!(
            "{} is not in this branch's history",
            text::line(revision, 80)
        ))
        .hint("choose a commit that is: ralph-git log"));
    }
    Ok(base)
}
