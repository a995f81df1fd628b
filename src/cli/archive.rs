use super::Session;
use crate::archive;
use crate::commit::Actor;
use crate::error::{Exit, Result};
use crate::history::History;
use crate::report::change;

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
