//! The `review` command.

use super::Session;
use super::formats::Formats;
use super::selection::RangeSelection;
use crate::cli::output::report::json::ReviewFields;
use crate::cli::output::report::{html, markdown, terminal};
use crate::history::audit::Audit;
use crate::ops::report::Report;
use crate::util::error::{Exit, Result};

/// See how the loop ended, what needs you, and what each story did
///
/// It needs no set-up and runs no gate. The exit code is 0 whatever it shows.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: RangeSelection,
    /// Shorten no list, however long it is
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
        let report = Report::new(&repo, &audit, selected.at_head)?;
        if self.formats.json {
            session.show_json(&ReviewFields::new(&report))?;
        } else if self.formats.markdown {
            session.console.out(&markdown::review(&report, self.all));
        } else {
            session.show(&terminal::review(&report, self.all));
        }
        self.formats.write_html(session, &repo, |project| html::review(&report, project))?;
        Ok(Exit::Fine)
    }
}
