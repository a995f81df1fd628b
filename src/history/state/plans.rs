//! Following every plan, and each story in it, across one commit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{State, StoryRecord, Timeline, TrackedPlan};
use crate::git::{Change, Commit, Oid};
use crate::parse::plan;
use crate::parse::plan::{Flag, Plan, PlanError, Story};
use crate::util::error::Result;

/// What a commit did to one plan file.
pub struct PlanChange {
    pub path: String,
    /// The plan in each parent that has it, perhaps at another path. Empty for a new plan.
    pub parent_plans: Vec<Arc<TrackedPlan>>,
    /// The stories now. `None` if the file was deleted.
    pub plan: Option<Arc<Plan>>,
    /// For each current story, the index of its plan in `parent_plans` and its index in that plan.
    origins: Vec<Option<(usize, usize)>>,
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

    /// The indexes of the stories whose flag changed in any way.
    pub fn flag_changes(&self) -> impl Iterator<Item = usize> {
        let has_moved = |&index: &usize| {
            self.earlier(index)
                .is_some_and(|(earlier, _)| earlier.flag != self.stories()[index].flag)
        };
        (0..self.origins.len()).filter(has_moved)
    }

    /// The indexes of the stories that no parent had.
    pub fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.origins.len()).filter(|&index| self.origins[index].is_none())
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

/// Follows the plans from a commit's parents to the commit.
pub(super) struct PlanTracker<'a> {
    pub timeline: &'a Timeline<'a>,
    pub parents: &'a [&'a State],
    pub commit: &'a Commit,
    /// The commit's changes against its first parent.
    pub changes: &'a [Change],
    /// Whether this is a planning commit, which is allowed to change a story's check.
    pub is_planning: bool,
}

