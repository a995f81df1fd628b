//! One commit, understood.

use std::sync::{Arc, LazyLock};

use super::plans::PlanTracker;
use super::{Bookkeeping, PlanChange, State, StoryKey, Timeline, TrackedPlan};
use crate::git::{Change, Commit, Oid, Repo};
use crate::parse::config::Config;
use crate::parse::stamp::{Mode, Stamp};
use crate::parse::{config, progress};
use crate::util::error::Result;

static BEFORE_HISTORY: LazyLock<State> = LazyLock::new(State::default);

pub struct Step<'a> {
    pub repo: &'a Repo,
    pub timeline: &'a Timeline<'a>,
    pub commit: &'a Commit,
    /// Of a stamp for another tree, only the story and the signs of a loop remain.
    pub stamp: Stamp,
    pub has_valid_stamp: bool,
    /// The first parent's state.
    pub before: &'a State,
    pub after: State,
    /// The configuration that judges this commit.
    pub config: Arc<Config>,
    pub bookkeeping: Bookkeeping,
    /// The commit's own change. A merge's is what differs from every parent.
    pub changes: Vec<Change>,
    /// What a merge takes from its other parents.
    pub incoming: Vec<Change>,
    pub plans: Vec<PlanChange>,
    /// The ids of the stories that it worked on.
    pub stories: Vec<String>,
    pub worked_on: Vec<StoryKey>,
    /// The commits that it takes back, by `Ralph-Reverts` or by `git revert`'s own sentence.
    pub reverts: Vec<Oid>,
    /// Whether it added the configuration, or is a person's override.
    pub is_baseline: bool,
    /// False for bookkeeping that flips nothing, which keeps its parent's results.
    pub needs_gates: bool,
}

impl Timeline<'_> {
    /// `parents` are the states of the commit's parents, in order.
    pub fn step<'a>(
        &'a self,
        parents: &[&'a State],
        commit: &'a Commit,
        stamp: Stamp,
    ) -> Result<Step<'a>> {
        let before = parents.first().copied().unwrap_or(&BEFORE_HISTORY);
        let read_ahead = self.prefetched.borrow_mut().diffs.remove(&commit.id);
        let diff = || self.repo.diff(before.tree.unwrap_or(self.repo.empty_tree()), commit.tree);
        let changes = read_ahead.map_or_else(diff, Ok)?;
        let stamp = match stamp.is_stale(commit.tree) {
            true => Stamp {
                iteration: None,
                overridden: None,
                reverts: Vec::new(),
                ..stamp.without_claims()
            },
            false => stamp,
        };

        let mut after = State::joined(parents);
        (after.commit, after.tree, after.depth) =
            (Some(commit.id), Some(commit.tree), after.depth + 1);
        let mut reverts = reverted_by_git(&commit.message);
        after.record_reverts(&reverts, commit.id, false);
        after.record_reverts(&stamp.reverts, commit.id, true);
        reverts.extend(&stamp.reverts);

        if let Some(change) = changes.iter().find(|change| change.path == config::FILE) {
            after.config_file = change.new_blob();
        }
        let is_baseline = self.follow_baseline(&mut after, commit, &stamp)?;
        let config = self.effective_config(&after)?;
        self.follow_files(&mut after, &config, commit.tree, &changes)?;
        let plans = PlanTracker {
            timeline: self,
            parents,
            commit,
            changes: &changes,
            is_planning: stamp.mode == Some(Mode::Plan),
        }
        .follow(&mut after)?;
        let bookkeeping = Bookkeeping::new(&config, &[before, &after]);

        let has_code = changes.iter().any(|change| !bookkeeping.contains(&change.path));
        let begun = !after.plans.is_empty() || after.baseline().is_some();
        after.iteration.advance(commit.id, &stamp, has_code, begun);
        let judge_of = |state: &State| state.baseline().map(|baseline| baseline.config);
        let needs_gates =
            has_code || judge_of(before) != judge_of(&after) || has_new_claims(before, &after);

        let (changes, incoming) = self.split_own(changes, parents)?;
        let mut step = Step {
            repo: self.repo,
            timeline: self,
            commit,
            stamp,
            has_valid_stamp: false,
            before,
            after,
            config,
            bookkeeping,
            changes,
            incoming,
            plans,
            stories: Vec::new(),
            worked_on: Vec::new(),
            reverts,
            is_baseline,
            needs_gates,
        };
        if is_baseline {
            step.accept_stories();
        }
        step.assign_work();
        step.follow_log()?;
        step.update_gate_status(parents);
        Ok(step)
    }

    /// Notes which gates have woken, which files are named, and which could be logs.
    fn follow_files(
        &self,
        state: &mut State,
        config: &Config,
        tree: Oid,
        changes: &[Change],
    ) -> Result<()> {
        for file in config.gates.iter().filter_map(|gate| gate.when.as_ref()) {
            if !state.woken.contains(file) && self.repo.entry(tree, file)?.is_some() {
                state.woken.insert(file.clone());
            }
        }
        state.named_plan = self.choice.plan.clone().or_else(|| config.plan.clone());
        let named_log = self.choice.progress.clone().or_else(|| config.progress.clone());
        let mut logs = Vec::new();
        if let Some(path) = named_log.as_ref().filter(|_| named_log != state.named_log) {
            logs.push((path, self.repo.file_id(tree, path)?));
        }
        for change @ Change { path, .. } in changes {
            if named_log.as_ref() == Some(path)
                || state.logs.contains_key(path)
                || progress::is_candidate(path)
            {
                logs.push((path, change.new_blob()));
            }
        }
        for (path, blob) in logs {
            match blob {
                Some(blob) => Arc::make_mut(&mut state.logs).insert(path.clone(), blob),
                None => Arc::make_mut(&mut state.logs).remove(path),
            };
        }
        state.named_log = named_log;
        Ok(())
    }

    /// Parts the changes against the first parent into a merge's own and those that it brings in.
    fn split_own(
        &self,
        changes: Vec<Change>,
        parents: &[&State],
    ) -> Result<(Vec<Change>, Vec<Change>)> {
        let (Some(first), Some(sides @ [_, ..])) =
            (parents.first().and_then(|first| first.tree), parents.get(1..))
        else {
            return Ok((changes, Vec::new()));
        };
        let mut brought = Vec::new();
        for tree in sides.iter().filter_map(|side| side.tree) {
            brought.push(self.repo.diff(first, tree)?);
        }
        let brings = |side: &Vec<Change>, change: &Change| {
            side.binary_search_by(|theirs| theirs.path.cmp(&change.path))
                .is_ok_and(|found| side[found].new == change.new)
        };
        Ok(changes.into_iter().partition(|change| !brought.iter().any(|side| brings(side, change))))
    }
}

