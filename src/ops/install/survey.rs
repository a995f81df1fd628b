//! The plans and the log as `install` and `doctor` need them, and the git commands to suggest when
//! one of those files is ignored or missing.

use crate::git::{self, Repo};
use crate::ops::discover::{self, Survey};
use crate::parse::config::Config;
use crate::util::error::{Error, Result};
use crate::util::text;

/// Like [`discover::survey`], but it is an error if git ignores every plan.
pub fn run(repo: &Repo, config: &Config, folder: &str) -> Result<Survey> {
    let survey = discover::survey(repo, config, folder)?;
    match survey.plans.first().filter(|_| survey.plans_are_ignored) {
        Some(first) => Err(ignored_plan(&first.path, survey.log.as_deref(), folder)),
        None => Ok(survey),
    }
}

/// Turns paths from the top of the repository into arguments for a git command run in `folder`.
pub fn pathspecs<'a>(paths: impl IntoIterator<Item = &'a str>, folder: &str) -> String {
    let up = "../".repeat(folder.split_terminator('/').count());
    let from_here = |path: &str| match path.strip_prefix(&format!("{folder}/")) {
        Some(inner) => inner.to_owned(),
        None => format!("{up}{path}"),
    };
    let not_an_option =
        |path: String| if path.starts_with(['-', ':']) { format!("./{path}") } else { path };
    text::shell_words(paths.into_iter().map(from_here).map(not_an_option), 20)
}

/// A hint that restores `path`, if the file is committed but missing from the working tree.
pub fn restore_hint(repo: &Repo, path: &str, folder: &str) -> Result<Option<String>> {
    let is_committed = repo.file_id(repo.head_tree()?, path)?.is_some();
    if !is_committed || git::on_disk(repo.root()?, path).exists() {
        return Ok(None);
    }
    // The index may hold an edit that HEAD does not.
    let is_staged = repo.visible_files()?.iter().any(|file| file == path);
    let source = if is_staged { "" } else { "--source=HEAD --staged --worktree " };
    Ok(Some(format!("bring it back: git restore {source}{}", pathspecs([path], folder))))
}

fn ignored_plan(path: &str, log: Option<&str>, folder: &str) -> Error {
    Error::invalid(format!("git ignores the plan, {path}, so history cannot show what was done"))
        .hint(format!(
            "track it, then try again: git add -f {}",
            pathspecs([path].into_iter().chain(log), folder)
        ))
}
