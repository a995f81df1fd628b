//! Carrying each story's record from one version of a plan to the next.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::PlanTracker;
use crate::history::state::choice::PlanRole;
use crate::history::state::plan_version::{Parsed, PlanVersion};
use crate::history::state::{PlanChange, State, StoryRecord, TrackedPlan};
use crate::parse::plan;
use crate::parse::plan::{Flag, Plan, Story};
use crate::parse::stamp::Mode;

impl PlanTracker<'_> {
    /// Carries each story's record over to the file's new version.
    pub(super) fn carry_records(
        &self,
        state: &State,
        version: PlanVersion,
        parsed: Parsed,
        parent_plans: Vec<Arc<TrackedPlan>>,
    ) -> (TrackedPlan, PlanChange) {
        let path = &version.source.path.clone()[..];
        let last_good =
            || parent_plans.first().map(|tracked| Arc::clone(&tracked.plan)).unwrap_or_default();
        let plan = parsed.as_ref().map_or_else(|_| last_good(), Arc::clone);
        let lineages: Vec<_> =
            parent_plans.iter().map(|before| lineage(&before.plan, &plan)).collect();
        let earlier_log =
            self.parents.first().and_then(|parent| parent.log(Some(path))).map(|log| log.1);

        let (mut origins, mut records) = (Vec::new(), Vec::new());
        for (index, story) in plan.stories.iter().enumerate() {
            let sources = lineages
                .iter()
                .enumerate()
                .filter_map(|(parent, lineage)| Some((parent, lineage.origin[index]?)));
            let similarity = |&(parent, index): &(usize, usize)| {
                let (earlier, record) = parent_plans[parent].story(index);
                let is_same = (
                    earlier.flag == story.flag,
                    earlier.check == story.check,
                    earlier.criteria == story.criteria,
                );
                (is_same, record.flip.is_some(), Reverse(parent))
            };
            let origin = sources.clone().max_by_key(similarity);
            origins.push(origin);
            let Some((parent, place)) = origin else {
                records.push(Arc::new(StoryRecord::new(
                    story,
                    self.commit.id,
                    (path, index),
                    earlier_log,
                )));
                continue;
            };
            let mut record = Arc::clone(&parent_plans[parent].records[place]);
            for other in sources.map(|(parent, place)| &parent_plans[parent].records[place]) {
                if !Arc::ptr_eq(other, &parent_plans[parent].records[place]) {
                    Arc::make_mut(&mut record).join(other);
                }
            }
            self.update_record(
                &mut record,
                parent_plans[parent].story(place).0,
                story,
                state,
                path,
            );
            records.push(record);
        }

        let first_path = parent_plans
            .first()
            .map(|tracked| tracked.moved_from.as_ref().unwrap_or(&tracked.path));
        let tracked = TrackedPlan {
            path: path.to_owned(),
            moved_from: first_path.filter(|first| *first != path).cloned(),
            is_filed: parent_plans.iter().any(|it| it.is_filed && it.path == path),
            version,
            role: PlanRole::default(),
            plan: Arc::clone(&plan),
            records,
            has_parsed: parsed.is_ok() || parent_plans.iter().any(|tracked| tracked.has_parsed),
            broken: parsed.err(),
            changed_at: state.depth,
        };
        let new_sprint = !lineages.is_empty() && lineages.iter().all(|lineage| lineage.new_sprint);
        (
            tracked,
            PlanChange {
                path: path.to_owned(),
                parent_plans,
                plan: Some(plan),
                origins,
                restored: BTreeMap::new(),
                new_sprint,
            },
        )
    }

    /// Updates a story's record if its flag or its check has changed.
    fn update_record(
        &self,
        record: &mut Arc<StoryRecord>,
        earlier: &Story,
        story: &Story,
        state: &State,
        path: &str,
    ) {
        let (was_done, is_done) = (earlier.flag == Flag::Done, story.flag == Flag::Done);
        if was_done == is_done && earlier.check == story.check {
            return;
        }
        let record = Arc::make_mut(record);
        if record.accepted_check(state).is_none()
            || (self.stamp.mode == Some(Mode::Plan) && earlier.check != story.check)
        {
            (record.accepted_check, record.check_from) = (story.check.clone(), self.commit.id);
        }
        if earlier.check != story.check {
            record.check_changed_in = self.commit.id;
        }
        record.is_gated = false;
        record.awaits_stamp = is_done;
        if is_done && !was_done {
            record.flip = Some(self.commit.id);
        } else if was_done && !is_done {
            (record.flip, record.entry_due) = (None, false);
            (record.proof.stamped, record.proof.is_due) = (None, false);
            record.unpassed_gates.clear();
            record.earlier_log = state.log(Some(path)).map(|log| log.1);
        }
    }
}

/// Matches the stories of two versions, with a shortcut for an unchanged plan.
fn lineage(old: &Arc<Plan>, new: &Arc<Plan>) -> plan::Lineage {
    if Arc::ptr_eq(old, new) {
        return plan::Lineage {
            origin: (0..new.stories.len()).map(Some).collect(),
            new_sprint: false,
        };
    }
    plan::follow(old, new)
}
