//! Remembering the plans that were archived, deleted or replaced, in case one comes back.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::PlanTracker;
use crate::history::state::{PlanChange, State, StoryKey, StoryRecord, TrackedPlan};
use crate::parse::plan::{self, Flag, Plan, Story};

/// Every cached state holds these, so more would slow each hook down.
const PLANS_KEPT: usize = 4;

impl PlanTracker<'_> {
    /// Adds the parents' plans that have lost most of their stories to `state.removed_plans`.
    pub(super) fn remember_removed(&self, state: &mut State) {
        let is_intact = |earlier: &Arc<TrackedPlan>| {
            let now = state.plans.get(&earlier.path);
            now.is_some_and(|now| {
                Arc::ptr_eq(earlier, now) || keys(earlier).eq(keys(now).take(earlier.records.len()))
            })
        };
        let earlier = self.parents.iter().flat_map(|parent| parent.plans.values());
        let changed = earlier.filter(|earlier| !is_intact(earlier) && has_history(earlier));
        let mut all: Vec<_> = changed.map(|it| (state.depth, Arc::clone(it))).collect();
        if all.is_empty() && self.parents.len() < 2 {
            return;
        }
        all.extend(self.parents.iter().flat_map(|parent| parent.removed_plans.iter().cloned()));
        if all.is_empty() {
            return;
        }
        // A merge's parents may have different versions of one plan. Only the latest is kept.
        all.sort_by_key(|(removed_at, tracked)| Reverse((tracked.changed_at, *removed_at)));
        let mut seen = live_keys(state);
        all.retain(|(_, tracked)| {
            let is_seen = is_most(keys(tracked).filter(|key| seen.contains(key)).count(), tracked);
            seen.extend(keys(tracked).filter(|_| !is_seen));
            !is_seen
        });
        all.sort_by_key(|(removed_at, _)| Reverse(*removed_at));
        all.truncate(PLANS_KEPT);
        state.removed_plans = all;
    }

    /// If the stories that `change` adds are those of a removed plan, gives them their records back.
    pub(super) fn restore_records(&self, state: &mut State, change: &mut PlanChange) {
        let Some(plan) = change.plan.clone().filter(|_| !state.removed_plans.is_empty()) else {
            return;
        };
        let titles: FxHashSet<_> = change.added().map(|index| &plan.stories[index].title).collect();
        // A sprint that repeats the same stories with every flag cleared is a new one.
        let may_be_new_sprint = !has_done_story(&plan) && self.stamp.reverts.is_empty();
        let is_back = |(_, removed): &(u64, Arc<TrackedPlan>)| {
            let shared = removed.plan.stories.iter().filter(|story| titles.contains(&story.title));
            is_most(shared.count(), removed)
                && !(may_be_new_sprint && has_done_story(&removed.plan))
        };
        let Some(position) = state.removed_plans.iter().position(is_back) else { return };
        let ((_, removed), live) = (state.removed_plans.remove(position), live_keys(state));
        let origins = plan::follow(&removed.plan, &plan).origin;
        for index in change.added().collect::<Vec<_>>() {
            let Some((earlier, record)) = origins[index].map(|it| removed.story(it)) else {
                continue;
            };
            let story = &plan.stories[index];
            if earlier.title != story.title || live.contains(&record.key) {
                continue;
            }
            let is_intact = is_unchanged(earlier, story) && !state.has_only_reverted_work(record);
            let Some(tracked) = state.plans.get_mut(&change.path) else { return };
            let new = Arc::make_mut(tracked).record_mut(index);
            match is_intact {
                true => new.clone_from(record),
                false => new.take_over_work(record),
            }
            change.restored.insert(index, earlier.flag);
        }
    }
}

/// Whether what the stamps said of `earlier` is also true of `story`. No rule saw the edits that
/// were made while the plan was away.
fn is_unchanged(earlier: &Story, story: &Story) -> bool {
    (earlier.flag == Flag::Done) == (story.flag == Flag::Done)
        && (&earlier.description, &earlier.criteria, &earlier.check)
            == (&story.description, &story.criteria, &story.check)
        && (story.unproven.is_none() || earlier.unproven == story.unproven)
}

fn has_done_story(plan: &Plan) -> bool {
    plan.stories.iter().any(|story| story.flag == Flag::Done)
}

fn has_history(tracked: &TrackedPlan) -> bool {
    let has_any = |record: &StoryRecord| record.flip.is_some() || !record.work.is_empty();
    tracked.records.iter().any(|record| has_any(record))
}

fn is_most(count: usize, tracked: &TrackedPlan) -> bool {
    count * 2 > tracked.records.len()
}

fn keys(tracked: &TrackedPlan) -> impl Iterator<Item = StoryKey> {
    tracked.records.iter().map(|record| record.key)
}

fn live_keys(state: &State) -> FxHashSet<StoryKey> {
    state.plans.values().flat_map(|tracked| keys(tracked)).collect()
}
