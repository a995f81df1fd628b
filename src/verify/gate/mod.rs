//! Running gates and checks on exactly the content of one tree.

mod failure;
mod pass_cache;
mod runner;

use std::time::Duration;

pub use failure::{Cause, Failure};
pub use pass_cache::{clear_cached_passes, fingerprint};
pub use runner::{OWN_VARIABLES, Runner, attempt_in, is_output_log, with_retries};

use crate::parse::config::Gate;
use crate::parse::plan::Story;
use crate::parse::stamp;
use crate::parse::stamp::Outcome;

/// One gate or check to run.
#[derive(Clone, Debug)]
pub struct Job {
    pub gate: Gate,
    /// The story whose check this is.
    pub story: Option<String>,
    /// The value that a ratchet must keep up with.
    pub best_value: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// `Pass`, or `Flaky` for one on a retry.
    pub outcome: Outcome,
    /// A ratchet's number.
    pub value: Option<f64>,
    /// `None` if a receipt stood in for the run.
    pub elapsed: Option<Duration>,
}

/// How a job ended. Failing is an answer, not an error.
pub type GateResult = Result<Pass, Box<Failure>>;

impl Job {
    pub fn gate(gate: &Gate) -> Self {
        Self { gate: gate.clone(), story: None, best_value: None }
    }

    /// A story's check, if it has one. It gets as long as the slowest of `gates`, since it is
    /// often the same suite.
    pub fn check(story: &Story, gates: &[Gate]) -> Option<Self> {
        let mut gate = Gate::new(stamp::check_name(&story.id), story.check.as_ref()?);
        gate.timeout = gates.iter().map(|gate| gate.timeout).fold(gate.timeout, Duration::max);
        Some(Self { gate, story: Some(story.id.clone()), best_value: None })
    }

    pub fn name(&self) -> &str {
        &self.gate.name
    }

    /// "gate `test`", or "the check of story US-001".
    pub fn label(&self) -> String {
        match &self.story {
            Some(id) => format!("the check of story {}", crate::util::text::line(id, 80)),
            None => format!("gate `{}`", crate::util::text::line(self.name(), 80)),
        }
    }

    fn keeps_up(&self, value: Option<f64>) -> bool {
        match (&self.gate.metric, value, self.best_value) {
            (Some(metric), Some(value), Some(best_value)) => metric.keeps_up(value, best_value),
            _ => true,
        }
    }
}
