//! The `install` command.

use super::{Session, agent};
use crate::cli::output;
use crate::cli::output::Page;
use crate::ops::commit::review::Actor;
use crate::ops::install;
use crate::ops::install::{Installation, doctor, hooks, survey};
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Set up the hooks, and write ralph-git.toml if there is none
#[derive(clap::Args)]
pub struct Args {
    /// Use this gate instead of the detected ones. May be repeated
    #[arg(long = "gate", value_name = "NAME=CMD")]
    gates: Vec<String>,
    #[command(flatten)]
    agents: agent::InstallArgs,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let in_loop = Actor::from_environment()?.in_loop();
        let repo = session.repo()?;
        let mut installation =
            Installation::new(&repo, install::folder_of(&repo, &session.dir)?, &self.gates)?;
        session.show(&output::install::found(&installation));

        // Open the repository again, because installing changed git's configuration.
        let repo = session.repo()?;
        let runs = installation.run_new_gates(&repo, session.console)?;
        session.console.status(None);
        session.show(&output::install::first_runs(&installation, &runs));
        let probed = hooks::NAMES.iter().try_for_each(|hook| hooks::probe(&repo, hook).map(drop));
        if probed.is_ok() {
            session.show(&output::install::hooks_work(installation.placement));
        }
        session.show(&output::install::warnings(&installation, &runs, in_loop));
        probed.map_err(|error| match error.hints.is_empty() {
            true => error
                .hint("see what overrules it: git config --show-origin --get-all core.hooksPath"),
            false => error,
        })?;

        self.agents.install(&repo, session)?;

        let mut page = Page::default();
        if doctor::find_program(repo.root()?, "ralph-git").is_none() {
            page.line("")
                .hint(&format!("an agent cannot run ralph-git yet; {}", doctor::path_hint()));
        }
        if let Some(fix) = survey::restore_hint(&repo, config::FILE, &installation.folder)? {
            page.line("")
                .line(&format!("{} is committed, but deleted here.", config::FILE))
                .hint(&fix);
        }
        if let Some(command) = installation.commit_command(&repo, &runs, in_loop)? {
            if repo.head()?.is_none() {
                output::install::first_commit(&mut page, &install::paths_to_ignore(&repo)?);
            }
            page.line("").line("Next, commit the configuration:").line(&format!("  {command}"));
        }
        session.show(&page);
        Ok(Exit::Fine)
    }
}
