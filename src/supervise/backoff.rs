//! How long to wait after an outage or a crash. Nothing here reads a clock or sleeps.

use std::time::Duration;

/// The run gives up after this many crashes in a row.
pub const MAX_CRASHES: u32 = 4;
/// The run gives up on an outage that names no end, once it has waited this long.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(24 * 3600);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(15 * 60);
/// The longest limits are weekly.
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

/// Counts the crashes and outages since the last normal iteration.
pub struct Backoff {
    first_delay: Duration,
    crashes: u32,
    outages: u32,
    /// The sum of the waits since an outage last named its end.
    waited: Duration,
}

impl Backoff {
    pub fn new(first_delay: Duration) -> Self {
        Self { first_delay, crashes: 0, outages: 0, waited: Duration::ZERO }
    }

    /// How long to wait before the next try, or `None` to give up.
    pub fn after_crash(&mut self) -> Option<Duration> {
        self.crashes += 1;
        (self.crashes < MAX_CRASHES).then(|| self.back_off(self.crashes))
    }

    /// How long to wait, or `None` to give up. The back-off is added to `reset`, so a wrong reset
    /// cannot cause a busy loop.
    pub fn after_outage(&mut self, reset: Option<Duration>) -> Option<Duration> {
        (self.crashes, self.outages) = (0, self.outages.saturating_add(1));
        let wait = reset.unwrap_or_default().min(LONGEST_WAIT) + self.back_off(self.outages);
        self.waited = if reset.is_some() { Duration::ZERO } else { self.waited + wait };
        (self.waited <= LONGEST_OUTAGE).then_some(wait)
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.first_delay);
    }

    fn back_off(&self, failures: u32) -> Duration {
        let doubled = self.first_delay.saturating_mul(2_u32.saturating_pow(failures - 1));
        doubled.min(LONGEST_BACK_OFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crashes_back_off_and_then_end_the_run() {
        let mut backoff = Backoff::new(Duration::from_secs(1));
        let waits: Vec<_> =
            std::iter::from_fn(|| backoff.after_crash()).map(|wait| wait.as_secs()).collect();
        assert_eq!(waits, [1, 2, 4]);
        backoff.reset();
        assert_eq!(backoff.after_crash(), Some(Duration::from_secs(1)));
    }

    #[test]
    fn an_outage_is_waited_out_for_a_day_and_a_reset_for_a_week() {
        let mut backoff = Backoff::new(Duration::from_secs(1));
        assert_eq!(backoff.after_outage(Some(Duration::from_secs(600))).unwrap().as_secs(), 601);
        let waited: Duration = std::iter::from_fn(|| backoff.after_outage(None)).sum();
        assert!((LONGEST_OUTAGE - LONGEST_BACK_OFF..=LONGEST_OUTAGE).contains(&waited));
        let longest = backoff.after_outage(Some(Duration::MAX));
        assert_eq!(longest, Some(LONGEST_WAIT + LONGEST_BACK_OFF));
    }
}
