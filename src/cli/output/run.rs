//! The output of `run`: its progress messages, its summary, and the JSON for its callbacks.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::units::{self, usage};
use super::{Page, Tone, briefing, status};
use crate::ops::resume::Situation;
use crate::supervise::agents::Preset;
use crate::supervise::{CheckResult, Ending, Iteration, RunEvent, Stop, Summary};
use crate::util::error::Exit;
use crate::util::excerpt::failure_lines;
use crate::util::text;

/// The fields of `status`, with the verdict that the gates gave.
#[derive(Serialize)]
struct RunStatus<'a> {
    #[serde(flatten)]
    status: status::Fields<'a>,
    branch: Option<&'a str>,
}

#[derive(Serialize)]
pub struct IterationFields<'a> {
    number: u32,
    ending: String,
    commits: Vec<String>,
    #[serde(rename = "deeds")]
    actions: &'a [String],
    #[serde(rename = "setbacks")]
    rejections: Vec<&'a str>,
    seconds: u64,
    cost: Option<f64>,
    tokens: Option<u64>,
    log: String,
    #[serde(flatten)]
    run_status: RunStatus<'a>,
}

#[derive(Serialize)]
pub struct SummaryFields<'a> {
    stop: &'static str,
    reason: String,
    exit: u8,
    iterations: u32,
    set_aside: &'a [String],
    seconds: u64,
    cost: Option<f64>,
    tokens: Option<u64>,
    #[serde(flatten)]
    run_status: RunStatus<'a>,
}

impl<'a> RunStatus<'a> {
    fn new(situation: &'a Situation) -> Self {
        Self {
            status: status::Fields::assessed(situation),
            branch: situation.memory.branch.as_deref(),
        }
    }
}

impl<'a> IterationFields<'a> {
    pub fn new(&Iteration { number, agent, checked, situation }: &Iteration<'a>) -> Self {
        Self {
            number,
            ending: agent.ending.to_string(),
            commits: checked.commits.iter().map(ToString::to_string).collect(),
            actions: &checked.actions,
            rejections: checked.rejections.iter().map(|rejection| &*rejection.headline).collect(),
            seconds: agent.elapsed.as_secs(),
            cost: agent.usage.cost,
            tokens: agent.usage.tokens,
            log: agent.log.to_string_lossy().into(),
            run_status: RunStatus::new(situation),
        }
    }
}

impl<'a> SummaryFields<'a> {
    pub fn new(summary @ Summary { stop, totals, .. }: &'a Summary) -> Self {
        Self {
            stop: stop.word(),
            reason: stop.reason(&summary.situation),
            exit: stop.exit() as u8,
            iterations: totals.iterations,
            set_aside: &totals.set_aside,
            seconds: summary.elapsed.as_secs(),
            cost: totals.usage.cost,
            tokens: totals.usage.tokens,
            run_status: RunStatus::new(&summary.situation),
        }
    }
}

/// Says what a known agent is allowed to do without asking.
pub fn permissions_warning(preset: &Preset) -> Page {
    let mut page = Page::default();
    remark(&mut page, Tone::Warning, &format!("{} {}", preset.name, preset.permissions));
    page.hint("to keep it from the rest of this machine, start ralph-git run itself in a sandbox");
    page
}

pub fn event(event: &RunEvent) -> Page {
    let mut page = Page::default();
    match *event {
        RunEvent::Remark(words) => remark(&mut page, Tone::Warning, words),
        RunEvent::Output(output) => drop(page.text(output)),
        RunEvent::Starting(situation) => {
            // The number that its commits will be stamped with.
            let number = situation.status.state().iteration.next_label(None, true);
            let next = situation.status.next().map(|story| {
                let attempt = briefing::attempt(situation).map(|attempt| format!(", {attempt}"));
                format!(
                    ", next is {}{}",
                    text::line(&status::name(story), 80),
                    attempt.unwrap_or_default()
                )
            });
            remark(
                &mut page,
                Tone::Strong,
                &format!("iteration {number}{}", next.unwrap_or_default()),
            );
        }
        RunEvent::Tick(_) => {}
        RunEvent::CheckResult(checked) => check(&mut page, checked),
        RunEvent::Iterated(Iteration { agent, checked, situation, .. }) => {
            let mut facts = vec![
                format!("the agent {} after {}", agent.ending, time(agent.elapsed)),
                format!("{} of its own", text::count(checked.commits.len(), "commit")),
            ];
            facts.extend(stories(situation).into_iter().chain(usage(agent.usage)));
            let went_well = agent.ending == Ending::Finished && checked.rejections.is_empty();
            remark(
                &mut page,
                if went_well { Tone::Good } else { Tone::Warning },
                &facts.join(", "),
            );
        }
    }
    page
}

