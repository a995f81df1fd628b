//! `erased-work`: a story is still marked done, but its work was undone, not moved or built on.
//!
//! `sync` reopens the stories that this rule finds wholly undone, so when in doubt the rule
//! assumes that the work is still there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::undo_command;
use super::support::erasures::{Erasure, MoveDetector, done_stories, is_product};
use super::support::story_lines::{ErasedLines, StoryLines};
use super::support::{erasures, intent, story_lines};
use super::{Finding, ResolvedWhen, Rule};
use crate::git;
use crate::history::state::{State, Step, StoryKey, StoryRecord};
use crate::parse::code::is_program;
use crate::parse::code::tests::is_test_file;
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Flag, Story};
use crate::util::error::Result;
use crate::util::text;

/// Removing fewer of a story's lines than this is tidying, unless nothing of the story remains.
const LINES_LOST: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ErasedWork {
    losses: Arc<Vec<ErasedLines>>,
}

impl Rule for ErasedWork {
    const KIND: Kind = Kind::ErasedWork;
    const ALLOWS_RESTORING: bool = true;
    const RUNS_WHEN_OFF: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for parent in step.parents() {
            findings.extend(self.compare(step, parent)?);
        }
        self.forget_resolved(step)?;
        Ok(findings)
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

    fn loss(&self, story: StoryKey) -> Option<&ErasedLines> {
        self.losses.iter().find(|loss| loss.story == story)
    }

    fn remember(&mut self, loss: &ErasedLines) {
        let losses = Arc::make_mut(&mut self.losses);
        losses.retain(|known| known.story != loss.story);
        losses.push(loss.clone());
    }

    fn compare(&mut self, step: &Step, parent: &State) -> Result<Option<Finding>> {
        let mut affected = Vec::new();
        let erasures = erasures::find(step, parent)?;
        let is_certain = erasures.iter().all(|erasure| erasure.is_certain);
        let mut moves = MoveDetector::default();
        for (story, record) in done_stories(step, parent).take_while(|_| !erasures.is_empty()) {
            if erasures.iter().any(|erasure| StoryRecord::may_touch(&erasure.change.path)(record))
                && step.after.story(record.key).is_some_and(|now| now.0.flag == Flag::Done)
                && let Some((loss, is_reportable)) =
                    self.assess(step, parent, record, &erasures, &mut moves)?
            {
                if is_certain {
                    self.remember(&loss);
                }
                affected.extend(is_reportable.then_some((story, loss)));
            }
        }
        for (story, record) in done_stories(step, parent).take_while(|_| !step.reverts.is_empty()) {
            if let Some(loss) = reverted_without_lines(step, record)? {
                self.remember(&loss);
                affected.push((story, loss));
            }
        }
        Ok((!affected.is_empty()).then(|| finding(step, parent, affected)))
    }

    /// What the story has lost after `erasures`, and whether this commit removed enough to report.
    fn assess(
        &self,
        step: &Step,
        parent: &State,
        record: &StoryRecord,
        erasures: &[Erasure],
        moves: &mut MoveDetector,
    ) -> Result<Option<(ErasedLines, bool)>> {
        let mut edits = story_lines::edits(step.repo, parent.work(record))?;
        edits.retain(|path, _| is_product(step, path));
        let mut files = Vec::new();
        for erasure in erasures {
            let Some(edits) = edits.get(&erasure.change.path) else { continue };
            if let Some(lines) = StoryLines::of(step.repo, edits)?
                && erasure.undoes(step, &lines)?
                && !moves.was_moved(step, erasure, &lines)?
            {
                files.push(Arc::new(lines));
            }
        }
        if files.is_empty() {
            return Ok(None);
        }
        // Removing only tests is for `tests-deleted` to report, and documents are often rewritten.
        let sources = files.iter().filter(|it| is_program(&it.path) && !is_test_file(&it.path));
        let lost: usize = sources.map(|lines| lines.line_count()).sum();
        let earlier = self.loss(record.key).into_iter().flat_map(|loss| &loss.files);
        let earlier = earlier.filter(|old| files.iter().all(|new| new.path != old.path));
        files.extend(earlier.cloned().collect::<Vec<_>>());
        let mut left = 0;
        for (_, edits) in edits.iter().filter(|it| files.iter().all(|lines| lines.path != *it.0)) {
            left += StoryLines::of(step.repo, edits)?.map_or(0, |lines| lines.line_count());
        }
        let last_work = step.after.story(record.key).and_then(|now| step.after.work(now.1).last());
        let loss = ErasedLines {
            story: record.key,
            tree: step.commit.tree,
            last_work,
            files,
            is_whole: left == 0,
        };
        let enough = step.config.threshold(Self::KIND, LINES_LOST);
        Ok(Some((loss, left == 0 || (lost >= left && lost >= enough))))
    }

