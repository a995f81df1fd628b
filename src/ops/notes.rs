//! A person's notes to the loop. Each stays in the briefing until an iteration has had it.
//!
//! `note` also writes to the progress log. But the briefing quotes only the log's last entry, and
//! an agent at work may overwrite the file. So each waiting note has a file in the git directory.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::history::status::Status;
use crate::ops::journal::Journal;
use crate::parse::stamp::Stamp;
use crate::util::error::Result;
use crate::util::{files, text};

/// How many characters of notes one briefing holds. Further notes wait for the next.
pub const BUDGET: usize = 1600;
/// What a note takes up in a briefing besides its text.
const MARKUP: usize = "- \n".len();
/// If no loop takes them, older notes remain only in the progress log.
const NOTES_KEPT: usize = 100;
const RECENT_COMMITS: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    /// HEAD and the journal's last record when `resume` first printed the note.
    shown: Option<(Oid, u64)>,
    #[serde(skip)]
    path: PathBuf,
}

pub fn leave(repo: &Repo, words: &str) -> Result<()> {
    let name =
        format!("{}-{}.json", Timestamp::now().strftime("%Y%m%d-%H%M%S-%9f"), std::process::id());
    let text = text::line(words, BUDGET - MARKUP);
    files::keep_newest(&folder(repo), NOTES_KEPT);
    Note { text, shown: None, path: folder(repo).join(name) }.save()
}

/// The oldest waiting notes, as many as fit in one briefing.
pub fn waiting(repo: &Repo) -> Vec<Note> {
    let mut paths = files::list(&folder(repo));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let notes = paths.into_iter().filter_map(|path| {
        let note: Note = files::read_json(&path, 1 << 20)?;
        Some(Note { path, text: text::line(&note.text, BUDGET - MARKUP), ..note })
    });
    let mut used = 0;
    notes
        .take_while(|note| {
            used += note.text.chars().count() + MARKUP;
            used <= BUDGET
        })
        .collect()
}

/// Removes notes that an iteration has had.
pub fn remove(notes: &[Note]) -> Result<()> {
    notes.iter().try_for_each(|note| files::remove(&note.path))
}

/// For a user's own loop, where nothing says when an iteration starts. A note is removed once
/// an agent has tried to commit after `resume` printed it. The rest are marked as printed.
pub fn update_unsupervised(repo: &Repo, status: &Status) -> Result<()> {
    let Some(head) = status.state().commit else { return Ok(()) };
    for note in waiting(repo) {
        if note.shown.map_or(Ok(false), |shown| has_tried_since(repo, status, shown))? {
            files::remove(&note.path)?;
        }
    }
    for note in waiting(repo).into_iter().filter(|note| note.shown.is_none()) {
        Note { shown: Some((head, Journal::of(repo).last_number())), ..note }.save()?;
    }
    Ok(())
}

/// Whether an agent has made a commit since `head`, or been refused one since `record`.
fn has_tried_since(repo: &Repo, status: &Status, (head, record): (Oid, u64)) -> Result<bool> {
    let bookkeeping = status.bookkeeping();
    for commit in repo.first_parents(status.state().commit).take(RECENT_COMMITS) {
        let commit = commit?;
        if commit.id == head {
            break;
        }
        // A loop that sets no variable can be told only by its code.
        if Stamp::read(&commit.message).in_loop()
            || repo.changes_in(&commit)?.iter().any(|change| !bookkeeping.contains(&change.path))
        {
            return Ok(true);
        }
    }
    Ok(!Journal::of(repo).refusals_after(record).is_empty())
}

impl Note {
    fn save(&self) -> Result<()> {
        files::write_json(&self.path, self)
    }
}

/// Not under the cache folder, which may be deleted at any time.
fn folder(repo: &Repo) -> PathBuf {
    repo.git_dir().join("ralph-notes")
}