fn check(page: &mut Page, checked: &CheckResult) {
    checked.actions.iter().for_each(|action| remark(page, Tone::Strong, action));
    for rejection in &checked.rejections {
        remark(page, Tone::Bad, &rejection.headline);
        if !rejection.detail.is_empty() {
            page.line(&failure_lines(&rejection.detail, 800));
        }
    }
}

/// `worktree` is where the loop worked, if that is not where the user is.
pub fn summary(
    summary @ Summary { stop, totals, situation, .. }: &Summary,
    worktree: Option<&Path>,
) -> Page {
    let mut page = match stop {
        Stop::Verdict(_) => briefing::final_message(situation),
        _ => Page::default(),
    };
    if !matches!(stop, Stop::Verdict(_) | Stop::Failed(_)) {
        remark(
            &mut page,
            if stop.exit() == Exit::Fine { Tone::Good } else { Tone::Bad },
            &stop.reason(&summary.situation),
        );
    }
    let mut iterations = totals.iterations.to_string();
    if totals.rolled_back > 0 {
        iterations += &format!(", {} with work rolled back", totals.rolled_back);
    }
    page.line("").field("Stopped", stop.word());
    if let Some(stories) = stories(situation) {
        page.field("Stories", &stories);
    }
    if !totals.set_aside.is_empty() {
        page.field("Set aside", &text::line(&text::list(&totals.set_aside, 8), 400));
    }
    page.field("Iterations", &iterations).field("Time", &time(summary.elapsed));
    page.field("Cost", &usage(totals.usage).unwrap_or("not reported".into()));
    if let Some(rejection) =
        situation.rejections.first().filter(|_| !matches!(stop, Stop::Verdict(_)))
    {
        page.field("To fix", &rejection.headline);
    }
    if !situation.memory.uncommitted.is_empty() {
        page.field("Left over", &text::list(&situation.memory.uncommitted, 5));
    }
    if let Some(note) = situation.memory.notes.first() {
        page.field(
            "Unread",
            &format!("no iteration has had your note: {}", text::line(&note.text, 200)),
        );
    }
    let folder = worktree.map(|folder| text::shell_word(&folder.to_string_lossy()));
    let program = folder.as_ref().map_or("ralph-git".into(), |it| format!("ralph-git -C {it}"));
    if let Some(folder) = &folder {
        page.field("Worktree", folder);
    }
    if let Some(hint) = next_step(stop, &summary.logs, &program) {
        page.hint(&hint);
    }
    if totals.rolled_back > 0 {
        page.hint(&format!("to see or restore what was rolled back: {program} journal"));
    }
    let place = folder.map(|folder| format!("cd {folder} && ")).unwrap_or_default();
    page.hint(&format!("to see what was done, and what needs you: {place}ralph-git review"));
    page
}

fn next_step(stop: &Stop, logs: &Path, program: &str) -> Option<String> {
    let logs = text::shell_word(&logs.to_string_lossy());
    Some(match (stop, stop.exit()) {
        (Stop::Planned, _) => {
            "read the plan, then build it with the same command, without --mode plan".into()
        }
        (Stop::Once | Stop::Limit(_) | Stop::Requested, _) => {
            "to carry on, run the same command again".into()
        }
        (_, Exit::Interrupted) => {
            "the work is kept; to carry on, run the same command again".into()
        }
        (Stop::Stalled(_), _) => {
            format!(
                "see what the agent is told with `{program} resume`, and what it said: ls -t {logs}"
            )
        }
        (Stop::Stuck(_), _) => format!(
            "see the stories with `{program} status`, and what the agent said: ls -t {logs}"
        ),
        _ => return None,
    })
}

fn remark(page: &mut Page, tone: Tone, words: &str) {
    page.toned(tone, "ralph-git: ").line(words);
}

fn stories(situation: &Situation) -> Option<String> {
    let plan = &situation.status.plan.as_ref()?.plan;
    Some(status::progress(plan.done(), plan.total()))
}

fn time(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        ..60 => format!("{:.1} s", elapsed.as_secs_f64()),
        seconds => units::duration(seconds),
    }
}
