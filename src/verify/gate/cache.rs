//! Cached results, keyed by a job's definition and the content that it reads.

use std::collections::BTreeSet;
use std::fs;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::git::{Digest, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::stamp::Outcome;
use crate::util::error::Result;
use crate::util::files;
use crate::verify::job::{Cause, GateResult, Job, fingerprint};
use crate::verify::runners::Report;

/// A hash of each value that this process has stored.
static WRITTEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Something that is kept in a folder of the cache.
pub trait Cached: Serialize + DeserializeOwned {
    const FOLDER: &str;
    /// About how many are kept.
    const LIMIT: usize;
}

/// The place in the cache for one value. It may be empty.
pub struct Slot<T> {
    folder: PathBuf,
    key: String,
    value: PhantomData<T>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    /// Repeated here, so that a damaged or misplaced file counts as empty.
    key: String,
    #[serde(flatten)]
    value: T,
}

#[derive(Serialize, Deserialize)]
pub struct CachedPass {
    pub outcome: Outcome,
    pub value: Option<f64>,
    #[serde(default)]
    pub ran_no_tests: bool,
    /// The whole tree that the job ran on, if known. The key covers only what it is taken to read.
    pub tree: Option<String>,
}

/// What one run of a job showed. It is far larger than a pass, so fewer are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    /// How the job ended, unless it passed.
    pub failure: Option<String>,
    /// Whether the job could not even be started. `failure` then says why.
    #[serde(default)]
    pub is_unstarted: bool,
    pub has_timed_out: bool,
    pub elapsed: Duration,
    pub report: Option<Report>,
    pub output: String,
}

impl Cached for CachedPass {
    const FOLDER: &str = "receipts";
    /// Enough for every check of a large plan.
    const LIMIT: usize = 1024;
}

impl Cached for RunRecord {
    const FOLDER: &str = "receipts/runs";
    const LIMIT: usize = 64;
}

impl RunRecord {
    pub fn new(result: GateResult, elapsed: Duration) -> Self {
        match result {
            Ok(pass) => {
                Self { elapsed, report: pass.report, output: pass.output, ..Self::default() }
            }
            Err(failure) => Self {
                failure: Some(failure.headline()),
                is_unstarted: false,
                has_timed_out: failure.cause == Cause::TimedOut,
                elapsed,
                report: failure.report,
                output: failure.output,
            },
        }
    }
}

/// Makes every gate and proof run again. An agent could have forged a cached result.
pub fn clear_cached_passes(repo: &Repo) -> Result<()> {
    WRITTEN.lock().map(|mut written| written.clear()).ok();
    files::remove(&repo.cache_dir().join(CachedPass::FOLDER))
}

fn digest(bytes: &[u8]) -> String {
    Digest::default().add(bytes).hex()
}

/// The key for what `job` shows on `tree`.
pub fn key(repo: &Repo, tree: Oid, job: &Job, unread: &Bookkeeping) -> Result<String> {
    let Job { gate, files, done, .. } = job;
    let metric = gate.metric.as_ref().map(|metric| (metric.pattern.as_str(), metric.better));
    let inputs = gate.inputs.as_ref().map(|inputs| inputs.patterns());
    let definition = (
        &gate.name,
        &gate.run,
        &gate.tests,
        gate.timeout,
        gate.retries,
        inputs,
        metric,
        files,
        done,
    );

    let mut content = fingerprint(repo, tree, gate.inputs.as_ref(), unread)?;
    // Inputs that match nothing are a typing mistake, and must not make a pass last for ever.
    if gate.inputs.is_some() && content == Digest::default().hex() {
        content = fingerprint(repo, tree, None, unread)?;
    }
    Ok(Digest::default().add(format!("{definition:?}")).add(content).hex())
}

impl<T: Cached> Slot<T> {
    pub fn new(repo: &Repo, key: &str) -> Self {
        Self { folder: repo.cache_dir().join(T::FOLDER), key: key.into(), value: PhantomData }
    }

    /// Without `trusts_others`, only a value that this process wrote. Nobody can have forged that.
    pub fn read(&self, trusts_others: bool) -> Option<T> {
        let bytes = fs::read(self.path()).ok()?;
        if !trusts_others && !WRITTEN.lock().ok()?.contains(&digest(&bytes)) {
            return None;
        }
        let Stored { key, value } = serde_json::from_slice(&bytes).ok()?;
        (key == self.key).then_some(value)
    }

    /// A failed write only costs one more run, so it is ignored.
    pub fn write(&self, value: &T) {
        if let Ok(bytes) = serde_json::to_vec(&Stored { key: self.key.clone(), value }) {
            files::write(&self.path(), &bytes).ok();
            WRITTEN.lock().map(|mut written| written.insert(digest(&bytes))).ok();
        }
        // Listing the folder costs more than the write, so only one write in sixteen does it.
        if self.key.starts_with('0') {
            files::keep_newest(&self.folder, T::LIMIT);
        }
    }

    pub fn discard(&self) {
        fs::remove_file(self.path()).ok();
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }
}
