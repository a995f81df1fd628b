//! The phrases that admit something, and the words around them that take that back.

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
    "marking|marked as done|complete|passing although|despite|though|anyway",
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

/// A phrase in its clause.
struct Match<'a> {
    before: &'a [&'a str],
    /// The phrase and all that follows it.
    rest: &'a [&'a str],
    length: usize,
}

/// The longest word of the first phrase by which the clause admits something.
pub fn admission_in(clause: &str) -> Option<&str> {
    // `open/done/deferred` is a list of values, or a path.
    let pieces = clause.split(' ').filter(|it| it.matches('/').count() < 2);
    let own = pieces.flat_map(words).filter(|it| *it != "t");
    let words: Vec<_> = ["^"].into_iter().chain(own).chain(["$"]).collect();
    let puts_off = is_among(words[1], PUT_OFF[0]) && has(&words, PUT_OFF[1]);
    (0..words.len()).find_map(|start| {
        let (before, rest) = words.split_at(start);
        let length = PHRASES.iter().find_map(|phrase| matched(phrase, rest));
        let found =
            Match { before, rest, length: length.or((start == 1 && puts_off).then_some(1))? };
        let is_admission = !(found.is_denied()
            || found.is_description()
            || found.is_behaviour()
            || found.is_test_double());
        rest[..found.length].iter().copied().max_by_key(|it| it.len()).filter(|_| is_admission)
    })
}

impl Match<'_> {
    fn is_denied(&self) -> bool {
        self.follows(3, "no 0 zero none nothing never not")
    }

    /// As in "a policy that is not wired up", "what was still missing" and "a not-implemented error".
    fn is_description(&self) -> bool {
        self.follows(2, "that which who any")
            || (self.follows(1, "was were") && self.has_within(1, "still"))
            || self.rest.get(self.length).is_some_and(|it| is_among(it, "error errors"))
    }

    /// As in "deferred to a background worker" and "filtering is deferred until typing pauses".
    fn is_behaviour(&self) -> bool {
        let runs_later = self.has_within(2, "deferred blocked")
            && !self.has_within(3, "on by")
            && self.has_within(5, RUNS_LATER);
        let waits = self.has_within(3, "until")
            && (self.follows(1, "is are") || self.has_within(1, "is"))
            && !has(self.before, STILL_TO_COME)
            && !has(self.rest, STILL_TO_COME);
        runs_later || waits || (self.has_within(1, "deferred") && self.follows(5, "loading"))
    }

    /// As in "the transport is stubbed in the tests".
    fn is_test_double(&self) -> bool {
        self.has_within(2, "stubbed") && self.has_within(6, "test tests")
    }

    /// Whether one of the `count` words before the phrase is in `list`.
    fn follows(&self, count: usize, list: &str) -> bool {
        self.before.iter().rev().take(count).any(|it| is_among(it, list))
    }

    /// The same for the words from the start of the phrase on.
    fn has_within(&self, count: usize, list: &str) -> bool {
        self.rest.iter().take(count).any(|it| is_among(it, list))
    }
}

fn has(words: &[&str], list: &str) -> bool {
    words.iter().any(|it| is_among(it, list))
}

/// How many of `words` the phrase covers, if they begin with it.
pub fn matched(phrase: &str, words: &[&str]) -> Option<usize> {
    let mut length = 0;
    for choices in phrase.split(' ') {
        let word = words.get(length)?;
        choices.split('|').find(|it| it.eq_ignore_ascii_case(word))?;
        length += 1;
    }
    Some(length)
}
