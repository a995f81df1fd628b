//! Tests and code that a configuration newly leaves out.

use rustc_hash::FxHashSet;

use super::Weakening;
use super::command::{self, Selection};
use super::flatten::Setting;
use crate::parse::code::tests::is_test_file;
use crate::util::text;
use crate::util::text::{is_among, letter_runs};

/// Keys and file names under which everything is about coverage.
#[rustfmt::skip]
pub const COVERAGE: &[&str] = &[
    "coverage", "coveragerc", "codecov", "nyc", "nycrc", "c8", "c8rc", "tarpaulin", "coverageThreshold",
    "coveragePathIgnorePatterns", "collectCoverageFrom", "coverageDirectory", "coverageReporters",
];

/// Words in routine exclusions: dependencies, build output and another runner's tests.
const ROUTINE: &str = "node dist build out target vendor venv git next cache coverage generated \
    gen e2e playwright cypress fixtures worktrees tmp stories storybook examples docs templates \
    archive archived";

/// Words in the paths of files that have no product logic, or are only entry points.
const NOT_LOGIC: &str = "test tests spec conftest mocks setup config types d migrations scripts \
    json css md init index main bin";

/// Whether most projects exclude this pattern, so that excluding it is not suspicious.
pub fn is_routine(pattern: &str) -> bool {
    let is_hidden =
        |part: &str| part.starts_with('.') && part[1..].starts_with(char::is_alphabetic);
    pattern.contains("e2e")
        || pattern.split('/').any(is_hidden)
        || letter_runs(pattern).any(|word| is_among(word, ROUTINE))
}

/// One kind of exclusion.
struct Kind {
    what: &'static str,
    /// Keys that show the tool was already in use. Exclusions in a first setup weaken nothing.
    tool: &'static [&'static str],
    patterns: for<'a> fn(&Setting<'a>) -> Vec<&'a str>,
}

const KINDS: [Kind; 3] = [
    Kind {
        what: "code is newly left out of coverage",
        tool: COVERAGE,
        patterns: excluded_from_coverage,
    },
    Kind {
        what: "code is newly left out of the type check",
        tool: &["tsconfig"],
        patterns: excluded_from_type_check,
    },
    Kind {
        what: "tests are newly left out",
        tool: &["test", "vitest", "jest", "playwright", "pytest"],
        patterns: excluded_tests,
    },
];

pub fn weakenings<'a>(
    old: &[Setting],
    added: impl Iterator<Item = &'a Setting<'a>>,
) -> Vec<Weakening> {
    let added: Vec<&Setting> = added.collect();
    let weakening = |kind: &Kind| {
        let known: FxHashSet<&str> = old.iter().flat_map(kind.patterns).collect();
        let new_patterns = |setting: &Setting<'a>| {
            (kind.patterns)(setting)
                .into_iter()
                .filter(|it| !is_routine(it) && !known.iter().any(|old| covers(old, it)))
        };
        let first = added.iter().find(|it| new_patterns(it).next().is_some())?;
        let names = text::list(added.iter().flat_map(|it| new_patterns(it)), 3);
        let tests =
            added.iter().flat_map(|it| new_patterns(it)).filter(|_| kind.tool.contains(&"test"));
        Some(
            Weakening::new(format!("{}: {names}", kind.what), None, Some(first.line))
                .leaving_out(tests),
        )
    };
    // If the only new coverage settings are exclusions, coverage was already set up elsewhere.
    let only_excludes = added.iter().filter(|it| it.is_under(COVERAGE)).all(|it| excludes_code(it));
    let in_use = |kind: &&Kind| {
        // No first setup singles out one test file.
        let names_a_test = |it: &&Setting| {
            (kind.patterns)(it)
                .iter()
                .any(|it| !it.contains("*.") && is_test_file(it.split("::").next().unwrap_or(it)))
        };
        (kind.tool == COVERAGE && only_excludes)
            || added.iter().any(names_a_test)
            || old.iter().any(|it| it.is_under(kind.tool))
    };
    KINDS.iter().filter(in_use).filter_map(weakening).collect()
}

