use super::Session;
use crate::cli::output;
use crate::cli::output::change::SyncFields;
use crate::cli::output::{Page, change};
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::install::hooks;
use crate::ops::sync;
use crate::ops::sync::Options;
use crate::parse::config;
use crate::util::error::{Exit, Result};

/// Bring flags, log and stamps in line with history, in one commit
#[derive(clap::Args)]
pub struct Args {
    /// Only report the drift, and exit 1 if there is any
    #[arg(long, conflicts_with_all = ["accept", "annotate"])]
    check: bool,
    /// As a person, accept all so far: the commit becomes the baseline
    #[arg(long, value_name = "WHY", value_parser = super::some_text)]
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
        // History is brought in line whether or not the hooks can be mended.
        hooks::reclaim(&repo).ok();
        let options =
            Options { accept: self.accept, annotate: self.annotate, ..Options::default() };
        let synced = sync::sync(&history, &Actor::from_environment()?, &options)?;
        let mut page = Page::default();
        match &synced.made {
            Some(made) => {
                change::bullets(&mut page, synced.actions.iter());
                change::committed(&mut page, made);
                if options.accept.is_some()
                    && repo.uncommitted()?.iter().any(|path| path == config::FILE)
                {
                    page.line(&format!("Your edit to {} is not part of it.", config::FILE));
                    page.hint(&format!(
                        "to commit that: RALPH_OVERRIDE='why' git commit -- {}",
                        config::FILE
                    ));
                }
            }
            None if synced.refusals.is_empty() => drop(page.line("Nothing is due.")),
            None => {}
        }
        session.report(self.json, &SyncFields::done(&synced), &page)?;
        let mut refusals = Page::default();
        for refusal in synced.refusals.iter().take(3) {
            let mut error = refusal.clone().into_error("sync");
            if refusal.stories.is_empty() && !refusal.detail.is_empty() {
                error = error.hint("mend the cause and commit that, or take the work back: ralph-git revert --to green");
            }
            refusals.append(&output::error(&error));
        }
        session.tell(&refusals.within_limit());
        Ok(if synced.refusals.is_empty() { Exit::Fine } else { Exit::Refused })
    }

    fn report_drift(&self, session: &Session, history: &History) -> Result<Exit> {
        let status = Status::at_head(history)?;
        status.state().baseline().ok_or_else(crate::ops::commit::create::unconfigured)?;
        let mut page = Page::default();
        if status.drift.is_empty() {
            page.line("Nothing is due.");
        } else {
            change::bullets(&mut page, status.drift.iter());
            page.hint("bring history in line: ralph-git sync");
        }
        session.report(self.json, &SyncFields::checked(&status.drift), &page)?;
        Ok(if status.drift.is_empty() { Exit::Fine } else { Exit::Refused })
    }
}
