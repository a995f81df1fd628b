//! The `note` command.

use super::Session;
use super::values::non_empty;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::plan_files::PlanFiles;
use crate::util::error::{Exit, Result};

/// Add a note to the progress log, and stage it
#[derive(clap::Args)]
pub struct Args {
    /// Pin the note as a lesson, which every briefing repeats
    #[arg(long, visible_alias = "sign")]
    pin: bool,
    /// What to write
    #[arg(required = true, value_parser = non_empty)]
    text: Vec<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let mut plan_files =
            PlanFiles::open(&History::for_committing(&repo, session.console)?, None)?;
        plan_files.note(&self.text.join(" "), self.pin);
        let mut page = Page::default();
        page.line(&format!(
            "Added a {} to {}.",
            if self.pin { "pinned lesson" } else { "note" },
            plan_files.log.path
        ));
        change::staged(&mut page, &plan_files.save("a note")?);
        session.show(&page);
        Ok(Exit::Fine)
    }
}
