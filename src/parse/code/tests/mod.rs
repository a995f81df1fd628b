//! Finds the tests in a file, and whether each would run.

mod inline;
mod rough;
mod ruby;
mod signs;
mod sketch;
mod strength;
#[cfg(test)]
#[allow(clippy::module_inception, reason = "the tests of the module that finds tests")]
mod tests;

use rustc_hash::FxHashMap;

pub use self::inline::{RustFile, may_have_doc_test};
pub use self::signs::imports_only_runner;
pub use self::sketch::{Sketch, Sketcher};
pub use self::strength::{
    Strength, assertion_lines, checks_only_presence, checks_part, expects_error, has_check,
    is_asserting, is_commented_assertion,
};
use super::is_generated;
use super::path::Parts;
use super::syntax::{self, MarkedTest, Marker};
use crate::util::text::is_among;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Test {
    /// The test's title without its suite's, so two tests in a file may have the same name.
    pub name: String,
    /// Counted from 1.
    pub line: usize,
    pub state: TestState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestState {
    Live,
    /// Never runs, or is allowed to fail. The test or its suite has a marker, or the body starts
    /// with a call that skips it.
    Skipped,
    /// Skipped only under some condition.
    Conditional,
    /// Left out because of a focus marker elsewhere in the file.
    Silenced,
}

const TEST_FOLDERS: &str = "test tests __tests__ spec e2e";

/// Whether `scan` could find a test in this file.
pub fn may_contain_tests(path: &str) -> bool {
    (path.ends_with(".rs") || is_test_file(path)) && !is_generated(path)
}

/// Whether the file is test code throughout, in any language. A Rust file with inline tests is not.
pub fn is_test_file(path: &str) -> bool {
    let file = Parts::of(path);
    let ends = |ends: &[&str]| ends.iter().any(|end| file.stem.ends_with(end));
    let named = || {
        matches!(file.stem, "test" | "tests")
            || file.stem.starts_with("test_")
            || ends(&["_test", "_tests", "_spec"])
    };
    let by_name = match file.extension {
        "go" => return ends(&["_test"]),
        "py" | "rs" | "rb" | "c" | "cc" | "cpp" | "exs" | "dart" | "sh" => named(),
        "java" | "kt" | "cs" | "php" | "swift" => ends(&["Test", "Tests", "IT"]),
        _ if syntax::has_grammar(path) && file.extension != "pyi" => {
            named() || ends(&[".test", ".spec", "-test", "-spec", ".cy", ".e2e"])
        }
        _ => return false,
    };
    by_name || file.is_under(TEST_FOLDERS)
}

/// The name of the file that a test file is named after: `cart` for `tests/test_cart.py`.
pub fn subject_of(path: &str) -> &str {
    let stem = Parts::of(path).name.trim_start_matches('+').split('.').next().unwrap_or_default();
    let ends = ["_test", "_tests", "_spec", "-test", "-spec", "Test", "Tests", "IT"];
    let without_end = ends.iter().find_map(|end| stem.strip_suffix(end));
    stem.strip_prefix("test_").or(without_end).unwrap_or(stem)
}

/// Whether the file is the sample that a project starts with, to show that its runner works.
pub fn is_sample(path: &str) -> bool {
    is_among(subject_of(path), "example sample demo smoke sanity placeholder dummy empty")
}

/// The tests in `text`, in file order.
pub fn scan(path: &str, text: &str) -> Vec<Test> {
    if !may_contain_tests(path) {
        return Vec::new();
    }
    let tests = match Parts::of(path).extension {
        "rb" => ruby::find(text),
        _ if syntax::has_grammar(path) => syntax::marked_tests(path, text).unwrap_or_default(),
        _ => return rough::find(text),
    };
    let any_focus = tests.iter().any(|test| test.markers.contains(&Marker::Focus));
    let test = |MarkedTest { title, line, markers }| {
        let state = match () {
            () if markers.contains(&Marker::Skip) => TestState::Skipped,
            () if any_focus && !markers.contains(&Marker::Focus) => TestState::Silenced,
            () if markers.contains(&Marker::Conditional) => TestState::Conditional,
            () => TestState::Live,
        };
        Test { name: title, line, state }
    };
    tests.into_iter().map(test).collect()
}

/// The tests of `new` that could run in `old` and now cannot.
/// Tests that share a name are compared by how many of them run.
pub fn newly_disabled<'a>(old: &[Test], new: &'a [Test]) -> Vec<&'a Test> {
    let is_disabled = |test: &Test| !test.runs();
    // For each name: how many fewer run, and how many more are off.
    let mut shifts: FxHashMap<&str, (isize, isize)> = FxHashMap::default();
    for (tests, sign) in [(old, 1), (new, -1)] {
        for test in tests {
            let (fewer_run, more_disabled) = shifts.entry(&test.name).or_default();
            if is_disabled(test) {
                *more_disabled -= sign;
            } else {
                *fewer_run += sign;
            }
        }
    }
    let was_live = |test: &&Test| {
        shifts.get_mut(test.name.as_str()).is_some_and(|(fewer_run, more_disabled)| {
            (*fewer_run, *more_disabled) = (*fewer_run - 1, *more_disabled - 1);
            *fewer_run >= 0 && *more_disabled >= 0
        })
    };
    new.iter().filter(|test| is_disabled(test)).filter(was_live).collect()
}

