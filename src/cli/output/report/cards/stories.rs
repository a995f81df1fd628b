//! A card for each story.

use super::card::{Card, Fact, Line};
use crate::cli::output::report::words;
use crate::cli::output::{Tone, proof, units};
use crate::git;
use crate::history::audit::{Author, CheckOrigin, FileChange, StoryDetails};
use crate::history::state::StoryState;
use crate::ops::report::{Report, ReportedStory};
use crate::ops::runs::StoryTotals;
use crate::parse::stamp::{Proof, StoryProof};
use crate::util::text;
use crate::verify::proof::SHARED_BY;

/// Each list on a card has about `most` lines.
pub fn stories(report: &Report, most: usize) -> Vec<Card> {
    (0..report.stories.len()).map(|index| card(report, index, most)).collect()
}

/// A story's card, with no facts yet.
pub fn heading(report: &Report, index: usize) -> Card {
    let own = &report.stories[index].details.report;
    let (tone, label) = match (&own.proof, own.state) {
        (Some(proof), _) => (proof::tone(proof.proof()), proof.proof().to_string()),
        (None, Some(state @ StoryState::Blocked)) => (Tone::Bad, state.to_string()),
        (None, Some(state @ (StoryState::Open | StoryState::Cancelled))) => {
            (Tone::Faint, state.to_string())
        }
        (None, state) => (Tone::Strong, state.map_or("done".into(), |state| state.to_string())),
    };
    let (name, title) = (text::line(&own.story.id, 60), words::title(own, 160));
    Card { tone, label, name, title, brief: String::new(), story: Some(index), facts: Vec::new() }
}

fn card(report: &Report, index: usize, most: usize) -> Card {
    let ReportedStory { details, spent, attempts } = &report.stories[index];
    let (own, mut card) = (&details.report, heading(report, index));
    card.add(Fact::new("Plan", words::origin(report.audit, own).as_deref().map(Line::text)));
    card.add(
        Fact::new("Criteria", own.story.criteria.iter().map(|it| Line::text(it))).at_most(most),
    );
    card.add(Fact::new(
        "Blocked",
        own.story.blocked.as_deref().filter(|_| !own.is_done()).map(Line::text),
    ));
    if let Some(proof) = &own.proof {
        add_proof(&mut card, proof, details, most);
    }
    if let Some(check) = &details.check {
        card.add(check_fact(check));
    }
    card.add(Fact::new("Files", details.files.iter().map(file)).at_most(most));
    card.add(Fact::new("Commits", commits(details)));
    let notes = details.notes.iter().filter(|note| Some(*note) != own.story.blocked.as_ref());
    card.add(Fact::new("Notes", notes.map(|note| Line::text(note))).at_most(most));
    card.add(Fact::new("Failed", attempts.tried.iter().map(|it| Line::text(it))).local());
    card.add(Fact::new("Spent", spent.iter().map(spending)).local());
    card.brief = size(&details.files);
    card
}

fn add_proof(card: &mut Card, proof: &StoryProof, details: &StoryDetails, most: usize) {
    let tests = |ids: &[String]| ids.iter().map(|id| Line::new("", id, "")).collect::<Vec<_>>();
    if proof.proof() != Proof::Proven {
        card.add(Fact::new("Proof", [Line::text(&proof.to_string())]));
    } else if proof.tests.is_empty() {
        card.add(Fact::new("Proven by", [Line::text("its check, which fails without the work")]));
    } else {
        card.add(Fact::new("Proven by", tests(&proof.tests)));
    }
    let sharers = proof.reason.split_once(SHARED_BY).filter(|_| proof.proof() == Proof::Proven);
    card.add(Fact::new("Shared by", sharers.map(|(_, ids)| Line::text(ids.trim()))));
    // How a test was loosened is shown under what needs a person.
    card.add(match proof.result {
        Proof::Loosened => Fact::new("Loosened", tests(&proof.older)).at_most(most),
        _ => Fact::new("Updated", tests(&proof.older)).at_most(most).showing(&details.older_tests),
    });
}

fn check_fact(check: &CheckOrigin) -> Fact {
    let (author, remark) = match check.author {
        Author::Person => (" by a person", ""),
        Author::AttendedAgent => (" by an agent that worked with a person", ""),
        Author::PlanningLoop => (" by the loop while it planned", ""),
        Author::Loop => (" by the loop", ""),
        Author::BeforeHooks => ("", " (the hooks were not installed yet)"),
        Author::Unknown => (" with the hooks off", ""),
    };
    let when = if check.precedes_work { "before the work began" } else { "after the work began" };
    let origin = format!("written in {}{author}, {when}{remark}", git::short(check.commit));
    let mut lines =
        vec![Line::new("", &text::clip(check.command.trim(), 400), ""), Line::text(&origin)];
    lines.extend(check.scripts.iter().map(|script| {
        let remark =
            if script.changed_by_story { "(written or changed by this story)" } else { "" };
        Line::new("it runs", &script.path, remark)
    }));
    let excerpts: Vec<_> = check.scripts.iter().filter_map(|it| it.excerpt.clone()).collect();
    Fact::new("Check", lines).showing(&excerpts)
}

fn file(change: &FileChange) -> Line {
    let counts = change.added.zip(change.removed).map(|(added, removed)| counts(added, removed));
    Line::new("", &change.path, &counts.unwrap_or_default())
}

/// "3 files, +40 -2".
fn size(files: &[FileChange]) -> String {
    let sum = |count: fn(&FileChange) -> Option<usize>| files.iter().filter_map(count).sum();
    match files.len() {
        0 => String::new(),
        all => format!(
            "{}, {}",
            text::count(all, "file"),
            counts(sum(|it| it.added), sum(|it| it.removed))
        ),
    }
}

fn counts(added: usize, removed: usize) -> String {
    if removed == 0 { format!("+{added}") } else { format!("+{added} -{removed}") }
}

/// "1a2b3c4d5e, 6f7a8b9c0d in iterations 3, 4, after 2 refusals".
fn commits(details: &StoryDetails) -> Option<Line> {
    let mut words = text::list(details.report.commits().map(git::short), 6);
    let numbers: Vec<_> = details.iterations.iter().filter(|&&number| number > 0).collect();
    if !numbers.is_empty() {
        let plural = if numbers.len() == 1 { "" } else { "s" };
        words += &format!(" in iteration{plural} {}", text::list(numbers, 6));
    }
    if details.rejected > 0 {
        words += &format!(", after {}", text::count(details.rejected, "refusal"));
    }
    (!words.is_empty()).then(|| Line::text(&words))
}

/// "3 attempts, 2 refusals, 12m 5s, $1.50".
fn spending(spent: &StoryTotals) -> Line {
    let mut parts = vec![text::count(spent.attempts as usize, "attempt")];
    parts.extend((spent.refusals > 0).then(|| text::count(spent.refusals as usize, "refusal")));
    parts.push(units::duration(spent.seconds.round() as u64));
    parts.extend(units::usage(spent.usage));
    Line::text(&parts.join(", "))
}
