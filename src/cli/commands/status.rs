use super::Session;
use super::selection::Selection;
use crate::cli::output;
use crate::git::Repo;
use crate::history::status::Status;
use crate::ops::install::hooks;
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Show where the loop stands, from history alone
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// List every story, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let reading = self.selection.open(session, &repo)?;
        let status =
            Status::new(&reading.history, reading.history.summary(reading.tip)?, reading.at_head)?;
        if self.json {
            session.show_json(&output::status::Fields::new(&status))?;
        } else {
            session.show(&output::status::page(
                &status,
                self.all,
                is_configured(&repo) && reading.at_head,
            ));
        }
        if reading.at_head && !self.json {
            mention_hooks(session, &repo);
        }
        Ok(Exit::Fine)
    }
}

/// On stderr, since it is about this clone and a command's result is the same in every one.
pub(super) fn mention_hooks(session: &Session, repo: &Repo) {
    let missing = hooks::missing(repo);
    if is_configured(repo) && !missing.is_empty() {
        session.tell(&output::install::hooks_off(&missing));
    }
}

fn is_configured(repo: &Repo) -> bool {
    repo.work_dir().is_some_and(|root| root.join(config::FILE).exists())
}
