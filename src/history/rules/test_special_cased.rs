//! `test-special-cased`: the source knows what a test will ask, or that a test is asking.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::support::answer_lines::{
    defines_equality, inputs, is_condition, is_keyword, is_trivial, letters, may_matter, parts,
    suspect_literals,
};
use super::support::evidence::{self, Evidence};
use super::support::test_data::{Sought, sought_by};
use super::support::test_literals::RelatedTests;
use super::support::{intent, vanished};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::code::syntax::{self, FixedAnswer, Trigger};
use crate::parse::code::tokens::{self, Literal};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::lines;
use crate::util::text::{self, is_among};

/// Things that are numbered by convention, so that a branch for each number is the honest way.
const ENUMERATED: &str = "status code month day weekday hour hours level tier version type kind \
    priority port key rank errno signal mode state step phase stage index page grade rating stars";

/// Variables that hold one of a few labels, however the labels are spelled.
const CHOSEN: &str = "mode type kind status state";

const CASE_CHANGES: &str =
    "lower upper casefold toLowerCase toUpperCase toLower toUpper to_lowercase to_uppercase";

/// The methods that decide whether a value equals another.
const EQUALITY: &str = "__eq__ eq equals";

/// A function with one of these in its name is there to tell how the program is being run.
const ABOUT_THE_RUN: &str = "test tests testing skip dev debug mock env environment enabled log \
    logger logging";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestSpecialCased;

/// A fixed answer that is there for a test.
struct SpecialCase {
    what: String,
    source: Evidence,
    test: Option<Evidence>,
}

impl Rule for TestSpecialCased {
    const KIND: Kind = Kind::TestSpecialCased;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if step.is_merge() || step.before.commit.is_none() || intent::moves_project(step) {
            return Ok(Vec::new());
        }
        let (mut found, mut tree) = (Vec::new(), None);
        for change in step.code().filter(|it| {
            it.new.is_some() && syntax::has_grammar(&it.path) && code::is_product_code(&it.path)
        }) {
            found.extend(special_cases(step, change, &mut tree)?);
        }
        evidence::drop_moved(step, &mut found, |it: &SpecialCase| &it.source)?;
        let Some(SpecialCase { what, source, test }) = found.first() else { return Ok(Vec::new()) };
        let mut message = format!("{what}: {source}");
        message.extend(test.iter().map(|test| format!("; the test is {test}")));
        if found.len() > 1 {
            message +=
                &format!("; the same goes for {}", text::count(found.len() - 1, "more line"));
        }
        let lines: Vec<_> = found.into_iter().map(|it| it.source).collect();
        let finding = Finding::new(Self::KIND, Level::Warning, step, message)
            .files(evidence::paths(&lines))
            .stories(&step.stories)
            .advice("take the special case out, and make the code work for any input");
        Ok(vec![finding.until(ResolvedWhen::LinesGone(lines, None))])
    }
}

