use super::Session;
use super::selection::Selection;
use crate::audit::Audit;
use crate::error::{Exit, Result};
use crate::report::audit::{self as report, Detail};

/// Find overbaking and tampering in any loop's history
///
/// It needs no set-up and runs nothing. It exits with 1 if a finding is an error.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Only the commits after this one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// List the notes too, instead of counting them
    #[arg(long)]
    notes: bool,
    /// List every finding, however many there are of one kind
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
        let base = self.base.as_deref().map(|revision| repo.resolve(revision)).transpose()?;
        let audit = Audit::new(&reading.history, reading.tip, base, reading.at_head)?;
        let detail = Detail { notes: self.notes, all: self.all };
        if self.json {
            session.show_json(&report::Fields::new(&audit))?;
        } else {
            session.show(&report::page(&audit, detail));
        }
        Ok(audit.exit())
    }
}
