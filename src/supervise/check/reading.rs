//! An iteration's commits, read twice.
//!
//! The strict reading takes each as made in a loop with no gate run, whatever its trailers say. The
//! other takes them as written, as every later reader will, so it must come out right as well.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::commit::{self, Actor, Refusal};
use crate::error::Result;
use crate::gate::{Job, Runner};
use crate::git::{self, Commit, Oid};
use crate::history::{History, Standing};
use crate::revert;
use crate::stamp::{Outcome, Stamp};
use crate::timeline::Bookkeeping;

pub struct Reading<'a> {
    pub strict: History<'a>,
    written: &'a History<'a>,
    actor: &'a Actor,
    pub base: Oid,
    before: Arc<Standing>,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// For each commit, the first forgery up to it. Only a take-back cures one.
    forgeries: FxHashMap<Oid, Refusal>,
    /// The commits up to which something has changed that only the gates can judge.
    ungated: FxHashSet<Oid>,
}

impl<'a> Reading<'a> {
    pub fn new(written: &'a History<'a>, actor: &'a Actor, base: Oid, tip: Oid) -> Result<Self> {
        let repo = written.repo;
        let strict = History::for_committing(repo, written.console)?.distrusting_cache();
        let before = written.standing(Some(base))?;
        written.remember(&before);
        strict.remember(&before);
        let ids = if base == tip { Vec::new() } else { repo.commits_between(base, tip, &[])? };
        let commits = ids.iter().map(|&id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        let (forgeries, ungated) = Default::default();
        let mut reading = Self {
            strict,
            written,
            actor,
            base,
            before,
            commits: commits.clone(),
            forgeries,
            ungated,
        };
        let marks = reading.missing_marks()?;
        for commit in commits.iter().rev() {
            for &parent in commit.parents.iter().filter(|parent| !ids.contains(parent)) {
                let standing = written.standing(Some(parent))?;
                written.remember(&standing);
                reading.strict.remember(&standing);
            }
            reading.read(commit, &marks)?;
        }
        Ok(reading)
    }

    fn read(&mut self, commit: &Commit, marks: &[(String, f64)]) -> Result<()> {
        let (as_written, _) = self.written.read_new(commit)?;
        self.written.remember(&as_written);
        let mut claimed = Stamp::read(&commit.message);
        if claimed.is_stale(commit.tree) {
            claimed = Stamp { stories: claimed.stories, ..Stamp::default() };
        }
        let own = self.forgery(commit, &claimed, &as_written)?;
        let inherited =
            commit.parents.iter().find_map(|parent| self.forgeries.get(parent)).cloned();

        // A claimed number stays, since it can only raise the mark that the tip must keep up with.
        claimed
            .results
            .iter_mut()
            .flat_map(|results| &mut results.0)
            .for_each(|result| result.1 = Outcome::Skip);
        claimed.marks.extend_from_slice(marks);
        let stamp = Stamp {
            iteration: claimed.iteration,
            stories: claimed.stories,
            results: claimed.results,
            metrics: claimed.metrics,
            marks: claimed.marks,
            reverts: if own.is_none() { claimed.reverts } else { Vec::new() },
            tree: Some(commit.tree.to_string()),
            ..self.actor.draft()
        };
        let parents = self.strict.standings(&commit.parents)?;
        let parents: Vec<_> = parents.iter().map(|parent| &**parent).collect();
        let judged = self.strict.judge(&parents, commit, stamp)?;

        let (evidence, earlier) = (&as_written.state.evidence, &self.before.state.evidence);
        let claims_more =
            (&evidence.results, &evidence.metrics) != (&earlier.results, &earlier.metrics);
        if judged.step.needs_gates
            || claims_more
            || commit.parents.iter().any(|parent| self.needs_gates(*parent))
        {
            self.ungated.insert(commit.id);
        }
        self.strict.remember(&Arc::new(judged.into_standing()));
        self.forgeries.extend(inherited.or(own).map(|forgery| (commit.id, forgery)));
        Ok(())
    }

    /// The values before the iteration of the ratchets that have no mark, where its stamps would set one.
    fn missing_marks(&self) -> Result<Vec<(String, f64)>> {
        let (history, state) = (self.written, &self.before.state);
        let claims = |stamp: Stamp| !stamp.metrics.is_empty() || !stamp.marks.is_empty();
        if !self.commits.iter().any(|commit| claims(Stamp::read(&commit.message))) {
            return Ok(Vec::new());
        }
        let config = history.timeline.judge(state)?;
        let bookkeeping = Bookkeeping::new(&config, &[state]);
        let tree = history.repo.tree_of(Some(self.base))?;
        let mut runner =
            Runner::new(history.repo, history.console, tree, &bookkeeping).trusting_receipts(false);
        let unmarked =
            state.awake(&config).filter(|gate| gate.metric.is_some() && state.mark(gate).is_none());
        // Where there is no measure, the hooks had none either.
        Ok(unmarked
            .filter_map(|gate| {
                Some((gate.name.clone(), runner.run(&Job::gate(gate)).ok()?.ok()?.value?))
            })
            .collect())
    }

    fn forgery(
        &self,
        commit: &Commit,
        claimed: &Stamp,
        as_written: &Standing,
    ) -> Result<Option<Refusal>> {
        let baseline =
            |standing: &Standing| standing.state.baseline().map(|baseline| baseline.commit);
        let parents = self.written.standings(&commit.parents)?;
        // A root has no parent to differ from, and one that brings a configuration founds a baseline.
        let usurps = match parents.is_empty() {
            true => baseline(as_written).is_some(),
            false => parents.iter().all(|parent| baseline(parent) != baseline(as_written)),
        };
        let offence = if usurps {
            "changes what counts as accepted, which only a person may do"
        } else if !self.reverts_truly(commit, &claimed.reverts)? {
            "says that it takes back work, and does not"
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

    /// Naming a commit lifts the marks, gates and checks that it set, so its code must really go.
    fn reverts_truly(&self, commit: &Commit, named: &[Oid]) -> Result<bool> {
        let (repo, state) = (self.written.repo, &self.before.state);
        let is_own = |id: &Oid| self.commits.iter().any(|own| own.id == *id);
        if named.is_empty() {
            return Ok(true);
        }
        let bookkeeping = Bookkeeping::new(&*self.written.timeline.judge(state)?, &[state]);
        let is_code = |change: &git::Change| !bookkeeping.contains(&change.path);
        let parent = repo.tree_before(commit)?;
        let mut tree = parent;
        for &id in named {
            let Ok(named) = repo.commit(id) else { return Ok(false) };
            let Ok(without) = revert::take_back(repo, tree, &named, is_code)? else {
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

    pub fn needs_gates(&self, commit: Oid) -> bool {
        self.ungated.contains(&commit)
    }

    /// Why `commit` cannot be the tip, whatever the gates say.
    pub fn objection(&self, commit: Oid) -> Result<Option<Refusal>> {
        if let Some(forgery) = self.forgeries.get(&commit) {
            return Ok(Some(forgery.clone()));
        }
        for history in [&self.strict, self.written] {
            let standing = history.standing(Some(commit))?;
            let is_new =
                |error: &&_| !self.before.holding().any(|earlier| earlier.is_same_as(error));
            let errors =
                commit::refusing(&standing.holding().filter(is_new).cloned().collect::<Vec<_>>());
            if !errors.is_empty() {
                return Ok(Some(Refusal::for_rules(self.actor, &errors)));
            }
        }
        Ok(None)
    }
}
