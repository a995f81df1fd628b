//! Finds the sentences that say that some of the work was not done.

use crate::parse::code::tokens;
use crate::util::text::{is_among, words};

/// Each phrase is a list of words, and `|` separates the choices for one word. `^` and `$` are the
/// ends of a clause.
#[rustfmt::skip]
const PHRASES: &[&str] = &[
    "not|isn|aren|wasn|weren implemented|wired|integrated|hooked|functional|finished",
    "not yet implemented|wired|integrated|connected|hooked|functional|working|done|built|added|supported",
    "not fully|actually implemented|wired|integrated|working|functional",
    "not|doesn work|working yet",
    "remains|left|still unimplemented|stubbed|unfinished|unsupported",
    "not enforced|handled|supported|done|sent|saved|stored|persisted|called|applied|checked|validated yet",
    "did not get to",
    "didn get to",
    "did not implement|finish|wire",
    "didn implement|finish|wire",
    "^|i|we left out the",
    "left for later",
    "left for a later|future|follow",
    "deferred|postponed|deferring to|until|for|as|due|because|since|pending|$",
    "skipped|skipping|omitted|disabled|stubbed|hardcoded|mocked|simulated|placeholder for now",
    "skipped|skipping due|because",
    "^|i|we skipped|postponed|omitted|descoped the",
    "punted on",
    "marking|marked as done|complete|passing although|despite|though|anyway|since",
    "was|were skipped $",
    "is|are still todo",
    "tests|test|run|migration|deployment skipped",
    "placeholder|stub|stubbed implementation|only",
    "is|are|currently stubbed",
    "is|are|currently no ops",
    "currently|still a no op",
    "is|are|as|just|only a stub|placeholder|todo",
    "partially implemented|complete|completed|done",
    "partial implementation",
    "yet|remains|remain to be implemented|built|wired|added|done",
    "still need|needs doing|implementing",
    "needs|need to be implemented|wired|built",
    "still needs|need to be done|added|written|finished",
    "uses|using|with placeholder|hardcoded|dummy|simulated data|values|response|responses",
    "could|can not implement|finish|complete|fix|get",
    "couldn|cannot implement|finish|complete|fix|get",
    "unable to implement|finish|complete|fix|get",
    "still failing|broken|missing",
    "still fails $|on|with|because|due|in|for|to",
    "not met|satisfied",
    "only partly|partially",
    "treated as satisfied|met|passed|passing",
    "was|were not run|executed",
    "testing|tests|test blocked by",
    "blocked on",
    "is|remains|still blocked until",
    "remains|still blocked by",
    "be implemented|added|wired|done later|separately",
    "be implemented|added|wired|done in a future|later|follow",
];

/// A clause that begins with one of these is an admission if it gives a reason or a time.
const PUT_OFF: [&str; 2] = [
    "skipped skipping deferred postponed omitted",
    "because due since until later future follow now",
];

/// Work that is deferred to one of these is done by the product, later on.
const RUNS_LATER: &str = "background worker queue runtime loading user users";

/// Work that waits until one of these waits for more work.
const STILL_TO_COME: &str = "story stories us task phase next later available ready exist exists \
    implemented built lands landed done complete provided configured";

/// These put something off, which may or may not have been asked for.
const POSTPONEMENTS: &[&str] = &[
    "future work|enhancement|enhancements|improvement|improvements|iteration|implementation",
    "coming soon",
    "known limitation|limitations",
    "for later $",
    "for a later",
];

/// A sentence with one of these is about the past, or about something other than this story.
const NOT_AN_ADMISSION: &str = "previously formerly originally already replace replaced replaces replacing \
    fixed resolved unblocked instead preexisting pre unrelated optional \
    intentionally expected if when whether unless \
    verify verifies ensure gracefully scope verified separate per deliberately reviewer default \
    transient reserved earlier lazy lazily";

/// What follows one of these is the product's behaviour.
const BEHAVIOUR: &str = "returns throws raises shows displays";

/// A sentence with a word from each list is about a check by hand, which no loop can make.
const BY_HAND: [&str; 2] = [
    "browser manual manually visual visually",
    "test tests tested testing check checks checked verification validation confirmation qa review",
];

/// The sentences of a line, which may be a line of JSON.
pub fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let pieces = ["\\n", "\", \"", "\",\"", "\": \"", "\":\"", ". ", "; "];
    let mut sentences = vec![line];
    for separator in pieces {
        sentences = sentences.into_iter().flat_map(|it| it.split(separator)).collect();
    }
    sentences.into_iter().map(|it| it.trim().trim_matches(['"', ',', '-', '*', ' ']))
}

