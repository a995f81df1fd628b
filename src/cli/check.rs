use super::Session;
use crate::commit::{self, Actor, Proposal, Scope};
use crate::config;
use crate::error::{Error, Exit, Result};
use crate::history::History;
use crate::report;

/// Run the gates on the working tree now, so that the commit is instant
#[derive(clap::Args)]
pub struct Args {
    /// Run the check of every done story too
    #[arg(long)]
    all: bool,
    /// Run even what has passed on this code before, as after a change of dependencies
    #[arg(long)]
    fresh: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        // Staging everything would pass conflict markers off as resolved.
        repo.index().tree()?;
        let index = repo.working_index()?;
        let parents = repo.head()?.into_iter().chain(repo.merge_heads()?);
        let proposal = Proposal {
            index: Some(&index),
            scope: if self.all { Scope::Everything } else { Scope::Forced },
            trusts_receipts: !self.fresh,
            ..Proposal::new(index.tree()?, parents, "")
        };
        let actor = Actor::from_environment()?;
        let history = History::for_committing(&repo, session.console)?;
        let heard =
            commit::hear(&history, &actor, &proposal, |hearing| match hearing.objection()? {
                Some(refusal) if actor.oversteps() => Err(refusal.into()),
                objection => Ok((hearing.run_gates(true)?, objection)),
            })?;
        let (trials, objection) = heard.ok_or_else(|| {
            Error::invalid(format!("there is no {}, so there are no gates to run", config::FILE))
                .hint("set them up: ralph-git install")
        })?;
        if self.json {
            session.show_json(&report::check::Fields::new(&trials, objection.as_ref()))?;
        } else {
            session.show(&report::check::page(&trials, objection.as_ref()));
        }
        Ok(if trials.failures().next().is_some() || objection.is_some() {
            Exit::Refused
        } else {
            Exit::Fine
        })
    }
}
