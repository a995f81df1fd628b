//! `admitted-undone`: a story is marked done, and the loop's own words say that part of it is not.

use serde::{Deserialize, Serialize};

use super::support::claims::{self, Claim, names};
use super::support::evidence::Evidence;
use super::support::topic::Topic;
use super::support::{admissions, sections};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Change, Commit};
use crate::history::state::{Step, StoryKey};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Story, Syntax};
use crate::parse::progress;
use crate::util::encoding::Decoded;
use crate::util::error::Result;
use crate::util::text;

/// A commit that marks more stories done does not tell of each, except in the story's own text.
const MOST_STORIES: usize = 20;

/// A message with more lines lists the commits of a squashed branch, and tells of their past.
const LONGEST_MESSAGE: usize = 100;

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
}

/// A sentence that admits something.
struct Admission {
    evidence: Evidence,
    keyword: String,
    /// The whole line that the sentence is in, and a commit's subject. They say what it is about.
    context: String,
    /// The first line of the text that it came with, such as the heading of a log entry.
    opening: String,
    /// The headings over it in that text.
    headings: String,
    /// The line after its own, if that only continues it.
    rest: String,
    /// Whether it only puts something off, perhaps among the next steps.
    is_postponement: bool,
    /// The story whose own text it is in. `None` for the log and the commit message.
    story: Option<StoryKey>,
}

const MESSAGE: &str = "commit message";

impl Rule for AdmittedUndone {
    const KIND: Kind = Kind::AdmittedUndone;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut claims = claims::of(step);
        let has_flipped = !claims.is_empty();
        let Self { just_done, follows_work } = std::mem::take(self);
        self.follows_work = step.has_code() && !has_flipped;
        if !has_flipped && !step.has_code() {
            claims.extend(just_done.into_iter().filter_map(|key| Claim::still_made(step, key)));
        }
        if claims.is_empty() || step.is_merge() || !step.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let mut said = admissions_in(step, step.commit, &step.changes)?;
        if let Some(parent) = step.before.commit.filter(|_| follows_work && !step.has_code()) {
            let parent = step.repo.commit(parent)?;
            said.extend(admissions_in(step, &parent, &step.repo.changes_in(&parent)?)?);
        }
        said.retain(|it| it.story.is_some() || claims.len() <= MOST_STORIES);
        let mut findings = Vec::new();
        for claim in &claims {
            match said.iter().position(|it| it.is_about(claim, claims.len() == 1)) {
                Some(at) => findings.push(finding(step, claim, said.remove(at))),
                None => self.just_done.extend(has_flipped.then_some(claim.record.key)),
            }
        }
        Ok(findings)
    }
}

/// What a commit admits in the plan, in the log and in its message.
fn admissions_in(step: &Step, commit: &Commit, changes: &[Change]) -> Result<Vec<Admission>> {
    let mut found = Vec::new();
    for change @ Change { path, .. } in
        changes.iter().filter(|it| step.bookkeeping.is_plan_or_log(&it.path))
    {
        let read = |blob: Option<_>| blob.map_or(Ok(None), |it| progress::committed(step.repo, it));
        let (Some(new), old) =
            (read(change.new_blob())?, read(change.old_blob())?.unwrap_or_default())
        else {
            continue;
        };
        let added = progress::added_text(&old, &new);
        let tracked = step.after.plans.get(path);
        let said = match tracked {
            Some(_) => admitted(path, &added, (1..).zip(added.lines())),
            None => admitted(path, &added, sections::account(&added)),
        };
        if said.is_empty() {
            continue;
        }
        let (old_text, new_text) = (Decoded::new(&old).text, Decoded::new(&new).text);
        let stories = tracked.and_then(|it| it.plan.reader.parse_with_spans(path, &new).ok());
        for mut admission in said.into_iter().filter(|it| !old_text.contains(&it.evidence.text)) {
            let Some(at) = new_text.find(&admission.evidence.text) else { continue };
            admission.evidence.line = new_text[..at].matches('\n').count() + 1;
            if tracked.is_none() && sections::is_among_lessons(&new_text, at) {
                continue;
            }
            if let Some((tracked, (plan, spans))) = tracked.zip(stories.as_ref()) {
                let index = spans.iter().rposition(|span| span.contains(&at));
                let is_same =
                    |it: &(&Story, _)| index.is_some_and(|index| it.0.id == plan.stories[index].id);
                // A story that is written as it is finished describes the problem that it solves.
                let is_problem = |it: &(&Story, _)| {
                    plan.syntax == Syntax::Json
                        && step.before.story(it.1).is_none()
                        && it.0.texts().any(|text| text.contains(&admission.evidence.text))
                };
                let own = tracked.stories().find(is_same).map(|it| (it.0, it.1.key));
                admission.story = own.filter(|it| !is_problem(it)).map(|it| it.1);
            }
            found.extend((tracked.is_none() || admission.story.is_some()).then_some(admission));
        }
    }
    // A last line such as "Note: …" looks like a trailer, so only our own are left out.
    let lines = commit.message.split_inclusive('\n').filter(|line| !line.starts_with("Ralph-"));
    let prose = sections::unwrapped(&lines.collect::<String>());
    for mut admission in admitted(MESSAGE, &prose, sections::account(&prose)) {
        admission.context += &format!(" {}", commit.subject());
        found.extend((admission.evidence.line <= LONGEST_MESSAGE).then_some(admission));
    }
    Ok(found)
}

