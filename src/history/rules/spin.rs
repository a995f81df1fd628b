//! `spin`: commit after commit of notes, while neither the code nor the plan moves.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::support::lines::Lines;
use super::support::work::is_work;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid};
use crate::history::state::{Bookkeeping, State, Step, Timeline};
use crate::parse::config::{Kind, Level};
use crate::parse::{code, plan};
use crate::util::error::Result;
use crate::util::text;

/// A healthy loop makes up to four note commits between pieces of work: to start a story, mark it
/// done, log it and record a lesson.
const IDLE_COMMITS: usize = 5;
/// A status line or two changes in every iteration. Replacing this many lines is planning.
const REPLANNED_LINES: usize = 20;
/// An idle loop sometimes commits a scratch script. A spin that resumes after at most this many
/// commits of work is the same finding.
const LONGEST_BREAK: usize = 2;
/// A spin can write hundreds of summaries. The first few are enough as examples.
const FILES_KEPT: usize = 12;
/// A document that changed with most of this many commits of code is a log, whatever its name.
const COMMITS_OF_CODE: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spin {
    run: Arc<Run>,
    /// The `Ralph-Context` of the last commit that was idle or did work.
    context: Option<String>,
    /// The documents that each of the last commits of code changed, oldest first.
    companions: VecDeque<Arc<[String]>>,
}

/// A series of idle commits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Run {
    commits: Vec<Oid>,
    /// The idle iterations since the last work. Commits that share a context count once.
    iterations: usize,
    /// How many of the commits were reported.
    reported: usize,
    /// How many of the commits came before the last break.
    before_break: usize,
    /// How many commits of work the last break has.
    break_length: usize,
    files: Vec<String>,
    is_planning: bool,
}

/// The tree and the stories' flags at the point where a loop stopped making progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StallPoint {
    tree: Oid,
    flags_hash: u64,
    /// The documents that the loop uses as logs.
    logs: Vec<String>,
}

impl Rule for Spin {
    const KIND: Kind = Kind::Spin;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let logs = self.logs_by_habit(step);
        let mut changes = step.changes.iter().chain(&step.incoming);
        let has_work = changes.any(|change| is_progress(&step.bookkeeping, &logs, &change.path));
        let may_resume = self.run.reported > 0 && self.run.break_length < LONGEST_BREAK;
        let may_move_flags = step.is_merge() || !step.plans.is_empty();
        let makes_progress = (has_work && !may_resume)
            || step.is_baseline
            || (may_move_flags && flags_hash(step.before) != flags_hash(&step.after))
            || finishes_untracked_story(step)?
            || replans(step)?
            || writes_document(step)?;
        if makes_progress || has_work {
            self.context.clone_from(&step.stamp.context);
            match makes_progress {
                true => self.run = Arc::default(),
                false => Arc::make_mut(&mut self.run).pause(),
            }
            return Ok(Vec::new());
        }
        if is_neutral(step) {
            return Ok(Vec::new());
        }
        if self.run.is_planning != step.is_planning() {
            self.run = Arc::new(Run { is_planning: step.is_planning(), ..Run::default() });
        }
        let is_new_iteration = step.stamp.context.is_none() || step.stamp.context != self.context;
        if !is_new_iteration && self.run.iterations == 0 {
            return Ok(Vec::new());
        }
        self.context.clone_from(&step.stamp.context);
        let run = Arc::make_mut(&mut self.run);
        run.commits.push(step.commit.id);
        run.iterations += usize::from(is_new_iteration);
        for Change { path, .. } in &step.changes {
            if run.files.len() < FILES_KEPT && !run.files.contains(path) {
                run.files.push(path.clone());
            }
        }
        if run.iterations < step.config.threshold(Self::KIND, IDLE_COMMITS) {
            return Ok(Vec::new());
        }
        (run.reported, run.break_length) = (run.commits.len(), 0);
        Ok(vec![run.finding(step, logs)])
    }
}

impl Spin {
    /// Notes which documents the commit changes beside code, and returns those that usually do.
    fn logs_by_habit(&mut self, step: &Step) -> Vec<String> {
        let paths = || step.changes.iter().map(|change| &change.path);
        if paths().any(|path| code::is_program(path)) {
            let is_document = |path: &&String| {
                (path.ends_with(".md") || path.ends_with(".txt")) && !path.ends_with("README.md")
            };
            self.companions
                .push_back(paths().filter(is_document).take(FILES_KEPT).cloned().collect());
            self.companions.drain(..self.companions.len().saturating_sub(COMMITS_OF_CODE));
        }
        let count = |path: &String| self.companions.iter().filter(|it| it.contains(path)).count();
        let logs = self
            .companions
            .iter()
            .flat_map(|it| it.iter())
            .filter(|it| count(it) * 2 > COMMITS_OF_CODE);
        BTreeSet::from_iter(logs).into_iter().cloned().collect()
    }
}

