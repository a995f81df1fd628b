//! The record of each `ralph-git run`: how it ended, and what it and each story cost.
//!
//! The journal keeps only its newest records, so totals cannot be added up from it. Each run has a
//! file of its own instead, which it rewrites as it goes. The files are in the git directory that
//! all worktrees share, so a branch can be reviewed after its worktree is gone. Like the journal,
//! they are local, their JSON is a released format, and no verdict depends on them.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::ops::attempts;
use crate::ops::journal::Usage;
use crate::util::error::{Context, Result};
use crate::util::files;

const RUNS_KEPT: usize = 500;
const LARGEST_RECORD: usize = 16 << 20;

/// One run. Times are in seconds since 1970.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// Ids sort in the order in which the runs began.
    pub id: String,
    pub began: i64,
    /// When the record was last written.
    pub updated: i64,
    pub branch: String,
    /// The top of the working tree that it ran in.
    pub worktree: String,
    /// With `--worktree`, the top of the working tree that it was started from.
    pub origin: Option<String>,
    pub agent: Option<String>,
    #[serde(flatten)]
    pub focus: Focus,
    /// HEAD before the first iteration.
    pub base: String,
    /// HEAD after the latest iteration.
    pub tip: String,
    pub iterations: u32,
    /// The time spent waiting for a usage limit or an outage to pass.
    pub seconds_waited: u64,
    /// All that the agent reported, including what belongs to no story.
    #[serde(flatten)]
    pub usage: Usage,
    /// In the order in which they were first worked on.
    pub stories: Vec<StoryTotals>,
    /// What it was doing when the record was last written.
    pub activity: Option<Activity>,
    /// `None` while it is alive, and if it was killed.
    pub end: Option<End>,
    #[serde(skip)]
    pub is_alive: bool,
    /// Whether it has been asked to stop.
    #[serde(skip)]
    pub is_stopping: bool,
}

/// What a run is to work on, and for how long. Every briefing during the run follows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Focus {
    /// The ids given with `--story`. Empty means the whole plan.
    pub only: Vec<String>,
    pub max_attempts: u32,
    pub is_planning: bool,
}

/// What was spent on one story. An iteration that finishes several is shared equally among them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoryTotals {
    pub id: String,
    pub title: String,
    /// The iterations that worked on it, whether or not they failed.
    pub attempts: u32,
    /// The commits that the hooks refused, and the times that `run` held work back.
    pub refusals: u32,
    pub seconds: f64,
    #[serde(flatten)]
    pub usage: Usage,
    /// If the story was set aside, the journal record that has its work.
    pub set_aside: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub since: i64,
    /// The id of the story that the agent was given.
    pub story: Option<String>,
    /// Which attempt at that story this is, from 1.
    pub attempt: u32,
    /// Why no agent is running, such as "the agent has reached its usage limit".
    pub waiting: Option<String>,
    /// When the wait ends.
    pub until: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct End {
    /// The `stop` of `run --json`, such as `complete` or `stalled`.
    pub stop: String,
    /// A clause such as "the limit of 50 iterations was reached".
    pub reason: String,
    pub exit: u8,
}

/// The record of a run that is under way in this process.
pub struct Recorder {
    pub run: Run,
    /// The record's path, without an extension.
    stem: PathBuf,
    /// Tells readers that the run is alive. The system releases it however the process ends.
    _lock: File,
}

/// The runs of every worktree, oldest first. A record that cannot be read is left out.
pub fn all(repo: &Repo) -> Vec<Run> {
    ids(repo, "json").iter().filter_map(|id| read(repo, id)).collect()
}

/// The runs that are alive in any worktree, oldest first.
pub fn alive(repo: &Repo) -> Vec<Run> {
    ids(repo, "lock").iter().filter_map(|id| read(repo, id)).filter(|run| run.is_alive).collect()
}

/// The run that is alive in this worktree.
pub fn alive_here(repo: &Repo) -> Option<Run> {
    alive(repo).into_iter().find(|run| run.is_in(repo))
}

