//! The `uninstall` command.

use super::{Session, agent};
use crate::cli::output::{self, Page};
use crate::ops::install::{driver, hooks};
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Remove ralph-git's hooks from this clone
///
/// It also removes the merge driver and what was added for agents, and restores the
/// hooks that were there before.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        hooks::uninstall(&repo)?;
        driver::uninstall(&repo)?;
        let mut page = Page::default();
        page.line("Removed ralph-git's hooks and merge driver. Other hooks run as before.");
        if repo.work_dir().is_some_and(|root| root.join(config::FILE).exists()) {
            page.line(&format!("{} and the stamps in history stay.", config::FILE));
        }
        page.append(&output::install::edited_hooks(&hooks::edited_copies(&repo)));
        session.show(&page);
        agent::uninstall(&repo, session)?;
        Ok(Exit::Fine)
    }
}
