//! Finds the tests in a file, and whether each would run.

mod go;
mod java;
mod javascript;
mod python;
mod rough;
mod ruby;
mod rust;

use std::ops::{AddAssign, Range};

use rustc_hash::FxHashMap;

use super::is_generated;
use super::lex::{Code, Language};
use super::path::Parts;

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

/// A count of tests. For most commits the rules need nothing more.
#[derive(Debug, Clone, Copy, Default)]
pub struct TestCounts {
    pub all: usize,
    /// How many of them cannot run.
    pub disabled: usize,
}

const TEST_FOLDERS: &str = "test tests __tests__ spec e2e";

/// Whether `scan` could find a test in this file.
pub fn may_contain_tests(path: &str) -> bool {
    match Language::of_extension(Parts::of(path).extension) {
        Some(Language::Rust) => !is_generated(path),
        _ => is_test_file(path) && !is_generated(path),
    }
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
        other if Language::of_extension(other).is_some() => {
            named() || ends(&[".test", ".spec", "-test", "-spec", ".cy", ".e2e"])
        }
        _ => return false,
    };
    by_name || file.is_under(TEST_FOLDERS)
}

/// The tests in `text`, in file order.
pub fn scan(path: &str, text: &str) -> Vec<Test> {
    if !may_contain_tests(path) {
        return Vec::new();
    }
    let Some(language) = Language::of_extension(Parts::of(path).extension) else {
        return rough::find(text);
    };
    let find = match language {
        Language::Rust if !text.contains("test") => return Vec::new(),
        Language::Rust => rust::find,
        Language::JavaScript => javascript::find,
        Language::Python => python::find,
        Language::Go => go::find,
        Language::Java => java::find,
        Language::Ruby => ruby::find,
    };
    let code = Code::new(language, text);
    let mut outline = Outline::default();
    find(&code, &mut outline);
    outline.resolve(&code)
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

impl TestCounts {
    pub fn of(tests: &[Test]) -> Self {
        Self { all: tests.len(), disabled: tests.iter().filter(|test| !test.runs()).count() }
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.disabled += other.disabled;
    }
}

impl Test {
    /// Whether the test can run, at least under some condition.
    pub fn runs(&self) -> bool {
        matches!(self.state, TestState::Live | TestState::Conditional)
    }
}

/// Something in the source that decides whether the tests under it run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TestMarker {
    Skip,
    Conditional,
    Focus,
}

/// The tests and markers that a language's scanner finds. Positions are token indices.
#[derive(Default)]
struct Outline {
    /// In file order.
    tests: Vec<(usize, String)>,
    markers: Vec<(Range<usize>, TestMarker)>,
}

impl Outline {
    fn test(&mut self, at: usize, name: impl Into<String>) {
        self.tests.push((at, name.into()));
    }

    /// Applies `markers` to every test that starts within `range`.
    fn mark(&mut self, range: Range<usize>, markers: impl IntoIterator<Item = TestMarker>) {
        self.markers.extend(markers.into_iter().map(|marker| (range.clone(), marker)));
    }

    fn resolve(self, code: &Code) -> Vec<Test> {
        let mut marked = vec![[false; 3]; self.tests.len()];
        let first_from = |index: usize| self.tests.partition_point(|(at, _)| *at < index);
        for (range, marker) in &self.markers {
            let covered = marked.get_mut(first_from(range.start)..first_from(range.end));
            for markers in covered.unwrap_or_default() {
                markers[*marker as usize] = true;
            }
        }
        let any_focus = marked.iter().any(|[.., focused]| *focused);
        let test = |((at, name), [skipped, conditional, focused]): ((usize, String), [bool; 3])| {
            let state = match () {
                () if skipped => TestState::Skipped,
                () if any_focus && !focused => TestState::Silenced,
                () if conditional => TestState::Conditional,
                () => TestState::Live,
            };
            let line = code.tokens.get(at).map_or(1, |token| token.line);
            Test { name, line, state }
        };
        self.tests.into_iter().zip(marked).map(test).collect()
    }
}

/// `Skip` if the skip is certain, and otherwise `Conditional`.
fn skip(certain: bool) -> TestMarker {
    if certain { TestMarker::Skip } else { TestMarker::Conditional }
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
