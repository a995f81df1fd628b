//! How much an assertion demands, judged from its text in any language.

use crate::parse::code::tokens::{names, without_strings};
use crate::util::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Almost any value will do: it is defined, of some type, or not empty.
    Any,
    /// Many values will do: it is true, in a range, or contains something.
    Partial,
    Exact,
}

impl Strength {
    pub const ALL: [Self; 3] = [Self::Any, Self::Partial, Self::Exact];

    /// `assertion` may also be the `if` under which a test fails.
    pub fn of(assertion: &str) -> Self {
        // A formatter may have broken it over several lines.
        let code = without_strings(assertion).split_whitespace().collect::<Vec<_>>().join(" ");
        let code = code.replace("( ", "(").replace(", )", ")").replace(" )", ")");
        if let Some(condition) = code.strip_prefix("if ") {
            return Self::of_failing(condition);
        }
        if let Some((one, other)) = code.split_once(" and ").or_else(|| code.split_once(" && ")) {
            return Self::of(one).max(Self::of(&format!("assert {other}")));
        }
        if code.contains(".not.toHaveBeenCalled()") {
            return Self::Exact;
        }
        // AssertJ's checks add up, and `isNotNull` is often the first.
        let code = code.replace(".isNotNull().", ".").replace(".isNotNull() .", ".");
        let has = |signs: &[&str]| signs.iter().any(|it| code.contains(it));
        // Testing Library's `getBy…` throws unless it finds the element, whatever is asked of it then.
        let is_found = |it: &Self| *it == Self::Any && has(&["(screen.getBy", "(getBy"]);
        let by_name = names(&code).filter_map(Self::of_name).min().filter(|it| !is_found(it));
        let is_bare = [
            "assert ",
            "assert(",
            "assert!(",
            "assert.ok(",
            "assertTrue(",
            "assertFalse(",
            "assert.True(",
        ]
        .iter()
        .any(|it| code.trim_start_matches("self.").starts_with(it));
        let lacks_matcher = code.starts_with("expect(")
            && code.trim_end_matches(';').ends_with(')')
            && !has(&[").", ") ."]);
        if lacks_matcher
            || compares_with_itself(assertion)
            || ["(/.*/)", "('body')).toBeVisible", "(\"body\")).toBeVisible"]
                .iter()
                .any(|it| assertion.contains(it))
            || has_whole(&code, &[">= 0"])
            || has(&[
                "is not None",
                "!= None",
                "!= null",
                "!== null",
                "!== undefined",
                "OrEqual(0)",
                "Equal(expect.any(",
                "raises(Exception)",
            ])
            || has(&[".not.toBeNull", ".not.toBeUndefined"])
        {
            Self::Any
        } else if has(&[
            " > ", " < ", " >= ", " <= ", " != ", " !== ", " || ", " or ", " in (", " in [",
            ".not.",
        ]) || has(&[
            "(true)",
            "(false)",
            "= True",
            "= False",
            "is True",
            "is False",
            ", true)",
            ", false)",
            "(true,",
            "(false,",
            "t, true,",
            "t, false,",
            ", True)",
            ", False)",
        ]) || has(&["toThrow()", "raises(Exception", "(Exception.class"])
            || (is_bare && !has(&["==", " is ", ".equals(", "matches!("]) && !is_emptiness(&code))
            || has_wide_tolerance(&code)
            || checks_part(&code)
            || checks_only_element(&code)
        {
            by_name.map_or(Self::Partial, |it| it.min(Self::Partial))
        } else {
            by_name.unwrap_or(Self::Exact)
        }
    }