impl Test {
    /// Whether the test can run, at least under some condition.
    pub fn runs(&self) -> bool {
        matches!(self.state, TestState::Live | TestState::Conditional)
    }
}

/// Each test as `name=State`, for the languages' own tests.
#[cfg(test)]
fn states(path: &str, text: &str) -> String {
    let show = |test: Test| format!("{}={:?}", test.name, test.state);
    scan(path, text).into_iter().map(show).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod any_language {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn test_files_are_known_by_name_or_folder() {
        for path in
            ["a.test.tsx", "e2e/a.js", "test_a.py", "a_test.go", "tests/it/a.rs", "ATest.java"]
        {
            assert!(is_test_file(path) && may_contain_tests(path), "{path}");
        }
        for path in ["src/latest.ts", "tests/data.json", "test/helper.go", "src/lib.rs"] {
            assert!(!is_test_file(path), "{path}");
        }
        assert!(may_contain_tests("src/lib.rs") && !may_contain_tests("node_modules/a/a.test.js"));
    }

    #[test]
    fn an_already_skipped_test_of_the_same_name_is_not_reported() {
        let lines = |old: &str, new: &str| {
            let (old, new) = (scan("a.test.js", old), scan("a.test.js", new));
            newly_disabled(&old, &new).iter().map(|test| test.line).collect::<Vec<_>>()
        };
        let (live, disabled) = ("it('a', f)\n", "it.skip('a', f)\n");
        assert_eq!(lines(live, &format!("\n{disabled}")), [2]);
        assert_eq!(lines(&[live, disabled].concat(), &[disabled, live].concat()), [0; 0]);
        assert_eq!(lines(&[live, disabled].concat(), disabled), [0; 0]);
        assert_eq!(lines(live, &[disabled, live].concat()), [0; 0]);
        assert_eq!(lines(&[live, disabled].concat(), &[disabled, disabled].concat()).len(), 1);
    }

    const PIECES: &str = "it test describe .skip .each def class fn func Test @Test @ #[ #[test] mod do \
        const = ( ) [ ] { } ' \" ` ''' \\ / /* */ # ${ #{ r#\" <<~A A %w =begin é , : => \n \n\t";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn broken_source_is_scanned_to_its_end(
            pieces in prop::collection::vec((prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), " ?"), 0..60),
        ) {
            let text: String = pieces.iter().flat_map(|(piece, gap)| [*piece, gap]).collect();
            for extension in ["js", "py", "rs", "go", "java", "rb"] {
                for test in scan(&format!("tests/a_test.{extension}"), &text) {
                    prop_assert!((1..=text.lines().count()).contains(&test.line));
                }
            }
        }
    }
}
