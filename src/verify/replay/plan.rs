//! What a replay has to run: each job once for each version of the code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Replay;
use super::claim::{Claim, ClaimedResult, PlannedRun, Redefinition};
use super::proofs::ProofClaims;
use super::trusted_config::TrustedConfig;
use crate::git::Oid;
use crate::history::state::{State, Step};
use crate::history::walk::History;
use crate::parse::config::{Gate, Setup};
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::{check_name, done_gate_name, value_in};
use crate::util::error::Result;
use crate::verify::job::{self, Job};
use crate::verify::stamps::range::CommitRange;

pub struct ReplayPlan {
    /// Parents first, so the tip is last.
    pub commits: Vec<ReplayCommit>,
    /// Whether the tip's `setup` differs from the one that is used.
    pub ignores_a_setup: bool,
}

/// One commit to check out, and what to run there, in order.
pub struct ReplayCommit {
    pub commit: Oid,
    pub setup: Option<Setup>,
    pub runs: Vec<PlannedRun>,
    pub proofs: ProofClaims,
}

#[derive(Default)]
struct Planner {
    commits: Vec<ReplayCommit>,
    /// Where each job's run is, by the job's name and the code that it runs on.
    places: FxHashMap<(String, String), usize>,
    /// Why each gate or check first differed from the trusted one.
    redefinitions: FxHashMap<String, Redefinition>,
}

impl ReplayPlan {
    pub fn new(history: &History, range: &CommitRange, replay: &Replay) -> Result<Self> {
        let timeline = &history.timeline;
        let forks: FxHashSet<Oid> =
            range.commits().flat_map(|commit| &commit.parents).copied().collect();
        let has_moved_on = range.contains(range.tip) && !forks.contains(&range.base);
        let at_base = has_moved_on.then(|| history.summary(Some(range.base))).transpose()?;
        let (mut trusted_at, mut planner) =
            (FxHashMap::<Oid, TrustedConfig>::default(), Planner::default());
        let mut setups = (None, None);
        history.visit_commits(range.tip, |step, _| {
            let (commit, is_tip) = (step.commit.id, step.commit.id == range.tip);
            let is_inside = range.contains(commit);
            if !(is_inside || is_tip || forks.contains(&commit)) {
                return Ok(());
            }
            let parents: Vec<_> =
                step.commit.parents.iter().filter_map(|id| trusted_at.get(id)).collect();
            // The tip is what would be merged, so it gets the base's configuration as it is now.
            let inherited = match at_base.as_ref().filter(|_| is_tip) {
                Some(base) => Some(TrustedConfig::at(timeline, &base.state)?),
                None => parents.iter().copied().rev().max_by_key(|trusted| trusted.depth).cloned(),
            };
            let trusted = match inherited {
                _ if !is_inside || replay.trusts_overrides => {
                    TrustedConfig::at(timeline, &step.after)?
                }
                Some(inherited) => inherited.follow(&parents, step)?,
                None => TrustedConfig::at(timeline, &State::default())?.follow(&[], step)?,
            };
            if is_inside {
                let redefinition = match step.is_baseline {
                    true => Redefinition::Override(commit),
                    false if is_tip && has_moved_on => Redefinition::BaseMovedOn,
                    false => Redefinition::Edit(commit),
                };
                planner.note_redefinitions(step, &trusted, redefinition);
            }
            if is_tip || (is_inside && !replay.is_tip_only) {
                planner.add(step, &trusted, range, &replay.test_gates)?;
            }
            if is_tip {
                setups = (trusted.config.setup.clone(), step.config.setup.clone());
            }
            trusted_at.insert(commit, trusted);
            Ok(())
        })?;
        let (setup, tips_own) = setups;
        let mut commits = planner.commits;
        commits.retain(|planned| !(planned.runs.is_empty() && planned.proofs.is_empty()));
        // A commit from before there was a setup needs its dependencies as much as the tip does.
        for planned in &mut commits {
            planned.setup = planned.setup.take().or_else(|| setup.clone());
            planned.proofs.settings.setup.clone_from(&planned.setup);
        }
        Ok(Self { commits, ignores_a_setup: setup != tips_own })
    }
}

impl Planner {
    fn note_redefinitions(
        &mut self,
        step: &Step,
        trusted: &TrustedConfig,
        redefinition: Redefinition,
    ) {
        let gates = trusted.config.gates.iter().filter(|gate| is_changed(step, trusted, gate));
        let checks = step
            .after
            .gated_stories()
            .filter(|(story, record)| story.check.as_ref() != trusted.check(record));
        let names = gates.map(|gate| gate.name.clone());
        for name in names.chain(checks.map(|(story, _)| check_name(&story.id))) {
            self.redefinitions.entry(name).or_insert(redefinition);
        }
    }

