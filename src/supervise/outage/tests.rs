//! Messages as the agent programs word them.

use super::*;

const HOUR: u64 = 3600;

/// A Saturday, at 14:40 in Paris.
fn now() -> ZonedDateTime {
    "2026-08-01T14:40:00+02:00[Europe/Paris]".parse().unwrap()
}

fn read(line: &str) -> Option<Outage> {
    words_in(line).and_then(|_| Outage::in_line(line, line, &now()))
}

#[test]
fn a_reset_is_read_with_its_date_and_its_zone() {
    let epoch = format!("Claude AI usage limit reached|{}", now().timestamp().as_second() + 90);
    for (message, seconds) in [
        (&*epoch, 90),
        ("You've hit your limit · resets 3pm (Europe/Paris)", 1200),
        ("You've hit your session limit · resets 9:10am (America/New_York)", 1800),
        ("You’ve hit your session limit · resets 8:30pm (Asia/Tokyo)", 22 * HOUR + 3000),
        ("Weekly limit reached · resets 1pm (UTC) · /upgrade to Max", 1200),
        ("Claude usage limit reached. Your limit will reset at 7pm (Etc/GMT+5).", 11 * HOUR + 1200),
        ("You've hit your weekly limit · resets Aug 3, 3pm (Europe/Rome)", 48 * HOUR + 1200),
        ("You're out of extra usage · resets Aug 2 at 1pm (UTC)", 24 * HOUR + 1200),
        ("Opus weekly limit reached ∙ resets Mon 3pm", 48 * HOUR + 1200),
        ("Spending cap reached resets 3pm", 1200),
        ("5-hour limit reached, resets 2am", 11 * HOUR + 1200),
        ("You've hit your usage limit. Try again at 2:45\u{202f}PM.", 300),
        (
            "You've hit your usage limit. Buy credits or try again at Aug 2nd, 2026 2:45 PM.",
            24 * HOUR + 300,
        ),
        ("You've hit your usage limit. Try again in 2 hours 5 minutes.", 7500),
        ("You've hit your usage limit. Try again in 1 day, 2 hours and 5 minutes.", 93_900),
        (
            "You have exhausted your capacity on this model. Your quota will reset after 1h2m3s.",
            3723,
        ),
        ("Usage limit reached. Access resets at 18:30 GMT+5:30.", 1200),
        ("Usage limit reached. It will reset at 2026-08-01T13:00:00Z", 1200),
        (
            "You have reached your API usage limits. You will regain access on 2026-08-02 at 00:00 UTC.",
            11 * HOUR + 1200,
        ),
        ("Quota exceeded. Check your plan and billing details. Please retry in 31.5s.", 31),
        ("You've hit your limit · resets 2am (Mars/Olympus)", HOUR),
    ] {
        let Some(Outage::Limit(Some(wait))) = read(message) else { panic!("{message}") };
        assert_eq!(wait.as_secs(), seconds, "{message}");
    }
}

#[test]
fn a_reset_that_has_just_passed_is_not_tomorrows() {
    for message in [
        "You've hit your limit · resets 2:30pm (Europe/Paris)",
        "You've hit your limit · resets Jul 31, 3pm",
        "Claude AI usage limit reached|1000000000",
    ] {
        assert_eq!(read(message), Some(Outage::Limit(None)), "{message}");
    }
    let new_year = "2026-12-31T23:00:00+00:00[UTC]".parse().unwrap();
    assert_eq!(reset::named_in("resets Jan 1, 1am", &new_year).unwrap().as_secs(), 2 * HOUR);
}

#[test]
fn what_passes_is_told_from_what_needs_paying() {
    let kinds: [(Option<Outage>, &[&str]); 5] = [
        (
            Some(Outage::Limit(None)),
            &[
                "exceeded retry limit, last status: 429 Too Many Requests",
                "You exceeded your current quota, please check your plan and billing details. RESOURCE_EXHAUSTED",
            ],
        ),
        (
            Some(Outage::Billing),
            &[
                "Quota exceeded. Check your plan and billing details.",
                "Credit balance is too low",
                "litellm.RateLimitError: You exceeded your current quota (insufficient_quota)",
                "Your workspace is out of credits. Add credits to continue.",
                "You've hit your monthly spend limit",
                "402 Payment Required",
            ],
        ),
        (
            Some(Outage::Overloaded),
            &[
                "API Error: 529 overloaded_error: Overloaded",
                "529 Overloaded",
                "API Error: 500 Internal server error",
                "Selected model is at capacity. Please try a different model.",
                "We're currently experiencing high demand, which may cause temporary errors.",
                "unexpected status 503 Service Unavailable",
                "The model is overloaded. Please try again later.",
            ],
        ),
        (
            Some(Outage::Unreachable),
            &[
                "API Error: Connection error.",
                "stream disconnected before completion: error sending request",
            ],
        ),
        (
            None,
            &[
                "AssertionError: expected 429 Too Many Requests",
                "FAIL shows insufficient funds",
                "Added a rate limit to the login form",
                "error: call of overloaded 'add(int)' is ambiguous",
                "Invalid API key · Please run /login",
                "connect ECONNREFUSED 127.0.0.1:5432",
            ],
        ),
    ];
    for (kind, messages) in kinds {
        messages.iter().for_each(|message| assert_eq!(read(message), kind, "{message}"));
    }
    assert_eq!(Outage::in_error("Request timed out", &now()), Some(Outage::Unreachable));
    assert_eq!(Outage::in_error("Internal Server Error", &now()), Some(Outage::Overloaded));
}

#[test]
fn a_sentence_about_a_limit_does_not_open_with_it() {
    let message = "You've hit your session limit · resets 8pm";
    for line in [message, "■ You've hit your usage limit.", "Claude AI usage limit reached|1"] {
        assert!(words_opening(line).is_some(), "{line}");
    }
    for line in [format!("It now matches: {message}"), format!("\"{message}\" is handled")] {
        assert_eq!(words_opening(&line), None, "{line}");
    }
}
