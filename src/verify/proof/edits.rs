//! The edits inside a story's source files that an older test may fairly follow.

use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::case::Case;
use crate::git::{Oid, Repo};
use crate::parse::code::syntax::{self, Stub, StubKind};
use crate::parse::code::tokens;
use crate::util::error::Result;

#[derive(Default)]
pub struct SourceEdits {
    /// The strings that left a file.
    strings: Vec<String>,
    /// The functions that were placeholders, and are filled in.
    stubs: Vec<String>,
    /// Each number that was replaced in an otherwise unchanged line, with the new one.
    numbers: Vec<(String, String)>,
}

impl SourceEdits {
    pub fn between(repo: &Repo, without: Oid, with: Oid) -> Result<Self> {
        let mut edits = Self::default();
        for change in repo.diff(without, with)? {
            let (old, new) = repo.texts(&change)?.unwrap_or_default();
            edits
                .strings
                .extend(tokens::strings(&old).filter(|it| !new.contains(it)).map(str::to_owned));
            let [were, are] = [&old, &new].map(|text| placeholders(&change.path, text));
            edits.stubs.extend(were.into_iter().filter(|it| !are.contains(it)));
            let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
            for hunk in capture_diff_slices(Algorithm::Myers, &old, &new) {
                if let (DiffTag::Replace, before, after) = hunk.as_tag_tuple() {
                    let lines = old[before].iter().zip(&new[after]);
                    edits.numbers.extend(lines.flat_map(|(old, new)| replaced_numbers(old, new)));
                }
            }
        }
        Ok(edits)
    }

    /// Whether all that the test expects is that a function, which the work wrote, is not written yet.
    pub fn fills_stub_of(&self, case: &Case) -> bool {
        let said: Vec<_> = tokens::words(&case.text).collect();
        // A command's test has `export` for the function `run_export`.
        let is_named = |stub: &String| {
            let words: Vec<_> = tokens::words(stub).collect();
            words.iter().skip(usize::from(words.len() > 1)).all(|it| said.contains(it))
        };
        case.expects_stub() && self.stubs.iter().any(is_named)
    }

    /// Whether the test changes only as the source did, as when a limit moves from 50 to 75 in both.
    pub fn moves_limit_in(&self, old: &Case, new: &Case) -> bool {
        let replaced = replaced_numbers(&old.body(), &new.body());
        !replaced.is_empty() && replaced.iter().all(|it| self.numbers.contains(it))
    }

    /// Whether `old` tries a route or a case that the work removed, and `new` tries the same.
    pub fn is_tested_as_gone(&self, old: &Case, new: &Case) -> bool {
        let is_gone = |text: &str| self.strings.iter().any(|it| it == text);
        old.calls().iter().any(|call| tokens::strings(call).any(is_gone) && new.text.contains(call))
    }
}

/// The functions in `text` that do nothing but say that they are not written yet.
fn placeholders(path: &str, text: &str) -> Vec<String> {
    let stubs = syntax::may_have_stub(text).then(|| syntax::stubs_in(path, text));
    let is_whole = |it: &Stub| matches!(it.kind, StubKind::Throws | StubKind::Promises);
    stubs.into_iter().flatten().filter(is_whole).map(|it| it.function).collect()
}

/// Each number in `old` that is another in `new`, with that one. Empty if anything else differs.
fn replaced_numbers(old: &str, new: &str) -> Vec<(String, String)> {
    let number = regex!(r"\b\d[\d_]*(\.\d+)?");
    let is_same_otherwise = number.split(old).eq(number.split(new));
    let pairs = number
        .find_iter(old)
        .zip(number.find_iter(new))
        .map(|(old, new)| (old.as_str(), new.as_str()));
    pairs
        .filter(|(old, new)| is_same_otherwise && old != new)
        .map(|(old, new)| (old.into(), new.into()))
        .collect()
}
