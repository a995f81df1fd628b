//! Times and costs, as every command writes them.

use jiff::Timestamp;

use crate::ops::journal::Usage;

/// Formats a Unix time in UTC, so that the output is the same on every machine.
pub fn moment(time: i64) -> String {
    Timestamp::from_second(time)
        .map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string())
        .unwrap_or_default()
}

/// "6h 12m", "3m 20s" or "4s".
pub fn duration(seconds: u64) -> String {
    match (seconds / 3_600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}

/// "$1.50 for 2000 tokens", or whichever half is known.
pub fn usage(Usage { cost, tokens }: Usage) -> Option<String> {
    let parts =
        [cost.map(|cost| format!("${cost:.2}")), tokens.map(|tokens| format!("{tokens} tokens"))];
    parts.into_iter().flatten().reduce(|cost, tokens| format!("{cost} for {tokens}"))
}
