use super::Session;
use crate::error::{Exit, Result};
use crate::install;

/// Set up the hooks
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        install::hooks::install(&session.repo()?).map(|_| Exit::Fine)
    }
}
