//! The `revert` command.

use super::Session;
use super::values::non_empty;
use crate::cli::output::change::RevertFields;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::revert;
use crate::ops::revert::Target;
use crate::util::error::{Exit, Result};

/// Revert a story, an iteration or everything after a commit
///
/// The revert is one new commit, which must pass the gates. Its stories are reopened.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// The reason. Later briefings repeat it, so that the approach is not tried again
    #[arg(short, long, value_name = "WHY", allow_hyphen_values = true, value_parser = non_empty)]
    message: Option<String>,
    /// Show what would be reverted, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct TargetArgs {
    /// Revert this story's work, whichever commit marked it done
    #[arg(long, value_name = "ID")]
    story: Option<String>,
    /// Revert this iteration, by its number in `log`
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    iteration: Option<i64>,
    /// Revert everything after this commit. `green` means the last green commit
    #[arg(long, value_name = "REV|green")]
    to: Option<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let target = match self.target {
            TargetArgs { story: Some(id), .. } => Target::Story(id),
            TargetArgs { iteration: Some(number), .. } => Target::Iteration(number),
            TargetArgs { to, .. } => Target::After(to.unwrap_or_default()),
        };
        let (repo, actor) = (session.repo()?, Actor::from_environment()?);
        let history = History::for_committing(&repo, session.console)?;
        let prepared = revert::prepare(&history, &actor, &target, self.message.as_deref())?;
        let mut fields = prepared.as_ref().map(RevertFields::new).unwrap_or_default();
        let mut page = Page::default();
        match &prepared {
            Some(prepared) => page = change::revert(prepared, self.dry_run),
            None => drop(page.line("There is nothing to revert.")),
        }
        if let Some(prepared) = prepared.filter(|_| !self.dry_run) {
            let created = revert::commit(&history, &actor, prepared.new_commit)?;
            fields.commit = Some(created.commit.to_string());
            change::committed(&mut page, &created);
            page.hint("to undo this revert: ralph-git undo");
        }
        session.report(self.json, &fields, &page).map(|()| Exit::Fine)
    }
}
