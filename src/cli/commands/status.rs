//! The `status` command.

use serde::Serialize;

use super::Session;
use super::selection::Selection;
use crate::cli::output;
use crate::git::Repo;
use crate::history::status::Status;
use crate::ops::install::hooks::HooksOff;
use crate::ops::runs;
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Show the verdict, the stories and what comes next
///
/// It reads history and runs no gate.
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

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    status: output::status::Fields<'a>,
    /// Left out while no run is alive, so that every clone gives the same answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<output::alive::Fields<'a>>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let status = Status::new(
            &selected.history,
            selected.history.summary(selected.tip)?,
            selected.at_head,
        )?;
        let runs = if selected.at_head { runs::alive(&repo) } else { Vec::new() };
        if self.json {
            let runs = runs.iter().map(output::alive::Fields::new).collect();
            session.show_json(&Fields { status: output::status::Fields::new(&status), runs })?;
        } else {
            session.show(&output::alive::page(&repo, &runs));
            session.show(&output::status::page(
                &status,
                self.all,
                is_configured(&repo) && selected.at_head,
            ));
        }
        // This goes to stderr, so that the output is the same in every clone.
        if let Some(off) = HooksOff::find(&repo).filter(|_| selected.at_head) {
            session.tell(&output::install::hooks_off(&off));
        }
        Ok(Exit::Fine)
    }
}

fn is_configured(repo: &Repo) -> bool {
    repo.work_dir().is_some_and(|root| root.join(config::FILE).exists())
}
