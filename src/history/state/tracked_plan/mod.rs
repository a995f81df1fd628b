//! One plan as history knows it: its stories, and what happened to each.

mod story_record;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
pub(super) use story_record::Work;
pub use story_record::{StoryKey, StoryRecord};

use super::choice::PlanRole;
use super::plan_version::PlanVersion;
use crate::parse::plan::{Flag, Plan, PlanError, Story};
use crate::util::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrackedPlan {
    pub path: String,
    /// Where the file first was, if it has moved.
    pub moved_from: Option<String>,
    /// Whether the plan was finished and moved to an archive. It counts until another plan changes.
    pub is_filed: bool,
    pub version: PlanVersion,
    pub role: PlanRole,
    /// The last version that parsed.
    pub plan: Arc<Plan>,
    /// One record for each story of `plan`, in the same order.
    pub records: Vec<Arc<StoryRecord>>,
    /// Why the file does not parse now.
    pub broken: Option<PlanError>,
    /// Whether any version of the file has parsed.
    pub has_parsed: bool,
    /// The depth of the commit that last changed the file.
    pub changed_at: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StoryState {
    Open,
    Blocked,
    Cancelled,
    /// The story's flag is set, but it does not qualify as `Gated`.
    Claimed,
    /// The story is done, a valid stamp covers it, and it has a check or work of its own.
    Gated,
}

impl TrackedPlan {
    pub fn story(&self, index: usize) -> (&Story, &StoryRecord) {
        (&self.plan.stories[index], &self.records[index])
    }

    pub fn stories(&self) -> impl Iterator<Item = (&Story, &StoryRecord)> {
        self.plan.stories.iter().zip(self.records.iter().map(|record| &**record))
    }

    pub fn find(&self, key: StoryKey) -> Option<(&Story, &StoryRecord)> {
        self.stories().find(|(_, record)| record.key == key)
    }

    pub(super) fn record_mut(&mut self, index: usize) -> &mut StoryRecord {
        Arc::make_mut(&mut self.records[index])
    }

    /// Whether the plan names `branch`, or lies in a folder called after it.
    pub fn is_for_branch(&self, branch: &str) -> bool {
        let task = text::last_name(branch);
        self.plan.branch.as_deref() == Some(branch) || self.path.rsplit('/').nth(1) == Some(task)
    }

    /// Whether every story was added already done, as in a copy of a plan or an application's own
    /// data.
    pub(super) fn was_added_done(&self) -> bool {
        let was_added_done = |(story, record): (&Story, &StoryRecord)| {
            story.flag == Flag::Done && record.flip.is_none()
        };
        !self.records.is_empty() && self.stories().all(was_added_done)
    }

    /// Whether the file at `path` has any of the plan's stories, or its tool's settings.
    pub fn is_read_from(&self, path: &str) -> bool {
        let source = &self.version.source;
        source.has_file(path) || source.settings().iter().any(|settings| settings == path)
    }
}

impl StoryState {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Claimed | Self::Gated)
    }
}

impl fmt::Display for StoryState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
