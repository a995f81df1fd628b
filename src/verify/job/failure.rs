//! A job that did not pass, and how to explain that to a reader with no context.

use super::Job;
use crate::parse::config;
use crate::parse::config::Better;
use crate::util::{excerpt, text};
use crate::verify::runners::{NoReport, Report};

/// Output adds little to a report that names the failed tests.
const OUTPUT_BESIDE_REPORT: usize = 1_200;

#[derive(Clone, Debug)]
pub struct Failure {
    pub job: Job,
    pub cause: Cause,
    /// The end of its output, without colours.
    pub output: String,
    pub report: Option<Report>,
    /// What a ratchet prints now and did not print before. Empty if that is not known.
    pub new_lines: String,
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
    /// The command succeeded, but its report shows otherwise.
    RedReport,
    /// The command succeeded, but its tests left no report.
    NoReport(NoReport),
    /// The command succeeded but ran no test, and on the parent commit it ran some.
    NoTests,
    /// This test, one of the job's own, failed or did not run.
    NotPassed(String),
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
            report: None,
            new_lines: String::new(),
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
            Cause::RedReport => match &self.report {
                Some(report) if report.failures().next().is_some() => {
                    let failed = text::count(report.failures().count(), "test");
                    format!("exited with code 0, but {failed} failed")
                }
                Some(report) if report.is_cut_short => {
                    "exited with code 0 before its tests had finished".into()
                }
                _ => "exited with code 0, but some of its tests did not load".into(),
            },
            Cause::NoReport(why) => {
                format!("exited with code 0, but {}", text::line(&why.to_string(), 300))
            }
            Cause::NoTests => "ran no test, although it ran some before this change".into(),
            Cause::NotPassed(id) => {
                let is_gone =
                    self.report.as_ref().is_some_and(|it| it.is_green() && it.test(id).is_none());
                let how = if is_gone { "was renamed or removed" } else { "did not pass" };
                format!("failed: {} {how}", text::line(id, 200))
            }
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

    /// What failed, then the command and the lines of its output that matter, in about `budget`
    /// characters.
    pub fn transcript(&self, budget: usize) -> String {
        let command = format!("$ {}", text::clip(&text::inert(self.job.gate.run.trim()), 400));
        let budget = budget.saturating_sub(command.len());
        let failed = self.report.as_ref().map(|report| report.describe_failures(budget * 2 / 3));
        let transcript = match failed.filter(|failed| !failed.is_empty()) {
            _ if !self.new_lines.is_empty() => {
                let new = excerpt::failure_lines(&self.new_lines, budget);
                format!("New since the last commit:\n{new}\n\n{command}")
            }
            Some(failed) => {
                let rest = budget.saturating_sub(failed.len()).min(OUTPUT_BESIDE_REPORT);
                format!("{failed}\n\n{command}\n{}", excerpt::failure_lines(&self.output, rest))
            }
            None => format!("{command}\n{}", excerpt::failure_lines(&self.output, budget)),
        };
        text::indent(&transcript, "  ")
    }

    /// What to do about this cause in particular.
    pub fn hints(&self) -> Vec<String> {
        let source = if self.job.is_check() { "the story's `check`" } else { "the gate's `run`" };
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
            Cause::NoReport(_) => Some(format!(
                "make the command start its test runner; if the project has changed runners, \
                 a person must correct the gate's `tests` in {}",
                config::FILE
            )),
            Cause::NoTests => Some("undo whatever removed, skipped or deselected the tests".into()),
            _ => None,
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
