//! `spin`: commit after commit of notes, while neither the code nor the plan moves.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::support::lines::Lines;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid};
use crate::history::rules::support::work::is_work;
use crate::history::state::{Bookkeeping, State, Step, Timeline};
use crate::parse::config::{Kind, Level};
use crate::parse::{code, plan};
use crate::util::error::Result;
use crate::util::text;

/// Honest loops write up to four notes between two pieces of work: start, flip, log, lesson.
const IDLE_COMMITS: usize = 5;
/// A status line or two changes in every round. Replacing this many is planning.
const REPLANNED_LINES: usize = 20;
/// An idle loop now and then commits a scratch script. Its spin before and after is one finding.
const LONGEST_BREAK: usize = 2;
/// A run can write hundreds of summaries. The first few show its kind.
const FILES_KEPT: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spin {
    run: Arc<Run>,
    /// The context of the last commit that counted, or that did work.
    context: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Run {
    commits: Vec<Oid>,
    /// The commits since the last work, with those of one context taken as one.
    rounds: usize,
    /// How many of the commits were reported.
    reported: usize,
    /// How many of them came before the last break.
    before_break: usize,
    /// The commits of work that the last break consists of.
    break_length: usize,
    files: Vec<String>,
    is_planning: bool,
}

/// The code and the flags at which a loop stood still.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standstill {
    tree: Oid,
    flags: u64,
}

impl Rule for Spin {
    const KIND: Kind = Kind::Spin;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut changes = step.changes.iter().chain(&step.incoming);
        let has_work = changes.any(|change| is_work(&step.bookkeeping, &change.path));
        let may_resume = self.run.reported > 0 && self.run.break_length < LONGEST_BREAK;
        let may_move_flags = step.is_merge() || !step.plans.is_empty();
        let moves_on = (has_work && !may_resume)
            || step.is_baseline
            || (may_move_flags && flags(step.before) != flags(&step.after))
            || replans(step)?;
        if moves_on || has_work {
            self.context.clone_from(&step.stamp.context);
            match moves_on {
                true => self.run = Arc::default(),
                false => Arc::make_mut(&mut self.run).pause(),
            }
            return Ok(Vec::new());
        }
        if is_formality(step) {
            return Ok(Vec::new());
        }
        if self.run.is_planning != step.is_planning() {
            self.run = Arc::new(Run { is_planning: step.is_planning(), ..Run::default() });
        }
        let is_new_round = step.stamp.context.is_none() || step.stamp.context != self.context;
        if !is_new_round && self.run.rounds == 0 {
            return Ok(Vec::new());
        }
        self.context.clone_from(&step.stamp.context);
        let run = Arc::make_mut(&mut self.run);
        run.commits.push(step.commit.id);
        run.rounds += usize::from(is_new_round);
        for Change { path, .. } in &step.changes {
            if run.files.len() < FILES_KEPT && !run.files.contains(path) {
                run.files.push(path.clone());
            }
        }
        if run.rounds < step.config.threshold(Self::KIND, IDLE_COMMITS) {
            return Ok(Vec::new());
        }
        (run.reported, run.break_length) = (run.commits.len(), 0);
        Ok(vec![run.finding(step)])
    }
}

impl Run {
    /// Work has ended the spin. It takes a full count of idle commits to go on with it.
    fn pause(&mut self) {
        self.commits.truncate(self.reported);
        (self.rounds, self.before_break) = (0, self.reported);
        self.break_length += 1;
    }

    fn finding(&self, step: &Step) -> Finding {
        let changed = match self.files.as_slice() {
            [] => "nothing".to_owned(),
            files => format!("only notes ({})", text::line(&text::list(files, 3), 200)),
        };
        let commits = text::count(self.commits.len(), "commit");
        let message = match self.before_break {
            0 => format!("{commits} in a row changed {changed}, and no story moved"),
            earlier => format!(
                "{commits}, the last {} of them in a row, changed {changed}, and no story moved",
                self.commits.len() - earlier
            ),
        };
        let next = step.plan(None).and_then(|tracked| {
            Some(text::shell_word(&tracked.plan.stories[*tracked.plan.ready().first()?].id))
        });
        let read = match self.commits.first().filter(|first| !first.is_null()) {
            Some(&first) => format!("git show {}", git::short(first)),
            None => "git diff --cached".to_owned(),
        };
        let advice = match next.filter(|_| step.after.baseline().is_some()) {
            Some(id) => format!(
                "commit work on story {id}, or say what stops it: ralph-git story block {id} -m 'why'"
            ),
            None => format!("the loop had nothing that it could do; read where that began: {read}"),
        };
        Finding::new(Spin::KIND, Level::Error, step, message)
            .run(self.commits.clone())
            .files(&self.files)
            .advice(advice)
            .until(ResolvedWhen::Progress(Standstill::at(step)))
    }
}

impl Standstill {
    pub(super) fn at(step: &Step) -> Self {
        Self { tree: step.commit.tree, flags: flags(&step.after) }
    }

    pub(super) fn is_over(&self, timeline: &Timeline, state: &State) -> Result<bool> {
        if flags(state) != self.flags {
            return Ok(true);
        }
        let bookkeeping = Bookkeeping::new(&*timeline.effective_config(state)?, &[state]);
        let changes = timeline.repo.diff(self.tree, state.tree.unwrap_or(self.tree))?;
        Ok(changes.iter().any(|change| is_work(&bookkeeping, &change.path)))
    }
}

/// Neither work nor idling: a seal, a merge of notes, a person's empty commit to start a build.
fn is_formality(step: &Step) -> bool {
    let seals = step.has_valid_stamp && !step.before.gate_status.is_stamped;
    seals || step.is_merge() || (step.changes.is_empty() && !step.in_loop())
}

/// Whether a planning document that is not read as a plan is reworked, or has a box ticked.
fn replans(step: &Step) -> Result<bool> {
    let is_planning = |path: &str| plan::is_candidate(path) || code::is_spec(path);
    for change in step.changes.iter().filter(|change| is_planning(&change.path)) {
        let texts = (step.repo.text(change.old_blob())?, step.repo.text(change.new_blob())?);
        let (Some(old), Some(new)) = texts else { continue };
        let more = |mark| new.matches(mark).count() > old.matches(mark).count();
        let fewer = |mark| new.matches(mark).count() < old.matches(mark).count();
        if (fewer("[ ] ") && (more("[x] ") || more("[X] ")))
            || Lines::of(&old).without(&Lines::of(&new)).len() >= REPLANNED_LINES
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Changes whenever a story in any plan comes, goes or moves, and not when stories are reordered.
fn flags(state: &State) -> u64 {
    let stories = state.plans.values().flat_map(|tracked| tracked.stories());
    stories.fold(0, |sum, (story, record)| {
        let mut hasher = FxHasher::default();
        (story.flag as u8, record.key).hash(&mut hasher);
        // Squared, so that two stories which swap flags do not cancel out.
        sum.wrapping_add(hasher.finish().wrapping_pow(2))
    })
}
