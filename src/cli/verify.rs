use super::Session;
use super::selection::Selection;
use crate::error::{Exit, Result};
use crate::report;
use crate::verify::{self, Request};

/// Test the stamps from a base to the tip
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The last commit that you trust; in CI, the target branch [default: the baseline]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Fail on warnings too: overrides, skips, and work that was sealed only later
    #[arg(long)]
    strict: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let reading = self.selection.open(session, &repo)?;
        let base = self.base.as_deref().map(|revision| repo.resolve(revision)).transpose()?;
        let request = Request { base, is_strict: self.strict };
        let verification = verify::verify(reading.history, reading.tip, &request)?;
        match if self.json { Format::Json } else { self.format } {
            Format::Text => session.show(&report::verify::page(&verification)),
            Format::Json => session.show_json(&report::verify::Fields::new(&verification))?,
            Format::Github => session.show(&report::verify::annotations(&verification)),
        }
        Ok(if verification.is_ok() { Exit::Fine } else { Exit::Refused })
    }
}
