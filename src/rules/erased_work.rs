//! `erased-work`: a done story's work is undone, not moved or built on, while its flag stays set.
//!
//! `sync` reopens the stories that this rule finds wholly undone, so every doubt counts as no.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::footprint::{self, Loss, Trace};
use super::lines::Lines;
use super::{Cure, Finding, Rule, intent, spin};
use crate::config::{self, Kind, Level};
use crate::error::Result;
use crate::git::{Change, Oid, Repo};
use crate::plan::{Flag, Story};
use crate::timeline::{Record, Step, StoryKey};
use crate::{source, text};

/// Below this, losing most of a story's lines but not all is tidying.
const LINES_LOST: usize = 10;
/// One new line for every four that go makes an edit a rewrite.
const REWRITE_RATIO: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ErasedWork {
    losses: Arc<Vec<Loss>>,
}

/// A change that only takes away from a file, or puts an earlier version back.
struct Cut<'a> {
    change: &'a Change,
    old: Lines,
    new: Lines,
    is_rollback: bool,
}

impl Rule for ErasedWork {
    const KIND: Kind = Kind::ErasedWork;
    const SPARES_RESTORING: bool = true;
    const ALWAYS_WATCHES: bool = true;

    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut victims = Vec::new();
        let cuts = cuts(step)?;
        let mut survivors = Survivors::default();
        for (story, record) in done_stories(step) {
            if cuts.iter().any(|cut| record.may_touch(&cut.change.path))
                && step.after.story(record.key).is_some_and(|now| now.0.flag == Flag::Done)
                && let Some((loss, is_news)) = self.assess(step, record, &cuts, &mut survivors)?
            {
                let losses = Arc::make_mut(&mut self.losses);
                losses.retain(|known| known.story != loss.story);
                losses.push(loss.clone());
                victims.extend(is_news.then_some((story, loss)));
            }
        }
        self.forget_what_is_mended(step)?;
        Ok(if victims.is_empty() { Vec::new() } else { vec![finding(step, &cuts, victims)] })
    }

    fn join(&mut self, other: &Self) {
        for theirs in other.losses.iter() {
            if self.loss(theirs.story).is_none() {
                Arc::make_mut(&mut self.losses).push(theirs.clone());
            }
        }
    }
}

impl ErasedWork {
    pub(super) fn is_wholly_undone(&self, story: StoryKey) -> bool {
        self.loss(story).is_some_and(|loss| loss.is_whole)
    }

    fn loss(&self, story: StoryKey) -> Option<&Loss> {
        self.losses.iter().find(|loss| loss.story == story)
    }

    /// What the story has lost after `cuts`, and whether this commit took enough to speak of.
    fn assess(
        &self,
        step: &Step,
        record: &Record,
        cuts: &[Cut],
        survivors: &mut Survivors,
    ) -> Result<Option<(Loss, bool)>> {
        let mut edits = footprint::edits(step.repo, step.before.work(record))?;
        edits.retain(|path, _| is_product(step, path));
        let mut traces = Vec::new();
        for cut in cuts {
            let Some(edits) = edits.get(&cut.change.path) else { continue };
            if let Some(trace) = Trace::of(step.repo, edits)?
                && cut.undoes(step, &trace)?
                && !survivors.include(step, &trace)?
            {
                traces.push(Arc::new(trace));
            }
        }
        if traces.is_empty() {
            return Ok(None);
        }
        let lost: usize = traces.iter().map(|trace| trace.weight()).sum();
        let earlier = self.loss(record.key).into_iter().flat_map(|loss| &loss.traces);
        let earlier = earlier.filter(|old| traces.iter().all(|new| new.path != old.path));
        traces.extend(earlier.cloned().collect::<Vec<_>>());
        let mut left = 0;
        for (_, edits) in edits.iter().filter(|it| traces.iter().all(|trace| trace.path != *it.0)) {
            left += Trace::of(step.repo, edits)?.map_or(0, |trace| trace.weight());
        }
        let last_work = step.after.story(record.key).and_then(|now| step.after.work(now.1).last());
        let loss = Loss {
            story: record.key,
            tree: step.commit.tree,
            last_work,
            traces,
            is_whole: left == 0,
        };
        let enough = step.config.threshold(Self::KIND, LINES_LOST);
        Ok(Some((loss, left == 0 || (lost >= left && lost >= enough))))
    }

    fn forget_what_is_mended(&mut self, step: &Step) -> Result<()> {
        let mut mended = BTreeMap::new();
        for (index, loss) in self.losses.iter().enumerate() {
            if !loss.is_current(&step.after) {
                mended.insert(index, Vec::new());
            } else if loss.tree != step.commit.tree {
                let since = step.is_merge().then(|| step.repo.diff(loss.tree, step.commit.tree));
                let since = since.transpose()?;
                let mut missing = Vec::new();
                for trace in &loss.traces {
                    if !trace.comes_back(step.repo, since.as_ref().unwrap_or(&step.changes))? {
                        missing.push(Arc::clone(trace));
                    }
                }
                if missing.len() < loss.traces.len() {
                    mended.insert(index, missing);
                }
            }
        }
        for (index, missing) in mended.into_iter().rev() {
            let losses = Arc::make_mut(&mut self.losses);
            (losses[index].traces, losses[index].is_whole) = (missing, false);
            if losses[index].traces.is_empty() {
                losses.remove(index);
            }
        }
        Ok(())
    }
}

