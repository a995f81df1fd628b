//! The skill file, which tells an agent how to work in a repository that uses ralph-git.

use std::path::Path;

use super::agents::Agent;
use crate::util::error::Result;
use crate::util::files;

const TEXT: &str = include_str!("../../../prompts/SKILL.md");
/// A file without these words is the user's own.
const SIGNATURE: &str = "`ralph-git install` wrote this file";

/// Writes the file, unless the user has made it their own. Returns its path if it was written.
pub fn install(root: &Path, agent: &Agent) -> Result<Option<String>> {
    let path = path(agent);
    if is_ours(root, &path)? == Some(false) {
        return Ok(None);
    }
    files::write(&root.join(&path), TEXT.as_bytes()).map(|()| Some(path))
}

/// Returns the path of the file, if there was one to remove.
pub fn uninstall(root: &Path, agent: &Agent) -> Result<Option<String>> {
    let path = path(agent);
    if is_ours(root, &path)? != Some(true) {
        return Ok(None);
    }
    files::remove_with_empty_parents(root, &root.join(&path)).map(|()| Some(path))
}

fn path(agent: &Agent) -> String {
    format!("{}/ralph-git/SKILL.md", agent.skills)
}

/// `None` if there is no such file.
fn is_ours(root: &Path, path: &str) -> Result<Option<bool>> {
    let bytes = files::read(&root.join(path), 1 << 20)?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).contains(SIGNATURE)))
}
