//! Branches, and moving between them.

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
        let (from, to) = (self.tree_of(self.head()?)?, self.tree_of(self.branch_tip(name)?)?);
        self.index().require_no_obstacles(from, to)?;
        self.git().args(["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", name]).run()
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
