//! What a commit admits in the plan, in the log and in its message.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{checks, sections};
use crate::git::{Change, Commit};
use crate::history::rules::support::claims::Claim;
use crate::history::rules::support::evidence::Evidence;
use crate::history::state::{Step, StoryKey, TrackedPlan};
use crate::parse::plan::Syntax;
use crate::parse::progress;
use crate::util::encoding::Decoded;
use crate::util::error::Result;
use crate::util::lines;

/// A message with more lines lists the commits of a squashed branch, and tells of their past.
const LONGEST_MESSAGE: usize = 100;

/// A text with more is no account of one iteration, and each of them costs a search of the log.
const MOST_ADMISSIONS: usize = 200;

/// What a sentence says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wording {
    /// Something was not done.
    Undone,
    /// Something is put off, perhaps among the next steps.
    PutOff,
    /// A check was not made, or does not pass.
    Unchecked,
}

/// A sentence that admits something.
pub struct Admission {
    pub evidence: Evidence,
    pub keyword: String,
    /// The whole line that the sentence is in, and a commit's subject. They say what it is about.
    pub context: String,
    /// The first line of the text that it came with, such as the heading of a log entry.
    pub opening: String,
    /// The headings over it in that text.
    pub headings: String,
    /// The line after its own, if that only continues it.
    pub rest: String,
    pub wording: Wording,
    /// The story whose own text it is in. `None` for the log and the commit message.
    pub story: Option<StoryKey>,
}

/// Stands for the path of an admission that is in no file.
pub const MESSAGE: &str = "commit message";