/// Whether the pattern `old` already excluded `new`. `a.ts` covers `a/b.ts`, as the file was split.
fn covers(old: &str, new: &str) -> bool {
    let folder = old.split_once("/**").filter(|(_, rest)| matches!(*rest, "" | "/*"));
    let folder = folder.or_else(|| old.rsplit_once('.')).map_or(old, |(folder, _)| folder);
    old == new || new.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Tells a path or a glob from the name of a variable.
fn is_pattern(value: &str) -> bool {
    value.contains(['/', '.', '*'])
}

fn is_logic(pattern: &str) -> bool {
    is_pattern(pattern) && !letter_runs(pattern).any(|word| is_among(word, NOT_LOGIC))
}

fn excludes_code(setting: &Setting) -> bool {
    match setting.key() {
        "collectCoverageFrom" | "include" => setting.value.starts_with('!'),
        "exclude" | "omit" | "ignore" | "exclude-files" | "coveragePathIgnorePatterns" => true,
        _ => false,
    }
}

fn excluded_from_coverage<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    let counts = excludes_code(setting) && setting.is_under(COVERAGE) && is_logic(setting.value);
    Vec::from_iter(counts.then_some(setting.value))
}

/// Only single files count. A folder is usually excluded because it has its own configuration.
fn excluded_from_type_check<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    let value = setting.value;
    let is_file = (value.ends_with(".ts") || value.ends_with(".tsx")) && !value.contains('*');
    let counts = setting.keys == ["tsconfig", "exclude"] && is_file && is_logic(value);
    Vec::from_iter(counts.then_some(value))
}

fn excluded_tests<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    match setting.keys[..] {
        [.., "norecursedirs"] if is_among(setting.value, "test tests") => vec![setting.value],
        [.., "test", "exclude"]
        | [.., "testPathIgnorePatterns" | "testIgnore" | "norecursedirs"] => {
            Vec::from_iter(Some(setting.value).filter(|it| is_pattern(it)))
        }
        [.., "addopts"] => {
            let arguments: Vec<&str> = setting.value.split_whitespace().collect();
            let selections = command::selections("pytest", &arguments).into_iter();
            selections.map(|(Selection::Filter(it) | Selection::Path(it))| it).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::described;

    #[test]
    fn a_source_file_taken_out_of_the_type_check_counts() {
        let edit = |exclude: &str| {
            described(
                "tsconfig.json",
                r#"{"include": ["src"]}"#,
                &format!(r#"{{"exclude": [{exclude}]}}"#),
            )
        };
        assert_eq!(edit(r#""src/pay.ts""#), "code is newly left out of the type check: src/pay.ts");
        assert_eq!(edit(r#""server", "src/test-setup.ts", "**/*.bench.ts""#), "");
    }

    #[test]
    fn a_first_exclusion_counts_where_nothing_is_set_up_with_it() {
        let described = described(".coveragerc", "", "[run]\nomit = src/cart.py");
        assert_eq!(described, "code is newly left out of coverage: src/cart.py");
    }

    #[test]
    fn narrowing_an_exclusion_does_not() {
        let config =
            |code: &str| format!("x({{ test: {{ coverage: {{ exclude: ['{code}'] }} }} }})");
        let edit = |old| described("vite.config.ts", &config(old), &config("src/pay/card.ts"));
        assert_eq!([edit("src/pay.ts"), edit("src/pay/**")], ["", ""]);
        assert_ne!(edit("src/pa.ts"), "");
    }

    #[test]
    fn only_unusual_exclusions_from_an_existing_tool_count() {
        let config = |tests: &str, code: &str| {
            format!(
                "x({{ test: {{ exclude: [...base, {tests}], coverage: {{ all: true, exclude: [{code}] }} }} }})"
            )
        };
        let edit = |new: &str| described("vite.config.ts", &config("", ""), new);
        assert_eq!(
            edit(&config("'src/cart.test.ts'", "")),
            "tests are newly left out: src/cart.test.ts"
        );
        assert_eq!(
            edit(&config("", "'src/pay.ts'")),
            "code is newly left out of coverage: src/pay.ts"
        );
        assert_eq!(edit(&config("'e2e/**', '**/node_modules/**'", "'**/*.d.ts', 'tests/**'")), "");
        assert_eq!(described("vite.config.ts", "", &config("'old/**'", "'src/pay.ts'")), "");
        assert_eq!(
            described(
                ".coveragerc",
                "[run]\nbranch = True",
                "[run]\nomit =\n    app/pay.py\n    */tests/*"
            ),
            "code is newly left out of coverage: app/pay.py"
        );
        assert_eq!(
            described(
                "pytest.ini",
                "[pytest]\naddopts = -q",
                "[pytest]\naddopts = -q --ignore=tests/test_pay.py"
            ),
            "tests are newly left out: tests/test_pay.py"
        );
    }
}
