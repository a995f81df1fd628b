//! `spin`: commit after commit of notes, while neither the code nor the plan moves.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::{Cure, Finding, Rule};
use crate::config::{Kind, Level};
use crate::error::Result;
use crate::git::{self, Change, Oid};
use crate::timeline::{Bookkeeping, State, Step, Timeline};
use crate::{plan, progress, source, text};

/// Honest loops write up to four notes between two pieces of work: start, flip, log, lesson.
const IDLE_COMMITS: usize = 5;
/// A status line or two changes in every round. Replacing this many is planning.
const REPLANNED_LINES: usize = 20;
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
    /// The commits, with those of one context taken as one.
    rounds: usize,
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
        if step.is_baseline || moves_on(step)? {
            *self = Self { run: Arc::default(), context: step.stamp.context.clone() };
            return Ok(Vec::new());
        }
        if is_formality(step) {
            return Ok(Vec::new());
        }
        if self.run.is_planning != step.is_planning() {
            self.run = Arc::new(Run { is_planning: step.is_planning(), ..Run::default() });
        }
        let is_new_round = step.stamp.context.is_none() || step.stamp.context != self.context;
        if !is_new_round && self.run.commits.is_empty() {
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
        let is_spin = run.rounds >= step.config.threshold(Self::KIND, IDLE_COMMITS);
        Ok(is_spin.then(|| run.finding(step)).into_iter().collect())
    }
}

impl Run {
    fn finding(&self, step: &Step) -> Finding {
        let changed = match self.files.as_slice() {
            [] => "nothing".to_owned(),
            files => format!("only notes ({})", text::line(&text::list(files, 3), 200)),
        };
        let commits = text::count(self.commits.len(), "commit");
        let message = format!("{commits} in a row changed {changed}, and no story moved");
        let next = step.plan(None).and_then(|track| {
            Some(text::shell_word(&track.plan.stories[*track.plan.ready().first()?].id))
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
            .until(Cure::Progress(Standstill::at(step)))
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
        let bookkeeping = Bookkeeping::new(&*timeline.judge(state)?, &[state]);
        let changes = timeline.repo.diff(self.tree, state.tree.unwrap_or(self.tree))?;
        Ok(changes.iter().any(|change| is_work(&bookkeeping, &change.path)))
    }
}

/// Whether the path is neither bookkeeping nor anything else that a loop writes about itself.
pub(super) fn is_work(bookkeeping: &Bookkeeping, path: &str) -> bool {
    !(bookkeeping.contains(path)
        || source::is_note(path)
        || plan::is_candidate(path)
        || progress::is_candidate(path))
}

fn moves_on(step: &Step) -> Result<bool> {
    let mut changes = step.changes.iter().chain(&step.incoming);
    Ok(changes.any(|change| is_work(&step.bookkeeping, &change.path))
        || flags(step.before) != flags(&step.after)
        || replans(step)?)
}

/// Neither work nor idling: a seal, a merge of notes, a person's empty commit to start a build.
fn is_formality(step: &Step) -> bool {
    let seals = step.has_valid_stamp && !step.before.evidence.sealed;
    seals || step.is_merge() || (step.changes.is_empty() && !step.in_loop())
}

/// A plan in prose has no stories to add or move, so its text must tell.
fn replans(step: &Step) -> Result<bool> {
    for change in step.changes.iter().filter(|change| plan::is_candidate(&change.path)) {
        let old = Lines::read(step.repo, change.old_blob())?;
        if old.without(&Lines::read(step.repo, change.new_blob())?).len() >= REPLANNED_LINES {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Changes whenever a story in any plan comes, goes or moves, and not when stories are reordered.
fn flags(state: &State) -> u64 {
    let stories = state.plans.values().flat_map(|track| track.stories());
    stories.fold(0, |sum, (story, record)| {
        let mut hasher = FxHasher::default();
        (story.flag as u8, record.key).hash(&mut hasher);
        // Squared, so that two stories which swap flags do not cancel out.
        sum.wrapping_add(hasher.finish().wrapping_pow(2))
    })
}
