//! The stories that a commit says it has finished.

use crate::history::state::{Step, StoryKey, StoryRecord, TrackedPlan};
use crate::parse::plan::{Flag, Story};
use crate::util::text;

/// A plan that gains more stories that are done already is a record of earlier work.
const MOST_ADDED_AS_DONE: usize = 3;

pub struct Claim<'a> {
    pub id: &'a str,
    /// The story as it was before the commit, so that it cannot excuse itself.
    pub asked: &'a Story,
    pub record: &'a StoryRecord,
    plan: &'a TrackedPlan,
}

/// The stories that the commit marks done. Some loops write a story only as they finish it.
pub fn of<'a>(step: &'a Step) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    for change in step.gated_plan_changes() {
        let Some(plan) = step.after.plans.get(&change.path) else { continue };
        let is_done = |&index: &usize| change.stories()[index].flag == Flag::Done;
        let mut added: Vec<_> = change.added().filter(is_done).collect();
        if added.len() > MOST_ADDED_AS_DONE || change.before().is_none() || !step.has_code() {
            added.clear();
        }
        claims.extend(change.flips().chain(added).map(|it| Claim::at(step, plan, plan.story(it))));
    }
    claims
}

impl<'a> Claim<'a> {
    fn at(step: &'a Step, plan: &'a TrackedPlan, now: (&'a Story, &'a StoryRecord)) -> Self {
        let asked = step.before.story(now.1.key).unwrap_or(now).0;
        Self { id: &now.0.id, asked, record: now.1, plan }
    }

    /// The claim of an earlier commit, if the story is still marked done.
    pub fn still_made(step: &'a Step, key: StoryKey) -> Option<Self> {
        let found = step.after.plans.values().find_map(|plan| Some((plan, plan.find(key)?)));
        found.filter(|it| it.1.0.flag == Flag::Done).map(|(plan, it)| Self::at(step, plan, it))
    }

    /// The plan's other stories.
    pub fn others(&self) -> impl Iterator<Item = &'a Story> {
        self.plan.stories().filter(|it| it.1.key != self.record.key).map(|it| it.0)
    }

    /// The hint, given what there is `to_do`.
    pub fn advice(&self, to_do: &str) -> String {
        let id = text::shell_word(self.id);
        format!("{to_do}, or until then reopen the story: ralph-git story reopen {id}")
    }
}
