//! What a run reports: events while it runs, and a summary at the end.

use std::path::PathBuf;
use std::time::Duration;

use super::after_iteration::CheckResult;
use super::launch::AgentRun;
use crate::ops::journal::Usage;
use crate::ops::resume::Situation;
use crate::ops::runs::Run;
use crate::util::error::{Error, Exit};

/// The user interface of a run. It displays events and writes the briefings.
pub trait Host {
    fn report(&self, event: RunEvent);
    fn briefing(&self, situation: &Situation) -> String;
}

/// An event to show to the user.
pub enum RunEvent<'a> {
    Remark(&'a str),
    /// The agent is starting an iteration.
    Starting(&'a Situation),
    /// The agent's output, made safe to print on a terminal.
    Output(&'a str),
    /// Comes several times a second while the agent works or the run waits.
    Tick(&'a Run),
    CheckResult(&'a CheckResult),
    /// An iteration is over.
    Iterated(&'a Iteration<'a>),
}

pub struct Iteration<'a> {
    /// Starts at 1 in each run.
    pub number: u32,
    pub agent: &'a AgentRun,
    pub checked: &'a CheckResult,
    pub situation: &'a Situation,
}

/// Why a run ended.
#[derive(Debug)]
pub enum Stop {
    /// The verdict is complete, halt or stuck.
    Verdict(Exit),
    /// Planning has stopped changing the plan.
    Planned,
    /// The single iteration of `--once` is over.
    Once,
    /// The stories named with `--story` are done.
    NamedDone,
    /// A person ran `ralph-git stop`.
    Requested,
    /// The agent says that it is stuck, or no named story can be worked on.
    Stuck(String),
    Stalled(String),
    Limit(String),
    Failed(Error),
}

/// The result of a whole run.
pub struct Summary {
    pub stop: Stop,
    pub totals: Totals,
    pub elapsed: Duration,
    /// The most recent situation that was assessed.
    pub situation: Situation,
    pub logs: PathBuf,
}

/// Running totals for a run.
#[derive(Default)]
pub struct Totals {
    pub iterations: u32,
    /// How many iterations had something rolled back.
    pub rolled_back: u32,
    /// The ids of the stories that were set aside.
    pub set_aside: Vec<String>,
    pub usage: Usage,
}

impl Stop {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Verdict(Exit::Complete) | Self::Planned | Self::Once | Self::NamedDone => {
                Exit::Fine
            }
            Self::Verdict(exit) => *exit,
            Self::Stuck(_) => Exit::Stuck,
            Self::Stalled(_) => Exit::Halted,
            Self::Limit(_) | Self::Requested => Exit::Limit,
            Self::Failed(error) => error.exit,
        }
    }

    /// Why the run ended, as a clause.
    pub fn reason(&self, situation: &Situation) -> String {
        match self {
            Self::Verdict(_) => format!("the verdict is {}", situation.verdict),
            Self::Planned => "the plan has stopped changing".into(),
            Self::Once => "one iteration is done".into(),
            Self::NamedDone => "the named stories are done".into(),
            Self::Requested => "it was asked to stop".into(),
            Self::Stuck(why) | Self::Stalled(why) | Self::Limit(why) => why.clone(),
            Self::Failed(error) => error.message.clone(),
        }
    }

    /// The name of this reason in JSON output.
    pub fn word(&self) -> &'static str {
        match (self, self.exit()) {
            (Self::Planned, _) => "planned",
            (Self::Once, _) => "once",
            (Self::NamedDone, _) => "done",
            (Self::Requested, _) => "stopped",
            (Self::Stalled(_), _) => "stalled",
            (_, Exit::Fine) => "complete",
            (_, Exit::Halted) => "halted",
            (_, Exit::Stuck) => "stuck",
            (_, Exit::Limit) => "limit",
            (_, Exit::Interrupted) => "interrupted",
            _ => "failed",
        }
    }
}
