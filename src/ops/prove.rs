//! `prove`: finds the done stories of any history, and the gates that can prove them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::git::{Oid, Repo};
use crate::history::state::{Bookkeeping, State, StoryKey};
use crate::history::status;
use crate::history::walk::{CommitSummary, History};
use crate::ops::commit::create::{self, Created, NewCommit};
use crate::ops::commit::review::Actor;
use crate::ops::install::detect::{self, Files, Layout};
use crate::parse::config::{Config, Gate, ProofMode, Trigger};
use crate::parse::plan::Flag;
use crate::parse::stamp::{Action, Proofs};
use crate::util::error::{Error, Result};
use crate::util::text;
use crate::verify::proof::{ProofResult, Subject};

/// The gates of the working tree's configuration whose tests can prove a story.
pub fn test_gates(repo: &Repo) -> Result<Vec<Gate>> {
    with_tests(repo, Config::from_working_tree(repo)?.unwrap_or_default().gates)
}

/// The gates that name their runner, or else those whose runner can be told, or else those that
/// `install` would write.
fn with_tests(repo: &Repo, mut gates: Vec<Gate>) -> Result<Vec<Gate>> {
    gates.retain(|gate| gate.on == Trigger::Commit);
    if repo.work_dir().is_some() && gates.iter().all(|gate| gate.tests.is_none()) {
        let layout = Layout::new(Files::of(repo)?);
        for gate in &mut gates {
            gate.tests = detect::runner(&layout.files, &gate.run);
        }
        if gates.iter().all(|gate| gate.tests.is_none()) {
            // They get no `inputs`, since what one project needs of another changes over a history.
            let detected = detect::gates(&layout, "").into_iter();
            gates =
                detected.map(|it| Gate { tests: it.tests, ..Gate::new(it.name, it.run) }).collect();
        }
    }
    gates.retain(|gate| gate.tests.is_some());
    Ok(gates)
}

/// The done stories of a history.
pub struct DoneStories {
    /// In the order in which they were finished. Those of earlier plans are included.
    pub subjects: Vec<Subject>,
    summary: Arc<CommitSummary>,
}

impl DoneStories {
    /// The stories that were marked done after `base`.
    pub fn find(history: &History, tip: Oid, base: Option<Oid>) -> Result<Self> {
        let (mut found, mut order) = (FxHashMap::default(), FxHashMap::default());
        let summary = history.visit_commits(tip, |step, _| {
            order.insert(step.commit.id, order.len());
            let is_gated = |path: &str| step.before.gated_plans().iter().any(|it| it.path == path);
            for change in step.plans.iter().filter(|change| is_gated(&change.path)) {
                let Some(tracked) = change.before() else { continue };
                let bookkeeping = Arc::new(step.bookkeeping.clone());
                let leaving = change.removed().into_iter().filter(|it| it.0.flag == Flag::Done);
                let subjects =
                    leaving.map(|it| Subject::new(step.before, tracked, it, &bookkeeping));
                // Stories that came and went as a done list tell of no work.
                let subjects = subjects.filter(|it| !it.was_added_done() || it.is_done_alone);
                found.extend(subjects.map(|subject| (subject.key, subject)));
            }
            Ok(())
        })?;
        let state = &summary.state;
        found.retain(|key: &StoryKey, _| state.story(*key).is_none());
        let mut subjects: Vec<_> = found.into_values().collect();
        subjects.sort_by(|one, other| one.story.id.cmp(&other.story.id));
        subjects.extend(in_live_plans(history, state)?);

        subjects.sort_by_key(|subject| order.get(&subject.flip).copied());

        // A copy of a plan has the same stories again, done from the start.
        let name = |it: &Subject| (it.story.id.clone(), it.story.title.clone());
        let mut originals =
            FxHashSet::from_iter(subjects.iter().filter(|it| !it.was_added_done()).map(name));
        subjects.retain(|it| !it.was_added_done() || originals.insert(name(it)));

        let excluded =
            base.map(|base| history.repo.ancestry(base)).transpose()?.unwrap_or_default();
        subjects.retain(|subject| !excluded.contains(&subject.flip));
        Ok(Self { subjects, summary })
    }

