//! The four git hooks: pre-commit, prepare-commit-msg, commit-msg and post-commit.
//!
//! prepare-commit-msg applies the rules and runs the gates. It is the only hook that runs under
//! `--no-verify`, merge, cherry-pick and revert, sees the message, and sees the tree after any
//! formatter has run.

pub mod command_line;
mod message_file;

use std::path::Path;
use std::sync::Arc;

use message_file::MessageFile;

use crate::git::{Index, Operation, Repo};
use crate::history::rules::Finding;
use crate::history::state::TrackedPlan;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create::added_entry;
use crate::ops::commit::review;
use crate::ops::commit::review::{Actor, Proposal, Review};
use crate::parse::config::Level;
use crate::parse::stamp::Stamp;
use crate::util::console::Console;
use crate::util::error::{Error, Result};
use crate::util::process;

/// What git tells prepare-commit-msg about the message's origin.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    /// `message`, `template`, `merge`, `squash` or `commit`.
    pub source: Option<&'a str>,
    pub commit: Option<&'a str>,
}

/// What post-commit reports about the new commit.
pub struct AfterCommit {
    pub stamp: Stamp,
    /// The commit's own warnings and errors.
    pub findings: Vec<Finding>,
    pub status: Status,
}

/// Stages a log entry for each story that the commit marks done without one.
pub fn pre_commit(repo: &Repo, console: &dyn Console) -> Result<()> {
    if repo.operation()? == Some(Operation::Rebase) {
        return Ok(());
    }
    let index = repo.index();
    added_entry::unstage(repo, &index)?;
    let history = History::for_committing(repo, console)?;
    if !may_change_plan(&history, &index)? {
        return Ok(());
    }
    let proposal = staged(repo, &index, Origin::default())?;
    added_entry::stage(&history, &index, &proposal)
}

/// A quick test that parses neither the index nor a plan. Most commits leave the plans alone.
fn may_change_plan(history: &History, index: &Index) -> Result<bool> {
    let repo = history.repo;
    if let Some(plan) = history.timeline.named_plan() {
        let blob = repo.file_id(repo.head_tree()?, plan)?;
        return Ok(!blob.is_some_and(|blob| index.surely_has(plan, blob)));
    }
    let is_same = |(path, tracked): (&String, &Arc<TrackedPlan>)| {
        tracked.version.is_self_contained() && index.surely_has(path, tracked.version.id)
    };
    Ok(!history.summary(repo.head()?)?.state.plans.iter().all(is_same))
}

/// Refuses the commit, or stamps it.
pub fn prepare_commit_msg(
    repo: &Repo,
    console: &dyn Console,
    file: &Path,
    origin: Origin,
) -> Result<()> {
    let message = MessageFile::read(repo, file)?;
    if repo.operation()? == Some(Operation::Rebase) {
        return message.follow_rebase(repo);
    }
    message.remember_template(origin.source == Some("template"))?;
    enforce(repo, console, &message, origin, false)
}

/// Stamps the message again, since an editor or another hook may have changed it. The gates have
/// cached passes by now, so they do not run twice.
pub fn commit_msg(repo: &Repo, console: &dyn Console, file: &Path) -> Result<()> {
    if repo.operation()? == Some(Operation::Rebase) {
        return Ok(());
    }
    let message = MessageFile::read(repo, file)?;
    if message.is_blank() {
        // git is about to abort the commit.
        added_entry::unstage(repo, &repo.index())?;
        return message.write(&Stamp::default());
    }
    enforce(repo, console, &message, Origin::default(), true)
}

/// Copies the log entry that pre-commit added to the index and the working file, and reads the new
/// commit.
pub fn post_commit(repo: &Repo, console: &dyn Console) -> Result<Option<AfterCommit>> {
    let (Some(head), false) = (repo.head()?, repo.operation()? == Some(Operation::Rebase)) else {
        return Ok(None);
    };
    let commit = repo.commit(head)?;
    added_entry::finish(repo, commit.tree)?;
    let history = History::for_committing(repo, console)?;
    let (summary, mut findings) = history.read_new(&commit)?;
    let stamp = Stamp::read(&commit.message);
    if summary.state.baseline().is_none() && !stamp.is_for(commit.tree) {
        return Ok(None);
    }
    findings.retain(|finding| finding.severity >= Level::Warning);
    Ok(Some(AfterCommit { stamp, findings, status: Status::new(&history, summary, true)? }))
}

fn enforce(
    repo: &Repo,
    console: &dyn Console,
    message: &MessageFile,
    origin: Origin,
    is_final: bool,
) -> Result<()> {
    let index = repo.index();
    let outcome = (|| {
        let mut proposal = staged(repo, &index, origin)?;
        (proposal.message, proposal.stories) = message.prose_and_stories();
        let history = History::for_committing(repo, console)?;
        let actor = Actor::from_environment()?;
        match review::review(&history, &actor, &proposal)? {
            // git has exited, and the message file may belong to another commit by now.
            _ if process::interrupted() => Err(Error::interrupted()),
            Review::Unconfigured => Ok(()),
            Review::Accepted(_) if message.is_blank() => Ok(()),
            Review::Accepted(mut stamp) => {
                if message_file::uses_editor() && !is_final {
                    // The user may still edit the subject, and a story trailer would override it.
                    stamp.stories = proposal.stories;
                }
                message.write(&stamp)
            }
            Review::Refused(refusal) => {
                // The refusal stands whether or not it can be recorded.
                refusal.record(repo, &actor, proposal.tree, &proposal.message).ok();
                Err(with_abort_hint(refusal.into(), repo.operation()?))
            }
        }
    })();
    if outcome.is_err() {
        added_entry::unstage(repo, &index).ok();
    }
    outcome
}

/// The commit that git is making.
fn staged<'a>(repo: &Repo, index: &'a Index, origin: Origin) -> Result<Proposal<'a>> {
    let head = repo.head()?;
    // If git's command line cannot be read, guess. A wrong guess can mislabel the commit, but never
    // skips a gate.
    let reuses_head = (origin.source, origin.commit) == (Some("commit"), Some("HEAD"));
    let amends = head.filter(|_| command_line::is_amend().unwrap_or(reuses_head));
    let amends = amends.map(|head| repo.commit(head)).transpose()?;
    let parents = match &amends {
        Some(amended) => amended.parents.clone(),
        None => head.into_iter().chain(repo.merge_heads()?).collect(),
    };
    Ok(Proposal { amends, index: Some(index), ..Proposal::new(index.tree()?, parents, "") })
}

fn with_abort_hint(error: Error, operation: Option<Operation>) -> Error {
    match operation.map(|it| (it.noun(), it.verb())) {
        Some((noun, verb)) => error.hint(format!(
            "the {noun} is staged and waits for that commit; to give it up: git {verb} --abort"
        )),
        None => error,
    }
}
