//! One finding, as text and as JSON.

use serde::Serialize;

use super::Page;
use crate::git::{self, Oid};
use crate::history::rules::Finding;
use crate::parse::config::{Kind, Level};
use crate::util::text;

#[derive(Serialize)]
pub struct Fields<'a, K = Kind> {
    kind: K,
    severity: Level,
    commits: Vec<String>,
    message: &'a str,
    files: &'a [String],
    stories: &'a [String],
    advice: &'a str,
    output: Option<&'a str>,
}

impl<'a, K: Copy> From<&'a Finding<K>> for Fields<'a, K> {
    fn from(finding: &'a Finding<K>) -> Self {
        let Finding { kind, severity, commits, message, files, stories, advice, .. } = finding;
        let commits = commits.iter().map(Oid::to_string).collect();
        let output = finding.output.as_deref();
        Self { kind: *kind, severity: *severity, commits, message, files, stories, advice, output }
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