/// Asks a run to end after its iteration.
pub fn request_stop(repo: &Repo, run: &Run) -> Result<()> {
    files::write(&folder(repo).join(&run.id).with_extension("stop"), b"")
}

impl StoryTotals {
    /// Adds what a later run spent on the same story.
    #[must_use]
    pub fn plus(mut self, later: Self) -> Self {
        self.attempts = self.attempts.saturating_add(later.attempts);
        self.refusals = self.refusals.saturating_add(later.refusals);
        self.seconds += later.seconds;
        self.usage += later.usage;
        self.set_aside = later.set_aside.or(self.set_aside);
        self
    }
}

impl Default for Focus {
    fn default() -> Self {
        Self { only: Vec::new(), max_attempts: attempts::USUAL_LIMIT, is_planning: false }
    }
}

impl Run {
    pub fn is_in(&self, repo: &Repo) -> bool {
        repo.work_dir().is_some_and(|root| root.to_string_lossy() == self.worktree)
    }

    /// Whether `run --worktree` started it from this worktree.
    pub fn is_from(&self, repo: &Repo) -> bool {
        repo.work_dir().is_some_and(|root| Some(&*root.to_string_lossy()) == self.origin.as_deref())
    }

    /// How long it ran, or has been running.
    pub fn seconds(&self) -> u64 {
        let last = if self.is_alive { Timestamp::now().as_second() } else { self.updated };
        last.saturating_sub(self.began).try_into().unwrap_or(0)
    }

    /// A story's totals, which are added if it has none yet.
    pub fn story(&mut self, id: &str, title: &str) -> &mut StoryTotals {
        let index = self.stories.iter().position(|story| story.id == id).unwrap_or_else(|| {
            self.stories.push(StoryTotals { id: id.into(), ..StoryTotals::default() });
            self.stories.len() - 1
        });
        self.stories[index].title = title.into();
        &mut self.stories[index]
    }
}

impl Recorder {
    /// Starts the record of `run`, and gives it its id and its time.
    pub fn begin(repo: &Repo, run: Run) -> Result<Self> {
        let (folder, now) = (folder(repo), Timestamp::now());
        fs::create_dir_all(&folder).cannot_use(&folder)?;
        files::keep_newest(&folder, RUNS_KEPT);
        let id = format!("{}-{}", now.strftime("%Y%m%d-%H%M%S-%6f"), std::process::id());
        let stem = folder.join(&id);
        let lock = files::wait_for_lock(&stem.with_extension("lock"))?;
        let mut recorder = Self {
            run: Run { id, began: now.as_second(), is_alive: true, ..run },
            stem,
            _lock: lock,
        };
        recorder.save().map(|()| recorder)
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.stem.with_extension("stop").exists()
    }

    /// Removes the record of a run that could not begin.
    pub fn discard(self) {
        fs::remove_file(self.stem.with_extension("json")).ok();
    }

    pub fn save(&mut self) -> Result<()> {
        self.run.updated = Timestamp::now().as_second();
        files::write_json(&self.stem.with_extension("json"), &self.run)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        for extension in ["lock", "stop"] {
            fs::remove_file(self.stem.with_extension(extension)).ok();
        }
    }
}

/// Not under the cache folder, which may be deleted at any time.
fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("ralph-runs")
}

/// The sorted ids of the runs that have a file with this extension.
fn ids(repo: &Repo, extension: &str) -> Vec<String> {
    let mut ids: Vec<_> = files::list(&folder(repo))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
        .collect();
    ids.sort();
    ids
}

fn read(repo: &Repo, id: &str) -> Option<Run> {
    let stem = folder(repo).join(id);
    // Look at the lock first, so that a run which ends just now is not taken for a killed one.
    let is_locked = File::open(stem.with_extension("lock"))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)));
    let run: Run = files::read_json(&stem.with_extension("json"), LARGEST_RECORD)?;
    let is_alive = is_locked && run.end.is_none();
    let is_stopping = is_alive && stem.with_extension("stop").exists();
    Some(Run { id: id.into(), is_alive, is_stopping, ..run })
}
