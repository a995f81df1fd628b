//! The commits that ralph-git makes itself.
//!
//! These commits pass the same review as any other. Nothing is changed until the review is over,
//! and then only the files in the commit are written.

pub mod added_entry;
mod pending_edits;
mod transaction;

use jiff::ZonedDateTime;
pub use pending_edits::PendingEdits;
use transaction::Transaction;
pub use transaction::advance_head;

use crate::git::{Authorship, Oid, Repo};
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::review;
use crate::ops::commit::review::{Actor, Proposal, Refusal, Review, Scope};
use crate::ops::worktree::{require_no_operation, require_no_overwrite};
use crate::parse::config;
use crate::parse::progress::Entry;
use crate::parse::stamp::{Action, Comments, Message, Proofs, Results, Stamp};
use crate::util::error::{Error, Result};

/// A commit that ralph-git wants to make on HEAD.
pub struct NewCommit {
    pub action: Action,
    pub parent: Oid,
    /// The tree before `edits` are applied.
    pub tree: Oid,
    pub edits: PendingEdits,
    pub message: String,
    /// The ids for `Ralph-Story`. If there are none, they are read from the message.
    pub stories: Vec<String>,
    pub reverts: Vec<Oid>,
    pub scope: Scope,
    /// The proofs of stories that were done already.
    pub proofs: Proofs,
    pub trusts_cache: bool,
}

/// A commit that was made.
pub struct Created {
    pub commit: Oid,
    pub stamp: Stamp,
}

impl NewCommit {
    pub fn new(action: Action, parent: Oid, tree: Oid, message: String) -> Self {
        Self {
            action,
            parent,
            tree,
            edits: PendingEdits::default(),
            message,
            stories: Vec::new(),
            reverts: Vec::new(),
            scope: Scope::Due,
            proofs: Proofs::default(),
            trusts_cache: true,
        }
    }

    /// Makes the commit if the rules and gates allow it. A refusal changes nothing.
    pub fn commit(mut self, history: &History, actor: &Actor) -> Result<Result<Created, Refusal>> {
        let repo = history.repo;
        require_no_overwrite(repo, repo.tree_of(Some(self.parent))?, self.tree)?;
        let Created { commit, stamp } = match self.write(history, actor, Authorship::User)? {
            Ok(created) => created,
            Err(refusal) => return Ok(Err(refusal)),
        };
        Transaction::begin(repo, self.action, self.parent, self.tree, &self.edits, commit)?
            .apply()?;
        Ok(Ok(Created { commit, stamp }))
    }

    /// Makes the commit without applying rules or gates, for a repository that has none.
    pub fn commit_ungated(self, history: &History, actor: &Actor) -> Result<Created> {
        let (repo, created) = (history.repo, self.write_ungated(history, actor)?);
        Transaction::begin(repo, self.action, self.parent, self.tree, &self.edits, created.commit)?
            .apply()?;
        Ok(created)
    }

    /// Stores the commit if the rules and gates allow it. No ref moves and no file changes.
    pub fn write(
        &mut self,
        history: &History,
        actor: &Actor,
        authorship: Authorship,
    ) -> Result<Result<Created, Refusal>> {
        let repo = history.repo;
        self.log_flips(history, actor)?;
        let tree = self.edits.apply_to_tree(repo, self.tree)?;
        let index = repo.index().copy_with_tree(tree)?;
        let proposal = Proposal { index: Some(&index), ..self.proposal(tree) };
        match review::review(history, actor, &proposal)? {
            Review::Accepted(stamp) => self.store(repo, tree, *stamp, authorship).map(Ok),
            Review::Refused(refusal) => Ok(Err(refusal)),
            Review::Unconfigured => Err(unconfigured()),
        }
    }

    /// Stores the commit without applying rules or gates. Its stamp claims no result.
    pub fn write_ungated(&self, history: &History, actor: &Actor) -> Result<Created> {
        let tree = self.edits.apply_to_tree(history.repo, self.tree)?;
        let parent = history.summary(Some(self.parent))?;
        let stamp = Stamp {
            iteration: Some(parent.state.iteration.next_label(actor.context.as_deref(), true)),
            stories: self.stories.clone(),
            results: Some(Results::default()),
            reverts: self.reverts.clone(),
            proofs: self.proofs.clone(),
            tree: Some(tree.to_string()),
            ..actor.draft()
        };
        self.store(history.repo, tree, stamp, Authorship::User)
    }

    fn store(
        &self,
        repo: &Repo,
        tree: Oid,
        stamp: Stamp,
        authorship: Authorship,
    ) -> Result<Created> {
        let stamp = Stamp { action: Some(self.action), ..stamp };
        let comments = Comments::default();
        let mut message = Message::parse(&self.message, &comments);
        // The user's reason is part of the text, and may look like a trailer.
        message.end_with_prose();
        let commit =
            repo.write_commit(tree, &[self.parent], &message.render(&stamp), authorship)?;
        Ok(Created { commit, stamp })
    }

    fn proposal<'a>(&self, tree: Oid) -> Proposal<'a> {
        Proposal {
            stories: self.stories.clone(),
            reverts: self.reverts.clone(),
            scope: self.scope,
            proofs: self.proofs.clone(),
            trusts_cache: self.trusts_cache,
            ..Proposal::new(tree, [self.parent], self.message.clone())
        }
    }

    /// Adds the log entries that pre-commit would add. An undo needs none, because it restores the
    /// original entry.
    fn log_flips(&mut self, history: &History, actor: &Actor) -> Result<()> {
        if self.action == Action::Undo {
            return Ok(());
        }
        let proposal = self.proposal(self.edits.apply_to_tree(history.repo, self.tree)?);
        let unlogged = review::with_review(history, actor, &proposal, |review| {
            Ok(review.step.unlogged_flips())
        })?;
        if let Some((log, stories)) = unlogged.flatten() {
            stories
                .iter()
                .for_each(|story| self.edits.log(&log, Entry::done(story, ZonedDateTime::now())));
        }
        Ok(())
    }
}

/// Cleans up after any command that was killed, and returns HEAD if a commit can be made on it.
pub fn prepare_head(repo: &Repo) -> Result<Oid> {
    repo.root()?;
    require_no_operation(repo)?;
    repo.index().tree()?;
    transaction::recover(repo)?;
    added_entry::recover(repo)?;
    repo.head()?.ok_or_else(|| {
        Error::invalid("this branch has no commit yet")
            .hint("make the first with the command that this prints: ralph-git install")
    })
}

/// HEAD's status, for a command that needs a baseline.
pub fn configured_status(history: &History) -> Result<(Oid, Status)> {
    let head = prepare_head(history.repo)?;
    let status = Status::new(history, history.summary(Some(head))?, true)?;
    status.state().baseline().ok_or_else(unconfigured)?;
    Ok((head, status))
}

/// The error for a repository with no committed configuration.
pub fn unconfigured() -> Error {
    Error::invalid(format!(
        "no {} is committed, so there are no gates or rules to check a commit against",
        config::FILE
    ))
    .hint(format!(
        "set it up: ralph-git install && git add {0} && git commit -m 'Add ralph-git' -- {0}",
        config::FILE
    ))
}
