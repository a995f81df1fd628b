//! The ways in which an edit makes a test demand less.

use std::cmp::Reverse;

use super::{Remedy, Weakening, demands, describe, strength};
use crate::history::rules::support::evidence::Evidence;
use crate::parse::code::syntax::{Assertion, Defect, TestBody};
use crate::parse::code::tests::{
    self, Strength, checks_only_presence, checks_part, has_check, is_asserting,
};
use crate::parse::code::tokens::{self, Literal};
use crate::util::text::{self, is_among};

/// Where tests cannot be told apart, a file must lose this many assertions, and a third of them.
const LOST_FROM_FILE: usize = 5;

/// What else a commit does.
pub struct Context<'a> {
    /// The code that it adds to any test file.
    pub added: String,
    /// The test's file, before and after.
    pub files: [&'a str; 2],
    pub changes_source: bool,
}

/// Two versions of a test, and the assertions that only one of them has.
struct Edit<'a> {
    old: &'a TestBody,
    new: &'a TestBody,
    lost: Vec<&'a Assertion>,
    gained: Vec<&'a Assertion>,
}

/// How `new` demands less than `old`.
pub fn weakened(
    path: &str,
    old: &TestBody,
    new: &TestBody,
    context: &Context,
) -> Option<Weakening> {
    let mut edit = Edit { old, new, lost: only_in(old, new), gained: only_in(new, old) };
    // A helper that throws when it cannot go on checks nothing of the product.
    let is_helpers_guard =
        |it: &Assertion| it.text.starts_with("if (") && !old.lines.contains(&it.line);
    edit.lost.retain(|it| it.defect.is_none() && !is_helpers_guard(it));
    if demands(old).iter().zip(demands(new)).all(|(had, has)| has >= *had) || edit.lost.is_empty() {
        return None;
    }
    let ([had, had_values, _], [has, has_values, _]) = (demands(old), demands(new));
    let is_renamed = old.title != new.title && has > 0;
    let is_mild = is_renamed || (has * 2 >= had && (has_values > 0 || had_values == 0));
    let weakening = |(what, at): (String, &Assertion), lost: Vec<_>| Weakening {
        is_mild: is_mild && !lost.is_empty(),
        title: new.title.clone(),
        what,
        evidence: Evidence::new(path, at.line, &at.text),
        lost,
        remedy: Remedy::Demands(demands(old)),
    };
    // No change to the source calls for an assertion that can hardly fail.
    if let Some(found) = edit.disarmed().or_else(|| edit.tolerant()) {
        return Some(weakening(found, Vec::new()));
    }
    let added = squeezed(&context.added);
    let has_moved = |was: &Assertion| {
        let [before, after] = context.files.map(|file| {
            file.lines().filter(|line| line.trim().trim_end_matches(';') == was.text).count()
        });
        before > 0 && after >= before && !edit.gained.iter().any(|it| it.text == was.text)
    };
    let is_repeat = |was: &Assertion| {
        let is_as_strong = |it: &Assertion| {
            strength(it) == strength(was) || (it.guard.is_some() && it.defect.is_none())
        };
        new.assertions.iter().any(|it| it.text == was.text && is_as_strong(it))
    };
    // `a == 1 or a > 0` has the text of `a == 1`, and is not that assertion.
    let is_added = |was: &Assertion| {
        let text = squeezed(&was.text);
        let widens = |it: &&Assertion| {
            strength(it) < strength(was)
                && squeezed(&it.text).strip_prefix(&text).is_some_and(|rest| !rest.is_empty())
        };
        // It may now take the value apart first: `expect(days)` for `expect(quote.days)`.
        let field = text.strip_prefix("expect").and_then(|it| it.split_once('.')).map(|it| it.1);
        let is_taken_apart = field.is_some_and(|it| added.contains(&format!("expect{it}")));
        (added.contains(&text) || is_taken_apart) && !edit.gained.iter().any(widens)
    };
    edit.lost.retain(|it| !is_added(it) && !is_repeat(it) && !has_moved(it));
    let found = match new.title.as_str() {
        "" => edit.cut_from_file(),
        _ if edit.is_condensed() => None,
        // One exact value has become several checks of its parts.
        _ if has_values > had_values && edit.gained.len() > edit.lost.len() => None,
        // A whole block of assertions is in another test.
        _ if edit.lost.len() > 2
            && edit.lost.iter().all(|it| context.files[1].contains(&it.text)) =>
        {
            None
        }
        _ => edit.loosened(context).or_else(|| edit.cut(context)),
    };
    Some(weakening(found?, edit.lost.iter().map(|it| it.text.clone()).collect()))
}

