//! Follows stories from one version of a plan to the next.
//!
//! Ids are reused and renumbered, and titles are reworded, so neither is trusted alone. Stories
//! are paired by the strongest evidence first, and each pass sees only what is left.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::likeness::Wording;
use super::{Flag, Plan, Story};

/// From this likeness on, two titles are one story whatever else has changed.
const NEARLY_EQUAL: f32 = 0.85;
/// Enough with no id to go by.
const ALIKE: f32 = 0.6;
/// Enough under the same id, or in the same place.
const RELATED: f32 = 0.35;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// For each new story, the old story that it is.
    pub origin: Vec<Option<usize>>,
    /// The stories were replaced wholesale by new ones.
    pub new_sprint: bool,
}

pub fn follow(old: &Plan, new: &Plan) -> Lineage {
    let mut pairs = Pairs {
        old: &old.stories,
        new: &new.stories,
        origin: vec![None; new.stories.len()],
        taken: vec![false; old.stories.len()],
    };
    pairs.unmoved();
    pairs.by_key(|story| Some((own_id(story)?, &story.title, &story.description)));
    pairs.by_key(|story| {
        Some((&story.title, &story.description, &story.criteria, story.flag as u8))
    });
    pairs.by_key(|story| Some((&story.title, &story.description, &story.criteria)));
    pairs.by_key(|story| Some((own_id(story)?, &story.title)));
    pairs.by_key(|story| Some(&story.title));
    pairs.by_key(|story| {
        let has_body = !story.description.is_empty() || story.criteria.len() > 1;
        has_body.then_some((own_id(story), &story.description, &story.criteria))
    });
    let new_sprint = pairs.reworded(old.branch != new.branch);
    Lineage { origin: pairs.origin, new_sprint }
}

fn own_id(story: &Story) -> Option<&str> {
    story.has_id.then_some(&story.id)
}

struct Pairs<'p> {
    old: &'p [Story],
    new: &'p [Story],
    origin: Vec<Option<usize>>,
    /// Which old stories are somebody's origin.
    taken: Vec<bool>,
}

impl<'p> Pairs<'p> {
    fn join(&mut self, old: usize, new: usize) {
        if !self.taken[old] && self.origin[new].is_none() {
            (self.taken[old], self.origin[new]) = (true, Some(old));
        }
    }

    fn left_old(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&old| !self.taken[old]).collect()
    }

    fn left_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&new| self.origin[new].is_none()).collect()
    }

    fn reopens(&self, old: usize, new: usize) -> bool {
        self.old[old].flag == Flag::Done && self.new[new].flag != Flag::Done
    }

    fn unmoved(&mut self) {
        for (index, (old, new)) in self.old.iter().zip(self.new).enumerate() {
            if old == new {
                self.join(index, index);
            }
        }
    }

    /// Pairs the stories whose keys are equal, in file order.
    fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'p Story) -> Option<K>) {
        let left_new = self.left_new();
        if left_new.is_empty() {
            return;
        }
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for old in self.left_old().into_iter().rev() {
            if let Some(key) = key(&self.old[old]) {
                waiting.entry(key).or_default().push(old);
            }
        }
        for new in left_new {
            if let Some(old) = key(&self.new[new]).and_then(|key| waiting.get_mut(&key)?.pop()) {
                self.join(old, new);
            }
        }
    }

    /// Pairs what is left by likeness, and says whether this is a new sprint instead.
    fn reworded(&mut self, branch_changed: bool) -> bool {
        let (left_old, left_new) = (self.left_old(), self.left_new());
        if left_old.is_empty() || left_new.is_empty() {
            return false;
        }
        let wording = Wording::new(self.old, &left_old, self.new, &left_new);
        let by_id: FxHashMap<&str, usize> =
            left_old.iter().filter_map(|&old| Some((own_id(&self.old[old])?, old))).collect();
        let namesake = |&new: &usize| Some((*by_id.get(own_id(&self.new[new])?)?, new));
        let namesakes: Vec<(usize, usize)> = left_new.iter().filter_map(namesake).collect();

        let mut offers = Vec::new();
        for (old, new) in wording.candidates().into_iter().chain(namesakes.iter().copied()) {
            let likeness = wording.likeness(old, new);
            let ids = own_id(&self.old[old]).zip(own_id(&self.new[new]));
            let (needed, bonus) = match ids.map(|(old, new)| old == new) {
                Some(true) if branch_changed => (NEARLY_EQUAL, 0.2),
                Some(true) if self.reopens(old, new) => (ALIKE, 0.2),
                Some(true) => (RELATED, 0.2),
                _ if branch_changed || self.reopens(old, new) => (NEARLY_EQUAL, 0.0),
                _ => (ALIKE, 0.0),
            };
            if likeness >= needed {
                offers.push((likeness + bonus, old, new));
            }
        }
        offers.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.abs_diff(a.2).cmp(&b.1.abs_diff(b.2))));
        for (_, old, new) in offers {
            self.join(old, new);
        }

        if self.is_wholesale(branch_changed) {
            // What carries over is unfinished or unchanged. A recurring "Run the tests" is new.
            for new in 0..self.new.len() {
                let Some(old) = self.origin[new] else { continue };
                let was_guessed = left_new.binary_search(&new).is_ok();
                if self.reopens(old, new)
                    || (was_guessed && wording.likeness(old, new) < NEARLY_EQUAL)
                {
                    self.origin[new] = None;
                }
            }
            return true;
        }
        if !self.is_renumbered() {
            for (old, new) in namesakes {
                if !self.reopens(old, new) {
                    self.join(old, new);
                }
            }
        }
        self.in_place(&wording);
        false
    }

    fn is_wholesale(&self, branch_changed: bool) -> bool {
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
        let odds = if branch_changed { 2 } else { 4 };
        lost.min(fresh) > 0 && lost.min(fresh) >= kept * odds
    }

    fn is_renumbered(&self) -> bool {
        let mut pairs = self.origin.iter().zip(self.new);
        pairs.any(|(old, new)| old.is_some_and(|old| own_id(&self.old[old]) != own_id(new)))
    }

    /// Pairs stories without ids that follow the same neighbour.
    fn in_place(&mut self, wording: &Wording) {
        for new in self.left_new() {
            let old = match new.checked_sub(1) {
                Some(above) => self.origin[above].map(|old| old + 1),
                None => Some(0),
            };
            let Some(old) = old.filter(|&old| self.taken.get(old) == Some(&false)) else {
                continue;
            };
            let is_hemmed_in = match self.origin.get(new + 1) {
                Some(&below) => below == Some(old + 1),
                None => old + 1 == self.old.len(),
            };
            let is_ticked = self.old[old].flag != Flag::Done && self.new[new].flag == Flag::Done;
            let is_same = wording.likeness(old, new) >= RELATED || (is_hemmed_in && is_ticked);
            if is_same && !self.reopens(old, new) && !(self.old[old].has_id && self.new[new].has_id)
            {
                self.join(old, new);
            }
        }
    }
}
