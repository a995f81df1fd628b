//! `run`: starts the agent again and again, and takes its word for nothing.

pub mod agents;
mod between;
mod check;
mod course;
mod launch;
mod outcome;
mod pace;
mod patience;
mod start;
mod station;
pub mod transcript;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use agents::Preset;
pub use check::Checked;
use course::Course;
pub use launch::Ending;
pub use outcome::{Host, Iteration, News, Stop, Summary};
use station::{Outset, Station};

use crate::commit::Actor;
use crate::console::Console;
use crate::error::Result;
use crate::git::{Identity, Repo};
use crate::history::History;
use crate::process;
use crate::stamp::Mode;

pub struct Options {
    /// The agent's program and its arguments.
    pub command: Vec<String>,
    /// How to read its output.
    pub preset: Option<&'static Preset>,
    pub prompt: Option<PathBuf>,
    pub author: Option<Identity>,
    pub is_planning: bool,
    pub in_place: bool,
    pub once: bool,
    pub max_iterations: u32,
    pub max_time: Option<Duration>,
    pub max_cost: Option<f64>,
    pub iteration_timeout: Duration,
    pub retry_delay: Duration,
}

struct Supervisor<'a> {
    repo: &'a Repo,
    /// It trusts only what this process has read.
    history: History<'a>,
    station: Station,
    options: &'a Options,
    host: &'a dyn Host,
}

/// An error means that the loop never began. What goes wrong later is in the summary.
pub fn supervise(
    repo: &Repo,
    console: &dyn Console,
    options: &Options,
    host: &dyn Host,
) -> Result<Summary> {
    repo.root()?;
    let station = Station::occupy(repo)?;
    process::catch_interrupts();
    let history = History::for_committing(repo, console)?.distrusting_cache();
    let supervisor = Supervisor { repo, history, station, options, host };
    supervisor.instructions()?;
    supervisor.recover()?;
    // This fails without a baseline, before anything is touched.
    supervisor.status()?;
    supervisor.snapshot_uncommitted()?;
    supervisor.take_branch()?;
    Ok(Course::new(&supervisor)?.run())
}

impl Options {
    fn mode(&self) -> Option<Mode> {
        self.is_planning.then_some(Mode::Plan)
    }
}

impl Supervisor<'_> {
    fn remark(&self, words: &str) {
        self.host.tell(News::Remark(words));
    }

    fn check(&self, outset: &Outset, has_finished: bool) -> Result<Checked> {
        let checked = check::check(
            &self.history,
            &self.actor(outset),
            self.options.author.as_ref(),
            outset,
            has_finished,
        )?;
        self.station.finish()?;
        self.host.tell(News::Checked(&checked));
        Ok(checked)
    }

    /// `run`'s commits share the iteration's context, and so its number.
    fn actor(&self, outset: &Outset) -> Actor {
        Actor {
            agent: self.options.preset.map(|preset| preset.name.into()),
            context: Some(Actor::label(&outset.context)),
            mode: outset.is_planning.then_some(Mode::Plan),
            is_distrusted: true,
            ..Actor::default()
        }
    }
}
