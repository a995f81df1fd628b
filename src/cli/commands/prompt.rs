//! The `prompt` command.

use super::Session;
use crate::supervise::prompts;
use crate::supervise::prompts::Kind;
use crate::util::error::{Exit, Result};

/// Print a starter prompt for the agent
///
/// Save it as PROMPT.md and adapt it. The prompt expects the briefing to follow it. `review` is
/// for a gate instead, and expects a story and its diff.
#[derive(clap::Args)]
pub struct Args {
    /// What the agent is to do
    kind: Kind,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        session.console.out(prompts::text(self.kind));
        Ok(Exit::Fine)
    }
}
