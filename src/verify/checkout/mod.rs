//! The private checkout, where gates run when the working tree is not what is being judged.
//!
//! It lives in the user's cache folder. Inside the repository, a tool that looks upwards for its
//! manifest would find the real working tree, and some test runners skip all below `.git`.

mod borrow;
mod cargo;
mod python;
mod workshop;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread, time};

use borrow::Loan;
pub use workshop::Workshop;

use crate::git::{self, Digest, Oid, Repo, TempWorktree};
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::{files, process, text};

/// Variables whose paths may lead into the working tree.
const SEARCH_PATHS: &[&str] = &[
    "PATH",
    "PYTHONPATH",
    "MYPYPATH",
    "VIRTUAL_ENV",
    "NODE_PATH",
    "CLASSPATH",
    "RUBYLIB",
    "PERL5LIB",
    "BUNDLE_GEMFILE",
    "GOWORK",
];

pub struct Checkout {
    worktree: TempWorktree,
    folder: PathBuf,
    /// The real working tree.
    home: Option<PathBuf>,
    /// Held until this is dropped, or the process dies.
    _lock: File,
}

impl Checkout {
    /// This worktree's reused checkout. It waits for any other process that has it.
    pub fn open(repo: &Repo, console: &dyn Console) -> Result<Self> {
        let owner = repo.git_dir().as_os_str().as_encoded_bytes();
        let name: String = Digest::default().add(owner).hex().chars().take(16).collect();
        let all = checkouts_folder(repo);
        if !all.join(&name).exists() {
            remove_orphans(&all);
            files::write(&all.join(&name).join("owner"), owner)?;
        }
        Self::open_in(repo, console, &all.join(name))
    }

