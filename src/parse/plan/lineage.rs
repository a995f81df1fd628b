//! Matches the stories in one version of a plan to those in the next.
//!
//! Ids get reused and renumbered, and titles get reworded, so neither is trusted alone. Several
//! passes pair the stories, starting with the strongest evidence. Each pass sees only the stories
//! that are still unmatched.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::similarity::TitleStems;
use super::{Flag, Plan, Story};

/// Titles at least this similar belong to the same story, whatever else has changed.
const NEARLY_EQUAL: f32 = 0.85;
/// The similarity needed when there is no shared id.
const ALIKE: f32 = 0.6;
/// The similarity needed when two stories have the same id or the same position.
const RELATED: f32 = 0.35;

/// How the stories of a plan correspond to those of its previous version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// For each new story, the index of the matching old story.
    pub origin: Vec<Option<usize>>,
    /// Whether most of the stories were replaced by new stories.
    pub new_sprint: bool,
}

/// Matches each story in `new` to the story in `old` that it came from.
pub fn follow(old: &Plan, new: &Plan) -> Lineage {
    let mut pairs = Pairs {
        old: &old.stories,
        new: &new.stories,
        origin: vec![None; new.stories.len()],
        taken: vec![false; old.stories.len()],
    };
    pairs.pair_unchanged();
    pairs.pair_by_key(|story| Some((own_id(story)?, &story.title, &story.description)));
    pairs.pair_by_key(|story| {
        Some((&story.title, &story.description, &story.criteria, story.flag as u8))
    });
    pairs.pair_by_key(|story| Some((&story.title, &story.description, &story.criteria)));
    pairs.pair_by_key(|story| Some((own_id(story)?, &story.title)));
    pairs.pair_by_key(|story| Some(&story.title));
    pairs.pair_by_key(|story| {
        let has_body = !story.description.is_empty() || story.criteria.len() > 1;
        has_body.then_some((own_id(story), &story.description, &story.criteria))
    });
    let new_sprint = pairs.pair_by_similarity(old.branch != new.branch);
    Lineage { origin: pairs.origin, new_sprint }
}

fn own_id(story: &Story) -> Option<&str> {
    story.has_id.then_some(&story.id)
}

struct Pairs<'p> {
    old: &'p [Story],
    new: &'p [Story],
    origin: Vec<Option<usize>>,
    /// Which old stories have been matched.
    taken: Vec<bool>,
}

impl<'p> Pairs<'p> {
    fn join(&mut self, old: usize, new: usize) {
        if !self.taken[old] && self.origin[new].is_none() {
            (self.taken[old], self.origin[new]) = (true, Some(old));
        }
    }

