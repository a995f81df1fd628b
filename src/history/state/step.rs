//! One commit's step from its parents' states to its own.

use std::sync::{Arc, LazyLock};

use super::plans::PlanTracker;
use super::{Bookkeeping, PlanChange, State, StoryKey, Timeline, TrackedPlan};
use crate::git::{Change, Commit, Oid, Repo};
use crate::parse::config::Config;
use crate::parse::stamp::{Mode, Stamp};
use crate::parse::{config, progress};
use crate::util::error::Result;

static BEFORE_HISTORY: LazyLock<State> = LazyLock::new(State::default);

/// What one commit changed, with the states before and after it. This is what the rules read.
pub struct Step<'a> {
    pub repo: &'a Repo,
    pub timeline: &'a Timeline<'a>,
    pub commit: &'a Commit,
    /// The commit's stamp. If it was made for another tree, only labels such as the story and the
    /// agent are kept.
    pub stamp: Stamp,
    pub has_valid_stamp: bool,
    /// The first parent's state.
    pub before: &'a State,
    /// The states of a merge's other parents.
    pub sides: Vec<&'a State>,
    pub after: State,
    /// The trusted configuration for this commit.
    pub config: Arc<Config>,
    pub bookkeeping: Bookkeeping,
    /// The commit's own changes. For a merge, these are the files that differ from every parent.
    pub changes: Vec<Change>,
    /// What a merge takes from its other parents.
    pub incoming: Vec<Change>,
    pub plans: Vec<PlanChange>,
    /// The ids of the stories that the commit worked on.
    pub stories: Vec<String>,
    /// The keys of those stories.
    pub worked_on: Vec<StoryKey>,
    /// The commits that this commit reverts, by `Ralph-Reverts` or by the line that `git revert`
    /// writes.
    pub reverts: Vec<Oid>,
    /// Whether the commit added the configuration, or is a person's override.
    pub is_baseline: bool,
    /// False for a bookkeeping commit that marks no story done. It keeps its parent's results.
    pub needs_gates: bool,
}