    /// A checkout in a folder of the caller's.
    pub fn open_in(repo: &Repo, console: &dyn Console, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).cannot_use(folder)?;
        let folder = folder.canonicalize().cannot_use(folder)?;
        let lock = wait_for_lock(&folder.join("lock"), console)?;
        let home = repo.work_dir().map(Path::to_owned);
        // Some tools take a project's name from its folder.
        let name = home.as_deref().and_then(Path::file_name).unwrap_or("project".as_ref());
        let worktree =
            TempWorktree::open(repo, folder.join("tree").join(name), folder.join("git"))?;
        Ok(Self { worktree, folder, home, _lock: lock })
    }

    pub fn root(&self) -> &Path {
        self.worktree.root()
    }

    /// Makes it hold `tree`, with the working tree's ignored dependencies. `differences` are the
    /// working files that are not as in `tree`: none of them may be within a gate's reach.
    pub fn hold(&self, repo: &Repo, tree: Oid, differences: &[String]) -> Result<()> {
        borrow::give_back(self.root(), &self.loans())?;
        if self.worktree.check_out(tree, repo.head()?).is_err() {
            // All of it is a cache, so the cure for any damage is to start again.
            self.worktree.start_again(repo)?;
            self.worktree.check_out(tree, repo.head()?)?;
        }
        if let Some(home) = &self.home {
            // Without it the first build is only slower.
            cargo::seed(home, self.root()).ok();
        }
        let reachable = self.borrow(repo, tree, Loan::All, differences)?;
        if reachable.is_empty() {
            return Ok(());
        }
        Err(Error::refused(format!(
            "the gates cannot be kept from reading {}, which the working tree has otherwise than the commit: \
             a link, a submodule or an editable install leads there",
            text::list(&reachable, 8)
        ))
        .hint(format!("stage it, or put it in .gitignore: git add -- {}", text::shell_words(&reachable, 20))))
    }

    /// Returns those of `differences` that a gate could read all the same.
    fn borrow(
        &self,
        repo: &Repo,
        tree: Oid,
        loan: Loan,
        differences: &[String],
    ) -> Result<Vec<String>> {
        let Some(home) = &self.home else { return Ok(Vec::new()) };
        let mut reachable =
            borrow::borrow(repo, tree, loan, home, self.root(), &self.loans(), differences)?;
        reachable.extend(python::reachable_from_outside(home, differences));
        reachable.extend(self.reachable_by_link(home, differences));
        Ok(reachable)
    }

    /// A committed link with an absolute target leads to the working tree from every checkout.
    fn reachable_by_link(&self, home: &Path, differences: &[String]) -> Vec<String> {
        let links = if differences.is_empty() { Vec::new() } else { self.worktree.links() };
        // The difference may be that the working tree lacks the target.
        let target = |link: &PathBuf| link.canonicalize().or_else(|_| link.read_link()).ok();
        let targets = links.iter().filter_map(target);
        let targets: Vec<_> = targets.filter(|target| target.starts_with(home)).collect();
        let is_reached = |path: &&String| {
            let file = git::on_disk(home, path);
            targets.iter().any(|target| file.starts_with(target))
        };
        differences.iter().filter(is_reached).cloned().collect()
    }

    /// The list of what is borrowed.
    fn loans(&self) -> PathBuf {
        self.folder.join("loans")
    }

    pub fn edits(&self, matters: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        self.worktree.edits(matters)
    }

    /// Points the environment's paths into the working tree at this checkout instead.
    pub fn redirect(&self, command: &mut Command) {
        // Python takes bytecode for current if its source has the same size and second, as two
        // versions checked out in quick succession can.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        let Some(home) = &self.home else { return };
        let redirected = |path: PathBuf| {
            let real = path.canonicalize().ok().filter(|_| path.is_absolute());
            let inner = real.and_then(|real| Some(self.root().join(real.strip_prefix(home).ok()?)));
            inner.map_or(path, |inner| inner.components().collect())
        };
        for name in SEARCH_PATHS {
            let paths = env::var_os(name)
                .map(|value| env::join_paths(env::split_paths(&value).map(redirected)));
            if let Some(Ok(paths)) = paths {
                command.env(name, paths);
            }
        }
        // Cargo goes by times, and would take a shared build of other code for this code's.
        command.env("CARGO_TARGET_DIR", self.root().join("target"));
        if !self.root().join("Cargo.toml").exists() && env::var_os("CARGO_TARGET_DIR").is_none() {
            command.env_remove("CARGO_TARGET_DIR");
        }
    }

    /// Rewrites a gate's output so that its paths name the files that the reader can edit.
    pub fn as_seen_from_home(&self, output: &str) -> String {
        let home = self.home.as_deref().unwrap_or(Path::new("."));
        output.replace(&*self.root().to_string_lossy(), &home.to_string_lossy())
    }
}

fn checkouts_folder(repo: &Repo) -> PathBuf {
    let named =
        |variable: &str| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = [
        named("XDG_CACHE_HOME"),
        named("LOCALAPPDATA"),
        named("HOME").map(|home| home.join(".cache")),
    ];
    let is_outside =
        |folder: &PathBuf| repo.work_dir().is_none_or(|root| !folder.starts_with(root));
    let folders = caches.into_iter().flatten().map(|cache| cache.join("ralph-git/checkouts"));
    // An agent's sandbox may allow no writing in the home folder.
    let is_writable = |folder: &PathBuf| {
        fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
    };
    folders
        .filter(is_outside)
        .find(is_writable)
        .unwrap_or_else(|| repo.cache_dir().join("checkouts"))
}

/// Removes the checkouts of repositories that are gone.
fn remove_orphans(all: &Path) {
    for entry in fs::read_dir(all).into_iter().flatten().flatten() {
        let owner = fs::read_to_string(entry.path().join("owner"));
        if owner.is_ok_and(|owner| matches!(Path::new(&owner).try_exists(), Ok(false))) {
            files::remove(&entry.path()).ok();
        }
    }
}

fn wait_for_lock(path: &Path, console: &dyn Console) -> Result<File> {
    let lock = File::create(path).cannot_use(path)?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(cause)) => return Err(cause).cannot_use(path),
            Err(TryLockError::WouldBlock) if process::interrupted() => {
                return Err(Error::interrupted());
            }
            Err(TryLockError::WouldBlock) => {
                console.status(Some("waiting for another ralph-git to finish its gates"));
                thread::sleep(time::Duration::from_millis(100));
            }
        }
    }
}
