//! Recognises a provider's messages about usage limits, billing and being down.

mod pattern;
mod reset;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::ZonedDateTime;
use pattern::Pattern;
pub use reset::until;

/// Why the agent could not work, through no fault of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outage {
    /// A usage limit, with the time until it resets if that is known.
    Limit(Option<Duration>),
    Overloaded,
    /// No connection. This may also mean that the agent is set up wrongly.
    Unreachable,
    /// Waiting will not help: someone has to pay.
    Billing,
}

static LIMIT: Pattern = Pattern::new(&[
    r"(usage|rate|session|weekly|daily|monthly|hour|opus|sonnet)[ _-]limit[ _](reached|exceeded|error)",
    r"|RateLimitError|(hit|reached|exceeded) your [\w '’-]{0,30}limit|out of (extra )?usage",
    r"|quota exceeded|exhausted your [\w ]{0,20}(quota|capacity)|RESOURCE_EXHAUSTED",
    r"|resource has been exhausted|too many requests|API Error:? [\w (]{0,20}429|(been|being) rate.limited",
    r"|would exceed [\w ’']{0,30}rate limit|spending cap reached",
]);
static BILLING: Pattern = Pattern::new(&[
    r"credit balance is too low|insufficient[ _](quota|credits?|balance|funds)|out of credits",
    r"|plan and billing details|billing[ _](error|hard[ _]limit|not[ _]active)|payment required",
    r"|spend(ing)? (cap|limit)|(credits|quota) (are|is|have been|has been) (depleted|used up)",
    r"|requires more credits|you have no quota|no payment method|API Error:? 402|upgrade to Plus: ",
]);
/// Google words a limit on requests as a matter of billing, and adds one of these.
static RENEWS: Pattern = Pattern::new(&[r"RESOURCE_EXHAUSTED|rate-limits|per[ _]?(minute|day)"]);
static OVERLOADED: Pattern = Pattern::new(&[
    r"overloaded_error|\b529\b.{0,40}overloaded|(^|error\W{1,3})overloaded\W*$",
    r"|(model|servers?|service|API|provider|engine) (is|are) (\w+ )?(overloaded|at capacity|unavailable)",
    r"|experiencing high (demand|load)|no capacity available|MODEL_CAPACITY_EXHAUSTED",
    r"|(API Error|(unexpected|last|got) status):? [\w (]{0,20}\b5\d\d\b|\bapi_error\b",
    r"|\b50[234]\b.{0,20}(bad gateway|service unavailable|gateway time-?out|UNAVAILABLE)",
    r"|litellm\.(InternalServer|ServiceUnavailable|BadGateway)Error|server had an error",
]);
static UNREACHABLE: Pattern = Pattern::new(&[
    r"API Error:? .{0,40}(connect|timed? ?out|fetch failed|terminated)|(unable to|cannot) connect to API",
    r"|stream disconnected before completion|APIConnectionError|APITimeoutError|litellm\.Timeout",
]);
/// These could be about any server, so they count only in the agent program's own error.
static ANY_SERVER_DOWN: Pattern = Pattern::new(&[
    r"overloaded|internal server error|service unavailable|bad gateway|status code 5\d\d",
]);
static ANY_CONNECTION: Pattern = Pattern::new(&[
    r"connection (error|failed|reset|closed)|request timed out|fetch failed|error sending request",
    r"|ECONN(RESET|REFUSED)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|socket hang up",
]);
/// A failing test of the project's own rate limiter or billing prints similar text.
static TEST: Pattern = Pattern::new(&[r"assert|\bexpected\b|^\W*(FAIL(ED)?|not ok)\b"]);
/// How a line begins if it is the message itself, and not a sentence about it.
static OPENING: Pattern = Pattern::new(&[
    r"^[^\w\x22'`“>]*((API )?Error\b|you(['’]ve| have|['’]re)? (hit|reached|out of|exhausted)",
    r"|([\w-]+ ){0,3}(limit|cap) reached\b|(your )?credit balance|quota exceeded|selected model)",
]);

impl Outage {
    /// What the agent program's own account of its failure means.
    pub fn in_error(message: &str, now: &ZonedDateTime) -> Option<Self> {
        Self::in_line(message, message, now).or_else(|| {
            let down = ANY_SERVER_DOWN.is_in(message).then_some(Self::Overloaded);
            down.or(ANY_CONNECTION.is_in(message).then_some(Self::Unreachable))
        })
    }

    /// What one line of an agent's output means. The reset may be elsewhere in `message`.
    pub fn in_line(line: &str, message: &str, now: &ZonedDateTime) -> Option<Self> {
        let is_billing = BILLING.is_in(line);
        if is_billing || LIMIT.is_in(line) {
            let reset = reset::named_in(line, now).or_else(|| reset::named_in(message, now));
            let needs_paying = is_billing && reset.is_none() && !RENEWS.is_in(message);
            let wait = reset.filter(|wait| !wait.is_zero());
            return Some(if needs_paying { Self::Billing } else { Self::Limit(wait) });
        }
        let overloaded = OVERLOADED.is_in(line).then_some(Self::Overloaded);
        overloaded.or(UNREACHABLE.is_in(line).then_some(Self::Unreachable))
    }
}

/// The words in a line of output that speak of an outage, if any.
pub fn words_in(line: &str) -> Option<String> {
    let mut patterns = [&LIMIT, &BILLING, &OVERLOADED, &UNREACHABLE].into_iter();
    let found = patterns.find_map(|pattern| pattern.capture(line)).filter(|_| !TEST.is_in(line))?;
    Some(found[0].to_owned())
}

/// Like [`words_in`], but only if the line is the provider's message and nothing else.
pub fn words_opening(line: &str) -> Option<String> {
    words_in(line).filter(|_| OPENING.is_in(line))
}
