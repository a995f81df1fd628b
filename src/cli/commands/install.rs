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
    /// Print what would be written. Nothing is changed, and no gate is run
    #[arg(long, conflicts_with_all = ["claude", "claude_loop"])]
    dry_run: bool,
    #[command(flatten)]
    agents: agent::InstallArgs,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let in_loop = Actor::from_environment()?.in_loop();
        let repo = session.repo()?;
        let folder = install::folder_of(&repo, &session.dir)?;
        let mut installation = Installation::prepare(&repo, folder, &self.gates)?;
        if self.dry_run {
            session.show(&output::install::dry_run(&installation));
            return Ok(Exit::Fine);
        }
        let placement = installation.write(&repo)?;
        session.show(&output::install::found(&installation));

        // Open the repository again, because installing changed git's configuration.
        let repo = session.repo()?;
        let show = |run: &_| session.show(&output::first_run::result(run));
        let runs = installation.try_gates(&repo, session.console, show)?;
        session.console.status(None);
        session.show(&output::install::proof(&installation));
        let probed = hooks::NAMES.iter().try_for_each(|hook| hooks::probe(&repo, hook).map(drop));
        if probed.is_ok() {
            session.show(&output::install::hooks_work(placement));
        }
        session.show(&output::install::edited_hooks(&hooks::edited_copies(&repo)));
        session.show(&output::first_run::warnings(&runs, in_loop));
        session.show(&output::install::ungated(&installation));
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
        let red: Vec<_> =
            runs.all.iter().filter(|run| run.result.is_err()).map(|run| &*run.name).collect();
        if let Some(command) = installation.commit_command(&repo, &red, in_loop)? {
            if repo.head()?.is_none() {
                output::install::first_commit(&mut page, &install::paths_to_ignore(&repo)?);
            }
            page.line("").line("Next, commit the configuration:").line(&format!("  {command}"));
        }
        session.show(&page);
        Ok(Exit::Fine)
    }
}
