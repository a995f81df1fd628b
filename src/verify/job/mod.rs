//! One run of a gate or check: what it reads, how it is started and how it ended.

mod bytecode;
mod done_story;
mod environment;
mod execute;
mod failure;
mod inputs;
mod nesting;
pub mod search_paths;
mod together;

use std::sync::Arc;
use std::time::Duration;

pub use bytecode::Bytecode;
use done_story::DoneStory;
pub use environment::OWN_VARIABLES;
pub use execute::{Place, execute, with_retries};
pub use failure::{Cause, Failure};
pub use inputs::fingerprint;
pub use nesting::require_outside_gates;
pub use together::{Endings, execute_together};

use crate::parse::config::Gate;
use crate::parse::plan::Story;
use crate::parse::stamp::{self, Outcome};
use crate::util::text;
use crate::verify::runners::Report;

/// A gate, or a story's check, to run.
#[derive(Clone, Debug)]
pub struct Job {
    pub gate: Gate,
    /// The story's id, if this is its check, its tests or a gate that runs for it.
    pub story: Option<String>,
    /// What the command is told of that story, if this is a gate with `on = "done"`.
    pub done: Option<Arc<DoneStory>>,
    /// The value that a ratchet must keep up with.
    pub best_value: Option<f64>,
    /// The test files to run, if not all are wanted.
    pub files: Option<Vec<String>>,
    /// If there are any, the ids of the only tests that decide whether the job passes.
    pub tests: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// `Flaky` if it took a retry.
    pub outcome: Outcome,
    /// A ratchet's number.
    pub value: Option<f64>,
    /// `None` for a cached pass.
    pub elapsed: Option<Duration>,
    /// Whether the gate has `tests`, and ran none.
    pub ran_no_tests: bool,
    /// `None` for a cached pass too.
    pub report: Option<Report>,
    /// What a ratchet printed.
    pub output: String,
}

/// How a job ended. A failure is an answer, so it is kept apart from errors.
pub type GateResult = Result<Pass, Box<Failure>>;

impl Job {
    pub fn gate(gate: &Gate) -> Self {
        Self {
            gate: gate.clone(),
            story: None,
            done: None,
            best_value: None,
            files: None,
            tests: Vec::new(),
        }
    }

    /// A story's check, if it has one. It gets the longest timeout of `gates`, since it often runs
    /// the same suite.
    pub fn check(story: &Story, gates: &[Gate]) -> Option<Self> {
        let mut gate = Gate::new(stamp::check_name(&story.id), story.check.as_ref()?);
        gate.timeout = gates.iter().map(|gate| gate.timeout).fold(gate.timeout, Duration::max);
        Some(Self { story: Some(story.id.clone()), ..Self::gate(&gate) })
    }

    pub fn name(&self) -> &str {
        &self.gate.name
    }

    /// The gate's name in the configuration, which is [`Self::name`] without any story.
    pub fn gate_name(&self) -> &str {
        self.done.as_ref().map_or(self.name(), |done| &done.gate)
    }

    /// Whether this is a story's check or tests, and not a gate.
    pub fn is_check(&self) -> bool {
        self.story.is_some() && self.done.is_none()
    }

    /// "gate `test`", or "the check of story US-001".
    pub fn label(&self) -> String {
        let gate = format!("gate `{}`", text::line(self.gate_name(), 80));
        match &self.story {
            Some(id) if self.done.is_some() => format!("{gate} for story {}", text::line(id, 80)),
            Some(id) if !self.tests.is_empty() => {
                format!("the proof of story {}", text::line(id, 80))
            }
            Some(id) => format!("the check of story {}", text::line(id, 80)),
            None => gate,
        }
    }

    /// Whether `value` is good enough. Any value is, unless this is a ratchet.
    pub fn keeps_up(&self, value: Option<f64>) -> bool {
        match (&self.gate.metric, value, self.best_value) {
            (Some(metric), Some(value), Some(best)) => metric.keeps_up(value, best),
            _ => true,
        }
    }
}
