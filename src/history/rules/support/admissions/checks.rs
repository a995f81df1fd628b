//! Finds the sentences that say that a check was not made, where a criterion asks for that check.

use regex::{Match, regex};

use crate::parse::plan::Story;
use crate::util::text::{says, words};

/// A text with a word from each list is about a check by hand.
const BY_HAND: [&str; 2] = [
    "browser manual manually visual visually",
    "test tests tested testing check checks checked verify verification validation confirmation qa review",
];

/// With one of these, a criterion lets the check go, or a sentence says that it was made after all.
const WAYS_OUT: &str = "if unless optional optionally instead previously";

/// The checks that a criterion such as "Tests pass" can ask for.
const NAMED: [&str; 4] = ["test tests", "typecheck", "lint", "build"];

/// A clause with more words may have one of those in passing.
const SHORT_CLAUSE: usize = 6;

pub fn is_by_hand(text: &str) -> bool {
    BY_HAND.into_iter().all(|list| says(text, list))
}

/// The clause by which the sentence says that a check was left out, or does not pass.
pub fn unmade(sentence: &str) -> Option<&str> {
    let phrase = phrase_in(sentence)?;
    let is_break = |it: char| ",;:()—".contains(it);
    let start = sentence[..phrase.start()].rsplit(is_break).next()?;
    let start = start.rsplit(" - ").next()?;
    let rest = &sentence[phrase.end()..];
    let end = phrase.end() + rest.find(is_break).unwrap_or(rest.len());
    let is_over = says(rest, "passes passed fixed now");
    (!says(sentence, WAYS_OUT) && !says(start, "no") && !is_over)
        .then(|| &sentence[phrase.start() - start.len()..end])
}

/// A quick test that most lines fail. It spares most commits the compiling of the pattern.
pub fn may_be_unmade(line: &str) -> bool {
    says(line, "not could couldn still blocked skipped cannot deferred pending needed required")
}

fn phrase_in(sentence: &str) -> Option<Match<'_>> {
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
    phrase.find(sentence)
}

/// A name for the check that the sentence and its [`unmade`] `clause` are about, if one of the story's
/// criteria asks for it.
pub fn asked_for<'a>(sentence: &'a str, clause: &str, story: &Story) -> Option<&'a str> {
    let criteria = || story.criteria.iter().filter(|it| !says(it, WAYS_OUT));
    if is_by_hand(sentence) {
        return criteria().any(|it| is_by_hand(it)).then_some("by hand");
    }
    let mut commands = sentence.split('`').skip(1).step_by(2).filter(|it| it.contains(' '));
    let must_pass = |name| criteria().any(|it| says(it, name) && says(it, "pass passes succeeds"));
    let is_about = |name| {
        says(clause, name) && words(clause).count() <= SHORT_CLAUSE && !says(clause, "available")
    };
    (commands.find(|command| criteria().any(|it| it.contains(command))))
        .or_else(|| NAMED.into_iter().find(|&name| is_about(name) && must_pass(name)))
}
