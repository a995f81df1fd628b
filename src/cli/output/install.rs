//! The output of `install` and `doctor`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Page, Tone};
use crate::ops::discover::FoundPlan;
use crate::ops::install::doctor::{Check, Health};
use crate::ops::install::hooks::{HooksOff, Placement};
use crate::ops::install::{FirstRun, Installation, starter, survey};
use crate::parse::config::FILE;
use crate::util::text;
use crate::verify::job::{Cause, Failure};

/// Agents end a shell command after about two minutes, and a commit runs every gate.
const SLOW: Duration = Duration::from_secs(90);
/// Characters of gate output, shared among the gates that failed.
const OUTPUT_BUDGET: usize = 3_000;

/// What was found and written.
pub fn found(setup: &Installation) -> Page {
    let mut page = Page::default();
    let Installation { survey, config, folder, .. } = setup;
    let plan = match &survey.plans[..] {
        [] => "none yet".to_owned(),
        [FoundPlan { path, plan: Ok(plan) }] => {
            format!("{path}, {}", text::count(plan.stories.len(), "story"))
        }
        [FoundPlan { plan: Err(error), .. }] => format!("unreadable: {error}"),
        several => format!(
            "one of {}, by branch and recent change; to choose, set `plan` in {FILE}",
            text::list(several.iter().map(|found| &found.path), 4)
        ),
    };
    let log = match &survey.log {
        Some(log) if survey.log_is_ignored => format!(
            "git ignores {log}; to keep it in history: git add -f {}",
            survey::pathspecs([log.as_str()], folder)
        ),
        Some(log) => log.clone(),
        None if survey.plans.len() > 1 => "the one beside the plan".to_owned(),
        None => "none yet".to_owned(),
    };
    let state = if setup.is_new { "written" } else { "left as it is" };
    page.field("Config", &format!("{FILE}, {state}")).field("Plan", &plan).field("Log", &log);
    if let Some(setup) = &config.setup {
        page.field("Setup", &format!("for a replay: {}", text::line(&setup.as_gate().run, 200)));
    }
    for gate in &config.gates {
        let (name, run) = (text::line(&gate.name, 60), text::line(&gate.run, 200));
        page.field("Gate", &format!("{name}: {run}"));
    }
    page
}

/// The result of each new gate's first run, and what it means for proof.
pub fn first_runs(setup: &Installation, runs: &[FirstRun]) -> Page {
    let mut page = Page::default();
    for run in runs {
        let how = if run.result.is_ok() { "passes" } else { "fails" };
        page.field("Tried", &format!("{} {how} ({:.1} s)", run.name, run.elapsed.as_secs_f64()));
    }
    if setup.is_new {
        page.field(
            "Proof",
            &match setup.wanted.iter().find_map(|gate| gate.tests) {
                Some(runner) => format!(
                    "required: a loop's story needs a {runner} test that fails without its work"
                ),
                None => {
                    "required, but until a gate has `tests`, only a check can prove a story".into()
                }
            },
        );
    }
    page
}

/// What is wrong with the gates, and the ways forward.
pub fn warnings(setup: &Installation, runs: &[FirstRun], in_loop: bool) -> Page {
    let mut page = Page::default();
    let failed: Vec<_> =
        runs.iter().filter_map(|run| Some((run, run.result.as_ref().err()?))).collect();
    for (run, failure) in &failed {
        warn(&mut page, &format!("{}, so commits of code will be refused", failure.headline()));
        page.line(&failure.transcript(OUTPUT_BUDGET / failed.len()));
        ways_forward(&mut page, run, failure, in_loop);
    }
    let total: Duration = runs.iter().map(|run| run.elapsed).sum();
    if total > SLOW {
        slow(&mut page, total);
    }
    if setup.config.gates.is_empty() {
        warn(&mut page, "NO GATE: nothing stops failing code from being committed");
        if setup.wanted.is_empty() {
            page.hint(&format!(
                "add a [[gate]] to {FILE}, with a `name` and a `run` such as \"npm test\""
            ));
        }
    }
    for gate in setup.unmet() {
        warn(&mut page, &format!("{FILE} exists, so gate `{}` was not written", gate.name));
        let is_known = setup.config.gate(&gate.name).is_some();
        page.hint(if is_known {
            "a person may replace the gate of that name with:"
        } else {
            "add this to it:"
        });
        page.line(&text::indent(&starter::table(gate), "  "));
    }
    page
}

