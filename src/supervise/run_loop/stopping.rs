//! When the loop stops.

use std::time::Duration;

use super::RunLoop;
use super::attempts::StoryOutcome;
use crate::history::status::Verdict;
use crate::parse::plan::Flag;
use crate::supervise::Stop;
use crate::supervise::after_iteration::CheckResult;
use crate::supervise::launch::{AgentRun, Ending};
use crate::supervise::stall::Progress;
use crate::util::error::Error;
use crate::util::{process, text};

impl RunLoop<'_> {
    pub(super) fn reason_to_stop(&mut self) -> Option<Stop> {
        let (options, verdict) = (self.supervisor.options, self.situation.verdict);
        // A planning run goes on when the plan is finished or stuck, since that is when it is
        // needed.
        let is_final = verdict == Verdict::Halt
            || (!options.focus.is_planning
                && matches!(verdict, Verdict::Complete | Verdict::Stuck));
        let named = self
            .end_of_named_stories()
            .filter(|_| !matches!(verdict, Verdict::Halt | Verdict::Complete));
        let limit = |what: String| Some(Stop::Limit(format!("the limit of {what} was reached")));
        if process::interrupted() {
            Some(Stop::Failed(Error::interrupted()))
        } else if named.is_some() {
            named
        } else if is_final {
            Some(Stop::Verdict(verdict.exit()))
        } else if self.pending_stop.is_some() {
            self.pending_stop.take()
        } else if self.record.is_asked_to_stop() {
            Some(Stop::Requested)
        } else if self.totals.iterations >= options.max_iterations {
            limit(text::count(options.max_iterations as usize, "iteration"))
        } else if let Some(most) = options.max_time.filter(|_| self.time_left().is_zero()) {
            limit(humantime::format_duration(most).to_string())
        } else {
            let most = options.max_cost?;
            limit(format!("${most:.2}"))
                .filter(|_| self.totals.usage.cost.is_some_and(|cost| cost >= most))
        }
    }

    /// With `--story`, the reason to stop once none of those stories can be worked on.
    fn end_of_named_stories(&self) -> Option<Stop> {
        let (status, only) = (&self.situation.status, &self.situation.focus.only);
        if only.is_empty() || status.next().is_some() {
            return None;
        }
        let obstacle = |id: &String| {
            let Some(story) = status.stories().iter().find(|story| story.id == *id) else {
                return Some(format!("the plan no longer has story {id}"));
            };
            let is_unfinished = |id: &&String| status.unfinished().any(|story| story.id == **id);
            let awaited = text::list(story.depends_on.iter().filter(is_unfinished), 5);
            match story.flag {
                Flag::Done | Flag::Cancelled => None,
                Flag::Blocked => Some(format!("story {id} is blocked")),
                Flag::Open if awaited.is_empty() => Some(format!("story {id} cannot be started")),
                Flag::Open => Some(format!("story {id} waits on {awaited}")),
            }
        };
        let obstacles: Vec<_> = only.iter().filter_map(obstacle).collect();
        Some(if obstacles.is_empty() {
            Stop::NamedDone
        } else {
            Stop::Stuck(text::list(obstacles, 5))
        })
    }

    /// Tells the stall detector of an iteration. If the loop has stalled, returns the reason.
    /// `has_tried` is whether the agent did work that was refused or rolled back.
    pub(super) fn stall(
        &mut self,
        checked: &CheckResult,
        outcome: &StoryOutcome,
        has_tried: bool,
    ) -> Option<String> {
        // The limit on attempts deals with a story that keeps failing. Only idling is a stall.
        if outcome.failed.is_some() {
            return self.stalls.record(&self.progress, has_tried, None);
        }
        let failure = checked.rejections.last().or(self.situation.rejections.first());
        self.stalls.record(&self.progress, false, failure)
    }

    /// Whether this iteration should be the last.
    pub(super) fn stop_after(
        &self,
        agent: &AgentRun,
        checked: &CheckResult,
        earlier: &Progress,
        stall: Option<String>,
    ) -> Option<Stop> {
        let (options, has_finished) = (self.supervisor.options, agent.ending == Ending::Finished);
        let is_planned = options.focus.is_planning
            && has_finished
            && checked.rejections.is_empty()
            && self.progress.is_same_as(earlier)
            && self.situation.status.plan.is_some();
        // An agent that is cut off may have spent the most, and had no time to say so.
        let has_worked =
            has_finished || (agent.ending == Ending::TimedOut && !self.time_left().is_zero());
        if agent.claims_stuck {
            Some(Stop::Stuck("the agent says that it is stuck".into()))
        } else if is_planned {
            Some(Stop::Planned)
        } else if options.once {
            Some(Stop::Once)
        } else if options.max_cost.is_some() && has_worked && agent.usage.cost.is_none() {
            let error =
                Error::invalid("the agent reported no cost, so --max-cost cannot be enforced");
            Some(Stop::Failed(
                error.hint("limit the run another way: --max-iterations or --max-time"),
            ))
        } else {
            stall.map(Stop::Stalled)
        }
    }

    pub(super) fn time_left(&self) -> Duration {
        let most = self.supervisor.options.max_time;
        most.map_or(Duration::MAX, |most| most.saturating_sub(self.started.elapsed()))
    }
}
