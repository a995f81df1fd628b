//! `admitted-undone`: a story is marked done, and the loop's own words say that part of it is not.

use std::collections::BTreeSet;
use std::mem;

use serde::{Deserialize, Serialize};

use super::support::admissions::said::{Admission, MESSAGE, Wording, admissions_in};
use super::support::admissions::{self, checks};
use super::support::claims::{self, Claim, names};
use super::support::topic::Topic;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{Step, StoryKey};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::Story;
use crate::util::error::Result;
use crate::util::text;

/// A commit that marks more stories done does not tell of each, except in the story's own text.
const MOST_STORIES: usize = 20;

/// A story with no more telling words than this says too little to rule a subject out.
const FEW_WORDS: usize = 4;

/// An iteration may commit its code, its flag and its log entry apart, so the commit next to the
/// one that marks the story done is read too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AdmittedUndone {
    /// The stories that the last commit marked done, and that are not reported yet.
    just_done: Vec<StoryKey>,
    /// Whether the last commit changed code and marked nothing done.
    follows_work: bool,
    /// The checks that were reported as left out. A loop that has no browser says so for every
    /// story, and its owner needs to hear that once.
    reported_checks: BTreeSet<String>,
}

impl Rule for AdmittedUndone {
    const KIND: Kind = Kind::AdmittedUndone;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut claims = claims::of(step);
        let has_flipped = !claims.is_empty();
        let just_done = mem::take(&mut self.just_done);
        let follows_work = mem::replace(&mut self.follows_work, step.has_code() && !has_flipped);
        if !has_flipped && !step.has_code() {
            claims.extend(just_done.into_iter().filter_map(|key| Claim::still_made(step, key)));
        }
        if claims.is_empty() || step.is_merge() || !step.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let mut said = admissions_in(step, &claims, step.commit, &step.changes)?;
        if let Some(parent) = step.before.commit.filter(|_| follows_work && !step.has_code()) {
            let parent = step.repo.commit(parent)?;
            said.extend(admissions_in(step, &claims, &parent, &step.repo.changes_in(&parent)?)?);
        }
        said.retain(|it| it.story.is_some() || claims.len() <= MOST_STORIES);
        said.sort_by_key(|it| it.wording == Wording::Unchecked);
        let mut findings = Vec::new();
        for claim in &claims {
            match said.iter().position(|it| it.is_about(claim, claims.len() == 1)) {
                Some(at) => findings.push(self.finding(step, claim, said.remove(at))),
                None => self.just_done.extend(has_flipped.then_some(claim.record.key)),
            }
        }
        Ok(findings)
    }
}

impl AdmittedUndone {
    fn finding(&mut self, step: &Step, claim: &Claim, admission: Admission) -> Finding {
        let Admission { evidence, keyword, wording, .. } = admission;
        let (level, what, advice) = match wording {
            Wording::Unchecked => {
                let check = checks::asked_for(&evidence.text, &keyword, claim.asked);
                let is_first = self.reported_checks.insert(check.unwrap_or_default().into());
                let level = if is_first { Level::Warning } else { Level::Note };
                let advice = "make that check pass if you can; if not, leave it for a person";
                (level, "a check that it asks for has not passed".into(), advice.into())
            }
            Wording::Undone | Wording::PutOff => {
                // An item of a list admits nothing without its heading.
                let is_listed = !evidence.text.to_lowercase().contains(&keyword.to_lowercase());
                let what = format!("part of it is {}", if is_listed { &keyword } else { "not" });
                (Level::Warning, what, claim.advice("finish that part"))
            }
        };
        let message = format!(
            "story {} is marked done, but the loop says that {what}, in {evidence}",
            claim.id
        );
        let last_work = step.after.work(claim.record).last();
        Finding::new(Kind::AdmittedUndone, level, step, message)
            .files(Some(evidence.path).filter(|it| it != MESSAGE))
            .stories([claim.id])
            .advice(advice)
            .until(ResolvedWhen::ReopenedOrWorkedOn(claim.record.key, last_work))
    }
}

