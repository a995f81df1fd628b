//! `resume`: works out the verdict, running the gates if the loop looks finished, and collects what
//! the briefing needs.

mod marker;
mod memory;

pub use marker::{MARKERS, has_marker, signal_in};
pub use memory::{Memory, reason};

use crate::history::status::drift::Drift;
use crate::history::status::{Status, Verdict};
use crate::history::walk::History;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::journal::Attempts;
use crate::ops::plan_files::PlanFiles;
use crate::ops::runs::Focus;
use crate::ops::{attempts, notes, runs, sync};
use crate::parse::plan::Flag;
use crate::parse::stamp::{Action, Mode, Stamp};
use crate::util::error::{Exit, Result};
use crate::verify::gate::Runner;
use crate::verify::job::Job;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Run `sync` first.
    pub sync: bool,
    /// The agent printed a completion marker. A marker in the tip's message counts without this.
    pub saw_marker: bool,
}

/// Where the loop stands. The briefing is written from this.
pub struct Situation {
    /// Its `ready` list treats the stories in `rejections` as open.
    pub status: Status,
    pub verdict: Verdict,
    /// What `sync` refused, and what failed at the tip.
    pub rejections: Vec<Refusal>,
    /// The verdict is complete only because the agent said so, on a green tip.
    pub rests_on_marker: bool,
    /// The plan's path, if the working tree has stories but history has no story or target.
    pub uncommitted_plan: Option<String>,
    pub focus: Focus,
    pub memory: Memory,
}

/// Works out the situation, after running `sync` if `options` asks for it.
pub fn assess(history: &History, actor: &Actor, options: Options) -> Result<Situation> {
    let repo = history.repo;
    let synced = options.sync.then(|| sync::try_sync(history, actor, &sync::Options::default()));
    let synced = synced.transpose()?.unwrap_or_default();
    // The briefing matters more than the count, and the repository may be read-only.
    for reopened in &synced.reopened {
        reopened.why.record_reopening(repo, actor).ok();
    }
    if let Some(run) = runs::alive_here(repo) {
        return assess_after(history, synced.refusals, options.saw_marker, &run.focus);
    }
    let focus = Focus { is_planning: actor.mode == Some(Mode::Plan), ..Focus::default() };
    let mut situation = assess_after(history, synced.refusals, options.saw_marker, &focus)?;
    let Situation { status, rejections, memory, .. } = &mut situation;
    if repo.work_dir().is_some() {
        attempts::count_unsupervised(repo, status, actor, rejections).ok();
        notes::update_unsupervised(repo, status).ok();
        memory.attempts = status.next().map(|story| Attempts::at(repo, story));
        memory.notes = notes::waiting(repo);
    }
    Ok(situation)
}

/// Like [`assess`], for a caller that has already run `sync`. `rejections` are what `sync` refused,
/// and `saw_marker` is whether the agent printed a completion marker.
pub fn assess_after(
    history: &History,
    mut rejections: Vec<Refusal>,
    saw_marker: bool,
    focus: &Focus,
) -> Result<Situation> {
    let uncommitted = memory::list_uncommitted(history.repo);
    let mut status = Status::at_head(history)?;
    let uncommitted_plan = uncommitted_plan(history, &status);
    let rests_on_marker = !status.has_goal()
        && uncommitted_plan.is_none()
        && status.doubts().is_empty()
        && (saw_marker || tip_has_marker(history)?);
    let may_be_complete = (status.looks_finished() || rests_on_marker) && rejections.is_empty();
    let mut is_complete = false;
    // Do not run the gates if the loop has to halt anyway.
    if may_be_complete && status.verdict_given(Some(Verdict::Complete)) == Verdict::Complete {
        rejections = test_tip(history, &mut status)?;
        let at_targets = status.metrics().all(|(_, metric, value)| metric.at_target(value));
        is_complete = rejections.is_empty() && at_targets && status.drift.is_empty();
    }
    let refusal = memory::last_refusal(history.repo, &status)?;
    status.count_as_open(&still_to_do(&status, &rejections, refusal.is_some()));
    let verdict = status.verdict_given(is_complete.then_some(Verdict::Complete));
    let verdict = narrow(&mut status, verdict, focus);
    let memory = Memory::gather(history, &status, refusal, uncommitted)?;
    Ok(Situation {
        status,
        verdict,
        rejections,
        rests_on_marker: rests_on_marker && is_complete,
        uncommitted_plan,
        focus: focus.clone(),
        memory,
    })
}

/// The situation according to the stamps, without running any gate.
pub fn assess_from_stamps(history: &History) -> Result<Situation> {
    let uncommitted = memory::list_uncommitted(history.repo);
    let mut status = Status::at_head(history)?;
    let focus = runs::alive_here(history.repo).map(|run| run.focus).unwrap_or_default();
    let refusal = memory::last_refusal(history.repo, &status)?;
    if refusal.is_some() {
        status.count_as_open(&status.pending.clone());
    }
    let verdict = status.verdict();
    let verdict = narrow(&mut status, verdict, &focus);
    let memory = Memory::gather(history, &status, refusal, uncommitted)?;
    let uncommitted_plan = uncommitted_plan(history, &status);
    Ok(Situation {
        status,
        verdict,
        rejections: Vec::new(),
        rests_on_marker: false,
        uncommitted_plan,
        focus,
        memory,
    })
}

