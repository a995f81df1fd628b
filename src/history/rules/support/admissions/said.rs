//! What a commit admits in the plan, in the log and in its message.

use super::checks;
use crate::git::{Change, Commit};
use crate::history::rules::support::evidence::Evidence;
use crate::history::rules::support::sections;
use crate::history::state::{Step, StoryKey, TrackedPlan};
use crate::parse::plan::Syntax;
use crate::parse::progress;
use crate::util::encoding::Decoded;
use crate::util::error::Result;

/// A message with more lines lists the commits of a squashed branch, and tells of their past.
const LONGEST_MESSAGE: usize = 100;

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
#[derive(Clone)]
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

pub fn admissions_in(step: &Step, commit: &Commit, changes: &[Change]) -> Result<Vec<Admission>> {
    let mut found = Vec::new();
    for change in changes.iter().filter(|it| step.bookkeeping.is_plan_or_log(&it.path)) {
        let read = |blob: Option<_>| blob.map_or(Ok(None), |it| progress::committed(step.repo, it));
        let Some(new) = read(change.new_blob())? else { continue };
        let (path, old) = (&change.path, read(change.old_blob())?.unwrap_or_default());
        let (added, tracked) = (progress::added_text(&old, &new), step.after.plans.get(path));
        let mut said = match tracked {
            Some(_) => admitted(path, &added, (1..).zip(added.lines())),
            None => admitted(path, &added, sections::account(&added)),
        };
        if said.is_empty() {
            continue;
        }
        // A line is also added when it only gets a tick. A loop may well repeat its words, though.
        let (old, text) = (Decoded::new(&old).text, Decoded::new(&new).text);
        said.retain(|it| it.places_in(&text).count() > it.places_in(&old).count());
        match tracked {
            Some(tracked) => found.extend(in_plan(step, tracked, &new, &said)),
            None => found.extend(said.iter().filter_map(|it| {
                let at = it.places_in(&text).last()?;
                (!sections::is_among_lessons(&text, at)).then(|| it.at(&text, at))
            })),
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

/// The admissions that are in a story's own text, each with that story.
fn in_plan(step: &Step, tracked: &TrackedPlan, file: &[u8], said: &[Admission]) -> Vec<Admission> {
    let Ok((plan, spans)) = tracked.plan.reader.parse_with_spans(&tracked.path, file) else {
        return Vec::new();
    };
    let text = Decoded::new(file).text;
    let places = said.iter().flat_map(|it| it.places_in(&text).map(move |at| (it, at)));
    let in_story = |(admission, at): (&Admission, usize)| {
        let id = &plan.stories[spans.iter().rposition(|span| span.contains(&at))?].id;
        let (story, record) = tracked.stories().find(|it| it.0.id == *id)?;
        // A story that is written as it is finished describes the problem that it solves.
        let is_problem = plan.syntax == Syntax::Json
            && step.before.story(record.key).is_none()
            && story.texts().any(|text| text.contains(&admission.evidence.text));
        (!is_problem).then(|| Admission { story: Some(record.key), ..admission.at(&text, at) })
    };
    places.filter_map(in_story).collect()
}

impl Admission {
    fn places_in(&self, file: &str) -> impl Iterator<Item = usize> {
        file.match_indices(&self.evidence.text).map(|it| it.0)
    }

    /// The same, with the number of the line that has the byte `at`.
    fn at(&self, file: &str, at: usize) -> Self {
        let line = file[..at].matches('\n').count() + 1;
        Self { evidence: Evidence { line, ..self.evidence.clone() }, ..self.clone() }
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
    let unchecked = (1..).zip(text.lines()).filter(|(_, line)| checks::unmade(line).is_some());
    listed
        .chain(plain.flat_map(|it| read(it, Wording::Undone)))
        .chain(vague.flat_map(|it| read(it, Wording::PutOff)))
        .chain(unchecked.flat_map(|it| read(it, Wording::Unchecked)))
        .collect()
}
