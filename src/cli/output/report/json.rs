//! The fields of `audit --json` and `review --json`.

use serde::Serialize;

use crate::cli::output::finding;
use crate::cli::output::proof::ProofFields;
use crate::git::Oid;
use crate::history::audit::{
    Audit, Author, CheckOrigin, Excerpt, FileChange, Resolution, Script, StoryReport,
};
use crate::history::state::StoryState;
use crate::history::status::{Status, Verdict};
use crate::ops::report::{Concern, Problem, Report, ReportedStory};
use crate::ops::runs::Run;

#[derive(Serialize)]
pub struct AuditFields<'a> {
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

/// The fields of a review that a fresh clone has no value for.
#[rustfmt::skip]
const LOCAL: &[&str] = &[
    "runs", "seconds", "cost", "tokens", "stories[].attempts", "stories[].refusals",
    "stories[].seconds", "stories[].cost", "stories[].tokens",
];

#[derive(Serialize)]
pub struct ReviewFields<'a> {
    #[serde(flatten)]
    audit: AuditFields<'a>,
    /// Worst first.
    concerns: Vec<ConcernFields<'a>>,
    stories: Vec<CardFields<'a>>,
    runs: Vec<RunFields<'a>>,
    seconds: Option<u64>,
    cost: Option<f64>,
    tokens: Option<u64>,
    local: &'static [&'static str],
}

#[derive(Serialize)]
struct ConcernFields<'a> {
    kind: String,
    /// A story's id.
    story: Option<&'a str>,
    /// An index into `findings`.
    finding: Option<usize>,
}

#[derive(Serialize)]
struct CardFields<'a> {
    #[serde(flatten)]
    story: StoryFields<'a>,
    state: Option<StoryState>,
    blocked: Option<&'a str>,
    criteria: &'a [String],
    older_tests: &'a [String],
    evidence: Vec<&'a Excerpt>,
    check: Option<CheckFields<'a>>,
    files: &'a [FileChange],
    iterations: &'a [i64],
    rejected: usize,
    notes: &'a [String],
    attempts: Option<u32>,
    refusals: Option<u32>,
    seconds: Option<f64>,
    cost: Option<f64>,
    tokens: Option<u64>,
}

#[derive(Serialize)]
struct CheckFields<'a> {
    command: &'a str,
    commit: String,
    author: Author,
    precedes_work: bool,
    scripts: &'a [Script],
}

#[derive(Serialize)]
struct RunFields<'a> {
    began: i64,
    alive: bool,
    stop: Option<&'a str>,
    reason: Option<&'a str>,
    iterations: u32,
    seconds: u64,
    cost: Option<f64>,
    tokens: Option<u64>,
}

impl<'a> AuditFields<'a> {
    pub fn new(audit: &'a Audit) -> Self {
        let done = audit.finished();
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
            done: done.iter().map(StoryFields::new).collect(),
            findings: findings.collect(),
        }
    }
}

impl<'a> StoryFields<'a> {
    fn new(report: &StoryReport<'a>) -> Self {
        Self {
            id: &report.story.id,
            title: &report.story.title,
            plan: report.plan,
            done_in: hex(report.record.flip),
            work: report.work.iter().map(Oid::to_string).collect(),
            proof: ProofFields::new(report.proof.clone()),
        }
    }
}

impl<'a> ReviewFields<'a> {
    pub fn new(report: &'a Report) -> Self {
        let concern = |concern| match concern {
            Concern::Story(index, problem) => ConcernFields {
                kind: match problem {
                    Problem::Blocked => StoryState::Blocked.to_string(),
                    Problem::Claimed => StoryState::Claimed.to_string(),
                    Problem::Unproven(proof) => proof.to_string(),
                },
                story: Some(&report.stories[index].details.report.story.id),
                finding: None,
            },
            Concern::Finding(audited) => ConcernFields {
                kind: audited.finding.kind.to_string(),
                story: None,
                finding: report.audit.findings.iter().position(|it| std::ptr::eq(it, audited)),
            },
        };
        Self {
            audit: AuditFields::new(report.audit),
            concerns: report.concerns().into_iter().map(concern).collect(),
            stories: report.stories.iter().map(CardFields::new).collect(),
            runs: report.runs.iter().map(RunFields::new).collect(),
            seconds: (!report.runs.is_empty()).then(|| report.seconds()),
            cost: report.usage().cost,
            tokens: report.usage().tokens,
            local: LOCAL,
        }
    }
}

impl<'a> CardFields<'a> {
    fn new(ReportedStory { details, spent, .. }: &'a ReportedStory) -> Self {
        let (report, spent) = (&details.report, spent.as_ref());
        let check = |check: &'a CheckOrigin| CheckFields {
            command: &check.command,
            commit: check.commit.to_string(),
            author: check.author,
            precedes_work: check.precedes_work,
            scripts: &check.scripts,
        };
        Self {
            story: StoryFields::new(report),
            state: report.state,
            blocked: report.story.blocked.as_deref(),
            criteria: &report.story.criteria,
            older_tests: report.proof.as_ref().map_or(&[], |proof| &proof.older),
            evidence: details.older_tests.iter().chain(&details.unproven_work).collect(),
            check: details.check.as_ref().map(check),
            files: &details.files,
            iterations: &details.iterations,
            rejected: details.rejected,
            notes: &details.notes,
            attempts: spent.map(|spent| spent.attempts),
            refusals: spent.map(|spent| spent.refusals),
            seconds: spent.map(|spent| spent.seconds),
            cost: spent.and_then(|spent| spent.usage.cost),
            tokens: spent.and_then(|spent| spent.usage.tokens),
        }
    }
}

impl<'a> RunFields<'a> {
    fn new(run: &'a Run) -> Self {
        Self {
            began: run.began,
            alive: run.is_alive,
            stop: run.end.as_ref().map(|end| &*end.stop),
            reason: run.end.as_ref().map(|end| &*end.reason),
            iterations: run.iterations,
            seconds: run.seconds(),
            cost: run.usage.cost,
            tokens: run.usage.tokens,
        }
    }
}

fn hex(commit: Option<Oid>) -> Option<String> {
    commit.map(|commit| commit.to_string())
}
