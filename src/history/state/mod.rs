//! Turns commits into steps.
//!
//! A [`State`] is all that is known at one commit, and a [`Step`] is one commit's way from its
//! parents' states to its own. A staged commit is one more step, so the hooks and the readers
//! cannot disagree.

mod at_commit;
mod baseline;
mod bookkeeping;
mod gate_status;
mod iteration;
mod log;
mod packed;
mod plans;
mod prefetch;
mod step;
mod tracked_plan;
mod work;

use std::cell::RefCell;
use std::sync::Arc;

pub use at_commit::State;
pub use baseline::Baseline;
pub use bookkeeping::Bookkeeping;
pub use iteration::Iteration;
pub use plans::PlanChange;
pub use prefetch::Prefetched;
use rustc_hash::FxHashMap;
pub use step::Step;
pub use tracked_plan::{StoryKey, StoryRecord, StoryState, TrackedPlan};

use crate::git::{Digest, Oid, Repo};
use crate::parse::code::tests;
use crate::parse::code::tests::{Tally, Test};
use crate::parse::config::Config;
use crate::util::error::Result;

/// Bounds the memory of a long walk, and is more test files than most projects have in use.
const SCANS_KEPT: usize = 1024;

/// The plan and log that the user named on the command line.
#[derive(Clone, Debug, Default)]
pub struct NamedFiles {
    pub plan: Option<String>,
    pub progress: Option<String>,
}

pub struct Timeline<'repo> {
    pub repo: &'repo Repo,
    choice: NamedFiles,
    /// Reads the commits from before the baseline. It has no gates, since none judged them.
    early: Arc<Config>,
    configs: RefCell<FxHashMap<Oid, Result<Arc<Config>>>>,
    tests: RefCell<FxHashMap<Oid, Arc<[Test]>>>,
    prefetched: RefCell<Prefetched>,
}

impl<'repo> Timeline<'repo> {
    /// `current` is today's configuration. It tells where the plan was before there was one.
    pub fn new(repo: &'repo Repo, choice: NamedFiles, current: &Config) -> Self {
        let early = Config {
            plan: current.plan.clone(),
            progress: current.progress.clone(),
            bookkeeping: current.bookkeeping.clone(),
            rules: current.rules.clone(),
            ..Config::default()
        };
        Self {
            repo,
            choice,
            early: Arc::new(early),
            configs: RefCell::default(),
            tests: RefCell::default(),
            prefetched: RefCell::default(),
        }
    }

    /// Adds everything besides the commits that a state depends on.
    pub fn identify(&self, digest: &mut Digest) {
        let Config { plan, progress, bookkeeping, rules, .. } = &*self.early;
        let lens = (&self.choice, plan, progress, bookkeeping.patterns(), rules);
        digest.add(format!("{lens:?} {:?}", self.repo.boundary()));
    }

    /// The plan that today's configuration names.
    pub fn named_plan(&self) -> Option<&str> {
        self.early.plan.as_deref()
    }

    /// The configuration in a blob, parsed once.
    pub fn config(&self, blob: Oid) -> Result<Arc<Config>> {
        let mut configs = self.configs.borrow_mut();
        configs
            .entry(blob)
            .or_insert_with(|| Config::from_blob(self.repo, blob).map(Arc::new))
            .clone()
    }

    /// The tests in a version of a file. One commit's new version is the next one's old, so each
    /// is scanned once.
    pub fn tests(&self, path: &str, blob: Option<Oid>) -> Result<Arc<[Test]>> {
        let Some(blob) = blob else { return Ok(Arc::default()) };
        let mut known = self.tests.borrow_mut();
        if let Some(tests) = known.get(&blob) {
            return Ok(Arc::clone(tests));
        }
        if known.len() >= SCANS_KEPT {
            known.clear();
        }
        let text = self.repo.text(Some(blob))?.unwrap_or_default();
        Ok(Arc::clone(known.entry(blob).or_insert(tests::scan(path, &text).into())))
    }

    pub fn tally(&self, path: &str, blob: Option<Oid>) -> Result<Tally> {
        let read_ahead = blob.and_then(|blob| self.prefetched.borrow().tallies.get(&blob).copied());
        read_ahead.map_or_else(|| Ok(Tally::of(&self.tests(path, blob)?)), Ok)
    }

    /// The configuration that judges at `state`: the baseline's, plus any gate added since.
    pub fn effective_config(&self, state: &State) -> Result<Arc<Config>> {
        let Some(baseline) = state.baseline() else { return Ok(Arc::clone(&self.early)) };
        let mut config = self.config(baseline.config)?;
        for &blob in &baseline.later_configs {
            Arc::make_mut(&mut config).adopt_new_gates(&*self.config(blob)?);
        }
        Ok(config)
    }
}
