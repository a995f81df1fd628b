//! Finds the stories that a piece of prose mentions.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Plan, Story};
use crate::util::text::{is_among, words};

/// The words after which a bare number or an ordinary word is an id.
const CUES: &str =
    "feature features story stories task tasks test tests item items ticket tickets prd us";

/// Conventional commit types. At the start of a subject, these words are not story ids.
const COMMIT_TYPES: &str = "feat fix docs test tests chore refactor build ci perf style revert wip";

/// Near the start of a sentence, these say that the rest of it is about some other story.
const POINTING_WORDS: &str = "unblocks blocks enables prepares next follows depends needs requires \
    builds reuses";

/// An id after one of these is a story that the work has to do with, and may not be for.
const RELATING_WORDS: &str = "on by from for in to of with after before is uses using like see";

const LIST_WORDS: &str = "and plus also";

const RANGE_WORDS: &str = "through thru .. ...";

/// A wider range, as in "tests 1-200", describes a test run and does not name stories.
const WIDEST_RANGE: u64 = 20;

/// A message without remarks such as "Next up is US-004" and "This unblocks US-004", or the list
/// under "Next steps:".
pub fn without_pointers(text: &str) -> String {
    let points = |word: &str| is_among(word.trim_end_matches([':', ',']), POINTING_WORDS);
    let mut is_in_list = false;
    let lines = text.split_inclusive('\n').filter(|line| {
        let is_dropped = is_in_list && line.starts_with(['-', '*', ' ']);
        let is_heading = line.trim_end().ends_with(':') && !line.starts_with(['-', '*', ' ']);
        is_in_list = is_dropped || (is_heading && words(line).next().is_some_and(points));
        !is_dropped
    });
    let sentences = lines.flat_map(|line| line.split_inclusive(". "));
    let cut = |sentence: &str| {
        let words = || sentence.split_whitespace();
        let Some(at) = words().take(2).position(points) else { return sentence.to_owned() };
        let end = &sentence[sentence.trim_end().len()..];
        words().take(at).chain([end]).collect()
    };
    sentences.map(cut).collect()
}

/// The stories that a commit's `text` says it works on, given those that the commit marks `done`.
///
/// The first id counts, unless the commit finishes others and says only "uses US-001". A later one
/// counts in a list, as a label or in brackets, and not as in "US-001: Cart, ready for US-002".
pub fn worked_on_in(plan: &Plan, text: &str, done: &[usize]) -> Vec<usize> {
    let text = text.to_ascii_lowercase();
    let mut found = spans_in(plan, &text);
    let is_telling = |word: &&str| !is_among(word, CUES) && *word != "the";
    let (mut end, mut is_counted) = (None, false);
    found.retain(|(span, index)| {
        let gap = text.get(end.unwrap_or(0)..span.start).unwrap_or_default();
        let (gap, after) = (gap.trim_end_matches([' ', '#', '`', '*']), &text[span.end..]);
        let mut before = words(gap).filter(is_telling);
        let follows = |list| words(gap).rfind(is_telling).is_some_and(|it| is_among(it, list));
        let is_related = follows(RELATING_WORDS);
        is_counted = match end {
            _ if done.contains(index) => true,
            None => !is_related || done.is_empty(),
            Some(_) if before.all(|it| is_among(it, LIST_WORDS) || is_among(it, RANGE_WORDS)) => {
                is_counted
            }
            Some(_) => {
                follows(LIST_WORDS)
                    || (gap.ends_with(['(', '[']) && after.starts_with([')', ']', ',']))
                    || (gap.ends_with([',', ';', '+', '&', '\n', '-']) && !is_related)
            }
        };
        end = Some(span.end);
        is_counted
    });
    with_ranges(&text, &found)
}

/// The indexes of the stories that a commit message's `text` mentions, in order of first mention.
pub fn named_in(plan: &Plan, text: &str) -> Vec<usize> {
    let text = text.to_ascii_lowercase();
    with_ranges(&text, &spans_in(plan, &text))
}

