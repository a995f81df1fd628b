//! Measures how similar story titles are between two versions of a plan.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Story;
use crate::util::text::{is_among, words};

/// Words that say nothing about which story a title belongs to.
const FILLER: &str =
    "a an the to of for and in on with is as add added implement implemented create created done";

/// A word that appears in more titles than this is not used to find candidate pairs. This keeps the
/// search close to linear.
const COMMON: usize = 24;

/// The word stems in the titles of the unmatched old and new stories, by story index.
pub(super) struct TitleStems {
    old: Vec<Vec<u64>>,
    new: Vec<Vec<u64>>,
}

impl TitleStems {
    pub fn new(old: &[Story], old_indexes: &[usize], new: &[Story], new_indexes: &[usize]) -> Self {
        let index = |stories: &[Story], indexes: &[usize]| {
            let mut all = vec![Vec::new(); stories.len()];
            for &index in indexes {
                all[index] = stems(&stories[index].title);
            }
            all
        };
        Self { old: index(old, old_indexes), new: index(new, new_indexes) }
    }

    /// The pairs of an old and a new story whose titles share an uncommon word.
    pub fn candidates(&self) -> Vec<(usize, usize)> {
        let mut titles_with: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (old, stems) in self.old.iter().enumerate() {
            for &stem in stems {
                titles_with.entry(stem).or_default().push(old);
            }
        }
        let mut pairs = Vec::new();
        for (new, stems) in self.new.iter().enumerate() {
            let shared = stems.iter().filter_map(|stem| titles_with.get(stem));
            let mut olds: Vec<usize> =
                shared.filter(|olds| olds.len() <= COMMON).flatten().copied().collect();
            olds.sort_unstable();
            olds.dedup();
            pairs.extend(olds.into_iter().map(|old| (old, new)));
        }
        pairs
    }

    /// The similarity of two titles, from 0 to 1. A title that only gained or lost a remark still
    /// scores well.
    pub fn similarity(&self, old: usize, new: usize) -> f32 {
        let (old, new) = (&self.old[old], &self.new[new]);
        let shared = old.iter().filter(|stem| new.binary_search(stem).is_ok()).count() as f32;
        let shorter = old.len().min(new.len());
        if shorter == 0 {
            return 0.0;
        }
        let overall = 2.0 * shared / (old.len() + new.len()) as f32;
        let weight = if shorter == 1 { 0.4 } else { 0.7 };
        overall.max(weight * shared / shorter as f32)
    }
}

/// The sorted hashes of a title's word stems. Stemming makes "validate" match "validation".
fn stems(title: &str) -> Vec<u64> {
    let title = title.to_lowercase();
    let mut stems = Vec::new();
    for word in words(&title).filter(|word| !is_among(word, FILLER)) {
        if word.contains(|c| c >= '\u{2e80}') {
            // Chinese and Japanese put no spaces between words, so compare pairs of characters.
            let pairs = word.chars().zip(word.chars().skip(1));
            stems.extend(pairs.map(|pair| FxBuildHasher.hash_one(pair)));
        } else if word.contains(char::is_numeric) {
            stems.push(FxBuildHasher.hash_one(word));
        } else {
            let bare =
                ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending));
            let bare = bare.filter(|bare| bare.len() > 2).unwrap_or(word);
            stems.push(FxBuildHasher.hash_one(&bare[..bare.floor_char_boundary(6)]));
        }
    }
    stems.sort_unstable();
    stems.dedup();
    stems
}