/// The stories that were done before the commit.
fn done_stories<'a>(step: &'a Step) -> impl Iterator<Item = (&'a Story, &'a Record)> {
    let stories = step.before.plans.values().flat_map(|track| track.stories());
    stories.filter(|(story, _)| story.flag == Flag::Done)
}

/// Lock files and notes follow the work, and often stay behind when it goes.
fn is_product(step: &Step, path: &str) -> bool {
    path != config::FILE && spin::is_work(&step.bookkeeping, path) && !source::is_generated(path)
}

fn cuts<'a>(step: &'a Step) -> Result<Vec<Cut<'a>>> {
    let mut cuts = Vec::new();
    if step.is_merge() || step.is_baseline {
        return Ok(cuts);
    }
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        let mut owners = done_stories(step).filter(|it| it.1.may_touch(&change.path)).peekable();
        if owners.peek().is_none() || change.old_blob() == change.new_blob() {
            continue;
        }
        let is_rollback = !step.reverts.is_empty()
            || change.new_blob().is_some_and(|blob| owners.any(|it| it.1.may_replace(blob)));
        if !is_rollback
            && step.repo.size(change.new_blob())? >= step.repo.size(change.old_blob())?
        {
            continue;
        }
        let old = Lines::read(step.repo, change.old_blob())?;
        let new = Lines::read(step.repo, change.new_blob())?;
        if is_rollback || new.without(&old).len() * REWRITE_RATIO < old.without(&new).len() {
            cuts.push(Cut { change, old, new, is_rollback });
        }
    }
    if cuts.iter().any(|cut| !cut.is_rollback) && replaces(step, &cuts)? {
        cuts.retain(|cut| cut.is_rollback);
    }
    Ok(cuts)
}

/// Whether what goes makes way for something else: by a story's wish, or for new code.
fn replaces(step: &Step, cuts: &[Cut]) -> Result<bool> {
    if intent::asks_for_removal(step, |_| true) {
        return Ok(true);
    }
    let gone: Vec<_> = cuts.iter().map(|cut| cut.old.without(&cut.new)).collect();
    let gone = Lines::union(&gone);
    let mut written = 0;
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        if change.new.is_some() && cuts.iter().all(|cut| cut.change != change) {
            let new = Lines::read(step.repo, change.new_blob())?.without(&gone);
            written += new.without(&Lines::read(step.repo, change.old_blob())?).len();
        }
    }
    Ok(written * REWRITE_RATIO >= gone.len())
}

impl Cut<'_> {
    /// Whether the work stood in the file before this change, and none of it does now.
    fn undoes(&self, step: &Step, trace: &Trace) -> Result<bool> {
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
struct Survivors(BTreeMap<(Option<Oid>, Option<Oid>), Lines>);

impl Survivors {
    /// Whether the work lives on in other files, moved there by this commit or an earlier one.
    fn include(&mut self, step: &Step, trace: &Trace) -> Result<bool> {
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
                || !(is_now || footprint::is_alike(&change.path, &trace.path))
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

fn finding(step: &Step, cuts: &[Cut], victims: Vec<(&Story, Loss)>) -> Finding {
    let is_lost = |path: &&String| {
        victims.iter().any(|(_, loss)| loss.traces.iter().any(|trace| trace.path == **path))
    };
    let files: Vec<_> = cuts.iter().map(|cut| &cut.change.path).filter(is_lost).cloned().collect();
    let ids: Vec<_> = victims.iter().map(|(story, _)| story.id.clone()).collect();
    let share = if victims.iter().all(|(_, loss)| loss.is_whole) { "all" } else { "most" };
    let (noun, verb) = if ids.len() == 1 { ("story", "is") } else { ("stories", "are") };
    let message = format!(
        "{noun} {} {verb} still marked done, but {share} of the work was undone in {}",
        text::line(&text::list(&ids, 6), 200),
        text::line(&text::list(&files, 4), 300),
    );
    let reopen = format!("ralph-git story reopen {}", text::shell_words(&ids, 1));
    let restore = restore_command(step.before.commit, &files);
    let advice = match step.is_staged() {
        true => format!(
            "if the work must go, clear the flag in this commit ({reopen}); else keep it: {restore}"
        ),
        false => format!("clear the flag ({reopen}), or bring the work back: {restore}"),
    };
    Finding::new(ErasedWork::KIND, Level::Warning, step, message)
        .files(files)
        .stories(ids)
        .advice(advice)
        .until(Cure::Reinstated(victims.into_iter().map(|victim| victim.1).collect()))
}
