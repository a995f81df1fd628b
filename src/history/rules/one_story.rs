//! `one-story`: an iteration works on several stories.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Finding, Rule};
use crate::history::state::{Step, StoryKey};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// One story fits one context, and can be reverted alone.
const STORIES: usize = 1;

/// The stories of the current iteration. A commit with no `Ralph-Context` is its own iteration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OneStory {
    context: Option<String>,
    stories: Vec<(StoryKey, String)>,
}

impl Rule for OneStory {
    const KIND: Kind = Kind::OneStory;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        // Marking a story done for earlier work does not count as working on it.
        let is_work = !step.is_merge() && !step.is_baseline && step.reverts.is_empty();
        if !is_work || step.code().next().is_none() {
            return Ok(Vec::new());
        }
        if step.stamp.context.is_none() || step.stamp.context != self.context {
            *self = Self { context: step.stamp.context.clone(), stories: Vec::new() };
        }
        let earlier = self.stories.len();
        let mut new: FxHashSet<_> = step.worked_on.iter().collect();
        self.stories.iter().for_each(|known| _ = new.remove(&known.0));
        // A commit that adds a story and names it is planning that story, not working on it.
        for (story, record) in step.before.plans.values().flat_map(|tracked| tracked.stories()) {
            if new.is_empty() {
                break;
            }
            self.stories.extend(new.remove(&record.key).then(|| (record.key, story.id.clone())));
        }
        if self.stories.len() <= step.config.threshold(Self::KIND, STORIES).max(earlier) {
            return Ok(Vec::new());
        }
        let ids = || self.stories.iter().map(|story| story.1.as_str());
        let message = format!(
            "one iteration worked on {}: {}",
            text::count(self.stories.len(), "story"),
            text::line(&text::list(ids(), 8), 300)
        );
        let finding = Finding::new(Self::KIND, Level::Note, step, message).stories(ids());
        Ok(vec![match (step.is_staged(), earlier) {
            (false, _) => finding,
            (true, 0) => finding.advice(
                "commit one story's files, and name only that story; \
                 to unstage the rest: git reset -q -- FILE",
            ),
            (true, _) => finding.advice(
                "stop here, and leave this story to the next iteration; \
                 to unstage it: git reset -q",
            ),
        }])
    }
}
