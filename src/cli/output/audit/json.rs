//! The fields of `audit --json`.

use serde::Serialize;

use crate::cli::output::finding;
use crate::cli::output::proof::ProofFields;
use crate::git::Oid;
use crate::history::audit::{Audit, Resolution};
use crate::history::status::{Status, Verdict};

#[derive(Serialize)]
pub struct Fields<'a> {
    /// `None` if there is a `problem`.
    verdict: Option<Verdict>,
    /// Why the plan or the configuration cannot be read.
    problem: Option<&'a str>,
    last_green: Option<String>,
    tip: Option<String>,
    base: Option<String>,
    shallow: bool,
    commits: usize,
    iterations: usize,
    done: Vec<StoryFields<'a>>,
    findings: Vec<FindingFields<'a>>,
}

#[derive(Serialize)]
struct StoryFields<'a> {
    id: &'a str,
    title: &'a str,
    plan: &'a str,
    done_in: Option<String>,
    work: Vec<String>,
    #[serde(flatten)]
    proof: ProofFields,
}

#[derive(Serialize)]
struct FindingFields<'a> {
    #[serde(flatten)]
    finding: finding::Fields<'a>,
    #[serde(rename = "holds")]
    is_unresolved: bool,
    undone: bool,
    accepted: bool,
}

impl<'a> Fields<'a> {
    pub fn new(audit: &'a Audit) -> Self {
        let hex = |commit: Option<Oid>| commit.map(|commit| commit.to_string());
        let done = audit.finished().into_iter().map(|story| StoryFields {
            id: story.id,
            title: story.title,
            plan: story.plan,
            done_in: hex(story.flip),
            work: story.work.iter().map(Oid::to_string).collect(),
            proof: ProofFields::new(story.proof),
        });
        let findings = audit.findings.iter().map(|audited| FindingFields {
            finding: (&audited.finding).into(),
            is_unresolved: audited.resolution == Resolution::Unresolved,
            undone: audited.resolution == Resolution::Undone,
            accepted: audited.resolution == Resolution::Accepted,
        });
        Self {
            verdict: audit.status.as_ref().ok().map(Status::verdict),
            problem: audit.status.as_ref().err().map(|error| error.message.as_str()),
            last_green: hex(audit.last_green),
            tip: hex(audit.state().commit),
            base: hex(audit.base),
            shallow: audit.is_shallow,
            commits: audit.entries().count(),
            iterations: audit.iterations().len(),
            done: done.collect(),
            findings: findings.collect(),
        }
    }
}
