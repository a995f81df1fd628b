//! Parsers for the values of arguments. clap shows their errors after the rejected value.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::git::Identity;

pub fn non_empty(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero());
    time.ok_or("give a time with its unit, such as 90s, 45m or 8h")
}

pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().or(Err("give a whole number that is 1 or more"))
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.strip_prefix('$').unwrap_or(text).parse().ok();
    amount
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("give an amount above 0, such as 25")
}

pub fn identity(text: &str) -> Result<Identity, &'static str> {
    let parts = text.trim().strip_suffix('>').and_then(|rest| rest.split_once('<'));
    let parts = parts.filter(|(name, email)| !name.trim().is_empty() && !email.is_empty());
    let (name, email) = parts.ok_or("write it as 'Ralph <ralph@example.com>'")?;
    Ok(Identity { name: name.trim().into(), email: email.into() })
}