    fn add(
        &mut self,
        step: &Step,
        trusted: &TrustedConfig,
        range: &CommitRange,
        test_gates: &[Gate],
    ) -> Result<()> {
        let is_tip = step.commit.id == range.tip;
        let gates =
            trusted.active_gates().map(|gate| (Job::gate(gate), is_changed(step, trusted, gate)));
        let done = step.after.gated_stories().filter(|(story, _)| story.flag == Flag::Done);
        let checks = done.filter_map(|(story, record)| {
            let check = Some(trusted.check(record)?.clone());
            let is_changed = check != story.check;
            Some((
                Job::check(&Story { check, ..story.clone() }, &trusted.config.gates)?,
                is_changed,
            ))
        });
        let mut runs = Vec::new();
        for (job, is_changed) in gates.chain(checks).chain(done_jobs(step, trusted, range)?) {
            let claim = Claim {
                commit: step.commit.id,
                claimed: ClaimedResult::of(step, &job, trusted.shares_bookkeeping(step)),
                value: value_in(&step.stamp.metrics, job.name()),
                best_value: trusted.best_value(&job.gate, &step.after),
                redefinition: self
                    .redefinitions
                    .get(job.gate_name())
                    .copied()
                    .filter(|_| is_changed),
            };
            // A stamp that is valid without one of the base's gates still says that all is well.
            let is_evaded = is_changed && step.has_valid_stamp && job.story.is_none();
            if !(is_tip
                || is_evaded
                || job.done.is_some()
                || claim.claimed == ClaimedResult::Passed)
            {
                continue;
            }
            let unread = job.unread(step.repo, step.commit.tree, &trusted.bookkeeping(step))?;
            let code = job::fingerprint(step.repo, step.commit.tree, None, &unread)?;
            let mut claims = self.take_over(&job, &code);
            claims.push(claim);
            runs.push(PlannedRun { job, unread, claims });
        }
        let proofs = ProofClaims::new(step, trusted, range, test_gates);
        if !(runs.is_empty() && proofs.is_empty()) {
            self.commits.push(ReplayCommit {
                commit: step.commit.id,
                setup: trusted.config.setup.clone(),
                runs,
                proofs,
            });
        }
        Ok(())
    }

    /// Moves a run on the same code to the commit being added, and returns its claims. That way
    /// everything that the tip needs runs on the tip itself.
    fn take_over(&mut self, job: &Job, code: &str) -> Vec<Claim> {
        let place =
            self.places.insert((job.name().to_owned(), code.to_owned()), self.commits.len());
        let earlier = place.and_then(|place| self.commits.get_mut(place));
        let same = earlier.and_then(|planned| {
            let index = planned.runs.iter().position(|run| run.job.gate == job.gate)?;
            Some(planned.runs.remove(index))
        });
        same.map(|run| run.claims).unwrap_or_default()
    }
}

/// The gates with `on = "done"` to run at this commit, each with whether it [`is_changed`].
///
/// One runs where a stamp claims its pass, and where a story was marked done under another
/// definition of it. One that has no pass anywhere runs on the tip, as `sync` would run it.
fn done_jobs(
    step: &Step,
    trusted: &TrustedConfig,
    range: &CommitRange,
) -> Result<Vec<(Job, bool)>> {
    let mut jobs = Vec::new();
    for gate in trusted.done_gates() {
        let is_changed = is_changed(step, trusted, gate);
        for (story, record) in step.after.gated_stories() {
            let Some(flip) = record.flip else { continue };
            let name = done_gate_name(&gate.name, &story.id);
            let is_claimed = step.stamp.results.as_ref().is_some_and(|all| all.passed(&name));
            let is_left = step.commit.id == range.tip
                && range.contains(flip)
                && record.unpassed_gates.iter().any(|it| it.name == gate.name);
            if is_claimed || is_left || (is_changed && flip == step.commit.id) {
                jobs.push((Job::for_done_story(gate, step, (story, record))?, is_changed));
            }
        }
    }
    Ok(jobs)
}

/// Whether the commit's own configuration defines this gate differently from the trusted one.
fn is_changed(step: &Step, trusted: &TrustedConfig, gate: &Gate) -> bool {
    step.config.gate(&gate.name) != Some(gate)
        || trusted.best_value(gate, &step.after) != step.after.best_value(gate)
        || !trusted.shares_bookkeeping(step)
}
