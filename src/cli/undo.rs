use super::Session;
use crate::commit::Actor;
use crate::error::{Exit, Result};
use crate::history::History;
use crate::report::{Page, change};
use crate::revert;

/// Take back ralph-git's last change with a new commit. A second undo restores it
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let (repo, actor) = (session.repo()?, Actor::from_environment()?);
        let history = History::for_committing(&repo, session.console)?;
        let (undone, draft) = revert::undo(&history, &actor)?;
        let made = revert::commit(&history, &actor, draft)?;
        let mut page = Page::default();
        page.line("Took back:").line(&revert::list(&[undone], 1));
        change::committed(&mut page, &made);
        session.show(&page);
        Ok(Exit::Fine)
    }
}
