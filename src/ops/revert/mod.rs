//! `revert` and `undo`, which both reverse earlier work with a new commit.

mod inverse;
mod select;
mod undo;

use jiff::ZonedDateTime;
pub use select::Target;
pub use undo::{last_rollback, undo, work_set_aside_by};

use crate::git::{self, Change, Commit, Oid, Repo};
use crate::history::state::State;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::worktree;
use crate::parse::plan::Edit;
use crate::parse::progress::Entry;
use crate::parse::stamp::{Action, Stamp};
use crate::util::error::{Error, Result};
use crate::util::text;

/// A revert that is ready to be committed.
pub struct Revert {
    /// What is reverted, such as "story US-001" or "iteration 4".
    pub what: String,
    /// Newest first.
    pub commits: Vec<Commit>,
    pub changes: Vec<Change>,
    /// The ids of the stories that it reopens.
    pub reopens: Vec<String>,
    pub new_commit: NewCommit,
}

/// Works out the commit that reverts `target`. `None` if that would change nothing.
pub fn prepare(
    history: &History,
    actor: &Actor,
    target: &Target,
    why: Option<&str>,
) -> Result<Option<Revert>> {
    let repo = history.repo;
    let (head, status) = require_branch(history)?;
    let selection = select::select(history, &status, head, target)?;
    // `run` takes back what an agent did with the hooks off, which looks like a person's work.
    if !actor.is_distrusted {
        require_may_revert(history, status.state(), actor, &selection.ids)?;
    }
    let overrides = selection.ids.iter().any(|&id| status.state().is_override(id));

    let head_tree = repo.tree_of(Some(head))?;
    let tree = inverse::reverted_tree(history, &status, head, &selection)?;
    let mut new_commit = NewCommit {
        reverts: selection.ids,
        ..NewCommit::new(Action::Revert, head, tree, String::new())
    };
    let mut reopens = Vec::new();
    for (tracked, index) in &selection.reopens {
        new_commit.edits.edit(tracked, Edit::Reopen(*index));
        reopens.push(tracked.story(*index).0.id.clone());
    }
    if tree == head_tree && reopens.is_empty() && !overrides {
        return Ok(None);
    }

    // `run` carries the uncommitted edits over by itself.
    if !actor.is_distrusted {
        worktree::require_no_overwrite(repo, head_tree, tree)?;
    }

    let what = selection.what;
    let mut lines =
        vec![format!("Reverted {what}: {}.", text::count(selection.commits.len(), "commit"))];
    lines.extend(why.map(|why| format!("Why: {why}")));
    if let Some((log, _)) = status.log() {
        for (tracked, index) in &selection.reopens {
            new_commit.edits.log(
                log,
                Entry {
                    lines: lines.clone(),
                    ..Entry::reopened(tracked.story(*index).0, ZonedDateTime::now())
                },
            );
        }
        if reopens.is_empty() {
            new_commit.edits.log(log, Entry::note(&lines.join("\n"), ZonedDateTime::now()));
        }
    }
    let why = why.map(|why| format!("{}\n\n", why.trim())).unwrap_or_default();
    // `resume::reason` looks for "Takes back" in this message, to skip the list.
    new_commit.message =
        format!("revert: {what}\n\n{why}Takes back:\n{}\n", list(&selection.commits, 20));
    Ok(Some(Revert {
        what,
        commits: selection.commits,
        changes: repo.diff(head_tree, tree)?,
        reopens,
        new_commit,
    }))
}

/// Commits a prepared revert or undo. If a gate refuses it, the error lists the later commits, which
/// may depend on the reverted work.
pub fn commit(history: &History, actor: &Actor, new_commit: NewCommit) -> Result<Created> {
    let (action, head, tree, reverts) =
        (new_commit.action, new_commit.parent, new_commit.tree, new_commit.reverts.clone());
    let refusal = match new_commit.commit(history, actor)? {
        Ok(created) => return Ok(created),
        Err(refusal) => refusal,
    };
    let repo = history.repo;
    let changes = repo.diff(repo.tree_of(Some(head))?, tree)?;
    // A gate's hints are about mending the code. A rule's say who may make such a change.
    let breaks_rule = !refusal.is_from_job;
    let hints = Vec::from_iter(refusal.hints.last().filter(|_| breaks_rule).cloned());
    let mut error = Refusal { hints, ..refusal }.into_error(&action.to_string());
    error.message += &format!(
        "\nNothing was changed. It would have changed {}.",
        text::list(changes.iter().map(|change| &change.path), 10)
    );
    if breaks_rule {
        return Err(error);
    }
    let error = inverse::with_later_work(repo, error, &reverts, head, &[])?;
    Err(match error.hints.is_empty() {
        true => {
            error.hint("the code does not pass without it; fix it with an ordinary commit instead")
        }
        false => error,
    })
}

/// Lists up to `most` commits, one on each line.
pub fn list(commits: &[Commit], most: usize) -> String {
    let lines = commits
        .iter()
        .take(most)
        .map(|commit| format!("  {} {}", git::short(commit.id), text::line(commit.subject(), 100)));
    let rest = (commits.len() > most).then(|| format!("  and {} more", commits.len() - most));
    lines.chain(rest).collect::<Vec<_>>().join("\n")
}

/// HEAD and its status. Fails if HEAD is detached, since a revert there would fix no branch and be
/// lost at the next checkout.
fn require_branch(history: &History) -> Result<(Oid, Status)> {
    let found = create::configured_status(history)?;
    history.repo.branch()?.map(|_| found).ok_or_else(|| {
        Error::invalid("HEAD is detached, so nothing was changed")
            .hint("go back to the branch: git switch -")
            .hint("or start one here: git switch -c NAME")
    })
}

/// Fails if `actor` is a loop, and reverting one of `commits` would cancel what a person decided.
fn require_may_revert(
    history: &History,
    state: &State,
    actor: &Actor,
    commits: &[Oid],
) -> Result<()> {
    for &commit in commits.iter().filter(|_| actor.in_loop()) {
        if is_persons_decision(history.repo, state, commit)? {
            return Err(Error::refused(format!(
                "commit {} is one that a person accepted, or in which they set a gate or a check, \
                 and a loop cannot revert it",
                git::short(commit)
            ))
            .hint("a person must do this from their own terminal"));
        }
    }
    Ok(())
}

/// Whether `commit` is an override, or a person's commit that added a gate or a check. A
/// `Ralph-Reverts` that names it cancels that.
pub fn is_persons_decision(repo: &Repo, state: &State, commit: Oid) -> Result<bool> {
    Ok(state.is_override(commit)
        || (state.has_gate_or_check_from(commit)
            && !Stamp::read(&repo.commit(commit)?.message).in_loop()))
}
