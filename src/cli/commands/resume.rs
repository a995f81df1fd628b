//! The `resume` command.

use super::Session;
use crate::cli::output::{Page, briefing, install};
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::install::hooks::{self, HooksOff};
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
        let hooks_off = HooksOff::find(&repo);
        if self.json {
            session.show_json(&briefing::Fields::new(&situation, hooks_off.as_ref()))?;
        } else {
            session.show(Page::default().text(&briefing::briefing(&situation, hooks_off.as_ref())));
        }
        // The briefing goes to the agent, and this to whoever watches the loop.
        if let Some(off) = &hooks_off {
            session.tell(&install::hooks_off(off));
        }
        let exit = situation.verdict.exit();
        if exit != Exit::Fine {
            session.tell(&briefing::final_message(&situation));
        }
        Ok(exit)
    }
}
