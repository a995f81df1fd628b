//! A whole history, commit by commit and iteration by iteration.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::CommitSummary;
use crate::git::{Change, Oid};
use crate::history::rules::Finding;
use crate::history::state::{Step, StoryKey, StoryRecord};
use crate::parse::plan::{Flag, Plan, Story};
use crate::parse::stamp::{Proof, Stamp};

#[derive(Default)]
pub struct CommitLog {
    /// Parents before children.
    pub entries: Vec<Entry>,
    /// Oldest first.
    pub findings: Vec<Finding>,
    /// Every story, in any sprint, that was marked done and has not been reopened since.
    pub finished_stories: FxHashMap<StoryKey, FinishedStory>,
    /// The summary at the tip.
    pub summary: Arc<CommitSummary>,
    /// The last entry's plan. Most commits share it, and need not count its stories again.
    last_plan: Option<Arc<Plan>>,
}

/// One commit in the log.
pub struct Entry {
    pub commit: Oid,
    pub subject: String,
    pub time: i64,
    pub stamp: Stamp,
    pub has_valid_stamp: bool,
    /// The ids of the stories that the commit worked on.
    pub stories: Vec<String>,
    /// The ids of the stories that the commit marked done.
    pub done: Vec<String>,
    /// The keys of the stories in both lists. Unlike ids, keys survive a renumbering.
    pub story_keys: Vec<StoryKey>,
    /// How many stories are done, and how many there are.
    pub progress: Option<(usize, usize)>,
    /// How the commit changed the progress log, unless it is a merge.
    pub log: Option<Change>,
    /// Whether the commit is older than the first stamp, if there is any.
    pub precedes_stamps: bool,
    number: u32,
    iteration_start: Option<Oid>,
}

/// A story as it was when it was marked done. This is kept even after its plan is gone.
pub struct FinishedStory {
    pub story: Story,
    pub record: Arc<StoryRecord>,
    /// The plan's path.
    pub plan: String,
    /// The commit that marked the story done.
    pub flip: Oid,
    /// The story's code commits up to `flip`, oldest first.
    pub work: Vec<Oid>,
    /// The index of `flip` among the entries, then the story's index in the plan.
    pub order: (usize, usize),
}

/// One iteration of the loop.
pub struct IterationCommits<'a> {
    /// Stamps count from 1, so the iterations before the first stamp count up to 0.
    pub number: i64,
    /// Oldest first, and never empty.
    pub entries: Vec<&'a Entry>,
}

impl CommitLog {
    pub(super) fn record(&mut self, step: &Step, findings: Vec<Finding>) {
        for finding in findings {
            let earlier = finding
                .is_run
                .then(|| self.findings.iter().rposition(|earlier| finding.continues(earlier)));
            match earlier.flatten() {
                Some(index) => self.findings[index] = finding,
                None => self.findings.push(finding),
            }
        }
        self.record_finished_stories(step);
        let flipped = step
            .plans
            .iter()
            .flat_map(|change| change.flips().filter_map(|index| change.earlier(index)));
        let iteration = &step.after.iteration;
        let tracked = step.plan(None);
        let progress = self.progress(tracked.map(|tracked| &tracked.plan));
        let log = step.after.log(tracked.map(|it| &*it.path)).filter(|_| !step.is_merge());
        self.entries.push(Entry {
            commit: step.commit.id,
            subject: step.commit.subject().to_owned(),
            time: step.commit.time,
            stamp: step.stamp.clone(),
            has_valid_stamp: step.has_valid_stamp,
            stories: step.stories.clone(),
            done: step.done(),
            story_keys: flipped
                .map(|(_, record)| record.key)
                .chain(step.worked_on.iter().copied())
                .collect(),
            progress,
            log: log.and_then(|log| step.changes.iter().find(|it| it.path == log.0)).cloned(),
            number: iteration.number,
            iteration_start: iteration.start,
            precedes_stamps: iteration.last_stamped.is_none(),
        });
    }

    fn progress(&mut self, plan: Option<&Arc<Plan>>) -> Option<(usize, usize)> {
        match std::mem::replace(&mut self.last_plan, plan.cloned()).zip(plan) {
            Some((last, plan)) if Arc::ptr_eq(&last, plan) => self.entries.last()?.progress,
            _ => plan.map(|plan| (plan.done(), plan.total())),
        }
    }

