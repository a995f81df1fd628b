//! The audit as one HTML page. The templates escape all text, and the Content Security Policy lets
//! only the page's own style and script load.

mod chart;
mod rows;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use chart::Chart;
use rows::{Filter, FindingRow, IterationRow, Link, Positions, StoryRow};
use sha2::{Digest, Sha256};

use super::words;
use crate::cli::output::{Tone, log, status};
use crate::git;
use crate::history::audit::Audit;
use crate::parse::config::Level;
use crate::util::text;

const STYLE: &str = concat!(
    include_str!("../../../../../templates/audit/page.css"),
    include_str!("../../../../../templates/audit/chart.css"),
    include_str!("../../../../../templates/audit/lists.css")
);
const SCRIPT: &str = include_str!("../../../../../templates/audit/page.js");

#[derive(Template)]
#[template(path = "audit/page.html")]
struct Report {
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

struct List<Row> {
    rows: Vec<Row>,
    /// The first filter is selected when the page opens.
    filters: Vec<Filter>,
}

pub fn html(audit: &Audit, project: &str) -> askama::Result<String> {
    let (iterations, findings) = (audit.iterations(), audit.ranked());
    let positions = Positions::new(&iterations);
    let (tone, verdict, meaning) = words::verdict(audit);
    let report = Report {
        project: text::line(project, 80),
        style: Inline::new(STYLE),
        script: Inline::new(SCRIPT),
        tone: match tone {
            Tone::Good => "good",
            Tone::Wary => "warning",
            Tone::Bad => "error",
            Tone::Strong | Tone::Faint => "going",
        },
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
    report.render().map(|page| unindented(&page) + "\n")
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

/// Capitalises the first word, unless it is a path or an id.
fn sentence(words: &str) -> String {
    match words.split_once(' ') {
        Some((first, _))
            if !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase()) =>
        {
            words[..1].to_uppercase() + &words[1..]
        }
        _ => words.to_owned(),
    }
}

fn period(audit: &Audit) -> String {
    let times = || audit.entries().map(|entry| entry.time);
    match (times().min().map(log::moment), times().max().map(log::moment)) {
        (Some(first), Some(last)) if first != last => format!("{first} to {last}"),
        (first, _) => first.unwrap_or_default(),
    }
}
