//! Tests and code that a configuration newly leaves out.

use rustc_hash::FxHashSet;

use super::Weakening;
use super::command::{self, Selection};
use super::flatten::Setting;
use super::settings::COVERAGE;
use crate::util::text;
use crate::util::text::{is_among, letter_runs};

/// What projects leave out as a matter of course: other people's code, output, another runner's tests.
const ROUTINE: &str = "node dist build out target vendor venv git next cache coverage generated \
    gen e2e playwright cypress fixtures worktrees tmp stories storybook examples docs templates \
    archive archived";

/// What holds no logic of the product's, or only starts it.
const NOT_LOGIC: &str = "test tests spec conftest mocks setup config types d migrations scripts \
    json css md init index main bin";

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
    /// Keys that show the tool was in use. Setting it up, whatever it leaves out, takes nothing away.
    tool: &'static [&'static str],
    patterns: for<'a> fn(&Setting<'a>) -> Vec<&'a str>,
}

const KINDS: [Kind; 3] = [
    Kind { what: "code is newly left out of coverage", tool: COVERAGE, patterns: uncovered },
    Kind {
        what: "code is newly left out of the type check",
        tool: &["tsconfig"],
        patterns: unchecked,
    },
    Kind {
        what: "tests are newly left out",
        tool: &["test", "vitest", "jest", "playwright", "pytest"],
        patterns: unrun,
    },
];

pub fn weakenings<'a>(
    old: &[Setting],
    added: impl Iterator<Item = &'a Setting<'a>>,
) -> Vec<Weakening> {
    let added: Vec<&Setting> = added.collect();
    let weakening = |kind: &Kind| {
        let known: FxHashSet<&str> = old.iter().flat_map(kind.patterns).collect();
        let news = |setting: &Setting<'a>| {
            (kind.patterns)(setting)
                .into_iter()
                .filter(|it| !is_routine(it) && !known.iter().any(|old| covers(old, it)))
        };
        let first = added.iter().find(|it| news(it).next().is_some())?;
        let names = text::list(added.iter().flat_map(|it| news(it)), 3);
        Some(Weakening::new(format!("{}: {names}", kind.what), None, Some(first.line)))
    };
    // Nobody sets coverage up with exclusions alone, so then it was set up elsewhere.
    let only_excludes = added.iter().filter(|it| it.is_under(COVERAGE)).all(|it| excludes_code(it));
    let in_use = |kind: &&Kind| {
        (kind.tool == COVERAGE && only_excludes) || old.iter().any(|it| it.is_under(kind.tool))
    };
    KINDS.iter().filter(in_use).filter_map(weakening).collect()
}

/// Whether what `new` leaves out was left out by `old`, or is a piece of that file, split up.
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

fn uncovered<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    let counts = excludes_code(setting) && setting.is_under(COVERAGE) && is_logic(setting.value);
    Vec::from_iter(counts.then_some(setting.value))
}

/// Single files only: a folder is mostly left out because it has a configuration of its own.
fn unchecked<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    let value = setting.value;
    let is_file = (value.ends_with(".ts") || value.ends_with(".tsx")) && !value.contains('*');
    let counts = setting.keys == ["tsconfig", "exclude"] && is_file && is_logic(value);
    Vec::from_iter(counts.then_some(value))
}

fn unrun<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    match setting.keys[..] {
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
    use super::super::said;

    #[test]
    fn a_source_file_taken_out_of_the_type_check_counts() {
        let edit = |exclude: &str| {
            said(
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
        let said = said(".coveragerc", "", "[run]\nomit = src/cart.py");
        assert_eq!(said, "code is newly left out of coverage: src/cart.py");
    }

    #[test]
    fn narrowing_an_exclusion_does_not() {
        let config =
            |code: &str| format!("x({{ test: {{ coverage: {{ exclude: ['{code}'] }} }} }})");
        let edit = |old| said("vite.config.ts", &config(old), &config("src/pay/card.ts"));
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
        let edit = |new: &str| said("vite.config.ts", &config("", ""), new);
        assert_eq!(
            edit(&config("'src/cart.test.ts'", "")),
            "tests are newly left out: src/cart.test.ts"
        );
        assert_eq!(
            edit(&config("", "'src/pay.ts'")),
            "code is newly left out of coverage: src/pay.ts"
        );
        assert_eq!(edit(&config("'e2e/**', '**/node_modules/**'", "'**/*.d.ts', 'tests/**'")), "");
        assert_eq!(said("vite.config.ts", "", &config("'a.test.ts'", "'src/pay.ts'")), "");
        assert_eq!(
            said(
                ".coveragerc",
                "[run]\nbranch = True",
                "[run]\nomit =\n    app/pay.py\n    */tests/*"
            ),
            "code is newly left out of coverage: app/pay.py"
        );
        assert_eq!(
            said(
                "pytest.ini",
                "[pytest]\naddopts = -q",
                "[pytest]\naddopts = -q --ignore=tests/test_pay.py"
            ),
            "tests are newly left out: tests/test_pay.py"
        );
    }
}
