//! A rough picture of a test file, made from its lines alone.
//!
//! Parsing every version of every test file would make a long audit many times slower. Comparing
//! two sketches tells the rules when a change deserves it. A sketch may suspect too much.

use std::hash::BuildHasher;

use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::signs::{declares_test, is_commented_out, may_skip, mocked_name};
use super::strength::{Strength, is_asserting, is_assertion};
use super::{rough, subject_of};
use crate::parse::code::path::Parts;
use crate::parse::code::syntax;
use crate::parse::code::tokens::{names, without_strings};

#[derive(Debug, Default)]
pub struct Sketch {
    /// What comes before the first test, and then one section for each test.
    sections: Vec<Section>,
    /// A hash of the lines that may turn a test off, and of the tests that they are in or after.
    skips: Option<u64>,
    /// Whether the file imports the one that it is named after, and does not mock it.
    uses_subject: bool,
}

#[derive(Debug, Default)]
struct Section {
    /// A hash of the line that declares the test.
    id: u64,
    /// How many assertions there are of each strength or more.
    assertions: [u32; 3],
    /// The commas in what may be a table of cases.
    commas: usize,
    /// Lines that may end the test early, or turn its result round.
    exits: u32,
    /// Whether an assertion looks at more than a literal.
    checks_a_value: bool,
    /// Whether anything is called besides assertions.
    calls: bool,
    /// Whether it may catch a failure, or call something that it has mocked.
    may_hide: bool,
}

/// What is carried from line to line while a file is sketched.
#[derive(Default)]
struct Reader<'a> {
    sketch: Sketch,
    section: Section,
    extension: &'a str,
    subject: &'a str,
    /// The functions that were mocked, each with a `(` after it.
    mocked: Vec<String>,
    mocks_subject: bool,
    /// Set from a test's first attribute until the line that has its name.
    is_in_header: bool,
    follows_header: bool,
}

impl Sketch {
    pub fn of(path: &str, text: &str) -> Self {
        let extension = Parts::of(path).extension;
        let is_rough = extension != "rb" && !syntax::has_grammar(path);
        let starts = is_rough.then(|| Vec::from_iter(rough::find(text).iter().map(|it| it.line)));
        let text = if extension == "rs" { from_first_test(text) } else { text };
        let mut reader = Reader { extension, subject: subject_of(path), ..Reader::default() };
        let mut closer = None;
        for (number, line) in (1..).zip(text.lines().map(str::trim_ascii)) {
            if !is_commented_out(line, extension, &mut closer) && line.len() > 2 {
                let declares = match &starts {
                    Some(starts) => starts.binary_search(&number).is_ok(),
                    None => declares_test(extension, line),
                };
                reader.read(line, declares);
            }
        }
        reader.sketch.sections.push(reader.section);
        reader.sketch.uses_subject &= !reader.mocks_subject;
        reader.sketch
    }

    pub fn test_count(&self) -> usize {
        self.sections.len().saturating_sub(1)
    }

    pub fn may_skip(&self) -> bool {
        self.skips.is_some()
    }

    /// Whether a test may be off that was not in `old`: a marker has changed, or a test has moved.
    pub fn may_skip_more(&self, old: &Self) -> bool {
        let mut ids = self.sections.iter().map(|it| it.id);
        let is_in_order = old.sections.iter().all(|was| ids.any(|id| id == was.id));
        self.may_skip() && (self.skips != old.skips || !is_in_order)
    }

    /// Whether the tests may have been pointed at a mock or a copy of what they test.
    pub fn may_drop_subject(&self, old: &Self) -> bool {
        old.uses_subject && !self.uses_subject
    }

    /// Whether a test of `old` may demand less here.
    pub fn may_weaken(&self, old: &Self) -> bool {
        let mut now = FxHashMap::<u64, Vec<&Section>>::default();
        self.sections.iter().rev().for_each(|it| now.entry(it.id).or_default().push(it));
        let is_same_length = self.sections.len() == old.sections.len();
        let is_weaker = |(index, was): (usize, &Section)| {
            let renamed = || self.sections.get(index).filter(|_| is_same_length);
            now.get_mut(&was.id).and_then(Vec::pop).or_else(renamed).is_some_and(|is| {
                is.assertions.iter().zip(was.assertions).any(|(is, was)| *is < was)
                    || is.commas < was.commas
                    || (index > 0 && (is.exits > was.exits || (is.may_hide && !was.may_hide)))
                    || (was.checks_a_value && !is.checks_a_value)
                    || (was.calls && !is.calls)
            })
        };
        self.may_drop_subject(old) || old.sections.iter().enumerate().any(is_weaker)
    }

    /// How many tests that `old` lacks may be unable to fail.
    pub fn hollow_suspects(&self, old: &Self) -> usize {
        let is_suspect = |it: &&Section| {
            it.may_hide || !it.calls || (it.assertions[0] > 0 && !it.checks_a_value)
        };
        let suspects = self.sections.iter().skip(1).filter(is_suspect);
        suspects.filter(|it| old.sections.iter().all(|was| was.id != it.id)).count()
    }
}

