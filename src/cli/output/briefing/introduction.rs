//! The briefing's first section: the verdict, and the ways out if the loop cannot go on.

use crate::cli::output::{finding, status};
use crate::git;
use crate::history::status::{SHALLOW, Status, Verdict};
use crate::ops::resume::Situation;
use crate::parse::config;
use crate::parse::config::Kind;
use crate::parse::plan::Flag;
use crate::util::text;

const ERRORS_SHOWN: usize = 4;

pub fn introduction(situation: &Situation) -> Vec<String> {
    let Situation { status, verdict, memory, .. } = situation;
    let meaning = match verdict {
        Verdict::Complete if situation.rests_on_marker => {
            "the agent says so and the gates pass, but there is no story or target to confirm it"
                .into()
        }
        Verdict::Complete => status::completion(status),
        Verdict::Halt => "the loop cannot go on until these errors are undone or accepted".into(),
        Verdict::Stuck => status::STUCK.into(),
        _ if !situation.rejections.is_empty() => {
            "work remains, and something has to be fixed first".into()
        }
        _ if status.looks_finished() && !status.drift.is_empty() => {
            "all that remains is to run `ralph-git sync`".into()
        }
        _ if status.next().is_none() && !status.pending.is_empty() => {
            "the last stories are marked done, but that is not committed yet".into()
        }
        _ if !status.has_goal() => without_goal(situation),
        _ => "work remains".into(),
    };
    let mut lines = vec![format!("Verdict: {verdict}: {meaning}.")];
    lines.extend(status.summary.is_shallow.then(|| format!("History is cut: {SHALLOW}")));
    match verdict {
        Verdict::Halt => lines.extend(ways_out_of_halt(situation)),
        Verdict::Stuck => lines.extend(ways_out_of_stuck(status)),
        _ => {}
    }
    let place = memory
        .branch
        .as_ref()
        .map_or("a detached HEAD, so commits join no branch".into(), |branch| {
            format!("branch {branch}")
        });
    let mut facts = match status.state().iteration.shown() {
        Some(number) => format!("After iteration {number}, on {place}."),
        None => format!("Before the first iteration, on {place}."),
    };
    if let Some(tracked) = &status.plan {
        facts += &format!(
            " Plan: {}, {} of {} done.",
            tracked.path,
            tracked.plan.done(),
            tracked.plan.total()
        );
    }
    if status.plan.as_ref().is_some_and(|tracked| tracked.broken.is_some()) {
        facts += " That is the last version that parsed, \
                  so fix the plan before you trust what follows.";
    }
    facts.extend(memory.log_path.iter().map(|path| format!(" Log: {path}.")));
    lines.push(facts);
    lines.extend(
        status.doubts().iter().take(6).map(|it| format!("Warning: {}", text::line(it, 300))),
    );
    if let Some((noun, verb)) = memory.operation.map(|it| (it.noun(), it.verb())) {
        lines.push(format!(
            "A {noun} is in progress. Finish it with `git {verb} --continue`, \
             or give it up with `git {verb} --abort`."
        ));
    }
    lines
}

fn without_goal(situation: &Situation) -> String {
    match situation.uncommitted_plan.as_deref().map(text::shell_word) {
        Some(path) => format!(
            "no commit has the stories of {path}, so commit it first: \
             `git add -f -- {path} && git commit -m 'Add the plan' -- {path}`"
        ),
        None => "there is no story or target; when all is done, \
                 put RALPH_DONE in the last commit's message"
            .into(),
    }
}

fn ways_out_of_halt(Situation { status, memory, .. }: &Situation) -> Vec<String> {
    let mut lines = Vec::new();
    for error in status.unresolved().take(ERRORS_SHOWN) {
        lines.push(format!(
            "- {} in {}: {}",
            error.kind,
            finding::span(&error.commits),
            text::line(&error.message, 300)
        ));
        lines.push(format!("  Way out: {}", text::line(&error.advice, 400)));
    }
    if status.unresolved().count() > ERRORS_SHOWN {
        lines.push("- and more: ralph-git audit".into());
    }
    if status.state().baseline().is_none() {
        if status.unresolved().all(|error| error.kind != Kind::PlanCorrupt) {
            lines.push(format!(
                "Or a person can accept everything so far by committing a {}: ralph-git install",
                config::FILE
            ));
        }
        return lines;
    }
    if let Some(green) =
        memory.last_green.filter(|_| status.unresolved().any(|error| error.kind != Kind::Spin))
    {
        lines.push(format!(
            "Or revert everything after the last green commit, {}: ralph-git revert --to green",
            git::short(green)
        ));
    }
    lines.push(
        "Or a person can accept it, from their own terminal: ralph-git sync --accept 'why'".into(),
    );
    lines
}

fn ways_out_of_stuck(status: &Status) -> Vec<String> {
    let Some(tracked) = &status.plan else { return Vec::new() };
    let ids = |indexes: Vec<usize>| {
        indexes
            .into_iter()
            .map(|index| text::line(&tracked.plan.stories[index].id, 40))
            .collect::<Vec<_>>()
    };
    let cycle = tracked.plan.cycle().map(|cycle| {
        format!(
            "These stories wait on each other in a cycle: {}. \
             Remove one of those dependencies in {}.",
            text::list(ids(cycle), 12),
            tracked.path
        )
    });
    let blocked = status.unfinished().find(|story| story.flag == Flag::Blocked).map(|story| {
        format!(
            "Once the cause is gone, reopen the story: ralph-git story reopen {} && ralph-git sync",
            text::shell_word(&story.id)
        )
    });
    cycle.into_iter().chain(blocked).collect()
}