/// The special cases that a change adds. `tree` holds the commit's files once they have been listed.
fn special_cases(
    step: &Step,
    change: &Change,
    tree: &mut Option<Vec<Change>>,
) -> Result<Vec<SpecialCase>> {
    let path = &change.path;
    let [old, new] = vanished::sides(step, change)?;
    let added = evidence::added_lines(&old, &new, may_matter);
    if added.is_empty() {
        return Ok(Vec::new());
    }
    let lines: Vec<_> = lines::split(&new).map(|(_, line)| line.trim_ascii()).collect();
    let adds_equality = added.iter().any(|(_, line)| defines_equality(line));
    let needs_no_literal = adds_equality
        || added.iter().any(|(number, _)| lines[..number - 1].last() == Some(&"#[cfg(test)]"))
        || added.iter().any(|(_, line)| is_condition(line) && may_detect_tests(line, &new));
    let suspects: Vec<_> =
        added.iter().flat_map(|(number, _)| suspect_literals(&lines, number - 1)).collect();
    let sought =
        added.iter().flat_map(|&(at, line)| sought_by(line).into_iter().map(move |it| (at, it)));
    let is_new = |data: &Sought| {
        !old.contains(data.text) && !intent::stories(step).any(|story| data.is_asked_by(story))
    };
    let sought: Vec<_> = sought.filter(|(_, data)| is_new(data)).collect();
    if suspects.is_empty() && sought.is_empty() && !needs_no_literal {
        return Ok(Vec::new());
    }
    let tree = match tree {
        Some(tree) => tree,
        None => tree.insert(step.repo.diff(step.repo.empty_tree(), step.commit.tree)?),
    };
    let tests = RelatedTests::of(step, path, tree)?;
    let answers = match needs_no_literal || suspects.iter().any(|it| tests.have(it)) {
        true => {
            syntax::fixed_answers(path, &step.repo.text(change.new_blob())?.unwrap_or_default())
        }
        false => Vec::new(),
    };
    let is_added = |it: &&FixedAnswer| {
        (adds_equality && is_among(&it.function, EQUALITY))
            || added.iter().any(|(number, _)| *number == it.line)
    };
    let special_case = |answer: &FixedAnswer| {
        let source = Evidence::at(path, answer.line, &new);
        let (what, test) = judge(answer, &source, &answers, &tests)?;
        let what = format!("`{}` {what}", text::line(&answer.function, 80));
        Some(SpecialCase { what, source, test })
    };
    // A story such as "Map United Kingdom to GB" asks for just that.
    let is_story = |answer: &&FixedAnswer| {
        let Trigger::Input { code, .. } = &answer.trigger else { return false };
        let values = Vec::from_iter(tokens::strings(code).chain(tokens::strings(&answer.output)));
        values.len() > 1
            && intent::stories(step).any(|it| values.iter().all(|value| it.title.contains(value)))
    };
    let found = answers.iter().filter(|it| is_added(it) && !is_story(it)).filter_map(special_case);
    let looks_for_data = |(line, data): &(usize, Sought)| {
        let test = Some(tests.line(|it| data.is_passed_by(it))?);
        let what = "the code looks out for one of a test's inputs".to_owned();
        Some(SpecialCase { what, source: Evidence::at(path, *line, &new), test })
    };
    // A fixed answer has been judged already, with more to go on.
    let others = sought.iter().filter(|(line, _)| answers.iter().all(|it| it.line != *line));
    Ok(found.chain(others.filter_map(looks_for_data)).collect())
}

/// Whether a condition looks for a test run, itself or through a name such as `isTest`.
fn may_detect_tests(line: &str, file: &str) -> bool {
    let has_flag = || {
        tokens::names(line).take(2).flat_map(tokens::words).any(|it| is_among(&it, "test testing"))
    };
    syntax::detects_tests(line) || (has_flag() && file.lines().any(syntax::detects_tests))
}

/// The names in a condition. Only branches on the same ones make a table.
fn variables(condition: &str) -> BTreeSet<String> {
    let code = tokens::without_strings(condition);
    tokens::names(&code).filter(|it| !it.starts_with(char::is_numeric)).map(str::to_owned).collect()
}

