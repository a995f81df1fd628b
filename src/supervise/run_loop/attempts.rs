//! Decides which story an iteration worked on and whether it failed, and sets aside a story that
//! has failed too often.

use super::RunLoop;
use crate::history::status::Status;
use crate::ops::attempts::Failure;
use crate::ops::journal::{Attempts, StoredRecord};
use crate::parse::plan::{self, Flag, Story};
use crate::supervise::after_iteration::{self, CheckResult, FailingStory};
use crate::supervise::launch::{AgentRun, Ending};
use crate::supervise::run_dir::{IterationStart, program_for};
use crate::util::error::Result;
use crate::util::text;

/// What an iteration means for the plan's stories.
#[derive(Default)]
pub struct StoryOutcome {
    /// The stories that share its cost.
    pub stories: Vec<Story>,
    has_finished_story: bool,
    /// The new counts of failed attempts.
    pub counts: Vec<Attempts>,
    pub failed: Option<Failed>,
    /// A story that the agent blocked, leaving work that cannot be committed.
    given_up: Option<Story>,
}

pub struct Failed {
    story: Story,
    failures: u32,
    reason: String,
}

impl RunLoop<'_> {
    pub(super) fn outcome(
        &self,
        before: &Status,
        agent: &AgentRun,
        checked: &CheckResult,
        refusals: &[StoredRecord],
    ) -> Result<StoryOutcome> {
        let (repo, after) = (self.supervisor.repo, &self.situation.status);
        let Some(tracked) =
            after.plan.as_ref().filter(|_| !self.supervisor.options.focus.is_planning)
        else {
            return Ok(StoryOutcome::default());
        };
        let is_new = |story: &&Story| {
            !before.stories().iter().any(|old| old.id == story.id && old.flag == story.flag)
        };
        let newly = |flag| after.stories().iter().filter(move |it| it.flag == flag).filter(is_new);
        let (finished, blocked): (Vec<_>, Vec<_>) =
            (newly(Flag::Done).cloned().collect(), newly(Flag::Blocked).cloned().collect());
        let mut named = Vec::new();
        for &commit in &checked.commits {
            let indexes = plan::named_in(&tracked.plan, repo.commit(commit)?.subject());
            named.extend(indexes.into_iter().map(|index| tracked.story(index).0.clone()));
        }
        named.truncate(1);

        let mut failed = None;
        let mut counts: Vec<_> = finished.iter().chain(&blocked).map(Attempts::none).collect();
        if let Some(mut failure) = self.failure(agent, checked, refusals)? {
            if failure.stories.is_empty() {
                failure.stories.extend(finished.iter().chain(&named).map(|story| story.id.clone()));
            }
            if let Some(story) = failure.story(after, before.next()) {
                let count = Attempts::at(repo, story).after(&failure);
                let (failures, reason) = (count.failures, failure.reason);
                counts.retain(|reset| reset.id != story.id);
                counts.push(count);
                failed = Some(Failed { story: story.clone(), failures, reason });
            }
        }
        let has_finished_story = !finished.is_empty();
        let has_left_work = !has_finished_story && !checked.rejections.is_empty();
        let given_up = blocked.first().filter(|_| has_left_work).cloned();
        let failed_story = Vec::from_iter(failed.as_ref().map(|failed| failed.story.clone()));
        let given = Vec::from_iter(before.next().cloned());
        let mut candidates = [finished, failed_story, blocked, named, given].into_iter();
        let stories = candidates.find(|stories| !stories.is_empty()).unwrap_or_default();
        Ok(StoryOutcome { stories, has_finished_story, counts, failed, given_up })
    }

    /// Passing work on a story that is not finished yet is no failure, and neither is idling.
    fn failure(
        &self,
        agent: &AgentRun,
        checked: &CheckResult,
        refusals: &[StoredRecord],
    ) -> Result<Option<Failure>> {
        let refused = Failure::among(self.supervisor.repo, &self.situation.status, refusals)?;
        let rejected = || self.situation.rejections.first().map(Failure::of_refusal);
        let crashed = || match &agent.ending {
            _ if !checked.commits.is_empty() || !checked.actions.is_empty() => None,
            // The story is not to blame if the whole run's time is up.
            Ending::TimedOut if self.time_left().is_zero() => None,
            Ending::TimedOut => Some(Failure::new("the agent timed out", "")),
            Ending::Failed(how) => Some(Failure::new("the agent failed", how)),
            Ending::Finished | Ending::Outage(..) => None,
        };
        Ok(refused.or_else(rejected).or_else(crashed))
    }

    /// Sets the story aside if that was its last attempt. If the loop has stalled, returns the
    /// reason.
    pub(super) fn after_attempt(
        &mut self,
        start: &IterationStart,
        outcome: &StoryOutcome,
    ) -> Result<Option<String>> {
        self.just_set_aside.take_if(|_| outcome.has_finished_story);
        // That work would otherwise count against the next story.
        if let Some(story) = &outcome.given_up {
            let what = format!("the agent blocked story {}", story.id);
            return self.set_aside(start, story, String::new(), &what).map(|()| None);
        }
        let is_last =
            |failed: &&Failed| failed.failures >= self.supervisor.options.focus.max_attempts;
        let Some(Failed { story, failures, reason }) = outcome.failed.as_ref().filter(is_last)
        else {
            return Ok(None);
        };
        let attempts = text::count(*failures as usize, "failed attempt");
        let reason = format!("Set aside after {attempts}. The last failure: {reason}");
        let what = format!("set story {} aside after {attempts}, and blocked it", story.id);
        self.set_aside(start, story, reason, &what)?;
        let earlier = self.just_set_aside.replace(story.id.clone());
        Ok(earlier.map(|earlier| {
            format!("two stories in a row were set aside, {earlier} and {}", story.id)
        }))
    }

    /// `reason` is for the plan, and `what` for the run's output.
    fn set_aside(
        &mut self,
        start: &IterationStart,
        story: &Story,
        reason: String,
        what: &str,
    ) -> Result<()> {
        let supervisor = self.supervisor;
        let personal = &self.personal.uncommitted(supervisor.repo)?;
        let failing = FailingStory { story, reason, personal };
        let (actor, program) = (supervisor.actor(start), program_for(supervisor.repo));
        let work = after_iteration::set_aside(&supervisor.history, &actor, start, &failing)?;
        work.actions.iter().for_each(|action| supervisor.remark(action));
        let mut words = what.to_owned();
        if !work.files.is_empty() {
            words += &format!(
                ". Its changes to {} are cleared away; to have them again: {program} journal restore {}",
                text::list(&work.files, 5),
                work.snapshot
            );
        }
        supervisor.remark(&words);
        self.record.set_aside(story, work.snapshot);
        self.totals.set_aside.push(story.id.clone());
        self.assess(Vec::new(), false)?;
        let status = &self.situation.status;
        let mut stories = status.plan.iter().flat_map(|tracked| tracked.stories());
        if stories
            .any(|(it, record)| it.id == story.id && status.state().work(record).next().is_some())
        {
            supervisor.remark(&format!(
                "its commits passed the gates, so they stay; to revert them: {program} revert --story {}",
                text::shell_word(&story.id)
            ));
        }
        Ok(())
    }
}
