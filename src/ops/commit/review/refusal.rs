//! A refusal that an agent with no context can act on.

use super::{Actor, CommitReview};
use crate::git::{Change, Oid, Repo};
use crate::history::rules::Finding;
use crate::ops::journal::{Event, Extras, Journal, Labels};
use crate::parse::code::Role;
use crate::parse::stamp::{Proof, StoryProof};
use crate::util::error::{Error, Result};
use crate::util::text;
use crate::verify::job::{Cause, Failure};
use crate::verify::proof::ProofResult;

/// What is left of a message's limit for a gate's output, after the headline and the hints.
const OUTPUT_BUDGET: usize = 5_000;
const FINDINGS_SHOWN: usize = 5;
const FOR_A_PERSON: &str = "a person must commit this from their own terminal";

#[derive(Clone, Debug, Default)]
pub struct Refusal {
    /// One line.
    pub headline: String,
    pub detail: String,
    /// What to do about the cause.
    pub hints: Vec<String>,
    /// Hints that apply only to a `git commit`, and not to ralph-git's own commands.
    pub commit_hints: Vec<String>,
    /// The ids of the stories whose check failed, or that a rule names.
    pub stories: Vec<String>,
    /// Whether a gate with `on = "done"` ran for that story, and turned it down.
    pub is_from_done_gate: bool,
    /// Whether a gate or a check failed.
    pub is_from_job: bool,
    /// The files of the older tests that a proof found loosened.
    pub loosened_files: Vec<String>,
}

impl Refusal {
    pub fn new(headline: impl Into<String>) -> Self {
        Self { headline: headline.into(), ..Self::default() }
    }

    pub fn of_failure(failure: &Failure) -> Self {
        let mut hints = failure.hints();
        hints.extend(failure.job.story.iter().map(|id| {
            format!(
                "if the story is not done yet, reopen it: ralph-git story reopen {}",
                text::shell_word(id)
            )
        }));
        let (detail, stories) =
            (failure.transcript(OUTPUT_BUDGET), failure.job.story.iter().cloned().collect());
        // A gate that cannot start says nothing about the story.
        let is_from_done_gate = failure.job.done.is_some() && failure.cause.may_be_chance();
        let headline = failure.headline();
        Self { detail, hints, stories, is_from_done_gate, is_from_job: true, ..Self::new(headline) }
    }

    pub(super) fn for_gate(review: &CommitReview, failure: &Failure) -> Self {
        let mut hints = Vec::new();
        hints.push("fix the cause, stage the change and commit again; to try the gates first: ralph-git check".into());
        let is_test = |change: &Change| Role::of(&change.path) == Role::Test;
        if review.step.code().next().is_some() && review.step.code().all(is_test) {
            hints.push("if these tests are meant to fail for now, commit them with the code that makes them pass, and name each story in the subject".into());
        }
        if let Some((id, files)) = way_to_block(review).filter(|_| review.actor.in_loop()) {
            hints.push(format!(
                "if you cannot fix it, say why and move on: ralph-git story block {id} -m 'why' && git commit -m 'Block a story' -- {files}"
            ));
        }
        if !review.actor.in_loop() && !review.actor.is_distrusted {
            let name = text::shell_word(failure.job.gate_name());
            hints.push(format!(
                "to commit it as it is, repeat the command with the skip on record: RALPH_SKIP={name} git commit"
            ));
        }
        let mut refusal = Self { commit_hints: hints, ..Self::of_failure(failure) };
        if matches!(failure.cause, Cause::FellBehind(_)) && !review.actor.in_loop() {
            let accept = "if the new value is intended, accept it as the best: RALPH_OVERRIDE='why' git commit";
            refusal.commit_hints.push(accept.into());
        }
        // Staging is no help to a commit of ralph-git's, which takes nothing from the index.
        if review.actor.is_distrusted
            && !review.step.done().is_empty()
            && !failure.left_out.is_empty()
        {
            let files = text::line(&text::list(&failure.left_out, 5), 400);
            refusal.hints.retain(|hint| !hint.contains("git add --"));
            refusal.hints.insert(0, format!("it ran without the uncommitted {files}; if it needs that: git add -A && git commit"));
        }
        refusal
    }

    /// `others` are the ids of more stories that are refused with this one.
    pub fn for_proof(id: &str, result: &ProofResult, others: Vec<String>) -> Self {
        let StoryProof { result: proof, reason, .. } = &result.proof;
        let (name, word) = (text::line(id, 80), text::shell_word(id));
        let (advice, example) = match proof {
            Proof::Loosened => (
                "put the older test back as it was, and fix the code until it passes. If the story \
                 changes that behaviour on purpose, make the test expect the new result",
                "why it no longer applies",
            ),
            Proof::Failing => ("fix the code until those tests pass", "why they cannot pass"),
            Proof::Weak => (
                "make a test check a result that the story's code produces, so that it fails when \
                 the new functions are empty. If the code is still a placeholder, finish it first",
                "why no test can show it",
            ),
            _ => (
                "write a test that fails without the story's code, and commit the two together, \
                 with the story's id in the subject. Code counts for the story that its commit names",
                "why no test can show it",
            ),
        };
        let exception = match proof {
            Proof::Loosened => {
                "the older test no longer applies, or its sample data is no longer valid"
            }
            Proof::Failing => "they cannot pass here",
            _ => {
                "the code was there already, or no test is possible, as for a layout change or a refactor"
            }
        };
        let mut hints = vec![
            advice.to_owned(),
            format!(
                "if {exception}, say why. A person will read it: ralph-git story done {word} \
                 --unproven '{example}'"
            ),
            format!("if the story is not finished, reopen it: ralph-git story reopen {word}"),
        ];
        if !others.is_empty() {
            let others = text::line(&text::list(&others, 8), 400);
            hints.push(format!("also not proven: {others}; to see why: ralph-git check"));
        }
        Self {
            detail: text::indent(&text::inert(&result.detail), "  "),
            hints,
            stories: [id.to_owned()].into_iter().chain(others).collect(),
            loosened_files: result.loosened_files.clone(),
            ..Self::new(format!(
                "story {name} is not proven ({proof}): {}",
                text::line(reason, 600)
            ))
        }
    }

