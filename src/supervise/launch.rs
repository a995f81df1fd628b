//! Starts the agent once, and works out how it ended.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jiff::ZonedDateTime;

use super::outage::{self, Outage};
use super::run_dir::IterationStart;
use super::signals::{OutputTail, STUCK_MARKERS};
use super::transcript::Transcript;
use super::{RunEvent, Supervisor};
use crate::ops::commit::review;
use crate::ops::journal::Usage;
use crate::ops::resume;
use crate::ops::resume::Situation;
use crate::supervise::prompts;
use crate::util::error::{Error, Exit, Result};
use crate::util::process::{Finished, ProcessEvent, ProcessTree};
use crate::util::{excerpt, files, process, text};
use crate::verify::job::{OWN_VARIABLES, search_paths};

/// The environment variable that identifies an iteration and its processes.
pub const CONTEXT: &str = "RALPH_CONTEXT";
/// How many lines a wrapper script may print before the agent says anything.
const BANNER_LINES: usize = 3;
const LARGEST_PROMPT: usize = 1 << 20;
/// Every system accepts an argument shorter than this. Windows has the lowest limit.
const LONG_ARGUMENT: usize = 30_000;
/// How often to look for new processes that the agent has started.
const PROCESS_SCAN_INTERVAL: Duration = Duration::from_secs(1);
/// How long an agent gets to exit after its last record. A server that it started can hold it up.
const EXIT_GRACE: Duration = Duration::from_secs(30);

/// One start of the agent, as the agent itself reported it.
pub struct AgentRun {
    pub ending: Ending,
    /// Whether it exited with 0 and reported no failure, whatever its words say.
    pub has_succeeded: bool,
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
    /// Contains the provider's message.
    Outage(Outage, String),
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
        let names = self.options.prompt_names();
        let kind =
            if self.options.focus.is_planning { prompts::Kind::Plan } else { prompts::Kind::Build };
        let root = self.repo.root()?;
        let found = names.iter().find_map(|name| read(&root.join(name)).transpose());
        found.unwrap_or_else(|| Ok(prompts::text(kind).into()))
    }

    /// `on_tick` is called many times a second, with what the agent has used so far.
    pub(super) fn launch(
        &self,
        start: &IterationStart,
        situation: &Situation,
        timeout: Duration,
        mut on_tick: impl FnMut(Usage),
    ) -> Result<AgentRun> {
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
        let ended_at = Cell::new(None);
        let is_late = |elapsed| {
            elapsed >= timeout || ended_at.get().is_some_and(|ended| elapsed >= ended + EXIT_GRACE)
        };
        let finished = process::run_until(command, input, is_late, |event| match event {
            ProcessEvent::Output(chunk) => {
                log.append(chunk);
                self.host.report(RunEvent::Output(&transcript.feed(chunk)));
                ended_at.set(ended_at.get().filter(|_| transcript.has_ended));
            }
            ProcessEvent::Tick(elapsed) => {
                ended_at.set(ended_at.get().or(transcript.has_ended.then_some(elapsed)));
                if elapsed >= next_scan {
                    processes.scan();
                    next_scan = elapsed + PROCESS_SCAN_INTERVAL;
                }
                on_tick(transcript.usage);
            }
        });
        processes.end();
        log.trim();
        self.host.report(RunEvent::Output(&transcript.close()));
        on_tick(transcript.usage);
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

        if finished.status.is_none() && transcript.has_ended {
            self.remark("the agent sent its result but did not exit, so it was ended");
        }
        let has_exited_well = finished.status.map_or(transcript.has_ended, |it| it.success());
        let has_succeeded =
            has_exited_well && transcript.failure.is_none() && transcript.limit.is_none();
        let tail = OutputTail { repo: self.repo, prompt: &prompt, said: &transcript.final_message };
        Ok(AgentRun {
            ending: match has_succeeded {
                true => self.ending_of_success(&transcript, &prompt)?,
                false => self.ending_of_failure(&finished, &transcript, &prompt)?,
            },
            has_succeeded,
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
        search_paths::redirect_from_origin(self.repo, &mut command, root);
        // Remove the variables of whichever session started `run`. They do not describe this agent.
        for variable in OWN_VARIABLES.iter().copied().chain(review::agent_variables()) {
            command.env_remove(variable);
        }
        command
            .env(CONTEXT, &start.context)
            .envs(start.is_planning.then_some(("RALPH_MODE", "plan")));
        command.envs(self.options.variables.iter().copied());
        command.envs(self.options.author.iter().flat_map(|author| author.as_author()));
        Ok((command, input))
    }

    /// A wrapper script may hide the exit code. So a provider's message still counts, if the agent
    /// printed little else.
    fn ending_of_success(&self, transcript: &Transcript, prompt: &str) -> Result<Ending> {
        let said = transcript.final_message.trim();
        if self.options.preset.is_some() || said.lines().count() > BANNER_LINES + 1 {
            return Ok(Ending::Finished);
        }
        let tail = OutputTail { repo: self.repo, prompt, said };
        let line = tail.unquoted_line(outage::words_opening)?;
        Ok(line.and_then(|line| outage_in(line, said)).unwrap_or(Ending::Finished))
    }

    fn ending_of_failure(
        &self,
        finished: &Finished,
        transcript: &Transcript,
        prompt: &str,
    ) -> Result<Ending> {
        let (now, message) =
            (ZonedDateTime::now(), transcript.failure.as_deref().unwrap_or_default());
        let reset = transcript.limit.flatten().and_then(|reset| outage::until(reset, &now));
        let reported = (reset.map(|reset| Outage::Limit(Some(reset))))
            .or_else(|| Outage::in_error(message, &now))
            .or(transcript.limit.map(|_| Outage::Limit(None)));
        if let Some(outage) = reported {
            return Ok(Ending::Outage(outage, text::line(message, 400)));
        }
        if finished.status.is_none() && !transcript.has_ended {
            return Ok(Ending::TimedOut);
        }
        let output = excerpt::plain(&finished.output);
        // JSON records may quote anything, so only the other lines can report an outage.
        let remarks: Vec<_> = output.lines().filter(|line| !line.starts_with('{')).collect();
        let said = transcript.failure.clone().unwrap_or_else(|| remarks.join("\n"));
        let tail = OutputTail { repo: self.repo, prompt, said: &said };
        let outage = tail.unquoted_line(outage::words_in)?.and_then(|line| {
            let from_line = said.rfind(line).map_or(line, |start| &said[start..]);
            outage_in(line, from_line)
        });
        Ok(outage.unwrap_or_else(|| {
            let status = finished.status.map_or("an error".into(), |status| status.to_string());
            let lines = text::indent(&excerpt::failure_lines(&said, 1200), "  ");
            Ending::Failed(format!("{status}\n{lines}").trim_end().into())
        }))
    }
}

fn outage_in(line: &str, message: &str) -> Option<Ending> {
    let outage = Outage::in_line(line, message, &ZonedDateTime::now())?;
    Some(Ending::Outage(outage, text::line(line, 400)))
}

impl std::fmt::Display for Ending {
    /// Completes "the agent …".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Finished => "finished",
            Self::TimedOut => "timed out",
            Self::Failed(_) => "failed",
            Self::Outage(Outage::Limit(_), _) => "reached its usage limit",
            Self::Outage(Outage::Overloaded, _) => "found its provider overloaded",
            Self::Outage(Outage::Unreachable, _) => "could not reach its provider",
            Self::Outage(Outage::Billing, _) => "met a billing error",
        })
    }
}