/// A quick test that most lines fail.
pub fn may_admit(line: &str) -> bool {
    let signs = "not t cannot unable partly treated deferred deferring postponed skipped skipping now placeholder \
        stub stubbed todo partial partially still blocked be remains remain left hardcoded dummy simulated omitted \
        marking marked punted descoped";
    words(line).any(|word| is_among(word, signs))
}

/// The word that makes the sentence an admission, such as `deferred`.
pub fn admission(sentence: &str) -> Option<&str> {
    // Quoted text is the product's, as in: shows "not implemented".
    let prose = sentence.split('`').step_by(2).flat_map(|it| it.split('"').step_by(2));
    // In brackets one word is enough, as in "Show the date (placeholder)".
    let asides = prose.clone().flat_map(|it| it.split('(').skip(1));
    let aside = asides.filter_map(|it| it.split(')').next()?.split(" - ").next()).find_map(|it| {
        match it.split_once(": ") {
            Some((label, _)) => is_among(label, "blocked skipped").then_some(label),
            None => is_among(it, "placeholder stub stubbed").then_some(it),
        }
    });
    let clauses = prose
        .flat_map(|it| it.split(['(', ')', ',', ';', ':', '—']).flat_map(|it| it.split(" - ")));
    let found = clauses.filter(|it| may_admit(it)).find_map(|clause| {
        // `open/done/deferred` is a list of values, or a path.
        let pieces = clause.split(' ').filter(|it| it.matches('/').count() < 2);
        let words: Vec<_> = ["^"]
            .into_iter()
            .chain(pieces.flat_map(words))
            .filter(|it| *it != "t")
            .chain(["$"])
            .collect();
        let puts_off =
            is_among(words[1], PUT_OFF[0]) && words.iter().any(|it| is_among(it, PUT_OFF[1]));
        (0..words.len()).find_map(|start| {
            let length = PHRASES.iter().find_map(|phrase| matched(phrase, &words[start..]));
            let length = length.or((start == 1 && puts_off).then_some(1))?;
            let follows =
                |count, list| words[..start].iter().rev().take(count).any(|it| is_among(it, list));
            // As in "a policy that is not wired up", "what was still missing" and "a not-implemented error".
            let is_description = follows(2, "that which who any")
                || (follows(1, "was were") && is_among(words[start], "still"))
                || words.get(start + length).is_some_and(|it| is_among(it, "error errors"));
            let is_description = is_description
                || (is_among(words[start], "deferred") && follows(5, "loading"))
                || (words[start..].iter().take(2).any(|it| is_among(it, "deferred blocked"))
                    && !words[start..].iter().take(3).any(|it| is_among(it, "on by"))
                    && words[start..].iter().take(5).any(|it| is_among(it, RUNS_LATER)));
            // "Filtering is deferred until typing pauses" is the product at work.
            let is_waiting = words[start..].iter().take(3).any(|it| is_among(it, "until"))
                && (follows(1, "is are") || is_among(words[start], "is"))
                && !words.iter().any(|it| is_among(it, STILL_TO_COME));
            let is_test_double = words[start..].iter().take(2).any(|it| is_among(it, "stubbed"))
                && words[start..].iter().take(6).any(|it| is_among(it, "test tests"));
            let is_denied = is_test_double
                || is_waiting
                || follows(3, "no 0 zero none nothing never not")
                || is_description;
            words[start..start + length]
                .iter()
                .max_by_key(|it| it.len())
                .copied()
                .filter(|_| !is_denied)
        })
    });
    // So it is as a label in capitals, as in "BLOCKED: no keys" or "Pay by card - SKIPPED".
    let label = || {
        let is_blocked = ["BLOCKED: ", "[BLOCKED]"].iter().any(|it| sentence.contains(it))
            && words(sentence).count() > 2;
        let is_skipped =
            [" - SKIPPED", ": SKIPPED", "(SKIPPED"].iter().any(|it| sentence.contains(it));
        is_blocked.then_some("blocked").or(is_skipped.then_some("skipped"))
    };
    let found = found.or(aside).or_else(label)?;
    let is_mended =
        (sentence.contains(" was ") || sentence.contains(" were ")) && sentence.contains(" now ");
    let is_mended =
        is_mended || words(sentence).take(2).any(|it| is_among(it, "remove removed removes"));
    let is_past = words(sentence)
        .find(|it| !is_among(it, "note notes"))
        .is_some_and(|it| is_among(it, "was were"));
    let is_empty = sentence
        .split_once(':')
        .is_some_and(|(_, list)| words(list).next().is_some_and(|it| is_among(it, "none nothing")));
    (!is_mended && !is_past && !is_empty && !is_about_something_else(sentence, found))
        .then_some(found)
}

