//! The `run` command.

mod terminal;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use terminal::Terminal;

use super::Session;
use super::values::{dollars, duration, identity};
use crate::cli::output;
use crate::cli::output::run;
use crate::cli::output::run::SummaryFields;
use crate::git::{Identity, Repo};
use crate::history::walk::History;
use crate::ops::attempts;
use crate::ops::plan_files::PlanFiles;
use crate::ops::runs::Focus;
use crate::supervise::agents::PRESETS;
use crate::supervise::{self, Options, worktree};
use crate::util::error::{Context, Error, Exit, Result};
use crate::util::{process, text};

/// Run an agent in a loop, and check each iteration
///
/// The agent gets the prompt and the briefing on standard input, or in place of {prompt} or
/// {prompt_file} in its arguments. The exit code is 0 when all is complete, 4 when the loop has
/// halted or stalled, 5 when it is stuck, and 6 at a limit or after `ralph-git stop`.
#[derive(clap::Args)]
pub struct Args {
    /// An agent that ralph-git knows. Options after -- are added to its command, and a whole
    /// command after -- replaces it
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(PRESETS.map(|preset| preset.name)))]
    agent: Option<String>,
    /// Use this prompt instead of the project's or the built-in one
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
    /// In `plan` mode the agent may change only the plan, the log and the specs, and the run ends
    /// when they stop changing
    #[arg(long, default_value = "build", value_parser = ["build", "plan"])]
    mode: String,
    /// Stop after one iteration
    #[arg(long)]
    once: bool,
    /// Stay on the current branch instead of switching to one for the run
    #[arg(long)]
    in_place: bool,
    /// Work in a separate worktree, so that you can go on using this one. The default folder is
    /// ../PROJECT.ralph/BRANCH, after the branch that you start from
    #[arg(long, value_name = "DIR", num_args = 0..=1, conflicts_with = "in_place")]
    worktree: Option<Option<PathBuf>>,
    /// Work only on this story, and stop when it is done. May be repeated
    #[arg(long = "story", value_name = "ID", value_delimiter = ',')]
    stories: Vec<String>,
    /// Set a story aside, and go on to the next, after this many failed iterations on it
    #[arg(long, value_name = "N", default_value_t = attempts::USUAL_LIMIT)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// Stop after this many iterations
    #[arg(long, value_name = "N", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_iterations: u32,
    /// Stop after this much time, such as 8h
    #[arg(long, value_name = "T", value_parser = duration)]
    max_time: Option<Duration>,
    /// Start no new iteration once the agent has reported this total cost
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Stop an agent that takes longer than this, and keep its work
    #[arg(long, value_name = "T", default_value = "2h", value_parser = duration)]
    iteration_timeout: Duration,
    /// How long to wait after a crash, a usage limit or an outage. The wait doubles each time
    #[arg(long, value_name = "T", default_value = "1s", value_parser = duration)]
    retry_delay: Duration,
    /// The author of the agent's commits
    #[arg(long, value_name = "NAME <EMAIL>", value_parser = identity)]
    author: Option<Identity>,
    /// A shell command that gets each iteration's result as JSON on standard input
    #[arg(long, value_name = "CMD")]
    on_iteration: Option<String>,
    /// A shell command that gets the run's result as JSON on standard input
    #[arg(long, value_name = "CMD")]
    on_stop: Option<String>,
    /// Print the result as one JSON object, and the agent's output to standard error
    #[arg(long)]
    json: bool,
    /// The agent's command
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let (mut options, mut repo) = (self.options(session)?, session.repo()?);
        options.focus.only = self.named_stories(&repo, session)?;
        if let Some(folder) = &self.worktree {
            let folder = folder.as_ref().map(|folder| session.dir.join(folder));
            let terminal = Terminal::new(session, &self, repo.root()?);
            repo = worktree::open(&repo, session.console, folder, &mut options, &terminal)?;
        }
        let terminal = Terminal::new(session, &self, repo.root()?);
        if let Some(preset) = options.preset.filter(|_| !self.names_program()) {
            session.tell(&run::permissions_warning(preset));
        }
        let summary = supervise::supervise(&repo, session.console, &options, &terminal)?;
        let fields = SummaryFields::new(&summary);
        if let supervise::Stop::Failed(error) = &summary.stop {
            session.tell(&output::error(error));
        }
        session.report(
            self.json,
            &fields,
            &run::summary(&summary, options.origin.and(repo.work_dir())),
        )?;
        process::forget_interrupt();
        terminal.run_callback("--on-stop", self.on_stop.as_deref(), &fields);
        Ok(summary.stop.exit())
    }

    /// The ids of `--story`, as the plan spells them.
    fn named_stories(&self, repo: &Repo, session: &Session) -> Result<Vec<String>> {
        if self.stories.is_empty() {
            return Ok(Vec::new());
        }
        if self.mode == "plan" {
            return Err(
                Error::invalid("planning works on the whole plan").hint("leave out --story")
            );
        }
        let history = History::for_committing(repo, session.console)?;
        let (plan, mut ids) = (PlanFiles::open(&history, None)?.read_plan()?, Vec::new());
        for name in &self.stories {
            let id = &plan.stories[plan.find(name)?].id;
            if !ids.contains(id) {
                ids.push(id.clone());
            }
        }
        Ok(ids)
    }

    /// Whether the words after `--` are a whole command, rather than options for a known agent.
    fn names_program(&self) -> bool {
        self.command.first().is_some_and(|word| !word.starts_with('-'))
    }

    fn options(&self, session: &Session) -> Result<Options> {
        let preset = PRESETS.into_iter().find(|preset| Some(preset.name) == self.agent.as_deref());
        let start = match preset {
            _ if self.names_program() => &[],
            Some(preset) => preset.command,
            None => {
                return Err(Error::invalid("no agent is named")
                    .hint("name one that ralph-git knows: ralph-git run --agent claude")
                    .hint("or give its command: ralph-git run -- my-agent --headless"));
            }
        };
        if self.max_cost.is_some() && !preset.is_some_and(|preset| preset.reports_cost) {
            let reporting =
                PRESETS.iter().filter(|preset| preset.reports_cost).map(|preset| preset.name);
            return Err(Error::invalid(
                "this agent reports no cost, so --max-cost could never stop it",
            )
            .hint("limit the run another way: --max-iterations or --max-time")
            .hint(format!("or use an --agent that reports one: {}", text::list(reporting, 6))));
        }
        let mut command: Vec<_> =
            start.iter().map(|&word| word.into()).chain(self.command.clone()).collect();
        // The agent starts at the top of the working tree, wherever its path was typed.
        if let Some(program) = command.first_mut().filter(|program| program.contains('/')) {
            *program = std::path::absolute(session.dir.join(&program))
                .cannot("find the agent")?
                .to_string_lossy()
                .into();
        }
        Ok(Options {
            command,
            variables: preset.filter(|_| !self.names_program()).map_or(&[], |it| it.variables),
            preset,
            prompt: self.prompt.as_ref().map(|path| session.dir.join(path)),
            author: self.author.clone(),
            in_place: self.in_place,
            origin: None,
            focus: Focus {
                only: Vec::new(),
                max_attempts: self.max_attempts,
                is_planning: self.mode == "plan",
            },
            once: self.once,
            max_iterations: self.max_iterations,
            max_time: self.max_time,
            max_cost: self.max_cost,
            iteration_timeout: self.iteration_timeout,
            retry_delay: self.retry_delay,
        })
    }
}
