//! What a run keeps in the git directory: its lock, its logs, and the iteration under way.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::ops::worktree::Ignored;
use crate::util::error::{Context, Error, Result};
use crate::util::process::OUTPUT_LIMIT;
use crate::util::{files, text};

const LOGS_KEPT: usize = 50;

/// The files of one run. Only one `RunDir` can exist in a worktree at a time.
pub struct RunDir {
    folder: PathBuf,
    /// Where the [`IterationStart`] is kept.
    start: PathBuf,
    /// The operating system releases this lock however the process ends.
    _lock: File,
}

/// The state at the start of an iteration. It stays on disk until the iteration has been checked,
/// so that a later run can check it after a crash. The field names are a released format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IterationStart {
    /// The value of `RALPH_CONTEXT`.
    pub context: String,
    pub branch: String,
    pub head: Oid,
    /// The working tree.
    pub working: Oid,
    pub is_planning: bool,
    #[serde(default)]
    pub ignored: Ignored,
    /// The id of the story that the briefing named.
    #[serde(default)]
    pub story: Option<String>,
    /// The newest entry of the stash.
    #[serde(default)]
    pub stash: Option<Oid>,
    /// How many entries HEAD's reflog has.
    #[serde(default)]
    pub reflog_length: Option<usize>,
}

/// A file with the last part of an agent's output, written as it arrives. Write errors are ignored.
pub struct Log {
    pub path: PathBuf,
    file: Option<File>,
    length: usize,
}

/// How a command that `run` prints must begin. Each worktree has its own journal, and the reader
/// may be in another one.
pub fn program_for(repo: &Repo) -> String {
    match repo.work_dir().filter(|_| repo.is_linked_worktree()) {
        Some(folder) => format!("ralph-git -C {}", text::shell_word(&folder.to_string_lossy())),
        None => "ralph-git".into(),
    }
}

impl RunDir {
    /// Takes the worktree's lock, or fails if another run has it.
    pub fn lock(repo: &Repo) -> Result<Self> {
        // The lock and the start are outside the cache folder, which may be deleted at any time.
        let path = repo.git_dir().join("ralph-run");
        let mut lock = File::options().create(true).append(true).open(&path).cannot_use(&path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let holder = std::fs::read_to_string(&path).unwrap_or_default();
                return Err(Error::invalid(format!(
                    "another `ralph-git run` is already at work in this worktree, as process {}",
                    text::line(&holder, 20)
                ))
                .hint(
                    "wait for it, or give this one a worktree of its own: \
                     ralph-git run --worktree",
                ));
            }
            locked => locked.cannot_use(&path)?,
        }
        lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id())).cannot_use(&path)?;
        let (folder, start) =
            (repo.cache_dir().join("run"), repo.git_dir().join("ralph-iteration"));
        // Earlier releases kept the start in the cache folder.
        std::fs::rename(folder.join("iteration.json"), &start).ok();
        Ok(Self { folder, start, _lock: lock })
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

    /// Records that an iteration has started.
    pub fn begin(&self, start: &IterationStart) -> Result<()> {
        files::write_json(&self.start, start)
    }

    /// The iteration that an earlier run began and did not get to check.
    pub fn unchecked(&self) -> Option<IterationStart> {
        files::read_json(&self.start, usize::MAX)
    }

    /// The file whose removal gives up the check of that iteration.
    pub fn unchecked_file(&self) -> &Path {
        &self.start
    }

    /// Records that the iteration needs no more checking.
    pub fn finish(&self) -> Result<()> {
        files::remove(&self.start)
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

    /// Drops the start of the log if it is over the size limit.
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
