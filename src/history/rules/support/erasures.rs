//! The changes in a commit that take work away, as opposed to moving it or building on it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::lines::Lines;
use super::story_lines::StoryLines;
use super::{intent, story_lines};
use crate::git::{Change, Oid, Repo};
use crate::history::rules::support::work::is_work;
use crate::history::state::{Step, StoryRecord};
use crate::parse::plan::{Flag, Story};
use crate::parse::{code, config};
use crate::util::error::Result;

/// One new line for every four that go makes an edit a rewrite.
const REWRITE_RATIO: usize = 4;
/// A few lines go from a busy file every day, and each time would mean reading all work on it.
const TRIMMED_LINES: usize = 5;

/// A change that only takes away from a file, or puts an earlier version back.
pub struct Cut<'a> {
    pub change: &'a Change,
    /// False where the commit writes something new, however little: one line can call a library.
    pub is_certain: bool,
    is_rollback: bool,
    old: Lines,
    new: Lines,
}

/// The stories that were done before the commit.
pub fn done_stories<'a>(step: &'a Step) -> impl Iterator<Item = (&'a Story, &'a StoryRecord)> {
    let stories = step.before.plans.values().flat_map(|tracked| tracked.stories());
    stories.filter(|(story, _)| story.flag == Flag::Done)
}

/// Lock files and notes follow the work, and often stay behind when it goes.
pub fn is_product(step: &Step, path: &str) -> bool {
    path != config::FILE && is_work(&step.bookkeeping, path) && !code::is_generated(path)
}

pub fn all_in<'a>(step: &'a Step) -> Result<Vec<Cut<'a>>> {
    let mut cuts = Vec::new();
    if step.is_merge() || step.is_baseline {
        return Ok(cuts);
    }
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        // A file that becomes a link lives on where that leads.
        let is_linked = change.new.is_some() && change.new_blob().is_none();
        if is_linked || change.old_blob() == change.new_blob() {
            continue;
        }
        let records = || done_stories(step).map(|(_, record)| record);
        let was_replaced =
            |blob| records().any(|it| it.may_replace(blob) && it.may_touch(&change.path));
        if !records().any(|record| record.may_touch(&change.path)) {
            continue;
        }
        let is_rollback = !step.reverts.is_empty() || change.new_blob().is_some_and(was_replaced);
        if !is_rollback
            && step.repo.size(change.new_blob())? >= step.repo.size(change.old_blob())?
        {
            continue;
        }
        let old = Lines::read(step.repo, change.old_blob())?;
        let new = Lines::read(step.repo, change.new_blob())?;
        let went = old.without(&new).len();
        let is_trim = went < TRIMMED_LINES && !new.is_empty();
        if is_rollback || (!is_trim && new.without(&old).len() * REWRITE_RATIO < went) {
            cuts.push(Cut { change, is_certain: true, is_rollback, old, new });
        }
    }
    if cuts.iter().all(|cut| cut.is_rollback) {
        return Ok(cuts);
    }
    let gone: Vec<_> = cuts.iter().map(|cut| cut.old.without(&cut.new)).collect();
    let gone = Lines::union(&gone);
    let is_meant = intent::asks_for_removal(step, |_| true) || intent::clears_leftovers(step);
    let written = if is_meant { gone.len() } else { written(step, &cuts, &gone)? };
    cuts.retain(|cut| cut.is_rollback || written * REWRITE_RATIO < gone.len());
    cuts.iter_mut().for_each(|cut| cut.is_certain = cut.is_rollback || written == 0);
    Ok(cuts)
}

/// How many lines the commit writes anew, counted until they are enough to replace `gone`.
fn written(step: &Step, cuts: &[Cut], gone: &Lines) -> Result<usize> {
    let mut written = 0;
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        if written * REWRITE_RATIO >= gone.len() {
            break;
        }
        if change.new.is_some() && !cuts.iter().any(|cut| cut.is_rollback && cut.change == change) {
            let new = Lines::read(step.repo, change.new_blob())?.without(gone);
            written += new.without(&Lines::read(step.repo, change.old_blob())?).len();
        }
    }
    Ok(written)
}

impl Cut<'_> {
    /// Whether the work stood in the file before this change, and none of it does now.
    pub fn undoes(&self, step: &Step, trace: &StoryLines) -> Result<bool> {
        let (stood, stands) = (trace.standing_in(&self.old), trace.standing_in(&self.new));
        // A revert leaves the lines that others have since written too.
        let is_reverted = trace.commits.iter().all(|&commit| step.after.is_reverted(commit));
        if stood == 0 || stands > if is_reverted { stood / 4 } else { 0 } {
            return Ok(false);
        }
        // Where most had gone already, it was either cut away bit by bit, or built on.
        Ok(stood * 2 >= trace.weight()
            || self
                .old
                .without(&trace.added)
                .without(&Lines::read(step.repo, trace.before)?)
                .is_empty())
    }
}

/// The lines that files have gained, by their blobs before and after.
#[derive(Default)]
pub struct Survivors(BTreeMap<(Option<Oid>, Option<Oid>), Lines>);

impl Survivors {
    /// Whether the work lives on in other files, moved there by this commit or an earlier one.
    pub fn include(&mut self, step: &Step, trace: &StoryLines) -> Result<bool> {
        let Some(&last) = trace.commits.last().filter(|_| !trace.added.is_empty()) else {
            return Ok(false);
        };
        if step.after.is_reverted(last) {
            return Ok(false);
        }
        let copy = trace.after.filter(|_| trace.before.is_none());
        if copy.is_some() && step.changes.iter().any(|change| change.new_blob() == copy) {
            return Ok(true);
        }
        let since = step.repo.diff(step.repo.tree_of(Some(last))?, step.commit.tree)?;
        let mut missing = trace.added.clone();
        for (change, is_now) in
            step.changes.iter().map(|it| (it, true)).chain(since.iter().map(|it| (it, false)))
        {
            if change.new.is_none()
                || change.path == trace.path
                || !(is_now || story_lines::is_alike(&change.path, &trace.path))
                || !is_product(step, &change.path)
            {
                continue;
            }
            missing = missing.without(self.gained(step.repo, change)?);
            if missing.len() * 2 <= trace.added.len() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn gained(&mut self, repo: &Repo, change: &Change) -> Result<&Lines> {
        let (old, new) = (change.old_blob(), change.new_blob());
        Ok(match self.0.entry((old, new)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Lines::read(repo, new)?.without(&Lines::read(repo, old)?))
            }
        })
    }
}