impl PlanTracker<'_> {
    /// Brings `state.plans` up to the commit, and returns the commit's own changes to them.
    pub fn follow(&self, state: &mut State) -> Result<Vec<PlanChange>> {
        let files = self.files(state)?;
        let mut deleted: Vec<_> =
            files.iter().filter(|file| file.1.is_none()).map(|file| file.0).collect();
        let mut followed = Vec::new();
        for (path, blob) in files.iter().filter_map(|(path, blob)| Some((path, (*blob)?))) {
            let mut parent_plans = self.tracked_plans(path);
            let parsed = match parent_plans.iter().find(|tracked| tracked.blob == blob) {
                Some(same) => same.broken.clone().map_or(Ok(Arc::clone(&same.plan)), Err),
                None => self.parse(path, blob)?,
            };
            if parent_plans.is_empty() {
                match &parsed {
                    Ok(plan) => parent_plans = self.take_moved_plan(&mut deleted, plan),
                    // A file that is well-formed but has no stories only has a plan's name.
                    Err(error)
                        if error.place.is_none() && state.named_plan.as_ref() != Some(path) =>
                    {
                        continue;
                    }
                    Err(_) => {}
                }
            }
            let is_own =
                !parent_plans.iter().any(|tracked| tracked.blob == blob && tracked.path == *path);
            let (tracked, change) = self.carry_records(state, path, blob, parsed, parent_plans);
            match &tracked.broken {
                Some(error)
                    if !tracked.has_parsed
                        && error.place.is_none()
                        && state.named_plan.as_ref() != Some(path) =>
                {
                    state.plans.remove(path);
                }
                _ => {
                    state.plans.insert(path.clone(), Arc::new(tracked));
                    followed.extend(is_own.then_some(change));
                }
            }
        }
        for (path, _) in files.iter().filter(|file| file.1.is_none()) {
            state.plans.remove(path);
        }
        for path in deleted {
            let parent_plans = self.tracked_plans(path);
            if !parent_plans.is_empty() && parent_plans.len() == self.parents.len() {
                let (path, origins) = (path.clone(), Vec::new());
                followed.push(PlanChange {
                    path,
                    parent_plans,
                    plan: None,
                    origins,
                    new_sprint: false,
                });
            }
        }
        Ok(followed)
    }

    /// The plan files to look at, each with its blob in this commit.
    fn files(&self, state: &State) -> Result<BTreeMap<String, Option<Oid>>> {
        let mut files = BTreeMap::new();
        let gone =
            |change: &&Change| change.new.is_none() && state.plans.contains_key(&change.path);
        let lost_blobs: Vec<_> =
            self.changes.iter().filter(gone).map(|change| change.old_blob()).collect();
        for change @ Change { path, .. } in self.changes {
            let is_renamed = lost_blobs.contains(&change.new_blob()) && !plan::is_archived(path);
            if state.plans.contains_key(path)
                || state.named_plan.as_ref() == Some(path)
                || plan::is_candidate(path)
                || is_renamed
            {
                files.insert(path.clone(), change.new_blob());
            }
        }
        // Unchanged files matter too. A side branch can add work to a story without changing the
        // plan, and a newly named plan may have a name that was never taken for a plan's.
        let from_sides = self.parents.iter().skip(1).flat_map(|side| &side.plans);
        let differs = |(path, tracked): &(&String, &Arc<TrackedPlan>)| {
            state.plans.get(*path).is_none_or(|ours| !Arc::ptr_eq(ours, tracked))
        };
        let was_named = self.parents.first().and_then(|parent| parent.named_plan.as_ref());
        let newly_named = state.named_plan.iter().filter(|&named| was_named != Some(named));
        for path in from_sides.filter(differs).map(|(path, _)| path).chain(newly_named) {
            if !files.contains_key(path) {
                files.insert(path.clone(), self.timeline.repo.file_id(self.commit.tree, path)?);
            }
        }
        Ok(files)
    }

    /// The plan at `path` in each parent that has it.
    fn tracked_plans(&self, path: &str) -> Vec<Arc<TrackedPlan>> {
        self.parents.iter().filter_map(|parent| parent.plans.get(path).cloned()).collect()
    }

    fn parse(&self, path: &str, blob: Oid) -> Result<Result<Arc<Plan>, PlanError>> {
        if let Some(plan) = self.timeline.prefetched.borrow_mut().plans.remove(&(path.into(), blob))
        {
            return Ok(Ok(plan));
        }
        Ok(match self.timeline.repo.blob_within(blob, plan::SIZE_LIMIT as u64)? {
            Some(bytes) => plan::parse(path, &bytes).map(Arc::new),
            None => {
                let cause =
                    format!("the plan is larger than the limit of {} MiB", plan::SIZE_LIMIT >> 20);
                Err(PlanError { path: path.into(), place: None, cause })
            }
        })
    }

    /// If `plan` continues one of the `deleted` plans, removes that path from the list and returns
    /// the parents' versions of it.
    fn take_moved_plan(&self, deleted: &mut Vec<&String>, plan: &Plan) -> Vec<Arc<TrackedPlan>> {
        let continues = |tracked: &Arc<TrackedPlan>| {
            let lineage = plan::follow(&tracked.plan, plan);
            !lineage.new_sprint
                && (plan.stories.is_empty() || lineage.origin.iter().any(Option::is_some))
        };
        let source =
            deleted.iter().position(|path| self.tracked_plans(path).first().is_some_and(continues));
        source.map_or_else(Vec::new, |source| self.tracked_plans(deleted.remove(source)))
    }

    /// Carries each story's record over to the file's new version.
    fn carry_records(
        &self,
        state: &State,
        path: &str,
        blob: Oid,
        parsed: Result<Arc<Plan>, PlanError>,
        parent_plans: Vec<Arc<TrackedPlan>>,
    ) -> (TrackedPlan, PlanChange) {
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

        let same = parent_plans.iter().find(|tracked| tracked.blob == blob);
        let first_path = parent_plans
            .first()
            .map(|tracked| tracked.moved_from.as_ref().unwrap_or(&tracked.path));
        let tracked = TrackedPlan {
            path: path.to_owned(),
            moved_from: first_path.filter(|first| *first != path).cloned(),
            blob,
            plan: Arc::clone(&plan),
            records,
            has_parsed: parsed.is_ok() || parent_plans.iter().any(|tracked| tracked.has_parsed),
            broken: parsed.err(),
            changed_at: same.map_or(state.depth, |tracked| tracked.changed_at),
        };
        let new_sprint = !lineages.is_empty() && lineages.iter().all(|lineage| lineage.new_sprint);
        (
            tracked,
            PlanChange {
                path: path.to_owned(),
                parent_plans,
                plan: Some(plan),
                origins,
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
            || (self.is_planning && earlier.check != story.check)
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
