//! The output of `install` and `doctor`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Page, Tone};
use crate::ops::discover::FoundPlan;
use crate::ops::install::doctor::{Check, Health};
use crate::ops::install::hooks::{HooksOff, Placement};
use crate::ops::install::{Installation, starter, survey};
use crate::parse::config::{FILE, TestRunner};
use crate::util::text;

/// How many gaps are listed. `doctor` lists them all.
const GAPS_SHOWN: usize = 12;

/// What was found and written.
pub fn found(installation: &Installation) -> Page {
    let mut page = summary(installation, "written");
    if installation.is_new && !installation.wanted.is_empty() {
        let gates = text::count(installation.wanted.len(), "gate");
        page.field("Trying", &format!("{gates}, on a copy of your files"));
    }
    page
}

/// What was found, and what would be written.
pub fn dry_run(installation: &Installation) -> Page {
    let mut page = summary(installation, "would be written as shown below");
    page.append(&proof(installation));
    page.field("Hooks", "would be set up, with the merge driver");
    if installation.is_new {
        page.line("").line(&text::indent(&installation.config_text(), "  "));
    }
    page.append(&ungated(installation));
    page.line("").line("Nothing was changed, and no gate was run.");
    page
}

fn summary(installation: &Installation, if_new: &str) -> Page {
    let mut page = Page::default();
    let Installation { survey, config, folder, .. } = installation;
    let plan = match &survey.plans[..] {
        [] => "none yet".to_owned(),
        [FoundPlan { path, plan: Ok(plan) }] => {
            format!("{path}, {}", text::count(plan.total(), "story"))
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
    let state = if installation.is_new { if_new } else { "left as it is" };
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

/// What a new configuration requires of a story.
pub fn proof(installation: &Installation) -> Page {
    let name = |runner: &TestRunner| match runner {
        TestRunner::Named(name) => format!("{name} "),
        TestRunner::Junit(_) => String::new(),
    };
    let names: BTreeSet<_> =
        installation.wanted.iter().filter_map(|gate| gate.tests.as_ref()).map(name).collect();
    let kind = names.first().filter(|_| names.len() == 1).map_or("", String::as_str);
    let mut page = Page::default();
    if installation.is_new && names.is_empty() {
        page.field(
            "Proof",
            "required, but until a gate has `tests`, only a check can prove a story",
        );
    } else if installation.is_new {
        page.field(
            "Proof",
            &format!("required: a loop's story needs a {kind}test that fails without its work"),
        );
    }
    page
}

/// What the gates leave out, and the gates that could be added.
pub fn ungated(installation: &Installation) -> Page {
    let mut page = Page::default();
    let gaps = installation.gaps();
    if !gaps.is_empty() {
        page.line("").line("Left ungated:");
    }
    for gap in gaps.iter().take(GAPS_SHOWN) {
        page.line(&format!("  {gap}"));
    }
    if gaps.len() > GAPS_SHOWN {
        page.line(&format!(
            "  and {} more, which `ralph-git doctor` lists",
            gaps.len() - GAPS_SHOWN
        ));
    }
    if !gaps.is_empty()
        && !installation.config.gates.is_empty()
        && installation.unmet().next().is_none()
    {
        page.hint(&format!("if these matter, add a [[gate]] for them to {FILE}"));
    }
    if installation.config.gates.is_empty() {
        page.line("").warning("NO GATE: nothing stops failing code from being committed");
        if installation.wanted.is_empty() {
            page.hint(&format!(
                "add a [[gate]] to {FILE}, with a `name` and a `run` such as \"npm test\""
            ));
        }
    }
    for gate in installation.unmet() {
        page.line("").warning(&format!("{FILE} exists, so gate `{}` was not written", gate.name));
        let is_known = installation.config.gate(&gate.name).is_some();
        page.hint(if is_known {
            "a person may replace the gate of that name with:"
        } else {
            "add this to it:"
        });
        page.line(&text::indent(&starter::table(gate), "  "));
    }
    page
}

/// Warns that the first commit will include every file that git does not ignore.
pub fn first_commit(page: &mut Page, to_ignore: &BTreeSet<String>) {
    page.line("").warning(
        "there is no commit yet, so the first includes every file that git does not ignore",
    );
    if !to_ignore.is_empty() {
        let names = text::line(&text::list(to_ignore, 8), 400);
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

/// Says where the edits to ralph-git's own scripts have gone.
pub fn edited_hooks(copies: &[PathBuf]) -> Page {
    let mut page = Page::default();
    for copy in copies {
        let copy = text::line(&copy.to_string_lossy(), 400);
        page.warning(&format!("a hook of ralph-git's was edited, and is kept as {copy}"));
        page.hint("it does not run, so move the added lines to a hook of your own, and delete it");
    }
    page
}

pub fn doctor(checks: &[Check]) -> Page {
    let mut page = Page::default();
    for check in checks {
        let (tone, word) = match check.result {
            Health::Ok => (Tone::Good, "ok"),
            Health::Warning => (Tone::Warning, "warning"),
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
    page.line("").warning(&format!("hooks are off in this clone: {}", off.names.join(", ")));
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
