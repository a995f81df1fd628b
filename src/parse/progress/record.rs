//! Decides whether a log's free-form text records that a story was finished.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::entry::{TITLE_LIMIT, label};
use super::layout::Heading;
use crate::parse::plan;
use crate::parse::plan::Story;
use crate::util::text::{is_among, words};
use crate::util::{lines, text};

const FINISHED: &str = "done complete completed completes finished implemented \
    passes passed passing verified shipped closed fixed";

const UNFINISHED: &str = "next todo remaining upcoming pending blocked blocker blockers \
    reopened reverted wip partial partially incomplete not failed failing starting will depends \
    needs until once after before";

/// The words that may precede a story's name in the first line of its entry, besides dates and
/// other ids.
const LEADING_WORDS: &str = "story stories task tasks feature features item user id us \
    iteration session feat fix and x am pm utc mon tue wed thu fri sat sun \
    jan feb mar apr may jun jul aug sep oct nov dec";

/// What may close a heading.
const DECORATION: [char; 3] = [' ', '=', '-'];

/// The heading level given to a label such as `Next steps:`. It is deeper than any real heading.
const LABEL_LEVEL: usize = 7;

/// A log's text, ready to be asked about many stories.
pub struct Entries {
    /// In lower case.
    text: String,
    /// What follows the date in each heading like those that [`super::Entry::done`] writes.
    done_headings: FxHashSet<String>,
}

impl Entries {
    pub fn new(text: &str) -> Self {
        let text = text.to_ascii_lowercase();
        let labels =
            lines::split(&text).filter_map(|(_, line)| done_label(&Heading::of(line)?, line));
        Self { done_headings: labels.map(str::to_owned).collect(), text }
    }

    /// Whether the story is recorded as finished. A story without an id is found by its title.
    pub fn has(&self, story: &Story) -> bool {
        self.done_headings.contains(label(story).to_ascii_lowercase().trim_end_matches(DECORATION))
            || has_free_form_entry(&self.text, story)
    }
}

pub fn has_entry(text: &str, story: &Story) -> bool {
    Entries::new(text).has(story)
}

fn has_free_form_entry(text: &str, story: &Story) -> bool {
    let title = text::line(&story.title, TITLE_LIMIT).to_ascii_lowercase();
    let title = title.trim_end_matches(['…', '.']);
    let id = story.id.to_ascii_lowercase();
    // A number may be named by a range that it is in.
    if id.parse::<u64>().is_err() && !text.contains(&id) && story.has_id {
        return false;
    }
    // Set inside a section that does not record finished work, such as "Next steps". The value is
    // the level of the heading or label that opened the section.
    let mut skipped_level: Option<usize> = None;
    for (_, line) in lines::split(text) {
        let heading = Heading::of(line);
        if let Some(heading) = heading {
            skipped_level.take_if(|level| heading.level() <= *level || heading.date().is_some());
        } else if lines::is_rule(line)
            || (skipped_level == Some(LABEL_LEVEL) && line.trim().is_empty())
        {
            skipped_level = None;
        }
        let span = match story.has_id {
            true => plan::mentions(line, &id),
            false => find_title(line, title),
        };
        if skipped_level.is_none()
            && span.is_some_and(|span| says_finished(line, span, title, heading.is_some()))
        {
            return true;
        }
        let opens_section = heading.is_some() || line.trim_end_matches(['*', ' ']).ends_with(':');
        if opens_section && opens_skipped_section(line) {
            skipped_level.get_or_insert(heading.map_or(LABEL_LEVEL, |heading| heading.level()));
        }
    }
    false
}

/// Whether this is the heading that [`super::Entry::done`] writes. Such a heading counts even if
/// the story's title contains a word like "blocked".
pub(super) fn is_done_heading(heading: &Heading, line: &str, label: &str) -> bool {
    done_label(heading, line) == Some(label.trim_end_matches(DECORATION))
}

fn done_label<'a>(heading: &Heading, line: &'a str) -> Option<&'a str> {
    let (date, rest) = line.split_once(" - ")?;
    let is_dated = heading.date().is_some() && !date.contains(char::is_alphabetic);
    is_dated.then(|| rest.trim_end_matches(DECORATION))
}

/// Whether a heading or label opens a section of plans, notes or lessons.
fn opens_skipped_section(line: &str) -> bool {
    let first = words(line).find(|word| !word.contains(char::is_numeric));
    first.is_some_and(|word| {
        is_among(word, UNFINISHED) || is_among(word, "note codebase signs learnings future")
    })
}

/// Finds the title in `line`, unless it is only the start of a longer title.
fn find_title(line: &str, title: &str) -> Option<Range<usize>> {
    let start = line.find(title).filter(|_| !title.is_empty())?;
    let after = line[start + title.len()..].trim_start();
    let runs_on = after.starts_with(char::is_alphanumeric)
        && !words(after).all(|word| is_among(word, FINISHED) || word == "is");
    (!runs_on).then_some(start..start + title.len())
}

/// Whether `line` says that the story named at the span `name` is finished.
fn says_finished(line: &str, name: Range<usize>, title: &str, is_heading: bool) -> bool {
    // The title's own words, as in "Show the next page", say nothing about progress.
    let untitled =
        |part: &str| if title.is_empty() { part.to_owned() } else { part.replacen(title, "", 1) };
    let (before, after) = (untitled(&line[..name.start]), untitled(&line[name.end..]));
    let clause = after.split(['.', ';', ',']).next().unwrap_or_default();
    let says = |part: &str, known| words(part).any(|word| is_among(word, known));
    if says(&before, UNFINISHED)
        || says(clause, UNFINISHED)
        || clause.contains("in progress")
        || before.contains("[ ]")
    {
        return false;
    }
    let leads = words(&before).all(|word| {
        word.contains(char::is_numeric)
            || (is_heading && !word.is_ascii())
            || is_among(word, LEADING_WORDS)
            || is_among(word, FINISHED)
    });
    let is_finished = says(&before, FINISHED)
        || says(clause, FINISHED)
        || line.contains(['✅', '✓'])
        || before.contains("[x]");
    let is_set_off = after.trim_start_matches(['*', ']', ' ']).starts_with([':', '-', '–', '—']);
    let is_labelled = before.trim_end_matches(['*', ' ']).ends_with(':');
    let is_bracketed = before.ends_with(['(', '[']) && !before.contains(" - ");
    match leads {
        true => is_heading || is_finished || is_set_off || is_labelled,
        false => {
            (is_heading && (is_bracketed || before.trim_end().ends_with(['-', '–', '—', ':', '|'])))
                || words(&before).next_back().is_some_and(|word| is_among(word, FINISHED))
        }
    }
}
