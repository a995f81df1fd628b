//! Receipts: cached passes, keyed by a gate's definition and the content that it reads.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Pass;
use crate::git::{Digest, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::config::{Gate, Globs};
use crate::parse::stamp::Outcome;
use crate::util::error::Result;
use crate::util::files;

/// Enough for every check of a large plan.
const PASSES_KEPT: usize = 1024;

pub struct CachedPass {
    folder: PathBuf,
    key: String,
}

/// It repeats the key, so that a damaged or misplaced file is no pass.
#[derive(Serialize, Deserialize)]
struct Stored {
    key: String,
    outcome: Outcome,
    value: Option<f64>,
}

/// Whether `path` is among a gate's inputs.
pub fn reads(gate: &Gate, path: &str) -> bool {
    gate.inputs.as_ref().is_none_or(|inputs| inputs.matches(path))
}

/// Names the content of `tree` that is among `inputs`, bookkeeping aside.
pub fn fingerprint(
    repo: &Repo,
    tree: Oid,
    inputs: Option<&Globs>,
    unread: &Bookkeeping,
) -> Result<String> {
    let mut key = Digest::default();
    // A folder that is read whole stands for its files, so a large tree costs little.
    let mut folders = vec![(String::new(), tree)];
    while let Some((folder, tree)) = folders.pop() {
        for (name, entry) in repo.entries(tree)? {
            let mut path = folder.clone() + &name;
            if entry.is_tree() {
                path.push('/');
                if unread.may_split(&path) || inputs.is_some_and(|inputs| inputs.may_split(&path)) {
                    folders.push((path, entry.id));
                    continue;
                }
                path.push_str("any");
            }
            if inputs.is_none_or(|inputs| inputs.matches(&path)) && !unread.contains(&path) {
                key.add(&path).add(entry.mode().to_le_bytes()).add(entry.id.as_slice());
            }
        }
    }
    Ok(key.hex())
}

/// Has every gate run again, as after someone who could forge a receipt.
pub fn clear_cached_passes(repo: &Repo) -> Result<()> {
    files::remove(&folder(repo))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.cache_dir().join("receipts")
}

impl CachedPass {
    /// A pass without the `absent` submodules says nothing of a run with them.
    pub fn new(
        repo: &Repo,
        tree: Oid,
        gate: &Gate,
        unread: &Bookkeeping,
        absent: &[String],
    ) -> Result<Self> {
        let metric = gate.metric.as_ref().map(|metric| (metric.pattern.as_str(), metric.better));
        let inputs = gate.inputs.as_ref().map(|inputs| inputs.patterns());
        let mut key = Digest::default();
        key.add(format!(
            "{:?}",
            (&gate.name, &gate.run, gate.timeout, gate.retries, inputs, metric)
        ));

        let mut content = fingerprint(repo, tree, gate.inputs.as_ref(), unread)?;
        // Inputs that match nothing are a typing mistake, and must not make a pass last for ever.
        if gate.inputs.is_some() && content == Digest::default().hex() {
            content = fingerprint(repo, tree, None, unread)?;
        }
        key.add(content).add(absent.join("\0"));
        Ok(Self { folder: folder(repo), key: key.hex() })
    }

    pub fn read(&self) -> Option<Pass> {
        let Stored { key, outcome, value } =
            serde_json::from_slice(&fs::read(self.path()).ok()?).ok()?;
        (key == self.key && outcome.is_pass()).then_some(Pass { outcome, value, elapsed: None })
    }

    /// A receipt that cannot be written costs one more run, and nothing else.
    pub fn write(&self, pass: &Pass) {
        let stored = Stored { key: self.key.clone(), outcome: pass.outcome, value: pass.value };
        if let Ok(bytes) = serde_json::to_vec(&stored) {
            files::write(&self.path(), &bytes).ok();
        }
        // Listing the folder costs more than the write, so one write in sixteen does it.
        if self.key.starts_with('0') {
            files::keep_newest(&self.folder, PASSES_KEPT);
        }
    }

    /// A fresh failure outweighs an old pass.
    pub fn discard(&self) {
        fs::remove_file(self.path()).ok();
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }
}