    fn unmatched_old(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&old| !self.taken[old]).collect()
    }

    fn unmatched_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&new| self.origin[new].is_none()).collect()
    }

    fn reopens(&self, old: usize, new: usize) -> bool {
        self.old[old].flag == Flag::Done && self.new[new].flag != Flag::Done
    }

    fn pair_unchanged(&mut self) {
        // Comparing two empty strings is slow on some processors.
        let key = |it: &'p Story| {
            let description = Some(&it.description).filter(|text| !text.is_empty());
            (&it.id, it.has_id, &it.title, description, &it.criteria, it.flag, &it.check)
        };
        for (index, (old, new)) in self.old.iter().zip(self.new).enumerate() {
            if key(old) == key(new) {
                self.join(index, index);
            }
        }
    }

    /// Pairs the stories whose keys are equal, in file order.
    fn pair_by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'p Story) -> Option<K>) {
        let unmatched_new = self.unmatched_new();
        if unmatched_new.is_empty() {
            return;
        }
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for old in self.unmatched_old().into_iter().rev() {
            if let Some(key) = key(&self.old[old]) {
                waiting.entry(key).or_default().push(old);
            }
        }
        for new in unmatched_new {
            if let Some(old) = key(&self.new[new]).and_then(|key| waiting.get_mut(&key)?.pop()) {
                self.join(old, new);
            }
        }
    }

    /// Pairs the remaining stories by the similarity of their titles. Returns true if so few
    /// stories match that the plan is a new sprint.
    fn pair_by_similarity(&mut self, branch_changed: bool) -> bool {
        let (unmatched_old, unmatched_new) = (self.unmatched_old(), self.unmatched_new());
        if unmatched_old.is_empty() || unmatched_new.is_empty() {
            return false;
        }
        let stems = TitleStems::new(self.old, &unmatched_old, self.new, &unmatched_new);
        let by_id: FxHashMap<&str, usize> =
            unmatched_old.iter().filter_map(|&old| Some((own_id(&self.old[old])?, old))).collect();
        let same_id = |&new: &usize| Some((*by_id.get(own_id(&self.new[new])?)?, new));
        let same_ids: Vec<(usize, usize)> = unmatched_new.iter().filter_map(same_id).collect();

        let mut scored = Vec::new();
        for (old, new) in stems.candidates().into_iter().chain(same_ids.iter().copied()) {
            let similarity = stems.similarity(old, new);
            let ids = own_id(&self.old[old]).zip(own_id(&self.new[new]));
            let (needed, bonus) = match ids.map(|(old, new)| old == new) {
                Some(true) if branch_changed => (NEARLY_EQUAL, 0.2),
                Some(true) if self.reopens(old, new) => (ALIKE, 0.2),
                Some(true) => (RELATED, 0.2),
                _ if branch_changed || self.reopens(old, new) => (NEARLY_EQUAL, 0.0),
                _ => (ALIKE, 0.0),
            };
            if similarity >= needed {
                scored.push((similarity + bonus, old, new));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.abs_diff(a.2).cmp(&b.1.abs_diff(b.2))));
        for (_, old, new) in scored {
            self.join(old, new);
        }

        if self.is_new_sprint(branch_changed) {
            // A story carries over into a new sprint only if it was not reopened and its title
            // barely changed. So a recurring "Run the tests" counts as a new story.
            for new in 0..self.new.len() {
                let Some(old) = self.origin[new] else { continue };
                let was_guessed = unmatched_new.binary_search(&new).is_ok();
                if self.reopens(old, new)
                    || (was_guessed && stems.similarity(old, new) < NEARLY_EQUAL)
                {
                    self.origin[new] = None;
                }
            }
            return true;
        }
        if !self.is_renumbered() {
            for (old, new) in same_ids {
                if !self.reopens(old, new) {
                    self.join(old, new);
                }
            }
        }
        self.pair_by_position(&stems);
        false
    }

    /// Whether far more stories were replaced than kept.
    fn is_new_sprint(&self, branch_changed: bool) -> bool {
        if let ([old], [new]) = (self.old, self.new)
            && old.id == new.id
            && old.flag != Flag::Done
            && (old.has_id || new.flag == Flag::Done)
            && !branch_changed
        {
            return false;
        }
        let kept = self.origin.iter().flatten().count();
        let (lost, fresh) = (self.old.len() - kept, self.new.len() - kept);
        let ratio = if branch_changed { 2 } else { 4 };
        lost.min(fresh) > 0 && lost.min(fresh) >= kept * ratio
    }

    fn is_renumbered(&self) -> bool {
        let mut pairs = self.origin.iter().zip(self.new);
        pairs.any(|(old, new)| old.is_some_and(|old| own_id(&self.old[old]) != own_id(new)))
    }

    /// Pairs stories without ids if the stories just above them are a pair.
    fn pair_by_position(&mut self, stems: &TitleStems) {
        for new in self.unmatched_new() {
            let old = match new.checked_sub(1) {
                Some(above) => self.origin[above].map(|old| old + 1),
                None => Some(0),
            };
            let Some(old) = old.filter(|&old| self.taken.get(old) == Some(&false)) else {
                continue;
            };
            let next_also_matches = match self.origin.get(new + 1) {
                Some(&below) => below == Some(old + 1),
                None => old + 1 == self.old.len(),
            };
            let is_ticked = self.old[old].flag != Flag::Done && self.new[new].flag == Flag::Done;
            let is_same = stems.similarity(old, new) >= RELATED || (next_also_matches && is_ticked);
            if is_same && !self.reopens(old, new) && !(self.old[old].has_id && self.new[new].has_id)
            {
                self.join(old, new);
            }
        }
    }
}
