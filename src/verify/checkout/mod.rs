//! A private checkout that can hold any tree, so that jobs see that tree and nothing else.
//!
//! Commits use one that is kept between runs. Replay and bisect use temporary ones. Either way,
//! nothing that was built from one tree is left for the next.

mod borrow;
mod cargo;
mod furnish;
mod ignored_sources;
mod links;
mod location;
mod parallel;
mod python;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use furnish::{furnish, require_no_outside_install};
pub use ignored_sources::{sources_at, warn_of_ignored_sources};
pub use links::links_into_other_copies;
pub use parallel::in_parallel;
use tempfile::TempDir;

use super::job::{self, Cause, Endings, Failure, GateResult, Job, Pass, Place, search_paths};
use crate::git::{self, Oid, Repo, TempWorktree};
use crate::history::state::Bookkeeping;
use crate::parse::code::{self, folders};
use crate::parse::config::{self, Setup};
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::{process, text};

/// Slow tools check each entry in these caches against its source, so they can stay.
const CACHES_KEPT: &[&str] = &[".mypy_cache", ".gradle"];

pub struct Checkout<'a> {
    repo: &'a Repo,
    console: &'a dyn Console,
    worktree: TempWorktree,
    folder: PathBuf,
    installed: Option<Installed>,
    /// The folders, from the root, that go first on `PYTHONPATH`.
    python_path: Option<Vec<PathBuf>>,
    /// Held until this is dropped, or the process dies.
    _lock: File,
    /// Last, so that it is removed after the lock is released.
    _temporary: Option<TempDir>,
}

/// What a `setup` left in the checkout. It stays while the setup's inputs are the same.
struct Installed {
    setup: Setup,
    inputs: String,
    paths: Vec<String>,
}

/// The working files that are not as `tree` has them.
pub fn differences(repo: &Repo, tree: Oid) -> Result<Vec<String>> {
    if repo.work_dir().is_none() {
        return Ok(Vec::new());
    }
    let index = repo.index();
    let changes = index.worktree_changes()?;
    // An index with conflicts has no tree.
    let staged = index.tree().or_else(|_| repo.tree_of(repo.head()?))?;
    let in_index = repo.diff(tree, staged)?.into_iter().map(|change| change.path);
    Ok(changes.changed.into_iter().chain(changes.untracked).chain(in_index).collect())
}

/// As [`differences`], with perhaps a few more, but without writing to the repository.
pub fn possible_differences(repo: &Repo, tree: Oid) -> Result<Vec<String>> {
    if repo.work_dir().is_none() {
        return Ok(Vec::new());
    }
    let committed = repo.diff(tree, repo.tree_of(repo.head()?)?)?;
    Ok(repo.uncommitted()?.into_iter().chain(committed.into_iter().map(|it| it.path)).collect())
}

impl<'a> Checkout<'a> {
    /// This worktree's lasting checkout. Waits for any other process that is using it.
    pub fn reused(repo: &'a Repo, console: &'a dyn Console) -> Result<Self> {
        Self::open(repo, console, &location::folder_for(repo)?)
    }

    /// A new checkout, which is removed when it is dropped.
    pub fn temporary(repo: &'a Repo, console: &'a dyn Console) -> Result<Self> {
        process::catch_interrupts();
        let folder = TempDir::with_prefix("ralph-git-").cannot_use(&std::env::temp_dir())?;
        let checkout = Self::open(repo, console, folder.path())?;
        Ok(Self { _temporary: Some(folder), ..checkout })
    }

    fn open(repo: &'a Repo, console: &'a dyn Console, folder: &Path) -> Result<Self> {
        job::require_outside_gates(repo)?;
        fs::create_dir_all(folder).cannot_use(folder)?;
        let folder = folder.canonicalize().cannot_use(folder)?;
        let _lock = location::wait_for_lock(&folder.join("lock"), console)?;
        // Some tools take a project's name from its folder.
        let name = repo.work_dir().and_then(Path::file_name).unwrap_or("project".as_ref());
        let worktree =
            TempWorktree::open(repo, folder.join("tree").join(name), folder.join("git"))?;
        let (installed, python_path, _temporary) = (None, None, None);
        Ok(Self { repo, console, worktree, folder, installed, python_path, _lock, _temporary })
    }

