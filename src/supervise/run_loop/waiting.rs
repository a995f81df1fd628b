//! What the loop does after a crash or an outage: wait and try again, or give up.

use std::time::{Duration, Instant};

use super::RunLoop;
use crate::ops::journal::Usage;
use crate::supervise::Stop;
use crate::supervise::backoff::{LONGEST_OUTAGE, MAX_CRASHES};
use crate::supervise::launch::Ending;
use crate::supervise::outage::Outage;
use crate::util::error::{Error, Result};
use crate::util::{process, text};

impl RunLoop<'_> {
    pub(super) fn retry_if_cut_off(
        &mut self,
        ending: &Ending,
        is_iteration: bool,
        did_nothing: bool,
    ) -> Result<()> {
        match ending {
            Ending::Failed(how) if !is_iteration => self.after_crash(how),
            // If the agent did work, the words may be about that work. The next start will tell.
            Ending::Outage(Outage::Billing, message) if did_nothing => {
                let error = Error::invalid(format!(
                    "the agent {ending}, which waiting will not fix: {message}"
                ));
                let hint = "add credit or raise the limit with its provider, then run the same command again";
                self.pending_stop = Some(Stop::Failed(error.hint(hint)));
                Ok(())
            }
            // An agent that has never got through is more likely set up wrongly.
            Ending::Outage(Outage::Unreachable, message)
                if did_nothing && self.totals.iterations == 0 =>
            {
                self.after_crash(message)
            }
            Ending::Outage(outage, message) => {
                let reset = if let Outage::Limit(reset) = outage { *reset } else { None };
                if let Some(wait) = self.backoff.after_outage(reset) {
                    return self.wait(wait, &format!("the agent {ending}"));
                }
                let hours = LONGEST_OUTAGE.as_secs() / 3600;
                let why = format!("for {hours} hours the agent {ending}: {message}");
                self.pending_stop = Some(Stop::Stalled(why));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn after_crash(&mut self, how: &str) -> Result<()> {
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
                "check that it is signed in, and runs by itself in {}: {}",
                text::line(
                    &self.supervisor.repo.work_dir().unwrap_or(".".as_ref()).to_string_lossy(),
                    200
                ),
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
        self.record.waiting(why, wait);
        let began = Instant::now();
        let waited = process::wait(wait, || {
            self.record.tick(self.supervisor, Usage::default());
            !self.record.is_asked_to_stop()
        });
        self.record.waited(began.elapsed());
        waited
    }
}
