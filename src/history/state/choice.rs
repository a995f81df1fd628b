//! Which of several plans the loop works on.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::TrackedPlan;
use crate::parse::plan::{Plan, Syntax};
use crate::parse::stamp::{Mode, Stamp};
use crate::util::text;

/// What the loop has had to do with a plan. It keeps a loop on the plan that it began with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlanRole {
    #[default]
    Ordinary,
    /// The loop changed it last, as its own plan. It stays the loop's plan once it is finished.
    Current,
    /// The loop added it while its own plan was unfinished.
    AddedMidway,
}

impl PlanRole {
    /// The role of `plan`, which a commit with `stamp` adds or changes. `earlier` is its last
    /// version, and `live` is the loop's plan before the commit.
    pub(super) fn after(
        stamp: &Stamp,
        plan: &Plan,
        earlier: Option<&TrackedPlan>,
        live: Option<&TrackedPlan>,
    ) -> Self {
        let in_loop = stamp.in_loop() && stamp.mode != Some(Mode::Plan);
        let unfinished = live.filter(|live| live.plan.has_open_work());
        let Some(earlier) = earlier else {
            let is_made_from = |live: &TrackedPlan| {
                live.may_be_requirements() && plan.stories.len() > 1 && plan.done() == 0
            };
            let is_late = in_loop && unfinished.is_some_and(|live| !is_made_from(live));
            return if is_late { Self::AddedMidway } else { Self::Ordinary };
        };
        // A commit with no stamp does not say who made it. A tool's plans are often ticked by hand.
        let may_be_loop = in_loop
            || stamp.action.is_some()
            || (stamp.iteration.is_none() && !plan.dialect.is_tool());
        match earlier.role {
            _ if !may_be_loop => Self::Ordinary,
            _ if live.is_some_and(|live| live.path == earlier.path) => Self::Current,
            Self::AddedMidway if unfinished.is_some() => Self::AddedMidway,
            _ => Self::Ordinary,
        }
    }
}

impl TrackedPlan {
    fn has_flips(&self) -> bool {
        self.records.iter().any(|record| record.flip.is_some())
    }

    /// Whether this may be the requirements that another plan was made from.
    fn may_be_requirements(&self) -> bool {
        text::last_name(&self.path).eq_ignore_ascii_case("prd.md") && !self.has_flips()
    }
}

/// Takes the plan that its tool or the branch points to, or else the unfinished one changed last.
pub(super) fn choose<'p>(
    plans: &[&'p Arc<TrackedPlan>],
    branch: Option<&str>,
) -> Option<&'p Arc<TrackedPlan>> {
    let marked: Vec<_> =
        plans.iter().filter(|it| it.plan.is_marked_live(&it.path, branch)).collect();
    let is_marked = |tracked: &TrackedPlan| marked.iter().any(|it| it.path == tracked.path);
    let is_ruled_out = |tracked: &TrackedPlan| {
        let replaces = |other: &&Arc<TrackedPlan>| {
            let is_in_use = other.plan.dialect.is_tool()
                || other.plan.has_open_work()
                || other.changed_at >= tracked.changed_at;
            is_in_use
                && !other.plan.stories.is_empty()
                && other.role != PlanRole::AddedMidway
                && !other.may_be_requirements()
                && !other.was_added_done()
        };
        let has_marked_peer = marked.iter().any(|it| it.plan.dialect == tracked.plan.dialect);
        (has_marked_peer && !is_marked(tracked))
            || (tracked.may_be_requirements() && plans.iter().any(replaces))
    };
    // Many loops turn a tool's plan into a `prd.json`, and work from that.
    let plain =
        plans.iter().filter(|it| !it.plan.dialect.is_tool() && it.role != PlanRole::AddedMidway);
    let last_plain_work = plain.filter(|it| it.has_flips()).map(|it| it.changed_at).max();
    let rank = |tracked: &&Arc<TrackedPlan>| {
        let (plan, is_unfinished) = (&tracked.plan, tracked.plan.has_open_work());
        let is_active = is_unfinished || tracked.role == PlanRole::Current;
        let is_superseded = plan.dialect.is_tool() && last_plain_work > Some(tracked.changed_at);
        let is_pointed_to =
            branch.is_some_and(|it| tracked.is_for_branch(it)) || (is_active && is_marked(tracked));
        (
            !plan.stories.is_empty(),
            !tracked.was_added_done(),
            is_pointed_to && !is_superseded,
            is_active,
            tracked.role != PlanRole::AddedMidway,
            tracked.changed_at,
            tracked.role == PlanRole::Current,
            is_unfinished,
            // A loop with a plan in both formats converts the Markdown to JSON, and works from that.
            plan.syntax != Syntax::Markdown,
            Reverse(tracked.path.len()),
        )
    };
    plans.iter().copied().filter(|tracked| !is_ruled_out(tracked)).max_by_key(rank)
}
