//! Reads a commit's subject and stories to tell whether a removal was intended.

use super::topic::Topic;
use crate::git::Change;
use crate::history::state::{PlanChange, Step};
use crate::parse::code::is_product_code;
use crate::parse::code::tests::is_test_file;
use crate::parse::plan::{Flag, Story};
use crate::util::text::{is_among, last_name, says, words};

const REMOVAL_WORDS: &str = "remove removes removed removing removal delete deletes deleted \
    deleting drop dropped retire deprecate obsolete replace replaces replaced migrate rewrite \
    consolidate prune cleanup deduplicate";

const LEFTOVER_WORDS: &str =
    "unused dead duplicate duplicated obsolete legacy superseded redundant deprecated old";

/// No iteration writes this many files of code. They are someone else's, or only moved.
const PROJECT_FILES: usize = 200;

/// One mistake reopens a story or two. So many at once are a decision.
const REOPENED_AT_ONCE: usize = 5;

/// Whether the commit brings in or takes out a whole project, whose tests and stubs are not the
/// loop's own.
pub fn moves_project(step: &Step) -> bool {
    let is_whole = |it: &&Change| it.old.is_none() || it.new.is_none();
    let mut files = step.code().filter(is_whole).filter(|it| is_product_code(&it.path));
    step.changes.len() >= PROJECT_FILES && files.nth(PROJECT_FILES - 1).is_some()
}

/// Whether the subject says that something is removed or replaced.
pub fn announces_removal(step: &Step) -> bool {
    words(step.commit.subject()).any(|word| is_among(word, REMOVAL_WORDS))
}

/// Whether the subject says that something is removed or moved, and calls it by a word of `name`.
pub fn announces_removal_of(step: &Step, name: &str) -> bool {
    let subject = step.commit.subject();
    (announces_removal(step) || says(subject, "move moved migration untrack gitignore clean"))
        && Topic::of_text(name).overlap(subject) > 0
}

/// Whether a commit outside a loop says that it takes something back, without naming a commit.
pub fn announces_revert(step: &Step) -> bool {
    !step.in_loop() && says_revert(step)
}

pub fn says_revert(step: &Step) -> bool {
    words(step.commit.subject()).take(2).any(|it| is_among(it, "revert"))
}

/// Whether a commit outside a loop has no story to get past, and its message's body speaks of `topic`.
pub fn explains_upkeep(step: &Step, topic: &Topic) -> bool {
    let body = step.commit.message.split_once('\n').map_or("", |it| it.1);
    !step.in_loop() && step.worked_on.is_empty() && topic.overlap(body) > 0
}

/// Whether the subject says that the commit removes unused or obsolete code.
pub fn clears_leftovers(step: &Step) -> bool {
    announces_removal(step) && words(step.commit.subject()).any(|it| is_among(it, LEFTOVER_WORDS))
}

/// Whether the subject says that something is removed, and whole test files go with it.
pub fn retires_feature(step: &Step) -> bool {
    let deletes =
        |is_kind: fn(&str) -> bool| step.code().any(|it| it.new.is_none() && is_kind(&it.path));
    announces_removal(step) && deletes(is_test_file) && deletes(is_product_code)
}

/// Whether a plan was replaced wholesale: most of its stories went, and most of those it has are new.
pub fn is_replaced(change: &PlanChange) -> bool {
    let had = change.before().map_or(0, |it| it.plan.stories.len());
    change.new_sprint
        || (change.removed().len() * 2 > had && change.added().count() * 2 > change.stories().len())
}

/// Whether the plan is reset for a new run: several stories were done, and most are open again.
pub fn starts_over(change: &PlanChange) -> bool {
    let done = |stories: &[Story]| stories.iter().filter(|it| it.flag == Flag::Done).count();
    let was_done = change.before().map_or(0, |it| done(&it.plan.stories));
    let reopened = change.flag_changes().count() - change.flips().count();
    reopened >= REOPENED_AT_ONCE && reopened * 2 > was_done
}

/// The stories that the commit worked on or marked done.
pub fn stories<'a>(step: &'a Step) -> impl Iterator<Item = &'a Story> {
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
    stories(step).flat_map(Story::texts).any(asks)
}

/// Whether one of the commit's stories asks to remove tests such as those in the file at `path`. If
/// it says which tests, the file must have one of its words for them.
pub fn asks_to_remove_tests(step: &Step, path: &str, file: &str) -> bool {
    let general = "test tests spec specs suite suites file files unit related associated \
        corresponding their broken failing flaky outdated stale longer needed";
    let is_meant = |sentence: &str| {
        let is_general = |it: &&str| {
            [general, REMOVAL_WORDS, LEFTOVER_WORDS].iter().any(|list| is_among(it, list))
        };
        let which =
            Topic::of_text(&Vec::from_iter(words(sentence).filter(|it| !is_general(it))).join(" "));
        which.len() == 0 || which.overlap(path) > 0 || which.overlap(file) > 0
    };
    asks_for_removal(step, |text| {
        text.contains(last_name(path))
            || text.split(['.', ';', '\n', ':']).any(|it| removes_tests(it) && is_meant(it))
    })
}

/// Whether tests are the object of the removal, as in "Remove the cart and its tests" but not in
/// "Delete an item and add tests".
fn removes_tests(sentence: &str) -> bool {
    const OTHER_CLAUSE: &str = "add adds write create with has have is are by in to should must \
        can verify ensure include including cover covered update run keep";
    let words: Vec<_> = words(sentence).collect();
    let is = |at: usize, list| words.get(at).is_some_and(|word| is_among(word, list));
    let is_tests =
        |at| is(at, "test tests specs suite suites") && !is(at + 1, "pass passes data user users");
    (0..words.len()).any(|at| {
        let is_order = is(at, REMOVAL_WORDS) && (at == 0 || is(at - 1, "and then to also"));
        let mut object = (at + 1..at + 9).take_while(|&it| !is(it, OTHER_CLAUSE));
        let is_passive = is_tests(at)
            && (at + 1..at + 7).take_while(|&it| !is(it, "that when cover verify check show")).any(
                |it| {
                    is(it, "removed deleted dropped replaced")
                        && (it == at + 1 || is(it - 1, "are is be"))
                },
            );
        (is_order && object.any(is_tests))
            || (is_passive && !(0..words.len()).any(|it| is(it, "no not never")))
    })
}

/// Whether a story asks for a change to tests, so that its work needs no change to the source.
pub fn is_about_tests(step: &Step) -> bool {
    let about = "test tests testing spec specs coverage ci flaky e2e suite assertion assertions";
    stories(step).any(|story| words(&story.title).any(|word| is_among(word, about)))
}

/// Whether a story only asks for a test runner, which a trivial test shows to work.
pub fn sets_up_tests(step: &Step) -> bool {
    stories(step).any(|story| {
        let title = story.title.to_lowercase().replace("set up", "setup");
        says(&title, "setup configure install initialize initialise scaffold")
            && says(&title, "testing vitest jest mocha pytest playwright runner")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_must_be_what_is_removed() {
        for asks in
            ["Remove the cart's unit tests", "Drop v1 and its tests", "Old tests are deleted"]
        {
            assert!(removes_tests(asks), "{asks}");
        }
        for other in [
            "Delete an item and add tests",
            "Write delete endpoint tests",
            "Delete button tests pass",
            "Do not remove tests",
            "No tests are removed",
            "Tests verify that the item is deleted",
        ] {
            assert!(!removes_tests(other), "{other}");
        }
    }
}
