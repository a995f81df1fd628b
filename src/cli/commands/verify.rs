//! The `verify` command.

use std::num::NonZeroUsize;

use super::Session;
use super::selection::RangeSelection;
use crate::cli::output;
use crate::ops::prove;
use crate::util::error::{Exit, Result};
use crate::verify::{self, Replay, Request, Shard};

const BASE_HELP: &str =
    "The last commit that you trust; in CI, the target branch [default: the baseline]";

/// Check the stamps on a branch, for example in CI
///
/// It reads the commits from a base to the tip. With --replay it also runs the gates again, and
/// proves each story again that a stamp calls proven.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("running").multiple(true)))]
#[command(mut_args(RangeSelection::describe_base(BASE_HELP)))]
pub struct Args {
    #[command(flatten)]
    selection: RangeSelection,
    /// Fail on warnings too: overrides, skipped gates, and work that only a later commit stamped
    #[arg(long)]
    strict: bool,
    /// Run the gates on each stamped commit and the tip, and every done story's check on the tip
    #[arg(long, group = "running")]
    replay: bool,
    /// Replay only the tip
    #[arg(long, group = "running")]
    tip: bool,
    /// Check each commit against its own baseline, instead of the base's configuration
    #[arg(long, requires = "running")]
    trust_overrides: bool,
    /// Replay N commits at a time, each in a checkout of its own
    #[arg(short, long, value_name = "N", default_value = "1", requires = "running")]
    #[arg(value_parser = super::values::count)]
    jobs: NonZeroUsize,
    /// Replay only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N", requires = "running")]
    shard: Option<Shard>,
    /// How to print the result; `github` gives annotations for GitHub Actions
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
    Github,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let replay = (self.replay || self.tip).then(|| Replay {
            is_tip_only: self.tip,
            trusts_overrides: self.trust_overrides,
            jobs: self.jobs,
            shard: self.shard,
            test_gates: prove::test_gates(&repo).unwrap_or_default(),
        });
        let request = Request { base: selected.base, is_strict: self.strict, replay };
        let verification = verify::verify(selected.history, selected.tip, &request)?;
        match if self.json { Format::Json } else { self.format } {
            Format::Text => session.show(&output::verify::page(&verification)),
            Format::Json => session.show_json(&output::verify::Fields::new(&verification))?,
            Format::Github => session.annotate(&output::verify::annotations(&verification)),
        }
        Ok(if verification.is_ok() { Exit::Fine } else { Exit::Refused })
    }
}
