//! Which stories a commit worked on.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::at_commit::UnassignedWork;
use super::tracked_plan::Work;
use super::{PlanChange, State, Step, TrackedPlan};
use crate::parse::code::Role;
use crate::parse::config;
use crate::parse::plan::Syntax;
use crate::parse::stamp::{Action, Stamp};

/// One agent makes a few commits. More than this are a loop that never changes its context.
const UNASSIGNED_KEPT: usize = 8;

impl State {
    /// Work on a part of a story is also work on that story.
    fn add_work(&mut self, plan: &str, index: usize, work: &Work) {
        let Some(tracked) = self.plans.get(plan) else { return };
        for index in [index].into_iter().chain(tracked.plan.enclosing(index)) {
            let is_first = self.work(&self.plans[plan].records[index]).next().is_none();
            let Some(tracked) = self.plans.get_mut(plan) else { return };
            let record = Arc::make_mut(tracked).record_mut(index);
            record.add_work(work);
            if is_first {
                record.proof.tests_from = self.tests_from;
            }
            record.proof.later_tests_from =
                self.tests_from.filter(|it| Some(*it) != record.proof.tests_from);
        }
    }
}

impl Step<'_> {
    /// Sets `stories` and `worked_on`, and records the commit as work on each of those stories.
    pub(super) fn assign_work(&mut self) {
        self.follow_places();
        self.follow_rewording();
        let uncertain = self.flips_of_unknown_work();
        // A squash keeps its last commit's stamp, which does not name the earlier commits' stories.
        if self.stamp.progress.is_some() && !self.stamp.stories.is_empty() {
            let is_unlisted =
                |id: &String| !self.stamp.done.contains(id) && !self.stamp.stories.contains(id);
            let earlier: Vec<_> = self.done().into_iter().filter(is_unlisted).collect();
            self.stamp.stories.extend(earlier);
        }
        let named = self.named_stories();
        let flipped =
            self.flipping_plan().map(|change| (change.path.clone(), change.flips().collect()));
        let flipped = flipped.or_else(|| self.added_as_done());
        let names_none = named.is_none() && self.stamp.stories.is_empty();
        let target: Option<(String, Vec<usize>)> = if names_none { flipped } else { named };

        let adds_plan = self.plans.iter().any(|change| {
            (change.parent_plans.is_empty() || change.new_sprint)
                && target.as_ref().is_none_or(|(path, _)| *path == change.path)
        });
        let changes = self.code().filter(|change| change.path != config::FILE);
        let is_archive = self.stamp.action == Some(Action::Archive);
        let work = Work::new(self.commit.id, changes)
            .filter(|_| !adds_plan && !is_archive && self.reverts.is_empty());

        self.stories.clone_from(&self.stamp.stories);
        if let Some((path, indexes)) = &target
            && let Some(tracked) = self.after.plans.get(path)
        {
            if self.stories.is_empty() {
                self.stories =
                    indexes.iter().map(|&index| tracked.plan.stories[index].id.clone()).collect();
            }
            self.worked_on = indexes.iter().map(|&index| tracked.records[index].key).collect();
            let parts = self.finished_parts(path, indexes);
            // Code, and then its test or its manual under the story's name, are one piece of work.
            let takes_earlier = work.is_some()
                && indexes.iter().all(|&it| self.after.work(&tracked.records[it]).next().is_none())
                && self.code().all(|it| Role::of(&it.path) != Role::Source);
            let earlier = takes_earlier.then(|| self.take_work_of_this_context());
            for work in earlier.iter().flatten().chain(&work) {
                for &index in indexes.iter().chain(&parts) {
                    self.after.add_work(path, index, work);
                }
            }
        }
        self.credit_unassigned_work();
        for (path, index) in uncertain {
            if let Some(tracked) = self.after.plans.get_mut(&path) {
                let record = Arc::make_mut(tracked).record_mut(index);
                record.uncertain_work.clone_from(&record.work);
            }
        }
        if self.code().next().is_some() {
            let mut commits = self.take_work_of_this_context();
            self.after.unassigned_work = work.filter(|_| self.stories.is_empty()).map(|work| {
                commits.drain(..commits.len().saturating_sub(UNASSIGNED_KEPT));
                commits.push(work);
                let is_by_person = self.stamp.tree.is_some() && !self.in_loop();
                UnassignedWork { commits, context: self.stamp.context.clone(), is_by_person }
            });
        }
        if self.flipping_plan().is_some() {
            self.after.finishing_context.clone_from(&self.stamp.context);
        }
    }

    /// The plan to which the commit adds a few stories as done, where those need a proof. In Markdown
    /// that is a task which was reworded as it was ticked, so an open one must have gone.
    fn plan_with_done_additions(&self) -> Option<&PlanChange> {
        let counts = self.proves_stories() && !self.is_planning();
        self.gated_plan_changes().filter(|_| counts).find(|change| {
            let is_json = change.plan.as_ref().is_some_and(|plan| plan.syntax == Syntax::Json);
            !change.added_as_done().is_empty()
                && !change.is_written_afresh()
                && (is_json || change.removed().iter().any(|it| it.0.is_unfinished()))
        })
    }

    fn added_as_done(&self) -> Option<(String, Vec<usize>)> {
        let change = self.plan_with_done_additions().filter(|_| self.code().next().is_some())?;
        Some((change.path.clone(), change.added_as_done()))
    }

    /// Where one open story goes and one that is done comes, the new one gets the other's work.
    fn follow_rewording(&mut self) {
        let Some(change) = self.plan_with_done_additions() else { return };
        let mut gone = change.removed();
        gone.retain(|it| it.0.is_unfinished());
        let (&[index], [(_, earlier)]) = (&change.added_as_done()[..], &gone[..]) else { return };
        let (path, earlier) = (change.path.clone(), (*earlier).clone());
        if let Some(tracked) = self.after.plans.get_mut(&path) {
            Arc::make_mut(tracked).record_mut(index).add_work_of(&earlier);
        }
    }

    /// The unassigned commits, if the agent that makes this commit made them.
    fn take_work_of_this_context(&mut self) -> Vec<Work> {
        let context = self.stamp.context.as_ref().filter(|it| !it.is_empty());
        let is_own = |it: &mut UnassignedWork| context.is_some() && it.context.as_ref() == context;
        self.after.unassigned_work.take_if(is_own).map(|it| it.commits).unwrap_or_default()
    }

    /// The parts of the stories at `indexes` that this commit marks done.
    fn finished_parts(&self, path: &str, indexes: &[usize]) -> Vec<usize> {
        let change = self.flipping_plan().filter(|it| it.path == path);
        let Some((change, plan)) = change.and_then(|it| Some((it, it.plan.as_ref()?))) else {
            return Vec::new();
        };
        let indexes = FxHashSet::from_iter(indexes);
        change
            .flips()
            .filter(|&it| plan.enclosing(it).iter().any(|it| indexes.contains(it)))
            .collect()
    }

    /// The stories that this commit marks done, though its code may not be for them. A squash puts
    /// every story's flag beside every story's code, and only the stamps tell which had any.
    fn flips_of_unknown_work(&self) -> Vec<(String, usize)> {
        let Some(change) = self.flipping_plan() else { return Vec::new() };
        let Some(tracked) = self.after.plans.get(&change.path) else { return Vec::new() };
        let (own, quoted) = (&self.stamp, Stamp::read_all(&self.commit.message));
        let [own_done, own_claimed, own_stories] =
            [&own.done, &own.claimed, &own.stories].map(FxHashSet::from_iter);
        let quoted_done: FxHashSet<_> = quoted.iter().flat_map(|it| &it.done).collect();
        let quoted_claimed: FxHashSet<_> = quoted.iter().flat_map(|it| &it.claimed).collect();
        // A fixup keeps the first commit's stamp, and leaves no trace of the others.
        let may_be_fixup = own.progress.is_some()
            && self.plan(None).is_some_and(|plan| plan.path == change.path)
            && (!own.stories.is_empty() || change.flips().nth(1).is_some());
        let is_uncertain = |id: &String| match own_done.contains(id) {
            true => own_claimed.contains(id),
            false => {
                quoted_claimed.contains(id)
                    || (may_be_fixup && !own_stories.contains(id) && !quoted_done.contains(id))
            }
        };
        let flips = change.flips().filter(|&index| {
            let (story, record) = tracked.story(index);
            is_uncertain(&story.id) && !self.after.has_own_work(record)
        });
        flips.map(|index| (change.path.clone(), index)).collect()
    }

    /// Credits the unassigned commits to the stories that this commit marks done and that have no
    /// work of their own.
    fn credit_unassigned_work(&mut self) {
        // A person's tests must not prove a story that an agent only ticks.
        let is_agents = self.proves_stories() && self.stamp.is_by_agent();
        for change in self.plans.iter().filter(|change| change.flips().next().is_some()) {
            // What an agent commits after it has finished a story is seldom for the next agent's.
            let is_follow_up = |it: &UnassignedWork| {
                it.context.is_some()
                    && it.context == self.before.finishing_context
                    && it.context != self.stamp.context
            };
            let work = self.after.unassigned_work.take();
            let Some(UnassignedWork { commits, .. }) =
                work.filter(|it| !(is_agents && (it.is_by_person || is_follow_up(it))))
            else {
                return;
            };
            for index in change.flips() {
                let has_work = |tracked: &Arc<TrackedPlan>| {
                    self.after.work(&tracked.records[index]).next().is_some()
                };
                if !self.after.plans.get(&change.path).is_some_and(has_work) {
                    commits.iter().for_each(|work| self.after.add_work(&change.path, index, work));
                }
            }
        }
    }

    /// A new baseline accepts each story's current check, and excuses any missing log entry.
    pub(super) fn accept_stories(&mut self) {
        self.after.abandoned_plan = None;
        for tracked in self.after.plans.values_mut() {
            for index in 0..tracked.records.len() {
                let (story, record) = tracked.story(index);
                if record.entry_due || record.accepted_check != story.check {
                    let check = story.check.clone();
                    let record = Arc::make_mut(tracked).record_mut(index);
                    (record.accepted_check, record.entry_due) = (check, false);
                }
            }
        }
    }
}