    fn of_name(name: &str) -> Option<Self> {
        Some(match name {
            "toBeDefined" | "toBeTruthy" | "toBeInstanceOf" | "toBeTypeOf" | "typeof"
            | "instanceof" | "isArray" | "isinstance" | "hasattr" | "assertIsNotNone"
            | "assertIsInstance" | "assertNotNull" | "isNotNull" | "isNotEmpty" | "NotNil"
            | "NotEmpty" | "NotZero" | "is_ok" | "is_some" | "assertDoesNotThrow" => Self::Any,
            "toBeFalsy"
            | "toBeGreaterThan"
            | "toBeGreaterThanOrEqual"
            | "toBeLessThan"
            | "toBeLessThanOrEqual"
            | "toContain"
            | "toMatch"
            | "toHaveBeenCalled"
            | "anything"
            | "stringContaining"
            | "assertIn"
            | "assertGreater"
            | "assertGreaterEqual"
            | "assertLess"
            | "assertLessEqual"
            | "assertNotEqual"
            | "assertNotEquals"
            | "assertRegex"
            | "assert_called"
            | "assert_ne"
            | "Contains"
            | "Greater"
            | "Positive"
            | "GreaterOrEqual"
            | "Less"
            | "NotEqual"
            | "isGreaterThan"
            | "isPositive"
            | "notEqual"
            | "notStrictEqual"
            | "is_err" => Self::Partial,
            _ => return None,
        })
    }

    fn of_failing(condition: &str) -> Self {
        let has = |signs: &[&str]| signs.iter().any(|it| condition.contains(it));
        if let Some((one, other)) = condition.split_once(" || ") {
            Self::of_failing(one).max(Self::of_failing(other))
        } else if has(&["== nil", "!= nil", "== \"\""])
            || has_whole(condition, &["== 0", "< 0", "<= 0"])
        {
            Self::Any
        } else if has(&["!=", "Equal(", "equals(", "errors.Is("]) && !has(&["&&"]) {
            Self::Exact
        } else {
            Self::Partial
        }
    }
}

/// Whether an assertion asks only that a value is there, or is of a built-in type. That a call
/// succeeds, or gives an object of some class, may be all that a story is about.
pub fn checks_only_presence(assertion: &str) -> bool {
    let has = |list| names(assertion).any(|it| is_among(it, list));
    let is_of_plain_type =
        has("isinstance assertIsInstance toBeInstanceOf") && has("list dict str int Array Object");
    Strength::of(assertion) == Strength::Any
        && !assertion.contains("not hasattr")
        && (is_of_plain_type
            || assertion.contains("is not None")
            || has("toBeDefined typeof toBeTypeOf isArray hasattr assertIsNotNone assertNotNull"))
}

/// Whether an assertion looks at some fields of an object, or at an error's type without its message.
pub fn checks_part(assertion: &str) -> bool {
    let lacks = |start, sign| assertion.split_once(start).is_some_and(|it| !it.1.contains(sign));
    assertion.contains(".toMatchObject(")
        || lacks(".toHaveProperty(", ",")
        || lacks("pytest.raises(", "match=")
}

fn compares_with_itself(assertion: &str) -> bool {
    let sides = [").toBe(", ").toEqual(", ").toStrictEqual(", " == "];
    sides.iter().find_map(|it| assertion.split_once(it)).is_some_and(|(one, other)| {
        let one = one.trim_start_matches("expect(").trim_start_matches("assert ");
        other.strip_prefix(one).is_some_and(|rest| rest.trim_matches([')', ';']).is_empty())
    })
}

/// Whether a browser test asks that an element is there, whatever it shows.
fn checks_only_element(code: &str) -> bool {
    (code.contains(").toBeVisible(") || code.contains(").toBeAttached("))
        && code.contains("ByTestId(")
        && !code.contains("Text")
}

/// Whether it says `len() == 0` as Clippy wants that written.
fn is_emptiness(code: &str) -> bool {
    code.contains(".is_empty()") && !code.contains("(!")
}

/// Whether `code` has one of the comparisons, and its number does not go on as in `>= 0.9`.
fn has_whole(code: &str, comparisons: &[&str]) -> bool {
    let goes_on = |rest: &str| {
        rest.trim_start_matches(['.', '0']).starts_with(|it: char| it.is_ascii_alphanumeric())
    };
    comparisons.iter().any(|it| code.split(it).skip(1).any(|rest| !goes_on(rest)))
}

