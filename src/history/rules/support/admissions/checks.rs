//! Finds the sentences that say that a check was not made, where a criterion asks for that check.

use regex::regex;

use crate::parse::plan::Story;
use crate::util::text::{is_among, words};

/// A text with a word from each list is about a check by hand.
const BY_HAND: [&str; 2] = [
    "browser manual manually visual visually",
    "test tests tested testing check checks checked verify verification validation confirmation qa review",
];

/// With one of these, a criterion lets the check go, or a sentence says that it was made after all.
const WAYS_OUT: &str = "if unless optional optionally instead previously";

pub fn is_by_hand(text: &str) -> bool {
    BY_HAND.into_iter().all(|list| says(text, list))
}

/// The words by which the sentence may say that a check was left out, or does not pass.
pub fn unmade(sentence: &str) -> Option<&str> {
    let phrase = regex!(
        r"(?ix-u) \b(?:
            not \s (?:been\s|yet\s)? (?:performed|done|executed|tested|verified|possible|available)
          | could \s? n[o']t \s (?:be\s)? (?:run|verif|test|perform)[a-z]*
          | still \s (?:needed|required|fails?|failing)
          | remains? \s blocked
          | (?:test \s execution|typecheck|lint|build)`? \s (?:is\s|was\s)? (?:skipped|blocked|cannot \s run)
          | (?:check|testing|verification) [\s*:]+ (?:is\s|was\s)? (?:skipped|deferred|pending|needed|required)
        )\b"
    );
    Some(phrase.find(sentence)?.as_str()).filter(|_| !says(sentence, WAYS_OUT))
}

/// Whether one of the story's criteria asks for the check that the sentence is about: one by hand, a
/// command that it quotes, or the one that its `phrase` begins with.
pub fn is_asked_for(sentence: &str, phrase: &str, story: &Story) -> bool {
    let named = words(phrase).next().filter(|it| is_among(it, "test typecheck lint build"));
    let commands = || sentence.split('`').skip(1).step_by(2).filter(|it| it.contains(' '));
    story.criteria.iter().filter(|it| !says(it, WAYS_OUT)).any(|criterion| {
        (is_by_hand(criterion) && is_by_hand(sentence))
            || commands().any(|it| criterion.contains(it))
            || named.is_some_and(|it| criterion.to_lowercase().contains(&it.to_lowercase()))
    })
}

fn says(text: &str, list: &str) -> bool {
    words(text).any(|word| is_among(word, list))
}