    fn record_finished_stories(&mut self, step: &Step) {
        for change in &step.plans {
            // A proof may have been stamped since the story was finished.
            for (story, record) in change.removed() {
                if let Some(finished) = self.finished_stories.get_mut(&record.key) {
                    finished.story.unproven.clone_from(&story.unproven);
                    Arc::make_mut(&mut finished.record).proof = record.proof.clone();
                }
            }
            let mut gated_plans = step.after.gated_plans().into_iter();
            let Some(tracked) = gated_plans.find(|tracked| tracked.path == change.path) else {
                continue;
            };
            let added = change.added().filter(|&index| step.finishes(tracked.story(index)));
            for index in change.flag_changes().chain(added) {
                let (story, record) = tracked.story(index);
                if story.flag != Flag::Done {
                    self.finished_stories.remove(&record.key);
                    continue;
                }
                let finished = FinishedStory {
                    story: story.clone(),
                    record: Arc::clone(&tracked.records[index]),
                    plan: change.path.clone(),
                    flip: step.commit.id,
                    work: step.after.work(record).collect(),
                    order: (self.entries.len(), index),
                };
                self.finished_stories.insert(record.key, finished);
            }
        }
    }

    /// The latest proof of each story that was finished outside `excluded`, if it has one.
    pub fn proofs(&self, excluded: &FxHashSet<Oid>) -> impl Iterator<Item = Option<Proof>> {
        let plans = self.summary.state.plans.values();
        let live: FxHashMap<_, _> =
            plans.flat_map(|tracked| tracked.stories()).map(|story| (story.1.key, story)).collect();
        let finished = self.finished_stories.values().filter(|it| !excluded.contains(&it.flip));
        finished.map(move |finished| {
            let then = (&finished.story, &*finished.record);
            let (story, record) = live.get(&finished.record.key).copied().unwrap_or(then);
            record.stamped_proof(story).map(|proof| proof.proof())
        })
    }

    /// The iterations without the commits in `excluded`, oldest first.
    pub fn iterations_without(&self, excluded: &FxHashSet<Oid>) -> Vec<IterationCommits<'_>> {
        let mut iterations = self.iterations();
        iterations.retain_mut(|iteration| {
            iteration.entries.retain(|entry| !excluded.contains(&entry.commit));
            !iteration.entries.is_empty()
        });
        iterations
    }

    /// The iterations, oldest first.
    pub fn iterations(&self) -> Vec<IterationCommits<'_>> {
        let has_stamps = self.summary.state.iteration.last_stamped.is_some();
        let early = self.entries.iter().filter(|entry| has_stamps && entry.precedes_stamps);
        let shift = early.map(|entry| i64::from(entry.number)).max().unwrap_or(0);
        let mut iterations: Vec<IterationCommits> = Vec::new();
        let mut index_by_start = FxHashMap::default();
        for (start, entry) in
            self.entries.iter().filter_map(|entry| Some((entry.iteration_start?, entry)))
        {
            let index = *index_by_start.entry(start).or_insert_with(|| {
                let number =
                    i64::from(entry.number) - if entry.precedes_stamps { shift } else { 0 };
                iterations.push(IterationCommits { number, entries: Vec::new() });
                iterations.len() - 1
            });
            iterations[index].entries.push(entry);
        }
        iterations
    }
}

impl IterationCommits<'_> {
    /// The number to show. An iteration from before the first stamp has none, so that the others
    /// keep the numbers that their stamps give.
    pub fn shown_number(&self) -> Option<i64> {
        Some(self.number).filter(|&number| number > 0)
    }

    /// How many attempts to commit were refused during the iteration.
    pub fn rejected(&self) -> usize {
        self.entries.iter().fold(0, |sum, entry| entry.stamp.rejected.saturating_add(sum))
    }

    pub fn stories(&self) -> Vec<&str> {
        self.distinct(|entry| &entry.stories)
    }

    pub fn done(&self) -> Vec<&str> {
        self.distinct(|entry| &entry.done)
    }

    /// The proofs that the iteration's stamps give, by story id.
    pub fn proofs(&self) -> BTreeMap<&str, Proof> {
        let proofs = self.entries.iter().flat_map(|entry| &entry.stamp.proofs.0);
        proofs.map(|(id, proof)| (id.as_str(), proof.proof())).collect()
    }

    fn distinct(&self, ids: fn(&Entry) -> &Vec<String>) -> Vec<&str> {
        let mut seen = FxHashSet::default();
        let all = self.entries.iter().flat_map(|entry| ids(entry)).map(String::as_str);
        all.filter(|id| seen.insert(*id)).collect()
    }
}
