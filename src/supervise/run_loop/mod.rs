//! The loop itself.

mod attempts;
mod personal;
mod stopping;
mod waiting;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use personal::PersonalChanges;

use super::after_iteration::CheckResult;
use super::backoff::Backoff;
use super::events::Totals;
use super::launch::{AgentRun, Ending};
use super::record::{RunRecord, Spent};
use super::run_dir::IterationStart;
use super::stall::{Progress, StallDetector};
use super::{Iteration, RunEvent, Stop, Summary, Supervisor};
use crate::git::Oid;
use crate::ops::commit::create;
use crate::ops::commit::review::Refusal;
use crate::ops::journal::{Attempts, Event, Extras, Journal, Labels, Usage};
use crate::ops::resume::Situation;
use crate::ops::runs::Focus;
use crate::ops::worktree::{Ignored, working_tree};
use crate::ops::{notes, resume};
use crate::parse::plan::Story;
use crate::util::error::{Error, Result};
use crate::util::{process, text};

/// If the agent fails within this time and changes nothing, that is a crash and not an iteration.
const CRASH_WINDOW: Duration = Duration::from_secs(30);

pub struct RunLoop<'a> {
    supervisor: &'a Supervisor<'a>,
    started: Instant,
    /// The branch and HEAD's tree when the run began.
    branch: Option<String>,
    first_tree: Oid,
    /// HEAD and the working tree when `situation` was assessed.
    assessed: (Oid, Oid),
    situation: Situation,
    progress: Progress,
    personal: PersonalChanges,
    stalls: StallDetector,
    backoff: Backoff,
    totals: Totals,
    record: &'a mut RunRecord,
    /// Whether the agent's last start changed something and then met an outage.
    worked_to_outage: bool,
    /// The story that was last set aside, unless another has been finished since.
    just_set_aside: Option<String>,
    /// A reason to stop before the next iteration, unless the verdict gives a better one.
    pending_stop: Option<Stop>,
}

impl<'a> RunLoop<'a> {
    /// Commits what a person has changed, and works out where things stand.
    pub fn new(supervisor: &'a Supervisor<'a>, record: &'a mut RunRecord) -> Result<Self> {
        let (Supervisor { repo, options, .. }, started) = (supervisor, Instant::now());
        let first_tree = repo.head_tree()?;
        let personal = PersonalChanges::at_start(repo)?;
        let refusals = commit_changes(supervisor, first_tree)?;
        let situation = resume::assess_after(&supervisor.history, refusals, false, &options.focus)?;
        let assessed = head_and_working_tree(supervisor)?;
        let progress = Progress::of(
            repo,
            &situation.status,
            first_tree,
            assessed.1,
            options.focus.is_planning,
        )?;
        Ok(Self {
            supervisor,
            started,
            branch: repo.branch()?,
            first_tree,
            assessed,
            situation,
            stalls: StallDetector::new(&progress),
            progress,
            personal,
            backoff: Backoff::new(options.retry_delay),
            totals: Totals::default(),
            record,
            worked_to_outage: false,
            just_set_aside: None,
            pending_stop: None,
        })
    }

    pub fn run(mut self) -> Summary {
        let stop = loop {
            match self.step() {
                Ok(None) => {}
                Ok(Some(stop)) => break stop,
                // Ctrl-C reaches a git that is running, too.
                Err(_) if process::interrupted() => break Stop::Failed(Error::interrupted()),
                Err(error) => break Stop::Failed(error),
            }
        };
        let (elapsed, logs) = (self.started.elapsed(), self.supervisor.run_dir.logs());
        self.record.end(&stop, &self.situation.status, stop.reason(&self.situation));
        Summary { stop, totals: self.totals, elapsed, situation: self.situation, logs }
    }

