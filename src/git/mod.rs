//! Access to the repository. No other module uses gix or starts git.
//!
//! gix reads and stores objects. The git program moves refs, changes the index and the working
//! tree, and reads what gix cannot: reftable, and the objects that a partial clone lacks.

mod ancestry;
mod branch;
mod command;
mod config;
mod diff;
mod index;
mod merge;
mod objects;
mod obstacles;
mod parsed_index;
mod path;
mod refs;
mod settings;
pub mod skip_worktree;
mod status;
mod submodules;
mod temp_worktree;
mod working;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

pub use command::clear_git_env;
pub use diff::Change;
pub use gix::ObjectId as Oid;
pub use index::Index;
pub use merge::merge_file;
pub use objects::{Commit, Digest, Entry, TEXT_LIMIT, TextCache, as_text, short};
pub use path::{decode, encode, on_disk, parents};
pub use refs::{Authorship, Identity, Operation};
pub use status::{FileTime, WorktreeChanges};
pub use temp_worktree::{TempWorktree, export_submodule};

use crate::util::error::{Context, Error, Result};
use crate::util::text;

/// Without the delta cache and the object cache, diffing a long history takes four times as long.
/// Each thread has its own caches. Larger sizes save no time when a pack is read in order.
const DELTA_CACHE: &str = "core.deltaBaseCacheLimit=8m";
const OBJECT_CACHE_BYTES: usize = 2 << 20;

/// An open repository. Clone it to use it on another thread.
#[derive(Clone)]
pub struct Repo {
    gix: gix::Repository,
    work_dir: Option<PathBuf>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The commits whose parents a shallow clone lacks.
    boundary: Vec<Oid>,
    /// All of git's configuration, in order, if the environment adds to it.
    listed_settings: Option<Vec<(String, String)>>,
    text_cache: RefCell<TextCache>,
    /// The last tree that was searched for submodules, and their paths.
    submodule_cache: RefCell<Option<(Oid, Vec<String>)>>,
}

impl Repo {
    /// Opens the repository that git would use in `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().cannot(format_args!("enter {}", dir.display()))?;
        let search = gix::discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..Default::default()
        };
        let opened = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            &dir,
            search,
            |options, _| options.bail_if_untrusted(true).config_overrides([DELTA_CACHE]),
        );
        let mut gix = opened.map_err(|cause| cannot_open(&dir, &cause))?.to_thread_local();
        // Versions of git differ in what `safe.directory` matches, so the installed git decides.
        let is_own = gix::sec::Trust::from_path_ownership(gix.git_dir())
            .is_ok_and(|trust| trust == gix::sec::Trust::Full);
        if !is_own && std::env::var_os("GIT_DIR").is_none() {
            command::Git::at(&dir).args(["rev-parse", "--git-dir"]).run()?;
        }
        gix.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
        // Ignore `git replace`, or this clone would show a different history from a fresh clone.
        gix.objects.ignore_replacements = true;
        let real = |path: &Path| path.canonicalize().cannot_use(path);
        let shallow = gix.shallow_commits().cannot("read the shallow boundary")?;
        let repo = Self {
            work_dir: gix.workdir().map(real).transpose()?,
            git_dir: real(gix.git_dir())?,
            common_dir: real(gix.common_dir())?,
            boundary: shallow.map_or_else(Vec::new, |ids| ids.iter().copied().collect()),
            listed_settings: None,
            submodule_cache: RefCell::default(),
            text_cache: RefCell::default(),
            gix,
        };
        Ok(Self { listed_settings: repo.list_settings(), ..repo })
    }

    /// The top of the working tree, if there is one.
    pub fn work_dir(&self) -> Option<&Path> {
        self.work_dir.as_deref()
    }

    /// The top of the working tree. Fails in a bare repository.
    pub fn root(&self) -> Result<&Path> {
        self.work_dir().ok_or_else(|| {
            let repository = text::shell_word(&self.git_dir.to_string_lossy());
            Error::invalid("this command needs a working tree, and the repository is bare")
                .hint(format!("run it in a clone: git clone {repository} work"))
        })
    }

    /// This worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Whether `git worktree add` made this worktree.
    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir() != self.common_dir()
    }

    /// Where this worktree's caches live. Anything in it may be deleted at any time.
    pub fn cache_dir(&self) -> PathBuf {
        self.git_dir.join("ralph")
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_boundary(&self) -> &[Oid] {
        &self.boundary
    }
}

/// Explains why gix could not open a repository. git's own message is preferred, because it also
/// says how to trust a repository that another user owns.
fn cannot_open(dir: &Path, cause: &dyn std::fmt::Display) -> Error {
    let place = dir.display();
    match command::Git::at(dir).args(["rev-parse", "--git-dir"]).bytes() {
        Err(error) if error.message.contains("not a git repository") => {
            Error::invalid(format!("{place} is not in a git repository"))
                .hint("go to the repository, name it with -C DIR, or start one: git init")
        }
        Err(error) => error,
        Ok(_) => Error::invalid(format!("cannot open the repository at {place}: {cause}"))
            .hint("look for damage: git fsck"),
    }
}
