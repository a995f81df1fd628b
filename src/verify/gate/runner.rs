//! Where a job runs, how often, and whether its pass counts.

use std::path::Path;
use std::process::Command;

use super::pass_cache::CachedPass;
use super::{Cause, Failure, GateResult, Job, Pass, pass_cache};
use crate::git::{self, Index, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::stamp::Outcome;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::process::{Finished, ProcessEvent};
use crate::util::{process, text};
use crate::verify::checkout::Checkout;

/// What steers this commit must not steer one that a gate's own tests make.
pub const OWN_VARIABLES: &[&str] = &["RALPH_OVERRIDE", "RALPH_SKIP", "RALPH_CONTEXT", "RALPH_MODE"];

/// Runs jobs on one tree. Nothing is looked at or checked out until a job has no receipt.
pub struct Runner<'a> {
    repo: &'a Repo,
    console: &'a dyn Console,
    tree: Oid,
    bookkeeping: &'a Bookkeeping,
    /// The index that holds `tree`, if the working tree may serve.
    index: Option<&'a Index<'a>>,
    trusts_cache: bool,
    /// The working files that differ from `tree`, once they are known.
    differences: Option<Vec<String>>,
    absent_submodules: Option<Vec<String>>,
    checkout: Option<Checkout>,
    is_checked_out: bool,
}

impl<'a> Runner<'a> {
    /// Runs in the private checkout.
    pub fn new(
        repo: &'a Repo,
        console: &'a dyn Console,
        tree: Oid,
        bookkeeping: &'a Bookkeeping,
    ) -> Self {
        Self {
            repo,
            console,
            tree,
            bookkeeping,
            index: None,
            trusts_cache: true,
            differences: None,
            absent_submodules: None,
            checkout: None,
            is_checked_out: false,
        }
    }

    /// Runs in the working tree where that has the same code as `index`, which holds the tree.
    #[must_use]
    pub fn in_place_if_same(self, index: Option<&'a Index<'a>>) -> Self {
        Self { index, ..self }
    }

    /// With `false`, every job runs whatever the receipts say.
    #[must_use]
    pub fn trusting_cache(self, trusts_cache: bool) -> Self {
        Self { trusts_cache, ..self }
    }

    pub fn run(&mut self, job: &Job) -> Result<GateResult> {
        // A check may be about a note or a document, so it reads those too.
        let unread = job.story.as_ref().map(|_| self.bookkeeping.unread_by_check(&job.gate.run));
        let unread = unread.as_ref().unwrap_or(self.bookkeeping);
        let absent = self.absent_submodules()?.to_vec();
        let cached = CachedPass::new(self.repo, self.tree, &job.gate, unread, &absent)?;
        if self.trusts_cache
            && let Some(pass) = cached.read().filter(|pass| job.keeps_up(pass.value))
        {
            return Ok(Ok(pass));
        }
        let result = with_retries(job, || self.attempt(job, unread));
        self.console.status(None);
        match result.as_ref().map_err(Clone::clone)? {
            Ok(pass) => cached.write(pass),
            Err(_) => cached.discard(),
        }
        Ok(result?.map_err(|failure| Box::new(Failure { absent, ..*failure })))
    }

    fn absent_submodules(&mut self) -> Result<&[String]> {
        if self.absent_submodules.is_none() {
            self.absent_submodules = Some(self.repo.submodules(self.tree)?.absent);
        }
        Ok(self.absent_submodules.as_deref().unwrap_or_default())
    }

    fn attempt(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        let is_code = |path: &String| !unread.contains(path);
        if let Some(index) = self.index
            && !self.differences()?.iter().any(is_code)
            && !index.hides_modes()?
        {
            let finished = execute(self.console, job, self.repo.root()?, |_| {})?;
            let edited = index.edits(self.tree, &|path| !unread.contains(path))?;
            if edited.is_empty() {
                return Ok(interpret(job, &finished, None));
            }
            // The gate may have done this, or an editor or the loop's own log. A run where nobody
            // else writes tells which.
            self.differences.get_or_insert_default().extend(edited);
        }

        let mut because: Vec<_> =
            self.differences()?.iter().filter(|path| is_code(path)).cloned().collect();
        let checkout = match self.checkout.take() {
            Some(checkout) => checkout,
            None => Checkout::open(self.repo, self.console)?,
        };
        if !self.is_checked_out {
            self.console.status(Some("preparing a private checkout"));
            checkout.hold(self.repo, self.tree, &because)?;
        }
        let (result, is_intact) = attempt_in(&checkout, self.console, job, unread)?;
        self.is_checked_out = is_intact;
        self.checkout = Some(checkout);
        self.repo.keep_stageable(&mut because);
        Ok(result.map_err(|failure| Box::new(Failure { left_out: because, ..*failure })))
    }

