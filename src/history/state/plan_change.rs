//! What one commit did to one plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{StoryRecord, TrackedPlan};
use crate::parse::plan::{Flag, Plan, Story};

/// A plan that gains more finished stories has been written afresh, and records earlier work.
const MOST_ADDED_AS_DONE: usize = 3;

/// What a commit did to one plan file.
pub struct PlanChange {
    pub path: String,
    /// The plan in each parent that has it, perhaps at another path. Empty for a new plan.
    pub parent_plans: Vec<Arc<TrackedPlan>>,
    /// The stories now. `None` if the file was deleted.
    pub plan: Option<Arc<Plan>>,
    /// For each current story, the index of its plan in `parent_plans` and its index in that plan.
    pub(super) origins: Vec<Option<(usize, usize)>>,
    /// The indexes of the stories that came back from a removed plan, each with its flag there.
    pub(super) restored: BTreeMap<usize, Flag>,
    /// Whether the stories were replaced wholesale.
    pub new_sprint: bool,
}

impl PlanChange {
    /// The plan in the first parent that has it.
    pub fn before(&self) -> Option<&TrackedPlan> {
        self.parent_plans.first().map(|tracked| &**tracked)
    }

    pub fn stories(&self) -> &[Story] {
        self.plan.as_ref().map_or(&[], |plan| &plan.stories)
    }

    /// What the story at `index` was before this commit.
    pub fn earlier(&self, index: usize) -> Option<(&Story, &StoryRecord)> {
        self.origins[index].map(|(parent, index)| self.parent_plans[parent].story(index))
    }

    /// The indexes of the stories that this commit marked done.
    pub fn flips(&self) -> impl Iterator<Item = usize> {
        self.flag_changes().filter(|&index| self.stories()[index].flag == Flag::Done)
    }

    /// The indexes of the stories whose flag changed in any way. One that comes back from a removed
    /// plan can be reopened, but not marked done.
    pub fn flag_changes(&self) -> impl Iterator<Item = usize> {
        (0..self.origins.len()).filter(|&index| {
            let flag = self.stories()[index].flag;
            match self.earlier(index) {
                Some((earlier, _)) => earlier.flag != flag,
                None => flag != Flag::Done && self.restored.get(&index) == Some(&Flag::Done),
            }
        })
    }

    /// The indexes of the stories that no parent had, less those that came back with the same flag.
    pub fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.origins.len()).filter(|&index| {
            self.origins[index].is_none()
                && self.restored.get(&index) != Some(&self.stories()[index].flag)
        })
    }

    pub fn added_as_done(&self) -> Vec<usize> {
        self.added().filter(|&index| self.stories()[index].flag == Flag::Done).collect()
    }

    pub fn is_written_afresh(&self) -> bool {
        self.before().is_none() || self.added_as_done().len() > MOST_ADDED_AS_DONE
    }

    /// The stories that every parent had and this commit lacks.
    pub fn removed(&self) -> Vec<(&Story, &StoryRecord)> {
        let kept = (0..self.origins.len()).filter_map(|index| Some(self.earlier(index)?.1.key));
        let kept: FxHashSet<_> = kept.collect();
        let in_all =
            |key| self.parent_plans.iter().skip(1).all(|tracked| tracked.find(key).is_some());
        let stories = self.before().into_iter().flat_map(TrackedPlan::stories);
        stories.filter(|(_, record)| !kept.contains(&record.key) && in_all(record.key)).collect()
    }
}
