use super::Session;
use crate::cli::output;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::journal::Journal;
use crate::util::error::{Exit, Result};

/// List what never became a commit: refused attempts, iterations, costs and snapshots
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
    /// Put a record's files into the working tree, after a snapshot of what is there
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
        let pages = match self.command.unwrap_or(Command::List) {
            Command::List => {
                let pages: Vec<_> = journal.pages().collect();
                output::journal::list(&mut page, &pages);
                pages
            }
            Command::Show { number } => {
                let found = journal.page(number)?;
                output::journal::show(&mut page, &found, &journal.changes(&found)?);
                vec![found]
            }
            Command::Restore { number } => {
                let found = journal.page(number)?;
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
        session.report(self.json, &output::journal::Fields::new(&pages), &page).map(|()| Exit::Fine)
    }
}
