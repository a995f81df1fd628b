//! Branches, and moving between them.

use std::path::Path;

use super::{Oid, Operation, Repo};
use crate::util::error::Result;
use crate::util::text;

impl Repo {
    /// Whether `name` is a valid branch name that cannot be mistaken for an option or another ref.
    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let is_ambiguous = name.starts_with('-')
            || name.starts_with("refs/")
            || matches!(name, "HEAD" | "@")
            || name.contains('\0')
            || text::inert(name) != name;
        let check = self.git().args(["check-ref-format", &format!("refs/heads/{name}")]);
        Ok(!is_ambiguous && check.answer()?.is_some())
    }

    /// Whether `name` is the branch that the project's work is merged into.
    pub fn is_default_branch(&self, name: &str) -> Result<bool> {
        let remote =
            self.git().args(["symbolic-ref", "-q", "refs/remotes/origin/HEAD"]).answer()?;
        Ok(matches!(name, "main" | "master")
            || remote.is_some_and(|remote| remote == format!("refs/remotes/origin/{name}"))
            || self.setting("init.defaultBranch").is_some_and(|default| default == name))
    }

    pub fn branch_tip(&self, name: &str) -> Result<Option<Oid>> {
        self.reference(&format!("refs/heads/{name}"))
    }

    /// Creates or moves a branch. git refuses if a worktree has the branch checked out.
    pub fn set_branch(&self, name: &str, commit: Oid) -> Result<()> {
        self.git().args(["branch", "--force", "--", name, &commit.to_string()]).run()
    }

    /// Switches to a branch and keeps uncommitted changes. git refuses if it would overwrite any.
    pub fn switch_branch(&self, name: &str) -> Result<()> {
        let (from, to) = (self.head_tree()?, self.tree_of(self.branch_tip(name)?)?);
        self.index().require_no_obstacles(from, to)?;
        self.git().args(["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", name]).run()
    }

    /// The branches that some worktree has checked out, this one included.
    pub fn checked_out_branches(&self) -> Result<Vec<String>> {
        let format = "--format=%(if)%(worktreepath)%(then)%(refname:lstrip=2)%(end)";
        let listed = self.git().args(["for-each-ref", format, "refs/heads"]).bytes()?;
        let names = String::from_utf8_lossy(&listed);
        Ok(names.split_ascii_whitespace().map(str::to_owned).collect())
    }

    /// Checks out an existing branch in a new worktree.
    pub fn add_worktree(&self, folder: &Path, branch: &str) -> Result<()> {
        self.git().args(["worktree", "add", "--quiet", "--"]).arg(folder).arg(branch).run()
    }

    /// Forgets the worktree at `folder`, whose files a person has deleted. Fails if there was none.
    pub fn forget_deleted_worktree(&self, folder: &Path) -> Result<()> {
        self.git().args(["worktree", "remove", "--"]).arg(folder).run()
    }

    /// Moves the current branch forward to `commit`. git refuses if it would overwrite any change.
    pub fn fast_forward(&self, commit: Oid) -> Result<()> {
        let merge = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash"];
        self.git().args(merge).arg(commit.to_string()).run()
    }

    /// Points HEAD at a branch. The index and the working tree are left alone.
    pub fn attach_head(&self, name: &str) -> Result<()> {
        self.git().args(["symbolic-ref", "HEAD", &format!("refs/heads/{name}")]).run()
    }

    /// Forgets that an operation is in progress, and changes nothing else.
    pub fn quit(&self, operation: Operation) -> Result<()> {
        self.git().args([operation.verb(), "--quit"]).run()
    }
}