/// Leaves only the stories of `focus` ready, in the order in which they were named. Returns the
/// verdict, which changes if an optional story is all that is left to do.
fn narrow(status: &mut Status, verdict: Verdict, focus: &Focus) -> Verdict {
    let Some(tracked) = status.plan.clone().filter(|_| !focus.only.is_empty()) else {
        return verdict;
    };
    let is_ready = |index: &usize| {
        let story = tracked.story(*index).0;
        status.ready.contains(index) || (story.optional && story.flag == Flag::Open)
    };
    let stories = &tracked.plan.stories;
    let named = focus.only.iter().filter_map(|id| tracked.plan.position(id)).flat_map(|named| {
        let is_part =
            move |&index: &usize| stories[index].parent.as_ref() == Some(&stories[named].id);
        (0..stories.len()).filter(is_part).chain([named])
    });
    status.ready = named.filter(is_ready).collect();
    if verdict == Verdict::Halt || status.ready.is_empty() { verdict } else { Verdict::Continue }
}

fn uncommitted_plan(history: &History, status: &Status) -> Option<String> {
    if status.has_goal() {
        return None;
    }
    let plan_files = PlanFiles::open(history, None).ok()?;
    plan_files.may_have_stories().then_some(plan_files.source.path)
}

/// Whether the tip's message has a completion marker, skipping any commits that `sync` made on top.
fn tip_has_marker(history: &History) -> Result<bool> {
    for commit in history.repo.first_parents(history.repo.head()?) {
        let message = commit?.message;
        let action = Stamp::read(&message).action;
        if action != Some(Action::Sync) {
            // A revert only quotes the subjects of the commits that it reverts.
            let is_revert = action.is_some() || message.contains("This reverts commit");
            return Ok(!is_revert && has_marker(&message));
        }
    }
    Ok(false)
}

/// Runs the gates and every done story's check on the tip, unless this process just ran them there.
fn test_tip(history: &History, status: &mut Status) -> Result<Vec<Refusal>> {
    const FAILURES_REPORTED: usize = 3;
    let (repo, state) = (history.repo, status.state());
    let tree = repo.tree_of(state.commit)?;
    let gates = state
        .active_gates(&status.config)
        .map(|gate| Job { best_value: state.best_value(gate), ..Job::gate(gate) });
    let done = status.stories().iter().filter(|story| story.flag == Flag::Done);
    let jobs: Vec<_> =
        gates.chain(done.filter_map(|story| Job::check(story, &status.config.gates))).collect();

    let bookkeeping = status.bookkeeping();
    // An index with conflicts cannot be copied. The gates then run in the private checkout.
    let index = repo.work_dir().and_then(|_| repo.index().copy_with_tree(tree).ok());
    let mut runner = Runner::new(repo, history.console, tree, &bookkeeping)
        .in_place_if_same(index.as_ref())
        .trusting_cache(false);
    let (mut rejections, mut measured) = (Vec::new(), Vec::new());
    for job in &jobs {
        match runner.run(job) {
            Ok(Ok(pass)) => measured.extend(pass.value.map(|value| (job.name().to_owned(), value))),
            Ok(Err(failure)) => rejections.push(Refusal::of_failure(&failure)),
            Err(error) if error.exit == Exit::Refused => {
                return Ok(vec![Refusal { hints: error.hints, ..Refusal::new(error.message) }]);
            }
            Err(error) => return Err(error),
        }
        // Stop at a red gate, because the checks would then tell us little.
        if rejections.len() == FAILURES_REPORTED || (!rejections.is_empty() && job.story.is_none())
        {
            break;
        }
    }
    drop(runner);
    status.measured = measured;
    Ok(rejections)
}

/// The stories whose flag was refused, whose check fails or whose work is gone. `was_refused` is
/// whether the last attempt at a commit was refused.
fn still_to_do(status: &Status, rejections: &[Refusal], was_refused: bool) -> Vec<usize> {
    let Some(tracked) = &status.plan else { return Vec::new() };
    // A red gate names no story, so it affects every story that no stamp covers yet.
    let is_general = rejections.iter().any(|rejection| rejection.stories.is_empty());
    let has_unstamped_work = status.state().gate_status.unstamped_since.is_some();
    let is_affected = |&index: &usize| {
        let (story, record) = tracked.story(index);
        let is_undone = |drift: &Drift| match drift {
            Drift::Undone { plan, index: undone, .. } => (plan, *undone) == (&tracked.path, index),
            _ => false,
        };
        rejections.iter().any(|rejection| rejection.stories.contains(&story.id))
            || ((is_general || was_refused) && status.pending.contains(&index))
            || (is_general && record.awaits_stamp && has_unstamped_work)
            || status.drift.iter().any(is_undone)
    };
    (0..tracked.records.len()).filter(is_affected).collect()
}
