//! The `resume` command.

use super::Session;
use super::status::warn_if_hooks_are_off;
use crate::cli::output::{Page, briefing};
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::install::hooks;
use crate::ops::resume;
use crate::ops::resume::Options;
use crate::util::error::{Exit, Result};

/// Print the briefing that tells a new agent where things stand
///
/// The exit code is 0 while work remains, 3 when all is complete, 4 when the loop must halt, and 5
/// when it is stuck.
#[derive(clap::Args)]
pub struct Args {
    /// Run `sync` first, and put anything that it refuses in the briefing
    #[arg(long)]
    sync: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        if self.sync {
            // Hooks that cannot be repaired are reported below.
            hooks::repair(&repo).ok();
        }
        let history = History::open(&repo, session.console, repo.head()?, Default::default())?;
        let situation = resume::assess(
            &history,
            &Actor::from_environment()?,
            Options { sync: self.sync, ..Options::default() },
        )?;
        if self.json {
            session.show_json(&briefing::Fields::new(&situation))?;
        } else {
            session.show(Page::default().text(&briefing::briefing(&situation)));
            warn_if_hooks_are_off(session, &repo);
        }
        let exit = situation.verdict.exit();
        if exit != Exit::Fine {
            session.tell(&briefing::final_message(&situation));
        }
        Ok(exit)
    }
}
