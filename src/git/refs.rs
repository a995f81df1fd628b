//! HEAD, refs, revisions, and the making of commits.

use std::fs;
use std::time::Duration;

use super::{Oid, Repo};
use crate::util::error::{Context, Error, Result};
use crate::util::text;

/// git holds a ref's lock for an instant, so an older one has lost its owner.
const LOCK_LIFETIME: Duration = Duration::from_secs(5);

/// A git command that stopped half way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Rebase,
    Merge,
    CherryPick,
    Revert,
}

impl Operation {
    /// The git command that continues or aborts it.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Rebase => "rebase",
            Self::Merge => "merge",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub email: String,
}

impl Identity {
    /// The variables that make it the author of a commit.
    pub fn as_author(&self) -> [(&'static str, &str); 2] {
        [("GIT_AUTHOR_NAME", &self.name), ("GIT_AUTHOR_EMAIL", &self.email)]
    }
}

/// Whose commit it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authorship<'a> {
    /// The configured identity, signed if the user signs commits.
    User,
    /// The same, for work that this author did.
    For(&'a Identity),
    /// ralph-git's own record, which needs neither an identity nor a key.
    Tool,
}

impl Repo {
    /// `None` on a branch with no commit yet.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.uses_reftable() {
            return self.ask_for("HEAD");
        }
        Ok(self.gix.head().cannot("read HEAD")?.id().map(gix::Id::detach))
    }

    /// The tree of `commit`, or the empty one for no commit.
    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Oid> {
        commit.map_or(Ok(self.empty_tree()), |id| Ok(self.commit(id)?.tree))
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Result<Option<String>> {
        if self.uses_reftable() {
            return self.git().args(["symbolic-ref", "--quiet", "--short", "HEAD"]).answer();
        }
        Ok(self.gix.head_name().cannot("read HEAD")?.map(|name| name.shorten().to_string()))
    }

    /// The commit under a full ref name.
    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        if self.uses_reftable() {
            return self.ask_for(name);
        }
        let found = self.gix.try_find_reference(name).cannot(format_args!("read {name}"))?;
        Ok(found.and_then(|reference| reference.try_id().map(gix::Id::detach)))
    }

    /// The commit that a user's revision names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        self.ask_for(revision)?.ok_or_else(|| {
            let error =
                Error::invalid(format!("no commit is named '{}'", text::line(revision, 200)));
            if self.boundary.is_empty() {
                error.hint("see what there is: git log --oneline --all")
            } else {
                error.hint("this clone is shallow; get the rest: git fetch --unshallow --tags")
            }
        })
    }

    /// Whether any commit up to `tip` changed `path`.
    pub fn ever_had(&self, tip: Oid, path: &str) -> Result<bool> {
        let git = self.git().args([
            "--literal-pathspecs",
            "rev-list",
            "-1",
            "--full-history",
            &tip.to_string(),
            "--",
        ]);
        Ok(!git.arg(super::path::to_os(path)).line()?.is_empty())
    }

    pub fn operation(&self) -> Result<Option<Operation>> {
        let exists = |name: &str| self.git_dir.join(name).exists();
        let is_set = |name: &str| -> Result<bool> {
            Ok(if self.uses_reftable() { self.ask_for(name)?.is_some() } else { exists(name) })
        };
        Ok(if exists("rebase-merge") || exists("rebase-apply/rebasing") {
            Some(Operation::Rebase)
        } else if exists("MERGE_HEAD") {
            Some(Operation::Merge)
        } else if is_set("CHERRY_PICK_HEAD")? {
            Some(Operation::CherryPick)
        } else if is_set("REVERT_HEAD")? {
            Some(Operation::Revert)
        } else {
            None
        })
    }

    /// The commits being merged into HEAD.
    pub fn merge_heads(&self) -> Result<Vec<Oid>> {
        let listed = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        // A merged tag is listed as itself, not as its commit.
        listed.lines().map(|head| self.resolve(head)).collect()
    }

    /// Stores a commit. No ref moves and no hook runs.
    pub fn write_commit(
        &self,
        tree: Oid,
        parents: &[Oid],
        message: &str,
        authorship: Authorship,
    ) -> Result<Oid> {
        let mut git = self.git().args(["commit-tree", &tree.to_string()]).input(message);
        for parent in parents {
            git = git.args(["-p", &parent.to_string()]);
        }
        if authorship != Authorship::Tool && self.config_bool("commit.gpgSign") {
            git = git.arg("--gpg-sign");
        }
        match authorship {
            Authorship::For(author) => {
                git =
                    author.as_author().iter().fold(git, |git, (name, value)| git.env(name, value));
            }
            Authorship::User => {}
            Authorship::Tool => {
                for role in ["AUTHOR", "COMMITTER"] {
                    git = git.env(&format!("GIT_{role}_NAME"), "ralph-git");
                    git = git.env(&format!("GIT_{role}_EMAIL"), "ralph-git@localhost");
                }
            }
        }
        git.oid()
    }

    /// Moves a ref, but only from `old`, so that a concurrent writer's commit is not dropped.
    pub fn move_ref(&self, name: &str, old: Option<Oid>, new: Oid, reason: &str) -> Result<()> {
        let old = old.unwrap_or(self.null_id());
        self.git()
            .args(["update-ref", "-m", reason, name, &new.to_string(), &old.to_string()])
            .run()
    }

    /// Clears what keeps one of ralph-git's own refs from moving: a killed writer's lock, or a
    /// file that names no commit.
    pub fn free_own_ref(&self, name: &str) {
        let (file, lock) =
            (self.common_dir.join(name), self.common_dir.join(format!("{name}.lock")));
        let age = fs::metadata(&lock).and_then(|found| found.modified()).map(|it| it.elapsed());
        if matches!(age, Ok(Ok(age)) if age > LOCK_LIFETIME) {
            fs::remove_file(lock).ok();
        }
        let is_sound = |id: Oid| self.gix.has_object(id);
        if fs::read(&file).is_ok_and(|hex| !Oid::from_hex(hex.trim_ascii()).is_ok_and(is_sound)) {
            fs::remove_file(file).ok();
        }
    }

    pub(super) fn uses_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    fn ask_for(&self, revision: &str) -> Result<Option<Oid>> {
        let git = self.git().args(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        let answer = git.arg(format!("{revision}^{{commit}}")).answer()?;
        Ok(answer.and_then(|hex| Oid::from_hex(hex.as_bytes()).ok()))
    }
}