impl Step<'_> {
    /// The commit's own changes to code.
    pub fn code(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !self.bookkeeping.contains(&change.path))
    }

    /// Whether it changes code itself, or merges some in.
    pub fn has_code(&self) -> bool {
        self.changes
            .iter()
            .chain(&self.incoming)
            .any(|change| !self.bookkeeping.contains(&change.path))
    }

    /// Its changes to the named plan, or to any plan where none is named.
    pub fn gated_plan_changes(&self) -> impl Iterator<Item = &PlanChange> {
        self.plans.iter().filter(|change| {
            self.after.named_plan.is_none() || self.bookkeeping.is_plan_or_log(&change.path)
        })
    }

    /// The plan in which it flips stories. Of several, the one that the loop works on.
    pub fn flipping_plan(&self) -> Option<&PlanChange> {
        let main = self.after.plan(None).map(|tracked| &tracked.path);
        let flipping = self.plans.iter().filter(|change| change.flips().next().is_some());
        flipping.max_by_key(|change| Some(&change.path) == main)
    }

    /// The plan that this commit is about: the named one, else one that it flips in, else the best.
    pub fn plan(&self, branch: Option<&str>) -> Option<&Arc<TrackedPlan>> {
        let flipping = self.flipping_plan().filter(|_| self.after.named_plan.is_none());
        flipping
            .and_then(|change| self.after.plans.get(&change.path))
            .or_else(|| self.after.plan(branch))
    }

    /// The ids of the stories that it flips in that plan.
    pub fn done(&self) -> Vec<String> {
        let change = self
            .flipping_plan()
            .filter(|change| self.plan(None).is_some_and(|tracked| tracked.path == change.path));
        change
            .iter()
            .flat_map(|change| change.flips().map(|index| change.stories()[index].id.clone()))
            .collect()
    }

    pub fn is_staged(&self) -> bool {
        self.commit.id.is_null()
    }

    pub fn is_merge(&self) -> bool {
        self.commit.parents.len() > 1
    }

    /// What a merge's other parents have at `path`. What one of them did is not the merge's doing.
    pub fn side_blobs(&self, path: &str) -> Result<Vec<Option<Oid>>> {
        let blob = |&side| self.repo.file_id(self.repo.tree_of(Some(side))?, path);
        self.commit.parents.iter().skip(1).map(blob).collect()
    }

    pub fn in_loop(&self) -> bool {
        self.stamp.in_loop()
    }

    pub fn is_planning(&self) -> bool {
        self.stamp.mode == Some(Mode::Plan)
    }

    /// Whether a person waived the rules for it.
    pub fn is_override(&self) -> bool {
        self.stamp.overridden.is_some() && !self.in_loop()
    }
}

/// Whether a story is done, or has a check, in a way that the first parent's results cannot cover.
fn has_new_claims(before: &State, after: &State) -> bool {
    after.gated_plans().into_iter().any(|tracked| {
        let earlier = before.plans.get(&tracked.path);
        if earlier.is_some_and(|earlier| earlier.blob == tracked.blob) {
            return false;
        }
        tracked.stories().filter(|(_, record)| record.awaits_stamp).any(|(story, record)| {
            let was = before.plans.values().find_map(|earlier| earlier.find(record.key));
            was.is_none_or(|was| was.1.flip != record.flip || was.0.check != story.check)
        })
    })
}

fn reverted_by_git(message: &str) -> Vec<Oid> {
    let named = message.lines().filter_map(|line| line.strip_prefix("This reverts commit "));
    let ids = named.filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
    ids.filter_map(|id| Oid::from_hex(id.as_bytes()).ok()).collect()
}
