//! Finds the sentences that say that some of the work was not done.

pub mod checks;
mod phrases;
pub mod said;
mod sections;

use self::phrases::matched;
use crate::parse::code::tokens;
use crate::util::text::{is_among, says, words};

/// These put something off, which may or may not have been asked for.
const POSTPONEMENTS: &[&str] = &[
    "future work|enhancement|enhancements|improvement|improvements|iteration|implementation",
    "coming soon",
    "known limitation|limitations",
    "for later $",
    "for a later",
    "in the|a next|later iteration|session",
];

/// A sentence with one of these is about the past, or about something other than this story.
const NOT_AN_ADMISSION: &str = "previously formerly originally already replace replaced replaces replacing \
    fixed resolved unblocked preexisting pre unrelated optional \
    intentionally expected if when whether unless \
    verify verifies ensure gracefully scope verified separate per deliberately reviewer default \
    transient reserved earlier lazy lazily";

/// What follows one of these is the product's behaviour.
const BEHAVIOUR: &str = "returns throws raises shows displays";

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
    says(line, signs)
}

/// The word that makes the sentence an admission, such as `deferred`.
pub fn admission(sentence: &str) -> Option<&str> {
    // Quoted text is the product's, as in: shows "not implemented".
    let mut prose = sentence.split('`').step_by(2).flat_map(|it| it.split('"').step_by(2));
    let clauses = prose
        .clone()
        .flat_map(|it| it.split(['(', ')', ',', ';', ':', '—']).flat_map(|it| it.split(" - ")));
    let found = clauses.filter(|it| may_admit(it)).find_map(phrases::admission_in);
    let found = found.or_else(|| prose.clone().find_map(aside)).or_else(|| label(sentence));
    let found = found.filter(|it| !is_about_something_else(sentence, it));
    // A status needs no more, whatever its reason or the task that it follows may say.
    let status = || prose.find_map(status).filter(|_| !checks::is_by_hand(sentence));
    found.or_else(status).filter(|_| !is_over(sentence))
}

/// In brackets one word is enough, as in "Show the date (placeholder)".
fn aside(prose: &str) -> Option<&str> {
    let mut asides = in_brackets(prose).filter_map(|it| it.split(" - ").next());
    asides.find(|it| is_among(it, "placeholder stub stubbed"))
}

/// A status with its reason, as in "(blocked: no keys)" or "(deferred - needs a table)".
fn status(prose: &str) -> Option<&str> {
    let mut parts =
        in_brackets(prose).filter_map(|it| it.split_once(": ").or(it.split_once(" - ")));
    let is_status = |(word, why): &(&str, &str)| {
        is_among(word, "blocked skipped deferred") && words(why).count() > 1
    };
    Some(parts.find(is_status)?.0)
}

fn in_brackets(prose: &str) -> impl Iterator<Item = &str> {
    prose.split('(').skip(1).filter_map(|it| it.split(')').next())
}

/// So it is as a label in capitals, as in "BLOCKED: no keys" or "Pay by card - SKIPPED".
fn label(sentence: &str) -> Option<&'static str> {
    let has = |labels: &[&str]| labels.iter().any(|it| sentence.contains(it));
    let is_blocked = has(&["BLOCKED: ", "[BLOCKED]"]) && words(sentence).count() > 2;
    is_blocked
        .then_some("blocked")
        .or(has(&[" - SKIPPED", ": SKIPPED", "(SKIPPED"]).then_some("skipped"))
}

/// Whether the sentence tells of what has since been mended, or lists nothing.
fn is_over(sentence: &str) -> bool {
    let is_mended =
        (sentence.contains(" was ") || sentence.contains(" were ")) && sentence.contains(" now ");
    let is_removed = words(sentence).take(2).any(|it| is_among(it, "remove removed removes"));
    let first = words(sentence).find(|it| !is_among(it, "note notes"));
    let first_listed = sentence.split_once(':').and_then(|(_, list)| words(list).next());
    is_mended
        || is_removed
        || first.is_some_and(|it| is_among(it, "was were"))
        || first_listed.is_some_and(|it| is_among(it, "none nothing"))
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

fn is_about_something_else(sentence: &str, keyword: &str) -> bool {
    // Quoted text is the product's, as in: the 'Previously seen' label.
    let unquoted = tokens::without_strings(sentence);
    let mut before = words(sentence).take_while(|word| !word.eq_ignore_ascii_case(keyword));
    before.any(|word| is_among(word, BEHAVIOUR))
        || says(&unquoted, NOT_AN_ADMISSION)
        || unquoted.contains("instead of")
        || checks::is_by_hand(&unquoted)
}

/// Whether the sentence speaks of what the story asked for, as in "mentioned in the AC".
pub fn cites_criteria(sentence: &str) -> bool {
    says(sentence, "ac acs criterion criteria")
}

/// A quick test that most lines fail.
pub fn may_postpone(line: &str) -> bool {
    says(line, "future soon later next known remaining") || line.contains('❌') || may_admit(line)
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
            "The badge is not implemented yet - tested the redirect instead",
            "Add `cell`, which returns the text (deferred - needs tables)",
        ] {
            assert!(admission(sentence).is_some(), "{sentence}");
        }
        for sentence in [
            "Uses deferred loading for images",
            "Replaced the placeholder implementation",
            "Blocked users cannot post",
            "Sends the mail instead of the placeholder implementation",
            "No tests skipped",
            "Nothing deferred, no blockers",
            "Deferred loading of the library until the first export",
            "The download is blocked until the user picks a date",
            "Blocked: none",
            "Deferred: nothing, all criteria met",
            "Was blocked on the keys",
            "Resizing is deferred to a background worker",
            "Skipped rows are counted",
            "Marked as complete since all criteria pass",
            "All tests pass (skipped: 0)",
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
