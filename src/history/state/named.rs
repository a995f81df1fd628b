//! Which stories a commit's message names.

use std::cmp::Reverse;

use super::{PlanChange, Step, TrackedPlan};
use crate::parse::plan;
use crate::parse::stamp::{Comments, Message};

impl Step<'_> {
    /// The plan's path and the indexes of the stories named in `Ralph-Story`, or else in the
    /// subject, or else in the body. The same id can occur in several plans, so all ids are looked
    /// up in the likeliest plan that has any of them.
    pub(super) fn named_stories(&self) -> Option<(String, Vec<usize>)> {
        let likeliest = [
            self.flipping_plan().map(|change| &change.path),
            self.after.plan(None).map(|tracked| &tracked.path),
        ];
        let mut tracked_plans: Vec<_> = self.after.plans.values().collect();
        tracked_plans.sort_by_key(|tracked| {
            (likeliest.map(|path| path != Some(&tracked.path)), Reverse(tracked.changed_at))
        });
        let find = |names: &dyn Fn(&TrackedPlan) -> Vec<usize>| {
            let mut found = tracked_plans.iter().map(|tracked| (tracked, names(tracked)));
            let (tracked, indexes) = found.find(|found| !found.1.is_empty())?;
            let meant = indexes.into_iter().map(|index| self.meant_by_id(tracked, index));
            Some((tracked.path.clone(), meant.collect()))
        };
        if !self.stamp.stories.is_empty() {
            return find(&|tracked| {
                self.stamp.stories.iter().filter_map(|id| tracked.plan.position(id)).collect()
            });
        }
        let find_in = |text: &str| {
            find(&|tracked| {
                let flipping = self.flipping_plan().filter(|it| it.path == tracked.path);
                let done: Vec<_> = flipping.into_iter().flat_map(PlanChange::flips).collect();
                let named = plan::worked_on_in(&tracked.plan, text, &done).into_iter();
                let meant = |index| {
                    plan::titled_instead(&tracked.plan, text, index)
                        .or_else(|| self.meant_by_place(tracked, index))
                };
                named.filter_map(meant).collect()
            })
        };
        find_in(self.commit.subject()).or_else(|| {
            let prose = Message::parse(&self.commit.message, &Comments::default()).prose();
            let (path, mut named) = find_in(&plan::without_pointers(prose.split_once('\n')?.1))?;
            // A body speaks of many things. Stories that are finished with no work yet come first.
            if let Some(done) = self.finished_without_work(&path) {
                named.retain(|it| done.contains(it));
            }
            (!named.is_empty()).then_some((path, named))
        })
    }

    /// The stories that the commit marks done in the plan at `path`, if none of them has any work.
    fn finished_without_work(&self, path: &str) -> Option<Vec<usize>> {
        let change = self.flipping_plan().filter(|it| it.path == path)?;
        let records = &self.after.plans.get(path)?.records;
        let has_none = change.flips().all(|it| self.after.work(&records[it]).next().is_none());
        has_none.then(|| change.flips().collect())
    }

    /// A story with no id goes by its place, and the author was told the places from before the
    /// commit. `None` if the story that was at `index` is gone.
    fn meant_by_place(&self, tracked: &TrackedPlan, index: usize) -> Option<usize> {
        let (story, record) = tracked.story(index);
        let change = self.plans.iter().find(|it| it.path == tracked.path && !it.new_sprint);
        let earlier = change.and_then(PlanChange::before).and_then(|it| it.stories().nth(index));
        match earlier.filter(|it| it.0.id == story.id && !it.0.has_id) {
            Some((_, earlier)) if record.flip != Some(self.commit.id) => {
                tracked.records.iter().position(|it| it.key == earlier.key)
            }
            _ => Some(index),
        }
    }

    /// Of the stories that share the id of the one at `first`, the one that this commit marks done,
    /// or else the first that is unfinished.
    fn meant_by_id(&self, tracked: &TrackedPlan, first: usize) -> usize {
        if tracked.plan.flaws.is_empty() {
            return first;
        }
        let stories = &tracked.plan.stories;
        let mut same = (first..stories.len()).filter(|&it| stories[it].id == stories[first].id);
        let flipped = same.clone().find(|&it| tracked.records[it].flip == Some(self.commit.id));
        flipped.or_else(|| same.find(|&it| stories[it].is_unfinished())).unwrap_or(first)
    }

    /// A story with no id is stamped by its place, and a rebase may have moved it since. The flags
    /// that the commit sets tell where it is now.
    pub(super) fn follow_places(&mut self) {
        let has_no_ids =
            |change: &PlanChange| change.flips().all(|it| !change.stories()[it].has_id);
        if self.stamp.done.is_empty()
            || self.stamp.is_for(self.commit.tree)
            || !self.flipping_plan().is_some_and(has_no_ids)
        {
            return;
        }
        let done = self.done();
        if done.len() == self.stamp.done.len() {
            for id in self.stamp.stories.iter_mut().chain(&mut self.stamp.claimed) {
                if let Some(index) = self.stamp.done.iter().position(|then| then == id) {
                    id.clone_from(&done[index]);
                }
            }
            self.stamp.done = done;
        }
    }
}
