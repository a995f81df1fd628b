use super::Session;
use super::selection::Selection;
use crate::error::{Exit, Result};
use crate::report;
use crate::verdict::Status;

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
            session.show(&report::status::page(&status, self.all));
        }
        Ok(Exit::Fine)
    }
}
