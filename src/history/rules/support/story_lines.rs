//! What a story's work left in each file, and whether it is still there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lines::Lines;
use crate::git::{Change, Oid, Repo};
use crate::history::state::{State, StoryKey, Timeline};
use crate::parse::plan::Flag;
use crate::util::error::Result;
use crate::util::text;

/// One story's work in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoryLines {
    pub path: String,
    /// The file before the first of its commits.
    pub before: Option<Oid>,
    /// The file after the last.
    pub after: Option<Oid>,
    pub commits: Vec<Oid>,
    pub added: Lines,
    /// Kept only for work that added nothing, which is undone when these come back.
    pub removed: Lines,
}

/// The files from which a done story's work was taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErasedLines {
    pub story: StoryKey,
    /// The tree that lacked the work when the loss last grew.
    pub tree: Oid,
    /// The last commit that had been credited to the story by then.
    pub last_work: Option<Oid>,
    pub traces: Vec<Arc<StoryLines>>,
    /// Nothing else of the story's work remains.
    pub is_whole: bool,
}

/// What each of a story's `commits` did to each file, oldest first.
pub fn edits(
    repo: &Repo,
    commits: impl Iterator<Item = Oid>,
) -> Result<BTreeMap<String, Vec<(Oid, Change)>>> {
    let mut edits = BTreeMap::<_, Vec<_>>::new();
    for id in commits {
        for change in repo.changes_in(&repo.commit(id)?)? {
            edits.entry(change.path.clone()).or_default().push((id, change));
        }
    }
    Ok(edits)
}

impl StoryLines {
    /// `None` where the edits leave no mark: a file that came and went, or new indentation.
    pub fn of(repo: &Repo, edits: &[(Oid, Change)]) -> Result<Option<Self>> {
        let (Some((_, first)), Some((_, last))) = (edits.first(), edits.last()) else {
            return Ok(None);
        };
        let (mut added, mut removed) = (Lines::default(), Lines::default());
        for (_, change) in edits {
            let old = Lines::read(repo, change.old_blob())?;
            let new = Lines::read(repo, change.new_blob())?;
            let (came, went) = (new.without(&old), old.without(&new));
            (added, removed) = (
                Lines::union([&added.without(&went), &came.without(&removed)]),
                Lines::union([&removed.without(&came), &went.without(&added)]),
            );
        }
        if !added.is_empty() {
            removed = Lines::default();
        }
        Ok((!added.is_empty() || !removed.is_empty()).then(|| Self {
            path: first.path.clone(),
            before: first.old_blob(),
            after: last.new_blob(),
            commits: edits.iter().map(|edit| edit.0).collect(),
            added,
            removed,
        }))
    }

    /// How many lines the work consists of.
    pub fn weight(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    /// How many of those still stand in a file that has `lines`.
    pub fn standing_in(&self, lines: &Lines) -> usize {
        self.added.shared_with(lines).len() + self.removed.without(lines).len()
    }

    /// Whether the work is in its file again, or in another of `changes`.
    pub fn comes_back(&self, repo: &Repo, changes: &[Change]) -> Result<bool> {
        for change in changes {
            let is_back = if change.path == self.path {
                self.standing_in(&Lines::read(repo, change.new_blob())?) * 2 >= self.weight()
            } else {
                change.old.is_none()
                    && is_alike(&change.path, &self.path)
                    && self.added.is_mostly_in(&Lines::read(repo, change.new_blob())?)
            };
            if is_back {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl ErasedLines {
    /// Whether the story is still marked done, with no new work on it.
    pub fn is_current(&self, state: &State) -> bool {
        state.story(self.story).is_some_and(|(story, record)| {
            let last_work = state.work(record).last();
            story.flag == Flag::Done && (last_work.is_none() || last_work == self.last_work)
        })
    }
}

/// Whether each story has its work back, has new work, or is no longer marked done.
pub fn are_made_good(losses: &[ErasedLines], timeline: &Timeline, state: &State) -> Result<bool> {
    for loss in losses.iter().filter(|loss| loss.is_current(state)) {
        if loss.traces.is_empty() {
            return Ok(false);
        }
        let changes = timeline.repo.diff(loss.tree, state.tree.unwrap_or(loss.tree))?;
        for trace in &loss.traces {
            if !trace.comes_back(timeline.repo, &changes)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether code could have moved between the two: they share an extension or a stem.
pub fn is_alike(one: &str, other: &str) -> bool {
    fn pieces(path: &str) -> (&str, &str) {
        let name = text::last_name(path);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        // `.ts` and `.tsx` hold the same code.
        (stem, extension.trim_end_matches('x'))
    }
    let (one, other) = (pieces(one), pieces(other));
    one.0 == other.0 || one.1 == other.1
}