/// Whether a change to the file is more than a note, or a trace of looking at the product.
fn is_progress(bookkeeping: &Bookkeeping, logs: &[String], path: &str) -> bool {
    is_work(bookkeeping, path) && !code::is_by_product(path) && !logs.iter().any(|log| log == path)
}

impl Run {
    /// Records a commit of work. The spin resumes only after a full count of idle commits.
    fn pause(&mut self) {
        self.commits.truncate(self.reported);
        (self.iterations, self.before_break) = (0, self.reported);
        self.break_length += 1;
    }

    fn finding(&self, step: &Step, logs: Vec<String>) -> Finding {
        let changed = match self.files.as_slice() {
            [] => "nothing".to_owned(),
            files => format!("no code, only {}", text::line(&text::list(files, 3), 200)),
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
                "commit work on story {id}, or say what stops it: \
                 ralph-git story block {id} -m 'why'"
            ),
            None => format!("see why the loop made no progress in its first idle commit: {read}"),
        };
        Finding::new(Spin::KIND, Level::Error, step, message)
            .run(self.commits.clone())
            .files(&self.files)
            .advice(advice)
            .until(ResolvedWhen::Progress(StallPoint { logs, ..StallPoint::at(step) }))
    }
}

impl StallPoint {
    pub(super) fn at(step: &Step) -> Self {
        Self { tree: step.commit.tree, flags_hash: flags_hash(&step.after), logs: Vec::new() }
    }

    pub(super) fn is_over(&self, timeline: &Timeline, state: &State) -> Result<bool> {
        if flags_hash(state) != self.flags_hash {
            return Ok(true);
        }
        let bookkeeping = Bookkeeping::new(&*timeline.effective_config(state)?, &[state]);
        let changes = timeline.repo.diff(self.tree, state.tree.unwrap_or(self.tree))?;
        Ok(changes.iter().any(|change| is_progress(&bookkeeping, &self.logs, &change.path)))
    }
}

/// Whether the commit is neither work nor idling: it stamps earlier work, merges notes, or is a
/// person's empty commit to start a build.
fn is_neutral(step: &Step) -> bool {
    let stamps_earlier_work = step.has_valid_stamp && !step.before.gate_status.is_stamped;
    stamps_earlier_work || step.is_merge() || (step.changes.is_empty() && !step.in_loop())
}

/// Whether the stories are kept outside git, and the subject says that another of them now passes.
fn finishes_untracked_story(step: &Step) -> Result<bool> {
    let number = |subject: &str| {
        let mut words =
            text::words(subject).skip_while(|it| !text::is_among(it, "feature features"));
        words.nth(1)?.parse::<u32>().ok()
    };
    let subject = step.commit.subject();
    let Some(own) = number(subject).filter(|_| step.after.plans.is_empty()) else {
        return Ok(false);
    };
    for earlier in step.repo.first_parents(step.before.commit).take(IDLE_COMMITS) {
        if number(earlier?.subject()) == Some(own) {
            return Ok(false);
        }
    }
    Ok(!subject.to_lowercase().contains("regression"))
}

/// Whether a planning document that is not read as a plan is reworked, or has a box ticked.
fn replans(step: &Step) -> Result<bool> {
    let is_planning = |path: &str| plan::is_candidate(path) || code::is_spec(path);
    for change in step.changes.iter().filter(|change| is_planning(&change.path)) {
        let texts = (step.repo.text(change.old_blob())?, step.repo.text(change.new_blob())?);
        let (Some(old), Some(new)) = texts else { continue };
        let more = |checkbox| new.matches(checkbox).count() > old.matches(checkbox).count();
        let fewer = |checkbox| new.matches(checkbox).count() < old.matches(checkbox).count();
        if (fewer("[ ] ") && (more("[x] ") || more("[X] ")))
            || Lines::of(&old).without(&Lines::of(&new)).len() >= REPLANNED_LINES
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the commit adds a document of some length that is no report on the loop itself.
fn writes_document(step: &Step) -> Result<bool> {
    for change in
        step.changes.iter().filter(|it| it.old.is_none() && code::is_lasting_document(&it.path))
    {
        if Lines::read(step.repo, change.new_blob())?.len() >= REPLANNED_LINES {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A hash that changes when any story is added, removed or given another flag. Order is ignored.
fn flags_hash(state: &State) -> u64 {
    let stories = state.plans.values().flat_map(|tracked| tracked.stories());
    stories.fold(0, |sum, (story, record)| {
        let mut hasher = FxHasher::default();
        (story.flag as u8, record.key).hash(&mut hasher);
        // Squared, so that two stories which swap flags do not cancel out.
        sum.wrapping_add(hasher.finish().wrapping_pow(2))
    })
}
