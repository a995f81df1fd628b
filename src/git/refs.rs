//! Reading and moving refs, resolving revisions and writing commits.

use std::fs;
use std::time::Duration;

use super::{Oid, Repo, path};
use crate::util::error::{Context, Error, Result};
use crate::util::text;

/// git locks a ref only for an instant, so a lock older than this was left by a dead process.
const LOCK_LIFETIME: Duration = Duration::from_secs(5);

/// A git operation that is in progress, such as a merge that stopped at a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Rebase,
    Merge,
    CherryPick,
    Revert,
    /// `git am`.
    Am,
}

impl Operation {
    /// The git command that continues or aborts the operation.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Rebase => "rebase",
            Self::Merge => "merge",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
            Self::Am => "am",
        }
    }

    /// What to call it in a sentence, after "a".
    pub fn noun(self) -> &'static str {
        if self == Self::Am { "series of patches" } else { self.verb() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub email: String,
}

impl Identity {
    /// The environment variables that make this identity the author of a commit.
    pub fn as_author(&self) -> [(&'static str, &str); 2] {
        [("GIT_AUTHOR_NAME", &self.name), ("GIT_AUTHOR_EMAIL", &self.email)]
    }
}

/// Who a new commit is attributed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authorship<'a> {
    /// The configured user. The commit is signed if `commit.gpgSign` is set.
    User,
    /// Like `User`, but with another author.
    For(&'a Identity),
    /// ralph-git itself, for internal commits. These need no configured identity or signing key.
    Tool,
}

impl Repo {
    /// The commit at HEAD, or `None` on a branch with no commit yet.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.uses_reftable() {
            return self.rev_parse("HEAD");
        }
        Ok(self.gix.head().cannot("read HEAD")?.id().map(gix::Id::detach))
    }

    /// The tree of `commit`, or the empty tree for `None`.
    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Oid> {
        commit.map_or(Ok(self.empty_tree()), |id| Ok(self.commit(id)?.tree))
    }

    /// HEAD's tree, which is empty before the first commit.
    pub fn head_tree(&self) -> Result<Oid> {
        self.tree_of(self.head()?)
    }

    /// The current branch's short name, or `None` on a detached HEAD.
    pub fn branch(&self) -> Result<Option<String>> {
        if self.uses_reftable() {
            // `--short` would give `heads/main` where there is a tag of that name too.
            let name = self.git().args(["symbolic-ref", "--quiet", "HEAD"]).answer()?;
            return Ok(name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).into()));
        }
        Ok(self.gix.head_name().cannot("read HEAD")?.map(|name| name.shorten().to_string()))
    }

    /// The commit that a ref points to. `name` is a full name, such as `refs/heads/main`.
    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        if self.uses_reftable() {
            return self.rev_parse(name);
        }
        let found = self.gix.try_find_reference(name).cannot(format_args!("read {name}"))?;
        Ok(found.and_then(|reference| reference.try_id().map(gix::Id::detach)))
    }

    /// Resolves a revision that the user typed to a commit.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        self.rev_parse(revision)?.ok_or_else(|| {
            let error =
                Error::invalid(format!("no commit is named '{}'", text::line(revision, 200)));
            if self.boundary.is_empty() {
                error.hint("to list the commits, run: git log --oneline --all")
            } else {
                error.hint("this clone is shallow; get the rest: git fetch --unshallow --tags")
            }
        })
    }

    /// Whether any commit up to `tip` changed `path`.
    pub fn ever_changed(&self, tip: Oid, path: &str) -> Result<bool> {
        let git = self.git().args([
            "--literal-pathspecs",
            "rev-list",
            "-1",
            "--full-history",
            &tip.to_string(),
            "--",
        ]);
        Ok(!git.arg(path::to_os(path)).line()?.is_empty())
    }

    /// The git operation that is in progress, if any.
    pub fn operation(&self) -> Result<Option<Operation>> {
        let exists = |name: &str| self.git_dir.join(name).exists();
        let is_set = |name: &str| -> Result<bool> {
            Ok(if self.uses_reftable() { self.rev_parse(name)?.is_some() } else { exists(name) })
        };
        Ok(if exists("rebase-merge") || exists("rebase-apply/rebasing") {
            Some(Operation::Rebase)
        } else if exists("rebase-apply/applying") {
            Some(Operation::Am)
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

    /// The commit that is being cherry-picked, or the tip of a `git merge --squash`.
    pub fn commit_being_copied(&self) -> Result<Option<Oid>> {
        if self.operation()? == Some(Operation::CherryPick) {
            return self.rev_parse("CHERRY_PICK_HEAD");
        }
        let squash = std::fs::read(self.git_dir.join("SQUASH_MSG")).unwrap_or_default();
        let mut lines = squash.split(|&byte| byte == b'\n');
        let tip = lines.find_map(|line| Oid::from_hex(line.strip_prefix(b"commit ")?).ok());
        Ok(tip.filter(|&tip| self.commit(tip).is_ok()))
    }

    /// The old and the new id of each commit that the rebase under way has copied so far.
    pub fn rebased_so_far(&self) -> Vec<(String, String)> {
        let list = std::fs::read_to_string(self.git_dir.join("rebase-merge/rewritten-list"));
        let pair = |line: &str| line.split_once(' ').map(|(old, new)| (old.into(), new.into()));
        list.unwrap_or_default().lines().filter_map(pair).collect()
    }

    /// The commits in HEAD's reflog, newest first, and at `most` so many.
    pub fn recent_heads(&self, most: Option<usize>) -> Result<Vec<Oid>> {
        let git = self.git().args(["rev-list", "--walk-reflogs"]);
        let git = git.args(most.map(|most| format!("-{most}"))).args(["HEAD", "--"]);
        let listed = git.answer()?.unwrap_or_default();
        Ok(listed.lines().filter_map(|id| Oid::from_hex(id.as_bytes()).ok()).collect())
    }

    /// The commits being merged into HEAD.
    pub fn merge_heads(&self) -> Result<Vec<Oid>> {
        let listed = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        // When a tag is merged, MERGE_HEAD has the id of the tag rather than of its commit.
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

    /// Moves a ref if it still points to `old`, so that a concurrent writer's commit is not lost.
    pub fn move_ref(&self, name: &str, old: Option<Oid>, new: Oid, reason: &str) -> Result<()> {
        let old = old.unwrap_or(self.null_id());
        self.git()
            .args(["update-ref", "-m", reason, name, &new.to_string(), &old.to_string()])
            .run()
    }

    /// Repairs one of ralph-git's own refs so that it can move again. Removes a lock left by a
    /// killed process, and a ref file that names no object.
    pub fn repair_own_ref(&self, name: &str) {
        let (file, lock) =
            (self.common_dir.join(name), self.common_dir.join(format!("{name}.lock")));
        let age = fs::metadata(&lock).and_then(|found| found.modified()).map(|it| it.elapsed());
        if matches!(age, Ok(Ok(age)) if age > LOCK_LIFETIME) {
            fs::remove_file(lock).ok();
        }
        let exists = |id: Oid| self.gix.has_object(id);
        if fs::read(&file).is_ok_and(|hex| !Oid::from_hex(hex.trim_ascii()).is_ok_and(exists)) {
            fs::remove_file(file).ok();
        }
    }

    pub(super) fn uses_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    fn rev_parse(&self, revision: &str) -> Result<Option<Oid>> {
        let git = self.git().args(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        // `:/text` takes all that follows for its text, and always names a commit.
        let peel = if revision.starts_with(":/") { "" } else { "^{commit}" };
        let answer = git.arg(format!("{revision}{peel}")).answer()?;
        Ok(answer.and_then(|hex| Oid::from_hex(hex.as_bytes()).ok()))
    }
}
