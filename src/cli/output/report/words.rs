//! The sentences that every form of the report shares.

use std::collections::BTreeSet;

use crate::cli::output::{Tone, finding, proof, status};
use crate::git;
use crate::history::audit::{Audit, AuditFinding, Resolution, StoryReport};
use crate::history::status::drift::Drift;
use crate::ops::report::Report;
use crate::parse::config::{Kind, Level};
use crate::util::text;

/// The verdict's tone, its word, and what it means.
pub fn verdict(audit: &Audit) -> (Tone, String, String) {
    match &audit.status {
        Ok(status) => {
            let (tone, meaning) = status::meaning(status);
            (tone, status.verdict().to_string(), meaning)
        }
        Err(error) => (Tone::Bad, "unknown".into(), text::line(&error.message, 600)),
    }
}

/// The story's title in at most `most` characters, or nothing if the title is just its id.
pub fn title(story: &StoryReport, most: usize) -> String {
    text::line(if story.story.title == story.story.id { "" } else { &story.story.title }, most)
}

/// "was in old/prd.json", unless the story is in the current plan.
pub fn origin(audit: &Audit, story: &StoryReport) -> Option<String> {
    match story.state {
        Some(_) if audit.plan().is_some_and(|tracked| tracked.path == story.plan) => None,
        Some(_) => Some(format!("in {}", text::line(story.plan, 200))),
        None => Some(format!("was in {}", text::line(story.plan, 200))),
    }
}

/// What a review leaves to other commands. Each sentence ends in its command.
pub fn further_reading(&Report { audit, at_head, .. }: &Report) -> Vec<String> {
    let ends = [("base", audit.base), ("rev", audit.state().commit.filter(|_| !at_head))];
    let option =
        |(name, commit): (_, Option<_>)| Some(format!(" --{name} {}", git::short(commit?)));
    let range: String = ends.into_iter().filter_map(option).collect();
    let others = audit.findings.iter().filter(|audited| {
        audited.resolution.is_resolved() || audited.finding.severity == Level::Note
    });
    let mut hints = Vec::new();
    if let others @ 1.. = others.count() {
        let others = text::count(others, "resolved or minor finding");
        hints.push(format!("to see {others}: ralph-git audit{range} --notes"));
    }
    if audit.finished().iter().any(|story| story.proof.is_none()) {
        hints.push(format!("to find out whether tests prove the stories: ralph-git prove{range}"));
    }
    if audit.state().baseline().is_some() && audit.entries().next().is_some() {
        hints.push(format!(
            "this believes the stamps; to test them: ralph-git verify{range} --replay"
        ));
    }
    if !at_head {
        hints.push(
            "to revert or reopen a story, switch to its branch and run: ralph-git review".into(),
        );
    }
    hints
}

/// The tally of the finished stories' proofs, if any has one.
pub fn proofs(audit: &Audit) -> Option<String> {
    proof::tally(audit.finished().iter().map(|story| Some(story.proof.as_ref()?.proof())))
}

/// The finished stories to list: the newest `most`, and any that is not proven.
pub fn listed<'a, 'b>(finished: &'a [StoryReport<'b>], most: usize) -> Vec<&'a StoryReport<'b>> {
    let earlier = finished.len().saturating_sub(most);
    let unproven = finished[..earlier].iter().filter(|story| story.is_unproven());
    let skipped = unproven.clone().count().saturating_sub(most);
    unproven.skip(skipped).chain(&finished[earlier..]).collect()
}

/// Why the last green commit counts as green, or why there is none.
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
        (false, true) => "the latest with a valid stamp and no unresolved error",
        (false, false) => "the last before the first error; no stamp says that it passes",
    }
    .into()
}

/// "40 commits and 31 iterations after 1a2b3c4d5e".
pub fn extent(audit: &Audit) -> String {
    let commits = text::count(audit.entries().count(), "commit");
    let iterations = match audit.iterations().len() {
        0 => String::new(),
        count => format!(" and {}", text::count(count, "iteration")),
    };
    let after = audit.base.map(|base| format!(" after {}", git::short(base))).unwrap_or_default();
    format!("{commits}{iterations}{after}")
}

