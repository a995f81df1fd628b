//! The `stop` command.

use super::Session;
use crate::cli::output::{Page, alive};
use crate::ops::runs;
use crate::util::error::{Error, Exit, Result};
use crate::util::text;

/// Ask a run to end once its iteration is finished
///
/// It returns at once. It stops the run in this worktree, or else those that were started from here
/// with --worktree, or else the only one in this repository.
#[derive(clap::Args)]
pub struct Args {
    /// Stop the runs in every worktree of this repository
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let mut runs = runs::alive(&repo);
        if self.all || runs.len() <= 1 {
            // There is nothing to choose.
        } else if runs.iter().any(|run| run.is_in(&repo)) {
            runs.retain(|run| run.is_in(&repo));
        } else if runs.iter().any(|run| run.is_from(&repo)) {
            runs.retain(|run| run.is_from(&repo));
        } else {
            let error =
                Error::invalid(format!("{} runs are alive, all in other worktrees", runs.len()));
            return Err(error
                .hint(format!(
                    "to stop one: ralph-git -C {} stop",
                    text::shell_word(&runs[0].worktree)
                ))
                .hint("to stop them all: ralph-git stop --all"));
        }
        let mut page = Page::default();
        for run in &runs {
            runs::request_stop(&repo, run)?;
            let is_waiting = run.activity.as_ref().is_some_and(|it| it.waiting.is_some());
            let when =
                if is_waiting { "now, since it is only waiting" } else { "after its iteration" };
            page.line(&format!("The run{} will stop {when}.", alive::place(&repo, run)));
        }
        if runs.is_empty() {
            page.line("No run is alive in this repository.");
        }
        session.show(&page);
        Ok(Exit::Fine)
    }
}
