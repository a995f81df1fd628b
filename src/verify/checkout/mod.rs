//! A private checkout that can hold any tree, so that jobs see that tree and nothing else.
//!
//! Commits use one that is kept between runs. Replay and bisect use temporary ones. Either way,
//! nothing that was built from one tree is left for the next.

mod borrow;
mod cargo;
mod differences;
mod ignored_sources;
mod links;
mod location;
mod mirror;
mod new_worktree;
mod parallel;
mod python;
mod run;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use differences::{differences, possible_differences};
pub use ignored_sources::{sources_at, warn_of_ignored_sources};
pub use links::links_into_other_copies;
pub use new_worktree::{install_dependencies, require_no_outside_install};
pub use parallel::in_parallel;
use tempfile::TempDir;

use super::job::{self, Cause, Failure, Job};
use crate::git::{self, Oid, Repo, TempWorktree};
use crate::history::state::Bookkeeping;
use crate::parse::code::folders;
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
    temporary: Option<TempDir>,
}

/// What a `setup` left in the checkout. It stays while the setup's inputs are the same.
struct Installed {
    setup: Setup,
    inputs: String,
    paths: Vec<String>,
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
        Ok(Self { temporary: Some(folder), ..checkout })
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
        let (installed, python_path, temporary) = (None, None, None);
        Ok(Self { repo, console, worktree, folder, installed, python_path, _lock, temporary })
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
    pub fn switch_to(
        &mut self,
        tree: Oid,
        head: Option<Oid>,
        differences: &[String],
    ) -> Result<Vec<String>> {
        self.installed = None;
        self.replace_files(tree, head)?;
        if let Some(work_dir) = self.repo.work_dir() {
            // If this fails, the first build is only slower.
            cargo::copy_dependencies(work_dir, self.root()).ok();
        }
        self.borrow(tree, &self.repo.ignored()?, differences)
    }

    /// Checks out a past commit, with the dependencies that `setup` installs or else with those of
    /// the working tree. The failure is that of the setup.
    pub fn switch_to_commit(
        &mut self,
        commit: Oid,
        setup: Option<&Setup>,
    ) -> Result<Result<(), Box<Failure>>> {
        self.console.status(Some(&format!("checking out {}", git::short(commit))));
        let tree = self.repo.tree_of(Some(commit))?;
        let differences = possible_differences(self.repo, tree)?;
        let reachable = match setup {
            None => self.switch_to(tree, Some(commit), &differences)?,
            Some(setup) => match self.switch_with_setup(setup, tree, Some(commit), &differences)? {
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

    /// As [`Self::switch_to`], but `setup` installs the dependencies.
    pub fn switch_with_setup(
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

    /// Leaves only the files of `tree`, the installed dependencies and the caches that are safe.
    fn replace_files(&mut self, tree: Oid, head: Option<Oid>) -> Result<()> {
        let switch = || {
            let mut kept = self.prune_caches()?;
            kept.extend(self.installed.iter().flat_map(|installed| installed.paths.clone()));
            borrow::remove_borrowed(self.root(), &self.borrowed_list())?;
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

    /// Borrows the submodules and the `ignored` dependencies. Returns as [`Self::switch_to`] does.
    fn borrow(&self, tree: Oid, ignored: &[String], differences: &[String]) -> Result<Vec<String>> {
        let (repo, root, links) = (self.repo, self.root(), self.worktree.links());
        let external = links_into_other_copies(repo, tree, root, &links)?;
        if !external.is_empty() {
            return Err(Error::refused(format!(
                "the link {} leads into another copy of this project, so the gates would read \
                 that copy's files instead of the commit's",
                text::line(&text::list(&external, 5), 400)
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
