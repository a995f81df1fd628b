//! The `sync` command.

use super::Session;
use super::values::non_empty;
use crate::cli::output;
use crate::cli::output::change::SyncFields;
use crate::cli::output::{Page, change};
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create::unconfigured;
use crate::ops::commit::review::Actor;
use crate::ops::install::hooks;
use crate::ops::sync;
use crate::ops::sync::Options;
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Update the plan, the log and the stamps to match history
///
/// It makes at most one commit.
#[derive(clap::Args)]
pub struct Args {
    /// Only report what is out of sync, and exit with 1 if anything is
    #[arg(long, conflicts_with_all = ["accept", "annotate"])]
    check: bool,
    /// Accept everything so far and make the new commit the baseline. Only a person may do this
    #[arg(long, value_name = "WHY", value_parser = non_empty)]
    accept: Option<String>,
    /// Write each finished story's commit beside it in a Markdown plan
    #[arg(long)]
    annotate: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let history = History::for_committing(&repo, session.console)?;
        if self.check {
            return self.report_drift(session, &history);
        }
        // Sync even if the hooks cannot be repaired.
        hooks::repair(&repo).ok();
        let options =
            Options { accept: self.accept, annotate: self.annotate, ..Options::default() };
        let synced = sync::sync(&history, &Actor::from_environment()?, &options)?;
        let mut page = Page::default();
        match &synced.created {
            Some(created) => {
                change::bullets(&mut page, synced.actions.iter());
                change::committed(&mut page, created);
                if options.accept.is_some()
                    && repo.uncommitted()?.iter().any(|path| path == config::FILE)
                {
                    page.line(&format!("Your edit to {} is not in that commit.", config::FILE));
                    page.hint(&format!(
                        "to commit that: RALPH_OVERRIDE='why' git commit -- {}",
                        config::FILE
                    ));
                }
            }
            None if synced.refusals.is_empty() => drop(page.line("Everything is in sync.")),
            None => {}
        }
        session.report(self.json, &SyncFields::done(&synced), &page)?;
        let mut refusals = Page::default();
        for refusal in synced.refusals.iter().take(3) {
            let mut error = refusal.clone().into_error("sync");
            if refusal.stories.is_empty() && !refusal.detail.is_empty() {
                error = error.hint(
                    "fix the cause and commit, or revert the work: ralph-git revert --to green",
                );
            }
            refusals.append(&output::error(&error));
        }
        session.tell(&refusals.within_limit());
        Ok(if synced.refusals.is_empty() { Exit::Fine } else { Exit::Refused })
    }

    fn report_drift(&self, session: &Session, history: &History) -> Result<Exit> {
        let status = Status::at_head(history)?;
        status.state().baseline().ok_or_else(unconfigured)?;
        let mut page = Page::default();
        if status.drift.is_empty() {
            page.line("Everything is in sync.");
        } else {
            change::bullets(&mut page, status.drift.iter());
            page.hint(output::SYNC_HINT);
        }
        session.report(self.json, &SyncFields::checked(&status.drift), &page)?;
        Ok(if status.drift.is_empty() { Exit::Fine } else { Exit::Refused })
    }
}
