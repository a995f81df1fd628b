use super::Session;
use crate::commit::Actor;
use crate::error::{Exit, Result};
use crate::history::History;
use crate::report::{Page, change};
use crate::{archive, text};

/// Close the sprint: move the plan and the log to a dated folder, and carry the signs over
#[derive(clap::Args)]
pub struct Args {
    /// Delete them instead. History keeps them
    #[arg(long)]
    delete: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let history = History::for_committing(&repo, session.console)?;
        let archived = archive::archive(&history, &Actor::from_environment()?, self.delete)?;
        let mut page = Page::default();
        match &archived.folder {
            Some(folder) => page.line(&format!("Moved the sprint to {folder}.")),
            None => page.line(&format!(
                "Deleted {}, and emptied its log of all but the signs.",
                archived.plan
            )),
        };
        if !archived.unfinished.is_empty() {
            page.line(&format!(
                "Left unfinished: {}.",
                text::line(&text::list(&archived.unfinished, 12), 600)
            ));
        }
        change::committed(&mut page, &archived.made);
        page.hint(&format!(
            "write the next plan to {}, or take this back: ralph-git undo",
            archived.plan
        ));
        session.show(&page);
        Ok(Exit::Fine)
    }
}