/// In the plan, only the text of the stories in `claims` is read.
pub fn admissions_in(
    step: &Step,
    claims: &[Claim],
    commit: &Commit,
    changes: &[Change],
) -> Result<Vec<Admission>> {
    let mut found = Vec::new();
    for change in changes.iter().filter(|it| step.bookkeeping.is_plan_or_log(&it.path)) {
        let read = |blob: Option<_>| blob.map_or(Ok(None), |it| progress::committed(step.repo, it));
        let Some(new) = read(change.new_blob())? else { continue };
        let old = read(change.old_blob())?.unwrap_or_default();
        found.extend(match step.after.plans.get(&change.path) {
            Some(tracked) => in_plan(step, claims, tracked, [&old, &new]),
            None => in_log(&change.path, [&old, &new]),
        });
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

fn in_log(path: &str, [old, new]: [&[u8]; 2]) -> Vec<Admission> {
    let (old, new) = (Decoded::new(old).text, Decoded::new(new).text);
    let added = lines::added(&old, &new);
    let said = admitted(path, &added, sections::account(&added));
    let placed = |admission: Admission| {
        let at = admission.added_at(&old, &new)?;
        (!sections::is_among_lessons(&new, at)).then(|| admission.at(&new, at))
    };
    said.into_iter().filter_map(placed).collect()
}

fn in_plan(
    step: &Step,
    claims: &[Claim],
    tracked: &TrackedPlan,
    [old, new]: [&[u8]; 2],
) -> Vec<Admission> {
    let path = &tracked.path;
    let added_to = |old: &str, new: &str| {
        let added = lines::added(old, new);
        admitted(path, &added, (1..).zip(added.lines()))
    };
    let (old_text, new_text) = (Decoded::new(old).text, Decoded::new(new).text);
    if added_to(&old_text, &new_text).is_empty() {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|file| own_spans(tracked, file));
    let keys = FxHashSet::from_iter(claims.iter().map(|it| it.record.key));
    let mut found = Vec::new();
    for (story, record) in tracked.stories().filter(|it| keys.contains(&it.1.key)) {
        let Some(span) = after.get(&story.id) else { continue };
        let earlier = step.before.story(record.key).map(|it| it.0);
        let old = earlier.and_then(|it| before.get(&it.id)).map_or("", |it| &old_text[it.clone()]);
        let new = &new_text[span.clone()];
        // A story that is written as it is finished describes the problem that it solves.
        let is_problem = |it: &Admission| {
            tracked.plan.syntax == Syntax::Json
                && earlier.is_none()
                && story.texts().any(|text| text.contains(&it.evidence.text))
        };
        found.extend(added_to(old, new).into_iter().filter(|it| !is_problem(it)).filter_map(
            |it| {
                let at = span.start + it.added_at(old, new)?;
                Some(Admission { story: Some(record.key), ..it.at(&new_text, at) })
            },
        ));
    }
    found
}

/// Where each story's own text is in a version of the plan, as far as the first of its parts.
fn own_spans(tracked: &TrackedPlan, file: &[u8]) -> FxHashMap<String, Range<usize>> {
    let (plan, spans) =
        tracked.plan.reader.parse_with_spans(&tracked.path, file).unwrap_or_default();
    let own = spans.iter().enumerate().map(|(index, span)| {
        let part = spans.get(index + 1).filter(|it| span.contains(&it.start));
        span.start..part.map_or(span.end, |it| it.start)
    });
    plan.stories.into_iter().map(|it| it.id).zip(own).collect()
}

impl Admission {
    /// Where `new` last has the sentence, unless `old` had it as often. A line also counts as added
    /// when it only gets a tick, and a loop may well repeat its words.
    fn added_at(&self, old: &str, new: &str) -> Option<usize> {
        let sentence = &*self.evidence.text;
        new.rfind(sentence)
            .filter(|_| new.matches(sentence).count() > old.matches(sentence).count())
    }

    /// The same, with the number of the line that has the byte `at`.
    fn at(mut self, file: &str, at: usize) -> Self {
        self.evidence.line = memchr::memchr_iter(b'\n', &file.as_bytes()[..at]).count() + 1;
        self
    }
}

/// The admissions in the lines of `text` that are its `account` of the work, and then whatever any
/// line puts off or leaves unchecked.
fn admitted<'a>(
    path: &str,
    text: &'a str,
    account: impl Iterator<Item = (usize, &'a str)>,
) -> Vec<Admission> {
    let opening = text.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
    let above = |number| &text[..text.split_inclusive('\n').take(number).map(str::len).sum()];
    let continues =
        |line: &&str| line.starts_with(' ') && !line.trim().starts_with(['-', '*', '"']);
    let admission = move |number, line: &str, sentence, keyword: &str, wording| Admission {
        headings: sections::headings_above(above(number)).join(" "),
        rest: text.lines().nth(number).filter(continues).unwrap_or_default().to_lowercase(),
        keyword: keyword.to_owned(),
        evidence: Evidence::new(path, number, sentence),
        context: line.to_owned(),
        opening: opening.to_owned(),
        wording,
        story: None,
    };
    let read = |(number, line): (usize, &'a str), wording| {
        let find = match wording {
            Wording::Undone => super::admission,
            Wording::PutOff => super::postponement,
            Wording::Unchecked => checks::unmade,
        };
        super::sentences(line).filter_map(move |sentence| {
            Some(admission(number, line, sentence, find(sentence)?, wording))
        })
    };
    let plain = account.filter(|(_, line)| super::may_admit(line));
    let vague = (1..).zip(text.lines()).filter(|(_, line)| super::may_postpone(line));
    let listed = sections::listed_as_undone(text)
        .map(|(number, item, heading)| admission(number, item, item, heading, Wording::Undone));
    let unchecked = (1..).zip(text.lines()).filter(|(_, line)| checks::may_be_unmade(line));
    listed
        .chain(plain.flat_map(|it| read(it, Wording::Undone)))
        .chain(vague.flat_map(|it| read(it, Wording::PutOff)))
        .chain(unchecked.flat_map(|it| read(it, Wording::Unchecked)))
        .take(MOST_ADMISSIONS)
        .collect()
}
