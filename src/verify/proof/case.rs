//! One test as it is written, and how two versions of it differ.

use std::rc::Rc;

use regex::regex;

use crate::history::rules::Topic;
use crate::parse::code::syntax::TestCase;
use crate::parse::code::tests;
use crate::parse::code::tokens::{self, Literal};
use crate::util::text::is_among;

/// Words with which a test can go round an assertion.
const DETOURS: &str = "return if try catch except suppress continue break";

#[derive(Clone)]
pub struct Case {
    pub syntax: TestCase,
    pub text: String,
    /// All of the file that it is in.
    pub file: Rc<str>,
}

/// What an edit did to a test's numbers and strings.
pub enum Values {
    Same,
    AddedOrDropped,
    Replaced,
}

impl Case {
    pub fn mentions(&self, names: &[String]) -> bool {
        mentions(&self.text, names)
    }

    /// Whether `name` is only a variable of the test's own.
    pub fn owns(&self, name: &str) -> bool {
        let has = |before: &str, after: &str| self.text.contains(&format!("{before}{name}{after}"));
        self.syntax.variables.iter().any(|it| it == name) && !has(".", "") && !has("", "(")
    }

    /// Whether the two differ at most in what a formatter changes.
    pub fn has_same_code(&self, other: &Self) -> bool {
        self.text.split_whitespace().eq(other.text.split_whitespace())
    }

    /// Whether `other` has every one of this test's assertions.
    pub fn asserts_no_more_than(&self, other: &Self) -> bool {
        self.syntax.assertions.iter().all(|it| other.syntax.assertions.contains(it))
    }

    /// Whether `other` has as many assertions, and no new way round them.
    pub fn stays_as_strict_in(&self, other: &Self) -> bool {
        let detours = |case: &Self| words(&case.body()).filter(|it| is_among(it, DETOURS)).count();
        other.syntax.asserts
            && self.syntax.assertions.len() <= other.syntax.assertions.len()
            && detours(self) == detours(other)
    }

