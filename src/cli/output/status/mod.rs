//! The output of `status`.

mod json;
mod words;

pub use json::Fields;
pub use words::{STUCK, completion, meaning, name, progress, summary, verdict};

use super::proof::{self};
use super::{Page, SYNC_HINT, Tone, finding};
use crate::git;
use crate::history::state::{StoryState, TrackedPlan};
use crate::history::status::{SHALLOW, Status, Verdict};
use crate::parse::plan::Flag;
use crate::parse::stamp::Proof;
use crate::util::text;

/// A longer plan has only its unfinished and unproven stories listed, to fit on a screen.
const STORIES_SHOWN: usize = 15;

/// `is_configured` tells whether the working tree has a configuration.
pub fn page(status: &Status, all: bool, is_configured: bool) -> Page {
    let mut page = Page::default();
    let (tone, meaning) = meaning(status);
    verdict(&mut page, tone, &status.verdict().to_string(), &meaning);
    if status.summary.is_shallow {
        page.field("History", &format!("cut: {SHALLOW}"));
    }
    if let Some(tally) = proof::tally(status.proofs()).filter(|tally| !meaning.contains(tally)) {
        page.field("Proof", &tally);
    }
    page.field(
        "Iteration",
        &status.state().iteration.shown().map_or("none yet".into(), |it| it.to_string()),
    );
    plan(&mut page, status);
    gates(&mut page, status, is_configured);
    if let Some(next) = status.next() {
        page.field("Next", &name(next));
    }
    if let Some(tracked) = status.plan.as_ref().filter(|tracked| !tracked.plan.stories.is_empty()) {
        page.line("");
        stories(&mut page, status, tracked, all);
    }
    for (index, doubt) in status.doubts().iter().enumerate() {
        if index == 0 {
            page.line("");
        }
        page.warning(&text::line(doubt, 500));
    }
    for error in status.unresolved() {
        page.line("");
        finding::brief(&mut page, error);
    }
    if status.verdict() == Verdict::Halt && status.state().baseline().is_some() {
        page.hint(
            "or a person can accept it, from their own terminal: ralph-git sync --accept 'why'",
        );
    }
    if !status.drift.is_empty() {
        page.line("");
        for drift in status.drift.iter().take(STORIES_SHOWN) {
            page.toned(Tone::Warning, "out of sync: ").line(&text::line(&drift.to_string(), 300));
        }
        page.hint(SYNC_HINT);
    }
    page
}

fn plan(page: &mut Page, status: &Status) {
    let state = status.state();
    let Some(tracked) = &status.plan else {
        page.field(
            "Plan",
            &match &state.named_plan {
                Some(named) => format!("{named} is not in this commit"),
                None => "none is committed; name one with --plan PATH, or `plan` in ralph-git.toml"
                    .into(),
            },
        );
        for error in state.unreadable.values().filter(|error| error.is_other_file()).take(3) {
            page.field("", &text::line(&error.to_string(), 300));
        }
        return;
    };
    page.field("Plan", &(summary(tracked) + &reading(tracked)));
    if let Some(broken) = &tracked.broken {
        page.field("", &format!("as it last parsed; now {}", text::line(&broken.to_string(), 300)));
    }
    if let Some(fault) = &status.working.fault {
        page.field(
            "",
            &format!(
                "in the working tree it does not parse: {}",
                text::line(&fault.to_string(), 300)
            ),
        );
    }
    let others = state
        .plans
        .values()
        .filter(|other| other.path != tracked.path && !other.plan.stories.is_empty());
    let others = text::list(others.map(|other| text::line(&other.path, 200)), 3);
    if state.named_plan.is_none() && !others.is_empty() {
        page.field("", &format!("chosen over {others}"));
        page.field("", "to choose another: --plan PATH, or `plan` in ralph-git.toml");
    }
}

