//! Tracking which gates with `on = "done"` each story has yet to pass.
//!
//! A story has to pass those that are active in the commit that marks it done. If that commit's
//! stamp lacks a pass, a later stamp may give it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{State, Step, StoryRecord};
use crate::parse::config::Trigger;
use crate::parse::plan::Story;
use crate::parse::stamp::{Outcome, done_gate_name};

/// A gate for which no stamp gives a done story a pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnpassedGate {
    pub name: String,
    /// Whether a person let the story through without it. If not, `sync` runs it.
    pub is_skipped: bool,
}

impl StoryRecord {
    /// The names of the gates that still have to run for this story.
    pub fn due_gates(&self) -> impl Iterator<Item = &str> {
        self.unpassed_gates.iter().filter(|gate| !gate.is_skipped).map(|gate| &*gate.name)
    }
}

impl State {
    /// The stories of every gated plan.
    pub fn gated_stories(&self) -> impl Iterator<Item = (&Story, &StoryRecord)> {
        self.gated_plans().into_iter().flat_map(|tracked| tracked.stories())
    }
}

impl Step<'_> {
    /// The results that the stamp should give for the stories that this commit marks done, and
    /// does not.
    pub fn missing_done_results(&self) -> impl Iterator<Item = String> {
        let stories = self.has_done_gates().then(|| self.after.gated_stories());
        let marked = stories.into_iter().flatten().filter(|it| it.1.flip == Some(self.commit.id));
        marked.flat_map(|(story, record)| {
            record.unpassed_gates.iter().map(|gate| done_gate_name(&gate.name, &story.id))
        })
    }

    fn has_done_gates(&self) -> bool {
        self.config.gates.iter().any(|gate| gate.on == Trigger::Done)
    }

    pub(super) fn follow_done_gates(&mut self) {
        // A record can name a gate that has gone, in this commit or while its plan was removed.
        let may_be_stale = self.is_baseline
            || !self.reverts.is_empty()
            || self.plans.iter().any(|change| !change.restored.is_empty());
        if !self.has_done_gates() && !may_be_stale {
            return;
        }
        let mut changed = Vec::new();
        for tracked in self.after.gated_plans() {
            for (index, (story, record)) in tracked.stories().enumerate() {
                let unpassed = self.unpassed_gates(story, record);
                if unpassed != record.unpassed_gates {
                    changed.push((tracked.path.clone(), index, unpassed));
                }
            }
        }
        for (path, index, unpassed) in changed {
            if let Some(tracked) = self.after.plans.get_mut(&path) {
                Arc::make_mut(tracked).record_mut(index).unpassed_gates = unpassed;
            }
        }
    }

    fn unpassed_gates(&self, story: &Story, record: &StoryRecord) -> Vec<UnpassedGate> {
        let results = self.stamp.results.as_ref().filter(|_| self.stamp.is_for(self.commit.tree));
        let unpassed = self.after.when_files.done_gates(&self.config).filter_map(|gate| {
            let earlier = record.unpassed_gates.iter().find(|it| it.name == gate.name);
            if earlier.is_none() && record.flip != Some(self.commit.id) {
                return None;
            }
            let name = done_gate_name(&gate.name, &story.id);
            if results.is_some_and(|results| results.passed(&name)) {
                return None;
            }
            let skips = results.is_some_and(|results| results.0.contains(&(name, Outcome::Skip)));
            let is_skipped =
                earlier.is_some_and(|it| it.is_skipped) || (skips && self.may_skip_permanently());
            Some(UnpassedGate { name: gate.name.clone(), is_skipped })
        });
        unpassed.collect()
    }

    /// A person who skips only these gates overrules them. One who skips the others too is putting
    /// them all off.
    fn may_skip_permanently(&self) -> bool {
        let passed = |name| self.stamp.results.as_ref().is_some_and(|all| all.passed(name));
        let others_passed = || self.after.active_gates(&self.config).all(|it| passed(&it.name));
        !self.in_loop() && (self.is_baseline || others_passed())
    }
}
