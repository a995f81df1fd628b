//! The three lines that open a review.

use crate::cli::output::report::words;
use crate::cli::output::{Tone, units};
use crate::history::state::StoryState;
use crate::history::status::Verdict;
use crate::ops::report::Report;
use crate::ops::runs::Run;
use crate::util::text;

/// Explains the mark on what is not from history.
pub const LOCAL: &str = "What is marked local comes from the record that `run` keeps on one machine. \
                         The rest is the same in any clone.";

pub struct Opening {
    pub tone: Tone,
    /// "Ended", or "Verdict" if no run is on record.
    pub label: &'static str,
    /// One word for how the run ended, and what it means.
    pub ending: String,
    pub meaning: String,
    pub proofs: String,
    pub spent: String,
    /// Whether the ending and the spending come from a run's record.
    pub is_local: bool,
}

pub fn opening(report: &Report) -> Opening {
    let (mut tone, verdict, mut meaning) = words::verdict(report.audit);
    if report.audit.status.as_ref().is_ok_and(|status| status.verdict() == Verdict::Complete) {
        // The rest is the tally, which has the next line.
        meaning.truncate(meaning.find(';').unwrap_or(meaning.len()));
    }
    let (mut label, mut ending) = ("Verdict", verdict.clone());
    if let Some(run) = report.runs.last() {
        let (its_tone, why);
        (its_tone, ending, why) = ending_of(run);
        label = if run.is_alive { "Run" } else { "Ended" };
        // A verdict is also a way to end, and then it is its own reason.
        let was_verdict = why.starts_with("the verdict is");
        if ending != verdict || !was_verdict {
            let why = if was_verdict { String::new() } else { format!("{why}; ") };
            meaning = format!("{why}the verdict is now {verdict}, as {meaning}");
            tone = if tone == Tone::Bad { tone } else { its_tone };
        }
    }
    let (proofs, spent, is_local) = (proofs(report), spent(report), !report.runs.is_empty());
    Opening { tone, label, ending, meaning, proofs, spent, is_local }
}

fn ending_of(run: &Run) -> (Tone, String, String) {
    match &run.end {
        Some(end) => {
            let tone = if end.exit == 0 { Tone::Strong } else { Tone::Warning };
            (tone, text::line(&end.stop, 40), text::line(&end.reason, 400))
        }
        None if run.is_alive => {
            (Tone::Strong, "running".into(), "it has not ended, so this is the work so far".into())
        }
        None => (Tone::Bad, "killed".into(), "the run ended without saying why".into()),
    }
}

/// "12 done: 8 proven, 4 untested; 1 blocked, 3 open".
fn proofs(report: &Report) -> String {
    let done = words::proofs(report.audit).unwrap_or_else(|| match report.audit.finished().len() {
        0 => "no story was finished".into(),
        count => format!("{count} done, with no proof tried"),
    });
    let count = |state| {
        let stories = report.stories.iter().filter(|it| it.details.report.state == Some(state));
        Some(stories.count()).filter(|&count| count > 0).map(|count| format!("{count} {state}"))
    };
    let left = [StoryState::Blocked, StoryState::Open, StoryState::Cancelled].map(count);
    match left.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        left if left.is_empty() => done,
        left => format!("{done}; {left}"),
    }
}

/// "6h 12m and $62.10 in 2 runs; the last run took 1h 5m and $9.80".
fn spent(report: &Report) -> String {
    let Some(last) = report.runs.last() else {
        let times = || report.audit.entries().map(|entry| entry.time);
        let span = times().max().zip(times().min()).map_or(0, |(last, first)| last.abs_diff(first));
        let span = (span > 0).then(|| format!("; the commits span {}", units::duration(span)));
        return format!("not known, as no run is on record here{}", span.unwrap_or_default());
    };
    let both = |seconds, usage| match units::usage(usage) {
        Some(usage) => format!("{} and {usage}", units::duration(seconds)),
        None => units::duration(seconds),
    };
    let (all, runs) = (both(report.seconds(), report.usage()), report.runs.len());
    let waited = report.runs.iter().fold(0, |sum, run| run.seconds_waited.saturating_add(sum));
    let mut parts = vec![if runs > 1 { format!("{all} in {runs} runs") } else { all }];
    parts
        .extend((waited >= 60).then(|| format!("{} of that was waiting", units::duration(waited))));
    parts.extend(
        (runs > 1).then(|| format!("the last run took {}", both(last.seconds(), last.usage))),
    );
    parts.extend(units::usage(report.usage()).is_none().then(|| "no cost was reported".into()));
    parts.join("; ")
}
