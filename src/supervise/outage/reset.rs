//! Reads from a message when a usage limit resets. Nothing here reads a clock.

use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{ToSpan, ZonedDateTime};
use regex::Captures;

use super::pattern::Pattern;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// A limit may outlast its time by a little. That does not mean the same time tomorrow.
const LATENESS: i64 = 3600;
/// The longest wait for a time in a zone that this system does not know.
const LONGEST_GUESS: Duration = Duration::from_secs(3600);

static EPOCH: Pattern = Pattern::new(&[r"(?:\||resets_?at\W{1,4})(\d{10})\b"]);
static SPAN: Pattern = Pattern::new(&[
    r"(?:(?:again|retry|resets?) (?:in|after)|retry.?(?:delay|after)\W{1,4}|wait) ?(?:about |~)?",
    r"((?:\d[\d.]* ?(?:ms|[dhms])[a-z]*(?:,| and)? ?)+)",
]);
static CLOCK: Pattern = Pattern::new(&[
    r"(?:again|resets?|access|until)\b[a-z ]{0,12}?(?: at| on)?",
    r"(?: (?<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]*,?| (?<tomorrow>tomorrow))?",
    r"(?: (?<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?",
    r",?(?: (?<year>\d{4}),?)?| (?<date>\d{4}-\d\d-\d\d))?(?: at)?[ T]",
    r"(?<hour>\d\d?)(?::(?<minute>\d\d)(?::\d\d(?:\.\d+)?)?)?(?:\s?(?<half>[ap])m\b)?",
    r"(?: ?\(?(?<zone>[a-z_]+(?:/[\w+-]+)+|(?:UTC|GMT|Z\b)?[+-]\d\d?(?::?\d\d)?|UTC|GMT|Z\b|(?-i:[A-Z]{2,3}T\b)))?",
]);

/// The time from `now` to `reset`, which is a Unix time. `None` if it has passed.
pub fn until(reset: i64, now: &ZonedDateTime) -> Option<Duration> {
    let seconds = reset.checked_sub(now.timestamp().as_second())?;
    u64::try_from(seconds).ok().map(Duration::from_secs)
}

/// The time from `now` to the reset that a message names, which is zero if it has passed. A time
/// with no zone is local, as the agent programs print it.
pub fn named_in(message: &str, now: &ZonedDateTime) -> Option<Duration> {
    if let Some(epoch) = EPOCH.capture(message) {
        return Some(until(epoch[1].parse().ok()?, now).unwrap_or_default());
    }
    if let Some(span) = SPAN.capture(message) {
        let span = span[1].to_lowercase().replace(',', "").replace(" and", "");
        return humantime::parse_duration(span.trim()).ok();
    }
    let clock = CLOCK.capture(message)?;
    let zone = clock.name("zone").map_or(Some(now.time_zone().clone()), |it| zone(it.as_str()));
    let there = zone.clone().map_or(now.clone(), |zone| now.with_time_zone(zone));
    let wait = until(moment(&clock, &there)?, now).unwrap_or_default();
    Some(if zone.is_some() { wait } else { wait.min(LONGEST_GUESS) })
}

/// The first Unix time that fits `clock` and is not long past.
fn moment(clock: &Captures, now: &ZonedDateTime) -> Option<i64> {
    let text = |name| clock.name(name).map(|found| found.as_str().to_lowercase());
    let number = |name| text(name)?.parse::<i8>().ok();
    let hour = match text("half").as_deref() {
        Some(half) => number("hour")? % 12 + if half == "p" { 12 } else { 0 },
        None => number("minute").and(number("hour"))?,
    };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let on = |date: Date| {
        Some(
            date.to_datetime(time)
                .to_zoned_datetime(now.time_zone().clone())
                .ok()?
                .timestamp()
                .as_second(),
        )
    };
    let from_now = |days: i32| now.date().checked_add(days.days()).ok();
    if let Some(date) = text("date") {
        return on(date.parse().ok()?);
    }
    if let Some(month) = text("month") {
        let month = i8::try_from(MONTHS.iter().position(|name| *name == month)? + 1).ok()?;
        // With no year, the date may be yesterday's, or in the January to come.
        let years = text("year")
            .map_or(vec![now.year(), now.year() + 1], |year| year.parse().into_iter().collect());
        let mut dates =
            years.into_iter().filter_map(|year| Date::new(year, month, number("day")?).ok());
        return dates.find(|&date| Some(date) >= from_now(-31)).and_then(on);
    }
    let weekday = text("weekday");
    let fits = |date: &Date| {
        let name = WEEKDAYS[date.weekday().to_monday_zero_offset().unsigned_abs() as usize];
        weekday.as_deref().is_none_or(|weekday| weekday == name)
    };
    let first = if text("tomorrow").is_some() { 1 } else { -1 };
    let mut moments = (first..=7).filter_map(from_now).filter(fits).filter_map(on);
    moments.find(|&moment| moment > now.timestamp().as_second() - LATENESS)
}

/// A zone such as `Europe/Paris`, `UTC`, `PST` or `GMT+5:30`.
fn zone(name: &str) -> Option<TimeZone> {
    let upper = name.to_uppercase();
    let offset = upper.trim_start_matches("UTC").trim_start_matches("GMT");
    let Some(digits) = offset.strip_prefix(['+', '-']) else {
        return match offset {
            "" | "Z" => Some(TimeZone::UTC),
            "PST" | "PDT" => TimeZone::get("America/Los_Angeles").ok(),
            "EST" | "EDT" => TimeZone::get("America/New_York").ok(),
            _ => TimeZone::get(name).ok(),
        };
    };
    let number: i32 = digits.replace(':', "").parse().ok()?;
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    let sign = if offset.starts_with('-') { -1 } else { 1 };
    Offset::from_seconds(sign * minutes * 60).ok().map(TimeZone::fixed)
}
