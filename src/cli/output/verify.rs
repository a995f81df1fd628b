//! The output of `verify`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Page, Tone, ci_log};
use crate::git;
use crate::parse::config::Level;
use crate::util::text;
use crate::verify::{Finding, Kind, Replayed, Verification};

/// One fault tends to fail every commit after it in the same way.
const OUTPUTS_SHOWN: usize = 3;
const COMMITS_NAMED: usize = 6;

#[derive(Serialize)]
pub struct Fields<'a> {
    ok: bool,
    base: String,
    tip: String,
    commits: usize,
    stamped: usize,
    replayed: Option<&'a Replayed>,
    findings: Vec<super::finding::Fields<'a, Kind>>,
}

impl<'a> Fields<'a> {
    pub fn new(verification: &'a Verification) -> Self {
        Self {
            ok: verification.is_ok(),
            base: verification.base.to_string(),
            tip: verification.tip.to_string(),
            commits: verification.commits,
            stamped: verification.stamped,
            replayed: verification.replayed.as_ref(),
            findings: verification.findings.iter().map(Into::into).collect(),
        }
    }
}

pub fn page(verification: &Verification) -> Page {
    let mut page = Page::default();
    let (mut outputs, mut hinted) = (0, Vec::new());
    for finding in &verification.findings {
        let tone = match finding.severity {
            Level::Error => Tone::Bad,
            Level::Warning => Tone::Warning,
            Level::Note | Level::Off => Tone::Faint,
        };
        page.toned(tone, &format!("{}: ", finding.severity)).line(&headline(finding));
        if let Some(output) = finding.output.as_ref().filter(|_| outputs < OUTPUTS_SHOWN) {
            outputs += 1;
            page.line(output);
        }
        for hint in finding.advice.lines() {
            if !hinted.contains(&hint) {
                hinted.push(hint);
                page.hint(hint);
            }
        }
    }
    summarise(&mut page, verification);
    page
}

/// Workflow commands, one a line. A gate's output stays inside its command, where the runner
/// cannot take it for another.
pub fn annotations(verification: &Verification) -> Page {
    /// GitHub shows ten annotations of each kind for a step, and drops the rest without a word.
    const SHOWN: usize = 9;
    let (mut page, mut counts) = (Page::default(), BTreeMap::new());
    for finding in &verification.findings {
        let command = match finding.severity {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note | Level::Off => "notice",
        };
        let count = counts.entry(command).or_insert(0);
        *count += 1;
        if *count > SHOWN {
            page.line(&ci_log::without_commands(&format!("{command}: {}", headline(finding))));
            continue;
        }
        let mut lines = vec![headline(finding)];
        lines.extend(finding.output.clone());
        lines.extend(finding.advice.lines().map(|hint| format!("hint: {hint}")));
        let data = lines.join("\n").replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let data = ci_log::without_commands(&data);
        page.line(&format!("::{command} title=ralph-git {}::{data}", finding.kind));
    }
    for (command, count) in counts.into_iter().filter(|&(_, count)| count > SHOWN) {
        let rest = count - SHOWN;
        page.line(&format!("::{command} title=ralph-git::and {rest} more, in this step's log"));
    }
    summarise(&mut page, verification);
    page
}

fn headline(finding: &Finding) -> String {
    let commits = text::list(finding.commits.iter().copied().map(git::short), COMMITS_NAMED);
    format!("{} in {commits}: {}", finding.kind, text::line(&finding.message, 1000))
}

fn summarise(page: &mut Page, verification: &Verification) {
    let Verification { base, commits, stamped, .. } = verification;
    match verification.is_ok() {
        true => page.toned(Tone::Good, "verified: "),
        false => page.toned(Tone::Bad, "not verified: "),
    };
    let replay = verification.replayed.as_ref().map_or("no gate was run again".into(), |done| {
        let (runs, commits) = (text::count(done.runs, "run"), text::count(done.commits, "commit"));
        let shard = done.shard.map(|shard| format!(" in shard {shard}")).unwrap_or_default();
        format!("replayed {runs} on {commits}{shard}")
    });
    page.line(&format!(
        "{} since {}, {stamped} with a valid stamp; {replay}",
        text::count(*commits, "commit"),
        git::short(*base)
    ));
}
