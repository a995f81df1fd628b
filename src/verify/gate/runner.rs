//! Choosing where a job runs, if it has to run at all.

use super::cache::{self, CachedPass, RunRecord, Slot};
use super::working_tree::{WorkingTree, is_output_log};
use crate::git::{Index, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::config::Gate;
use crate::util::console::Console;
use crate::util::error::{Error, Exit, Result};
use crate::util::text;
use crate::verify::checkout::{self, Checkout};
use crate::verify::job::{self, Endings, Failure, GateResult, Job, Pass, Place};

/// Runs jobs on one tree. No file is looked at or checked out until a job has no cached pass.
pub struct Runner<'a> {
    repo: &'a Repo,
    console: &'a dyn Console,
    tree: Oid,
    bookkeeping: &'a Bookkeeping,
    /// The index that holds `tree`, if jobs may run in the working tree.
    index: Option<&'a Index<'a>>,
    trusts_cache: bool,
    /// Whether `tree` is known to hold exactly the working files.
    is_working_tree: bool,
    working_tree: Option<WorkingTree<'a>>,
    /// Once it holds `tree`, with the working files that differ from it.
    checkout: Option<(Checkout<'a>, Vec<String>)>,
}

impl<'a> Runner<'a> {
    /// A runner that uses the private checkout.
    pub fn new(
        repo: &'a Repo,
        console: &'a dyn Console,
        tree: Oid,
        bookkeeping: &'a Bookkeeping,
    ) -> Self {
        let (index, working_tree, checkout) = (None, None, None);
        Self {
            repo,
            console,
            tree,
            bookkeeping,
            index,
            trusts_cache: true,
            is_working_tree: false,
            working_tree,
            checkout,
        }
    }

    /// Uses the working tree instead if it has the same code as `index`, which holds the tree.
    #[must_use]
    pub fn in_place_if_same(self, index: Option<&'a Index<'a>>) -> Self {
        Self { index, ..self }
    }

    /// For a tree that holds every working file, staged or not.
    #[must_use]
    pub fn on_copy_of_working_tree(self) -> Self {
        Self { is_working_tree: true, ..self }
    }

    /// With `false`, a cached pass counts only if this process saw it on this very tree.
    #[must_use]
    pub fn trusting_cache(self, trusts_cache: bool) -> Self {
        Self { trusts_cache, ..self }
    }

    pub fn run(&mut self, job: &Job) -> Result<GateResult> {
        job::require_outside_gates(self.repo)?;
        let unread = job.unread(self.repo, self.tree, self.bookkeeping)?;
        let key = cache::key(self.repo, self.tree, job, &unread)?;
        if let Some(pass) = self.cached_pass(job, &key) {
            return Ok(Ok(pass));
        }
        let result = job::with_retries(job, || self.attempt(job, &unread));
        self.console.status(None);
        result.inspect(|result| self.remember(&key, result))
    }

    /// Runs gates at the same time, or else in order if they turn out to write each other's files.
    /// Unless told to `keep_going`, the first failure ends the rest.
    pub fn run_together(&mut self, gates: &[&Job], keep_going: bool) -> Result<Endings> {
        if gates.len() > 1
            && let Some(endings) = self.try_together(gates, keep_going)?
        {
            return Ok(endings);
        }
        let mut endings = Endings::new();
        for gate in gates {
            let is_wanted = keep_going || endings.iter().flatten().all(Result::is_ok);
            endings.push(is_wanted.then(|| self.run(gate)).transpose()?);
        }
        Ok(endings)
    }

    /// The gate's pass on this tree, if it passes and can be run there.
    pub fn pass(&mut self, gate: &Gate) -> Result<Option<Pass>> {
        match self.run(&Job::gate(gate)) {
            Ok(result) => Ok(result.ok()),
            // An editable install would show the working tree's code instead of this tree's.
            Err(error) if error.exit == Exit::Refused => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A ratchet's value on this tree, if it can be measured.
    pub fn measure(&mut self, gate: &Gate) -> Result<Option<f64>> {
        Ok(self.pass(gate)?.and_then(|pass| pass.value))
    }

    /// What a ratchet prints on this tree, if it can be measured.
    pub fn output(mut self, gate: &Gate) -> Result<Option<String>> {
        let key = cache::key(self.repo, self.tree, &Job::gate(gate), self.bookkeeping)?;
        if let Some(record) = Slot::<RunRecord>::new(self.repo, &key).read(true) {
            return Ok(Some(record.output));
        }
        // A cached pass has no output.
        Slot::<CachedPass>::new(self.repo, &key).discard();
        Ok(self.pass(gate)?.map(|pass| pass.output))
    }

    /// What the jobs wrote in the private checkout that git does not ignore.
    pub fn leftovers(&self) -> Result<Vec<String>> {
        self.checkout.as_ref().map_or(Ok(Vec::new()), |(checkout, _)| checkout.leftovers())
    }

    fn cached_pass(&self, job: &Job, key: &str) -> Option<Pass> {
        let cached = Slot::new(self.repo, key).read(self.trusts_cache)?;
        let CachedPass { outcome, value, ran_no_tests, tree } = cached;
        let applies = self.trusts_cache || tree.is_some_and(|tree| self.tree == tree);
        let pass = Pass { outcome, value, ran_no_tests, ..Pass::default() };
        (applies && outcome.is_pass() && job.keeps_up(value)).then_some(pass)
    }

    fn remember(&self, key: &str, result: &GateResult) {
        let slot = Slot::<CachedPass>::new(self.repo, key);
        match result {
            Ok(pass @ Pass { outcome, value, ran_no_tests, .. }) => {
                // A job may run in place although the plan or the log is different there.
                let is_exact =
                    self.working_tree.as_ref().is_none_or(|it| it.differences.is_empty());
                slot.write(&CachedPass {
                    outcome: *outcome,
                    value: *value,
                    ran_no_tests: *ran_no_tests,
                    tree: is_exact.then(|| self.tree.to_string()),
                });
                if pass.report.is_some() || value.is_some() {
                    let record = RunRecord::new(Ok(pass.clone()), pass.elapsed.unwrap_or_default());
                    Slot::new(self.repo, key).write(&record);
                }
            }
            // A fresh failure outweighs an old pass.
            Err(_) => slot.discard(),
        }
    }

    /// `None` if fewer than two have to run, or their results cannot be trusted.
    fn try_together(&mut self, gates: &[&Job], keep_going: bool) -> Result<Option<Endings>> {
        job::require_outside_gates(self.repo)?;
        let (mut endings, mut due, mut keys) = (Endings::new(), Vec::new(), Vec::new());
        for &gate in gates {
            let key = cache::key(self.repo, self.tree, gate, self.bookkeeping)?;
            let pass = self.cached_pass(gate, &key);
            if pass.is_none() {
                due.push(gate);
                keys.push(key);
            }
            endings.push(pass.map(Ok));
        }
        if due.len() < 2 {
            return Ok(None);
        }
        let fresh = self.attempt_together(&due, keep_going);
        self.console.status(None);
        let Some(fresh) = fresh? else { return Ok(None) };
        for ((ending, result), key) in
            endings.iter_mut().filter(|it| it.is_none()).zip(fresh).zip(keys)
        {
            *ending = result.inspect(|result| self.remember(&key, result));
        }
        Ok(Some(endings))
    }

    fn attempt(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        if let Some(result) = self.in_working_tree(unread, |place| job::execute(place, job))? {
            return Ok(result);
        }
        let (mut checkout, differences) =
            self.checkout.take().map_or_else(|| self.check_out(), Ok)?;
        let result = self.with_reasons(checkout.attempt(job, unread)?, &differences, unread);
        self.checkout = Some((checkout, differences));
        Ok(result)
    }

    fn attempt_together(&mut self, gates: &[&Job], keep_going: bool) -> Result<Option<Endings>> {
        let unread = self.bookkeeping;
        let execute = |place: &Place| job::execute_together(place, gates, keep_going);
        if let Some(endings) = self.in_working_tree(unread, execute)? {
            return Ok(Some(endings));
        }
        let (mut checkout, differences) =
            self.checkout.take().map_or_else(|| self.check_out(), Ok)?;
        // A checkout that was written to is dropped, so that the next job gets a clean one.
        let Some(endings) = checkout.run_together(gates, unread, keep_going)? else {
            return Ok(None);
        };
        let explain = |result| self.with_reasons(result, &differences, unread);
        let endings = endings.into_iter().map(|ending| ending.map(explain)).collect();
        self.checkout = Some((checkout, differences));
        Ok(Some(endings))
    }

    /// `None` if the working tree cannot stand in for the commit.
    fn in_working_tree<T>(
        &mut self,
        unread: &Bookkeeping,
        execute: impl FnOnce(&Place) -> Result<T>,
    ) -> Result<Option<T>> {
        if let (Some(index), None) = (self.index, &self.working_tree) {
            self.working_tree =
                Some(WorkingTree::compare(self.repo, self.console, index, self.tree)?);
        }
        self.working_tree
            .as_mut()
            .map_or(Ok(None), |working_tree| working_tree.run(unread, execute))
    }

    /// Tells a failure in the private checkout why it ran there.
    fn with_reasons(
        &self,
        result: GateResult,
        differences: &[String],
        unread: &Bookkeeping,
    ) -> GateResult {
        result.map_err(|failure| {
            let mut left_out = differences.to_vec();
            left_out.retain(|path| !unread.contains(path));
            self.repo.keep_stageable(&mut left_out);
            let isolation = self.working_tree.as_ref().and_then(|tree| tree.obstacle.clone());
            Box::new(Failure { left_out, isolation, ..*failure })
        })
    }

    fn check_out(&self) -> Result<(Checkout<'a>, Vec<String>)> {
        let differences = match &self.working_tree {
            Some(working_tree) => working_tree.differences.clone(),
            None if self.is_working_tree => Vec::new(),
            None => {
                let mut all = checkout::differences(self.repo, self.tree)?;
                all.retain(|path| !is_output_log(path));
                all
            }
        };
        let mut checkout = Checkout::reused(self.repo, self.console)?;
        self.console.status(Some("preparing a private checkout"));
        let mut reachable = checkout.switch_to(self.tree, self.repo.head()?, &differences)?;
        reachable.retain(|path| !self.bookkeeping.contains(path));
        if reachable.is_empty() {
            return Ok((checkout, differences));
        }
        Err(Error::refused(format!(
            "{} differs from the commit, and the gates would read your copy through a link, \
             a submodule or an editable install",
            text::list(&reachable, 8)
        ))
        .hint(format!(
            "stage it, or put it in .gitignore: git add -- {}",
            text::shell_words(&reachable, 20)
        )))
    }
}
