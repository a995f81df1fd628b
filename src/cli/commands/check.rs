//! The `check` command.

use super::Session;
use crate::cli::output;
use crate::history::walk::History;
use crate::ops::commit::review;
use crate::ops::commit::review::{Actor, Proposal, Scope};
use crate::parse::config;
use crate::util::error::{Error, Exit, Result};

/// Run the gates on the working tree, without committing
///
/// Passes are cached, so a commit of the same files does not run those gates again.
#[derive(clap::Args)]
pub struct Args {
    /// Run the check of every done story too
    #[arg(long)]
    all: bool,
    /// Ignore cached passes, for example after the dependencies have changed
    #[arg(long)]
    fresh: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        // Fail on an unresolved conflict now, since staging everything would mark it as resolved.
        repo.index().tree()?;
        let index = repo.working_index()?;
        let parents = repo.head()?.into_iter().chain(repo.merge_heads()?);
        let proposal = Proposal {
            index: Some(&index),
            scope: if self.all { Scope::Everything } else { Scope::Forced },
            trusts_cache: !self.fresh,
            ..Proposal::new(index.tree()?, parents, "")
        };
        let actor = Actor::from_environment()?;
        let history = History::for_committing(&repo, session.console)?;
        let reviewed = review::with_review(&history, &actor, &proposal, |review| {
            match review.objection()? {
                Some(refusal) if actor.needs_a_person() => Err(refusal.into()),
                objection => Ok((review.run_gates(true)?, objection)),
            }
        })?;
        let (runs, objection) = reviewed.ok_or_else(|| {
            Error::invalid(format!("there is no {}, so there are no gates to run", config::FILE))
                .hint("set them up: ralph-git install")
        })?;
        if self.json {
            session.show_json(&output::check::Fields::new(&runs, objection.as_ref()))?;
        } else {
            session.show(&output::check::page(&runs, objection.as_ref()));
        }
        Ok(if runs.failures().next().is_some() || objection.is_some() {
            Exit::Refused
        } else {
            Exit::Fine
        })
    }
}
