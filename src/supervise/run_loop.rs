//! The loop itself, and when it stops.

use std::time::{Duration, Instant};

use chrono::Utc;

use super::after_iteration::CheckResult;
use super::backoff::{Backoff, MAX_CRASHES};
use super::launch::{Attempt, Ending};
use super::outcome::Totals;
use super::record::{RunRecord, Spent};
use super::run_dir::IterationStart;
use super::stall::{Progress, StallDetector};
use super::{Iteration, RunEvent, Stop, Summary, Supervisor};
use crate::git::Oid;
use crate::history::status::Verdict;
use crate::ops::commit::create;
use crate::ops::journal::{Event, Extras, Journal};
use crate::ops::resume;
use crate::ops::resume::Situation;
use crate::ops::worktree::{Ignored, working_tree};
use crate::util::error::{Error, Result};
use crate::util::{process, text};

/// If the agent fails within this time and changes nothing, that is a crash and not an iteration.
const CRASH_WINDOW: Duration = Duration::from_secs(30);

pub struct RunLoop<'a> {
    supervisor: &'a Supervisor<'a>,
    started: Instant,
    /// HEAD's tree when the run began.
    origin: Oid,
    /// HEAD and the working tree when `situation` was assessed.
    assessed: (Oid, Oid),
    situation: Situation,
    progress: Progress,
    stalls: StallDetector,
    backoff: Backoff,
    totals: Totals,
    run_record: RunRecord,
    /// Whether the agent's last start changed something and then hit a usage limit.
    worked_to_limit: bool,
    /// A reason to stop before the next iteration, unless the verdict gives a better one.
    pending_stop: Option<Stop>,
}

