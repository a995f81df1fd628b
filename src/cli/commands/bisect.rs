//! The `bisect` command.

use super::Session;
use super::selection::{Selection, resolve};
use crate::cli::output;
use crate::util::error::{Exit, Result};
use crate::verify::bisect::{self, Answer, Subject};

/// Find the commit that broke a gate or a story's check
///
/// The search does not move HEAD.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("subject").required(true)))]
pub struct Args {
    /// Find where this story's check, or else a test that proves it, began to fail
    #[arg(long, value_name = "ID", group = "subject")]
    story: Option<String>,
    /// Find where this gate began to fail
    #[arg(long, value_name = "NAME", group = "subject")]
    gate: Option<String>,
    /// A commit where it passed [default: search for one]
    #[arg(long, value_name = "REV")]
    good: Option<String>,
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let branch = selected.branch()?;
        let good = resolve(&repo, self.good.as_deref())?;
        let subject = match self.story {
            Some(id) => Subject::Story(id),
            None => Subject::Gate(self.gate.unwrap_or_default()),
        };
        let found =
            bisect::bisect(selected.history, selected.tip, branch.as_deref(), &subject, good)?;
        if self.json {
            session.show_json(&output::bisect::Fields::new(&found))?;
        } else {
            session.show(&output::bisect::page(&found));
        }
        Ok(match found.answer {
            Answer::NotBroken | Answer::BrokenBy { .. } => Exit::Fine,
            Answer::NeverPassed { .. } => Exit::Refused,
        })
    }
}
