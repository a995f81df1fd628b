//! The names and words that a change takes out of the source. A test that used one of them has a
//! reason to change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence;
use super::work::{is_source, source_text};
use crate::git::Change;
use crate::history::state::Step;
use crate::parse::code::{syntax, tokens};
use crate::util::error::Result;
use crate::util::text::is_among;

/// How far back to look for the last change to a test file.
const COMMITS_SEARCHED: usize = 30;

/// Words of the languages and their test frameworks, which tie no test to any code.
const COMMON: &str = "const let var function func def return await async new this self true false \
    null nil none undefined for not and else expect assert equal equals have been called with \
    length result value string int err error errorf fatalf got want test mock the get data void \
    throw raise contain text type mut pub len";

#[derive(Default)]
pub struct Vanished {
    /// Whole names, such as `addToCart`.
    names: FxHashSet<String>,
    words: FxHashSet<String>,
}

/// How many more times the source uses each name than it did.
#[derive(Default)]
pub struct Uses(FxHashMap<String, isize>);

impl Vanished {
    pub fn of(step: &Step, changes: &[Change]) -> Result<Self> {
        let (mut lost, mut gained) = (Self::default(), Self::default());
        let mut vanished = Self::default();
        for change in changes.iter().filter(|change| is_source(step, &change.path)) {
            let [old, new] = sides(step, change)?;
            let (old, new) = (Self::in_text(&old), Self::in_text(&new));
            lost.add_difference(&old, &new);
            gained.add_difference(&new, &old);
        }
        // What another file gained has only moved.
        vanished.add_difference(&lost, &gained);
        Ok(vanished)
    }

    fn in_text(text: &str) -> Self {
        let names: FxHashSet<_> = tokens::names(text).collect();
        let words = names.iter().flat_map(|name| tokens::words(name));
        let words = words.chain(hyphenated(text)).collect();
        Self { names: names.into_iter().map(str::to_owned).collect(), words }
    }

    fn add_difference(&mut self, one: &Self, other: &Self) {
        self.names.extend(one.names.difference(&other.names).cloned());
        self.words.extend(one.words.difference(&other.words).cloned());
    }

    /// Whether `code` has a name of several words that has vanished. Such a name is no accident.
    pub fn has_name_in(&self, code: &str) -> bool {
        tokens::names(code).filter(|name| self.names.contains(*name)).any(|name| {
            let telling = tokens::words(name).filter(|it| !is_among(it, COMMON)).count();
            telling > 1 || (telling == 1 && tokens::words(name).count() > 2)
        })
    }

    /// The functions that the step's source had, and whose names have vanished.
    pub fn functions(&self, step: &Step) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for change in step.changes.iter().filter(|it| is_source(step, &it.path)) {
            let old = source_text(step, &change.path, change.old_blob())?;
            if tokens::names(&old).any(|it| self.names.contains(it)) {
                found
                    .extend(syntax::functions_in(&change.path, &old).into_iter().map(|it| it.name));
            }
        }
        found.retain(|name| self.names.contains(name) && !is_among(name, COMMON));
        Ok(found)
    }

    /// Whether `code` has any word that has vanished.
    pub fn has_word_in(&self, code: &str) -> bool {
        let is_gone = |word: String| {
            word.len() >= 3 && self.words.contains(&word) && !is_among(&word, COMMON)
        };
        self.has_name_in(code) || tokens::words(code).chain(hyphenated(code)).any(is_gone)
    }
}

impl Uses {
    pub fn of(step: &Step, changes: &[Change]) -> Result<Self> {
        let mut uses = Self::default();
        for change in changes.iter().filter(|change| is_source(step, &change.path)) {
            let [old, new] = sides(step, change)?;
            for (one, other, count) in [(&old, &new, -1), (&new, &old, 1)] {
                let lines = evidence::added_lines(other, one, |_| true);
                for name in lines.into_iter().flat_map(|(_, line)| tokens::names(line)) {
                    *uses.0.entry(name.into()).or_default() += count;
                }
            }
        }
        Ok(uses)
    }

    /// Whether `code` has a name that the source uses less than it did.
    pub fn has_rarer_name_in(&self, code: &str) -> bool {
        let is_telling = |name: &&str| name.len() >= 3 && !is_among(name, COMMON);
        tokens::names(code).filter(is_telling).any(|it| self.0.get(it).is_some_and(|it| *it < 0))
    }
}

/// The source before and after a change.
pub fn sides(step: &Step, change: &Change) -> Result<[String; 2]> {
    let read = |blob| source_text(step, &change.path, blob);
    Ok([read(change.old_blob())?, read(change.new_blob())?])
}

/// All that has changed since the file at `path` last did, up to and with this commit. Tests are
/// often brought up to date a few commits after their source.
pub fn changes_since_last_edit(step: &Step, path: &str) -> Result<Vec<Change>> {
    let (mut tree, mut version) = (step.commit.tree, None);
    for commit in step.repo.first_parents(step.before.commit).take(COMMITS_SEARCHED) {
        let earlier = commit?.tree;
        let blob = step.repo.file_id(earlier, path)?;
        if *version.get_or_insert(blob) != blob {
            break;
        }
        tree = earlier;
    }
    step.repo.diff(tree, step.commit.tree)
}

/// Ids, classes and options such as `load-more`, whose parts may well stay.
fn hyphenated(code: &str) -> impl Iterator<Item = String> {
    let pieces = code.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
    pieces.map(|it| it.trim_matches('-')).filter(|it| it.contains('-')).map(str::to_owned)
}
