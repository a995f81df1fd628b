use super::Session;
use super::selection::Selection;
use crate::error::{Exit, Result};
use crate::git::Repo;
use crate::install::hooks;
use crate::verdict::Status;
use crate::{config, report};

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
            Status::new(&reading.history, reading.history.standing(reading.tip)?, reading.at_head)?;
        if self.json {
            session.show_json(&report::status::Fields::new(&status))?;
        } else {
            session.show(&report::status::page(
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
        session.tell(&report::install::hooks_off(&missing));
    }
}

fn is_configured(repo: &Repo) -> bool {
    repo.work_dir().is_some_and(|root| root.join(config::FILE).exists())
}
