//! Starts the agent once, and works out how it ended.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use chrono::Local;

use super::run_dir::IterationStart;
use super::signals::{OutputTail, STUCK_MARKERS};
use super::transcript::Transcript;
use super::{RunEvent, Supervisor, backoff};
use crate::ops::commit::review;
use crate::ops::journal::Usage;
use crate::ops::resume;
use crate::ops::resume::Situation;
use crate::supervise::prompts;
use crate::util::error::{Error, Exit, Result};
use crate::util::process::{Finished, ProcessEvent, ProcessTree};
use crate::util::{excerpt, files, process, text};
use crate::verify::job::OWN_VARIABLES;

/// The environment variable that identifies an iteration and its processes.
pub const CONTEXT: &str = "RALPH_CONTEXT";
/// How many lines a wrapper script may print before the agent says anything.
const BANNER_LINES: usize = 3;
const LARGEST_PROMPT: usize = 1 << 20;
/// Every system accepts an argument shorter than this. Windows has the lowest limit.
const LONG_ARGUMENT: usize = 30_000;
/// How often to look for new processes that the agent has started.
const PROCESS_SCAN_INTERVAL: Duration = Duration::from_secs(1);

/// What the agent itself reported about one start.
pub struct Attempt {
    pub ending: Ending,
    pub usage: Usage,
    pub elapsed: Duration,
    pub claims_done: bool,
    pub claims_stuck: bool,
    pub log: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Finished,
    TimedOut,
    /// Contains the exit status and the last lines of output.
    Failed(String),
    /// Contains the time until the usage limit resets, if that is known.
    Limited(Option<Duration>),
}

