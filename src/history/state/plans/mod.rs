//! Following every plan, and each story in it, across one commit.

mod records;
mod removed;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::choice::PlanRole;
use super::plan_version::{Parsed, PlanVersion};
use super::{PlanChange, State, Timeline, TrackedPlan};
use crate::git::{Change, Commit, Oid};
use crate::parse::plan;
use crate::parse::plan::{Plan, Source};
use crate::parse::stamp::{Action, Stamp};
use crate::util::error::Result;
use crate::util::text;

/// How many newly archived files are tried as the new place of a plan that is gone.
const ARCHIVED_FILES_TRIED: usize = 8;

/// Follows the plans from a commit's parents to the commit.
pub(super) struct PlanTracker<'a> {
    pub timeline: &'a Timeline<'a>,
    pub parents: &'a [&'a State],
    pub commit: &'a Commit,
    /// The commit's changes against its first parent.
    pub changes: &'a [Change],
    pub stamp: &'a Stamp,
}

impl PlanTracker<'_> {
    /// Brings `state.plans` up to the commit, and returns the commit's own changes to them.
    pub fn follow(&self, state: &mut State) -> Result<Vec<PlanChange>> {
        let mut changes = self.follow_files(state)?;
        self.remember_removed(state);
        changes.iter_mut().for_each(|change| self.restore_records(state, change));
        Ok(changes)
    }

    fn follow_files(&self, state: &mut State) -> Result<Vec<PlanChange>> {
        let (mut present, mut gone) = (Vec::new(), Vec::new());
        for (path, blob) in self.paths(state) {
            state.unreadable.remove(&path);
            match self.read(self.source(state, &path), blob)? {
                Some(found) => present.push(found),
                None => gone.push(path),
            }
        }
        if present.is_empty() && gone.is_empty() {
            return Ok(Vec::new());
        }
        let live = self.parents.first().and_then(|parent| parent.plan(None)).map(|it| &**it);
        let (mut deleted, mut followed) = (gone.clone(), Vec::new());
        for (version, parsed) in present {
            let path = version.source.path.clone();
            let mut parent_plans = self.tracked_plans(&path);
            if let (Ok(plan), []) = (&parsed, &parent_plans[..]) {
                parent_plans = self.take_moved_plan(&mut deleted, plan);
            }
            let is_known_plan = state.named_plan.as_ref() == Some(&path)
                || parent_plans.iter().any(|it| it.has_parsed);
            match &parsed {
                Ok(plan) if !is_known_plan && !plan::is_plan(&path, plan) => {
                    drop(state.plans.remove(&path))
                }
                // Without a place, the fault is in what kind of file this is.
                Err(error) if !is_known_plan && error.place.is_none() => {
                    state.plans.remove(&path);
                    state.unreadable.insert(path, error.clone());
                }
                _ => followed.extend(self.track(state, version, parsed, parent_plans, live)),
            }
        }
        gone.iter().for_each(|path| drop(state.plans.remove(path)));
        followed.extend(self.follow_into_archive(state, live, &mut deleted, &followed)?);
        for path in deleted {
            let parent_plans = self.tracked_plans(&path);
            if !parent_plans.is_empty() && parent_plans.len() == self.parents.len() {
                followed.push(PlanChange {
                    path,
                    parent_plans,
                    plan: None,
                    origins: Vec::new(),
                    restored: BTreeMap::new(),
                    new_sprint: false,
                });
            }
        }
        Ok(followed)
    }

    /// The plans to look at, each with its blob if the commit's changes give it.
    fn paths(&self, state: &State) -> BTreeMap<String, Option<Oid>> {
        let mut paths = BTreeMap::new();
        let gone =
            |change: &&Change| change.new.is_none() && state.plans.contains_key(&change.path);
        let lost_blobs: Vec<_> =
            self.changes.iter().filter(gone).map(|change| change.old_blob()).collect();
        let named = state.named_plan.as_ref().map(|named| state.source(named));
        for change @ Change { path, .. } in self.changes {
            let is_renamed = lost_blobs.contains(&change.new_blob()) && !plan::is_archived(path);
            if let Some(named) = named.as_ref().filter(|named| named.has_file(path)) {
                paths.insert(named.path.clone(), change.new_blob());
            } else if state.plans.contains_key(path) || is_renamed {
                paths.insert(path.clone(), change.new_blob());
            } else if plan::is_candidate(path) {
                paths.insert(plan::home(path), change.new_blob());
            }
        }
        // Unchanged files matter too. A side branch can add work to a story without changing the
        // plan, a newly named plan may have a name that was never taken for a plan's, and a plan
        // may be read differently now.
        let from_sides = self.parents.iter().skip(1).flat_map(|side| &side.plans);
        let differs = |(path, tracked): &(&String, &Arc<TrackedPlan>)| {
            state.plans.get(*path).is_none_or(|ours| !Arc::ptr_eq(ours, tracked))
        };
        let first = self.parents.first();
        let was_named = first.and_then(|parent| parent.named_plan.as_ref());
        let newly_named = state.named_plan.iter().filter(|&named| was_named != Some(named));
        let is_changed =
            |path: &String| self.changes.binary_search_by(|it| it.path.cmp(path)).is_ok();
        let reads_differently = |(path, tracked): &(&String, &Arc<TrackedPlan>)| {
            let PlanVersion { source, inputs, .. } = &tracked.version;
            let may_differ = source.log.is_some() || source.dialect.or(state.dialect).is_some();
            inputs.iter().any(|input| is_changed(&input.0))
                || (may_differ && *source != self.source(state, path))
        };
        let others = from_sides.filter(differs).chain(state.plans.iter().filter(reads_differently));
        for path in others.map(|(path, _)| path).chain(newly_named) {
            paths.entry(path.clone()).or_default();
        }
        paths
    }

    /// A plan that was archived keeps its dialect, which its place no longer tells.
    fn source(&self, state: &State, path: &str) -> Source {
        let filed = self.tracked_plans(path).into_iter().find(|tracked| tracked.is_filed);
        filed.map_or_else(|| state.source(path), |filed| filed.version.source.clone())
    }

    fn read(&self, source: Source, blob: Option<Oid>) -> Result<Option<(PlanVersion, Parsed)>> {
        let (earlier, tree) = (self.tracked_plans(&source.path), self.commit.tree);
        let Some(version) = PlanVersion::find(self.timeline.repo, tree, source, blob)? else {
            return Ok(None);
        };
        if let Some(same) = earlier.iter().find(|tracked| tracked.version == version) {
            return Ok(Some((
                version,
                same.broken.clone().map_or(Ok(Arc::clone(&same.plan)), Err),
            )));
        }
        let first = self.parents.first().and_then(|parent| parent.plans.get(&version.source.path));
        let known = first.filter(|first| first.broken.is_none() && version.source.is_folder());
        let changed: Vec<_> =
            known.iter().flat_map(|_| self.changes).map(|it| it.path.clone()).collect();
        let parsed =
            version.parse(self.timeline, tree, known.map(|it| (&*it.plan, &changed[..])))?;
        Ok(parsed.map(|parsed| (version, parsed)))
    }

    /// Puts a plan's new version in `state`, and returns the change if it is the commit's own.
    fn track(
        &self,
        state: &mut State,
        version: PlanVersion,
        parsed: Parsed,
        parent_plans: Vec<Arc<TrackedPlan>>,
        live: Option<&TrackedPlan>,
    ) -> Option<PlanChange> {
        let (mut tracked, change) = self.carry_records(state, version, parsed, parent_plans);
        let is_same = |earlier: &&Arc<TrackedPlan>| {
            earlier.version == tracked.version
                || (earlier.version.id, &earlier.plan.stories, &earlier.broken)
                    == (tracked.version.id, &tracked.plan.stories, &tracked.broken)
        };
        let same = change.parent_plans.iter().find(is_same);
        let is_own = !change.parent_plans.iter().filter(is_same).any(|it| it.path == tracked.path);
        tracked.changed_at = same.map_or(state.depth, |same| same.changed_at);
        tracked.role = match same {
            Some(same) => same.role,
            None => PlanRole::after(self.stamp, &tracked.plan, change.before(), live),
        };
        state.plans.insert(tracked.path.clone(), Arc::new(tracked));
        is_own.then_some(change)
    }

    /// Follows the loop's plan into an archive if it is finished, so that the loop still ends
    /// complete. It is dropped from there when the next plan comes.
    fn follow_into_archive(
        &self,
        state: &mut State,
        live: Option<&TrackedPlan>,
        deleted: &mut Vec<String>,
        followed: &[PlanChange],
    ) -> Result<Option<PlanChange>> {
        let is_next = |change: &&PlanChange| {
            state.named_plan.as_ref().is_none_or(|named| *named == change.path)
                && state
                    .plans
                    .get(&change.path)
                    .is_some_and(|it| !it.is_filed && it.role != PlanRole::AddedMidway)
        };
        if followed.iter().any(|change| is_next(&change)) {
            state.abandoned_plan = None;
            let filed = state.plans.extract_if(.., |_, tracked| tracked.is_filed);
            deleted.extend(filed.map(|(path, _)| path));
            return Ok(None);
        }
        // A person who runs `archive` wants to start afresh.
        let closes_sprint = self.stamp.action == Some(Action::Archive) && !self.stamp.in_loop();
        let Some(live) = live.filter(|live| deleted.contains(&live.path) && !closes_sprint) else {
            return Ok(None);
        };
        let is_archived = |change: &&Change| {
            change.old.is_none()
                && live.plan.dialect.suits(&change.path)
                && plan::is_archived(&change.path)
        };
        let mut archived: Vec<_> = self.changes.iter().filter(is_archived).collect();
        archived.sort_by_key(|it| {
            (
                it.new_blob() != Some(live.version.id),
                text::last_name(&it.path) != text::last_name(&live.path),
            )
        });
        for change in archived.into_iter().take(ARCHIVED_FILES_TRIED) {
            let dialect = Some(live.plan.dialect);
            let source =
                Source { path: change.path.clone(), dialect, ..live.version.source.clone() };
            let Some((version, Ok(plan))) = self.read(source, change.new_blob())? else { continue };
            if plan.stories.is_empty() || !continues(live, &plan) {
                continue;
            } else if plan.has_open_work() {
                state.abandoned_plan = state.baseline().map(|_| change.path.clone());
                break;
            }
            deleted.retain(|path| *path != live.path);
            let moved =
                self.track(state, version, Ok(plan), self.tracked_plans(&live.path), Some(live));
            state
                .plans
                .entry(change.path.clone())
                .and_modify(|it| Arc::make_mut(it).is_filed = true);
            return Ok(moved);
        }
        Ok(None)
    }

    /// The plan at `path` in each parent that has it.
    fn tracked_plans(&self, path: &str) -> Vec<Arc<TrackedPlan>> {
        self.parents.iter().filter_map(|parent| parent.plans.get(path).cloned()).collect()
    }

    /// If `plan` continues one of the `deleted` plans, removes that path from the list and returns
    /// the parents' versions of it.
    fn take_moved_plan(&self, deleted: &mut Vec<String>, plan: &Plan) -> Vec<Arc<TrackedPlan>> {
        let is_source =
            |path: &String| self.tracked_plans(path).first().is_some_and(|it| continues(it, plan));
        let source = deleted.iter().position(is_source);
        source.map_or_else(Vec::new, |source| self.tracked_plans(&deleted.remove(source)))
    }
}

/// Whether `plan` is a later version of `earlier`, rather than another plan.
fn continues(earlier: &TrackedPlan, plan: &Plan) -> bool {
    let lineage = plan::follow(&earlier.plan, plan);
    !lineage.new_sprint && (plan.stories.is_empty() || lineage.origin.iter().any(Option::is_some))
}
