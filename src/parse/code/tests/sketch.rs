//! A rough picture of a test file, made from its lines alone.
//!
//! Parsing every version of every test file would make a long audit many times slower. Comparing
//! two sketches tells the rules when a change deserves it. A sketch may suspect too much.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::signs::{Signs, declares_test, is_commented_out, mocked_name};
use super::{RustFile, is_commented_assertion, is_test_file, rough, subject_of};
use crate::parse::code::path::Parts;
use crate::parse::code::syntax;
use crate::parse::code::tokens::names;
use crate::util::lines;

#[derive(Debug, Default)]
pub struct Sketch {
    /// What comes before the first test, and then one section for each test.
    sections: Vec<Section>,
    /// A hash of the lines that may turn a test off, and of the tests that they are in or after.
    skips: Option<u64>,
    /// Whether the file imports the one that it is named after, and does not mock it.
    uses_subject: bool,
    /// How many assertions seem made to pass, or are in comments.
    disarmed: usize,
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
    subject: &'a str,
    /// The functions that were mocked, each with a `(` after it.
    mocked: Vec<String>,
    mocks_subject: bool,
    /// Set from a test's first attribute until the line that has its name.
    is_in_header: bool,
    follows_header: bool,
}

/// Makes sketches. The versions of a file share most of their lines, so it reads each line once.
#[derive(Default)]
pub struct Sketcher {
    known: FxHashMap<u64, Signs>,
}

impl Sketcher {
    pub fn sketch(&mut self, path: &str, text: &str) -> Sketch {
        let extension = Parts::of(path).extension;
        let is_rough = extension != "rb" && !syntax::has_grammar(path);
        let starts = is_rough.then(|| Vec::from_iter(rough::find(text).iter().map(|it| it.line)));
        let inline = (extension == "rs" && !is_test_file(path)).then(|| RustFile::split(text));
        let text = inline.as_ref().map_or(text, |file| &file.tests);
        let mut reader = Reader { subject: subject_of(path), ..Reader::default() };
        let mut closer = None;
        for (number, (_, line)) in (1..).zip(lines::split(text)) {
            let line = line.trim_ascii();
            if is_commented_out(line, extension, &mut closer) || line.len() <= 2 {
                reader.sketch.disarmed += usize::from(is_commented_assertion(line));
                continue;
            }
            if starts.as_ref().map_or_else(
                || declares_test(extension, line),
                |starts| starts.binary_search(&number).is_ok(),
            ) {
                reader.start_test();
            }
            let is_header = reader.is_in_header;
            let key = FxBuildHasher.hash_one((line, extension, is_header));
            let signs = self.known.entry(key);
            reader.read(line, *signs.or_insert_with(|| Signs::of(line, extension, is_header)));
        }
        reader.sketch.sections.push(reader.section);
        reader.sketch.uses_subject &= !reader.mocks_subject;
        reader.sketch
    }
}

impl Sketch {
    pub fn test_count(&self) -> usize {
        self.sections.len().saturating_sub(1)
    }