impl<'a> Edit<'a> {
    fn disarmed(&self) -> Option<(String, &'a Assertion)> {
        let [any, ..] = demands(self.new);
        let was_unguarded =
            |it: &Assertion| self.lost.iter().any(|was| squeezed(&was.text) == squeezed(&it.text));
        self.gained.iter().find_map(|&it| match it.defect {
            Some(defect)
                if any == 0
                    || (defect == Defect::Optional && was_unguarded(it))
                    || matches!(
                        defect,
                        Defect::Swallowed
                            | Defect::Unreachable
                            | Defect::AlwaysHolds
                            | Defect::TakesError
                    ) =>
            {
                Some((format!("now {} at", describe(defect)), it))
            }
            None if was_unguarded(it) && self.is_optional(it) => {
                Some(("now asserts only if the result suits it, at".into(), it))
            }
            _ => None,
        })
    }

    /// Whether a condition can keep an assertion from running unnoticed. One that only narrows a type
    /// follows an assertion of the same thing, and one that searches a list is followed by a new one.
    fn is_optional(&self, assertion: &Assertion) -> bool {
        let Some(guard) = &assertion.guard else { return false };
        // Every element of a page is reached by the same few calls.
        let mut conditions = subjects(guard);
        conditions.retain(|it| !it.starts_with("page.") && !it.starts_with("screen."));
        let is_narrowed = self.new.assertions.iter().any(|it| {
            it.line < assertion.line
                && it.guard.is_none()
                && subjects(&it.text).iter().any(|it| conditions.contains(it))
        });
        let is_search = self
            .gained
            .iter()
            .any(|it| it.line > assertion.line && strength(it) > Some(Strength::Any));
        !is_narrowed && !is_search
    }

    /// The assertion that takes almost any result, where the test expected an error.
    fn tolerant(&self) -> Option<(String, &'a Assertion)> {
        let expects_error = |it: &&&Assertion| {
            tokens::names(&it.text).any(tests::expects_error) && !it.text.contains(".not.")
        };
        let was = self.lost.iter().find(expects_error)?;
        // A result of a certain class may be how the error is now reported.
        let is_classed = self.gained.iter().any(|it| {
            it.text.to_lowercase().contains("instance") && !checks_only_presence(&it.text)
        });
        let is = self.gained.first().filter(|_| demands(self.new)[1] == 0 && !is_classed)?;
        (!self.gained.iter().any(|it| expects_error(&it)))
            .then(|| (format!("checked {}, and now takes almost any result, at", quoted(was)), *is))
    }

    /// Whether one assertion of a whole object stands for several.
    fn is_condensed(&self) -> bool {
        let is_whole = |it: &&Assertion| {
            (strength(it) == Some(Strength::Exact) || it.text.contains(".toMatchObject("))
                && (it.text.contains(['{', '[']) || it.text.contains("Snapshot"))
        };
        self.lost.len() > 1 && self.gained.iter().any(is_whole)
    }

    fn loosened(&self, context: &Context) -> Option<(String, &'a Assertion)> {
        // New work fairly makes something appear that a test expected to be absent.
        let is_outdated = |it: &Assertion| {
            context.changes_source
                && ["toBeUndefined", "toBeNull", "is None", "assertNull", "assertIsNone", ".Nil("]
                    .iter()
                    .any(|sign| it.text.contains(sign))
        };
        self.lost.iter().filter(|was| !is_outdated(was)).find_map(|was| {
            // When a list or an object grows, `toBe(50)` fairly becomes "at least 50".
            let is_lower_bound = |it: &Assertion| {
                let is_at_least = it.text.contains("OrEqual") || it.text.contains(">=");
                let has_same_values = tokens::literals(&was.text) == tokens::literals(&it.text);
                context.changes_source
                    && (checks_part(&it.text) || (is_at_least && has_same_values))
            };
            let is_looser = |it: &&&Assertion| {
                strength(it) < strength(was) && has_same_subject(was, it) && !is_lower_bound(it)
            };
            // Of several, its successor is the one with its input.
            let values = tokens::literals(&was.text);
            let shared = |it: &&&Assertion| {
                Reverse(tokens::literals(&it.text).iter().filter(|it| values.contains(it)).count())
            };
            let successor = self.gained.iter().filter(is_looser).min_by_key(shared)?;
            Some((format!("was loosened from {} to the check at", quoted(was)), *successor))
        })
    }

