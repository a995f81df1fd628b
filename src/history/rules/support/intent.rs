//! Reads a commit's subject and stories to tell whether a removal was intended.

use crate::history::state::Step;
use crate::parse::plan::Story;
use crate::util::text::{is_among, words};

const REMOVAL_WORDS: &str = "remove removes removed removing removal delete deletes deleted \
    deleting drop dropped retire deprecate obsolete replace replaces replaced migrate rewrite \
    consolidate prune cleanup";

const LEFTOVER_WORDS: &str =
    "unused dead duplicate duplicated obsolete legacy superseded redundant deprecated old";

/// Whether the subject says that the commit removes unused or obsolete code.
pub fn clears_leftovers(step: &Step) -> bool {
    let says = |list| words(step.commit.subject()).any(|word| is_among(word, list));
    says(REMOVAL_WORDS) && says(LEFTOVER_WORDS)
}

/// The stories that the commit worked on or marked done.
fn stories<'a>(step: &'a Step) -> impl Iterator<Item = &'a Story> {
    let flipped = step
        .plans
        .iter()
        .flat_map(|change| change.flips().filter_map(|index| Some(change.earlier(index)?.1.key)));
    // Use the text from before the commit, so that a commit cannot give itself permission.
    let known = step.worked_on.iter().copied().chain(flipped);
    known.filter_map(|key| Some(step.before.story(key)?.0))
}

/// Whether one of the commit's stories asks for a removal, in a text that `is_about` accepts.
pub fn asks_for_removal(step: &Step, is_about: impl Fn(&str) -> bool) -> bool {
    let asks = |text: &String| {
        words(text).any(|word| is_among(word, REMOVAL_WORDS)) && is_about(text.as_str())
    };
    stories(step).any(|story| {
        [&story.title, &story.description].into_iter().chain(&story.criteria).any(asks)
    })
}
