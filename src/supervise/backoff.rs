//! How long to wait after a usage limit or a crash. Nothing here reads a clock or sleeps.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, FixedOffset, NaiveTime, TimeDelta};
use regex::{Captures, Regex};

/// The run gives up after this many crashes in a row.
pub const MAX_CRASHES: u32 = 4;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(15 * 60);
/// A reset given as a time of day may be in another time zone, so we wait no longer than this.
const LONGEST_CLOCK_WAIT: Duration = Duration::from_secs(3600);
/// The longest limits are weekly.
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

type Pattern = LazyLock<Option<Regex>>;

static LIMIT: Pattern = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)(usage|rate|session|weekly|hour)[ _-]limit[ _](reached|exceeded|error)|RateLimitError",
        r"|(hit|reached) your [\w -]{0,20}limit|quota exceeded|exhausted your [\w ]{0,20}(quota|capacity)",
        r"|RESOURCE_EXHAUSTED|too many requests",
    ))
    .ok()
});
static EPOCH: Pattern = LazyLock::new(|| Regex::new(r"\|(\d{10})\b").ok());
static SPAN: Pattern = LazyLock::new(|| {
    Regex::new(r"(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?(?:ms|[dhms])[a-z]* ?)+)")
        .ok()
});
static CLOCK: Pattern = LazyLock::new(|| {
    Regex::new(r"(?i)(?:again|resets?)\b.{0,24}?\b(\d\d?)(?::(\d\d))? ?([ap])m\b").ok()
});

/// The part of `line` that reports a usage limit, if any.
pub fn limit_in(line: &str) -> Option<String> {
    // A failing test of the project's own rate limiter prints similar text.
    let is_test = ["assert", "expected"].iter().any(|word| line.to_lowercase().contains(word));
    Some(capture(&LIMIT, line).filter(|_| !is_test)?[0].to_owned())
}

/// The time from `now` to `reset`, which is a Unix time.
pub fn until(reset: i64, now: DateTime<FixedOffset>) -> Option<Duration> {
    u64::try_from(reset.checked_sub(now.timestamp())?).ok().map(Duration::from_secs)
}

/// The time from `now` to the reset that a message names.
pub fn until_reset_in(message: &str, now: DateTime<FixedOffset>) -> Option<Duration> {
    if let Some(epoch) = capture(&EPOCH, message) {
        return until(epoch[1].parse().ok()?, now);
    }
    if let Some(span) = capture(&SPAN, message) {
        return humantime::parse_duration(span[1].trim_end()).ok();
    }
    let clock = capture(&CLOCK, message)?;
    let hour = clock[1].parse::<u32>().ok()? % 12
        + if clock[3].eq_ignore_ascii_case("p") { 12 } else { 0 };
    let minute = clock.get(2).map_or(Some(0), |minute| minute.as_str().parse().ok())?;
    let ahead = NaiveTime::from_hms_opt(hour, minute, 0)? - now.time();
    let ahead = ahead.to_std().or_else(|_| (ahead + TimeDelta::days(1)).to_std()).ok()?;
    Some(ahead.min(LONGEST_CLOCK_WAIT))
}

fn capture<'a>(pattern: &Pattern, text: &'a str) -> Option<Captures<'a>> {
    pattern.as_ref()?.captures(text)
}

/// Counts the crashes and usage limits since the last normal iteration.
pub struct Backoff {
    first_delay: Duration,
    crashes: u32,
    limits: u32,
}

impl Backoff {
    pub fn new(first_delay: Duration) -> Self {
        Self { first_delay, crashes: 0, limits: 0 }
    }

    /// How long to wait before the next try, or `None` to give up.
    pub fn after_crash(&mut self) -> Option<Duration> {
        self.crashes += 1;
        (self.crashes < MAX_CRASHES).then(|| self.back_off(self.crashes))
    }

    /// How long to wait. The back-off is added to `reset`, so a wrong reset cannot cause a busy
    /// loop.
    pub fn after_limit(&mut self, reset: Option<Duration>) -> Duration {
        (self.crashes, self.limits) = (0, self.limits.saturating_add(1));
        reset.unwrap_or_default().min(LONGEST_WAIT) + self.back_off(self.limits)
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
    fn resets_are_read_as_the_agents_word_them() {
        let now = DateTime::parse_from_rfc3339("2026-08-01T14:40:00+02:00").unwrap();
        let seconds = |message: &str| {
            assert!(limit_in(message).is_some(), "{message}");
            until_reset_in(message, now).map(|wait| wait.as_secs())
        };
        assert_eq!(
            seconds(&format!("Claude AI usage limit reached|{}", now.timestamp() + 90)),
            Some(90)
        );
        assert_eq!(seconds("Claude AI usage limit reached|1000000000"), None);
        assert_eq!(seconds("You've hit your limit · resets 3pm (Europe/Paris)"), Some(1200));
        assert_eq!(seconds("You've hit your usage limit. Try again at 2:45 PM."), Some(300));
        assert_eq!(seconds("5-hour limit reached, resets 2am"), Some(3600));
        assert_eq!(
            seconds("You've hit your usage limit. Try again in 2 hours 5 minutes."),
            Some(7500)
        );
        assert_eq!(seconds("Quota exceeded. Please retry in 31.5s."), Some(31));
        assert_eq!(seconds("429 Too Many Requests"), None);
        assert_eq!(limit_in("AssertionError: expected 429 Too Many Requests"), None);
        assert_eq!(limit_in("Added a rate limit to the login form"), None);
    }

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
    fn a_limit_is_waited_for_without_end_but_within_bounds() {
        let mut backoff = Backoff::new(Duration::from_secs(1));
        assert_eq!(backoff.after_limit(Some(Duration::from_secs(600))).as_secs(), 601);
        assert_eq!((0..100).map(|_| backoff.after_limit(None)).last(), Some(LONGEST_BACK_OFF));
        assert_eq!(backoff.after_limit(Some(Duration::MAX)), LONGEST_WAIT + LONGEST_BACK_OFF);
    }
}
