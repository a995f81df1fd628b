//! Keeps the run's record up to date, and decides which stories an iteration's cost belongs to.

use std::time::Duration;

use chrono::Utc;

use super::after_iteration::CheckResult;
use super::{Stop, Supervisor};
use crate::history::status::Status;
use crate::ops::journal::Usage;
use crate::ops::runs::{Activity, End, Recorder, Run};
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::Stamp;
use crate::util::error::Result;

/// A record that cannot be saved never stops the run. The next save has all the totals again.
pub struct RunRecord(Recorder);

/// What one start of the agent used up.
pub struct Spent {
    pub usage: Usage,
    /// Includes the check after the agent.
    pub elapsed: Duration,
    pub refusals: u32,
    /// A crash or a usage limit costs something too, but is no attempt.
    pub is_iteration: bool,
}

impl RunRecord {
    pub fn begin(supervisor: &Supervisor) -> Result<Self> {
        let Supervisor { repo, options, .. } = supervisor;
        let head = repo.head()?.map(|head| head.to_string()).unwrap_or_default();
        let run = Run {
            branch: repo.branch()?.unwrap_or_default(),
            worktree: repo.root()?.to_string_lossy().into(),
            agent: options.preset.map(|preset| preset.name.into()),
            base: head.clone(),
            tip: head,
            ..Run::default()
        };
        Recorder::begin(repo, run).map(Self)
    }

    pub fn working_on(&mut self, story: Option<&Story>, attempt: u32) {
        let story = story.map(|story| story.id.clone());
        self.set_activity(Activity { story, attempt, ..Activity::default() });
    }

    pub fn waiting(&mut self, why: &str, wait: Duration) {
        let until = Utc::now().timestamp().checked_add_unsigned(wait.as_secs());
        self.set_activity(Activity { waiting: Some(why.into()), until, ..Activity::default() });
    }

    pub fn waited(&mut self, time: Duration) {
        self.0.run.seconds_waited += time.as_secs();
    }

    /// Adds `spent` to the totals, in equal shares for `stories`.
    pub fn spend(&mut self, spent: &Spent, stories: &[Story], status: &Status) {
        let run = &mut self.0.run;
        run.usage += spent.usage;
        run.iterations += u32::from(spent.is_iteration);
        run.tip = status.state().commit.map(|tip| tip.to_string()).unwrap_or_default();
        for (index, story) in stories.iter().enumerate() {
            let (total, shares) = (run.story(&story.id, &story.title), stories.len());
            total.attempts += u32::from(spent.is_iteration);
            total.refusals += if index == 0 { spent.refusals } else { 0 };
            total.seconds += spent.elapsed.as_secs_f64() / shares as f64;
            total.usage += Usage {
                cost: spent.usage.cost.map(|cost| cost / shares as f64),
                tokens: spent.usage.tokens.map(|tokens| tokens / shares as u64),
            };
        }
        self.0.save().ok();
    }

    pub fn end(mut self, stop: &Stop, status: &Status, reason: String) {
        let run = &mut self.0.run;
        run.tip = status.state().commit.map(|tip| tip.to_string()).unwrap_or_default();
        run.activity = None;
        run.end = Some(End { stop: stop.word().into(), reason, exit: stop.exit() as u8 });
        self.0.save().ok();
    }

    fn set_activity(&mut self, activity: Activity) {
        self.0.run.activity = Some(Activity { since: Utc::now().timestamp(), ..activity });
        self.0.save().ok();
    }
}

impl Supervisor<'_> {
    /// The stories that an iteration worked on: those that it finished, or else those that its
    /// commits name, or else the one that it was given.
    pub(super) fn stories_worked_on(
        &self,
        before: &Status,
        after: &Status,
        checked: &CheckResult,
    ) -> Result<Vec<Story>> {
        if self.options.is_planning {
            return Ok(Vec::new());
        }
        let was_done = |story: &Story| {
            before.stories().iter().any(|old| old.id == story.id && old.flag == Flag::Done)
        };
        let mut named = Vec::new();
        for &commit in &checked.commits {
            named.extend(Stamp::read(&self.repo.commit(commit)?.message).stories);
        }
        let those = |is_wanted: &dyn Fn(&Story) -> bool| {
            let found: Vec<_> =
                after.stories().iter().filter(|it| is_wanted(it)).cloned().collect();
            Some(found).filter(|found| !found.is_empty())
        };
        Ok(those(&|story| story.flag == Flag::Done && !was_done(story))
            .or_else(|| those(&|story| named.contains(&story.id)))
            .unwrap_or_else(|| before.next().cloned().into_iter().collect()))
    }
}