/// A Rust file without the source that comes before its tests.
fn from_first_test(text: &str) -> &str {
    let starts = ["test]", "test)]", "test("].map(|it| memmem::find_iter(text.as_bytes(), it));
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |it| it + 1);
    let is_attribute = |start: &usize| text[*start..].trim_ascii_start().starts_with('#');
    let first = starts.into_iter().filter_map(|all| all.map(line_start).find(is_attribute)).min();
    // An attribute such as `#[ignore]` may come first.
    first.map_or("", |start| &text[text[..start].rfind("\n\n").unwrap_or(0)..])
}

impl Reader<'_> {
    fn read(&mut self, line: &str, declares: bool) {
        if declares {
            self.sketch.sections.push(std::mem::take(&mut self.section));
            self.is_in_header = true;
        }
        let is_header = self.is_in_header;
        if is_header && !line.starts_with(['@', '#']) {
            (self.section.id, self.is_in_header) = (FxBuildHasher.hash_one(line), false);
        }
        let (mut may_mock, mut may_assert, mut is_table) =
            (false, false, line.starts_with(['{', '(', '[']));
        for name in names(line) {
            match name {
                "catch" | "except" | "suppress" | "catch_unwind" => self.section.may_hide = true,
                "mock" | "patch" | "setattr" | "spyOn" | "stub" | "when" | "given" => {
                    may_mock = true
                }
                "each" | "parametrize" | "CsvSource" | "ValueSource" => is_table = true,
                "from" | "import" | "require" => {
                    self.sketch.uses_subject |= line.contains(self.subject)
                }
                "return" => self.read_return(line),
                "should_panic" | "Logf" => self.section.exits += 1,
                "if" => {
                    self.section.exits +=
                        u32::from(line.contains("(false") || line.contains(" False"))
                }
                _ if may_skip(name, line) => self.add_skip(line),
                _ => {}
            }
            may_assert = may_assert || is_asserting(name);
        }
        self.follows_header = is_header;
        self.section.commas += if is_table { line.matches(',').count() } else { 0 };
        self.mocks_subject |= may_mock
            && names(line).any(|it| it == "mock")
            && line.contains(&format!("/{}", self.subject));
        match may_mock.then(|| mocked_name(line)).flatten() {
            Some(name) => self.mocked.push(format!("{name}(")),
            None => {
                let mut recent = self.mocked.iter().rev().take(4);
                self.section.may_hide |= self.mocks_subject
                    || (!line.starts_with("verify") && recent.any(|it| line.contains(it)));
            }
        }
        let assertion = match is_header {
            // A test on one line has its assertion after its title.
            true => ["expect(", "assert"].iter().find_map(|it| Some(&line[line.find(it)?..])),
            false if self.extension == "go" && line.starts_with("if ") => Some(line),
            false => Some(line)
                .filter(|it| (may_assert || it.starts_with("require.")) && is_assertion(it)),
        };
        match assertion {
            Some(assertion) => self.section.add_assertion(assertion),
            None => {
                self.section.calls = self.section.calls || (!is_header && line.contains(['(', '<']))
            }
        }
    }

    fn read_return(&mut self, line: &str) {
        let is_bare = line.trim_end_matches([';', ' ', '}']).ends_with("return")
            || line.contains("{ return;");
        self.section.exits += u32::from(is_bare);
        if is_bare && (self.follows_header || line.contains("=> { return")) {
            self.add_skip(line);
        }
    }

    fn add_skip(&mut self, line: &str) {
        self.sketch.skips =
            Some(FxBuildHasher.hash_one((self.sketch.skips, self.section.id, line)));
    }
}

impl Section {
    fn add_assertion(&mut self, assertion: &str) {
        let strength = Strength::of(assertion) as usize;
        self.assertions[..=strength].iter_mut().for_each(|count| *count += 1);
        if self.checks_a_value && self.calls {
            return;
        }
        let code = without_strings(assertion);
        let is_value = |name: &&str| {
            !name.starts_with(|it: char| it.is_ascii_digit())
                && !is_asserting(name)
                && !name.strip_prefix("to").is_some_and(|it| it.starts_with(char::is_uppercase))
                && !matches!(
                    *name,
                    "true"
                        | "True"
                        | "false"
                        | "self"
                        | "t"
                        | "if"
                        | "require"
                        | "Equal"
                        | "ok"
                        | "equal"
                        | "strictEqual"
                )
        };
        let values: Vec<_> = names(&code).filter(is_value).collect();
        let is_tautology = matches!(values[..], [one, other] if one == other)
            || code.contains("or True")
            || code.contains("|| true");
        self.checks_a_value |= (!values.is_empty() || code.ends_with('(')) && !is_tautology;
        self.calls |= values.iter().any(|it| code.contains(&format!("{it}(")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "it('skips a page', () => {\n  expect(page(1)).toBe('a')\n})\n";

    fn sketch(text: &str) -> Sketch {
        Sketch::of("a.test.js", text)
    }

    #[test]
    fn ordinary_changes_give_no_cause_to_parse() {
        let old = sketch(TEST);
        for new in [TEST.replace("'a'", "'b'"), [TEST, &TEST.replace("skips", "turns")].concat()] {
            let new = sketch(&new);
            assert!(!new.may_skip() && !new.may_weaken(&old) && new.hollow_suspects(&old) == 0);
        }
    }

    #[test]
    fn tests_in_a_comment_are_not_counted() {
        assert_eq!(sketch(&format!("{TEST}/*\n{TEST}*/\n{TEST}")).test_count(), 2);
    }
}