fn warn(page: &mut Page, message: &str) {
    page.line("").toned(Tone::Wary, "warning: ").line(message);
}

fn ways_forward(page: &mut Page, run: &FirstRun, failure: &Failure, in_loop: bool) {
    for hint in failure.hints() {
        page.hint(&hint);
    }
    page.hint("fix the cause, then try again: ralph-git check");
    if let Some((line, value)) = &run.ratchet {
        page.hint(&format!(
            "or allow today's {value} but nothing worse; add to the gate in {FILE}:"
        ));
        page.line(&format!("  {line}"));
    } else if !matches!(failure.cause, Cause::TimedOut | Cause::Edited(_)) {
        page.hint(&format!(
            "or, if it prints a count of problems, require that it never rises; \
             add to the gate in {FILE}:"
        ));
        page.line(r#"  metric = { pattern = '(\d+) problems?', better = "lower", target = 0 }"#);
        page.hint("or, if the code is yet to be written, add to the gate: when = \"PATH\"");
    }
    if !in_loop {
        page.hint("or commit while it fails, as shown below, and let the loop fix it first");
    }
}

fn slow(page: &mut Page, total: Duration) {
    let seconds = total.as_secs();
    warn(
        page,
        &format!("the gates took {seconds} s, so an agent's shell may time out in a commit"),
    );
    page.hint("raise that limit; for Claude Code: export BASH_DEFAULT_TIMEOUT_MS=900000");
    page.hint("or have the agent run the gates in the background first: ralph-git check");
    page.hint("or give each gate `inputs`, so that it runs only when they change");
}

/// Warns that the first commit will include every file that git does not ignore.
pub fn first_commit(page: &mut Page, unfit: &BTreeSet<String>) {
    warn(page, "there is no commit yet, so the first includes every file that git does not ignore");
    if !unfit.is_empty() {
        let names = text::line(&text::list(unfit, 8), 400);
        page.hint(&format!("the command below first puts {names} in .gitignore"));
    }
    page.hint("look for secrets before you run it: git status --short -uall");
}

/// Confirms that git was seen to run the hooks.
pub fn hooks_work(placement: Placement) -> Page {
    let how = match placement {
        Placement::Folder => "",
        Placement::Dispatcher => ", after those that git ran before",
        Placement::Configuration => ", from git's configuration",
    };
    let mut page = Page::default();
    page.field("Hooks", &format!("all four run{how}"));
    page
}

pub fn doctor(checks: &[Check]) -> Page {
    let mut page = Page::default();
    for check in checks {
        let (tone, word) = match check.result {
            Health::Ok => (Tone::Good, "ok"),
            Health::Warning => (Tone::Wary, "warning"),
            Health::Error => (Tone::Bad, "error"),
        };
        page.toned(tone, &format!("{word:<9}"));
        page.line(&format!("{:<8}{}", check.subject, text::clip(&check.message, 900)));
        for fix in &check.fixes {
            page.text(&" ".repeat(17)).hint(fix);
        }
    }
    page
}

/// What `status` and `resume` add if hooks are off.
pub fn hooks_off(off: &HooksOff) -> Page {
    let mut page = Page::default();
    warn(&mut page, &format!("hooks are off in this clone: {}", off.names.join(", ")));
    page.hint(way_to_turn_on(off));
    page
}

pub fn way_to_turn_on(off: &HooksOff) -> &'static str {
    match off.by_environment {
        true => {
            "`git -c` or a GIT_CONFIG_ variable sets core.hooksPath; \
             if you cannot unset it, test and stamp each commit afterwards: ralph-git sync"
        }
        false => "put them back: ralph-git install",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::discover::Survey;
    use crate::parse::config::Config;
    use crate::verify::job::Pass;

    #[test]
    fn gates_are_slow_by_their_sum() {
        let setup = Installation {
            folder: String::new(),
            config: Config::default(),
            survey: Survey::default(),
            placement: Placement::Folder,
            is_new: true,
            wanted: Vec::new(),
        };
        let run = |seconds| FirstRun {
            name: "test".into(),
            result: Ok(Pass::default()),
            elapsed: Duration::from_secs(seconds),
            ratchet: None,
        };
        let warns = |runs: &[FirstRun]| warnings(&setup, runs, false).as_str().contains("time out");
        assert!(warns(&[run(50), run(41)]));
        assert!(!warns(&[run(89)]));
    }
}
