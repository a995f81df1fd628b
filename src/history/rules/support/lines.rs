//! A text as a set of lines. Comparing sets is far cheaper than a diff, and ignores moved lines.

use std::hash::BuildHasher;
use std::mem;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::util::error::Result;

/// The sorted hashes of a text's distinct lines, trimmed. Omits blank lines and lone brackets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lines(Vec<u64>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let is_significant = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        trimmed(text).filter(|line| line.iter().any(is_significant)).map(hash).collect()
    }

    /// Reads a blob. A file that is binary or too large counts as one line, made from its id.
    pub fn read(repo: &Repo, blob: Option<Oid>) -> Result<Self> {
        let by_id = || Self(vec![FxBuildHasher.hash_one(blob)]);
        Ok(repo.text(blob)?.map_or_else(by_id, |text| Self::of(&text)))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn without(&self, other: &Self) -> Self {
        self.filtered(other, false)
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        self.filtered(other, true)
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().flat_map(|lines| lines.0.iter().copied()).collect()
    }

    /// Whether `other` has half of these lines or more.
    pub fn is_mostly_in(&self, other: &Self) -> bool {
        !self.is_empty() && self.shared_with(other).len() * 2 >= self.len()
    }

    /// The lines that `other` also has if `shared` is true, and otherwise the lines that it lacks.
    fn filtered(&self, other: &Self, shared: bool) -> Self {
        let mut theirs = other.0.iter().peekable();
        let is_kept = |line: &u64| {
            while theirs.next_if(|&their| their < line).is_some() {}
            (theirs.peek() == Some(&line)) == shared
        };
        Self(self.0.iter().copied().filter(is_kept).collect())
    }
}

/// Each line, trimmed. This works on bytes for speed, since whole histories go through it.
pub fn trimmed(text: &str) -> impl Iterator<Item = &[u8]> {
    let (bytes, mut start) = (text.as_bytes(), 0);
    let open_end = bytes.last().filter(|&&last| last != b'\n').map(|_| bytes.len());
    let ends = memchr::memchr_iter(b'\n', bytes).chain(open_end);
    ends.map(move |end| bytes[mem::replace(&mut start, end + 1)..end].trim_ascii())
}

pub fn hash(line: &[u8]) -> u64 {
    FxBuildHasher.hash_one(line)
}

impl FromIterator<u64> for Lines {
    fn from_iter<I: IntoIterator<Item = u64>>(hashes: I) -> Self {
        let mut hashes = Vec::from_iter(hashes);
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_indentation_and_punctuation_make_no_difference() {
        let (old, new) = (Lines::of("a {\n  b\n}\n\nc\n"), Lines::of("\tb\r\na {\nd\n"));
        assert_eq!((old.len(), old.without(&new).len(), old.shared_with(&new).len()), (3, 1, 2));
        assert!(old.is_mostly_in(&new) && !old.is_mostly_in(&Lines::of("c")));
    }
}
