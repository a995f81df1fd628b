//! Tracks which conversations are running a loop. Each has a file that counts its turns.

use std::path::PathBuf;

use crate::git::Repo;
use crate::ops::commit::review::Actor;
use crate::util::error::Result;
use crate::util::files;

/// Old files are pruned, because a conversation that is closed mid-loop leaves its file behind.
const FILES_KEPT: usize = 64;

pub struct Conversation {
    folder: PathBuf,
    /// A hash of the session's id, which is not a safe file name and should not be stored.
    label: String,
}

impl Conversation {
    pub fn new(repo: &Repo, session_id: &str) -> Self {
        Self { folder: repo.cache_dir().join("conversations"), label: Actor::label(session_id) }
    }

    /// How many turns have begun, or `None` if the conversation is not running a loop.
    pub fn turns(&self) -> Option<u32> {
        let bytes = files::read(&self.folder.join(&self.label), 16).ok()??;
        str::from_utf8(&bytes).ok()?.parse().ok()
    }

    pub fn set_turns(&self, turns: u32) -> Result<()> {
        files::keep_newest(&self.folder, FILES_KEPT);
        files::write(&self.folder.join(&self.label), turns.to_string().as_bytes())
    }

    pub fn end(&self) -> Result<()> {
        files::remove(&self.folder.join(&self.label))
    }
}