    /// The working files that are not as `tree` has them. A loop's untracked output is left out.
    fn differences(&mut self) -> Result<&[String]> {
        if self.differences.is_none() && self.repo.work_dir().is_some() {
            let own = self.repo.index();
            let worktree_changes = self.index.unwrap_or(&own).worktree_changes()?;
            let mut paths = worktree_changes.changed;
            paths
                .extend(worktree_changes.untracked.into_iter().filter(|path| !is_output_log(path)));
            if self.index.is_none() {
                let staged = own.tree().or_else(|_| self.repo.tree_of(self.repo.head()?))?;
                paths.extend(
                    self.repo.diff(self.tree, staged)?.into_iter().map(|change| change.path),
                );
            }
            self.differences = Some(paths);
        }
        Ok(self.differences.as_deref().unwrap_or_default())
    }
}

pub fn with_retries(
    job: &Job,
    mut attempt: impl FnMut() -> Result<GateResult>,
) -> Result<GateResult> {
    let mut retries = 0;
    loop {
        match attempt()? {
            Ok(pass) if retries > 0 => return Ok(Ok(Pass { outcome: Outcome::Flaky, ..pass })),
            Err(failure) if retries < job.gate.retries && failure.cause.may_be_chance() => {
                retries += 1
            }
            result => return Ok(result),
        }
    }
}

/// One try in a checkout that holds the tree. Also tells whether it still does.
pub fn attempt_in(
    checkout: &Checkout,
    console: &dyn Console,
    job: &Job,
    unread: &Bookkeeping,
) -> Result<(GateResult, bool)> {
    let finished = execute(console, job, checkout.root(), |command| checkout.redirect(command))?;
    let mut edits = checkout.edits(&|path| !unread.contains(path))?;
    let is_intact = edits.is_empty();
    edits.retain(|path| pass_cache::reads(&job.gate, path));
    let result = match interpret(job, &finished, Some(checkout)) {
        Ok(_) if !edits.is_empty() => Err(Failure::new(job, Cause::Edited(edits), String::new())),
        result => result,
    };
    Ok((result, is_intact))
}

fn execute(
    console: &dyn Console,
    job: &Job,
    dir: &Path,
    adjust: impl FnOnce(&mut Command),
) -> Result<Finished> {
    let mut command = Command::new("sh");
    command.args(["-c", &job.gate.run]).current_dir(dir).env("PWD", dir);
    git::clear_git_env(&mut command);
    for variable in OWN_VARIABLES {
        command.env_remove(variable);
    }
    adjust(&mut command);
    let mut last_line = String::new();
    process::run(command, None, Some(job.gate.timeout), |sign| match sign {
        ProcessEvent::Output(chunk) => {
            let end = crate::util::excerpt::plain(&chunk[chunk.len().saturating_sub(400)..]);
            if let Some(line) = end.lines().rfind(|line| !line.trim().is_empty()) {
                last_line = text::line(line, 100);
            }
        }
        ProcessEvent::Tick(elapsed) => {
            console.status(Some(&format!("{}, {} s  {last_line}", job.label(), elapsed.as_secs())));
        }
    })
}

/// Whether an untracked file is where a loop sends its output, which no gate reads.
pub fn is_output_log(path: &str) -> bool {
    path.ends_with(".log") || text::last_name(path) == "nohup.out"
}

fn interpret(job: &Job, finished: &Finished, checkout: Option<&Checkout>) -> GateResult {
    let output = || {
        let plain = crate::util::excerpt::plain(&finished.output);
        match checkout {
            Some(checkout) => checkout.as_seen_from_home(&plain),
            None => plain,
        }
    };
    let pass = |value| Pass { outcome: Outcome::Pass, value, elapsed: Some(finished.elapsed) };
    let cause = match (finished.status.map(|status| status.code()), &job.gate.metric) {
        (None, _) => Cause::TimedOut,
        (Some(None), _) => Cause::Killed,
        (Some(Some(code @ (126 | 127))), _) => Cause::NotRunnable(code),
        (Some(Some(0)), None) => return Ok(pass(None)),
        (Some(Some(code)), None) => Cause::Exit(code),
        (Some(Some(code)), Some(metric)) => match metric.read(&output(), code == 0) {
            Some(value) if job.keeps_up(Some(value)) => return Ok(pass(Some(value))),
            Some(value) => Cause::FellBehind(value),
            None => Cause::NoNumber,
        },
    };
    Err(Failure::new(job, cause, output()))
}
