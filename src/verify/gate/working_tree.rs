//! Whether the working tree can stand in for a commit, and running a job there.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::git::{FileTime, Index, Oid, Repo, WorktreeChanges};
use crate::history::state::Bookkeeping;
use crate::parse::code::{self, folders};
use crate::parse::stamp::Stamp;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::checkout;
use crate::verify::job::{Bytecode, Place};

/// Folders where a `.log` file is a test's data.
const DATA_FOLDERS: &str =
    "src test tests spec __tests__ fixtures __fixtures__ testdata examples samples";

/// How far back to look for the last commit whose gates have run.
const MOST_UNSTAMPED: usize = 50;

/// The working tree, compared with a tree that an index holds.
pub struct WorkingTree<'a> {
    repo: &'a Repo,
    console: &'a dyn Console,
    index: &'a Index<'a>,
    tree: Oid,
    compared_at: Option<FileTime>,
    /// The files that are not as `tree` has them.
    pub differences: Vec<String>,
    /// What else would make a gate see something other than the commit, worded as a hint.
    pub obstacle: Option<String>,
}

/// Whether an untracked file looks like the place where a loop sends its output.
pub fn is_output_log(path: &str) -> bool {
    let is_data = path.split('/').any(|folder| text::is_among(folder, DATA_FOLDERS));
    !is_data && (path.ends_with(".log") || text::last_name(path) == "nohup.out")
}

impl<'a> WorkingTree<'a> {
    pub fn compare(
        repo: &'a Repo,
        console: &'a dyn Console,
        index: &'a Index<'a>,
        tree: Oid,
    ) -> Result<Self> {
        let compared_at = repo.file_system_time();
        let changes = index.worktree_changes()?;
        checkout::warn_of_ignored_sources(repo, console, &changes.ignored);
        let obstacle = obstacle(repo, index, tree, &changes)?;
        let mut differences = changes.changed;
        for path in changes.untracked {
            // If some file names the log, a gate may read it.
            if !is_output_log(&path) || !repo.files_containing(text::last_name(&path))?.is_empty() {
                differences.push(path);
            }
        }
        Ok(Self { repo, console, index, tree, compared_at, differences, obstacle })
    }

    /// Runs jobs here. `None` if their result would not be, or was not, about the commit alone.
    pub fn run<T>(
        &mut self,
        unread: &Bookkeeping,
        execute: impl FnOnce(&Place) -> Result<T>,
    ) -> Result<Option<T>> {
        let is_read = |path: &str| !unread.contains(path);
        if self.obstacle.is_some() || self.differences.iter().any(|path| is_read(path)) {
            return Ok(None);
        }
        let (repo, root) = (self.repo, self.repo.root()?);
        let bytecode = Bytecode::open(Bytecode::folder_of(repo), &[root])?;
        let adjust = |command: &mut Command| bytecode.give_to(command);
        let place = Place { repo, console: self.console, root, tree: self.tree, adjust: &adjust };
        let result = execute(&place)?;

        // The gate may have changed a file, or an editor or `git stash` may have. Only a run where
        // nobody else writes can tell which.
        let writes = self.index.writes_since(self.tree, self.compared_at, &is_read)?;
        let mut changed = writes.edited;
        let is_source = |path: &String| is_read(path) && code::is_program(path);
        changed.extend(writes.untracked.into_iter().filter(is_source));
        if changed.is_empty() && !writes.has_written {
            return Ok(Some(result));
        }
        if changed.is_empty() {
            self.obstacle =
                Some("it ran in a private checkout, since files changed meanwhile".into());
        }
        self.differences.extend(changed);
        Ok(None)
    }
}

/// Finds the differences that `git status` does not show.
fn obstacle(
    repo: &Repo,
    index: &Index,
    tree: Oid,
    changes: &WorktreeChanges,
) -> Result<Option<String>> {
    let hint = |what: &str, paths: &[String], advice: &str| {
        let paths = text::line(&text::list(paths, 3), 300);
        Ok(Some(format!("it ran in a private checkout, without {what} {paths}; {advice}")))
    };
    // A tool's own folder often ignores all that is in it, and so looks empty.
    let is_tools = |name: &str| folders::is_dependencies(name) || folders::is_output(name);
    let mut empty = changes.empty_folders.clone();
    empty.retain(|path| !is_tools(text::last_name(path)));
    if !empty.is_empty() {
        return hint(
            "the folder",
            &empty,
            "git commits a folder only with a file, such as .gitkeep",
        );
    }
    let stale = stale_output(repo, tree, &changes.ignored)?;
    if !stale.is_empty() {
        return hint("the old build in", &stale, "a gate must build what it needs");
    }
    let converted = index.files_with_added_crlf(tree)?;
    if !converted.is_empty() {
        return hint("the CRLF line endings in", &converted, "the commit has LF");
    }
    if index.hides_modes()? {
        return Ok(Some(
            "it ran in a private checkout, with the file modes that are staged".into(),
        ));
    }
    if let Some(outer) = outer_workspace(repo.root()?) {
        let outer = [outer.join("node_modules").to_string_lossy().into_owned()];
        return hint("the other checkout's", &outer, "install the dependencies in this one");
    }
    // The private checkout refuses these links, and says why.
    let links = checkout::links_into_other_copies(repo, tree, repo.root()?, &index.links())?;
    Ok((!links.is_empty()).then(String::new))
}

/// The workspace that a worktree with no `node_modules` lies in. Node.js would find that one's, whose
/// links lead to that one's packages.
fn outer_workspace(root: &Path) -> Option<&Path> {
    let has = |folder: &Path, name| folder.join(name).exists();
    let is_workspace = |folder: &&Path| {
        let manifest = || fs::read_to_string(folder.join("package.json")).unwrap_or_default();
        has(folder, "node_modules")
            && has(folder, ".git")
            && (has(folder, "pnpm-workspace.yaml") || manifest().contains("\"workspaces\""))
    };
    let is_uninstalled = has(root, "package.json") && !has(root, "node_modules");
    is_uninstalled.then(|| root.ancestors().find(is_workspace))?
}

/// The ignored build folders, if the commit deletes a file. Builds rarely remove what they made
/// from it. Cargo does not use what is left over, and is slow to start again.
fn stale_output(repo: &Repo, tree: Oid, ignored: &[String]) -> Result<Vec<String>> {
    let root = repo.root()?;
    let is_build = |path: &&String| {
        text::is_among(text::last_name(path), "dist build _build out obj target")
            && !root.join(path).join("CACHEDIR.TAG").exists()
    };
    let builds: Vec<_> = ignored.iter().filter(is_build).cloned().collect();
    if builds.is_empty() {
        return Ok(builds);
    }
    // `run` and `sync` stamp commits that are made already, and perhaps several at once.
    let mut earlier = None;
    for commit in repo.first_parents(repo.head()?).take(MOST_UNSTAMPED) {
        let commit = commit?;
        if commit.tree != tree && Stamp::read(&commit.message).is_for(commit.tree) {
            earlier = Some(commit.tree);
            break;
        }
        // With no stamp at all, what was deleted before the hooks were installed does not count.
        earlier = earlier.or(Some(commit.tree).filter(|it| *it != tree));
    }
    let changes = repo.diff(earlier.unwrap_or(tree), tree)?;
    let deletes = changes.iter().any(|change| change.new.is_none() && !code::is_note(&change.path));
    Ok(if deletes { builds } else { Vec::new() })
}
