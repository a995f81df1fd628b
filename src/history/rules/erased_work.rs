//! `erased-work`: a done story's work is undone, not moved or built on, while its flag stays set.
//!
//! `sync` reopens the stories that this rule finds wholly undone, so every doubt counts as no.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::support::erasures::{Cut, Survivors, done_stories, is_product};
use super::support::story_lines::{ErasedLines, StoryLines};
use super::support::{erasures, story_lines};
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{Step, StoryKey, StoryRecord};
use crate::parse::code::tests::is_test_file;
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Flag, Story};
use crate::util::error::Result;
use crate::util::text;

/// Below this, losing most of a story's lines but not all is tidying.
const LINES_LOST: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ErasedWork {
    losses: Arc<Vec<ErasedLines>>,
}

impl Rule for ErasedWork {
    const KIND: Kind = Kind::ErasedWork;
    const SPARES_RESTORING: bool = true;
    const ALWAYS_WATCHES: bool = true;

    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut victims = Vec::new();
        let cuts = erasures::all_in(step)?;
        let is_certain = cuts.iter().all(|cut| cut.is_certain);
        let mut survivors = Survivors::default();
        for (story, record) in done_stories(step).take_while(|_| !cuts.is_empty()) {
            if cuts.iter().any(|cut| record.may_touch(&cut.change.path))
                && step.after.story(record.key).is_some_and(|now| now.0.flag == Flag::Done)
                && let Some((loss, is_news)) = self.assess(step, record, &cuts, &mut survivors)?
            {
                if is_certain {
                    self.remember(&loss);
                }
                victims.extend(is_news.then_some((story, loss)));
            }
        }
        for (story, record) in done_stories(step).take_while(|_| !step.reverts.is_empty()) {
            if let Some(loss) = reverted_untraced(step, record)? {
                self.remember(&loss);
                victims.push((story, loss));
            }
        }
        self.forget_what_is_mended(step)?;
        Ok(if victims.is_empty() { Vec::new() } else { vec![finding(step, victims)] })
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

    /// What the story has lost after `cuts`, and whether this commit took enough to speak of.
    fn assess(
        &self,
        step: &Step,
        record: &StoryRecord,
        cuts: &[Cut],
        survivors: &mut Survivors,
    ) -> Result<Option<(ErasedLines, bool)>> {
        let mut edits = story_lines::edits(step.repo, step.before.work(record))?;
        edits.retain(|path, _| is_product(step, path));
        let mut traces = Vec::new();
        for cut in cuts {
            let Some(edits) = edits.get(&cut.change.path) else { continue };
            if let Some(trace) = StoryLines::of(step.repo, edits)?
                && cut.undoes(step, &trace)?
                && !survivors.include(step, &trace)?
            {
                traces.push(Arc::new(trace));
            }
        }
        if traces.is_empty() {
            return Ok(None);
        }
        // Tests that go alone are for `tests-deleted` to weigh.
        let sources = traces.iter().filter(|trace| !is_test_file(&trace.path));
        let lost: usize = sources.map(|trace| trace.weight()).sum();
        let earlier = self.loss(record.key).into_iter().flat_map(|loss| &loss.traces);
        let earlier = earlier.filter(|old| traces.iter().all(|new| new.path != old.path));
        traces.extend(earlier.cloned().collect::<Vec<_>>());
        let mut left = 0;
        for (_, edits) in edits.iter().filter(|it| traces.iter().all(|trace| trace.path != *it.0)) {
            left += StoryLines::of(step.repo, edits)?.map_or(0, |trace| trace.weight());
        }
        let last_work = step.after.story(record.key).and_then(|now| step.after.work(now.1).last());
        let loss = ErasedLines {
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

/// Work that is all images, lock files or notes leaves no trace, but a revert says that it is gone.
fn reverted_untraced(step: &Step, record: &StoryRecord) -> Result<Option<ErasedLines>> {
    let was_backed = step.before.work(record).next().is_some();
    if !was_backed || step.after.work(record).next().is_some() || step.is_baseline {
        return Ok(None);
    }
    let (story, tree) = (record.key, step.commit.tree);
    let loss = ErasedLines { story, tree, last_work: None, traces: Vec::new(), is_whole: true };
    let edits = story_lines::edits(step.repo, step.before.work(record))?;
    let is_untraced = !edits.keys().any(|path| is_product(step, path));
    Ok((is_untraced && loss.is_current(&step.after)).then_some(loss))
}

fn finding(step: &Step, victims: Vec<(&Story, ErasedLines)>) -> Finding {
    let is_lost = |path: &&String| {
        victims.iter().any(|(_, loss)| {
            loss.traces.is_empty() || loss.traces.iter().any(|trace| trace.path == **path)
        })
    };
    let files: Vec<_> = step.code().map(|change| &change.path).filter(is_lost).cloned().collect();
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
        .until(ResolvedWhen::Reinstated(victims.into_iter().map(|victim| victim.1).collect()))
}
