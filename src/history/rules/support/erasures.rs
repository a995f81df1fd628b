//! Finds the changes in a commit that remove work, as opposed to moving it or building on it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::lines::Lines;
use super::story_lines::StoryLines;
use super::work::is_work;
use super::{intent, story_lines};
use crate::git::{Change, Oid, Repo};
use crate::history::state::{State, Step, StoryRecord};
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::Proof;
use crate::parse::{code, config};
use crate::util::error::Result;

/// An edit is a rewrite if it adds at least one line for every four that it removes.
const REWRITE_RATIO: usize = 4;
/// Smaller removals are ignored. They are common, and each would mean reading the file's history.
const MIN_REMOVED_LINES: usize = 5;

/// A change that only removes lines from a file, or restores an earlier version.
pub struct Erasure {
    pub change: Change,
    /// False if the commit adds any new line, since one call to a library can replace much code.
    pub is_certain: bool,
    is_rollback: bool,
    old: Lines,
    new: Lines,
}

/// The done stories of `parent` that the commit answers for. A merge answers only for those that no
/// other parent has done, since the commits on its sides answered for the rest.
pub fn done_stories<'a>(
    step: &'a Step,
    parent: &'a State,
) -> impl Iterator<Item = (&'a Story, &'a StoryRecord)> {
    let is_done_in_another = move |record: &StoryRecord| {
        let mut others = step.parents().filter(|it| it.commit != parent.commit);
        step.is_merge()
            && others.any(|it| it.story(record.key).is_some_and(|it| it.0.flag == Flag::Done))
    };
    let stories = parent.plans.values().flat_map(|tracked| tracked.stories());
    stories.filter(move |(story, record)| story.flag == Flag::Done && !is_done_in_another(record))
}

/// Whether the file counts as part of a story's work. Lock files and notes do not: they often
/// remain after the work is removed.
pub fn is_product(step: &Step, path: &str) -> bool {
    path != config::FILE && is_work(&step.bookkeeping, path) && !code::is_generated(path)
}

/// The erasures in the step's commit, of what `parent` had.
pub fn find(step: &Step, parent: &State) -> Result<Vec<Erasure>> {
    match () {
        () if step.is_baseline => Ok(Vec::new()),
        () if step.is_merge() => dropped_in_merge(step, parent),
        () => in_changes(step),
    }
}

/// The files in which a conflict was resolved by choosing between lines, and none was written.
fn dropped_in_merge(step: &Step, parent: &State) -> Result<Vec<Erasure>> {
    let (repo, mut erasures) = (step.repo, Vec::new());
    let records: Vec<_> = done_stories(step, parent).map(|it| it.1).collect();
    let Some(tree) = parent.tree.filter(|_| !records.is_empty()) else { return Ok(erasures) };
    for change in repo.diff(tree, step.commit.tree)? {
        let is_theirs = records.iter().copied().any(StoryRecord::may_touch(&change.path));
        if !is_theirs || !is_product(step, &change.path) {
            continue;
        }
        let (old, new) =
            (Lines::read(repo, change.old_blob())?, Lines::read(repo, change.new_blob())?);
        let mut written = new.clone();
        for tree in step.parents().filter_map(|it| it.tree) {
            written = written.without(&Lines::read(repo, repo.file_id(tree, &change.path)?)?);
        }
        if written.is_empty() {
            erasures.push(Erasure { change, is_certain: true, is_rollback: false, old, new });
        }
    }
    Ok(erasures)
}

fn in_changes(step: &Step) -> Result<Vec<Erasure>> {
    let mut erasures = Vec::new();
    let submodules = step.changes.iter().filter(|it| it.new.is_some_and(|it| it.is_submodule()));
    let submodules: Vec<_> = submodules.map(|it| format!("{}/", it.path)).collect();
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        // A file that becomes a link still exists at the link's target, as it does in a submodule.
        let is_linked = change.new.is_some() && change.new_blob().is_none();
        if is_linked
            || submodules.iter().any(|it| change.path.starts_with(it))
            || change.old_blob() == change.new_blob()
        {
            continue;
        }
        let may_touch = StoryRecord::may_touch(&change.path);
        let records = done_stories(step, step.before).map(|(_, record)| record);
        let mut owners = records.filter(|record| may_touch(record)).peekable();
        if owners.peek().is_none() || is_compiled(step, change)? {
            continue;
        }
        let is_rollback = !step.reverts.is_empty()
            || change.new_blob().is_some_and(|blob| owners.any(StoryRecord::may_replace(blob)));
        if !is_rollback
            && step.repo.size(change.new_blob())? >= step.repo.size(change.old_blob())?
        {
            continue;
        }
        let old = Lines::read(step.repo, change.old_blob())?;
        let new = Lines::read(step.repo, change.new_blob())?;
        let removed = old.without(&new).len();
        let is_trim = removed < MIN_REMOVED_LINES && !new.is_empty();
        if is_rollback || (!is_trim && new.without(&old).len() * REWRITE_RATIO < removed) {
            let change = change.clone();
            erasures.push(Erasure { change, is_certain: true, is_rollback, old, new });
        }
    }
    if erasures.iter().all(|erasure| erasure.is_rollback) {
        return Ok(erasures);
    }
    let gone: Vec<_> = erasures.iter().map(|erasure| erasure.old.without(&erasure.new)).collect();
    let gone = Lines::union(&gone);
    let is_intended = intent::asks_for_removal(step, |_| true)
        || intent::clears_leftovers(step)
        || intent::retires_feature(step);
    let added = if is_intended { gone.len() } else { new_line_count(step, &erasures, &gone)? };
    let is_rewrite = added * REWRITE_RATIO >= gone.len();
    // New code does not stand in for work whose proving tests go with it.
    let done = done_stories(step, step.before).map(|it| it.1);
    let losing_proof: Vec<_> = done.filter(|it| !is_intended && loses_proof(step, it)).collect();
    erasures.retain(|erasure| {
        let is_theirs = StoryRecord::may_touch(&erasure.change.path);
        erasure.is_rollback || !is_rewrite || losing_proof.iter().copied().any(is_theirs)
    });
    erasures.iter_mut().for_each(|erasure| erasure.is_certain = erasure.is_rollback || added == 0);
    Ok(erasures)
}