    pub fn for_rules(actor: &Actor, errors: &[Finding]) -> Self {
        let shown = &errors[..errors.len().min(FINDINGS_SHOWN)];
        let lines: Vec<_> = shown
            .iter()
            .map(|error| format!("{}: {}", error.kind, text::line(&error.message, 600)))
            .collect();
        let mut hints: Vec<_> = shown.iter().map(|error| error.advice.clone()).collect();
        hints.dedup();
        hints.push(match (actor.in_loop(), actor.is_distrusted) {
            (true, _) => format!("if the change is intended, {FOR_A_PERSON}; leave it out, and say so: ralph-git note 'what is needed'"),
            (false, true) => "if the change is intended, accept it: ralph-git sync --accept 'why'".into(),
            (false, false) => "if the change is intended, say why: RALPH_OVERRIDE='why' git commit".into(),
        });
        let (headline, detail) = match lines.as_slice() {
            [only] => (only.clone(), String::new()),
            _ => (
                format!("it breaks the rules in {} ways", errors.len()),
                text::indent(&lines.join("\n"), "  "),
            ),
        };
        Self {
            detail,
            hints,
            stories: errors.iter().flat_map(|error| error.stories.clone()).collect(),
            ..Self::new(headline)
        }
    }

    pub(super) fn for_skipping(actor: &Actor) -> Self {
        if !actor.in_loop() {
            return Self::plain(
                "this command can neither waive the rules nor skip a gate",
                "to accept the work as it is: ralph-git sync --accept 'why'".into(),
            );
        }
        Self::plain(
            "a loop can neither waive the rules nor skip a gate",
            format!("commit again with a plain `git commit`; if that cannot pass, {FOR_A_PERSON}"),
        )
    }

    pub(super) fn for_amending_a_person() -> Self {
        Self::plain(
            "the last commit is one that a person accepted, and a loop cannot amend it",
            "make a new commit instead: git commit".into(),
        )
    }

    fn plain(headline: &str, hint: String) -> Self {
        Self { hints: vec![hint], ..Self::new(headline) }
    }

    /// The detail and the ways out, as the journal keeps them.
    pub fn account(&self) -> String {
        let advice = self.hints.iter().map(|hint| format!("Way out: {hint}"));
        self.detail.lines().map(str::to_owned).chain(advice).collect::<Vec<_>>().join("\n")
    }

    /// Keeps the refused content, and the reason, for the next briefing.
    pub fn record(&self, repo: &Repo, actor: &Actor, tree: Oid, message: &str) -> Result<()> {
        let labels = Labels {
            context: actor.context.clone(),
            subject: message.lines().next().map(|subject| text::line(subject, 200)),
            is_by_person: !actor.in_loop(),
            ..Labels::default()
        };
        self.append(repo, tree, labels)
    }

    /// Keeps the reason why `sync` reopened a story. `actor` only asked for the briefing, so the
    /// failure is the loop's whoever that is.
    pub fn record_reopening(&self, repo: &Repo, actor: &Actor) -> Result<()> {
        let labels = Labels { context: actor.context.clone(), ..Labels::default() };
        self.append(repo, repo.head_tree()?, labels)
    }

    fn append(&self, repo: &Repo, tree: Oid, labels: Labels) -> Result<()> {
        let labels = Labels { stories: self.stories.clone(), ..labels };
        let extras = Extras { labels, ..Extras::default() };
        let journal = Journal::of(repo);
        journal.append(Event::Refusal, &self.headline, &self.account(), tree, &extras).map(drop)
    }

    /// The error of a command of ralph-git's own.
    pub fn into_error(self, command: &str) -> Error {
        let detail =
            if self.detail.is_empty() { String::new() } else { format!("\n\n{}\n", self.detail) };
        Error {
            hints: self.hints,
            ..Error::refused(format!("{command} refused: {}{detail}", self.headline))
        }
    }
}

impl From<Refusal> for Error {
    fn from(mut refusal: Refusal) -> Self {
        refusal.hints.append(&mut refusal.commit_hints);
        refusal.into_error("commit")
    }
}

/// The story being worked on, and the files that blocking it changes, as shell words.
fn way_to_block(review: &CommitReview) -> Option<(String, String)> {
    let tracked = review.step.plan(None)?;
    let id = review.step.stories.iter().find(|id| tracked.plan.position(id).is_some())?;
    let log = review.step.after.log(Some(&tracked.path)).map(|log| log.0);
    Some((text::shell_word(id), text::shell_words([&*tracked.path].into_iter().chain(log), 2)))
}
