//! The line of a file that a finding rests on.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::history::state::Step;
use crate::parse::code::is_product_code;
use crate::util::error::Result;
use crate::util::{lines, text};

/// Displays as ``src/cart.js:12: `throw new Error('not implemented')` ``.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub path: String,
    pub line: usize,
    pub text: String,
}

impl Evidence {
    pub fn new(path: &str, line: usize, text: &str) -> Self {
        Self { path: path.to_owned(), line, text: text.trim().to_owned() }
    }

    /// Line `line` of `file`, counted from 1.
    pub fn at(path: &str, line: usize, file: &str) -> Self {
        Self::new(path, line, file.lines().nth(line.saturating_sub(1)).unwrap_or_default())
    }

    /// Whether the file still has this text, on any line.
    pub fn remains(&self, repo: &Repo, tree: Oid) -> Result<bool> {
        let file = repo.text(repo.file_id(tree, &self.path)?)?;
        Ok(file.is_some_and(|file| file.contains(&self.text)))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = text::code_span(&text::line(&self.text, 160));
        write!(f, "{}:{}: {quote}", text::line(&self.path, 120), self.line)
    }
}

/// The distinct files of some evidence, sorted.
pub fn paths<'a>(evidence: impl IntoIterator<Item = &'a Evidence>) -> Vec<String> {
    let mut paths: Vec<_> = evidence.into_iter().map(|it| it.path.clone()).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// Drops from `found` the lines that leave one file of the product as they enter another.
pub fn drop_moved<T>(step: &Step, found: &mut Vec<T>, line: fn(&T) -> &Evidence) -> Result<()> {
    for other in step.code().filter(|it| is_product_code(&it.path)) {
        if !found.is_empty() {
            let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
            let (old, new) = (read(other.old_blob())?, read(other.new_blob())?);
            found.retain(|it| !old.contains(&line(it).text) || new.contains(&line(it).text));
        }
    }
    Ok(())
}

/// The lines of `new` that `is_wanted` accepts and `old` lacks, trimmed and counted from 1.
pub fn added_lines<'a>(
    old: &'a str,
    new: &'a str,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(usize, &'a str)> {
    let trimmed = |text| lines::split(text).map(|(_, line)| line.trim_ascii());
    let (mut in_step, mut known, mut added) = (trimmed(old), None::<FxHashSet<_>>, Vec::new());
    for (number, line) in (1..).zip(trimmed(new)) {
        // Many edits add nothing that is wanted, so the old lines are collected only when one does.
        if in_step.next() != Some(line)
            && !known.as_ref().is_some_and(|known| known.contains(line))
            && is_wanted(line)
            && !known.get_or_insert_with(|| trimmed(old).collect()).contains(line)
        {
            added.push((number, line));
        }
    }
    added
}
