//! The `check` command.

use super::Session;
use crate::cli::output;
use crate::history::walk::History;
use crate::ops::check;
use crate::ops::commit::review::{Actor, Scope};
use crate::parse::config;
use crate::util::error::{Error, Exit, Result};

/// Run the gates on the working tree, without committing
///
/// It also proves any story that is marked done there. The results are cached, so a commit of the
/// same files runs nothing again.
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
        let history = History::for_committing(&repo, session.console)?;
        let scope = if self.all { Scope::Everything } else { Scope::Forced };
        let checked = check::check(&history, &Actor::from_environment()?, scope, !self.fresh)?;
        let checked = checked.ok_or_else(|| {
            Error::invalid(format!("there is no {}, so there are no gates to run", config::FILE))
                .hint("set them up: ralph-git install")
        })?;
        session.report(
            self.json,
            &output::check::Fields::new(&checked),
            &output::check::page(&checked),
        )?;
        Ok(if checked.is_ok() { Exit::Fine } else { Exit::Refused })
    }
}
