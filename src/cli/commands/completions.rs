//! The `completions` command.

use super::{Session, reference};
use crate::util::error::{Exit, Result};

/// Print a completion script for a shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: clap_complete::Shell,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut reference::commands(), "ralph-git", &mut script);
        // clap_complete's script for bash spells a hyphenated name in two ways, which never match.
        let script = String::from_utf8_lossy(&script).replace("ralph__subcmd__git", "ralph__git");
        session.console.out(&script);
        Ok(Exit::Fine)
    }
}