    /// Starts the agent once, unless there is a reason to stop.
    fn step(&mut self) -> Result<Option<Stop>> {
        let supervisor @ Supervisor { repo, run_dir, options, host, .. } = self.supervisor;
        if let Some(branch) = &self.branch
            && repo.branch()?.as_ref() != Some(branch)
        {
            let error = Error::invalid(format!("someone has switched away from branch {branch}"));
            let command = format!("git switch {}", text::shell_word(branch));
            return Err(error.hint(format!("go back, and start the run again: {command}")));
        }
        let now = head_and_working_tree(supervisor)?;
        if now != self.assessed {
            self.personal.add(repo, self.assessed.1, now.1)?;
            // A callback's own file does not take back what the agent said.
            let claims_done = self.situation.rests_on_marker && now.0 == self.assessed.0;
            self.assess(commit_changes(supervisor, self.assessed.1)?, claims_done)?;
        }
        self.situation.memory.notes = notes::waiting(repo);
        if let Some(stop) = self.reason_to_stop() {
            return Ok(Some(stop));
        }
        let (start, began, last_record) =
            (self.start()?, Instant::now(), Journal::of(repo).last_number());
        run_dir.begin(&start)?;
        host.report(RunEvent::Starting(&self.situation));
        let failures = self.situation.memory.attempts.as_ref().map_or(0, |it| it.failures);
        let briefed = Vec::from_iter(self.briefed_story().cloned());
        self.record.working_on(briefed.first(), failures + 1);

        let (timeout, mut usage) =
            (options.iteration_timeout.min(self.time_left()), Usage::default());
        let launched = supervisor.launch(&start, &self.situation, timeout, |so_far| {
            usage = so_far;
            self.record.tick(supervisor, usage);
        });
        self.totals.usage += usage;
        match launched {
            Ok(agent) => self.conclude(&start, agent, began, last_record).map(|()| None),
            Err(error) => {
                let spent =
                    Spent { usage, elapsed: began.elapsed(), refusals: 0, is_iteration: false };
                self.record.spend(&spent, &briefed, &self.situation.status);
                self.check_interrupted(&start, usage).and(Err(error))
            }
        }
    }

    /// Checks and records what one start of the agent did, and prepares for the next.
    fn conclude(
        &mut self,
        start: &IterationStart,
        mut agent: AgentRun,
        began: Instant,
        last_record: u64,
    ) -> Result<()> {
        let supervisor @ Supervisor { repo, host, .. } = self.supervisor;
        let was_refused = !Journal::of(repo).refusals_after(last_record).is_empty();
        let checked = match supervisor.check(start, agent.ending == Ending::Finished) {
            Err(error) if process::interrupted() => {
                return self.check_interrupted(start, agent.usage).and(Err(error));
            }
            checked => checked?,
        };
        let did_nothing = checked.is_untouched && !was_refused;
        // An agent that did work and succeeded can only have been quoting a provider's message.
        if agent.has_succeeded && !did_nothing {
            agent.ending = Ending::Finished;
        }
        let claims_done =
            (agent.claims_done || checked.has_marker) && checked.rejections.is_empty();
        let earlier = self.progress.clone();
        let before = self.assess(checked.unsynced.clone(), claims_done)?;

        let is_iteration = self.is_iteration(&agent, did_nothing);
        let refusals = Journal::of(repo).refusals_after(last_record);
        let mut outcome = self.outcome(&before.status, &agent, &checked, &refusals)?;
        let (usage, elapsed) = (agent.usage, began.elapsed());
        let labels = refusals.iter().map(|stored| &stored.record.labels);
        let counted = labels.filter(|it| !it.is_repeat && !it.is_by_person).count();
        let spent = Spent { usage, elapsed, refusals: counted as u32, is_iteration };
        self.record.spend(&spent, &outcome.stories, &self.situation.status);
        if !is_iteration {
            (outcome.counts, outcome.failed) = (Vec::new(), None);
        }
        // A night of waiting must not push the snapshots out of the journal.
        if !(did_nothing && matches!(agent.ending, Ending::Outage(..))) {
            let commits = text::count(checked.commits.len(), "commit");
            let summary = format!("the agent {} and made {commits}", agent.ending);
            self.write_journal(&summary, &checked, usage, outcome.counts.clone())?;
        }

        if is_iteration {
            notes::remove(&before.memory.notes)?;
            self.situation.memory.notes = notes::waiting(repo);
            self.backoff.reset();
            self.totals.iterations += 1;
            self.totals.rolled_back += u32::from(checked.has_rolled_back);
            let has_tried = was_refused || checked.has_rolled_back;
            // The user's callback comes after this, since what it changes is not the story's work.
            let stall = match self.stall(&checked, &outcome, has_tried) {
                None => self.after_attempt(start, &outcome)?,
                stall => stall,
            };
            let (number, situation) = (self.totals.iterations, &self.situation);
            let iteration = Iteration { number, agent: &agent, checked: &checked, situation };
            host.report(RunEvent::Iterated(&iteration));
            self.pending_stop = self.stop_after(&agent, &checked, &earlier, stall);
        }
        if supervisor.commit_added_stories(&self.situation.status, &supervisor.actor(start))? {
            self.assess(checked.unsynced, false)?;
        }
        self.retry_if_cut_off(&agent.ending, is_iteration, did_nothing)
    }