/// What else there is to say of how a plan was read, such as " (Taskmaster, tag master)".
fn reading(TrackedPlan { plan, is_filed, .. }: &TrackedPlan) -> String {
    let is_named = plan.dialect.is_tool() || (plan.reader.dialect.is_some() && !is_filed);
    let mut facts = Vec::from_iter(is_named.then(|| plan.dialect.name().to_owned()));
    facts.extend(plan.tag.iter().map(|tag| format!("tag {}", text::line(tag, 60))));
    let parts = plan.stories.len() - plan.total();
    let parts_done = plan.stories.iter().filter(|it| it.flag == Flag::Done).count() - plan.done();
    facts.extend(
        (parts > 0).then(|| format!("{parts_done} of {} done", text::count(parts, "subtask"))),
    );
    facts.extend(is_filed.then(|| "filed away".into()));
    if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) }
}

fn gates(page: &mut Page, status: &Status, is_configured: bool) {
    let (state, gate_status) = (status.state(), &status.state().gate_status);
    let active_gates = state.active_gates(&status.config).count();
    page.field(
        "Gates",
        &match state.baseline() {
            _ if !gate_status.results.0.is_empty() => {
                text::line(&gate_status.results.to_string(), 200)
            }
            None if is_configured => {
                "ralph-git.toml is not committed yet; commit it to have its gates count".into()
            }
            None => "no ralph-git.toml is committed; to write one: ralph-git install".into(),
            Some(_) if active_gates == 0 => {
                "none is active, so failing code can be committed".into()
            }
            Some(_) => "no stamp gives results for this code".into(),
        },
    );
    for (gate, metric, value) in status.metrics() {
        let value = value.map_or("not measured yet".into(), |value| value.to_string());
        let target =
            metric.target.map(|target| format!(", and its target is {target}")).unwrap_or_default();
        page.field("Metric", &format!("{} is {value}{target}", gate.name));
    }
}

fn stories(page: &mut Page, status: &Status, tracked: &TrackedPlan, all: bool) {
    let total = tracked.plan.stories.len();
    let state_of =
        |index: usize| status.state().story_state(tracked.story(index).0, tracked.story(index).1);
    let proof_of = |index: usize| tracked.records[index].stamped_proof(tracked.story(index).0);
    let mut shown: Vec<_> = (0..total).collect();
    if !all && total > STORIES_SHOWN {
        let is_unfinished =
            |&index: &usize| matches!(state_of(index), StoryState::Open | StoryState::Blocked);
        let is_unproven =
            |&index: &usize| proof_of(index).is_some_and(|it| it.proof() != Proof::Proven);
        shown = (0..total).filter(is_unproven).rev().take(STORIES_SHOWN).collect();
        shown.extend((0..total).filter(is_unfinished).take(STORIES_SHOWN));
        shown.sort_unstable();
    }
    let id = |index: usize| text::line(&tracked.plan.stories[index].id, 40);
    let width = shown.iter().map(|&index| id(index).chars().count()).max().unwrap_or(0);
    for &index in &shown {
        let ((story, record), state) = (tracked.story(index), state_of(index));
        let tone = match state {
            StoryState::Gated => Tone::Good,
            StoryState::Claimed | StoryState::Blocked => Tone::Warning,
            StoryState::Open => Tone::Strong,
            StoryState::Cancelled => Tone::Faint,
        };
        let remark = match (record.flip, &story.blocked) {
            (Some(commit), _) => format!("  {}", git::short(commit)),
            _ if status.pending.contains(&index) => "  (marked done, but not committed)".into(),
            (None, Some(why)) if state == StoryState::Blocked => {
                format!("  ({})", text::line(why, 100))
            }
            _ if story.optional => "  (optional)".into(),
            _ => String::new(),
        };
        page.text("  ").toned(tone, &format!("{:<10}", state.to_string()));
        page.text(&format!("{:<width$}  {}", id(index), text::line(&story.title, 70)))
            .toned(Tone::Faint, &remark);
        if let Some(proof) = proof_of(index) {
            proof::after_story(page, &proof, 12);
        }
        page.line("");
    }
    if shown.len() < total {
        page.line(&format!(
            "  {} not shown; to see all: ralph-git status --all",
            text::count(total - shown.len(), "story")
        ));
    }
}
