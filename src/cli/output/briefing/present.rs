//! The briefing's sections about the present: the stories and the gates.

use super::past;
use crate::cli::output::{install, status};
use crate::history::status::Status;
use crate::history::status::drift::Drift;
use crate::ops::install::hooks::HooksOff;
use crate::ops::resume::Situation;
use crate::parse::config;
use crate::parse::config::{Better, ProofMode};
use crate::parse::plan::Flag;
use crate::util::text;

pub fn next_story(situation @ Situation { status, focus, .. }: &Situation) -> Vec<String> {
    let Some(story) = status.next() else { return Vec::new() };
    let mut lines =
        vec![format!("{}: {}", text::line(&story.id, 60), text::line(&story.title, 400))];
    if focus.is_planning {
        lines.push(
            "Do not build it. While you plan, only the plan, the log and the specs may change."
                .into(),
        );
        return lines;
    }
    if story.flag == Flag::Done {
        lines.push("It is marked done, but a gate or its check fails, or its work is gone.".into());
    }
    lines.extend(
        story
            .check
            .iter()
            .map(|check| format!("Its check, which must pass: {}", text::line(check, 400))),
    );
    lines.extend((!story.description.is_empty()).then(|| text::line(&story.description, 600)));
    let id = text::shell_word(&story.id);
    let naming = match story.name_in_messages() {
        name if name == story.id => "its id".into(),
        name if story.has_id => format!("\"{}\"", text::line(&name, 80)),
        name => format!("\"{name}\" (its place in the plan)"),
    };
    lines.insert(
        1,
        format!(
            "When it is done: `ralph-git story done {id}`, \
             then commit with {naming} in the subject."
        ),
    );
    if status.config.proof != ProofMode::Off && story.unproven.is_none() {
        let request = "Write a test that fails without your work, and do not loosen an older one. \
                       If no test is possible, add `--unproven 'why'` to that command.";
        lines.insert(2, request.into());
    }
    if !focus.only.is_empty() {
        let ids = text::line(&text::list(&focus.only, 8), 200);
        lines.insert(
            1,
            format!("This run is for {ids} only. Start no other story, whatever the prompt says."),
        );
    }
    lines.splice(1..1, past::attempt(situation).map(|attempt| format!("This is {attempt}.")));
    lines
        .extend(story.criteria.iter().map(|criterion| format!("- {}", text::line(criterion, 300))));
    lines
}

pub fn also_ready(status: &Status) -> Vec<String> {
    const SHOWN: usize = 5;
    let others = status.ready.get(1..).unwrap_or_default();
    let lines = others
        .iter()
        .take(SHOWN)
        .map(|&index| format!("- {}", text::clip(&status::name(&status.stories()[index]), 90)));
    lines
        .chain(
            (others.len() > SHOWN)
                .then(|| format!("- and {} more: ralph-git status", others.len() - SHOWN)),
        )
        .collect()
}

pub fn uncommitted(Situation { status, memory, .. }: &Situation) -> Vec<String> {
    let mut lines = Vec::new();
    if !memory.uncommitted.is_empty() {
        let files = text::list(memory.uncommitted.iter().map(|path| text::line(path, 100)), 10);
        lines.push(format!("Look at these before you start (git status, git diff HEAD): {files}"));
    }
    let fault = status.working.fault.iter().map(ToString::to_string);
    lines.extend(
        fault.map(|fault| format!("The working plan does not parse: {}", text::line(&fault, 200))),
    );
    let drift: Vec<_> = status
        .drift
        .iter()
        .filter(|drift| !matches!(drift, Drift::UncommittedLog { .. }))
        .collect();
    lines.extend(
        drift.iter().take(3).map(|drift| format!("- {}", text::line(&drift.to_string(), 200))),
    );
    lines
        .extend((!status.drift.is_empty()).then(|| {
            "To commit plan and log edits, and stamp earlier work: ralph-git sync".into()
        }));
    lines
}

pub fn blocked(status: &Status) -> Vec<String> {
    let blocked = status.stories().iter().filter(|story| story.flag == Flag::Blocked).take(40);
    let why = |why: &Option<String>| {
        why.as_ref().map_or("no reason given".into(), |why| text::line(why, 200))
    };
    blocked
        .map(|story| format!("- {}: {}", text::clip(&status::name(story), 70), why(&story.blocked)))
        .collect()
}

pub fn metrics(status: &Status) -> Vec<String> {
    let lines = status.metrics().map(|(gate, metric, value)| {
        let value = value.map_or("not measured yet".into(), |value| value.to_string());
        let (worse, bound) = if metric.better == Better::Higher {
            ("fall", "at least")
        } else {
            ("rise", "at most")
        };
        let target = metric
            .target
            .map(|target| format!("; the target is {bound} {target}"))
            .unwrap_or_default();
        format!("- {} is {value} and may not {worse}{target}", text::line(&gate.name, 60))
    });
    lines.collect()
}

pub fn gates(Situation { status, .. }: &Situation, hooks_off: Option<&HooksOff>) -> Vec<String> {
    let state = status.state();
    if state.baseline().is_none() {
        return vec![format!(
            "No {} is committed, so a commit may go untested. Run the tests yourself.",
            config::FILE
        )];
    }
    let active_gates: Vec<_> = state.active_gates(&status.config).collect();
    let mut lines = vec![match active_gates.is_empty() {
        true => format!(
            "No gate is active, so failing code can be committed. As soon as there is a test \
             command, add a gate to {}: a [[gate]] table with `name` and `run`.",
            config::FILE
        ),
        false => {
            "Each must pass for a commit to be made. To try them first: ralph-git check".into()
        }
    }];
    if status.config.proof != ProofMode::Off
        && status.config.gates.iter().all(|it| it.tests.is_none())
    {
        lines.push(
            "No test can prove a story until a gate names its runner. If it runs vitest, jest, node, \
             bun, mocha, pytest, go or cargo, add a line such as: tests = \"pytest\""
                .into(),
        );
    }
    lines.extend(hooks_off.map(|off| {
        let (names, way) = (off.names.join(", "), install::way_to_turn_on(off));
        format!("Warning: hooks are off, so a commit may go untested: {names}. Hint: {way}")
    }));
    for gate in &status.config.gates {
        let is_done_gate = state.when_files.done_gates(&status.config).any(|it| it == gate);
        let condition = match &gate.when {
            _ if is_done_gate => Some(" (only when you mark a story done)".into()),
            Some(file) if !active_gates.contains(&gate) => Some(format!(" (once {file} exists)")),
            _ => None,
        };
        lines.push(format!(
            "- {}: {}{}",
            text::line(&gate.name, 60),
            text::line(&gate.run, 120),
            condition.unwrap_or_default()
        ));
    }
    lines
}