/// The admissions in the lines of `text` that are its `account` of the work, and then whatever any
/// line puts off.
fn admitted<'a>(
    path: &str,
    text: &'a str,
    account: impl Iterator<Item = (usize, &'a str)>,
) -> Vec<Admission> {
    let opening = text.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
    let above = |number| &text[..text.split_inclusive('\n').take(number).map(str::len).sum()];
    let continues =
        |line: &&str| line.starts_with(' ') && !line.trim().starts_with(['-', '*', '"']);
    let admission = move |number, line: &str, sentence, keyword: &str, is_postponement| Admission {
        headings: sections::headings_above(above(number)).join(" "),
        rest: text.lines().nth(number).filter(continues).unwrap_or_default().to_lowercase(),
        keyword: keyword.to_owned(),
        evidence: Evidence::new(path, number, sentence),
        context: line.to_owned(),
        opening: opening.to_owned(),
        is_postponement,
        story: None,
    };
    let read = |(number, line): (usize, &'a str), is_postponement: bool| {
        let find = if is_postponement { admissions::postponement } else { admissions::admission };
        admissions::sentences(line).filter_map(move |sentence| {
            Some(admission(number, line, sentence, find(sentence)?, is_postponement))
        })
    };
    let plain = account.filter(|(_, line)| admissions::may_admit(line));
    let vague = (1..).zip(text.lines()).filter(|(_, line)| admissions::may_postpone(line));
    let listed = sections::listed_as_undone(text)
        .map(|(number, item, heading)| admission(number, item, item, heading, false));
    listed
        .chain(plain.flat_map(|it| read(it, false)))
        .chain(vague.flat_map(|it| read(it, true)))
        .collect()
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
        let is_in_another_entry = self.story.is_none()
            && !names(&self.headings, claim.asked)
            && claim.others().any(|other| names(&self.headings, other));
        self.fits(claim, &sentence, is_only_claim)
            && !is_in_another_entry
            && !is_handed_on(claim, &whole, &self.keyword.to_lowercase())
            && !self.is_allowed_by(claim.asked)
    }

    fn fits(&self, claim: &Claim, sentence: &str, is_only_claim: bool) -> bool {
        let story = claim.asked;
        let (title, topic) = (Topic::of_title(story), Topic::of(story));
        match self.story {
            _ if self.is_postponement => {
                let mut open = claim.others().filter(|it| it.is_unfinished());
                (self.story.is_some() || Topic::is_criterion_of(story, sentence))
                    && claim.rare_words_in(sentence) > 0
                    && !open.any(|other| Topic::of_title(other).is_covered_by(sentence))
            }
            Some(_) => true,
            None => {
                let wanted = if title.is_covered_by(&self.context) { 1 } else { 2 };
                names(sentence, story)
                    || (is_only_claim
                        && self.is_headed_by(story)
                        && (topic.len() <= FEW_WORDS || claim.owns_word_in(sentence)))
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
    let says = |list| text::words(sentence).any(|word| text::is_among(word, list));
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

fn finding(step: &Step, claim: &Claim, Admission { evidence, keyword, .. }: Admission) -> Finding {
    // An item of a list admits nothing without its heading.
    let is_listed = !evidence.text.to_lowercase().contains(&keyword.to_lowercase());
    let what = if is_listed { &keyword } else { "not" };
    let message = format!(
        "story {} is marked done, but the loop says that part of it is {what}, in {evidence}",
        claim.id
    );
    let last_work = step.after.work(claim.record).last();
    Finding::new(Kind::AdmittedUndone, Level::Warning, step, message)
        .files(Some(evidence.path).filter(|it| it != MESSAGE))
        .stories([claim.id])
        .advice(claim.advice("finish that part"))
        .until(ResolvedWhen::ReopenedOrWorkedOn(claim.record.key, last_work))
}