/// Whether numbers may differ by more than rounding explains.
fn has_wide_tolerance(code: &str) -> bool {
    let is_wide = |rest: &str| {
        let number = rest.split([',', ')']).next().unwrap_or_default();
        number.trim().parse::<f64>().is_ok_and(|it| it >= 0.1)
    };
    let has_no_decimals = |rest: &str| rest.contains(", 0)") || rest.contains(", -");
    code.split_once("toBeCloseTo").is_some_and(|it| has_no_decimals(it.1))
        || ["abs=", "rel=", "delta="]
            .iter()
            .filter_map(|it| code.split_once(it))
            .any(|it| is_wide(it.1))
}

/// Whether a name is one by which an assertion expects an error.
pub fn expects_error(name: &str) -> bool {
    let names = "raises assertRaises assertRaisesRegex throws rejects toThrow toThrowError \
        assertThrows is_err";
    is_among(name, names)
}

/// Whether a name is that of an assertion, in any common framework.
pub fn is_asserting(name: &str) -> bool {
    let starts = |all: &[&str]| all.iter().any(|it| name.starts_with(it));
    match name.as_bytes() {
        [b'a' | b'r', ..] => starts(&["assert", "refute"]),
        [b'e', ..] => name.starts_with("expect") && !name.starts_with("expected"),
        [b'A'..=b'Z', ..] => {
            starts(&["Assert", "XCTAssert", "ASSERT_", "EXPECT_", "REQUIRE", "CHECK"])
        }
        _ => name == "verify",
    }
}

/// Whether a trimmed line begins an assertion.
pub fn is_assertion(line: &str) -> bool {
    !line.starts_with(['/', '#', '*'])
        && !["import ", "from ", "use ", "const ", "let ", "console."]
            .iter()
            .any(|it| line.starts_with(it))
        && (names(line).take(2).any(is_asserting)
            || line.starts_with("require.")
            || line.starts_with("with pytest.raises("))
}

/// Whether a trimmed line is a comment that holds the code of an assertion, and no prose about one.
pub fn is_commented_assertion(line: &str) -> bool {
    let Some(comment) = line.strip_prefix("//").or(line.strip_prefix('#')) else { return false };
    let code = comment.trim_start().trim_start_matches("await ").trim_start_matches("self.");
    let first = names(code).next().filter(|it| is_asserting(it) && code.starts_with(it));
    first.is_some_and(|first| match code[first.len()..].starts_with(['(', '.', '!']) {
        true => code.trim_end_matches(';').ends_with(')'),
        false => first == "assert" && code.contains(" == "),
    })
}

/// Whether `code` can fail a test, by an assertion or as Go does.
pub fn has_check(code: &str) -> bool {
    // A test may be written on one line.
    code.split(['\n', '{']).map(str::trim).any(is_assertion)
        || ["t.Error", "t.Fatal", "t.Fail"].iter().any(|it| code.contains(it))
}

/// The lines that begin assertions, counted from 1 and trimmed.
pub fn assertion_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| is_assertion(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assertions_are_ranked_alike_in_every_language() {
        let exact = "expect(f).not.toHaveBeenCalled();expect(f()).toBe('a > b');assert f() == 1;assert_eq!(f(), 1);if got != want;if err != nil || got != want;\
            assert a is not None and a.b == 1;assertEquals(1, f());if !errors.Is(err, want);assert!(matches!(f(), Kind::Big));expect(f()).toEqual(0);assert f() == approx(0.3, abs=1e-9)";
        let partial = "expect(f()).toContain('a');assert f();assert 'a' in f();if got < 5;\
            assertTrue(f() > 1);assert.Equal(t, true, f());assertEquals(false, f());expect(f).toThrow();assert f() == approx(3, abs=1)";
        let any = "expect(f()).toBeDefined();assert f() is not None;assert!(f().is_ok());\
            if got == nil;assertNotNull(f());expect(f()).toBeGreaterThanOrEqual(0)";
        for (strength, assertions) in Strength::ALL.into_iter().zip([any, partial, exact]) {
            assertions.split(';').for_each(|it| assert_eq!(Strength::of(it), strength, "{it}"));
        }
        assert_eq!(Strength::of("expect(f()).toBeCloseTo(3, 0);"), Strength::Partial);
        assert_eq!(Strength::of("expect(add(1, -2)).toBeCloseTo(-1)"), Strength::Exact);
    }
}
