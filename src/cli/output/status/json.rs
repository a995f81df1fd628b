//! The fields of `status --json`, which `resume` and `run` repeat.

use serde::Serialize;

use crate::cli::output::finding;
use crate::cli::output::proof::ProofFields;
use crate::history::state::{StoryRecord, StoryState};
use crate::history::status::{Status, Verdict};
use crate::ops::resume::Situation;
use crate::parse::plan::{Dialect, Story};

#[derive(Serialize)]
pub struct Fields<'a> {
    verdict: Verdict,
    iteration: u32,
    next: Option<&'a str>,
    plan: Option<PlanFields<'a>>,
    stories: Vec<StoryFields<'a>>,
    pending: Vec<&'a str>,
    baseline: Option<String>,
    metrics: Vec<MetricFields<'a>>,
    #[serde(rename = "holding")]
    unresolved: Vec<finding::Fields<'a>>,
    drift: Vec<String>,
    shallow: bool,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct PlanFields<'a> {
    path: &'a str,
    dialect: Dialect,
    total: usize,
    done: usize,
}

#[derive(Serialize)]
struct StoryFields<'a> {
    id: &'a str,
    title: &'a str,
    state: StoryState,
    done_in: Option<String>,
    #[serde(flatten)]
    proof: ProofFields,
}

#[derive(Serialize)]
struct MetricFields<'a> {
    name: &'a str,
    value: Option<f64>,
    target: Option<f64>,
}

impl<'a> Fields<'a> {
    /// The same fields, but with the verdict that was reached after running the gates.
    pub fn assessed(situation: &'a Situation) -> Self {
        Self { verdict: situation.verdict, ..Self::new(&situation.status) }
    }

    pub fn new(status: &'a Status) -> Self {
        let state = status.state();
        let story = |(story, record): (&'a Story, &StoryRecord)| StoryFields {
            id: &story.id,
            title: &story.title,
            state: state.story_state(story, record),
            done_in: record.flip.map(|commit| commit.to_string()),
            proof: ProofFields::new(record.stamped_proof(story)),
        };
        Self {
            verdict: status.verdict(),
            iteration: state.iteration.label(),
            next: status.next().map(|story| story.id.as_str()),
            plan: status.plan.as_ref().map(|tracked| PlanFields {
                path: &tracked.path,
                dialect: tracked.plan.dialect,
                total: tracked.plan.total(),
                done: tracked.plan.done(),
            }),
            stories: status.plan.iter().flat_map(|tracked| tracked.stories()).map(story).collect(),
            pending: status
                .pending
                .iter()
                .map(|&index| status.stories()[index].id.as_str())
                .collect(),
            baseline: state.baseline().map(|baseline| baseline.commit.to_string()),
            metrics: status
                .metrics()
                .map(|(gate, metric, value)| MetricFields {
                    name: &gate.name,
                    value,
                    target: metric.target,
                })
                .collect(),
            unresolved: status.unresolved().map(Into::into).collect(),
            drift: status.drift.iter().map(ToString::to_string).collect(),
            shallow: status.summary.is_shallow,
            warnings: status.doubts(),
        }
    }
}
