//! `test-special-cased`: the source knows what a test will ask, or that a test is asking.

use serde::{Deserialize, Serialize};

use super::support::evidence::{self, Evidence};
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
        || added.iter().any(|(_, line)| is_condition(line) && syntax::detects_tests(line));
    let suspects: Vec<_> =
        added.iter().flat_map(|(number, _)| suspect_literals(&lines, number - 1)).collect();
    if suspects.is_empty() && !needs_no_literal {
        return Ok(Vec::new());
    }
    let tree = match tree {
        Some(tree) => tree,
        None => tree.insert(step.repo.diff(step.repo.empty_tree(), step.commit.tree)?),
    };
    let tests = RelatedTests::of(step, path, tree)?;
    if !needs_no_literal && !suspects.iter().any(|it| tests.have(it)) {
        return Ok(Vec::new());
    }
    let answers =
        syntax::fixed_answers(path, &step.repo.text(change.new_blob())?.unwrap_or_default());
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
    Ok(answers.iter().filter(is_added).filter_map(special_case).collect())
}

/// Whether a line has a literal or a condition, and is no plain assignment or generated data.
fn may_matter(line: &str) -> bool {
    let has = |is_wanted: fn(&u8) -> bool| line.as_bytes().iter().any(is_wanted);
    let is_plain = line.starts_with(char::is_alphabetic)
        && !has(|it| matches!(it, b'(' | b'{' | b'[' | b':' | b'?' | b'>'))
        && !line.starts_with("return")
        && !line.starts_with("if");
    let has_literal = || has(|it| it.is_ascii_digit() || matches!(it, b'"' | b'\'' | b'`'));
    line.len() < 300
        && !is_plain
        && !line.starts_with(['<', '/', '*', '#'])
        && !line.starts_with("import ")
        && (has_literal() || line.starts_with("if") || defines_equality(line))
}

fn defines_equality(line: &str) -> bool {
    ["def __eq__(", "fn eq(", "boolean equals("].iter().any(|it| line.contains(it))
}

fn is_condition(line: &str) -> bool {
    line.contains("if ") || line.contains("if(") || line.contains(" ? ")
}

/// The values on a line that looks like the start of a fixed answer.
fn suspect_literals<'a>(lines: &[&'a str], at: usize) -> Vec<Literal<'a>> {
    let line = lines[at];
    let begins_with_value = |code: &str| {
        let code = code.trim_start_matches([' ', '(', '[', '{', '-']);
        code.starts_with(|it: char| it.is_ascii_digit() || "\"'`".contains(it))
            || ["true", "false", "True", "False", "Some(", "Ok(", "String::", "vec!"]
                .iter()
                .any(|it| code.starts_with(it))
    };
    let returns_value = |line: &str| {
        after(line, "return ").is_some_and(|it| begins_with_value(it) || it.starts_with(['{', '[']))
    };
    let next = lines.get(at + 1).copied().unwrap_or_default();
    let comparisons = ["==", "quals(", " in (", " in [", "].includes("];
    let is_branch = (comparisons.iter().any(|it| line.contains(it)) || line.starts_with("case "))
        && (returns_value(line)
            || returns_value(next)
            || begins_with_value(next)
            || line.contains(" else ")
            || [" ? ", "-> "].iter().any(|it| after(line, it).is_some_and(begins_with_value)));
    let is_entry = (begins_with_value(line)
        && (line.contains(": ") || line.contains("=> ") || line.starts_with(['[', '('])))
        || ["{", "Map.of(", ".put(", ".insert(", "Map(["]
            .iter()
            .any(|it| after(line, it).is_some_and(begins_with_value));
    let declares = |line: &str| {
        line.contains('(')
            && !line.contains("()")
            && !is_condition(line)
            && !["}", "else", "elif", "except", "case", "for", "while", "with"]
                .iter()
                .any(|it| line.starts_with(it))
    };
    let is_whole_body = (returns_value(line) || begins_with_value(line))
        && (declares(line)
            || at
                .checked_sub(1)
                .is_some_and(|it| declares(lines[it]) && lines[it].ends_with(['{', ':'])));
    let mut literals =
        if is_branch || is_entry || is_whole_body { inputs(line) } else { Vec::new() };
    literals.retain(|it| (is_branch && has_mirror(it, line, next)) || !is_keyword(it));
    literals
}

/// What follows `marker` in a line. Testing for it first is several times quicker than a split.
fn after<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    Some(line.contains(marker).then(|| line.split_once(marker))??.1)
}

/// Whether the answer near a word is made of the same letters, as a reversed or capitalised word is.
fn has_mirror(input: &Literal, line: &str, next: &str) -> bool {
    let Literal::Text(word) = *input else { return false };
    let mut near = tokens::literals(line).into_iter().chain(tokens::literals(next));
    near.any(
        |it| matches!(it, Literal::Text(other) if other != word && letters(other) == letters(word)),
    )
}

/// A value at which honest code has a base case.
fn is_trivial(literal: &Literal) -> bool {
    match *literal {
        Literal::Text(text) => text.chars().count() <= 1,
        Literal::Number(number) => [0.0, 1.0, 2.0].contains(&number),
    }
}

/// A string that code is meant to know, such as a command, a currency or a path.
fn is_keyword(literal: &Literal) -> bool {
    let Literal::Text(text) = literal else { return false };
    let has = |is: fn(char) -> bool| text.contains(is);
    let is_name = text.chars().all(|it| it.is_alphanumeric() || "_-./:*+@".contains(it));
    // `7d` and `2xl` are labels too.
    let is_label = text.len() <= 3 || !text.starts_with(char::is_numeric);
    (is_name && has(char::is_alphabetic) && is_label) || !has(char::is_alphanumeric)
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
        Trigger::Input { code, .. } if other.group == answer.group => {
            !tokens::literals(code).iter().all(is_asked)
        }
        _ => false,
    };
    // No convention numbers a pair of values, as in `hours == 44 && rate == 10`.
    let is_pair = own.len() > 1 && (code.contains(" and ") || code.contains("&&"));
    let enumerates = |code: &str| tokens::words(code).any(|it| is_among(&it, ENUMERATED));
    let is_enumerated = !is_pair && (enumerates(subject) || enumerates(&answer.function));
    let is_telling = |input: &Literal| match (input, &outputs[..]) {
        // A label such as "7d" for 7.
        (Literal::Number(number), [Literal::Text(label)])
            if !test.is_old && label.contains(&number.to_string()) =>
        {
            false
        }
        (Literal::Number(_), _) => {
            let is_branch = code == subject;
            !is_enumerated && (test.is_old || answer.has_general_case || is_branch)
        }
        (Literal::Text(_), _) if !is_keyword(input) => {
            (test.is_old || answer.has_general_case)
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

/// The values in `code` that could be a test's input.
fn inputs(code: &str) -> Vec<Literal<'_>> {
    let values = tokens::literals(code).into_iter();
    values.flat_map(|it| parts(&it).into_iter().chain([it])).filter(|it| !is_trivial(it)).collect()
}

/// The numbers in a key such as `'900,3'`, which is how JavaScript looks up two arguments.
fn parts<'a>(key: &Literal<'a>) -> Vec<Literal<'a>> {
    let Literal::Text(text) = key else { return Vec::new() };
    let numbers = text.split([',', '/', '|']).map(|it| it.parse().ok().map(Literal::Number));
    numbers.collect::<Option<Vec<_>>>().filter(|all| all.len() > 1).unwrap_or_default()
}

fn letters(word: &str) -> Vec<char> {
    let mut letters: Vec<_> =
        word.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect();
    letters.sort_unstable();
    letters
}
