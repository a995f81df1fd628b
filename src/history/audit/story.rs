//! The stories of an audit, as the reports see them.

use rustc_hash::FxHashMap;

use super::Audit;
use crate::git::Oid;
use crate::history::state::{StoryRecord, StoryState, TrackedPlan};
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::{Proof, StoryProof};

/// A story, and the commits that worked on it.
pub struct StoryReport<'a> {
    pub story: &'a Story,
    pub record: &'a StoryRecord,
    /// The plan's path.
    pub plan: &'a str,
    /// `None` for a story that was done and has since left its plan.
    pub state: Option<StoryState>,
    /// The story's code commits, oldest first.
    pub work: Vec<Oid>,
    pub proof: Option<StoryProof>,
}

impl StoryReport<'_> {
    pub fn is_done(&self) -> bool {
        self.state.is_none_or(StoryState::is_done)
    }

    /// Whether a person should look at the story, because its proof was tried and is not `proven`.
    pub fn is_unproven(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.proof() != Proof::Proven)
    }

    /// The story's code commits, followed by the commit that marked it done if that is a separate
    /// commit.
    pub fn commits(&self) -> impl Iterator<Item = Oid> {
        self.work.iter().copied().chain(self.record.flip.filter(|flip| !self.work.contains(flip)))
    }
}

impl Audit {
    /// The stories that were marked done after the base and not reopened, in the order in which
    /// they were finished. This includes the stories of earlier sprints.
    pub fn finished(&self) -> Vec<StoryReport<'_>> {
        let mut live: FxHashMap<_, _> = self
            .state()
            .plans
            .values()
            .flat_map(|tracked| self.story_reports(tracked))
            .map(|report| (report.record.key, report))
            .collect();
        let mut finished_stories: Vec<_> = self
            .commit_log
            .finished_stories
            .values()
            .filter(|finished| self.covers(finished.flip))
            .collect();
        finished_stories.sort_by_key(|finished| finished.order);
        let reports = finished_stories.into_iter().map(|finished| {
            let (story, record) = (&finished.story, &*finished.record);
            live.remove(&record.key).unwrap_or_else(|| StoryReport {
                story,
                record,
                plan: &finished.plan,
                state: None,
                work: finished.work.clone(),
                proof: record.stamped_proof(story),
            })
        });
        let is_covered =
            |report: &StoryReport| report.is_done() && self.covers(report.record.done_in());
        reports.filter(is_covered).collect()
    }

    /// The rest of the current plan: stories that are not done, and stories that were added after
    /// the base with their flag already set.
    pub fn other_stories(&self) -> Vec<StoryReport<'_>> {
        let Some(tracked) = self.plan() else { return Vec::new() };
        let stories = self.story_reports(tracked).zip(tracked.stories());
        stories
            .filter(|(_, (story, record))| {
                let is_listed = self.commit_log.finished_stories.contains_key(&record.key);
                story.flag != Flag::Done
                    || (record.flip.is_none() && self.covers(record.added_in) && !is_listed)
            })
            .map(|(report, _)| report)
            .collect()
    }

    fn story_reports<'a>(
        &'a self,
        tracked: &'a TrackedPlan,
    ) -> impl Iterator<Item = StoryReport<'a>> {
        tracked.stories().map(|(story, record)| StoryReport {
            story,
            record,
            plan: &tracked.path,
            state: Some(self.state().story_state(story, record)),
            work: self.state().work(record).collect(),
            proof: record.stamped_proof(story),
        })
    }
}
