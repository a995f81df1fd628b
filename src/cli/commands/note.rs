//! The `note` command.

use super::Session;
use super::values::non_empty;
use crate::cli::output::{Page, alive, change};
use crate::git::Repo;
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::plan_files::PlanFiles;
use crate::ops::{notes, runs};
use crate::util::error::{Exit, Result};

/// Add a note to the progress log, and stage it
///
/// A note from a person also stays in the briefing until an iteration has had it.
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
        let words = self.text.join(" ");
        plan_files.note(&words, self.pin)?;
        let mut page = Page::default();
        page.line(&format!(
            "Added a {} to {}.",
            if self.pin { "pinned lesson" } else { "note" },
            plan_files.log
        ));
        change::staged(&mut page, &plan_files.save("a note")?);
        if !Actor::from_environment()?.in_loop() {
            pass_on(&repo, &words, self.pin, &mut page)?;
        }
        session.show(&page);
        Ok(Exit::Fine)
    }
}

/// Leaves the note for the loops that were started from here, or else for the next one here.
fn pass_on(repo: &Repo, words: &str, is_pinned: bool, page: &mut Page) -> Result<()> {
    let mut runs = runs::alive(repo);
    runs.retain(|run| run.is_in(repo) || run.is_from(repo));
    for run in &runs {
        notes::leave(&Repo::open(run.worktree.as_ref())?, words)?;
        page.line(&format!(
            "The run{} will have it in its next iteration.",
            alive::place(repo, run)
        ));
    }
    // The briefing repeats a pinned lesson anyway.
    if runs.is_empty() && !is_pinned { notes::leave(repo, words) } else { Ok(()) }
}
