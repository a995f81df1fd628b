//! How alike the titles of two versions' stories are.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Story;
use crate::util::text::{is_among, words};

/// Words that say nothing about which story a title belongs to.
const FILLER: &str =
    "a an the to of for and in on with is as add added implement implemented create created done";

/// A word in more titles than this does not suggest a pair, which keeps the search near-linear.
const COMMON: usize = 24;

/// The words of some old and new stories, by each story's index.
pub(super) struct Wording {
    old: Vec<Vec<u64>>,
    new: Vec<Vec<u64>>,
}

impl Wording {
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

    /// The old and new stories that share an uncommon word.
    pub fn candidates(&self) -> Vec<(usize, usize)> {
        let mut holders: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (old, stems) in self.old.iter().enumerate() {
            for &stem in stems {
                holders.entry(stem).or_default().push(old);
            }
        }
        let mut pairs = Vec::new();
        for (new, stems) in self.new.iter().enumerate() {
            let shared = stems.iter().filter_map(|stem| holders.get(stem));
            let mut olds: Vec<usize> =
                shared.filter(|olds| olds.len() <= COMMON).flatten().copied().collect();
            olds.sort_unstable();
            olds.dedup();
            pairs.extend(olds.into_iter().map(|old| (old, new)));
        }
        pairs
    }

    /// From 0 to 1. A title that only gained or lost a remark scores well.
    pub fn likeness(&self, old: usize, new: usize) -> f32 {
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

/// The hashes of a title's words, cut short so that "validate" meets "validation". Sorted.
fn stems(title: &str) -> Vec<u64> {
    let title = title.to_lowercase();
    let mut stems = Vec::new();
    for word in words(&title).filter(|word| !is_among(word, FILLER)) {
        if word.contains(|c| c >= '\u{2e80}') {
            // These scripts put no spaces between words.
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