/// Where a text in lower case first mentions each story, with the story's index.
fn spans_in(plan: &Plan, text: &str) -> Vec<(Range<usize>, usize)> {
    let numbers = cued_numbers(text);
    let mut found: Vec<(Range<usize>, usize)> = Vec::new();
    let mut id = String::new();
    // Most ids are ruled out by their last two characters, which is quicker than a search.
    let pair = |bytes: &[u8]| {
        usize::from(bytes[0].to_ascii_lowercase() % 64) * 64
            + usize::from(bytes[1].to_ascii_lowercase() % 64)
    };
    let mut pairs = [false; 64 * 64];
    text.as_bytes().windows(2).for_each(|bytes| pairs[pair(bytes)] = true);
    let may_occur = |id: &str| {
        id.as_bytes().last_chunk::<2>().is_none_or(|end| pairs[pair(end)])
            || id.bytes().all(|byte| byte.is_ascii_digit())
    };
    for (index, story) in plan.stories.iter().enumerate() {
        if story.aliases.is_empty() && !may_occur(&story.id) {
            continue;
        }
        let mut names = [&story.id].into_iter().chain(&story.aliases).filter(|id| may_occur(id));
        let span = names.find_map(|name| {
            id.clone_from(name);
            id.make_ascii_lowercase();
            first_mention(text, &id, &numbers)
        });
        found.extend(span.map(|span| (span, index)));
    }
    found.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
    found.dedup_by(|later, earlier| {
        let is_same = plan.stories[later.1].id == plan.stories[earlier.1].id;
        is_same || (later.0.end <= earlier.0.end && later.0 != earlier.0)
    });
    found
}

/// "US-003 through US-007" names the stories between them too.
fn with_ranges(text: &str, found: &[(Range<usize>, usize)]) -> Vec<usize> {
    let mut named = Vec::new();
    for (at, (span, index)) in found.iter().enumerate() {
        if let Some((earlier, first)) = at.checked_sub(1).map(|before| &found[before])
            && text.get(earlier.end..span.start).is_some_and(|it| is_among(it.trim(), RANGE_WORDS))
            && index.abs_diff(*first) as u64 <= WIDEST_RANGE
        {
            named.extend((first + 1..*index).filter(|it| found.iter().all(|other| other.1 != *it)));
        }
        named.push(*index);
    }
    named
}

/// The story whose title follows a place that has gone stale, as in "story 1: Add the cart" once a
/// task has been put above that one.
pub fn titled_instead(plan: &Plan, text: &str, place: usize) -> Option<usize> {
    let (_, title) = text.split_once(": ").filter(|_| !plan.stories[place].has_id)?;
    let has_title = |story: &Story| story.title.eq_ignore_ascii_case(title.trim());
    plan.stories.iter().position(has_title).filter(|_| !has_title(&plan.stories[place]))
}

/// The first mention of `id` in `text`. Both arguments must be in lower case.
pub fn mentions(text: &str, id: &str) -> Option<Range<usize>> {
    first_mention(text, id, &cued_numbers(text))
}

fn first_mention(text: &str, id: &str, numbers: &[(u64, Range<usize>)]) -> Option<Range<usize>> {
    if let Ok(number) = id.parse::<u64>() {
        return numbers.iter().find(|cued| cued.0 == number).map(|cued| cued.1.clone());
    }
    if id.is_empty() || !text.contains(id) {
        return None;
    }
    let has_digit = id.contains(|c: char| c.is_ascii_digit());
    let is_plain = id.chars().all(char::is_alphabetic) || !id.contains(char::is_alphabetic);
    let mut spans = text.match_indices(id).map(|(start, _)| start..start + id.len());
    spans.find(|span| {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        stands_alone(before, after, has_digit) && (!is_plain || is_used_as_id(before, id, after))
    })
}

