use super::Session;
use crate::desk::Desk;
use crate::error::{Exit, Result};
use crate::history::History;
use crate::report::{Page, change};

/// Add to the progress log, and stage it
#[derive(clap::Args)]
pub struct Args {
    /// Pin it at the top as a lasting lesson, which every briefing repeats
    #[arg(long)]
    sign: bool,
    /// What to write
    #[arg(required = true, value_parser = super::some_text)]
    text: Vec<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let mut desk = Desk::open(&History::for_committing(&repo, session.console)?, None)?;
        desk.note(&self.text.join(" "), self.sign);
        let mut page = Page::default();
        page.line(&format!(
            "Added a {} to {}.",
            if self.sign { "sign" } else { "note" },
            desk.log.path
        ));
        change::staged(&mut page, &desk.save("a note")?);
        session.show(&page);
        Ok(Exit::Fine)
    }
}
