//! The `doctor` command.

use serde::Serialize;

use super::Session;
use crate::cli::output;
use crate::ops::install;
use crate::ops::install::doctor;
use crate::ops::install::doctor::Check;
use crate::util::error::{Exit, Result};

/// Check that ralph-git is set up correctly
///
/// It tests that git runs the hooks, and checks the configuration, the plan and each gate's
/// program.
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Fields<'a> {
    ok: bool,
    checks: &'a [Check],
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let checks = doctor::examine(&repo, &install::folder_of(&repo, &session.dir)?)?;
        let exits = checks.iter().map(|check| check.exit);
        let exit = exits.max_by_key(|&exit| exit as u8).unwrap_or(Exit::Fine);
        if self.json {
            session.show_json(&Fields { ok: exit == Exit::Fine, checks: &checks })?;
        } else {
            session.show(&output::install::doctor(&checks));
        }
        Ok(exit)
    }
}