    pub fn assertion_count(&self) -> usize {
        self.sections.iter().map(|it| it.assertions[0] as usize).sum()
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

    /// Whether a test may run that was off in `old`.
    pub fn may_turn_on(&self, old: &Self) -> bool {
        old.may_skip() && self.skips != old.skips
    }

    /// Whether a test of `old` may be gone, or have another title.
    pub fn may_lose_title(&self, old: &Self) -> bool {
        old.count_new(self, |_| true) > 0
    }

    pub fn may_disarm_more(&self, old: &Self) -> bool {
        self.disarmed > old.disarmed
    }

    /// Whether the tests may have been pointed at a mock or a copy of what they test.
    pub fn may_drop_subject(&self, old: &Self) -> bool {
        old.uses_subject && !self.uses_subject
    }

    /// Whether a test of `old` may demand less here.
    pub fn may_weaken(&self, old: &Self) -> bool {
        // Tests that share a title are paired in order.
        let mut now: Vec<_> = self.sections.iter().map(|it| (it.id, Some(it))).collect();
        now.sort_by_key(|it| it.0);
        let mut take = |id: u64| {
            let first = now.partition_point(|it| it.0 < id);
            now[first..].iter_mut().take_while(|it| it.0 == id).find_map(|it| it.1.take())
        };
        let is_same_length = self.sections.len() == old.sections.len();
        let is_weaker = |(index, was): (usize, &Section)| {
            let renamed = || self.sections.get(index).filter(|_| is_same_length);
            take(was.id).or_else(renamed).is_some_and(|is| {
                is.assertions.iter().zip(was.assertions).any(|(is, was)| *is < was)
                    || is.commas < was.commas
                    || (index > 0 && (is.exits > was.exits || (is.may_hide && !was.may_hide)))
                    || (was.checks_a_value && !is.checks_a_value)
                    || (was.calls && !is.calls)
            })
        };
        self.may_drop_subject(old) || old.sections.iter().enumerate().any(is_weaker)
    }

    /// How many tests that `old` lacks seem to call nothing, and assert only on literals.
    pub fn idle_tests(&self, old: &Self) -> usize {
        self.count_new(old, |it| !it.calls && it.assertions[0] > 0 && !it.checks_a_value)
    }

    /// How many tests that `old` lacks may be unable to fail.
    pub fn hollow_suspects(&self, old: &Self) -> usize {
        self.count_new(old, |it| {
            it.may_hide || !it.calls || (it.assertions[0] > 0 && !it.checks_a_value)
        })
    }

    /// How many tests that `old` lacks seem to take almost any value.
    pub fn vague_tests(&self, old: &Self) -> usize {
        self.count_new(old, |it| it.assertions[0] > 0 && it.assertions[1] == 0)
    }

    /// How many assertions there are that demand more than that.
    pub fn telling_assertions(&self) -> usize {
        self.sections.iter().map(|it| it.assertions[1] as usize).sum()
    }

    fn count_new(&self, old: &Self, is_wanted: fn(&Section) -> bool) -> usize {
        let wanted = self.sections.iter().skip(1).filter(|it| is_wanted(it));
        wanted.filter(|it| old.sections.iter().all(|was| was.id != it.id)).count()
    }
}

impl Reader<'_> {
    fn start_test(&mut self) {
        self.sketch.sections.push(std::mem::take(&mut self.section));
        self.is_in_header = true;
    }

    fn read(&mut self, line: &str, signs: Signs) {
        let follows_header = std::mem::replace(&mut self.follows_header, self.is_in_header);
        if self.is_in_header && !line.starts_with(['@', '#']) {
            (self.section.id, self.is_in_header) = (FxBuildHasher.hash_one(line), false);
        }
        if signs.skips || (signs.returns && (follows_header || line.contains("=> { return"))) {
            let skips = &mut self.sketch.skips;
            *skips = Some(FxBuildHasher.hash_one((*skips, self.section.id, line)));
        }
        self.sketch.uses_subject |= signs.imports && line.contains(self.subject);
        self.sketch.disarmed += usize::from(signs.is_disarmed);
        self.follow_mocks(line, signs);
        self.section.add(signs);
    }

    fn follow_mocks(&mut self, line: &str, signs: Signs) {
        self.mocks_subject |= signs.mocks
            && names(line).any(|it| it == "mock")
            && line.contains(&format!("/{}", self.subject));
        match signs.mocks.then(|| mocked_name(line)).flatten() {
            Some(name) => self.mocked.push(format!("{name}(")),
            None => {
                let mut recent = self.mocked.iter().rev().take(4);
                self.section.may_hide |= self.mocks_subject
                    || (!line.starts_with("verify") && recent.any(|it| line.contains(it)));
            }
        }
    }
}

impl Section {
    fn add(&mut self, signs: Signs) {
        if let Some(strength) = signs.assertion {
            self.assertions[..=strength as usize].iter_mut().for_each(|count| *count += 1);
        }
        self.commas += signs.commas;
        self.exits += u32::from(signs.returns) + u32::from(signs.diverts);
        self.checks_a_value |= signs.checks_a_value;
        self.calls |= signs.calls;
        self.may_hide |= signs.catches;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "it('skips a page', () => {\n  expect(page(1)).toBe('a')\n})\n";

    fn sketch(text: &str) -> Sketch {
        Sketcher::default().sketch("a.test.js", text)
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