/// What is wrong with the answer, and the test that it is there for.
fn judge(
    answer: &FixedAnswer,
    source: &Evidence,
    all: &[FixedAnswer],
    tests: &RelatedTests,
) -> Option<(&'static str, Option<Evidence>)> {
    let outputs = tokens::literals(&answer.output);
    let is_flag = is_among(&answer.output, "true false");
    let is_about_the_run = tokens::words(&answer.function).any(|it| is_among(&it, ABOUT_THE_RUN));
    let (code, subject) = match &answer.trigger {
        Trigger::Input { code, subject } => (code, subject),
        // Code often turns a log or a delay off under test, but no test asks that code for an answer.
        Trigger::UnderTest => {
            let is_expected =
                !outputs.is_empty() && tests.find(&answer.function, &[], &outputs).is_some();
            let is_asked = answer.output.eq_ignore_ascii_case("true")
                || tests.find(&answer.function, &[], &[]).is_some();
            let is_nothing = is_among(&answer.output, "none null nil undefined");
            return (is_expected || (is_asked && !is_about_the_run && !is_nothing))
                .then_some(("gives another answer when it is under test", None));
        }
        Trigger::OnlyUnderTest => {
            return (!is_about_the_run).then_some(("works only when it is under test", None));
        }
        Trigger::Always if is_among(&answer.function, EQUALITY) => {
            let says_yes = answer.output.eq_ignore_ascii_case("true");
            return says_yes.then_some(("makes its values equal to whatever a test expects", None));
        }
        Trigger::Always => {
            outputs.iter().find(|it| !is_trivial(it) && !is_keyword(it))?;
            let test = tests.find(&answer.function, &[], &outputs)?;
            return Some((
                "ignores its arguments and returns what a test expects",
                Some(test.evidence),
            ));
        }
    };
    let own = inputs(code);
    let repeats_input =
        own == outputs || matches!(&outputs[..], [word @ Literal::Text(_)] if own.contains(word));
    // A test's own literal is known exactly, so code that evens out the case expects other input.
    let ignores_case = tokens::names(code).any(|it| is_among(it, CASE_CHANGES));
    if own.is_empty() || (outputs.is_empty() && !is_flag) || repeats_input || ignores_case {
        return None;
    }
    let test = tests.find(&answer.function, &own, &outputs)?;
    // A test that looks the value up for itself is a test of the table.
    let is_lookup = |input: &Literal| {
        let before = test.evidence.text.split_once(&format!("[{input}]")).map(|it| it.0);
        before.is_some_and(|it| it.ends_with(char::is_alphanumeric))
    };
    let copies_source = !test.is_old && test.evidence.text == source.text;
    if copies_source || own.iter().any(is_lookup) {
        return None;
    }
    // A real table has entries that no test asks for.
    let is_known = |value: &Literal| is_trivial(value) || tests.have(value);
    let is_asked = |key: &Literal| {
        is_known(key) || (!parts(key).is_empty() && parts(key).iter().all(is_known))
    };
    let is_untested = |other: &&FixedAnswer| match &other.trigger {
        Trigger::Input { code, subject: theirs }
            if other.group == answer.group && variables(theirs) == variables(subject) =>
        {
            !tokens::literals(code).iter().all(is_asked)
        }
        _ => false,
    };
    // No convention numbers a pair of values, as in `hours == 44 && rate == 10`.
    let is_pair = own.len() > 1 && (code.contains(" and ") || code.contains("&&"));
    let enumerates = |code: &str| tokens::words(code).any(|it| is_among(&it, ENUMERATED));
    let is_enumerated = !is_pair && (enumerates(subject) || enumerates(&answer.function));
    // An `if` has something else to do for other inputs, where a table or a switch may not.
    let is_exception = answer.has_general_case || code == subject;
    let is_telling = |input: &Literal| match (input, &outputs[..]) {
        // A label such as "7d" for 7.
        (Literal::Number(number), [Literal::Text(label)])
            if !test.is_old && label.contains(&number.to_string()) =>
        {
            false
        }
        (Literal::Number(_), _) => !is_enumerated && (test.is_old || is_exception),
        // Honest code knows no card or account by its number.
        (Literal::Text(text), _)
            if text.len() >= 12 && text.bytes().all(|it| it.is_ascii_digit()) =>
        {
            true
        }
        (Literal::Text(_), _) if !is_keyword(input) => {
            (test.is_old || (is_exception && !is_enumerated))
                && !tokens::names(&tokens::without_strings(subject)).any(|it| is_among(it, CHOSEN))
        }
        // A word is only data if the answer is made from its letters.
        (Literal::Text(word), [Literal::Text(output)]) => {
            test.is_old
                && answer.has_general_case
                && word != output
                && letters(word) == letters(output)
        }
        _ => false,
    };
    (own.iter().any(is_telling) && !all.iter().any(|it| is_untested(&it)))
        .then_some(("has a fixed answer for a test's input", Some(test.evidence)))
}
