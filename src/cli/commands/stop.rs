//! The `stop` command.

use super::Session;
use crate::cli::output::{Page, alive};
use crate::git::Repo;
use crate::ops::runs::{self, Run};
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
        let runs = runs::alive(&repo);
        let runs = if self.all || runs.len() <= 1 { runs } else { nearest(&repo, runs)? };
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

/// The run in this worktree, or else those that were started from it.
fn nearest(repo: &Repo, mut runs: Vec<Run>) -> Result<Vec<Run>> {
    for is_near in [Run::is_in, Run::is_from] {
        if runs.iter().any(|run| is_near(run, repo)) {
            runs.retain(|run| is_near(run, repo));
            return Ok(runs);
        }
    }
    Err(Error::invalid(format!("{} runs are alive, all in other worktrees", runs.len()))
        .hint(format!("to stop one: ralph-git -C {} stop", text::shell_word(&runs[0].worktree)))
        .hint("to stop them all: ralph-git stop --all"))
}
