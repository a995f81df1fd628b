//! A job that did not pass, and how to explain that to a reader with no context.

use super::Job;
use crate::parse::config;
use crate::parse::config::Better;
use crate::util::{excerpt, text};

#[derive(Clone, Debug)]
pub struct Failure {
    pub job: Job,
    pub cause: Cause,
    /// The end of its output, without colours.
    pub output: String,
    /// The working files that differ from the commit, so that it ran in the private checkout.
    pub left_out: Vec<String>,
    /// Any other reason why it ran there, worded as a hint.
    pub isolation: Option<String>,
    /// The submodules that it saw as empty folders.
    pub absent: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Exit(i32),
    /// The shell's 126 or 127.
    NotRunnable(i32),
    Killed,
    TimedOut,
    /// The command succeeded, but changed these files among its inputs.
    Edited(Vec<String>),
    /// The command succeeded, but saw a submodule as an empty folder.
    MissingSubmodule,
    NoNumber,
    FellBehind(f64),
}

impl Cause {
    /// Whether another try could end otherwise.
    pub fn may_be_chance(&self) -> bool {
        !matches!(self, Self::NotRunnable(_) | Self::Edited(_) | Self::MissingSubmodule)
    }
}

impl Failure {
    pub fn new(job: &Job, cause: Cause, output: String) -> Box<Self> {
        Box::new(Self {
            job: job.clone(),
            cause,
            output,
            left_out: Vec::new(),
            isolation: None,
            absent: Vec::new(),
        })
    }

    /// One line: which job, and how it ended.
    pub fn headline(&self) -> String {
        format!("{} {}", self.job.label(), self.ending())
    }

    /// "failed with exit code 1".
    pub fn ending(&self) -> String {
        let gate = &self.job.gate;
        match &self.cause {
            Cause::Exit(code) => format!("failed with exit code {code}"),
            Cause::NotRunnable(127) => "could not run: a command was not found".into(),
            Cause::NotRunnable(_) => "could not run: a command is not executable".into(),
            Cause::Killed => "was killed by a signal".into(),
            Cause::TimedOut => format!(
                "was stopped at its timeout of {}",
                humantime::format_duration(gate.timeout)
            ),
            Cause::Edited(paths) => {
                format!("changed files that it checks: {}", text::line(&text::list(paths, 5), 400))
            }
            Cause::MissingSubmodule => "cannot pass while a submodule is not checked out".into(),
            Cause::NoNumber => "printed no number that its metric's pattern matches".into(),
            Cause::FellBehind(value) => {
                let is_higher =
                    gate.metric.as_ref().is_some_and(|metric| metric.better == Better::Higher);
                let (worse, better) =
                    if is_higher { ("fell", "higher") } else { ("rose", "lower") };
                format!(
                    "{worse} to {value} from its best of {}, and {better} is better",
                    self.job.best_value.unwrap_or(*value)
                )
            }
        }
    }

    /// The command and the lines of its output that matter, in about `budget` characters.
    pub fn transcript(&self, budget: usize) -> String {
        let command = format!("$ {}", text::clip(&text::inert(self.job.gate.run.trim()), 400));
        let output = excerpt::essentials(&self.output, budget.saturating_sub(command.len()));
        text::indent(&format!("{command}\n{output}"), "  ")
    }

    /// What to do about this cause in particular.
    pub fn hints(&self) -> Vec<String> {
        let source =
            if self.job.story.is_some() { "the story's `check`" } else { "the gate's `run`" };
        let mut hints = Vec::from_iter(match &self.cause {
            Cause::NotRunnable(126) => Some(
                "make the script executable, in the commit too: chmod +x FILE && git add --chmod=+x FILE".into(),
            ),
            Cause::NotRunnable(_) => Some(format!(
                "install the program or put it on PATH; if {source} is wrong, a person must correct it"
            )),
            Cause::TimedOut => Some(format!(
                "look for a test that hangs or waits for input; if it only needs longer, a person must raise `timeout` in {}",
                config::FILE
            )),
            Cause::Edited(_) => Some(format!(
                "if the edits are wanted, as a formatter's are, run that command yourself and stage them; \
                 a report that it rewrites belongs in .gitignore, or in `bookkeeping` in {}",
                config::FILE
            )),
            Cause::NoNumber => self.job.gate.metric.as_ref().map(|metric| {
                format!(
                    "make the command run to its end; its output must match '{}'",
                    text::line(metric.pattern.as_str(), 200)
                )
            }),
            Cause::Exit(_) | Cause::Killed | Cause::FellBehind(_) | Cause::MissingSubmodule => None,
        });
        if !self.left_out.is_empty() && !matches!(self.cause, Cause::Edited(_)) {
            hints.push(format!(
                "it ran in a private checkout, without your unstaged changes to {}; \
                 if it needs them, stage them: git add -- {}",
                text::line(&text::list(&self.left_out, 5), 400),
                text::shell_words(&self.left_out, 5),
            ));
        }
        hints.extend(self.isolation.clone());
        hints.extend(self.submodule_hint());
        hints
    }

    pub fn submodule_hint(&self) -> Option<String> {
        let absent = text::line(&text::list(&self.absent, 5), 400);
        (!self.absent.is_empty()).then(|| {
            format!("it ran without the submodule {absent}. If no gate reads that, a person can leave it \
                 out of the gate's `inputs`. Otherwise: git submodule update --init --recursive")
        })
    }
}
