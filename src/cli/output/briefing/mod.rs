//! The briefing: what a new agent needs to know, most useful first.

mod budget;
mod introduction;
mod past;
mod present;

use budget::Section;
use introduction::introduction;
pub use past::attempt;
use serde::Serialize;

use super::{Page, Tone, status};
use crate::history::status::Verdict;
use crate::ops::install::hooks::HooksOff;
use crate::ops::notes;
use crate::ops::resume::Situation;
use crate::util::text;

#[derive(Serialize)]
pub struct Fields<'a> {
    #[serde(flatten)]
    status: status::Fields<'a>,
    briefing: String,
}

impl<'a> Fields<'a> {
    pub fn new(situation: &'a Situation, hooks_off: Option<&HooksOff>) -> Self {
        let briefing = briefing(situation, hooks_off);
        Self { status: status::Fields::assessed(situation), briefing }
    }
}

/// The briefing as Markdown. It fits `text::MESSAGE_LIMIT` however large the plan and the log are.
pub fn briefing(situation: &Situation, hooks_off: Option<&HooksOff>) -> String {
    let Situation { status, memory, .. } = situation;
    let section = |title, share, lines| Section { title, lines, share };
    let sections = [
        section("Where things stand", 900, introduction(situation)),
        section("From a person, for this iteration", notes::BUDGET + 50, past::notes(memory)),
        section("Fix this first", 1700, past::rejections(situation)),
        section("Next story", 1300, present::next_story(situation)),
        section("Also ready, if you would rather", 300, present::also_ready(status)),
        section("Earlier attempts at this story", 500, past::attempts(situation)),
        section("Warnings about the last commits", 400, past::warnings(memory)),
        section("Loose ends", 400, present::uncommitted(situation)),
        section("Pinned lessons from earlier iterations", 700, past::lessons(memory)),
        section("Tried and reverted", 450, past::reverts(memory)),
        section("Blocked", 400, present::blocked(status)),
        section("Metrics", 200, present::metrics(status)),
        section("Latest commits", 400, past::recent(memory)),
        section("Gates", 550, present::gates(situation, hooks_off)),
        section("Latest log entry", 250, past::last_entry(memory)),
    ];
    let title = "# Briefing from ralph-git\n";
    text::inert(&format!("{title}{}", budget::fit(&sections, text::MESSAGE_LIMIT - title.len())))
        .into_owned()
}

/// Why the loop stopped and how to continue, for the person who finds it stopped.
pub fn final_message(situation: &Situation) -> Page {
    let mut page = Page::default();
    let tone = if situation.verdict == Verdict::Complete { Tone::Good } else { Tone::Bad };
    let mut lines = introduction(situation);
    if situation.verdict == Verdict::Stuck {
        lines.splice(1..1, present::blocked(&situation.status).into_iter().take(10));
    }
    lines.extend(
        situation
            .rejections
            .iter()
            .map(|rejection| format!("Not accepted: {}", rejection.headline)),
    );
    if !situation.memory.uncommitted.is_empty() {
        lines.push(format!(
            "Not committed, and not checked: {}",
            text::line(&text::list(&situation.memory.uncommitted, 10), 600)
        ));
    }
    page.toned(tone, "ralph-git: ").line(&text::clip(&lines.join("\n"), text::MESSAGE_LIMIT - 20));
    page
}
