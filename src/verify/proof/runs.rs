//! Running a job on any tree, in a private checkout, once unless told to repeat it.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::request::Request;
use crate::git::Oid;
use crate::parse::config::{Gate, RunnerName, TestRunner};
use crate::util::error::{Exit, Result};
use crate::util::{excerpt, text};
use crate::verify::checkout::{self, Checkout};
use crate::verify::gate::cache::{self, RunRecord, Slot};
use crate::verify::job::Job;
use crate::verify::runners;

/// Without the work, a run counts as hung once it takes this many times as long, plus the margin.
const SLOWDOWN: u32 = 3;
const MARGIN: Duration = Duration::from_secs(10);

/// Enough of a failed run's output to tell why it failed.
const OUTPUT_KEPT: usize = 4_000;

pub struct Runs<'a, 'repo> {
    checkout: &'a mut Checkout<'repo>,
    request: &'a Request<'a>,
    known: FxHashMap<String, Rc<RunRecord>>,
    /// The tree that the last job ran on.
    checked_out: Option<Oid>,
}

/// A job that runs only some test files, or all of them if there are none.
pub fn tests(gate: &Gate, files: impl IntoIterator<Item = String>) -> Job {
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_unstable();
    files.dedup();
    Job { files: Some(files).filter(|files| !files.is_empty()), ..Job::gate(gate) }
}

/// What is not installed, if that is why a run left no report or some tests did not load.
pub fn missing(record: &RunRecord) -> Option<String> {
    match &record.report {
        Some(report) => {
            report.load_errors.iter().find_map(|error| runners::missing_dependency(&error.message))
        }
        None => runners::missing_dependency(&record.output),
    }
}

impl<'a, 'repo> Runs<'a, 'repo> {
    pub fn new(checkout: &'a mut Checkout<'repo>, request: &'a Request<'a>) -> Self {
        Self { checkout, request, known: FxHashMap::default(), checked_out: None }
    }

    /// What the job has already shown on this code, if it has run there.
    pub fn known(&mut self, job: &Job, tree: Oid) -> Result<Option<Rc<RunRecord>>> {
        let key = self.key(job, tree)?;
        if !self.known.contains_key(&key) {
            let slot = Slot::new(self.checkout.repo(), &key);
            let stored = slot.read(self.request.settings.trusts_cache);
            self.known.extend(stored.map(|record| (key.clone(), Rc::new(record))));
        }
        Ok(self.known.get(&key).cloned())
    }

    pub fn get(&mut self, job: &Job, tree: Oid) -> Result<Rc<RunRecord>> {
        self.get_within(job, tree, job.gate.timeout)
    }

    /// The job with the work. The gate's own run of the whole suite serves, if there was one.
    pub fn with_work(&mut self, job: &Job) -> Result<Rc<RunRecord>> {
        let tree = self.request.commit.tree;
        let suite = self.known(&Job { files: None, ..job.clone() }, tree)?;
        suite.filter(|suite| suite.report.is_some()).map_or_else(|| self.get(job, tree), Ok)
    }

    /// The job on a tree where it may hang. `usual` is how long it takes with the work.
    pub fn without_work(&mut self, job: &Job, tree: Oid, usual: Duration) -> Result<Rc<RunRecord>> {
        self.get_within(job, tree, usual * SLOWDOWN + MARGIN)
    }

    /// Runs the job even if it has run before, to tell a real result from a flaky one.
    pub fn repeat(&mut self, job: &Job, tree: Oid, usual: Duration) -> Result<RunRecord> {
        // The earlier run began from a clean checkout, so this one need not.
        self.run(job, tree, usual * SLOWDOWN + MARGIN, self.checked_out == Some(tree))
    }

    fn get_within(&mut self, job: &Job, tree: Oid, limit: Duration) -> Result<Rc<RunRecord>> {
        if let Some(known) = self.known(job, tree)? {
            return Ok(known);
        }
        let (key, record) = (self.key(job, tree)?, Rc::new(self.run(job, tree, limit, false)?));
        // A failure may be the machine's, and the user may be about to install what is missing.
        if record.report.as_ref().is_some_and(|report| report.is_green()) {
            Slot::new(self.checkout.repo(), &key).write(&*record);
        }
        self.known.insert(key, Rc::clone(&record));
        Ok(record)
    }

    fn run(
        &mut self,
        job: &Job,
        tree: Oid,
        limit: Duration,
        is_checked_out: bool,
    ) -> Result<RunRecord> {
        if !is_checked_out && let Some(obstacle) = self.switch_to(job, tree)? {
            self.checked_out = None;
            return Ok(RunRecord {
                failure: Some(obstacle),
                is_unstarted: true,
                ..RunRecord::default()
            });
        }
        let timeout = limit.min(job.gate.timeout);
        let limited = Job { gate: Gate { timeout, ..job.gate.clone() }, ..job.clone() };
        let unread = job.unread(self.checkout.repo(), tree, self.request.bookkeeping)?;
        let started = Instant::now();
        let mut record =
            RunRecord::new(self.checkout.attempt(&limited, &unread)?, started.elapsed());
        // If no test had begun, the time went into a build.
        let has_hung = record.report.as_ref().is_some_and(|report| !report.unfinished.is_empty());
        if record.has_timed_out && !has_hung && timeout < job.gate.timeout {
            return self.run(job, tree, job.gate.timeout, false);
        }
        record.output = excerpt::failure_lines(&record.output, OUTPUT_KEPT);
        Ok(record)
    }

    /// Checks out `tree`, with nothing left from any earlier run. Returns why it cannot, if so.
    fn switch_to(&mut self, job: &Job, tree: Oid) -> Result<Option<String>> {
        let (repo, commit) = (self.checkout.repo(), &self.request.commit);
        let head = Some(commit.id).filter(|id| !id.is_null()).or(commit.first_parent());
        let differences = checkout::possible_differences(repo, tree)?;
        // If the working tree were imported after all, the tests would pass and prove nothing.
        let is_other_language =
            matches!(job.gate.tests, Some(TestRunner::Named(name)) if name != RunnerName::Pytest);
        if !is_other_language && differences.iter().any(|path| path.ends_with(".py")) {
            self.checkout.shadow_editable_installs();
        }
        self.checked_out = Some(tree);
        let switched = match &self.request.settings.setup {
            Some(setup) => self.checkout.switch_with_setup(setup, tree, head, &differences),
            None => self.checkout.switch_to(tree, head, &differences).map(Ok),
        };
        let mut reachable = match switched {
            Ok(Ok(reachable)) => reachable,
            Ok(Err(failure)) => return Ok(Some(format!("`setup` {}", failure.ending()))),
            Err(error) if error.exit == Exit::Refused => return Ok(Some(error.message)),
            Err(error) => return Err(error),
        };
        reachable.retain(|path| !self.request.bookkeeping.contains(path));
        Ok((!reachable.is_empty()).then(|| {
            let files = text::list(&reachable, 3);
            format!("the tests would read the working tree's {files} through a link or a submodule")
        }))
    }

    fn key(&self, job: &Job, tree: Oid) -> Result<String> {
        let repo = self.checkout.repo();
        cache::key(repo, tree, job, &job.unread(repo, tree, self.request.bookkeeping)?)
    }
}