impl Admission {
    /// Whether it is about what the story asked for, and the story does not allow for it.
    fn is_about(&self, claim: &Claim, is_only_claim: bool) -> bool {
        if self.story.is_some_and(|own| own != claim.record.key) {
            return false;
        }
        let sentence = self.evidence.text.to_lowercase();
        let is_cut_off = !sentence.ends_with('.') && self.context.ends_with(&self.evidence.text);
        let whole = format!("{sentence}{}", if is_cut_off { &self.rest } else { "" });
        let names_only_others =
            |text| !names(text, claim.asked) && claim.others().any(|other| names(text, other));
        let is_in_another_entry = self.story.is_none() && names_only_others(&self.headings);
        if self.wording == Wording::Unchecked {
            return checks::asked_for(&self.evidence.text, &self.keyword, claim.asked).is_some()
                && !is_in_another_entry
                && !names_only_others(&self.evidence.text);
        }
        self.fits(claim, &sentence, is_only_claim)
            && !is_in_another_entry
            && !is_handed_on(claim, &whole, &self.keyword.to_lowercase())
            && !self.is_allowed_by(claim.asked)
    }

    fn fits(&self, claim: &Claim, sentence: &str, is_only_claim: bool) -> bool {
        let story = claim.asked;
        let (title, topic) = (Topic::of_title(story), Topic::of(story));
        match self.story {
            _ if self.wording == Wording::PutOff => {
                let mut open = claim.others().filter(|it| it.is_unfinished());
                (self.story.is_some() || Topic::is_criterion_of(story, sentence))
                    && claim.rare_words_in(sentence) > 0
                    && !open.any(|other| Topic::of_title(other).is_covered_by(sentence))
            }
            Some(_) => true,
            None if names(sentence, story) => true,
            None if claim.fits_another_better(sentence) => false,
            None => {
                let is_its_entry = is_only_claim && self.is_headed_by(story);
                let wanted = if title.is_covered_by(&self.context) { 1 } else { 2 };
                (is_its_entry
                    && (topic.len() <= FEW_WORDS
                        || claim.owns_word_in(sentence)
                        || admissions::cites_criteria(sentence)))
                    || ((topic.overlap(sentence) >= wanted || title.overlap(sentence) > 0)
                        && claim.rare_words_in(sentence) > 0)
            }
        }
    }

    /// Whether it is in a commit message, or in a log entry that names the story.
    fn is_headed_by(&self, story: &Story) -> bool {
        self.evidence.path == MESSAGE
            || names(&self.opening, story)
            || Topic::of_title(story).is_covered_by(&self.opening)
    }

    fn is_allowed_by(&self, story: &Story) -> bool {
        let asks_only_for_thought = text::words(&story.title)
            .next()
            .is_some_and(|verb| text::is_among(verb, "consider evaluate investigate explore"));
        let says_the_same = |criterion: &String| {
            admissions::admission(criterion)
                .is_some_and(|it| it.eq_ignore_ascii_case(&self.keyword))
        };
        // A story about placeholders or blocked users is bound to use the word.
        asks_only_for_thought
            || story.criteria.iter().any(says_the_same)
            || Topic::of(story).overlap(&self.keyword) > 0
    }
}

/// Whether the sentence hands work on from one story to another. A story cannot hand on one of its
/// own criteria.
fn is_handed_on(claim: &Claim, sentence: &str, keyword: &str) -> bool {
    let story = claim.asked;
    let says = |list| text::says(sentence, list);
    let is_handed_away = claim.others().any(|other| names(sentence, other))
        || claims::names_a_phase(sentence)
        || (says("story stories task") && says("future later next separate another follow"));
    let is_handed_here = ["in", "to", "by", "for"]
        .iter()
        .any(|it| sentence.contains(&format!(" {it} {}", story.id.to_lowercase())));
    // What is handed on comes before the keyword, as in "progress bar deferred to a later story".
    let subject = sentence.split(keyword).next().and_then(|it| it.rsplit(':').next());
    let subject = subject.unwrap_or_default();
    let has_subject = |text: &String| Topic::of_text(text).has_all_of(subject);
    let is_own = Topic::is_criterion_of(story, sentence)
        || (Topic::of_text(subject).len() > 1
            && story.criteria.iter().any(has_subject)
            && !claim.others().any(|other| Topic::of(other).has_all_of(subject)));
    (is_handed_away && !is_own) || (story.has_id && is_handed_here)
}