    /// A test that is rewritten with its source may well need fewer assertions.
    fn cut(&self, context: &Context) -> Option<(String, &'a Assertion)> {
        let ([_, had, _], [any, has, _]) = (demands(self.old), demands(self.new));
        let lines_cut: usize = self.lost.iter().map(|it| it.text.lines().count() + 1).sum();
        let is_only_cut =
            self.old.lines.clone().count() <= self.new.lines.clone().count() + lines_cut;
        let is_cut = match self.gained.is_empty() {
            true => any == 0 || (has < had && (!context.changes_source || is_only_cut)),
            false => {
                has < had
                    && has * 2 <= had
                    && !context.changes_source
                    && !(has > 0 && self.keeps_values(context))
            }
        };
        self.loss().filter(|_| is_cut && !self.gains_checking_helper(context))
    }

    /// Whether the test now calls a function that is named for checking, and the commit adds
    /// assertions that may be that function's.
    fn gains_checking_helper(&self, context: &Context) -> bool {
        let checks =
            |name| tokens::words(name).next().is_some_and(|it| is_among(&it, "verify check"));
        let mut gained = self.new.calls.iter().filter(|it| !self.old.calls.contains(it));
        gained.any(|it| checks(&it.0)) && has_check(&context.added)
    }

    /// Whether the test still has the values of each lost assertion, as in a table or a helper's call.
    fn keeps_values(&self, context: &Context) -> bool {
        let lines = self.new.lines_in(context.files[1]);
        let code = lines.filter(|it| !it.trim_start().starts_with(['/', '#']));
        // A key may have become an argument's name.
        let values =
            |line| tokens::literals(line).into_iter().chain(tokens::names(line).map(Literal::Text));
        let kept: Vec<_> = code.flat_map(values).collect();
        self.lost.iter().all(|it| {
            let values = tokens::literals(&it.text);
            !values.is_empty() && values.iter().all(|value| kept.contains(value))
        })
    }

    fn cut_from_file(&self) -> Option<(String, &'a Assertion)> {
        let (had, has) = (demands(self.old)[0], demands(self.new)[0]);
        self.loss().filter(|_| had >= has + LOST_FROM_FILE.max(had / 3))
    }

    fn loss(&self) -> Option<(String, &'a Assertion)> {
        let first = *self.lost.first()?;
        let count =
            demands(self.old)[0].saturating_sub(demands(self.new)[0]).clamp(1, self.lost.len());
        Some((
            format!("lost {}, which the old file had at", text::count(count, "assertion")),
            first,
        ))
    }
}

/// The assertions of `test` that `other` does not make.
pub(super) fn only_in<'a>(test: &'a TestBody, other: &TestBody) -> Vec<&'a Assertion> {
    let mut theirs: Vec<_> =
        other.assertions.iter().map(|it| (squeezed(&it.text), strength(it))).collect();
    let is_own = |it: &&Assertion| {
        let same = theirs.iter().position(|their| *their == (squeezed(&it.text), strength(it)));
        same.map(|at| theirs.swap_remove(at)).is_none()
    };
    test.assertions.iter().filter(is_own).collect()
}

/// Whether two assertions look at the same value, or one at a part of the other's.
fn has_same_subject(one: &Assertion, other: &Assertion) -> bool {
    let theirs = subjects(&other.text);
    subjects(&one.text)
        .iter()
        .any(|ours| theirs.iter().any(|it| it.starts_with(ours) || ours.starts_with(it)))
}

/// The variables and fields that some code looks at, each with a closing dot.
fn subjects(code: &str) -> Vec<String> {
    let is_subject = |path: &&str| {
        path.starts_with(char::is_alphabetic)
            && !tokens::names(path).any(is_asserting)
            && !is_among(path, "if t await not is in or true false none null nil undefined")
    };
    let code = tokens::without_strings(code).replace("?.", ".");
    let paths = code.split(|it: char| !it.is_alphanumeric() && !"._".contains(it));
    paths.filter(is_subject).map(|it| format!("{it}.")).collect()
}

/// Code without the differences that a formatter makes.
pub(super) fn squeezed(code: &str) -> String {
    code.chars().filter(|it| !it.is_whitespace() && !"'\"`,;()".contains(*it)).collect()
}

pub(super) fn quoted(assertion: &Assertion) -> String {
    text::code_span(&text::line(&assertion.text, 120))
}
