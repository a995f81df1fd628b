//! Whether a log's text records that a story was finished.

use std::ops::Range;

use super::entry::{TITLE_LIMIT, label};
use super::layout::Heading;
use crate::parse::plan;
use crate::parse::plan::Story;
use crate::util::text::{is_among, words};
use crate::util::{lines, text};

const FINISHED: &str = "done complete completed completes finished implemented passes passed passing verified shipped closed fixed";

const UNFINISHED: &str = "next todo remaining upcoming pending blocked blocker blockers reopened reverted \
    wip partial partially incomplete not failed failing starting will depends needs until once after before";

/// What may stand before a story's name in the line that opens its entry, besides dates and other ids.
const LEAD: &str = "story stories task tasks feature features item user id us iteration session feat fix and x \
    am pm utc mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec";

/// The level of a line such as `Next steps:`, which is below that of any heading.
const LABEL: usize = 7;

/// Whether `text` records the story's completion: by its id, or by its title if it has none.
pub fn has_entry(text: &str, story: &Story) -> bool {
    let label = label(story).to_ascii_lowercase();
    let title = text::line(&story.title, TITLE_LIMIT).to_ascii_lowercase();
    let title = title.trim_end_matches(['…', '.']);
    let id = story.id.to_ascii_lowercase();
    // The level of the heading, or of the label, under which lines speak of unfinished work.
    let mut aside: Option<usize> = None;
    for (_, line) in lines::split(&text.to_ascii_lowercase()) {
        let heading = Heading::of(line);
        if let Some(heading) = heading {
            if is_own_heading(&heading, line, &label) {
                return true;
            }
            aside.take_if(|level| heading.level() <= *level || heading.date().is_some());
        } else if lines::is_rule(line) || (aside == Some(LABEL) && line.trim().is_empty()) {
            aside = None;
        }
        let span = match story.has_id {
            true => plan::mentions(line, &id),
            false => find_title(line, title),
        };
        if aside.is_none() && span.is_some_and(|span| records(line, span, title, heading.is_some()))
        {
            return true;
        }
        let opens_section = heading.is_some() || line.trim_end_matches(['*', ' ']).ends_with(':');
        if opens_section && sets_aside(line) {
            aside.get_or_insert(heading.map_or(LABEL, |heading| heading.level()));
        }
    }
    false
}

/// The heading that [`super::Entry::done`] writes, whatever words its title holds.
fn is_own_heading(heading: &Heading, line: &str, label: &str) -> bool {
    let Some((date, rest)) = line.split_once(" - ") else {
        return false;
    };
    let is_frame = |rest: &str| rest.trim_matches([' ', '=', '-']).is_empty();
    heading.date().is_some()
        && !date.contains(char::is_alphabetic)
        && rest.strip_prefix(label).is_some_and(is_frame)
}

fn sets_aside(line: &str) -> bool {
    let first = words(line).find(|word| !word.contains(char::is_numeric));
    first.is_some_and(|word| {
        is_among(word, UNFINISHED) || is_among(word, "note codebase signs learnings future")
    })
}

/// Where `line` holds the title, other than as the start of a longer one.
fn find_title(line: &str, title: &str) -> Option<Range<usize>> {
    let start = line.find(title).filter(|_| !title.is_empty())?;
    let after = line[start + title.len()..].trim_start();
    let runs_on = after.starts_with(char::is_alphanumeric)
        && !words(after).all(|word| is_among(word, FINISHED) || word == "is");
    (!runs_on).then_some(start..start + title.len())
}

fn records(line: &str, name: Range<usize>, title: &str, is_heading: bool) -> bool {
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
            || is_among(word, LEAD)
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