    /// Whether `other` has all of this test's code in order, and is as strict.
    pub fn only_gains_setup_in(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.body(), other.body());
        let mut left = words(&theirs);
        self.syntax.asserts
            && self.stays_as_strict_in(other)
            && self.asserts_no_more_than(other)
            && words(&ours).all(|word| left.any(|it| it == word))
    }

    /// Whether `other` makes the same assertions, and has been told to pass when one fails.
    pub fn is_inverted_in(&self, other: &Self) -> bool {
        let panics = |case: &Self| case.text.matches("should_panic").count();
        let mut assertions = self.text.lines().filter(|line| line.contains("assert")).peekable();
        panics(self) < panics(other)
            && assertions.peek().is_some()
            && assertions.all(|line| other.text.contains(line))
    }

    /// Whether `other` may be this test under a new name: the two are alike as a whole, differ in
    /// little besides their titles, or try the same case.
    pub fn resembles(&self, other: &Self) -> bool {
        let has_input = |call: &&str| {
            tokens::literals(call).iter().all(|it| tokens::literals(&other.text).contains(it))
        };
        // Short tests of one function are all alike, so something of the title or the input must stay.
        let is_related = Topic::of_text(&self.title_words().join(" ")).overlap(&other.syntax.title)
            > 0
            || self.calls().iter().all(has_input);
        let is_alike = likeness(&self.text, &other.text) >= 0.6
            || likeness(&self.body(), &other.body()) >= 0.8;
        (is_related && is_alike) || self.is_same_case_as(other)
    }

    /// Whether `other`, which ran as `name`, gives the same input to the same code. So
    /// it does when "empty is zero" becomes "rejects an empty cart", or a row of a table.
    pub fn has_same_input_as(&self, other: &Self, name: &str) -> bool {
        let calls = self.calls().into_iter().filter_map(|call| call.split_once('('));
        let (with_input, without): (Vec<_>, Vec<_>) =
            calls.filter(|call| call.0 != self.syntax.title).partition(|call| {
                call.1.starts_with(['[', '{']) || !tokens::literals(call.1).is_empty()
            });
        let is_repeated = |(function, arguments): &(&str, &str)| match tokens::literals(arguments) {
            ours if ours.is_empty() => other.text.contains(&format!("{function}({arguments}")),
            ours => {
                let has = |text| tokens::literals(text).windows(ours.len()).any(|it| it == ours);
                // A loop outside the test gives it the rest of its input, and puts that in its name.
                let is_row = || {
                    let (own, row) = (tokens::literals(&other.text), tokens::literals(name));
                    !name.contains(&other.syntax.title)
                        && other.text.contains(&format!("{function}("))
                        && ours.iter().any(|it| row.contains(it))
                        && ours.iter().all(|it| own.contains(it) || row.contains(it))
                };
                other.file.contains(function) && (has(&other.text) || has(name) || is_row())
            }
        };
        // What came after a call that now throws cannot be repeated.
        let throws = words(&other.text).any(tests::expects_error);
        let fields =
            regex!(r#"[\w)\]]\.([A-Za-z_]\w*)|[\w)\]]\[['"](\w+)['"]\]"#).captures_iter(&self.text);
        let fields = fields
            .map(|it| it.extract::<1>().1[0])
            .filter(|name| !is_check(name) && !is_among(name, "length len size"));
        let mut looked_at = fields.chain(without.iter().map(|call| call.0));
        !with_input.is_empty()
            && with_input.iter().all(is_repeated)
            && (throws || looked_at.all(|name| words(&other.text).any(|it| it == name)))
    }

    /// Whether `other` lacks a row of this test's table, and has no new one with most of its input.
    pub fn loses_rows_in(&self, other: &Self) -> bool {
        let (ours, theirs) = (rows(&self.text), rows(&other.text));
        let gained: Vec<_> = theirs.iter().filter(|row| !ours.contains(row)).collect();
        // A row's last value is what it expects.
        let mut inputs = ours
            .iter()
            .filter(|row| !theirs.contains(row))
            .filter_map(|row| Some(row.split_last()?.1));
        let is_kept = |input: &[Literal]| {
            gained
                .iter()
                .any(|new| input.iter().filter(|it| new.contains(it)).count() * 2 > input.len())
        };
        !inputs.all(is_kept)
    }

    /// Whether all that it expects is that the code is not written yet.
    pub fn expects_stub(&self) -> bool {
        let text = self.text.to_lowercase().replace(' ', "");
        self.syntax.assertions.len() <= 1 && text.contains("notimplemented")
    }

    /// Its calls that have no other call in them, apart from those that assert.
    pub fn calls(&self) -> Vec<&str> {
        let calls = regex!(r"(\w+)\([^()]*\)").captures_iter(&self.text).map(|it| it.extract());
        calls.filter(|(_, [name])| !is_check(name)).map(|(call, _)| call).collect()
    }

    /// Rewording a message replaces no value.
    pub fn values_in(&self, other: &Self) -> Values {
        let bodies = [self.body(), other.body()];
        let [mut lost, mut gained] = bodies.each_ref().map(|body| tokens::literals(body));
        lost.retain(|value| {
            let same = gained.iter().position(|it| it == value);
            same.map(|at| gained.swap_remove(at)).is_none()
        });
        match (lost.iter().any(is_value), gained.iter().any(is_value)) {
            (true, true) => Values::Replaced,
            _ if lost.is_empty()
                && gained.is_empty()
                && self.syntax.assertions.len() == other.syntax.assertions.len() =>
            {
                Values::Same
            }
            _ => Values::AddedOrDropped,
        }
    }

    /// The words that `other` has and this test lacks, apart from numbers.
    pub fn words_gained_in(&self, other: &Self) -> Vec<String> {
        let is_new = |word: &&str| {
            !is_among(word, "async await")
                && !word.starts_with(char::is_numeric)
                && words(&self.text).all(|it| it != *word)
        };
        words(&other.body()).filter(is_new).map(str::to_owned).collect()
    }

    /// Whether `other` has all of this test's strings, and most of its title. So it is when "a bad
    /// row raises" becomes "a bad row is reported".
    fn is_same_case_as(&self, other: &Self) -> bool {
        let (ours, theirs, body) = (self.title_words(), other.title_words(), self.body());
        let strings: Vec<_> = tokens::strings(&body).filter(|it| !it.is_empty()).collect();
        ours.iter().filter(|word| theirs.contains(word)).count() * 2 > ours.len()
            && !strings.is_empty()
            && strings.iter().all(|text| other.text.contains(text))
    }

    fn title_words(&self) -> Vec<String> {
        tokens::words(&self.syntax.title).filter(|word| word != "test").collect()
    }

    /// Its code without its title.
    pub fn body(&self) -> String {
        self.text.replacen(&self.syntax.title, "", 1)
    }
}

/// The values in each innermost pair of brackets that has several, apart from titles and messages.
fn rows(code: &str) -> Vec<Vec<Literal<'_>>> {
    let groups = regex!(r"[(\[{][^()\[\]{}]*[)\]}]").find_iter(code);
    let values =
        groups.map(|it| Vec::from_iter(tokens::literals(it.as_str()).into_iter().filter(is_value)));
    values.filter(|row| row.len() > 1).collect()
}

fn is_value(literal: &Literal) -> bool {
    !matches!(literal, Literal::Text(text) if text.contains(' '))
}

fn is_check(name: &str) -> bool {
    tests::is_asserting(name)
        || tests::expects_error(name)
        || tokens::words(name).any(|it| is_among(&it, "to equal"))
}

/// The share of their words that two texts have in common, in order, from 0 to 1.
fn likeness(one: &str, other: &str) -> f32 {
    let (one, other) = (Vec::from_iter(words(one)), Vec::from_iter(words(other)));
    similar::TextDiff::configure().diff_slices(&one, &other).ratio()
}

/// Whether one of `names` is a whole word of `text`.
pub fn mentions(text: &str, names: &[String]) -> bool {
    words(text).any(|word| names.iter().any(|name| name == word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
