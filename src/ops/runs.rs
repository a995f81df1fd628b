//! The record of each `ralph-git run`: how it ended, and what it and each story cost.
//!
//! The journal keeps only its newest records, so totals cannot be added up from it. Each run has a
//! file of its own instead, which it rewrites as it goes. The files are in the git directory that
//! all worktrees share, so a branch can be reviewed after its worktree is gone. Like the journal,
//! they are local, their JSON is a released format, and no verdict depends on them.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use chrono::Utc;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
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
    pub agent: Option<String>,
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

/// Adds up each story's totals over several runs.
pub fn story_totals<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<StoryTotals> {
    let mut sum = Run::default();
    for story in runs.into_iter().flat_map(|run| &run.stories) {
        let total = sum.story(&story.id, &story.title);
        total.attempts = total.attempts.saturating_add(story.attempts);
        total.refusals = total.refusals.saturating_add(story.refusals);
        total.seconds += story.seconds;
        total.usage += story.usage;
        total.set_aside = story.set_aside.or(total.set_aside);
    }
    sum.stories
}

impl Run {
    /// How long it ran, or has been running.
    pub fn seconds(&self) -> u64 {
        let last = if self.is_alive { Utc::now().timestamp() } else { self.updated };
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
        let (folder, now) = (folder(repo), Utc::now());
        fs::create_dir_all(&folder).cannot_use(&folder)?;
        files::keep_newest(&folder, RUNS_KEPT);
        let id = format!("{}-{}", now.format("%Y%m%d-%H%M%S-%6f"), std::process::id());
        let stem = folder.join(&id);
        let lock = files::wait_for_lock(&stem.with_extension("lock"))?;
        let mut recorder =
            Self { run: Run { id, began: now.timestamp(), ..run }, stem, _lock: lock };
        recorder.save().map(|()| recorder)
    }

    pub fn save(&mut self) -> Result<()> {
        self.run.updated = Utc::now().timestamp();
        let json = serde_json::to_vec(&self.run).cannot("write JSON")?;
        files::write(&self.stem.with_extension("json"), &json)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        fs::remove_file(self.stem.with_extension("lock")).ok();
    }
}

/// Not under the cache folder, which may be deleted at any time.
fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("ralph-runs")
}

/// The sorted ids of the runs that have a file with this extension.
fn ids(repo: &Repo, extension: &str) -> Vec<String> {
    let paths = fs::read_dir(folder(repo)).into_iter().flatten().flatten().map(|it| it.path());
    let mut ids: Vec<_> = paths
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
    let json = files::read(&stem.with_extension("json"), LARGEST_RECORD).ok()??;
    let run: Run = serde_json::from_slice(&json).ok()?;
    Some(Run { id: id.into(), is_alive: is_locked && run.end.is_none(), ..run })
}
