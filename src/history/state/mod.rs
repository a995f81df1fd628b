//! Working out what is true at each commit.
//!
//! A [`State`] is everything that is known at one commit. A [`Step`] leads from the states of a
//! commit's parents to its own. A staged commit is read as one more step, so the hooks and the
//! reports cannot disagree.

mod at_commit;
mod baseline;
mod bookkeeping;
mod choice;
mod done_gates;
mod gate_status;
mod iteration;
mod log;
mod named;
mod packed;
mod plan_change;
mod plan_version;
mod plans;
mod prefetch;
mod proofs;
mod step;
mod tracked_plan;
mod when;
mod work;

use std::cell::RefCell;
use std::sync::Arc;

pub use at_commit::State;
pub use baseline::Baseline;
pub use bookkeeping::Bookkeeping;
pub use iteration::Iteration;
pub use plan_change::PlanChange;
pub use prefetch::Prefetched;
use rustc_hash::FxHashMap;
pub use step::Step;
pub use tracked_plan::{StoryKey, StoryRecord, StoryState, TrackedPlan};
pub use when::WhenFiles;

use crate::git::{Digest, Oid, Repo};
use crate::parse::code::tests;
use crate::parse::code::tests::{Sketch, Sketcher, Test};
use crate::parse::config::Config;
use crate::util::error::Result;

/// How many scanned test files to keep. This bounds the memory of a long walk, and is more than
/// most projects have.
const MAX_CACHED_SCANS: usize = 1024;

/// The plan and log that the user named on the command line.
#[derive(Clone, Debug, Default)]
pub struct NamedFiles {
    pub plan: Option<String>,
    pub progress: Option<String>,
}

/// Turns commits into [`Step`]s, and caches the files that it parses on the way.
pub struct Timeline<'repo> {
    pub repo: &'repo Repo,
    named_files: NamedFiles,
    /// The configuration for commits from before the first baseline. It has no gates, because no
    /// gate applied to those commits.
    early_config: Arc<Config>,
    configs: RefCell<FxHashMap<Oid, Result<Arc<Config>>>>,
    tests: RefCell<FxHashMap<Oid, Arc<[Test]>>>,
    sketches: RefCell<FxHashMap<Oid, Arc<Sketch>>>,
    prefetched: RefCell<Prefetched>,
}

impl<'repo> Timeline<'repo> {
    /// `current` is the present configuration. It says where to look for the plan in commits that
    /// have no configuration.
    pub fn new(repo: &'repo Repo, named_files: NamedFiles, current: &Config) -> Self {
        let early_config = Config {
            plan: current.plan.clone(),
            dialect: current.dialect,
            progress: current.progress.clone(),
            bookkeeping: current.bookkeeping.clone(),
            rules: current.rules.clone(),
            ..Config::default()
        };
        Self {
            repo,
            named_files,
            early_config: Arc::new(early_config),
            configs: RefCell::default(),
            tests: RefCell::default(),
            sketches: RefCell::default(),
            prefetched: RefCell::default(),
        }
    }

    /// Adds to `digest` everything that a state depends on, apart from the commits themselves.
    pub fn add_to_cache_key(&self, digest: &mut Digest) {
        let Config { plan, dialect, progress, bookkeeping, rules, .. } = &*self.early_config;
        let settings = (&self.named_files, plan, dialect, progress, bookkeeping.patterns(), rules);
        digest.add(format!("{settings:?} {:?}", self.repo.shallow_boundary()));
    }

    /// The plan that the present configuration names.
    pub fn named_plan(&self) -> Option<&str> {
        self.early_config.plan.as_deref()
    }

    /// The configuration in a blob, parsed once.
    pub fn config(&self, blob: Oid) -> Result<Arc<Config>> {
        let mut configs = self.configs.borrow_mut();
        configs
            .entry(blob)
            .or_insert_with(|| Config::from_blob(self.repo, blob).map(Arc::new))
            .clone()
    }

    /// The tests in one version of a file. Scans are cached, because one commit's new version is
    /// the next commit's old version.
    pub fn tests(&self, path: &str, blob: Option<Oid>) -> Result<Arc<[Test]>> {
        let Some(blob) = blob else { return Ok(Arc::default()) };
        let mut known = self.tests.borrow_mut();
        if let Some(tests) = known.get(&blob) {
            return Ok(Arc::clone(tests));
        }
        if known.len() >= MAX_CACHED_SCANS {
            known.clear();
        }
        let text = self.repo.text(Some(blob))?.unwrap_or_default();
        Ok(Arc::clone(known.entry(blob).or_insert(tests::scan(path, &text).into())))
    }

    /// A sketch of one version of a test file, which says whether the file is worth parsing.
    pub fn sketch(&self, path: &str, blob: Option<Oid>) -> Result<Arc<Sketch>> {
        let Some(blob) = blob else { return Ok(Arc::default()) };
        let mut known = self.sketches.borrow_mut();
        if let Some(sketch) = known.get(&blob).or(self.prefetched.borrow().sketches.get(&blob)) {
            return Ok(Arc::clone(sketch));
        }
        if known.len() >= MAX_CACHED_SCANS {
            known.clear();
        }
        let text = self.repo.text(Some(blob))?.unwrap_or_default();
        Ok(Arc::clone(known.entry(blob).or_insert(Sketcher::default().sketch(path, &text).into())))
    }

    /// The trusted configuration at `state`: the baseline's, plus any gate that was added since.
    pub fn effective_config(&self, state: &State) -> Result<Arc<Config>> {
        let Some(baseline) = state.baseline() else { return Ok(Arc::clone(&self.early_config)) };
        let mut config = self.config(baseline.config)?;
        for &blob in &baseline.later_configs {
            Arc::make_mut(&mut config).adopt_new_gates(&*self.config(blob)?);
        }
        Ok(config)
    }
}
