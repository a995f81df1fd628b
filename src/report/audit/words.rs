//! The sentences that every form of the report shares.

use crate::audit::{Audit, Case, Fate};
use crate::config::Level;
use crate::report::finding;
use crate::{git, text};

/// What the last green commit rests on.
pub fn green(audit: &Audit) -> String {
    let Some(green) = audit.last_green else {
        return match audit.state().commit {
            Some(_) => "the first commit already has an error".into(),
            None => "there is no commit yet".into(),
        };
    };
    let is_stamped = audit.entry(green).is_some_and(|entry| entry.has_valid_stamp);
    match (audit.state().commit == Some(green), is_stamped) {
        (true, true) => "the tip, with a valid stamp",
        (true, false) => "the tip, as no error was found; no stamp says that it passes",
        (false, true) => "the latest with a valid stamp and no error holding",
        (false, false) => "the last before the first error; no stamp says that it passes",
    }
    .into()
}

/// "40 commits in 31 iterations after 1a2b3c4d5e".
pub fn extent(audit: &Audit) -> String {
    let commits = text::count(audit.entries().count(), "commit");
    let iterations = match audit.rounds().len() {
        0 => String::new(),
        rounds => format!(" and {}", text::count(rounds, "iteration")),
    };
    let after = audit.base.map(|base| format!(" after {}", git::short(base))).unwrap_or_default();
    format!("{commits}{iterations}{after}")
}

/// "2 errors (1 holds), 3 warnings, 1 note".
pub fn tally(audit: &Audit) -> String {
    let holding = match audit.cases.iter().filter(|case| case.fate == Fate::Holds).count() {
        0 => " (none holds)".to_owned(),
        1 => " (1 holds)".to_owned(),
        several => format!(" ({several} hold)"),
    };
    let counts = [(Level::Error, holding.as_str()), (Level::Warning, ""), (Level::Note, "")]
        .into_iter()
        .filter(|&(level, _)| audit.count(level) > 0)
        .map(|(level, more)| text::count(audit.count(level), &level.to_string()) + more);
    let counts: Vec<_> = counts.collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}

/// What the reader must know before trusting the rest.
pub fn caveats(audit: &Audit) -> Vec<String> {
    let mut caveats = Vec::new();
    if audit.is_shallow {
        caveats.push(
            "this clone is shallow, so older commits were not read; get them: git fetch --unshallow"
                .into(),
        );
    }
    if audit.holding_earlier() > 0 {
        caveats.push(format!(
            "{} from before the base still holding; to see all findings, leave out --base",
            text::count(audit.holding_earlier(), "error")
        ));
    }
    let Ok(status) = &audit.status else { return caveats };
    match &status.plan {
        Some(track) => caveats.extend(
            track
                .broken
                .iter()
                .map(|broken| format!("the plan is shown as it last parsed; now {broken}")),
        ),
        None if audit.state().commit.is_none() => {}
        None => caveats.push(match &audit.state().named_plan {
            Some(named) => format!("the plan, {named}, is not in the last commit"),
            None => "the last commit has no plan; if one was missed, name it: --plan PATH".into(),
        }),
    }
    caveats
}

pub fn fate(fate: Fate) -> &'static str {
    match fate {
        Fate::Holds => "still holds",
        Fate::Stands => "not undone",
        Fate::Accepted => "accepted by a baseline",
        Fate::Undone => "over",
    }
}

/// "1a2b3c4d5e", or "1a2b3c4d5e to 6f7a8b9c0d (7 commits)".
pub fn commits(case: &Case) -> String {
    let commits = &case.finding.commits;
    match commits.len() {
        0 | 1 => finding::span(commits),
        many => format!("{} ({many} commits)", finding::span(commits)),
    }
}
