//! The output of `prove`, and how other commands show a proof.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Page, Tone};
use crate::git;
use crate::parse::config::{self, Gate, TestRunner};
use crate::parse::stamp::{Proof, StoryProof};
use crate::util::text;
use crate::verify::proof::{ProofResult, Subject};

/// After so many, a failure's assertion is left for `prove --story`.
const DETAILS_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Fields<'a> {
    stories: Vec<StoryFields<'a>>,
}

#[derive(Serialize)]
struct StoryFields<'a> {
    id: &'a str,
    title: &'a str,
    plan: &'a str,
    commit: String,
    proof: Proof,
    /// The result that a waiver sets aside.
    waives: Option<Proof>,
    tests: &'a [String],
    reason: Option<String>,
}

/// A story's proof, for the JSON of other commands. All are null if it was never tried.
#[derive(Default, Serialize)]
pub struct ProofFields {
    proof: Option<Proof>,
    proof_waives: Option<Proof>,
    proof_tests: Option<Vec<String>>,
    proof_reason: Option<String>,
}

impl<'a> Fields<'a> {
    pub fn new(subjects: &'a [Subject], results: &'a [ProofResult]) -> Self {
        let story =
            |(subject, ProofResult { proof, .. }): (&'a Subject, &'a ProofResult)| StoryFields {
                id: &subject.story.id,
                title: &subject.story.title,
                plan: &subject.plan,
                commit: subject.flip.to_string(),
                proof: proof.proof(),
                waives: proof.waiver.as_ref().map(|_| proof.result),
                tests: &proof.tests,
                reason: reason(proof),
            };
        Self { stories: subjects.iter().zip(results).map(story).collect() }
    }
}

impl ProofFields {
    pub fn new(proof: Option<StoryProof>) -> Self {
        proof.map_or_else(Self::default, |proof| Self {
            proof: Some(proof.proof()),
            proof_waives: proof.waiver.as_ref().map(|_| proof.result),
            proof_reason: reason(&proof),
            proof_tests: Some(proof.tests),
        })
    }
}

/// The waiver with what it waives, or else why the result is what it is.
pub fn reason(proof: &StoryProof) -> Option<String> {
    let described = proof.to_string();
    described.split_once(": ").map(|(_, reason)| reason.to_owned())
}

/// "12 done: 8 proven, 2 untested, 1 waived, 1 loosened". `None` if no story has a proof.
pub fn tally(done: impl IntoIterator<Item = Option<Proof>>) -> Option<String> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    done.into_iter().for_each(|proof| *counts.entry(proof).or_default() += 1);
    let (total, untried) = (counts.values().sum::<usize>(), counts.remove(&None));
    let mut parts: Vec<_> =
        counts.iter().filter_map(|(proof, count)| Some(format!("{count} {}", (*proof)?))).collect();
    parts.extend(untried.map(|count| format!("{count} not tried")));
    (!counts.is_empty()).then(|| format!("{total} done: {}", parts.join(", ")))
}

pub fn tone(proof: Proof) -> Tone {
    match proof {
        Proof::Proven => Tone::Good,
        Proof::Loosened | Proof::Failing => Tone::Bad,
        _ => Tone::Warning,
    }
}

/// One line for a story that has just been proven, or not.
pub fn brief(page: &mut Page, id: &str, proof: &StoryProof) {
    page.text(&format!("story {} is ", text::line(id, 60)));
    page.toned(tone(proof.proof()), &proof.proof().to_string()).line(&evidence(proof, ": ", 400));
}

/// Ends a story's line with its proof, and puts any reason on the next line, `indent` columns in.
pub fn after_story(page: &mut Page, proof: &StoryProof, indent: usize) {
    page.toned(tone(proof.proof()), &format!("  {}", proof.proof()));
    if let Some(reason) = reason(proof) {
        page.line("").toned(Tone::Faint, &format!("{:indent$}{}", "", text::line(&reason, 300)));
    }
}

/// The tests that prove the story and the reason, after `lead`. Empty if there are none.
fn evidence(proof: &StoryProof, lead: &str, most: usize) -> String {
    let is_by_tests = proof.proof() == Proof::Proven && !proof.tests.is_empty();
    let tests = is_by_tests
        .then(|| format!("without its work, {} would fail", text::list(&proof.tests, 1)));
    let parts: Vec<_> = tests.into_iter().chain(reason(proof)).collect();
    if parts.is_empty() {
        String::new()
    } else {
        lead.to_owned() + &text::line(&parts.join("; "), most)
    }
}

/// What `prove` is about to run.
pub fn intention(subjects: &[Subject], gates: &[Gate]) -> Page {
    let mut page = Page::default();
    if subjects.is_empty() {
        return page;
    }
    let plans: BTreeSet<_> =
        subjects.iter().map(|subject| text::line(&subject.plan, 200)).collect();
    page.field(
        "Proving",
        &format!("{} of {}", text::count(subjects.len(), "done story"), text::list(plans, 3)),
    );
    for gate in gates {
        let runner = match &gate.tests {
            Some(TestRunner::Named(name)) => name.to_string(),
            _ => "JUnit XML".into(),
        };
        page.field(
            "Running",
            &format!("{} ({runner}), in private checkouts", text::line(&gate.run, 200)),
        );
    }
    let checks = subjects.iter().filter(|subject| subject.story.check.is_some()).count();
    if checks > 0 {
        page.field("Running", &format!("the plan's {}", text::count(checks, "check")));
    }
    if gates.is_empty() {
        page.warning("no test runner was found, so only a check can prove a story");
        page.hint(&format!(
            "name it with `tests` in a [[gate]] of {}; to write one: ralph-git install",
            config::FILE
        ));
    }
    page.line("");
    page
}

pub fn page(subjects: &[Subject], results: &[ProofResult]) -> Page {
    let mut page = Page::default();
    let Some(tally) = tally(results.iter().map(|result| Some(result.proof.proof()))) else {
        page.line("No story was marked done in these commits, so there is nothing to prove.");
        return page;
    };
    page.toned(Tone::Strong, &tally).line("").line("");
    let mut details_left = DETAILS_SHOWN;
    for (subject, ProofResult { proof, detail, .. }) in subjects.iter().zip(results) {
        let word = format!("{:<10}", proof.proof().to_string());
        page.toned(tone(proof.proof()), &word)
            .text(&text::line(&format!("{} {}", subject.story.id, subject.story.title), 76));
        page.toned(Tone::Faint, &format!("  {}", git::short(subject.flip))).line("");
        let evidence = evidence(proof, "          ", 400);
        if !evidence.is_empty() {
            page.toned(Tone::Faint, &evidence).line("");
        }
        if !detail.is_empty() && details_left > 0 {
            details_left -= 1;
            page.line(&text::indent(detail, "            "));
        }
    }
    let missing: BTreeSet<_> = results.iter().flat_map(|result| &result.missing).collect();
    if !missing.is_empty() {
        let names = text::line(&text::list(missing, 8), 400);
        page.line("")
            .hint(&format!("install the project's dependencies, then try again; missing: {names}"));
    }
    page
}
