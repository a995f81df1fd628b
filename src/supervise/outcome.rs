//! What a run has to tell.

use std::path::PathBuf;
use std::time::Duration;

use super::after_iteration::Checked;
use super::launch::Attempt;
use crate::ops::journal::Usage;
use crate::ops::resume::Situation;
use crate::util::error::{Error, Exit};

/// Whoever shows a run, and words its briefings.
pub trait Host {
    fn tell(&self, news: News);
    fn briefing(&self, situation: &Situation) -> String;
}

pub enum News<'a> {
    Remark(&'a str),
    /// The agent starts, for this iteration of the run.
    Starting(u32, &'a Situation),
    /// What the agent printed, made harmless.
    Output(&'a str),
    Checked(&'a Checked),
    /// An iteration is over.
    Iterated(&'a Iteration<'a>),
}

pub struct Iteration<'a> {
    /// From 1 in each run.
    pub number: u32,
    pub attempt: &'a Attempt,
    pub checked: &'a Checked,
    pub situation: &'a Situation,
}

/// Why a run ended.
#[derive(Debug)]
pub enum Stop {
    /// The verdict is complete, halt or stuck.
    Verdict(Exit),
    /// Planning has stopped changing the plan.
    Planned,
    /// `--once` has had its iteration.
    Once,
    /// The agent printed a marker that says so.
    Stuck,
    Stalled(String),
    Limit(String),
    Failed(Error),
}

pub struct Summary {
    pub stop: Stop,
    pub tally: Tally,
    pub elapsed: Duration,
    /// The last that was known.
    pub situation: Situation,
    pub logs: PathBuf,
}

#[derive(Default)]
pub struct Tally {
    pub iterations: u32,
    /// How many of them had something taken back.
    pub taken_back: u32,
    pub usage: Usage,
}

impl Stop {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Verdict(Exit::Complete) | Self::Planned | Self::Once => Exit::Fine,
            Self::Verdict(exit) => *exit,
            Self::Stuck => Exit::Stuck,
            Self::Stalled(_) => Exit::Halted,
            Self::Limit(_) => Exit::Limit,
            Self::Failed(error) => error.exit,
        }
    }

    pub fn word(&self) -> &'static str {
        match (self, self.exit()) {
            (Self::Planned, _) => "planned",
            (Self::Once, _) => "once",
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
