//! The commits that ralph-git makes itself.
//!
//! They pass the same review as any other. Until that is over nothing is touched, and afterwards
//! only the files that the commit changes are.

pub mod added_entry;
mod landing;
mod ledger;
mod workspace;

use chrono::Local;
use landing::Landing;
pub use ledger::Ledger;
pub use workspace::{require_calm, require_clear_way, write_working};

use crate::commit::{self, Actor, Proposal, Refusal, Review, Scope};
use crate::config;
use crate::error::{Error, Result};
use crate::git::{Authorship, Oid, Repo};
use crate::history::History;
use crate::progress::Entry;
use crate::stamp::{Action, Comments, Message, Results, Stamp};
use crate::verdict::Status;

/// A commit that ralph-git wants to make on HEAD.
pub struct Draft {
    pub action: Action,
    pub parent: Oid,
    /// The tree before the ledger's edits.
    pub tree: Oid,
    pub ledger: Ledger,
    pub message: String,
    pub reverts: Vec<Oid>,
    pub scope: Scope,
    pub trusts_receipts: bool,
}

/// A commit that was made.
pub struct Made {
    pub commit: Oid,
    pub stamp: Stamp,
}

impl Draft {
    pub fn new(action: Action, parent: Oid, tree: Oid, message: String) -> Self {
        let (ledger, reverts) = (Ledger::default(), Vec::new());
        Self {
            action,
            parent,
            tree,
            ledger,
            message,
            reverts,
            scope: Scope::Due,
            trusts_receipts: true,
        }
    }

    /// Makes the commit if the rules and gates allow it. A refusal changes nothing.
    pub fn commit(mut self, history: &History, actor: &Actor) -> Result<Result<Made, Refusal>> {
        let repo = history.repo;
        let parent_tree = repo.tree_of(Some(self.parent))?;
        workspace::require_clear_way(repo, parent_tree, self.tree)?;
        let Made { commit, stamp } = match self.write(history, actor, Authorship::User)? {
            Ok(made) => made,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let tree = repo.tree_of(Some(commit))?;

        workspace::require_clear_way(repo, parent_tree, self.tree)?;
        let rewrites = self.ledger.prepare(repo, parent_tree, self.tree, tree)?;
        Landing { action: self.action, parent: self.parent, base: self.tree, rewrites, commit }
            .carry_out(repo, self.message.lines().next().unwrap_or_default())?;
        Ok(Ok(Made { commit, stamp }))
    }

    /// Stores the commit if the rules and gates allow it. No ref moves and no file changes.
    pub fn write(
        &mut self,
        history: &History,
        actor: &Actor,
        authorship: Authorship,
    ) -> Result<Result<Made, Refusal>> {
        let repo = history.repo;
        self.log_flips(history, actor)?;
        let tree = self.ledger.apply_to_tree(repo, self.tree)?;
        let index = repo.index().copy_holding(tree)?;
        let proposal = Proposal { index: Some(&index), ..self.proposal(tree) };
        match commit::review(history, actor, &proposal)? {
            Review::Accepted(stamp) => self.store(repo, tree, *stamp, authorship).map(Ok),
            Review::Refused(refusal) => Ok(Err(refusal)),
            Review::Unconfigured => Err(unconfigured()),
        }
    }

    /// Stores the commit unjudged, with a stamp that claims no result.
    pub fn write_ungated(&self, history: &History, actor: &Actor) -> Result<Made> {
        let tree = self.ledger.apply_to_tree(history.repo, self.tree)?;
        let parent = history.standing(Some(self.parent))?;
        let stamp = Stamp {
            iteration: Some(parent.state.iteration.next_label(actor.context.as_deref(), true)),
            results: Some(Results::default()),
            reverts: self.reverts.clone(),
            tree: Some(tree.to_string()),
            ..actor.draft()
        };
        self.store(history.repo, tree, stamp, Authorship::User)
    }

    fn store(&self, repo: &Repo, tree: Oid, stamp: Stamp, authorship: Authorship) -> Result<Made> {
        let stamp = Stamp { action: Some(self.action), ..stamp };
        let comments = Comments::default();
        let mut message = Message::parse(&self.message, &comments);
        // The user's reason is part of the text, and may look like a trailer.
        message.end_with_prose();
        let commit =
            repo.write_commit(tree, &[self.parent], &message.render(&stamp), authorship)?;
        Ok(Made { commit, stamp })
    }

    fn proposal<'a>(&self, tree: Oid) -> Proposal<'a> {
        Proposal {
            reverts: self.reverts.clone(),
            scope: self.scope,
            trusts_receipts: self.trusts_receipts,
            ..Proposal::new(tree, [self.parent], self.message.clone())
        }
    }

    /// Adds the entry that pre-commit would. An undo brings back the one that was there.
    fn log_flips(&mut self, history: &History, actor: &Actor) -> Result<()> {
        if self.action == Action::Undo {
            return Ok(());
        }
        let proposal = self.proposal(self.ledger.apply_to_tree(history.repo, self.tree)?);
        let unlogged =
            commit::hear(history, actor, &proposal, |hearing| Ok(hearing.step.unlogged_flips()))?;
        if let Some((log, stories)) = unlogged.flatten() {
            stories
                .iter()
                .for_each(|story| self.ledger.log(&log, Entry::done(story, Local::now())));
        }
        Ok(())
    }
}

/// HEAD's status, for a command that needs a baseline.
pub fn governed_status(history: &History) -> Result<(Oid, Status)> {
    let head = require_calm(history.repo)?;
    let status = Status::new(history, history.standing(Some(head))?, true)?;
    status.state().baseline().ok_or_else(unconfigured)?;
    Ok((head, status))
}

pub fn unconfigured() -> Error {
    Error::invalid(format!(
        "no {} is committed, so there is nothing to judge a commit by",
        config::FILE
    ))
    .hint(format!(
        "set it up: ralph-git install && git add {0} && git commit -m 'Add ralph-git' -- {0}",
        config::FILE
    ))
}
