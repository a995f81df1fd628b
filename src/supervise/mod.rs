//! `ralph-git run`: starts the agent again and again, and checks what each iteration did instead of
//! trusting what the agent reports.

mod after_iteration;
pub mod agents;
mod backoff;
mod between;
mod branch;
mod events;
mod launch;
mod outage;
pub mod prompts;
mod record;
mod run_dir;
mod run_loop;
mod signals;
mod stall;
mod start;
pub mod transcript;
pub mod worktree;

use std::path::PathBuf;
use std::time::Duration;

pub use after_iteration::CheckResult;
use agents::Preset;
pub use events::{Host, Iteration, RunEvent, Stop, Summary};
pub use launch::Ending;
use record::RunRecord;
use run_dir::{IterationStart, RunDir};
use run_loop::RunLoop;

use crate::git::{Identity, Repo};
use crate::history::status::SHALLOW;
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::runs::Focus;
use crate::parse::stamp::Mode;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::process;

/// The command-line options of `run`.
pub struct Options {
    /// The agent's program and its arguments.
    pub command: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
    /// The known agent that `command` starts, which decides how its output is read.
    pub preset: Option<&'static Preset>,
    pub prompt: Option<PathBuf>,
    pub author: Option<Identity>,
    pub in_place: bool,
    /// With `--worktree`, the working tree that the run was started from.
    pub origin: Option<PathBuf>,
    pub focus: Focus,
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
    // The record comes first, so that `status` and `stop` find a run that is still starting.
    let mut record = RunRecord::begin(&supervisor)?;
    let summary = (supervisor.prepare(&mut record))
        .and_then(|()| RunLoop::new(&supervisor, &mut record).map(RunLoop::run));
    if summary.is_err() {
        record.discard();
    }
    summary
}

impl Options {
    /// The files that may hold the prompt, the preferred one first.
    fn prompt_names(&self) -> &'static [&'static str] {
        if self.focus.is_planning { &["PROMPT_plan.md"] } else { &["PROMPT.md", "PROMPT_build.md"] }
    }

    fn mode(&self) -> Option<Mode> {
        self.focus.is_planning.then_some(Mode::Plan)
    }
}

impl Supervisor<'_> {
    fn prepare(&self, record: &mut RunRecord) -> Result<()> {
        self.instructions()?;
        self.recover()?;
        // Fail early if there is no baseline, before anything is changed.
        if self.status()?.summary.is_shallow {
            self.remark(&format!("history is cut: {SHALLOW}"));
        }
        self.snapshot_uncommitted()?;
        self.switch_to_loop_branch()?;
        // The iteration may be on the branch that has only now been checked out.
        self.recover()?;
        self.forget_unchecked()?;
        record.set_branch(self.repo.branch()?, self.repo.head()?);
        Ok(())
    }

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