impl Timeline<'_> {
    /// Works out the step to `commit`. `parents` are the states of its parents, in order.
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
        let plans =
            PlanTracker { timeline: self, parents, commit, changes: &changes, stamp: &stamp }
                .follow(&mut after)?;
        let bookkeeping = Bookkeeping::new(&config, &[before, &after]);

        let has_code = changes.iter().any(|change| !bookkeeping.contains(&change.path));
        let has_begun = !after.plans.is_empty() || after.baseline().is_some();
        after.iteration.advance(commit.id, &stamp, has_code, has_begun);
        let accepted_config = |state: &State| state.baseline().map(|baseline| baseline.config);
        let needs_gates = has_code
            || accepted_config(before) != accepted_config(&after)
            || has_new_claims(before, &after);

        let (changes, incoming) = self.split_own(changes, parents)?;
        let mut step = Step {
            repo: self.repo,
            timeline: self,
            commit,
            stamp,
            has_valid_stamp: false,
            before,
            sides: parents.iter().skip(1).copied().collect(),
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
        step.follow_proofs();
        step.follow_done_gates();
        step.follow_log()?;
        step.update_gate_status(parents);
        Ok(step)
    }

    /// Records which `when` files exist, which plan and log are named, and which files could be
    /// logs.
    fn follow_files(
        &self,
        state: &mut State,
        config: &Config,
        tree: Oid,
        changes: &[Change],
    ) -> Result<()> {
        state.when_files.observe(self.repo, tree, config)?;
        state.named_plan = self.named_files.plan.clone().or_else(|| config.plan.clone());
        let is_configured_plan = config.plan.is_none() || config.plan == state.named_plan;
        state.dialect = config.dialect.filter(|_| is_configured_plan);
        let named_log = self.named_files.progress.clone().or_else(|| config.progress.clone());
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

    /// Splits the changes against the first parent into a merge's own and those that it brings in.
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
    pub fn parents(&self) -> impl Iterator<Item = &State> {
        [self.before].into_iter().chain(self.sides.iter().copied())
    }

    /// The commit's own changes to code.
    pub fn code(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !self.bookkeeping.contains(&change.path))
    }

    /// Whether the commit changes code itself, or merges some in.
    pub fn has_code(&self) -> bool {
        self.changes
            .iter()
            .chain(&self.incoming)
            .any(|change| !self.bookkeeping.contains(&change.path))
    }

    /// The commit's changes to the named plan, or to any plan if none is named.
    pub fn gated_plan_changes(&self) -> impl Iterator<Item = &PlanChange> {
        self.plans.iter().filter(|change| {
            self.after.named_plan.is_none() || self.bookkeeping.is_plan_or_log(&change.path)
        })
    }

    /// The plan in which the commit marks stories done. If there are several, the loop's plan wins.
    pub fn flipping_plan(&self) -> Option<&PlanChange> {
        let main = self.after.plan(None).map(|tracked| &tracked.path);
        let flipping = self.plans.iter().filter(|change| change.flips().next().is_some());
        flipping.max_by_key(|change| Some(&change.path) == main)
    }

    /// The plan that this commit is about: the named plan, or else a plan in which it marks stories
    /// done, or else the best fit for `branch`.
    pub fn plan(&self, branch: Option<&str>) -> Option<&Arc<TrackedPlan>> {
        let flipping = self.flipping_plan().filter(|_| self.after.named_plan.is_none());
        flipping
            .and_then(|change| self.after.plans.get(&change.path))
            .or_else(|| self.after.plan(branch))
    }

    /// The ids of the stories that the commit marks done in [`Step::plan`].
    pub fn done(&self) -> Vec<String> {
        let change = self
            .flipping_plan()
            .filter(|change| self.plan(None).is_some_and(|tracked| tracked.path == change.path));
        change
            .iter()
            .flat_map(|change| change.flips().map(|index| change.stories()[index].id.clone()))
            .collect()
    }

    /// Whether the commit is only proposed, and has no id yet.
    pub fn is_staged(&self) -> bool {
        self.commit.id.is_null()
    }

    pub fn is_merge(&self) -> bool {
        self.commit.parents.len() > 1
    }

    /// The blob at `path` in each parent after the first. A change that came from one of those
    /// parents is not the merge's own.
    pub fn side_blobs(&self, path: &str) -> Result<Vec<Option<Oid>>> {
        self.sides.iter().filter_map(|it| it.tree).map(|it| self.repo.file_id(it, path)).collect()
    }

    pub fn in_loop(&self) -> bool {
        self.stamp.in_loop()
    }

    pub fn is_planning(&self) -> bool {
        self.stamp.mode == Some(Mode::Plan)
    }

    /// Whether a person set the rules aside for this commit.
    pub fn is_override(&self) -> bool {
        self.stamp.overridden.is_some() && !self.in_loop()
    }
}

/// Whether a story was marked done, or a done story's check changed, so that the first parent's
/// results no longer cover the plan.
fn has_new_claims(before: &State, after: &State) -> bool {
    after.gated_plans().into_iter().any(|tracked| {
        let earlier = before.plans.get(&tracked.path);
        if earlier.is_some_and(|earlier| earlier.version == tracked.version) {
            return false;
        }
        tracked.stories().filter(|(_, record)| record.awaits_stamp).any(|(story, record)| {
            let was = before.plans.values().find_map(|earlier| earlier.find(record.key));
            was.is_none_or(|was| was.1.flip != record.flip || was.0.check != story.check)
        })
    })
}

/// The commits named in the lines that `git revert` writes.
fn reverted_by_git(message: &str) -> Vec<Oid> {
    let named = message.lines().filter_map(|line| line.strip_prefix("This reverts commit "));
    let ids = named.filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
    ids.filter_map(|id| Oid::from_hex(id.as_bytes()).ok()).collect()
}
