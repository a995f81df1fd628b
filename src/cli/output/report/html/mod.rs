//! The audit or the review as one HTML page. The templates escape all text, and the Content
//! Security Policy lets only the page's own style and script load.

mod chart;
mod review;
mod rows;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use chart::Chart;
use review::ReviewParts;
use rows::{FindingRow, IterationRow, Link, List, Positions, StoryRow};
use sha2::{Digest, Sha256};

use super::words::{self, sentence};
use crate::cli::output::{status, units};
use crate::git;
use crate::history::audit::Audit;
use crate::ops::report::Report;
use crate::parse::config::Level;
use crate::util::text;

const STYLE: &str = concat!(
    include_str!("../../../../../templates/report/page.css"),
    include_str!("../../../../../templates/report/chart.css"),
    include_str!("../../../../../templates/report/lists.css"),
    include_str!("../../../../../templates/report/cards.css")
);
const SCRIPT: &str = include_str!("../../../../../templates/report/page.js");

#[derive(Template)]
#[template(path = "report/page.html")]
struct HtmlPage {
    /// What a review has in place of the audit's opening and its table of stories.
    review: Option<ReviewParts>,
    project: String,
    style: Inline,
    script: Inline,
    tone: &'static str,
    verdict: String,
    meaning: String,
    period: String,
    caveats: Vec<String>,
    finished: usize,
    plan: Option<String>,
    commits: String,
    base: Option<String>,
    /// How many findings are errors or warnings.
    problems: usize,
    tally: String,
    green: Option<Link>,
    green_reason: String,
    progress: Option<Chart>,
    metrics: Vec<Chart>,
    findings: List<FindingRow>,
    stories: List<StoryRow>,
    iterations: List<IterationRow>,
}

/// An inline style or script, with the hash by which the Content Security Policy allows it.
struct Inline {
    source: String,
    hash: String,
}

pub fn audit(audit: &Audit, project: &str) -> askama::Result<String> {
    render(audit, None, project)
}

pub fn review(report: &Report, project: &str) -> askama::Result<String> {
    render(report.audit, Some(ReviewParts::new(report)), project)
}

fn render(audit: &Audit, review: Option<ReviewParts>, project: &str) -> askama::Result<String> {
    let (iterations, findings) = (audit.iterations(), audit.ranked());
    let positions = Positions::new(&iterations);
    let (tone, verdict, meaning) = words::verdict(audit);
    let page = HtmlPage {
        review,
        project: text::line(project, 80),
        style: Inline::new(STYLE),
        script: Inline::new(SCRIPT),
        tone: rows::class(tone),
        verdict,
        meaning: sentence(&meaning),
        period: period(audit),
        caveats: words::caveats(audit).iter().map(|caveat| sentence(caveat)).collect(),
        finished: audit.finished().len(),
        plan: words::proofs(audit).or_else(|| audit.plan().map(status::summary)),
        commits: text::count(audit.entries().count(), "commit"),
        base: audit.base.map(git::short),
        problems: audit.count(Level::Error) + audit.count(Level::Warning),
        tally: words::tally(audit),
        green: audit.last_green.map(|green| positions.link(green)),
        green_reason: sentence(&words::green(audit)),
        progress: Chart::of_progress(&iterations, &findings, &positions, audit.last_green),
        metrics: Chart::of_metrics(audit, &iterations),
        findings: rows::findings(&findings, &iterations, &positions),
        stories: rows::stories(audit, &positions),
        iterations: rows::iterations(&iterations, &findings, &positions, audit.last_green),
    };
    page.render().map(|page| unindented(&page) + "\n")
}

impl Inline {
    fn new(file: &str) -> Self {
        let source = unindented(file);
        Self { hash: BASE64_STANDARD.encode(Sha256::digest(&source)), source }
    }
}

/// Strips indentation, which would be a large part of the page for a long history.
fn unindented(text: &str) -> String {
    text.lines().map(str::trim_start).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn period(audit: &Audit) -> String {
    let times = || audit.entries().map(|entry| entry.time);
    match (times().min().map(units::moment), times().max().map(units::moment)) {
        (Some(first), Some(last)) if first != last => format!("{first} to {last}"),
        (first, _) => first.unwrap_or_default(),
    }
}
