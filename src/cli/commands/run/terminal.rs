//! Shows a run's progress, and runs the user's callbacks.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use super::Args;
use crate::cli::commands::Session;
use crate::cli::output;
use crate::cli::output::run::IterationFields;
use crate::cli::output::{Page, briefing, run};
use crate::git::Repo;
use crate::ops::install::hooks;
use crate::ops::resume::Situation;
use crate::supervise::{Host, RunEvent};
use crate::util::error::Context;
use crate::util::process::ProcessEvent;
use crate::util::{excerpt, process};

/// Long enough for a push, but a callback that waits for a password must not stall the loop.
const CALLBACK_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Terminal<'a> {
    session: &'a Session<'a>,
    args: &'a Args,
    root: &'a Path,
    /// Whether the agent's last words ended in the middle of a line.
    is_mid_line: Cell<bool>,
}

impl Host for Terminal<'_> {
    fn report(&self, event: RunEvent) {
        if let RunEvent::Tick(record) = event {
            // The live line would overwrite a sentence that the agent is still writing.
            if !self.is_mid_line.get() {
                self.session.console.status(Some(&output::alive::line(record)));
            }
            return;
        }
        let page = run::event(&event);
        if !page.as_str().is_empty() {
            self.is_mid_line.set(!page.as_str().ends_with('\n'));
        }
        match event {
            _ if page.as_str().is_empty() => {}
            RunEvent::Output(_) if !self.args.json => self.session.show(&page),
            _ => self.session.tell(&page),
        }
        if let RunEvent::Starting(..) = event {
            // The last agent may have run an installer that replaced the hooks. A failure here is
            // harmless, because `run` checks each iteration itself.
            Repo::open(self.root).and_then(|repo| hooks::repair(&repo)).ok();
        }
        if let RunEvent::Iterated(iteration) = event {
            self.run_callback(
                "--on-iteration",
                self.args.on_iteration.as_deref(),
                &IterationFields::new(iteration),
            );
        }
    }

    fn briefing(&self, situation: &Situation) -> String {
        // `run` tests each iteration itself, with or without the hooks.
        briefing::briefing(situation, None)
    }
}

impl<'a> Terminal<'a> {
    pub fn new(session: &'a Session<'a>, args: &'a Args, root: &'a Path) -> Self {
        Self { session, args, root, is_mid_line: Cell::default() }
    }

    /// Runs a user's callback. Its failure is reported, but does not stop the run or change its
    /// result.
    pub fn run_callback(&self, option: &str, script: Option<&str>, fields: &impl Serialize) {
        let Some(script) = script else { return };
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.root).env("PWD", self.root);
        let finished = output::json(fields).cannot("write JSON").and_then(|json| {
            process::run(command, Some(json.into_bytes()), Some(CALLBACK_TIMEOUT), |event| {
                if let ProcessEvent::Output(chunk) = event {
                    self.session.tell(Page::default().line(&excerpt::plain(chunk)));
                }
            })
        });
        let how = match finished.map(|finished| finished.status) {
            Ok(Some(status)) if status.success() => return,
            Ok(Some(status)) => status.to_string(),
            Ok(None) => "it timed out".into(),
            Err(error) => error.message,
        };
        self.report(RunEvent::Remark(&format!("the command of {option} failed: {how}")));
    }
}
