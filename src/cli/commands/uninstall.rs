use super::Session;
use crate::cli::agent_hooks::settings;
use crate::cli::output::Page;
use crate::ops::install::{driver, hooks};
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Remove the hooks, Claude Code's too, and the merge driver, and put back the hooks that were there
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        hooks::uninstall(&repo)?;
        driver::uninstall(&repo)?;
        let mut page = Page::default();
        page.line("This clone is without ralph-git's hooks and merge driver, and runs its other hooks as before.");
        if repo.work_dir().is_some_and(|root| root.join(config::FILE).exists()) {
            page.line(&format!("{} and the stamps in history stay.", config::FILE));
        }
        session.show(&page);
        if repo.work_dir().map(settings::uninstall).transpose()? == Some(true) {
            session.show(
                Page::default().line(&format!("Its entries in {} are gone.", settings::FILE)),
            );
        }
        Ok(Exit::Fine)
    }
}