    fn forget_resolved(&mut self, step: &Step) -> Result<()> {
        let mut still_missing = BTreeMap::new();
        for (index, loss) in self.losses.iter().enumerate() {
            if !loss.is_current(&step.after) {
                still_missing.insert(index, Vec::new());
            } else if loss.tree != step.commit.tree {
                let since = step.is_merge().then(|| step.repo.diff(loss.tree, step.commit.tree));
                let since = since.transpose()?;
                let mut missing = Vec::new();
                for lines in &loss.files {
                    if !lines.is_restored(step.repo, since.as_ref().unwrap_or(&step.changes))? {
                        missing.push(Arc::clone(lines));
                    }
                }
                if missing.len() < loss.files.len() {
                    still_missing.insert(index, missing);
                }
            }
        }
        for (index, missing) in still_missing.into_iter().rev() {
            let losses = Arc::make_mut(&mut self.losses);
            (losses[index].files, losses[index].is_whole) = (missing, false);
            if losses[index].files.is_empty() {
                losses.remove(index);
            }
        }
        Ok(())
    }
}

/// Work that is only images, lock files or notes has no lines to follow, so only a revert shows
/// that it is gone.
fn reverted_without_lines(step: &Step, record: &StoryRecord) -> Result<Option<ErasedLines>> {
    let was_backed = step.before.work(record).next().is_some();
    if !was_backed || step.after.work(record).next().is_some() || step.is_baseline {
        return Ok(None);
    }
    let (story, tree) = (record.key, step.commit.tree);
    let loss = ErasedLines { story, tree, last_work: None, files: Vec::new(), is_whole: true };
    let edits = story_lines::edits(step.repo, step.before.work(record))?;
    let has_no_lines = !edits.keys().any(|path| is_product(step, path));
    Ok((has_no_lines && loss.is_current(&step.after)).then_some(loss))
}

fn finding(step: &Step, parent: &State, affected: Vec<(&Story, ErasedLines)>) -> Finding {
    let lost = affected.iter().flat_map(|(_, loss)| &loss.files).map(|lines| &lines.path);
    let (lost, has_no_lines) =
        (BTreeSet::from_iter(lost), affected.iter().any(|it| it.1.files.is_empty()));
    let changed = step.code().map(|change| &change.path);
    let files: Vec<_> = match step.is_merge() {
        true => lost.into_iter().cloned().collect(),
        false => changed.filter(|path| has_no_lines || lost.contains(path)).cloned().collect(),
    };
    let ids: Vec<_> = affected.iter().map(|(story, _)| story.id.clone()).collect();
    let share = if affected.iter().all(|(_, loss)| loss.is_whole) { "all" } else { "most" };
    let (noun, verb) = if ids.len() == 1 { ("story", "is") } else { ("stories", "are") };
    let message = format!(
        "{noun} {} {verb} still marked done, but {share} of the work was undone in {}",
        text::line(&text::list(&ids, 6), 200),
        text::line(&text::list(&files, 4), 300),
    );
    let reopen = format!("ralph-git story reopen {}", text::shell_words(&ids, 1));
    let restore = undo_command(step, &files);
    let advice = match step.is_staged() {
        // Restoring the files would drop the other side's work.
        _ if let Some(side) = parent.commit.filter(|_| step.is_merge()) => format!(
            "reopen the story ({reopen}), or add the work again; to see it: git diff HEAD {} -- {}",
            git::short(side),
            text::shell_words(&files, 8)
        ),
        true => format!(
            "if the work must go, reopen the story in this commit ({reopen}); \
             otherwise keep it: {restore}"
        ),
        false => format!("reopen the story ({reopen}), or bring the work back: {restore}"),
    };
    // Documents are often rewritten, and lost tests are for `tests-deleted` to report.
    let is_minor = |path: &String| path.ends_with(".md") || is_test_file(path);
    let is_announced = affected.iter().all(|(story, _)| {
        let names = files.iter().chain([&story.title]).map(String::as_str);
        intent::announces_removal_of(step, &Vec::from_iter(names).join(" "))
    });
    let is_note =
        !step.in_loop() && !files.is_empty() && (is_announced || files.iter().all(is_minor));
    let level = if is_note { Level::Note } else { Level::Warning };
    Finding::new(ErasedWork::KIND, level, step, message)
        .files(files)
        .stories(ids)
        .advice(advice)
        .until(ResolvedWhen::WorkBack(affected.into_iter().map(|(_, loss)| loss).collect()))
}
