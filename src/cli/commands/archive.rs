//! The `archive` command.

use super::Session;
use crate::cli::output::change;
use crate::history::walk::History;
use crate::ops::archive;
use crate::ops::commit::review::Actor;
use crate::util::error::{Exit, Result};

/// Put a finished plan and its progress log away
///
/// Both move to a dated folder. Pinned lessons are kept in the new log.
#[derive(clap::Args)]
pub struct Args {
    /// Delete the plan and the log instead of moving them. They stay in git's history
    #[arg(long)]
    delete: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let history = History::for_committing(&repo, session.console)?;
        let archived = archive::archive(&history, &Actor::from_environment()?, self.delete)?;
        session.show(&change::archived(&archived));
        Ok(Exit::Fine)
    }
}
