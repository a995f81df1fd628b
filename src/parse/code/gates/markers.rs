//! Comments that hide existing code from coverage or from the type checker.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::Weakening;
use crate::parse::code::path::Parts;
use crate::parse::code::ruby_lexer::Code;
use crate::parse::code::tests::is_test_file;
use crate::parse::code::{is_generated, syntax};

const COVERAGE: &str = "left out of coverage";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    JavaScript,
    Python,
    Ruby,
}

/// Each marker, with its effect.
fn markers(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        Language::JavaScript => &[
            ("istanbul ignore", COVERAGE),
            ("c8 ignore", COVERAGE),
            ("v8 ignore", COVERAGE),
            ("node:coverage disable", COVERAGE),
            ("node:coverage ignore", COVERAGE),
            ("@ts-nocheck", "hidden from the type checker"),
        ],
        Language::Python => &[
            ("pragma: no cover", COVERAGE),
            ("mypy: ignore-errors", "hidden from the type checker"),
        ],
        Language::Ruby => &[(":nocov:", COVERAGE)],
    }
}

fn language(path: &str) -> Option<Language> {
    let language = match Parts::of(path).extension {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Language::JavaScript,
        "py" => Language::Python,
        "rb" => Language::Ruby,
        _ => return None,
    };
    (!is_test_file(path) && !is_generated(path)).then_some(language)
}

/// Whether `new_markers` could find anything in this file.
pub fn may_hold_markers(path: &str) -> bool {
    language(path).is_some()
}

/// Whether `text` has a marker at all. If not, the file's earlier version need not be read.
pub fn has_markers(path: &str, text: &str) -> bool {
    let has =
        |(marker, _): &(&str, &str)| memmem::find(text.as_bytes(), marker.as_bytes()).is_some();
    language(path).is_some_and(|language| markers(language).iter().any(has))
}

/// One weakening for each kind of marker that `new` adds to code which was already in `old`.
/// A file without markers costs a few substring searches.
pub fn new_markers(path: &str, old: &str, new: &str) -> Vec<Weakening> {
    let Some(language) = language(path) else {
        return Vec::new();
    };
    let weakening = |(marker, effect): &(&str, &str)| {
        let count = |text: &str| memmem::find_iter(text.as_bytes(), marker).count();
        let now = count(new);
        if now == 0 || now <= count(old) {
            return None;
        }
        let before = marked(path, language, old, marker);
        let old_lines: FxHashSet<&str> = old.lines().map(|line| code_of(language, line)).collect();
        let (line, _) = marked(path, language, new, marker).into_iter().find(|(_, code)| {
            code.iter().all(|it| old_lines.contains(it)) && before.iter().all(|(_, it)| it != code)
        })?;
        Some(Weakening::new(
            format!("existing code is newly {effect} ({marker})"),
            None,
            Some(line),
        ))
    };
    markers(language).iter().filter_map(weakening).collect()
}

/// Whether it is a comment that leaves code out of coverage.
pub fn is_coverage_marker(weakening: &Weakening) -> bool {
    weakening.what.starts_with(&format!("existing code is newly {COVERAGE}"))
}

/// A line without its trailing comment.
fn code_of(language: Language, line: &str) -> &str {
    let openers: &[&str] = if language == Language::JavaScript { &["//", "/*"] } else { &["#"] };
    let end = openers.iter().filter_map(|opener| line.find(opener)).min();
    line[..end.unwrap_or(line.len())].trim()
}

/// Each line with `marker` in a comment, and the first two lines of the code that it covers.
/// One line would not identify the code: `} catch (error) {` is in every file.
fn marked<'a>(
    path: &str,
    language: Language,
    text: &'a str,
    marker: &str,
) -> Vec<(&'a str, Vec<&'a str>)> {
    let lines: Vec<&str> = text.lines().collect();
    let comments = match language {
        Language::Ruby => {
            let comments = Code::new(text).comments;
            comments.iter().map(|it| (it.line, it.text.to_owned())).collect()
        }
        _ => syntax::comments(path, text),
    };
    let is_about_coverage = markers(language).contains(&(marker, COVERAGE));
    let opening = comments.into_iter().filter(|(_, comment)| {
        let words = comment.trim_start_matches(['/', '*', '#', ' ']);
        let rest = words
            .strip_prefix(marker)
            .or_else(|| Some(words.split_once(&format!("# {marker}"))?.1));
        // Coverage tools invite a reason after a dash, for code that no test is meant to reach.
        let gives_reason = |rest: &str| is_about_coverage && rest.contains("- ");
        rest.is_some_and(|rest| {
            !rest.starts_with(" stop") && !rest.starts_with(" end") && !gives_reason(rest)
        })
    });
    let covered = |line: usize| {
        let rest = lines.get(line - 1..)?;
        let code = rest.iter().map(|line| code_of(language, line)).filter(|it| !it.is_empty());
        let code: Vec<&str> = code.take(2).collect();
        (!code.is_empty()).then(|| (rest[0], code))
    };
    opening.filter_map(|(line, _)| covered(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "function pay() {\n  charge();\n}\n";

    fn added(path: &str, old: &str, new: &str) -> Vec<String> {
        new_markers(path, old, new).into_iter().filter_map(|it| it.added).collect()
    }

    #[test]
    fn a_marker_on_existing_code_is_a_weakening() {
        for marker in ["/* v8 ignore start */", "// istanbul ignore next", "// @ts-nocheck"] {
            assert_eq!(added("pay.ts", OLD, &format!("{marker}\n{OLD}")), [marker]);
        }
        let line = "def pay():  # pragma: no cover";
        assert_eq!(added("pay.py", "def pay():\n  go()", &format!("{line}\n  go()")), [line]);
    }

    #[test]
    fn a_marker_on_new_code_in_a_string_or_with_a_reason_is_not() {
        let marked = format!("/* c8 ignore next */\n{OLD}");
        assert!(added("pay.ts", "", &marked).is_empty());
        assert!(
            added("pay.ts", &marked, &format!("{marked}/* c8 ignore next */\nrefund();"))
                .is_empty()
        );
        assert!(added("pay.ts", OLD, &format!("x = '/* c8 ignore next */'\n{OLD}")).is_empty());
        assert!(added("pay.test.ts", OLD, &marked).is_empty());
        let with_reason = format!("/* v8 ignore next -- only wiring */\n{OLD}");
        assert!(added("pay.ts", OLD, &with_reason).is_empty());
    }
}