/// "2 errors (1 unresolved), 3 warnings, 1 note".
pub fn tally(audit: &Audit) -> String {
    let unresolved = match audit
        .findings
        .iter()
        .filter(|audited| audited.resolution == Resolution::Unresolved)
        .count()
    {
        0 => " (none unresolved)".to_owned(),
        count => format!(" ({count} unresolved)"),
    };
    let counts = [(Level::Error, unresolved.as_str()), (Level::Warning, ""), (Level::Note, "")]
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
            "this clone is shallow, so older commits were not read; \
             get them: git fetch --unshallow"
                .into(),
        );
    }
    if audit.unresolved_earlier() > 0 {
        caveats.push(format!(
            "{} from before the base, still unresolved; to see all findings, leave out --base",
            text::count(audit.unresolved_earlier(), "error")
        ));
    }
    // An unresolved error has to be dealt with first.
    let unhalted = audit.status.iter().filter(|status| status.unresolved().next().is_none());
    let mut drift = unhalted.flat_map(|status| &status.drift);
    let unchecked = drift.find(|it| matches!(it, Drift::Unstamped { .. } | Drift::ProofDue { .. }));
    caveats.extend(unchecked.map(|drift| format!("{drift}; to check that: ralph-git sync")));
    let finished = audit.finished();
    let live = finished.iter().filter(|story| story.state.is_some()).map(|story| story.plan);
    let plans: BTreeSet<_> =
        live.chain(audit.plan().map(|tracked| tracked.path.as_str())).collect();
    if plans.len() > 1 {
        let plans = text::list(plans, 3);
        caveats.push(format!("stories are counted from {plans}; to follow one, add --plan PATH"));
    }
    match (&audit.status, audit.plan()) {
        (Err(error), _) => caveats.extend(error.hints.iter().cloned()),
        (_, Some(tracked)) => caveats.extend(
            tracked
                .broken
                .iter()
                .map(|why| format!("the plan is shown as it last parsed; now {why}")),
        ),
        _ if audit.state().commit.is_none() => {}
        _ => caveats.push(match &audit.state().named_plan {
            Some(named) => format!("the plan, {named}, is not in the last commit"),
            None => "the last commit has no plan; if one was missed, add --plan PATH".into(),
        }),
    }
    caveats.iter().map(|caveat| text::line(caveat, 400)).collect()
}

pub fn resolution(audited: &AuditFinding) -> &'static str {
    match audited.resolution {
        Resolution::Undone if audited.finding.kind == Kind::Spin => "since ended",
        Resolution::Unresolved => "unresolved",
        Resolution::Remains => "not undone",
        Resolution::Accepted => "accepted by a baseline",
        Resolution::Undone => "no longer applies",
    }
}

/// "1a2b3c4d5e", or "1a2b3c4d5e to 6f7a8b9c0d (7 commits)".
pub fn commits(audited: &AuditFinding) -> String {
    let commits = &audited.finding.commits;
    match commits.len() {
        0 | 1 => finding::span(commits),
        many => format!("{} ({many} commits)", finding::span(commits)),
    }
}

/// What to do next. The rule's own advice is replaced once the finding is resolved.
pub fn advice(audited: &AuditFinding) -> String {
    let advice = text::clip(&text::inert(&audited.finding.advice), 2_000).into_owned();
    match audited.finding.commits[..] {
        [commit] if audited.resolution.is_resolved() => {
            format!("see what happened: git show {}", git::short(commit))
        }
        [first, .., last] if audited.resolution.is_resolved() => {
            format!(
                "see how it began and ended: git show {} {}",
                git::short(first),
                git::short(last)
            )
        }
        _ if audited.has_later_changes && split_command(&advice).1.starts_with("git restore") => {
            advice.replacen(
                ": git restore",
                " (this also drops what later commits changed there): git restore",
                1,
            )
        }
        _ => advice,
    }
}

/// Splits a sentence from the command at its end. The command is empty if there is none.
pub fn split_command(sentence: &str) -> (&str, &str) {
    let starts = [": git ", ": ralph-git "].into_iter().filter_map(|start| sentence.find(start));
    starts.min().map_or((sentence, ""), |colon| (&sentence[..=colon], &sentence[colon + 2..]))
}

/// Capitalises the first word, unless it is a path or an id.
pub fn sentence(words: &str) -> String {
    match words.split_once(' ') {
        Some((first, _))
            if !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase()) =>
        {
            words[..1].to_uppercase() + &words[1..]
        }
        _ => words.to_owned(),
    }
}