    /// The gates to prove with. What goes into a stamp rests on the accepted configuration, as every
    /// stamp does. Otherwise the working tree's serves, so that a change to it can be tried.
    pub fn test_gates(&self, history: &History, is_for_stamp: bool) -> Result<Vec<Gate>> {
        let (repo, state) = (history.repo, &self.summary.state);
        match is_for_stamp && state.baseline().is_some() {
            true => with_tests(repo, history.timeline.effective_config(state)?.gates.clone()),
            false => test_gates(repo),
        }
    }

    /// Fails if a shallow clone lacks some story's work, so that its result would say nothing.
    pub fn require_whole_history(&self, repo: &Repo) -> Result<()> {
        for Subject { flip, story, .. } in &self.subjects {
            if repo.is_cut_off(*flip)? {
                return Err(status::not_in_shallow_clone(story));
            }
        }
        Ok(())
    }

    pub fn has_plan(&self) -> bool {
        !self.subjects.is_empty() || self.summary.state.plan(None).is_some()
    }

    /// Keeps only the stories with these ids. The current plan's story wins over an earlier plan's.
    pub fn choose(&mut self, ids: &[String], branch: Option<&str>) -> Result<()> {
        let mut keys = Vec::new();
        for id in ids {
            let in_plan = self.summary.state.plan(branch).map(|it| (it, it.plan.find(id)));
            let is_listed = |key| self.subjects.iter().any(|subject| subject.key == key);
            let earlier = self.subjects.iter().rfind(|subject| subject.story.id == *id);
            keys.push(match (in_plan, earlier) {
                (Some((tracked, Ok(index))), _)
                    if tracked.story(index).0.flag == Flag::Done
                        && (earlier.is_none() || is_listed(tracked.records[index].key)) =>
                {
                    tracked.records[index].key
                }
                (_, Some(earlier)) => earlier.key,
                (Some((_, Err(error))), None) => return Err(error),
                _ => {
                    return Err(Error::invalid(format!(
                        "no commit marks story {} done",
                        text::line(id, 80)
                    ))
                    .hint("to prove a story before you commit it: ralph-git story done ID"));
                }
            });
        }
        self.subjects.retain(|subject| ids.is_empty() || keys.contains(&subject.key));
        Ok(())
    }

    /// Commits the results for the current plan's stories. `None` if the stamps have them already.
    pub fn record(
        &self,
        history: &History,
        actor: &Actor,
        results: &[ProofResult],
    ) -> Result<Option<Created>> {
        let (repo, state) = (history.repo, &self.summary.state);
        let is_required = history.timeline.effective_config(state)?.proof == ProofMode::Require;
        let mut proofs = Proofs::default();
        for (subject, result) in self.subjects.iter().zip(results) {
            let Some((story, record)) = state.plan(None).and_then(|it| it.find(subject.key)) else {
                continue;
            };
            // With a stamp, `sync` would no longer reopen the story.
            if is_required && record.proof.is_due && result.proof.proof().is_refused() {
                return Err(Error::refused(format!(
                    "story {} was marked done without the hooks and is {}, so nothing was recorded",
                    story.id,
                    result.proof.proof()
                ))
                .hint("reopen such stories, and stamp the others: ralph-git sync"));
            }
            let stamped = record.stamped_proof(story).map(|proof| proof.result);
            // A dependency that is missing here says nothing about the story.
            if stamped != Some(result.proof.result) && !(result.may_change && stamped.is_some()) {
                proofs.0.insert(story.id.clone(), result.proof.clone());
            }
        }
        if proofs.0.is_empty() {
            return Ok(None);
        }
        let head = create::prepare_head(repo)?;
        let message =
            format!("chore: record the proof of {}\n", text::count(proofs.0.len(), "story"));
        let commit = NewCommit {
            proofs,
            ..NewCommit::new(Action::Prove, head, repo.tree_of(Some(head))?, message)
        };
        Ok(Some(match state.baseline() {
            Some(_) => {
                commit.commit(history, actor)?.map_err(|it| it.into_error("prove --record"))?
            }
            None => commit.commit_ungated(history, actor)?,
        }))
    }
}

fn in_live_plans(history: &History, state: &State) -> Result<Vec<Subject>> {
    let bookkeeping =
        Arc::new(Bookkeeping::new(&*history.timeline.effective_config(state)?, &[state]));
    let mut subjects = Vec::new();
    for tracked in state.gated_plans() {
        let done = tracked.stories().filter(|(story, _)| story.flag == Flag::Done);
        subjects.extend(done.map(|story| Subject::new(state, tracked, story, &bookkeeping)));
    }
    Ok(subjects)
}
