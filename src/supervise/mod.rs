//! `ralph-git run`: starts the agent again and again, and checks what each iteration did instead of
//! trusting what the agent reports.

mod after_iteration;
pub mod agents;
mod backoff;
mod between;
mod launch;
mod outcome;
pub mod prompts;
mod record;
mod run_dir;
mod run_loop;
mod signals;
mod stall;
mod start;
pub mod transcript;

use std::path::PathBuf;
use std::time::Duration;

pub use after_iteration::CheckResult;
use agents::Preset;
pub use launch::Ending;
pub use outcome::{Host, Iteration, RunEvent, Stop, Summary};
use run_dir::{IterationStart, RunDir};
use run_loop::RunLoop;

use crate::git::{Identity, Repo};
use crate::history::status::SHALLOW;
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::parse::stamp::Mode;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::process;

/// The command-line options of `run`.
pub struct Options {
    /// The agent's program and its arguments.
    pub command: Vec<String>,
    /// The known agent that `command` starts, which decides how its output is read.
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
    /// Ignores the caches on disk, because the agent can write to them.
    history: History<'a>,
    run_dir: RunDir,
    options: &'a Options,
    host: &'a dyn Host,
}

/// Runs the loop. An error means that the loop never began. Later errors are in the summary.
pub fn supervise(
    repo: &Repo,
    console: &dyn Console,
    options: &Options,
    host: &dyn Host,
) -> Result<Summary> {
    repo.root()?;
    let run_dir = RunDir::lock(repo)?;
    process::catch_interrupts();
    let history = History::for_committing(repo, console)?.without_cache();
    let supervisor = Supervisor { repo, history, run_dir, options, host };
    supervisor.instructions()?;
    supervisor.recover()?;
    // Fail early if there is no baseline, before anything is changed.
    if supervisor.status()?.summary.is_shallow {
        supervisor.remark(&format!("history is cut: {SHALLOW}"));
    }
    supervisor.snapshot_uncommitted()?;
    supervisor.switch_to_loop_branch()?;
    Ok(RunLoop::new(&supervisor)?.run())
}

impl Options {
    fn mode(&self) -> Option<Mode> {
        self.is_planning.then_some(Mode::Plan)
    }
}

impl Supervisor<'_> {
    fn remark(&self, words: &str) {
        self.host.report(RunEvent::Remark(words));
    }

    fn check(&self, start: &IterationStart, has_finished: bool) -> Result<CheckResult> {
        let checked = after_iteration::check(
            &self.history,
            &self.actor(start),
            self.options.author.as_ref(),
            start,
            has_finished,
        )?;
        self.run_dir.finish()?;
        self.host.report(RunEvent::CheckResult(&checked));
        Ok(checked)
    }

    /// The actor for `run`'s own commits. It has the agent's context, so those commits get the same
    /// iteration number as the agent's.
    fn actor(&self, start: &IterationStart) -> Actor {
        Actor {
            agent: self.options.preset.map(|preset| preset.name.into()),
            context: Some(Actor::label(&start.context)),
            mode: start.is_planning.then_some(Mode::Plan),
            is_distrusted: true,
            ..Actor::default()
        }
    }
}