    pub fn repo(&self) -> &'a Repo {
        self.repo
    }

    /// Puts this checkout ahead of any editable Python install of the working tree. A gate's script
    /// can undo that, so it suits only a caller to whom a wrong pass does no harm.
    pub fn shadow_editable_installs(&mut self) {
        if let (None, Some(work_dir)) = (&self.python_path, self.repo.work_dir()) {
            self.python_path = Some(python::import_folders(work_dir));
        }
    }

    pub fn root(&self) -> &Path {
        self.worktree.root()
    }

    /// Checks out `tree`, as if staged on `head`, with the working tree's ignored dependencies.
    ///
    /// `differences` are the working files that are not as in `tree`. Returns those that a job
    /// could still read, in which case its result would not be about `tree`.
    pub fn hold(
        &mut self,
        tree: Oid,
        head: Option<Oid>,
        differences: &[String],
    ) -> Result<Vec<String>> {
        self.installed = None;
        self.replace_files(tree, head)?;
        if let Some(work_dir) = self.repo.work_dir() {
            // If this fails, the first build is only slower.
            cargo::seed(work_dir, self.root()).ok();
        }
        self.borrow(tree, &self.repo.ignored()?, differences)
    }

    /// Checks out a past commit, with the dependencies that `setup` installs or else with those of
    /// the working tree. The failure is that of the setup.
    pub fn hold_commit(
        &mut self,
        commit: Oid,
        setup: Option<&Setup>,
    ) -> Result<Result<(), Box<Failure>>> {
        self.console.status(Some(&format!("checking out {}", git::short(commit))));
        let tree = self.repo.tree_of(Some(commit))?;
        let differences = possible_differences(self.repo, tree)?;
        let reachable = match setup {
            None => self.hold(tree, Some(commit), &differences)?,
            Some(setup) => match self.hold_with(setup, tree, Some(commit), &differences)? {
                Ok(reachable) => reachable,
                Err(failure) => return Ok(Err(failure)),
            },
        };
        if reachable.is_empty() {
            return Ok(Ok(()));
        }
        Err(Error::invalid(format!(
            "at {} the gates would read the working tree's {} through a link, a submodule or \
             an editable install",
            git::short(commit),
            text::list(&reachable, 8)
        ))
        .hint(format!(
            "run this in a fresh clone, with a `setup` in {} that installs the dependencies",
            config::FILE
        )))
    }

    /// As [`Self::hold`], but `setup` installs the dependencies.
    pub fn hold_with(
        &mut self,
        setup: &Setup,
        tree: Oid,
        head: Option<Oid>,
        differences: &[String],
    ) -> Result<Result<Vec<String>, Box<Failure>>> {
        let (gate, everything) = (setup.as_gate(), Bookkeeping::default());
        let inputs = job::fingerprint(self.repo, tree, gate.inputs.as_ref(), &everything)?;
        // A setup that also builds the project has to do so for each tree.
        let is_build = |path: &String| folders::may_be_output(last_folder(path));
        self.installed.take_if(|installed| {
            (&installed.setup, &installed.inputs) != (setup, &inputs)
                || installed.paths.iter().any(is_build)
        });
        self.replace_files(tree, head)?;
        // No ignored file is borrowed, since the setup would write to it through the link.
        let reachable = self.borrow(tree, &[], differences)?;
        if self.installed.is_none() && reachable.is_empty() {
            // An installer may rewrite a lock file. `attempt` puts the commit's version back.
            let result = self.attempt(&Job::gate(gate), &everything)?;
            let is_harmless =
                |cause: &Cause| matches!(cause, Cause::Edited(_) | Cause::MissingSubmodule);
            if let Some(failure) = result.err().filter(|failure| !is_harmless(&failure.cause)) {
                return Ok(Err(failure));
            }
            let mut paths = self.worktree.untracked_files()?;
            paths.retain(|path| !is_cache(path) && last_folder(path) != "__pycache__");
            self.installed = Some(Installed { setup: setup.clone(), inputs, paths });
        }
        Ok(Ok(reachable))
    }

    /// Makes the next tree install its dependencies from nothing, in case a gate wrote to them.
    pub fn forget_dependencies(&mut self) {
        self.installed = None;
    }

    /// Runs the job, with its retries. `unread` is what it may change and still pass.
    pub fn run(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        job::with_retries(job, || self.attempt(job, unread))
    }

    /// Runs the job once, and puts back any tracked file that it changed.
    pub fn attempt(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        let (result, tree) =
            (self.execute(|place| job::execute(place, job))?, self.worktree.tree()?);
        let mut edits = self.worktree.edits(&|path| !unread.contains(path))?;
        if !edits.is_empty() {
            self.worktree.switch(tree, None)?;
        }
        edits.retain(|path| job.has_input(path));
        Ok(match result {
            Ok(Pass { report, .. }) if !edits.is_empty() => {
                let failure = Failure::new(job, Cause::Edited(edits), String::new());
                Err(Box::new(Failure { report, ..*failure }))
            }
            result => result,
        })
    }

    /// Runs jobs at the same time. `None` if any of them wrote code, even if only for a while, since
    /// another may have read it. The checkout must then be filled again.
    pub fn run_together(
        &mut self,
        jobs: &[&Job],
        unread: &Bookkeeping,
        keep_going: bool,
    ) -> Result<Option<Endings>> {
        let is_read = |path: &str| !unread.contains(path);
        let (started, new_before) = (self.repo.file_system_time(), self.worktree.new_files()?);
        let endings = self.execute(|place| job::execute_together(place, jobs, keep_going))?;
        let mut written = self.worktree.new_files()?;
        written.retain(|path| {
            (path.ends_with('/') || code::is_program(path)) && !new_before.contains(path)
        });
        written.extend(started.into_iter().flat_map(|time| self.worktree.written_since(time)));
        written.extend(self.worktree.edits(&is_read)?);
        Ok((!written.iter().any(|path| is_read(path))).then_some(endings))
    }

    fn execute<T>(&self, execute: impl FnOnce(&Place) -> Result<T>) -> Result<T> {
        let (repo, root, tree) = (self.repo, self.root(), self.worktree.tree()?);
        let (work_dir, python_path) = (repo.work_dir(), &self.python_path);
        let adjust = |command: &mut Command| {
            // Python would write through the links to borrowed packages.
            command.env("PYTHONDONTWRITEBYTECODE", "1");
            if let Some(work_dir) = work_dir {
                search_paths::redirect(command, work_dir, root);
            }
            let folders = python_path.iter().flatten().map(|folder| root.join(folder));
            search_paths::put_first(command, "PYTHONPATH", folders.collect());
        };
        let place = Place { repo, console: self.console, root, tree, adjust: &adjust };
        execute(&place)
    }

    /// The new files and folders that git does not ignore, less those that were borrowed.
    pub fn leftovers(&self) -> Result<Vec<String>> {
        let mut paths = self.worktree.new_files()?;
        paths.retain(|path| self.repo.work_dir().is_none_or(|it| !git::on_disk(it, path).exists()));
        Ok(paths)
    }

    /// Leaves only the files of `tree`, the installed dependencies and the caches that are safe.
    fn replace_files(&mut self, tree: Oid, head: Option<Oid>) -> Result<()> {
        let switch = || {
            let mut kept = self.prune_caches()?;
            kept.extend(self.installed.iter().flat_map(|installed| installed.paths.clone()));
            borrow::give_back(self.root(), &self.borrowed_list())?;
            self.worktree.switch(tree, head)?;
            self.worktree.clean(&kept)
        };
        if switch().is_err() {
            // All of it is a cache, so after any damage it can simply be made again.
            self.installed = None;
            self.worktree.start_again(self.repo)?;
            self.worktree.switch(tree, head)?;
        }
        Ok(())
    }

    /// Removes the project's own code from the build caches, and returns the paths of the caches.
    fn prune_caches(&self) -> Result<Vec<String>> {
        // mypy compares times to the second, and would miss a change that follows more quickly.
        let checked_out = fs::metadata(self.borrowed_list()).and_then(|list| list.modified());
        let is_old = |time: std::time::SystemTime| {
            time.elapsed().is_ok_and(|age| age > Duration::from_secs(1))
        };
        let mut caches = self.worktree.untracked_files()?;
        caches.retain(|path| is_cache(path));
        for path in caches.iter().filter(|path| last_folder(path) == "target") {
            cargo::keep_only_dependencies(&git::on_disk(self.root(), path))?;
        }
        if !checked_out.is_ok_and(is_old) {
            caches.retain(|path| last_folder(path) != ".mypy_cache");
        }
        Ok(caches)
    }

    /// Borrows the submodules and the `ignored` dependencies. Returns as [`Self::hold`] does.
    fn borrow(&self, tree: Oid, ignored: &[String], differences: &[String]) -> Result<Vec<String>> {
        let (repo, root, links) = (self.repo, self.root(), self.worktree.links());
        let foreign = links_into_other_copies(repo, tree, root, &links)?;
        if !foreign.is_empty() {
            return Err(Error::refused(format!(
                "the link {} leads into another copy of this project, so the gates would read \
                 that copy's files instead of the commit's",
                text::line(&text::list(&foreign, 5), 400)
            ))
            .hint("replace it with a relative link, and commit that"));
        }
        let Some(work_dir) = repo.work_dir() else { return Ok(Vec::new()) };
        let list = self.borrowed_list();
        let mut reachable = borrow::borrow(repo, tree, ignored, root, &list, differences)?;
        if self.python_path.is_none() {
            reachable.extend(python::reachable_from_outside(work_dir, differences));
        }
        reachable.extend(links::reachable(root, &links, work_dir, differences));
        Ok(reachable)
    }

    /// The file that lists what is borrowed.
    fn borrowed_list(&self) -> PathBuf {
        self.folder.join("loans")
    }
}

fn last_folder(path: &str) -> &str {
    text::last_name(path.trim_end_matches('/'))
}

fn is_cache(path: &str) -> bool {
    path.ends_with('/')
        && (last_folder(path) == "target" || CACHES_KEPT.contains(&last_folder(path)))
}
