//! A card for each thing that needs a person, with its evidence and the way to undo it.

use std::collections::BTreeMap;

use super::card::{Card, Fact, Line};
use super::stories;
use crate::cli::output::report::words;
use crate::cli::output::{Tone, proof};
use crate::git;
use crate::history::audit::{AuditFinding, Resolution, StoryReport};
use crate::ops::report::{Concern, Problem, Report, ReportedStory};
use crate::parse::stamp::Proof;
use crate::util::text;

pub struct Concerns {
    /// Worst first.
    pub cards: Vec<Card>,
    /// For each kind, the names of those that got no card.
    pub left_out: BTreeMap<String, Vec<String>>,
    pub total: usize,
}

/// Makes at most `most` cards of each kind.
pub fn concerns(report: &Report, most: usize) -> Concerns {
    let all = report.concerns();
    let mut found = Concerns { cards: Vec::new(), left_out: BTreeMap::new(), total: all.len() };
    let mut counts = BTreeMap::<String, usize>::new();
    for concern in all {
        let (kind, name, card) = match concern {
            Concern::Story(index, problem) => {
                let card = story(report, index, problem);
                (card.label.clone(), card.name.clone(), card)
            }
            Concern::Finding(audited) => {
                let card = finding(report, audited);
                (card.name.clone(), words::commits(audited), card)
            }
        };
        let count = counts.entry(kind.clone()).or_default();
        *count += 1;
        match *count <= most {
            true => found.cards.push(card),
            false => found.left_out.entry(kind).or_default().push(name),
        }
    }
    found
}

fn story(report: &Report, index: usize, problem: Problem) -> Card {
    let ReportedStory { details, attempts, .. } = &report.stories[index];
    let (own, mut card) = (&details.report, stories::heading(report, index));
    let mut next = Vec::new();
    match (problem, &own.proof) {
        (Problem::Blocked, _) => {
            let why = own.story.blocked.as_deref().unwrap_or("the plan gives no reason");
            card.add(Fact::new("Reason", [Line::text(why)]));
            next.extend(command(report, own, "to let the loop try again:", "story reopen"));
        }
        (Problem::Unproven(_), Some(proof)) => {
            let why = Some(proof.reason.as_str()).filter(|why| !why.is_empty());
            let why = why.unwrap_or("the stamp gives no reason");
            match &proof.waiver {
                Some(waiver) => {
                    card.add(Fact::new("Reason", [Line::text(waiver)]));
                    card.add(Fact::new(
                        "Waives",
                        [Line::text(&format!("{}: {why}", proof.result))],
                    ));
                }
                None => card.add(Fact::new("Reason", [Line::text(why)])),
            }
            let is_loosened = proof.result == Proof::Loosened;
            let shown = if is_loosened { &details.older_tests } else { &details.unproven_work };
            card.add(Fact::new("Evidence", []).showing(shown));
            if proof.result == Proof::Unknown {
                next.extend(command(
                    report,
                    own,
                    "to try its proof again:",
                    "prove --record --story",
                ));
            }
            if matches!(proof.proof(), Proof::Weak | Proof::Untested) && !own.work.is_empty() {
                next.extend(command(report, own, "to have the loop write a test:", "story reopen"));
            }
            card.tone = proof::tone(if is_loosened { proof.result } else { proof.proof() });
        }
        _ => {
            (card.label, card.tone) = ("claimed".into(), Tone::Warning);
            let (why, hint) = why_claimed(own);
            card.add(Fact::new("Reason", [Line::text(&why)]));
            next.extend(hint.map(Line::hint));
        }
    }
    if !own.work.is_empty() {
        next.extend(command(report, own, "to revert it:", "revert --story"));
    } else if own.is_done() {
        next.extend(command(report, own, "to reopen it:", "story reopen"));
    }
    card.add(Fact::new("Next", next));
    let restore = attempts.set_aside.map(|record| format!("ralph-git journal restore {record}"));
    card.add(
        Fact::new("Its work", restore.map(|it| Line::new("to get it back:", &it, ""))).local(),
    );
    card
}

fn why_claimed(StoryReport { story, record, .. }: &StoryReport) -> (String, Option<&'static str>) {
    let sync = Some("to run the gates, and stamp it: ralph-git sync");
    match record.unpassed_gates.first() {
        Some(gate) if gate.is_skipped => (format!("a person skipped the gate {}", gate.name), None),
        Some(gate) => (format!("no stamp says that it passed the gate {}", gate.name), sync),
        None if record.awaits_stamp => ("no valid stamp covers it".into(), sync),
        None if record.flip.is_none() => ("it was already done when it was added".into(), None),
        None if story.check.is_some() => ("no stamp says that its check passed".into(), None),
        None => ("it has no check, and no commit is known to hold its work".into(), None),
    }
}

/// `ralph-git VERB ID`. An id means a story of the current plan, so any other story gets a git
/// command instead, or none. On another branch, either would change the wrong one.
fn command(report: &Report, own: &StoryReport, purpose: &str, verb: &str) -> Option<Line> {
    let is_current =
        own.state.is_some() && report.audit.plan().is_some_and(|it| it.path == own.plan);
    let command = match is_current {
        _ if !report.at_head => return None,
        true => format!("ralph-git {verb} {}", text::shell_word(&own.story.id)),
        false if verb.starts_with("revert") => {
            let commits: Vec<_> = own.work.iter().rev().map(|&it| git::short(it)).collect();
            format!("git revert {}", commits.join(" "))
        }
        false => return None,
    };
    Some(Line::new(purpose, &command, ""))
}

fn finding(report: &Report, audited: &AuditFinding) -> Card {
    let finding = &audited.finding;
    let is_its_work = |story: &ReportedStory| match finding.commits[..] {
        [commit] => story.details.report.work.contains(&commit),
        _ => false,
    };
    let story = report.stories.iter().position(is_its_work);
    let own = story.map(|index| &report.stories[index].details.report);
    let of_story = own.map(|own| format!(", of story {}", text::line(&own.story.id, 60)));
    let mut card = Card {
        tone: if audited.resolution == Resolution::Unresolved { Tone::Bad } else { Tone::Warning },
        label: finding.severity.to_string(),
        name: finding.kind.to_string(),
        title: format!("in {}{}", words::commits(audited), of_story.unwrap_or_default()),
        brief: String::new(),
        story,
        facts: Vec::new(),
    };
    let output = finding.output.as_deref().unwrap_or_default();
    card.add(Fact::new("Found", [Line::text(&finding.message)]).printing(output));
    let unnamed = finding.files.iter().filter(|path| !finding.message.contains(*path));
    card.add(Fact::new("Files", unnamed.map(|path| Line::new("", path, ""))).at_most(4));

    let mut next: Vec<_> = words::advice(audited).lines().map(Line::hint).collect();
    let undoes =
        |line: &Line| ["revert", "restore", "git rm"].iter().any(|it| line.code.contains(it));
    if !next.iter().any(undoes) {
        next.extend(match (own, &finding.commits[..]) {
            (Some(own), _) => command(report, own, "to revert the story:", "revert --story"),
            (None, &[commit]) => Some(Line::new(
                "to revert the commit:",
                &format!("git revert {}", git::short(commit)),
                "",
            )),
            _ => None,
        });
    }
    card.add(Fact::new("Next", next));
    card
}