/// Whether a JavaScript file was made from TypeScript, which stays.
fn is_compiled(step: &Step, change: &Change) -> Result<bool> {
    let Some(stem) = change.path.strip_suffix(".js") else { return Ok(false) };
    let source = |end| step.repo.file_id(step.commit.tree, &format!("{stem}.{end}"));
    Ok(source("ts")?.or(source("tsx")?).is_some())
}

/// Whether the commit deletes the file of each test that the story's stamp gives as its proof.
fn loses_proof(step: &Step, record: &StoryRecord) -> bool {
    let is_deleted = |test: &String| {
        step.changes.iter().any(|it| it.new.is_none() && test.starts_with(&it.path))
    };
    record.proof.stamped.as_ref().is_some_and(|(_, proof)| {
        proof.result == Proof::Proven
            && !proof.tests.is_empty()
            && proof.tests.iter().all(is_deleted)
    })
}

/// How many new lines the commit adds. Counting stops once there are enough to replace `gone`.
fn new_line_count(step: &Step, erasures: &[Erasure], gone: &Lines) -> Result<usize> {
    let mut added = 0;
    for change in step.changes.iter().filter(|change| is_product(step, &change.path)) {
        if added * REWRITE_RATIO >= gone.len() {
            break;
        }
        if change.new.is_some()
            && !erasures.iter().any(|erasure| erasure.is_rollback && erasure.change == *change)
        {
            let new = Lines::read(step.repo, change.new_blob())?.without(gone);
            added += new.without(&Lines::read(step.repo, change.old_blob())?).len();
        }
    }
    Ok(added)
}

impl Erasure {
    /// Whether the story's lines were in the file before this change, and are gone now.
    pub fn undoes(&self, step: &Step, lines: &StoryLines) -> Result<bool> {
        let (before, after) = (lines.count_in(&self.old), lines.count_in(&self.new));
        // A revert may leave a few of the lines, because other commits have since added them too.
        let is_reverted = lines.commits.iter().all(|&commit| step.after.is_reverted(commit));
        if before == 0 || after > if is_reverted { before / 4 } else { 0 } {
            return Ok(false);
        }
        // If most lines were already gone, they were either removed gradually or built on.
        // Other new lines in the file mean that they were built on.
        if before * 2 >= lines.line_count() {
            return Ok(true);
        }
        let original = Lines::read(step.repo, lines.before)?;
        Ok(self.old.without(&lines.added).without(&original).is_empty())
    }
}

/// Detects work that moved to another file. Caches the added lines for each pair of blobs.
#[derive(Default)]
pub struct MoveDetector(BTreeMap<(Option<Oid>, Option<Oid>), Lines>);

impl MoveDetector {
    /// Whether this commit or an earlier one moved the story's lines to other files.
    pub fn was_moved(
        &mut self,
        step: &Step,
        erasure: &Erasure,
        lines: &StoryLines,
    ) -> Result<bool> {
        let Some(&last) = lines.commits.last().filter(|_| !lines.added.is_empty()) else {
            return Ok(false);
        };
        if step.after.is_reverted(last) {
            return Ok(false);
        }
        let copy = lines.after.filter(|_| lines.before.is_none());
        if copy.is_some() && step.changes.iter().any(|change| change.new_blob() == copy) {
            return Ok(true);
        }
        let since = step.repo.diff(step.repo.tree_of(Some(last))?, step.commit.tree)?;
        // Lines that later work had already replaced were not there to be moved.
        let mut missing = lines.added.shared_with(&erasure.old);
        let present = missing.len();
        let in_this_commit = step.changes.iter().map(|it| (it, true));
        for (change, is_now) in in_this_commit.chain(since.iter().map(|it| (it, false))) {
            if change.new.is_none()
                || change.path == lines.path
                || !(is_now || story_lines::could_be_moved(&change.path, &lines.path))
                || !is_product(step, &change.path)
            {
                continue;
            }
            missing = missing.without(self.gained(step.repo, change)?);
            if missing.len() * 2 <= present {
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