    /// Whether this start of the agent counts against the run's limits.
    fn is_iteration(&mut self, agent: &AgentRun, did_nothing: bool) -> bool {
        let worked_to_outage = !did_nothing && matches!(agent.ending, Ending::Outage(..));
        let did_so_before = std::mem::replace(&mut self.worked_to_outage, worked_to_outage);
        match agent.ending {
            // An agent that does work despite an outage twice in a row is not really
            // blocked. Count the iteration, so that the run's own limits still apply.
            Ending::Outage(..) => worked_to_outage && did_so_before,
            Ending::Failed(_) => !did_nothing || agent.elapsed >= CRASH_WINDOW,
            Ending::Finished | Ending::TimedOut => true,
        }
    }

    /// Checks an iteration that was cut short. If this were left to the next run, anything that a
    /// person did in the meantime would be treated as the agent's work.
    fn check_interrupted(&mut self, start: &IterationStart, usage: Usage) -> Result<()> {
        let supervisor = self.supervisor;
        if process::interrupted() {
            process::forget_interrupt();
            supervisor.remark("checking what the agent has done; to leave that to the next run, press Ctrl-C again");
        }
        let checked = supervisor.check(start, false)?;
        self.assess(checked.unsynced.clone(), false)?;
        match checked.is_untouched {
            true => Ok(()),
            false => self.write_journal("the agent was interrupted", &checked, usage, Vec::new()),
        }
    }

    /// Assesses the situation again, and returns the one before.
    fn assess(&mut self, unsynced: Vec<Refusal>, claims_done: bool) -> Result<Situation> {
        let Supervisor { repo, history, options, .. } = self.supervisor;
        let situation = resume::assess_after(history, unsynced, claims_done, &self.focus()?)?;
        history.remember_only(&situation.status.summary);
        self.record.set_focus(&situation.focus);
        let before = std::mem::replace(&mut self.situation, situation);
        self.assessed = head_and_working_tree(self.supervisor)?;
        let status = &self.situation.status;
        self.progress = Progress::of(
            repo,
            status,
            self.first_tree,
            self.assessed.1,
            options.focus.is_planning,
        )?;
        Ok(before)
    }

    /// The focus, with each story's present id. A story with no id goes by its place, which may move.
    fn focus(&self) -> Result<Focus> {
        let (Supervisor { repo, history, .. }, mut focus) =
            (self.supervisor, self.situation.focus.clone());
        let Some(earlier) = self.situation.status.plan.as_ref().filter(|_| !focus.only.is_empty())
        else {
            return Ok(focus);
        };
        let now = history.summary(repo.head()?)?;
        for id in &mut focus.only {
            let key = earlier.plan.position(id).map(|index| earlier.records[index].key);
            if let Some((story, _)) = key.and_then(|key| now.state.story(key)) {
                id.clone_from(&story.id);
            }
        }
        Ok(focus)
    }

    fn briefed_story(&self) -> Option<&Story> {
        self.situation.status.next().filter(|_| !self.supervisor.options.focus.is_planning)
    }

    fn start(&self) -> Result<IterationStart> {
        let branch = self.supervisor.repo.branch()?.ok_or_else(|| {
            Error::invalid("HEAD is detached, so the loop's commits would join no branch")
                .hint("start one here: git switch -c NAME")
        })?;
        let (head, working) = self.assessed;
        let context =
            format!("{}-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S%.6f"), std::process::id());
        Ok(IterationStart {
            context,
            branch,
            head,
            working,
            is_planning: self.supervisor.options.focus.is_planning,
            ignored: Ignored::now(self.supervisor.repo)?,
            stash: self.supervisor.repo.reference("refs/stash")?,
            reflog_length: Some(self.supervisor.repo.recent_heads(None)?.len()),
            story: self.briefed_story().map(|story| story.id.clone()),
        })
    }

    fn write_journal(
        &mut self,
        summary: &str,
        checked: &CheckResult,
        usage: Usage,
        attempts: Vec<Attempts>,
    ) -> Result<()> {
        let repo = self.supervisor.repo;
        let labels = Labels { attempts, personal: self.personal.paths(repo)?, ..Labels::default() };
        let (detail, extras) =
            (checked.actions.join("\n"), Extras { usage, labels, ..Extras::default() });
        Journal::of(repo).append(Event::Iteration, summary, &detail, self.assessed.1, &extras)?;
        let next = self.situation.status.next();
        self.situation.memory.attempts = next.map(|story| Attempts::at(repo, story));
        Ok(())
    }
}

fn head_and_working_tree(supervisor: &Supervisor) -> Result<(Oid, Oid)> {
    Ok((create::prepare_head(supervisor.repo)?, working_tree(supervisor.repo)?))
}

/// Commits what a person changed since the loop left the working tree as `left`, and returns what
/// `sync` refused.
fn commit_changes(supervisor: &Supervisor, left: Oid) -> Result<Vec<Refusal>> {
    let refusals = supervisor.catch_up()?;
    supervisor.commit_plan_edits(left).map(|()| refusals)
}
