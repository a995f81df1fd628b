//! The `journal` command.

use super::Session;
use crate::cli::output;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::journal::Journal;
use crate::util::error::{Exit, Result};

/// List refused commits, snapshots and each iteration's cost
///
/// The journal is a local record of what never became a commit.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the records, newest first. This is the default
    List,
    /// Show one record, with its files
    Show {
        /// The record's number
        number: u64,
    },
    /// Restore a record's files to the working tree, after saving a snapshot of it
    Restore {
        /// The record's number
        number: u64,
    },
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let journal = Journal::of(&repo);
        let mut page = Page::default();
        let records = match self.command.unwrap_or(Command::List) {
            Command::List => {
                let records: Vec<_> = journal.records().collect();
                output::journal::list(&mut page, &records);
                records
            }
            Command::Show { number } => {
                let found = journal.find(number)?;
                output::journal::show(&mut page, &found, &journal.changes(&found)?);
                vec![found]
            }
            Command::Restore { number } => {
                let found = journal.find(number)?;
                let history = History::for_committing(&repo, session.console)?;
                let restored = journal.restore(&history, &found)?;
                page.line(&format!(
                    "Restored record {number} into the working tree. Nothing was staged."
                ));
                change::files(&mut page, &restored.changes);
                if let Some(snapshot) = restored.snapshot {
                    page.hint(&format!(
                        "to get back what was there: ralph-git journal restore {snapshot}"
                    ));
                }
                vec![found]
            }
        };
        session
            .report(self.json, &output::journal::Fields::new(&records), &page)
            .map(|()| Exit::Fine)
    }
}
