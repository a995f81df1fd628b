//! The lines that a story's commits changed in each file, and whether the changes remain.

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
    /// The file's blob before the story's first commit to it.
    pub before: Option<Oid>,
    /// The file's blob after the story's last commit to it.
    pub after: Option<Oid>,
    pub commits: Vec<Oid>,
    pub added: Lines,
    /// Set only if the story added no lines. Such work is undone when these lines return.
    pub removed: Lines,
}

/// The work that a done story has lost, file by file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErasedLines {
    pub story: StoryKey,
    /// The tree of the latest commit that erased some of the work.
    pub tree: Oid,
    /// The last commit that had been credited to the story by then.
    pub last_work: Option<Oid>,
    pub files: Vec<Arc<StoryLines>>,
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
    /// Returns `None` if the edits have no net effect on the lines, as when they only reindent.
    pub fn of(repo: &Repo, edits: &[(Oid, Change)]) -> Result<Option<Self>> {
        let (Some((_, first)), Some((_, last))) = (edits.first(), edits.last()) else {
            return Ok(None);
        };
        let (mut added, mut removed) = (Lines::default(), Lines::default());
        for (_, change) in edits {
            let old = Lines::read(repo, change.old_blob())?;
            let new = Lines::read(repo, change.new_blob())?;
            let (gained, lost) = (new.without(&old), old.without(&new));
            (added, removed) = (
                Lines::union([&added.without(&lost), &gained.without(&removed)]),
                Lines::union([&removed.without(&gained), &lost.without(&added)]),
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
    pub fn line_count(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    /// How many of the story's changed lines are still in effect in a file that has `lines`.
    pub fn count_in(&self, lines: &Lines) -> usize {
        self.added.shared_with(lines).len() + self.removed.without(lines).len()
    }

    /// Whether the work is back in its file, or in a new file that `changes` adds.
    pub fn is_restored(&self, repo: &Repo, changes: &[Change]) -> Result<bool> {
        for change in changes {
            let is_back = if change.path == self.path {
                self.count_in(&Lines::read(repo, change.new_blob())?) * 2 >= self.line_count()
            } else {
                change.old.is_none()
                    && could_be_moved(&change.path, &self.path)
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
pub fn are_resolved(losses: &[ErasedLines], timeline: &Timeline, state: &State) -> Result<bool> {
    for loss in losses.iter().filter(|loss| loss.is_current(state)) {
        if loss.files.is_empty() {
            return Ok(false);
        }
        let changes = timeline.repo.diff(loss.tree, state.tree.unwrap_or(loss.tree))?;
        for lines in &loss.files {
            if !lines.is_restored(timeline.repo, &changes)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether code could have moved between two files, because they share an extension or a stem.
pub fn could_be_moved(one: &str, other: &str) -> bool {
    fn pieces(path: &str) -> (&str, &str) {
        let name = text::last_name(path);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        // `.ts` and `.tsx` hold the same code.
        (stem, extension.trim_end_matches('x'))
    }
    let (one, other) = (pieces(one), pieces(other));
    one.0 == other.0 || one.1 == other.1
}
