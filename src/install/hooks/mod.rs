//! Getting git to run the four hooks, beside whatever it ran before.

mod folder;
mod script;

use crate::error::Result;
use crate::git::Repo;
use folder::Folder;

/// The hooks, in the order in which a commit fires them.
pub const NAMES: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/// How git comes to run the shims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// They lie in the git directory's `hooks`.
    Folder,
}

impl Placement {
    fn name(self) -> &'static str {
        "folder"
    }
}

/// Puts the hooks in place, or brings them up to date.
pub fn install(repo: &Repo) -> Result<Placement> {
    let folder = Folder::within(repo.common_dir());
    for hook in NAMES {
        folder.put(hook, &script::shim(hook, Placement::Folder)?)?;
    }
    folder.link_neighbours()?;
    Ok(Placement::Folder)
}

/// Takes the hooks out and puts back what was there.
pub fn uninstall(repo: &Repo) -> Result<()> {
    let folder = Folder::within(repo.common_dir());
    NAMES.iter().try_for_each(|hook| folder.take(hook))?;
    folder.tidy()
}

/// The hooks that a commit would not run. Starts no program.
pub fn missing(repo: &Repo) -> Vec<&'static str> {
    let folder = Folder::within(repo.common_dir());
    NAMES.into_iter().filter(|hook| !folder.holds(hook)).collect()
}
