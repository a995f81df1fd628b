//! The gates and checks that a replay uses: those of the base, and any that were added since.
//!
//! Unlike the effective configuration, this ignores overrides, since anyone can write one.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::history::state::{Bookkeeping, State, Step, StoryKey, StoryRecord, Timeline, WhenFiles};
use crate::parse::config::{Config, Gate, Kind, Level};
use crate::util::error::Result;

#[derive(Clone)]
pub struct TrustedConfig {
    pub config: Arc<Config>,
    /// The depth of the trusted commit that it comes from. At a merge the deepest wins.
    pub depth: u64,
    is_configured: bool,
    /// How many of the gates come from there. The rest were added since.
    trusted_gates: usize,
    /// As the trusted commit has it.
    bookkeeping: Bookkeeping,
    when_files: WhenFiles,
    checks: Arc<BTreeMap<StoryKey, Check>>,
    /// The ratchets' best values that an override reset.
    reset_values: BTreeMap<String, f64>,
}

#[derive(Clone)]
struct Check {
    run: String,
    /// Planning or a revert may change a check that was added since, and not one of the base's.
    is_trusted: bool,
}

impl TrustedConfig {
    /// The configuration at a commit that is trusted.
    pub fn at(timeline: &Timeline, state: &State) -> Result<Self> {
        let config = timeline.effective_config(state)?;
        let checks = state.gated_stories().filter_map(|(story, record)| {
            Some((record.key, Check { run: story.check.clone()?, is_trusted: true }))
        });
        Ok(Self {
            depth: state.depth,
            is_configured: state.baseline().is_some(),
            trusted_gates: config.gates.len(),
            bookkeeping: Bookkeeping::new(&config, &[state]),
            when_files: state.when_files.clone(),
            checks: Arc::new(checks.collect()),
            reset_values: BTreeMap::new(),
            config,
        })
    }

    /// Carries this configuration on to `step`, given those of the commit's parents.
    pub fn follow(mut self, parents: &[&Self], step: &Step) -> Result<Self> {
        if !self.is_configured {
            return Ok(Self { depth: self.depth, ..Self::at(step.timeline, &step.after)? });
        }
        // Reverting a commit also removes any gate that it added.
        if !step.stamp.reverts.is_empty() {
            Arc::make_mut(&mut self.config).gates.truncate(self.trusted_gates);
        }
        if step.config.gates != self.config.gates {
            Arc::make_mut(&mut self.config).adopt_new_gates(&step.config);
        }
        self.when_files = WhenFiles::default();
        parents.iter().for_each(|parent| self.when_files.join(&parent.when_files));
        self.when_files.observe(step.repo, step.commit.tree, &self.config)?;
        for gate in &self.config.gates {
            let reset = step.before.best_value(gate).filter(|_| step.is_baseline);
            let reset_values =
                parents.iter().filter_map(|parent| parent.reset_values.get(&gate.name).copied());
            self.reset_values.extend(
                gate.best(reset_values.chain(reset))
                    .map(|best_value| (gate.name.clone(), best_value)),
            );
        }
        self.follow_checks(parents, step);
        Ok(self)
    }

    fn follow_checks(&mut self, parents: &[&Self], step: &Step) {
        let level = self.config.rules.get(&Kind::GoalpostMoved).and_then(|rule| rule.level);
        let may_move = level.is_some_and(|level| level < Level::Error);
        let reworks = step.is_planning() || !step.stamp.reverts.is_empty();
        for (story, record) in step.after.gated_stories() {
            let known = self.checks.get(&record.key);
            let earlier =
                known.or_else(|| parents.iter().find_map(|side| side.checks.get(&record.key)));
            let stays = |check: &&Check| !may_move && (check.is_trusted || !reworks);
            let run = earlier.filter(stays).map(|check| &check.run).or(story.check.as_ref());
            if run != known.map(|check| &check.run) {
                let check = run.map(|run| Check { run: run.clone(), is_trusted: false });
                match check {
                    Some(check) => Arc::make_mut(&mut self.checks).insert(record.key, check),
                    None => Arc::make_mut(&mut self.checks).remove(&record.key),
                };
            }
        }
    }

    pub fn active_gates(&self) -> impl Iterator<Item = &Gate> {
        self.when_files.active_gates(&self.config)
    }

    /// The active gates with `on = "done"`, except those that opt out of a replay.
    pub fn done_gates(&self) -> impl Iterator<Item = &Gate> {
        self.when_files.done_gates(&self.config).filter(|gate| gate.replay)
    }

    pub fn check(&self, record: &StoryRecord) -> Option<&String> {
        self.checks.get(&record.key).map(|check| &check.run)
    }

    /// The value that a ratchet must keep up with at `state`.
    pub fn best_value(&self, gate: &Gate, state: &State) -> Option<f64> {
        gate.best(
            state.best_value(gate).into_iter().chain(self.reset_values.get(&gate.name).copied()),
        )
    }

    /// Whether the commit's own configuration counts the same files as bookkeeping.
    pub fn shares_bookkeeping(&self, step: &Step) -> bool {
        let (ours, theirs) = (&self.config, &step.config);
        (&ours.plan, &ours.progress, &ours.bookkeeping)
            == (&theirs.plan, &theirs.progress, &theirs.bookkeeping)
    }

    pub fn bookkeeping(&self, step: &Step) -> Bookkeeping {
        match self.shares_bookkeeping(step) {
            true => Bookkeeping::new(&self.config, &[&step.after]),
            false => self.bookkeeping.clone(),
        }
    }
}