/// The word that puts something off, such as `future`. Unlike an [`admission`] it proves little,
/// unless what is put off is plainly something that the story asked for. Among lessons and next steps,
/// an admission proves no more than that.
pub fn postponement(sentence: &str) -> Option<&str> {
    let words: Vec<_> = words(sentence).chain(["$"]).collect();
    if sentence.starts_with('❌') {
        return Some("❌");
    }
    let is_labelled = sentence
        .split_once(':')
        .is_some_and(|it| is_among(it.0.trim_end_matches('*'), "todo remaining"));
    let starts_phrase = |&at: &usize| {
        let is_idea = at > 0 && is_among(words[at - 1], "possible potential");
        is_labelled
            || (!is_idea && POSTPONEMENTS.iter().any(|it| matched(it, &words[at..]).is_some()))
    };
    let Some(at) = (0..words.len()).find(starts_phrase) else { return admission(sentence) };
    (!is_about_something_else(sentence, words[at])).then_some(words[at])
}

pub(super) fn is_about_something_else(sentence: &str, keyword: &str) -> bool {
    // Quoted text is the product's, as in: the 'Previously seen' label.
    let unquoted = tokens::without_strings(sentence);
    let says = |list: &str| words(&unquoted).any(|word| is_among(word, list));
    let mut before = words(sentence).take_while(|word| !word.eq_ignore_ascii_case(keyword));
    before.any(|word| is_among(word, BEHAVIOUR))
        || says(NOT_AN_ADMISSION)
        || BY_HAND.into_iter().all(says)
}

/// A quick test that most lines fail.
pub fn may_postpone(line: &str) -> bool {
    words(line).any(|word| is_among(word, "future soon later known remaining"))
        || line.contains('❌')
        || may_admit(line)
}

/// How many of `words` the phrase covers, if they begin with it.
fn matched(phrase: &str, words: &[&str]) -> Option<usize> {
    let mut length = 0;
    for choices in phrase.split(' ') {
        let word = words.get(length)?;
        choices.split('|').find(|it| it.eq_ignore_ascii_case(word))?;
        length += 1;
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_alone_is_no_admission() {
        for sentence in [
            "Export isn't implemented yet",
            "Autocomplete (component created, integration deferred)",
            "Email delivery (placeholder implementation)",
            "Could not get the upload to work",
            "Refunds are blocked on the payment keys",
            "5 tests skipped",
            "Search is not implemented, so the list shows everything",
            "Visual display in the agenda deferred to a later sprint",
            "I skipped the stock check",
            "Punted on the stock check",
            "The mail is not sent yet",
            "Marking as passing since the rest works",
            "Counts by country (blocked: needs a licence)",
            "The export is deferred until the keys are available",
            "Items can be removed - SKIPPED, no API yet",
            "BLOCKED: no keys for the database",
            "Removing items is still TODO",
            "Didn't get to the remove button",
            "Migration run skipped - no database",
            "Date of joining (placeholder - the API has none)",
            "Deferred the upload to a follow-up",
            "Skipped resizing because the library does not build",
            "Did not implement the size check",
            "Image build: SKIPPED (no daemon)",
            "The export still needs to be done",
            "Omitted the export due to time",
            "Marking as done although the download fails",
            "Orders can be exported [BLOCKED]",
            "Two of the criteria are NOT met",
            "The quota is only partly enforced",
            "The migration was not run, so the criterion is treated as satisfied",
            "'Previously seen' label not implemented",
        ] {
            assert!(admission(sentence).is_some(), "{sentence}");
        }
        for sentence in [
            "Uses deferred loading for images",
            "Replaced the placeholder implementation",
            "Blocked users cannot post",
            "No tests skipped",
            "Nothing deferred, no blockers",
            "Deferred loading of the library until the first export",
            "The download is blocked until the user picks a date",
            "Blocked: none",
            "Deferred: nothing, all criteria met",
            "Was blocked on the keys",
            "Resizing is deferred to a background worker",
            "Skipped rows are counted",
            "Filtering is deferred until typing pauses",
            "Note: was blocked on the lock",
            "The transport is stubbed in the unit tests",
            "Shows a notice for formats that are not implemented yet",
            "Returns 501 as it is not implemented",
            "Empty cells are no duplicates (skipped)",
            "Loading of images is deferred until they are seen",
            "A status (active/completed/deferred)",
            "It cannot claim a policy that is not wired up",
            "Adds the test that was still missing",
            "Streaming not-implemented error test",
            "Input props (placeholder, label)",
            "These were blocked on a package and now compile",
            "The parser already had this partially implemented",
            "The input has a placeholder",
            "A replayed request still fails the token check",
            "Lists who is still missing",
            "The view does not get to decide",
            "Logs `not implemented` for an unknown command",
            "Browser check skipped because there is no display",
        ] {
            assert_eq!(admission(sentence), None, "{sentence}");
        }
    }
}
