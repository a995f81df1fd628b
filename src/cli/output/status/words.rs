//! The phrases about verdicts and stories that several commands share.

use crate::cli::output::proof::{self};
use crate::cli::output::{Page, Tone};
use crate::history::state::{StoryState, TrackedPlan};
use crate::history::status::{Status, Verdict};
use crate::parse::plan::{Flag, Story};
use crate::util::text;

pub const STUCK: &str = "every unfinished story is blocked, or waits on one that is";

/// The line that gives a verdict, and what it means.
pub fn verdict(page: &mut Page, tone: Tone, word: &str, meaning: &str) {
    page.toned(Tone::Strong, "Verdict    ").toned(tone, word).line(&format!(": {meaning}"));
}

/// The colour of the verdict, and what the verdict means.
pub fn meaning(status: &Status) -> (Tone, String) {
    match status.verdict() {
        Verdict::Continue if !status.has_goal() => {
            (Tone::Strong, "there is no story or target to finish".into())
        }
        Verdict::Continue => (Tone::Strong, "work remains".into()),
        Verdict::Complete => (Tone::Good, completion(status)),
        Verdict::Unverified if status.state().gate_status.is_stamped => {
            (Tone::Warning, "no work remains, but the plan or the log is out of sync".into())
        }
        Verdict::Unverified => {
            (Tone::Warning, "no work remains, but no valid stamp says that the tip is green".into())
        }
        Verdict::Halt => (Tone::Bad, "an error is unresolved, so the loop should stop".into()),
        Verdict::Stuck => (Tone::Bad, STUCK.into()),
    }
}

/// Explains a `complete` verdict, including the stories for which the evidence is weak.
pub fn completion(status: &Status) -> String {
    let stories = || status.plan.iter().flat_map(|tracked| tracked.stories());
    let in_state = |wanted| {
        stories().filter(move |(story, record)| status.state().story_state(story, record) == wanted)
    };
    let mut facts = vec![
        if status.stories().is_empty() { "every target is met" } else { "every story is finished" }
            .to_owned(),
    ];
    if in_state(StoryState::Claimed).next().is_some() {
        let ids = text::list(
            in_state(StoryState::Claimed).map(|(story, _)| text::line(&story.id, 40)),
            12,
        );
        facts.push(format!("only claimed, not gated: {ids}"));
    }
    let unchecked =
        stories().filter(|(story, _)| story.flag == Flag::Done && story.check.is_none());
    match (proof::tally(status.proofs()), unchecked.count()) {
        (Some(tally), _) => facts.insert(1, tally),
        (None, 0) => {}
        (None, unchecked) => facts.push(format!(
            "{} with no check, so only the gates tested the work",
            text::count(unchecked, "story")
        )),
    }
    let optional =
        stories().filter(|(story, _)| story.optional && story.flag == Flag::Open).count();
    facts.extend(
        (optional > 0).then(|| format!("{} left open", text::count(optional, "optional story"))),
    );
    facts.join("; ")
}

/// "3 of 12 stories done".
pub fn progress(done: usize, total: usize) -> String {
    format!("{done} of {} done", text::count(total, "story"))
}

/// "prd.json, 3 of 12 stories done".
pub fn summary(TrackedPlan { path, plan, .. }: &TrackedPlan) -> String {
    format!("{}, {}", text::line(path, 200), progress(plan.done(), plan.total()))
}

/// A story's id and title, on one line.
pub fn name(story: &Story) -> String {
    format!("{} {}", text::line(&story.id, 60), text::line(&story.title, 120))
}
