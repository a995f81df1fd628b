//! The `prove` command.

use std::num::NonZeroUsize;
use std::thread;

use super::Session;
use super::selection::RangeSelection;
use crate::cli::output::{Page, change, proof};
use crate::ops::commit::review::Actor;
use crate::ops::prove::DoneStories;
use crate::parse::stamp::Proof;
use crate::util::error::{Error, Exit, Result};
use crate::verify::proof::{Batch, Settings};

const BASE_HELP: &str = "Prove only the stories that were marked done after this commit";
/// Most test runners use several cores by themselves.
const MOST_JOBS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

/// Find out which done stories have a test that needs their work
///
/// It runs each story's tests with its work and without it, in private checkouts. It needs no
/// set-up, and changes nothing. It exits with 1 if a story's tests fail, or if an older test was
/// loosened.
#[derive(clap::Args)]
#[command(mut_args(RangeSelection::describe_base(BASE_HELP)))]
pub struct Args {
    /// Prove only this story. May be repeated
    #[arg(long = "story", value_name = "ID")]
    stories: Vec<String>,
    #[command(flatten)]
    selection: RangeSelection,
    /// Also exit with 1 if a story is weak or untested
    #[arg(long)]
    strict: bool,
    /// Commit the results, so that status, log and audit show them
    #[arg(long, conflicts_with = "rev")]
    record: bool,
    /// Ignore cached results, for example after the dependencies have changed
    #[arg(long)]
    fresh: bool,
    /// Prove N stories at a time. Use 1 if the tests share a port or a database [default: one for
    /// each core, up to 4]
    #[arg(short, long, value_name = "N", value_parser = super::values::count)]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        // The tests borrow their dependencies from the working tree.
        repo.root()?;
        let selected = self.selection.open(session, &repo)?;
        let tip = selected.tip.ok_or_else(no_plan)?;
        let mut done = DoneStories::find(&selected.history, tip, selected.base)?;
        if !done.has_plan() {
            return Err(no_plan());
        }
        done.choose(&self.stories, selected.branch()?.as_deref())?;
        if self.record {
            done.require_whole_history(&repo)?;
        }

        // What goes into a stamp is tried afresh, since anyone can write to the cache.
        let trusts_cache = !(self.fresh || self.record);
        let gates = done.test_gates(&selected.history, self.record)?;
        let settings = Settings { gates, trusts_cache, ..Settings::default() };
        session.tell(&proof::intention(&done.subjects, &settings.gates));
        let cores =
            || thread::available_parallelism().map_or(NonZeroUsize::MIN, |it| it.min(MOST_JOBS));
        let batch = Batch::new(&repo, &settings, &done.subjects)?;
        let results =
            batch.prove_in_parallel(&repo, session.console, self.jobs.unwrap_or_else(cores))?;
        let fields = proof::Fields::new(&done.subjects, &results);
        session.report(self.json, &fields, &proof::page(&done.subjects, &results))?;

        if self.record {
            let mut page = Page::default();
            match done.record(&selected.history, &Actor::from_environment()?, &results)? {
                Some(created) => change::committed(&mut page, &created),
                None => drop(page.line("The stamps already have these results.")),
            }
            session.tell(&page);
        }
        let fails = |proof: Proof| match proof {
            Proof::Loosened | Proof::Failing => true,
            other => self.strict && other.is_refused(),
        };
        Ok(if results.iter().any(|it| fails(it.proof.proof())) {
            Exit::Refused
        } else {
            Exit::Fine
        })
    }
}

fn no_plan() -> Error {
    Error::invalid("no commit has a plan, so there is no story to prove")
        .hint("if the plan has an unusual name, give it: ralph-git prove --plan PATH")
}
