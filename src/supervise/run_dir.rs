//! What a run keeps in the git directory: its lock, its logs, and the iteration under way.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::util::error::{Context, Error, Result};
use crate::util::process::OUTPUT_LIMIT;
use crate::util::{files, text};

const LOGS_KEPT: usize = 50;

pub struct RunDir {
    folder: PathBuf,
    /// The system lets go of it however the process ends.
    _lock: File,
}

/// How things stood when an iteration began. It is on disk until the iteration has been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IterationStart {
    /// The value of `RALPH_CONTEXT`.
    pub context: String,
    pub branch: String,
    pub head: Oid,
    /// The working tree.
    pub working: Oid,
    pub is_planning: bool,
}

/// The end of an agent's output, on disk as it arrives. One that cannot be written is not missed.
pub struct Log {
    pub path: PathBuf,
    file: Option<File>,
    length: usize,
}

impl RunDir {
    pub fn occupy(repo: &Repo) -> Result<Self> {
        // Not among the caches, which may be deleted at any time.
        let path = repo.git_dir().join("ralph-run");
        let mut lock = File::options().create(true).append(true).open(&path).cannot_use(&path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let holder = std::fs::read_to_string(&path).unwrap_or_default();
                return Err(Error::invalid(format!(
                    "another `ralph-git run` is already at work in this worktree, as process {}",
                    text::line(&holder, 20)
                ))
                .hint("wait for it, or give this one a worktree of its own: git worktree add ../second"));
            }
            locked => locked.cannot_use(&path)?,
        }
        lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id())).cannot_use(&path)?;
        Ok(Self { folder: repo.cache_dir().join("run"), _lock: lock })
    }

    pub fn logs(&self) -> PathBuf {
        self.folder.join("logs")
    }

    pub fn open_log(&self, context: &str) -> Log {
        files::keep_newest(&self.logs(), LOGS_KEPT);
        let mut log =
            Log { path: self.logs().join(format!("{context}.log")), file: None, length: 0 };
        log.replace(b"");
        log
    }

    pub fn write_prompt(&self, prompt: &str) -> Result<PathBuf> {
        let path = self.folder.join("prompt.md");
        files::write(&path, prompt.as_bytes()).map(|()| path)
    }

    pub fn begin(&self, start: &IterationStart) -> Result<()> {
        files::write(&self.start(), &serde_json::to_vec(start).cannot("write JSON")?)
    }

    /// The iteration that an earlier run began and did not get to check.
    pub fn unchecked(&self) -> Option<IterationStart> {
        serde_json::from_slice(&files::read(&self.start(), OUTPUT_LIMIT).ok()??).ok()
    }

    pub fn finish(&self) -> Result<()> {
        files::remove(&self.start())
    }

    fn start(&self) -> PathBuf {
        self.folder.join("iteration.json")
    }
}

impl Log {
    pub fn append(&mut self, chunk: &[u8]) {
        self.file.take_if(|file| file.write_all(chunk).is_err());
        self.length += chunk.len();
        if self.length > 2 * OUTPUT_LIMIT {
            self.trim();
        }
    }

    pub fn trim(&mut self) {
        if self.length > OUTPUT_LIMIT {
            let all = std::fs::read(&self.path).unwrap_or_default();
            self.replace(&all[all.len().saturating_sub(OUTPUT_LIMIT)..]);
        }
    }

    fn replace(&mut self, bytes: &[u8]) {
        self.length = bytes.len();
        let written = files::write(&self.path, bytes).ok();
        self.file = written.and_then(|()| File::options().append(true).open(&self.path).ok());
    }
}
