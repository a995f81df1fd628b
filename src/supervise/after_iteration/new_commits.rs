//! An iteration's commits, read twice.
//!
//! The strict reading treats each commit as made in a loop with no gate run, whatever its trailers
//! say. The other believes the trailers, as every later reader will. Both must find no error.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::git::{self, Commit, Oid};
use crate::history::state::Bookkeeping;
use crate::history::walk::{CommitSummary, History};
use crate::ops::commit::review;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::revert;
use crate::parse::stamp::{Outcome, Stamp};
use crate::util::error::Result;
use crate::verify::gate::Runner;

pub struct NewCommits<'a> {
    pub strict: History<'a>,
    written: &'a History<'a>,
    actor: &'a Actor,
    pub base: Oid,
    before: Arc<CommitSummary>,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// For each commit, the first forgery up to it. Only a revert resolves one.
    forgeries: FxHashMap<Oid, Refusal>,
    /// The commits up to which something has changed that needs the gates.
    ungated: FxHashSet<Oid>,
}

impl<'a> NewCommits<'a> {
    pub fn new(written: &'a History<'a>, actor: &'a Actor, base: Oid, tip: Oid) -> Result<Self> {
        let repo = written.repo;
        let strict = History::for_committing(repo, written.console)?.without_cache();
        let before = written.summary(Some(base))?;
        written.remember(&before);
        strict.remember(&before);
        let ids = if base == tip { Vec::new() } else { repo.commits_between(base, tip, &[])? };
        let commits = ids.iter().map(|&id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        let (forgeries, ungated) = Default::default();
        let mut new_commits = Self {
            strict,
            written,
            actor,
            base,
            before,
            commits: commits.clone(),
            forgeries,
            ungated,
        };
        let best_values = new_commits.missing_best_values()?;
        for commit in commits.iter().rev() {
            for &parent in commit.parents.iter().filter(|parent| !ids.contains(parent)) {
                let summary = written.summary(Some(parent))?;
                written.remember(&summary);
                new_commits.strict.remember(&summary);
            }
            new_commits.read(commit, &best_values)?;
        }
        Ok(new_commits)
    }

    fn read(&mut self, commit: &Commit, best_values: &[(String, f64)]) -> Result<()> {
        let (as_written, _) = self.written.read_new(commit)?;
        self.written.remember(&as_written);
        let mut claimed = Stamp::read(&commit.message);
        if claimed.is_stale(commit.tree) {
            claimed = Stamp { stories: claimed.stories, ..Stamp::default() };
        }
        let own = self.forgery(commit, &claimed, &as_written)?;
        let inherited =
            commit.parents.iter().find_map(|parent| self.forgeries.get(parent)).cloned();

        // A claimed number stays, since it can only raise the value that the tip must keep up with.
        claimed
            .results
            .iter_mut()
            .flat_map(|results| &mut results.0)
            .for_each(|result| result.1 = Outcome::Skip);
        claimed.best_values.extend_from_slice(best_values);
        let stamp = Stamp {
            iteration: claimed.iteration,
            stories: claimed.stories,
            results: claimed.results,
            metrics: claimed.metrics,
            best_values: claimed.best_values,
            reverts: if own.is_none() { claimed.reverts } else { Vec::new() },
            tree: Some(commit.tree.to_string()),
            ..self.actor.draft()
        };
        let parents = self.strict.summaries(&commit.parents)?;
        let parents: Vec<_> = parents.iter().map(|parent| &**parent).collect();
        let evaluated = self.strict.evaluate(&parents, commit, stamp)?;

        let (gate_status, earlier) =
            (&as_written.state.gate_status, &self.before.state.gate_status);
        let claims_more =
            (&gate_status.results, &gate_status.metrics) != (&earlier.results, &earlier.metrics);
        if evaluated.step.needs_gates
            || claims_more
            || commit.parents.iter().any(|parent| self.needs_gates(*parent))
        {
            self.ungated.insert(commit.id);
        }
        self.strict.remember(&Arc::new(evaluated.into_summary()));
        self.forgeries.extend(inherited.or(own).map(|forgery| (commit.id, forgery)));
        Ok(())
    }

    /// Measures the ratchets that had no best value before the iteration, if its stamps would set one.
    fn missing_best_values(&self) -> Result<Vec<(String, f64)>> {
        let (history, state) = (self.written, &self.before.state);
        let claims = |stamp: Stamp| !stamp.metrics.is_empty() || !stamp.best_values.is_empty();
        if !self.commits.iter().any(|commit| claims(Stamp::read(&commit.message))) {
            return Ok(Vec::new());
        }
        let config = history.timeline.effective_config(state)?;
        let bookkeeping = Bookkeeping::new(&config, &[state]);
        let tree = history.repo.tree_of(Some(self.base))?;
        let mut runner =
            Runner::new(history.repo, history.console, tree, &bookkeeping).trusting_cache(false);
        let unmeasured = state
            .active_gates(&config)
            .filter(|gate| gate.metric.is_some() && state.best_value(gate).is_none());
        // What cannot be measured here could not be measured by the hooks either.
        Ok(unmeasured
            .filter_map(|gate| Some((gate.name.clone(), runner.measure(gate).ok()??)))
            .collect())
    }

    fn forgery(
        &self,
        commit: &Commit,
        claimed: &Stamp,
        as_written: &CommitSummary,
    ) -> Result<Option<Refusal>> {
        let baseline =
            |summary: &CommitSummary| summary.state.baseline().map(|baseline| baseline.commit);
        let parents = self.written.summaries(&commit.parents)?;
        // A root has no parent to differ from, and sets a baseline if it brings a configuration.
        let moves_baseline = match parents.is_empty() {
            true => baseline(as_written).is_some(),
            false => parents.iter().all(|parent| baseline(parent) != baseline(as_written)),
        };
        let offence = if moves_baseline {
            "changes what counts as accepted, which only a person may do"
        } else if self.cancels_a_decision(&claimed.reverts)? {
            "reverts a gate or a check that a person set"
        } else if !self.reverts_truly(commit, &claimed.reverts)? {
            "says that it reverts work, but does not"
        } else {
            return Ok(None);
        };
        let hints =
            vec!["commit with a plain `git commit`, and write no Ralph-* trailer yourself".into()];
        Ok(Some(Refusal {
            hints,
            ..Refusal::new(format!("commit {} {offence}", git::short(commit.id)))
        }))
    }

    fn cancels_a_decision(&self, named: &[Oid]) -> Result<bool> {
        let (repo, state) = (self.written.repo, &self.before.state);
        named
            .iter()
            .try_fold(false, |is, &id| Ok(is || revert::is_persons_decision(repo, state, id)?))
    }

    /// `Ralph-Reverts` drops the values, gates and checks that a commit set, so its code must go too.
    fn reverts_truly(&self, commit: &Commit, named: &[Oid]) -> Result<bool> {
        let (repo, state) = (self.written.repo, &self.before.state);
        let is_own = |id: &Oid| self.commits.iter().any(|own| own.id == *id);
        if named.is_empty() {
            return Ok(true);
        }
        let bookkeeping =
            Bookkeeping::new(&*self.written.timeline.effective_config(state)?, &[state]);
        let is_code = |change: &git::Change| !bookkeeping.contains(&change.path);
        let parent = repo.tree_before(commit)?;
        let mut tree = parent;
        for &id in named {
            let Ok(named) = repo.commit(id) else { return Ok(false) };
            let Ok(without) = repo.revert_in_tree(tree, &named, is_code)? else {
                return Ok(false);
            };
            tree = without;
        }
        let has_reason = tree != parent || named.iter().all(is_own);
        Ok(has_reason && !repo.diff(tree, commit.tree)?.iter().any(is_code))
    }

    pub fn is_forged(&self, commit: Oid) -> bool {
        self.forgeries.contains_key(&commit)
    }

    /// For a branch that was rewritten. Its new base may never have been a tip that `run` checked.
    pub fn doubt_base(&mut self) {
        self.ungated.extend(self.commits.iter().map(|commit| commit.id).chain([self.base]));
    }

    pub fn needs_gates(&self, commit: Oid) -> bool {
        self.ungated.contains(&commit)
    }

    /// Why `commit` cannot be the tip, whatever the gates say.
    pub fn objection(&self, commit: Oid) -> Result<Option<Refusal>> {
        if let Some(forgery) = self.forgeries.get(&commit) {
            return Ok(Some(forgery.clone()));
        }
        for history in [&self.strict, self.written] {
            let summary = history.summary(Some(commit))?;
            let is_new =
                |error: &&_| !self.before.unresolved().any(|earlier| earlier.is_same_as(error));
            let errors =
                review::refusing(&summary.unresolved().filter(is_new).cloned().collect::<Vec<_>>());
            if !errors.is_empty() {
                return Ok(Some(Refusal::for_rules(self.actor, &errors)));
            }
        }
        Ok(None)
    }
}
