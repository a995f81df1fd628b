//! Cached passes, keyed by a gate's definition and the content that it reads.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::git::{Digest, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::config::Gate;
use crate::parse::stamp::Outcome;
use crate::util::error::Result;
use crate::util::files;
use crate::verify::job::{Pass, fingerprint};

/// Enough for every check of a large plan.
const PASSES_KEPT: usize = 1024;

/// The place in the cache for one gate on one content. It may be empty.
pub struct CachedPass {
    folder: PathBuf,
    key: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Repeated here, so that a damaged or misplaced file counts as no pass.
    key: String,
    outcome: Outcome,
    value: Option<f64>,
}

/// Makes every gate run again. An agent could have forged a cached pass.
pub fn clear_cached_passes(repo: &Repo) -> Result<()> {
    files::remove(&folder(repo))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("receipts")
}

impl CachedPass {
    pub fn new(repo: &Repo, tree: Oid, gate: &Gate, unread: &Bookkeeping) -> Result<Self> {
        let metric = gate.metric.as_ref().map(|metric| (metric.pattern.as_str(), metric.better));
        let inputs = gate.inputs.as_ref().map(|inputs| inputs.patterns());
        let definition = (&gate.name, &gate.run, gate.timeout, gate.retries, inputs, metric);

        let mut content = fingerprint(repo, tree, gate.inputs.as_ref(), unread)?;
        // Inputs that match nothing are a typing mistake, and must not make a pass last for ever.
        if gate.inputs.is_some() && content == Digest::default().hex() {
            content = fingerprint(repo, tree, None, unread)?;
        }
        let key = Digest::default().add(format!("{definition:?}")).add(content).hex();
        Ok(Self { folder: folder(repo), key })
    }

    pub fn read(&self) -> Option<Pass> {
        let Stored { key, outcome, value } =
            serde_json::from_slice(&fs::read(self.path()).ok()?).ok()?;
        (key == self.key && outcome.is_pass()).then_some(Pass { outcome, value, elapsed: None })
    }

    /// A failed write only costs one more run, so it is ignored.
    pub fn write(&self, pass: &Pass) {
        let stored = Stored { key: self.key.clone(), outcome: pass.outcome, value: pass.value };
        if let Ok(bytes) = serde_json::to_vec(&stored) {
            files::write(&self.path(), &bytes).ok();
        }
        // Listing the folder costs more than the write, so only one write in sixteen does it.
        if self.key.starts_with('0') {
            files::keep_newest(&self.folder, PASSES_KEPT);
        }
    }

    pub fn discard(&self) {
        fs::remove_file(self.path()).ok();
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }
}
