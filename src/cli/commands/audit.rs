//! The `audit` command.

use super::Session;
use super::formats::Formats;
use super::selection::RangeSelection;
use crate::cli::output::report::json::AuditFields;
use crate::cli::output::report::{Detail, html, markdown, terminal};
use crate::history::audit::Audit;
use crate::util::error::{Exit, Result};

/// Search a loop's history for tampering and wasted work
///
/// It works on any loop's history, needs no set-up and runs no gate. The exit code is 1 if a
/// finding is an error.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: RangeSelection,
    /// List the findings that are only notes, instead of counting them
    #[arg(long)]
    notes: bool,
    /// List every finished story and every finding, however many there are
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    formats: Formats,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let audit = Audit::new(&selected.history, selected.tip, selected.base, selected.at_head)?;
        let detail = Detail { notes: self.notes, all: self.all };
        if self.formats.json {
            session.show_json(&AuditFields::new(&audit))?;
        } else if self.formats.markdown {
            session.console.out(&markdown::audit(&audit, detail));
        } else {
            session.show(&terminal::audit(&audit, detail));
        }
        self.formats.write_html(session, &repo, |project| html::audit(&audit, project))?;
        Ok(audit.exit())
    }
}
