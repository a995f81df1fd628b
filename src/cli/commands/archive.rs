use super::Session;
use crate::cli::output::change;
use crate::history::walk::History;
use crate::ops::archive;
use crate::ops::commit::review::Actor;
use crate::util::error::{Exit, Result};

/// Close the sprint: move the plan and the log to a dated folder, and carry the signs over
#[derive(clap::Args)]
pub struct Args {
    /// Delete them instead. History keeps them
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
