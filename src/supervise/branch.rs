//! Chooses the branch that a loop works on.

use std::fs::File;

use jiff::ZonedDateTime;

use crate::git::{Oid, Repo};
use crate::history::walk::History;
use crate::ops::plan_files::PlanFiles;
use crate::ops::runs;
use crate::parse::plan::Plan;
use crate::util::error::{Error, Result};
use crate::util::{files, text};

pub struct Choice {
    pub name: String,
    /// Why it is not the branch that the plan names.
    pub remark: Option<String>,
}

/// Keeps other runs from choosing a branch until the result is dropped.
pub fn lock(repo: &Repo) -> Result<File> {
    files::wait_for_lock(&repo.common_dir().join("ralph/choosing-branch"))
}

/// The branch for a loop in this worktree, which may be the current one.
pub fn for_this_worktree(history: &History) -> Result<Choice> {
    let repo = history.repo;
    let (own, planned) = (own_branch(repo)?, planned(history)?);
    let mut remark = None;
    if let Some(name) = planned.clone() {
        // A second loop stays on its branch, also after the first has ended.
        let has_had_run = |own: &String| runs::all(repo).iter().any(|run| run.branch == *own);
        let is_taken = repo.checked_out_branches()?.contains(&name)
            || (own.as_ref().is_some_and(has_had_run) && has_other_work(repo, &name)?);
        if !is_taken || own.as_ref() == Some(&name) {
            return Ok(Choice { name, remark });
        }
        remark = Some(format!("the plan names the branch {name}, but other work is using that"));
    }
    let name = own.map_or_else(|| unused(repo, planned), Ok)?;
    Ok(Choice { remark: remark.map(|why| format!("{why}, so this run uses {name}")), name })
}

/// The branch for a loop in a new worktree, which is checked out nowhere.
pub fn for_new_worktree(history: &History) -> Result<String> {
    let (repo, planned) = (history.repo, planned(history)?);
    if let Some(name) = &planned
        && !repo.checked_out_branches()?.contains(name)
        && !(own_branch(repo)?.is_some() && has_other_work(repo, name)?)
    {
        return Ok(name.clone());
    }
    unused(repo, planned.or(keeping_the_plan(history)?))
}

/// A name like the current branch's, if that name is what chooses the plan, as it is in Spec Kit.
fn keeping_the_plan(history: &History) -> Result<Option<String>> {
    let Some(own) = own_branch(history.repo)? else { return Ok(None) };
    let plan_files = PlanFiles::open(history, None)?;
    let is_chosen = |plan: Plan| plan.is_marked_live(&plan_files.source.path, Some(&own));
    Ok(plan_files
        .read_plan()
        .is_ok_and(is_chosen)
        .then(|| format!("ralph/{}", text::last_name(&own))))
}

/// Creates `branch` at `head`. One that was already merged is fast-forwarded, or it would bring an
/// old plan back.
pub fn bring_up_to(repo: &Repo, branch: &str, head: Oid) -> Result<()> {
    if has_other_work(repo, branch)? { Ok(()) } else { repo.set_branch(branch, head) }
}

/// Whether `branch` has commits that HEAD lacks.
fn has_other_work(repo: &Repo, branch: &str) -> Result<bool> {
    let (Some(tip), Some(head)) = (repo.branch_tip(branch)?, repo.head()?) else {
        return Ok(false);
    };
    Ok(repo.merge_base(tip, head)? != Some(tip))
}

/// The current branch, unless it is the default branch.
fn own_branch(repo: &Repo) -> Result<Option<String>> {
    let Some(current) = repo.branch()? else { return Ok(None) };
    Ok((!repo.is_default_branch(&current)?).then_some(current))
}

/// The branch that the plan names, unless it is the default branch.
fn planned(history: &History) -> Result<Option<String>> {
    // Read the working tree's plan, because a new sprint's plan may not be committed yet.
    let plan_files = PlanFiles::open(history, None)?;
    let Some(name) = plan_files.read_plan().ok().and_then(|plan| plan.branch) else {
        return Ok(None);
    };
    if !history.repo.is_branch_name(&name)? {
        return Err(Error::invalid(format!(
            "{} names the branch '{}', which is not a valid branch name",
            plan_files.source.path,
            text::line(&name, 100)
        ))
        .hint("correct `branchName` there, or add --in-place"));
    }
    Ok((!history.repo.is_default_branch(&name)?).then_some(name))
}

/// `stem` or else today's name, with a number after it if such a branch exists.
fn unused(repo: &Repo, stem: Option<String>) -> Result<String> {
    let stem = stem.unwrap_or_else(|| ZonedDateTime::now().strftime("ralph/%Y-%m-%d").to_string());
    let (mut name, mut number) = (stem.clone(), 1);
    while repo.branch_tip(&name)?.is_some() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(name)
}
