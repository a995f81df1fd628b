//! Keeps the run's record up to date.

use std::time::Duration;

use jiff::Timestamp;

use super::{RunEvent, Stop, Supervisor};
use crate::git::Oid;
use crate::history::status::Status;
use crate::ops::journal::Usage;
use crate::ops::runs::{Activity, End, Focus, Recorder, Run};
use crate::parse::plan::Story;
use crate::util::error::Result;

/// How often the record is saved while nothing happens, so that a killed run's time is known.
const SAVE_INTERVAL: i64 = 30;

/// A record that cannot be saved never stops the run. The next save has all the totals again.
pub struct RunRecord {
    recorder: Recorder,
    /// What was used before the agent's current start.
    used_earlier: Usage,
}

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
        let run = Run {
            branch: repo.branch()?.unwrap_or_default(),
            worktree: repo.root()?.to_string_lossy().into(),
            origin: options.origin.as_ref().map(|origin| origin.to_string_lossy().into()),
            agent: options.preset.map(|preset| preset.name.into()),
            focus: options.focus.clone(),
            ..Run::default()
        };
        Ok(Self { recorder: Recorder::begin(repo, run)?, used_earlier: Usage::default() })
    }

    /// Records the branch that the loop will work on, and its tip.
    pub fn set_branch(&mut self, branch: Option<String>, head: Option<Oid>) {
        let (run, head) =
            (&mut self.recorder.run, head.map(|head| head.to_string()).unwrap_or_default());
        (run.branch, run.base, run.tip) = (branch.unwrap_or_default(), head.clone(), head);
        self.recorder.save().ok();
    }

    /// It is saved with the next change.
    pub fn set_focus(&mut self, focus: &Focus) {
        self.recorder.run.focus.clone_from(focus);
    }

    pub fn discard(self) {
        self.recorder.discard();
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.recorder.is_asked_to_stop()
    }

    /// Shows that the run is alive. `running` is what the agent has used in its current start.
    pub fn tick(&mut self, supervisor: &Supervisor, running: Usage) {
        let mut usage = self.used_earlier;
        usage += running;
        let is_stopping = self.is_asked_to_stop();
        let run = &mut self.recorder.run;
        let is_due =
            usage != run.usage || Timestamp::now().as_second() >= run.updated + SAVE_INTERVAL;
        (run.usage, run.is_stopping) = (usage, is_stopping);
        if is_due {
            self.recorder.save().ok();
        }
        supervisor.host.report(RunEvent::Tick(&self.recorder.run));
    }

    pub fn set_aside(&mut self, story: &Story, snapshot: u64) {
        self.recorder.run.story(&story.id, &story.title).set_aside = Some(snapshot);
        self.recorder.save().ok();
    }

    pub fn working_on(&mut self, story: Option<&Story>, attempt: u32) {
        let story = story.map(|story| story.id.clone());
        self.set_activity(Activity { story, attempt, ..Activity::default() });
    }

    pub fn waiting(&mut self, why: &str, wait: Duration) {
        let until = Timestamp::now().as_second().checked_add_unsigned(wait.as_secs());
        self.set_activity(Activity { waiting: Some(why.into()), until, ..Activity::default() });
    }

    pub fn waited(&mut self, time: Duration) {
        self.recorder.run.seconds_waited += time.as_secs();
    }

    /// Adds `spent` to the totals, in equal shares for `stories`.
    pub fn spend(&mut self, spent: &Spent, stories: &[Story], status: &Status) {
        self.used_earlier += spent.usage;
        let run = &mut self.recorder.run;
        (run.usage, run.activity) = (self.used_earlier, None);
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
        self.recorder.save().ok();
    }

    pub fn end(&mut self, stop: &Stop, status: &Status, reason: String) {
        let run = &mut self.recorder.run;
        run.tip = status.state().commit.map(|tip| tip.to_string()).unwrap_or_default();
        run.activity = None;
        run.end = Some(End { stop: stop.word().into(), reason, exit: stop.exit() as u8 });
        self.recorder.save().ok();
    }

    fn set_activity(&mut self, activity: Activity) {
        self.recorder.run.activity =
            Some(Activity { since: Timestamp::now().as_second(), ..activity });
        self.recorder.save().ok();
    }
}
