//! One story, as the reports see it.

use crate::git::Oid;
use crate::history::state::{StoryRecord, StoryState};
use crate::parse::plan::Story;
use crate::parse::stamp::{Proof, StoryProof};

/// A story, and the commits that worked on it.
pub struct StoryReport<'a> {
    pub story: &'a Story,
    pub record: &'a StoryRecord,
    /// The plan's path.
    pub plan: &'a str,
    /// `None` for a story that was done and has since left its plan.
    pub state: Option<StoryState>,
    /// The story's code commits, oldest first.
    pub work: Vec<Oid>,
    pub proof: Option<StoryProof>,
}

impl StoryReport<'_> {
    pub fn is_done(&self) -> bool {
        self.state.is_none_or(StoryState::is_done)
    }

    /// Whether a person should look at the story, because its proof was tried and is not `proven`.
    pub fn is_unproven(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.proof() != Proof::Proven)
    }

    /// The story's code commits, followed by the commit that marked it done if that is a separate
    /// commit.
    pub fn commits(&self) -> impl Iterator<Item = Oid> {
        self.work.iter().copied().chain(self.record.flip.filter(|flip| !self.work.contains(flip)))
    }
}
