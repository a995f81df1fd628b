//! One finding, as text and as JSON.

use serde::Serialize;

use super::Page;
use crate::git::{self, Oid};
use crate::history::rules::Finding;
use crate::parse::config::{Kind, Level};
use crate::util::text;

#[derive(Serialize)]
pub struct Fields<'a> {
    kind: Kind,
    severity: Level,
    commits: Vec<String>,
    message: &'a str,
    files: &'a [String],
    stories: &'a [String],
    advice: &'a str,
}

impl<'a> From<&'a Finding> for Fields<'a> {
    fn from(finding: &'a Finding) -> Self {
        let Finding { kind, severity, commits, message, files, stories, advice, .. } = finding;
        let commits = commits.iter().map(Oid::to_string).collect();
        Self { kind: *kind, severity: *severity, commits, message, files, stories, advice }
    }
}

/// "1a2b3c4d5e", or "1a2b3c4d5e to 6f7a8b9c0d".
pub fn span(commits: &[Oid]) -> String {
    match commits {
        [first, .., last] => format!("{} to {}", git::short(*first), git::short(*last)),
        _ => commits.iter().map(|&commit| git::short(commit)).collect(),
    }
}

/// What happened, and then what to do.
pub fn brief(page: &mut Page, finding: &Finding) {
    let Finding { severity, kind, .. } = finding;
    page.line(&format!(
        "{severity}: {kind} in {}: {}",
        span(&finding.commits),
        text::line(&finding.message, 600)
    ));
    page.hint(&text::clip(&finding.advice, 600));
}