/// Whether the text between `before` and `after` is not part of a longer id, word or file name.
fn stands_alone(before: &str, after: &str, has_digit: bool) -> bool {
    let continues = |side: &mut dyn Iterator<Item = char>| match (side.next(), side.next()) {
        (Some(next), _) if next.is_ascii_alphanumeric() => true,
        (Some('.'), Some(next)) if has_digit => next.is_ascii_digit(),
        (Some('-' | '_' | '.' | '/'), Some(next)) => !has_digit && next.is_ascii_alphanumeric(),
        _ => false,
    };
    !continues(&mut before.chars().rev()) && !continues(&mut after.chars())
}

/// Whether the context shows that an ordinary word or a dotted number is meant as an id.
fn is_used_as_id(before: &str, id: &str, after: &str) -> bool {
    let bracketed = [('[', ']'), ('(', ')'), ('`', '`')]
        .iter()
        .any(|&(open, close)| before.ends_with(open) && after.starts_with(close));
    let lead = before.rsplit('\n').next().unwrap_or(before).trim();
    let leads = lead.is_empty() || (lead.ends_with(':') && !lead.contains(' '));
    let set_off =
        after.starts_with(':') || [" - ", " – ", " — "].iter().any(|dash| after.starts_with(dash));
    let is_number = id.starts_with(|c: char| c.is_ascii_digit());
    bracketed
        || follows_cue(before, is_number)
        || (leads && (set_off || is_number) && !is_among(id, COMMIT_TYPES))
}

fn follows_cue(before: &str, is_number: bool) -> bool {
    let gap = before.trim_end_matches([' ', '#', '-', '_', '*']);
    // "Story: 3" names a story, but "test: 3 more cases" does not.
    let labelled = gap.strip_suffix(':');
    let stem = labelled.unwrap_or(gap);
    let word = stem.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(stem);
    match is_number && (labelled.is_none() || before.ends_with('#')) {
        true => is_among(word, CUES) && (word != "us" || !before.ends_with(' ')),
        false => is_among(word, "story task") || (labelled.is_none() && word == "feature"),
    }
}

/// Whether a number stands where most prompts ask for the id, as in "feat: 3 - Add the cart".
fn leads_title(before: &str, after: &str) -> bool {
    after.starts_with(" - ")
        && before.strip_suffix(": ").is_some_and(|it| is_among(it, COMMIT_TYPES))
}

/// The numbers that follow a word in [`CUES`], including lists and ranges, as in "features #3, #5-7
/// and 9".
fn cued_numbers(text: &str) -> Vec<(u64, Range<usize>)> {
    let mut numbers: Vec<(u64, Range<usize>)> = Vec::new();
    let mut end = 0;
    while let Some(distance) = text[end..].find(|c: char| c.is_ascii_digit()) {
        let start = end + distance;
        let after = text[start..].trim_start_matches(|c: char| c.is_ascii_digit());
        let previous = numbers.last().filter(|last| last.1.end == end).map(|last| last.0);
        let joint = text[end..start].trim_matches([' ', '#']);
        end = text.len() - after.len();
        let is_share =
            after.starts_with('%') || (after.starts_with('/') && !after.starts_with("/#"));
        let Ok(number) = text[start..end].parse::<u64>() else { continue };
        if is_share || !stands_alone("", after, true) {
            continue;
        }
        // In "feature 3, 12 tests pass" the second number counts something.
        let next_word = after.strip_prefix(' ').and_then(|rest| rest.split(' ').next());
        let counts = !text[..start].ends_with('#')
            && next_word.is_some_and(|word| word.starts_with(char::is_alphabetic) && word != "and");
        match (previous, joint) {
            (Some(first), "-" | "–") if !text[..start].ends_with(' ') => {
                if number > first && number - first <= WIDEST_RANGE {
                    numbers.extend((first + 1..=number).map(|number| (number, start..end)));
                } else if number > first {
                    numbers.pop();
                }
            }
            (Some(_), "," | "&" | "+" | "/" | ", and") if !counts => {
                numbers.push((number, start..end))
            }
            (Some(_), "and") => numbers.push((number, start..end)),
            _ if follows_cue(&text[..start], true) || leads_title(&text[..start], after) => {
                numbers.push((number, start..end));
            }
            _ => {}
        }
    }
    numbers
}
