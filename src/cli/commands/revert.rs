use super::Session;
use crate::cli::output::change::RevertFields;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::revert;
use crate::ops::revert::Target;
use crate::util::error::{Exit, Result};

/// Take work back with one new, gated commit, and reopen its stories
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    what: What,
    /// Why. Later briefings repeat it, so that the approach is not tried again
    #[arg(short, long, value_name = "WHY", allow_hyphen_values = true, value_parser = super::some_text)]
    message: Option<String>,
    /// Show what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct What {
    /// A story's work, wherever its flag was set
    #[arg(long, value_name = "ID")]
    story: Option<String>,
    /// One iteration, by its number in `log`
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    iteration: Option<i64>,
    /// All after this commit, or after the last green one for `green`
    #[arg(long, value_name = "REV|green")]
    to: Option<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let target = match self.what {
            What { story: Some(id), .. } => Target::Story(id),
            What { iteration: Some(number), .. } => Target::Iteration(number),
            What { to, .. } => Target::After(to.unwrap_or_default()),
        };
        let (repo, actor) = (session.repo()?, Actor::from_environment()?);
        let history = History::for_committing(&repo, session.console)?;
        let prepared = revert::prepare(&history, &actor, &target, self.message.as_deref())?;
        let mut fields = prepared.as_ref().map(RevertFields::new).unwrap_or_default();
        let mut page = Page::default();
        match &prepared {
            Some(prepared) => page = change::revert(prepared, self.dry_run),
            None => drop(page.line("There is nothing to take back.")),
        }
        if let Some(prepared) = prepared.filter(|_| !self.dry_run) {
            let made = revert::commit(&history, &actor, prepared.draft)?;
            fields.commit = Some(made.commit.to_string());
            change::committed(&mut page, &made);
            page.hint("to have it all again: ralph-git undo");
        }
        session.report(self.json, &fields, &page).map(|()| Exit::Fine)
    }
}
