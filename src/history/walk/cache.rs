//! A disk cache of recent commits' summaries, so that a hook reads one commit and not all of them.
//!
//! A commit's id determines its whole history, so an entry never goes stale. An entry that is
//! damaged or from another build is ignored, and so is a failure to write an entry.

use std::fs;
use std::hash::BuildHasher;
use std::path::PathBuf;

use rustc_hash::FxBuildHasher;

use super::CommitSummary;
use crate::git::{Digest, Oid};
use crate::history::state::Timeline;
use crate::util::files;

/// Enough for the branches of a working week. An entry is about the size of the plan.
const ENTRIES_KEPT: usize = 48;

pub struct Cache {
    folder: PathBuf,
    /// A hash of the build and the settings, which can give different summaries for the same
    /// commit.
    key: String,
}

impl Cache {
    pub fn new(timeline: &Timeline, is_configured: bool) -> Self {
        let build = std::env::current_exe().and_then(fs::metadata).ok();
        let build = build.map(|binary| (binary.len(), binary.modified().ok()));
        let mut key = Digest::default();
        key.add(format!("{} {build:?} {is_configured}", env!("CARGO_PKG_VERSION")));
        timeline.add_to_cache_key(&mut key);
        let folder = timeline.repo.cache_dir().join("history");
        Self { folder, key: key.hex().chars().take(16).collect() }
    }

    pub fn load(&self, commit: Oid) -> Option<CommitSummary> {
        let bytes = fs::read(self.folder.join(self.name(commit))).ok()?;
        let (body, sum) = bytes.split_last_chunk()?;
        let summary: CommitSummary =
            (*sum == checksum(body)).then(|| postcard::from_bytes(body).ok())??;
        (summary.state.commit == Some(commit)).then_some(summary)
    }

    pub fn store(&self, commit: Oid, summary: &CommitSummary) {
        let Ok(mut bytes) = postcard::to_stdvec(summary) else { return };
        bytes.extend(checksum(&bytes));
        files::write(&self.folder.join(self.name(commit)), &bytes).ok();
        files::keep_newest(&self.folder, ENTRIES_KEPT);
    }

    fn name(&self, commit: Oid) -> String {
        format!("{commit}-{}", self.key)
    }
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    FxBuildHasher.hash_one(bytes).to_le_bytes()
}