impl Supervisor<'_> {
    /// The user's prompt. It is read for every iteration, so it can be edited while the loop runs.
    pub(super) fn instructions(&self) -> Result<String> {
        let read = |path: &Path| -> Result<_> {
            Ok(files::read(path, LARGEST_PROMPT)?
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        };
        if let Some(path) = &self.options.prompt {
            return read(path)?.ok_or_else(|| {
                Error::invalid(format!("there is no prompt at {}", path.display()))
                    .hint("start from the built-in one: ralph-git prompt build > PROMPT.md")
            });
        }
        let (names, kind): (&[&str], _) = match self.options.is_planning {
            true => (&["PROMPT_plan.md"], prompts::Kind::Plan),
            false => (&["PROMPT.md", "PROMPT_build.md"], prompts::Kind::Build),
        };
        let root = self.repo.root()?;
        let found = names.iter().find_map(|name| read(&root.join(name)).transpose());
        found.unwrap_or_else(|| Ok(prompts::text(kind).into()))
    }

    pub(super) fn launch(
        &self,
        start: &IterationStart,
        situation: &Situation,
        timeout: Duration,
    ) -> Result<Attempt> {
        let mut prompt =
            format!("{}\n\n{}", self.instructions()?.trim_end(), self.host.briefing(situation));
        if let Some(restrictions) = self.options.preset.and_then(|preset| preset.restrictions) {
            prompt += &format!("\n## What you cannot do\n{restrictions}\n");
        }
        let (command, input) = self.command(start, &prompt)?;
        let has_long_argument = command.get_args().any(|word| word.len() > LONG_ARGUMENT);
        let (mut log, mut transcript) =
            (self.run_dir.open_log(&start.context), Transcript::new(self.options.preset));
        let (mut processes, mut next_scan) =
            (ProcessTree::new(CONTEXT, &start.context), Duration::ZERO);
        let finished = process::run(command, input, Some(timeout), |event| match event {
            ProcessEvent::Output(chunk) => {
                log.append(chunk);
                self.host.report(RunEvent::Output(&transcript.feed(chunk)));
            }
            ProcessEvent::Tick(elapsed) if elapsed >= next_scan => {
                processes.scan();
                next_scan = elapsed + PROCESS_SCAN_INTERVAL;
            }
            ProcessEvent::Tick(_) => {}
        });
        processes.end();
        log.trim();
        self.host.report(RunEvent::Output(&transcript.close()));
        let finished = finished.map_err(|error| {
            const INSTALL: &str =
                "install the agent and put it on PATH, or give its whole path after --";
            const SHORTEN: &str =
                "if the prompt is too long for an argument, use {prompt_file} or standard input";
            match error.exit {
                Exit::Interrupted => error,
                _ if has_long_argument => error.hint(INSTALL).hint(SHORTEN),
                _ => error.hint(INSTALL),
            }
        })?;

        let tail = OutputTail { repo: self.repo, prompt: &prompt, said: &transcript.final_message };
        Ok(Attempt {
            ending: self.ending(&finished, &transcript, &prompt)?,
            usage: transcript.usage,
            elapsed: finished.elapsed,
            claims_done: tail.has_marker(resume::MARKERS)?,
            claims_stuck: tail.has_marker(STUCK_MARKERS)?,
            log: log.path,
        })
    }

    /// The command, and what goes to its standard input.
    fn command(&self, start: &IterationStart, prompt: &str) -> Result<(Command, Option<Vec<u8>>)> {
        let (program, arguments) = self
            .options
            .command
            .split_first()
            .ok_or_else(|| Error::invalid("no agent is named"))?;
        let file = self.run_dir.write_prompt(prompt)?;
        let (file, argument) = (file.to_string_lossy(), prompt.replace('\0', ""));
        // Split first, so that a placeholder inside the prompt itself is not replaced.
        let fill = |word: &String| {
            let pieces = word.split("{prompt}").map(|piece| piece.replace("{prompt_file}", &file));
            pieces.collect::<Vec<_>>().join(&argument)
        };
        let filled: Vec<_> = arguments.iter().map(fill).collect();
        let input = (filled == arguments).then(|| prompt.as_bytes().to_vec());

        let (root, mut command) = (self.repo.root()?, Command::new(program));
        command.args(filled).current_dir(root).env("PWD", root);
        // Remove the variables of whichever session started `run`. They do not describe this agent.
        for variable in OWN_VARIABLES.iter().copied().chain(review::agent_variables()) {
            command.env_remove(variable);
        }
        command
            .env(CONTEXT, &start.context)
            .envs(start.is_planning.then_some(("RALPH_MODE", "plan")));
        command.envs(self.options.author.iter().flat_map(|author| author.as_author()));
        Ok((command, input))
    }

    fn ending(&self, finished: &Finished, transcript: &Transcript, prompt: &str) -> Result<Ending> {
        let now = Local::now().fixed_offset();
        if let Some(reset) = transcript.limit {
            let from_message = || backoff::until_reset_in(transcript.failure.as_ref()?, now);
            return Ok(Ending::Limited(
                reset.and_then(|reset| backoff::until(reset, now)).or_else(from_message),
            ));
        }
        let Some(status) = finished.status else { return Ok(Ending::TimedOut) };
        if status.success() && transcript.failure.is_none() {
            // A wrapper script may hide the exit code. So a message that names a limit and its
            // reset still counts, if the agent printed little else.
            let said = transcript.final_message.trim();
            let is_short =
                self.options.preset.is_none() && said.lines().count() <= BANNER_LINES + 1;
            let tail =
                OutputTail { repo: self.repo, prompt, said: if is_short { said } else { "" } };
            let reset = tail
                .unquoted_line(backoff::limit_in)?
                .and_then(|line| backoff::until_reset_in(line, now));
            return Ok(reset.map_or(Ending::Finished, |reset| Ending::Limited(Some(reset))));
        }
        let output = excerpt::plain(&finished.output);
        // JSON records may quote anything, so only the other lines can report a limit.
        let remarks: Vec<_> = output.lines().filter(|line| !line.starts_with('{')).collect();
        let said = transcript.failure.clone().unwrap_or_else(|| remarks.join("\n"));
        let tail = OutputTail { repo: self.repo, prompt, said: &said };
        Ok(match tail.unquoted_line(backoff::limit_in)? {
            Some(line) => Ending::Limited(backoff::until_reset_in(line, now)),
            None => {
                let lines = text::indent(&excerpt::failure_lines(&said, 1200), "  ");
                Ending::Failed(format!("{status}\n{lines}").trim_end().into())
            }
        })
    }
}

impl std::fmt::Display for Ending {
    /// Completes "the agent …".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Finished => "finished",
            Self::TimedOut => "timed out",
            Self::Failed(_) => "failed",
            Self::Limited(_) => "reached its usage limit",
        })
    }
}