impl<'a> RunLoop<'a> {
    pub fn new(supervisor: &'a Supervisor<'a>) -> Result<Self> {
        let (Supervisor { repo, options, .. }, started) = (supervisor, Instant::now());
        let origin = repo.tree_of(repo.head()?)?;
        let situation = reassess(supervisor, origin)?;
        let assessed = head_and_working_tree(supervisor)?;
        let progress =
            Progress::of(repo, &situation.status, origin, assessed.1, options.is_planning)?;
        Ok(Self {
            supervisor,
            started,
            origin,
            assessed,
            situation,
            stalls: StallDetector::new(&progress),
            progress,
            backoff: Backoff::new(options.retry_delay),
            totals: Totals::default(),
            run_record: RunRecord::begin(supervisor)?,
            worked_to_limit: false,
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
        let reason = stop.reason(&self.situation);
        self.run_record.end(&stop, &self.situation.status, reason);
        Summary { stop, totals: self.totals, elapsed, situation: self.situation, logs }
    }

    /// Starts the agent once, unless there is a reason to stop.
    fn step(&mut self) -> Result<Option<Stop>> {
        let supervisor @ Supervisor { history, run_dir, options, host, .. } = self.supervisor;
        if head_and_working_tree(supervisor)? != self.assessed {
            self.set_situation(reassess(supervisor, self.assessed.1)?)?;
        }
        if let Some(stop) = self.reason_to_stop() {
            return Ok(Some(stop));
        }
        let (start, journal_before) = (self.start()?, self.last_record());
        run_dir.begin(&start)?;
        host.report(RunEvent::Starting(self.totals.iterations + 1, &self.situation));
        let began = Instant::now();
        self.run_record.working_on(self.situation.status.next(), 1);
        let timeout = options.iteration_timeout.min(self.time_left());
        let attempt = match supervisor.launch(&start, &self.situation, timeout) {
            Ok(attempt) => attempt,
            Err(error) => return self.check_interrupted(&start).and(Err(error)),
        };
        self.totals.usage += attempt.usage;
        let was_refused = self.last_record() != journal_before;

        let checked = supervisor.check(&start, attempt.ending == Ending::Finished)?;
        let claims_done =
            (attempt.claims_done || checked.has_marker) && checked.rejections.is_empty();
        let earlier = self.progress.clone();
        let after = resume::assess_after(history, checked.unsynced.clone(), claims_done)?;
        let stories =
            supervisor.stories_worked_on(&self.situation.status, &after.status, &checked)?;
        self.set_situation(after)?;
        let records = Journal::of(supervisor.repo);
        let records =
            records.records().take_while(|page| Some(page.record.number) > journal_before);
        let refusals = records.filter(|page| page.record.event == Event::Refusal).count() as u32;
        self.record(&attempt, &checked)?;

        let did_nothing = checked.is_untouched && !was_refused;
        let worked_to_limit = !checked.is_untouched && matches!(attempt.ending, Ending::Limited(_));
        let is_iteration = match &attempt.ending {
            Ending::Limited(_) => worked_to_limit && self.worked_to_limit,
            Ending::Failed(_) => !did_nothing || attempt.elapsed >= CRASH_WINDOW,
            _ => true,
        };
        let spent =
            Spent { usage: attempt.usage, elapsed: began.elapsed(), refusals, is_iteration };
        self.run_record.spend(&spent, &stories, &self.situation.status);
        match &attempt.ending {
            Ending::Limited(reset) => {
                // An agent that does work despite reporting a limit twice in a row is not really
                // blocked. Count the iteration, so that the run's own limits still apply.
                if is_iteration {
                    self.count_iteration(&attempt, &checked, &earlier);
                }
                let wait = self.backoff.after_limit(*reset);
                self.wait(wait, "the agent has reached its usage limit")?;
            }
            Ending::Failed(how) if !is_iteration => self.retry(how)?,
            _ => self.count_iteration(&attempt, &checked, &earlier),
        }
        self.worked_to_limit = worked_to_limit;
        Ok(None)
    }

    /// Checks an iteration that was cut short. If this were left to the next run, anything that a
    /// person did in the meantime would be treated as the agent's work.
    fn check_interrupted(&mut self, start: &IterationStart) -> Result<()> {
        let supervisor = self.supervisor;
        if process::interrupted() {
            process::forget_interrupt();
            supervisor.remark("checking what the agent has done; to leave that to the next run, press Ctrl-C again");
        }
        let checked = supervisor.check(start, false)?;
        self.set_situation(resume::assess_after(&supervisor.history, checked.unsynced, false)?)
    }

    fn set_situation(&mut self, situation: Situation) -> Result<()> {
        let Supervisor { repo, history, options, .. } = self.supervisor;
        history.remember_only(&situation.status.summary);
        self.assessed = head_and_working_tree(self.supervisor)?;
        self.progress = Progress::of(
            repo,
            &situation.status,
            self.origin,
            self.assessed.1,
            options.is_planning,
        )?;
        self.situation = situation;
        Ok(())
    }

    fn start(&self) -> Result<IterationStart> {
        let branch = self.supervisor.repo.branch()?.ok_or_else(|| {
            Error::invalid("HEAD is detached, so the loop's commits would join no branch")
                .hint("start one here: git switch -c NAME")
        })?;
        let (head, working) = self.assessed;
        let context = format!("{}-{}", Utc::now().format("%Y%m%d-%H%M%S%.6f"), std::process::id());
        Ok(IterationStart {
            context,
            branch,
            head,
            working,
            is_planning: self.supervisor.options.is_planning,
            ignored: Ignored::now(self.supervisor.repo)?,
        })
    }

    fn reason_to_stop(&mut self) -> Option<Stop> {
        let (options, verdict) = (self.supervisor.options, self.situation.verdict);
        // A planning run goes on when the plan is finished or stuck, since that is when it is
        // needed.
        let is_final = verdict == Verdict::Halt
            || (!options.is_planning && matches!(verdict, Verdict::Complete | Verdict::Stuck));
        let limit = |what: String| Some(Stop::Limit(format!("the limit of {what} was reached")));
        if process::interrupted() {
            Some(Stop::Failed(Error::interrupted()))
        } else if is_final {
            Some(Stop::Verdict(verdict.exit()))
        } else if self.pending_stop.is_some() {
            self.pending_stop.take()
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

    /// Counts this start of the agent as an iteration, and decides whether it should be the last.
    fn count_iteration(&mut self, attempt: &Attempt, checked: &CheckResult, earlier: &Progress) {
        let Supervisor { options, host, .. } = self.supervisor;
        self.backoff.reset();
        self.totals.iterations += 1;
        self.totals.rolled_back += u32::from(checked.has_rolled_back);
        let (number, situation) = (self.totals.iterations, &self.situation);
        host.report(RunEvent::Iterated(&Iteration { number, attempt, checked, situation }));

        let has_finished = attempt.ending == Ending::Finished;
        let is_planned = options.is_planning
            && has_finished
            && checked.rejections.is_empty()
            && self.progress.is_same_as(earlier)
            && situation.status.plan.is_some();
        let stall = self
            .stalls
            .record(&self.progress, checked.rejections.last().or(situation.rejections.first()));
        self.pending_stop = if attempt.claims_stuck {
            Some(Stop::Stuck)
        } else if is_planned {
            Some(Stop::Planned)
        } else if options.once {
            Some(Stop::Once)
        } else if options.max_cost.is_some() && has_finished && attempt.usage.cost.is_none() {
            let error =
                Error::invalid("the agent reported no cost, so --max-cost cannot be enforced");
            Some(Stop::Failed(
                error.hint("limit the run another way: --max-iterations or --max-time"),
            ))
        } else {
            stall.map(Stop::Stalled)
        };
    }

    fn retry(&mut self, how: &str) -> Result<()> {
        if let Some(wait) = self.backoff.after_crash() {
            return self.wait(
                wait,
                &format!("the agent failed at once, with {}", how.lines().next().unwrap_or(how)),
            );
        }
        let why =
            format!("the agent failed at once {MAX_CRASHES} times in a row, the last with {how}");
        // If the agent has not completed a single iteration, it is probably set up wrongly.
        self.pending_stop = Some(match self.totals.iterations {
            0 => Stop::Failed(Error::invalid(why).hint(format!(
                "check that it is signed in and runs by itself: {}",
                text::shell_words(&self.supervisor.options.command, 20)
            ))),
            _ => Stop::Stalled(why),
        });
        Ok(())
    }

    fn wait(&mut self, wait: Duration, why: &str) -> Result<()> {
        self.pending_stop = self.reason_to_stop();
        if self.pending_stop.is_none() && wait >= self.time_left() {
            self.pending_stop =
                Some(Stop::Limit(format!("{why}, and waiting would pass the limit on time")));
        }
        if self.pending_stop.is_some() {
            return Ok(());
        }
        let time = humantime::format_duration(Duration::from_secs(wait.as_secs()));
        self.supervisor
            .remark(&format!("{why}; trying again in {time}, and not counting an iteration"));
        self.run_record.waiting(why, wait);
        let began = Instant::now();
        let waited = process::wait(wait);
        self.run_record.waited(began.elapsed());
        waited
    }

    fn time_left(&self) -> Duration {
        let most = self.supervisor.options.max_time;
        most.map_or(Duration::MAX, |most| most.saturating_sub(self.started.elapsed()))
    }

    fn last_record(&self) -> Option<u64> {
        Journal::of(self.supervisor.repo).records().next().map(|page| page.record.number)
    }

    fn record(&self, attempt: &Attempt, checked: &CheckResult) -> Result<()> {
        // Skip this record, or a night of waiting would push the snapshots out of the journal.
        if checked.is_untouched && matches!(attempt.ending, Ending::Limited(_)) {
            return Ok(());
        }
        let summary = format!(
            "the agent {} and made {}",
            attempt.ending,
            text::count(checked.commits.len(), "commit")
        );
        let extras = Extras { usage: attempt.usage, ..Extras::default() };
        Journal::of(self.supervisor.repo)
            .append(
                Event::Iteration,
                &summary,
                &checked.actions.join("\n"),
                self.assessed.1,
                &extras,
            )
            .map(drop)
    }
}

fn head_and_working_tree(supervisor: &Supervisor) -> Result<(Oid, Oid)> {
    Ok((create::prepare_head(supervisor.repo)?, working_tree(supervisor.repo)?))
}

/// Commits what a person changed since the loop left the working tree as `left`, and then assesses
/// the situation.
fn reassess(supervisor: &Supervisor, left: Oid) -> Result<Situation> {
    let refusals = supervisor.catch_up()?;
    supervisor.commit_plan_edits(left)?;
    resume::assess_after(&supervisor.history, refusals, false)
}
