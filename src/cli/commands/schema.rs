//! The `schema` command.

use super::Session;
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Print the JSON schema of ralph-git.toml, for an editor
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        session.console.out(&config::schema::text());
        Ok(Exit::Fine)
    }
}
