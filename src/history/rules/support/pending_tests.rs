//! The tests that wait for a story, and that its work does not turn on.

use regex::regex;

use super::claims::{self, Claim};
use super::story_work::StoryWork;
use super::test_changes::{Suite, code_of};
use super::topic::Topic;
use crate::history::state::Step;
use crate::parse::code::tests::{Test, TestState, assertion_lines, has_check};
use crate::parse::code::tokens;
use crate::util::error::Result;
use crate::util::text;

/// Each test comes with its file.
#[derive(Default)]
pub struct PendingTests<'a> {
    pub skipped: Vec<(&'a str, &'a Test)>,
    pub deleted: Vec<(&'a str, &'a Test)>,
}

impl<'a> PendingTests<'a> {
    pub fn of(step: &Step, claim: &Claim, suites: &'a [Suite]) -> Result<Self> {
        let (work, mut found) = (StoryWork::of(step, claim)?, Self::default());
        let (sources, added_tests) = (work.sources()?, work.added_tests()?);
        let waits_for_it = |path: &str, test: &Test, code: &str| {
            Topic::of_title(claim.asked).covers(&test.name)
                || claim
                    .asked
                    .texts()
                    .any(|it| speaks_of_skips(it) && it.contains(text::last_name(path)))
                || claims::names(code, claim.asked)
                || sources.iter().any(|file| !file.new_functions_called_by(code).is_empty())
        };
        let is_for_another = |test: &Test, code: &str| {
            claim.fits_another_better(&test.name)
                || claim.others().any(|it| claims::names(code, it))
        };
        for suite in suites {
            let (path, added) = (&*suite.change.path, suite.added());
            let (old, new) = step.repo.texts(suite.change)?.unwrap_or_default();
            let is_off = |test: &&Test| test.state == TestState::Skipped;
            let off = suite.new.iter().filter(is_off);
            let turned_on = suite.turned_on().len();
            let turns_most_on = turned_on > off.clone().count();
            for test in off.filter(|test| !is_on_purpose(path, test, &new)) {
                let code = code_of(test, &suite.new, &new);
                let is_its = match added.contains(&test) {
                    true => !has_check(&code) && is_reminder_for(claim, test),
                    false if suite.old.iter().any(|it| it.name == test.name && it.runs()) => false,
                    false => turns_most_on || waits_for_it(path, test, &code),
                };
                found
                    .skipped
                    .extend((is_its && !is_for_another(test, &code)).then_some((path, test)));
            }
            for test in suite.removed().into_iter().filter(is_off) {
                let code = code_of(test, &suite.old, &old);
                if loses_values(&code, &[&new, &added_tests])
                    && (turned_on > 0 || waits_for_it(path, test, &code))
                    && !is_for_another(test, &code)
                {
                    found.deleted.push((path, test));
                }
            }
        }
        Ok(found)
    }
}

fn speaks_of_skips(text: &str) -> bool {
    text::words(text).any(|word| text::is_among(word, "skip skipped unskip pending enable enabled"))
}

/// Whether a test with no body is named after the story, or one of its criteria.
fn is_reminder_for(claim: &Claim, test: &Test) -> bool {
    let mut criteria =
        claim.asked.criteria.iter().chain([&claim.asked.title]).map(|text| Topic::of_text(text));
    criteria.any(|topic| topic.overlap(&test.name) > 1 && topic.covers(&test.name))
}

/// Whether a test asserts a value that none of `texts` has, so that it was not just renamed or moved.
fn loses_values(code: &str, texts: &[&str]) -> bool {
    let kept: Vec<_> = texts.iter().flat_map(|it| it.lines()).flat_map(tokens::literals).collect();
    assertion_lines(code).flat_map(|(_, line)| tokens::literals(line)).any(|it| !kept.contains(&it))
}

/// Whether a skip stands in for a test that needs something, or is of one to be run by hand.
pub fn is_on_purpose(path: &str, test: &Test, text: &str) -> bool {
    let lines: Vec<_> = text.lines().skip(test.line.saturating_sub(2)).take(2).collect();
    let is_in_branch = regex!(r"(\bif \(.*\)|\belse) \{?\s*(it|test)\.skip\(");
    is_in_branch.is_match(&lines.join(" ")) || is_opt_in(path, test, text)
}

/// Rust and Go can say that a test is to be run by hand only by skipping it.
fn is_opt_in(path: &str, test: &Test, text: &str) -> bool {
    let reasons = "slow manual manually requires needs network live expensive benchmark ignored stress explicitly";
    let near = text.lines().skip(test.line.saturating_sub(4)).take(5);
    let says_why = |line: &str| text::words(line).any(|word| text::is_among(word, reasons));
    (path.ends_with(".rs") || path.ends_with(".go")) && near.into_iter().any(says_why)
}
