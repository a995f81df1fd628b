//! Branches, and moving between them.

use super::{Oid, Operation, Repo};
use crate::util::error::Result;

impl Repo {
    /// Whether `name` is a branch's name and can be read as nothing else, such as an option.
    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let is_ambiguous = name.starts_with('-')
            || name.starts_with("refs/")
            || matches!(name, "HEAD" | "@")
            || name.contains('\0')
            || crate::util::text::inert(name) != name;
        let check = self.git().args(["check-ref-format", &format!("refs/heads/{name}")]);
        Ok(!is_ambiguous && check.answer()?.is_some())
    }

    /// Whether it is the branch that a project's work is merged into.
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

    /// Makes or moves a branch. git refuses one that a worktree has checked out.
    pub fn set_branch(&self, name: &str, commit: Oid) -> Result<()> {
        self.git().args(["branch", "--force", "--", name, &commit.to_string()]).run()
    }

    /// Takes uncommitted changes along. git refuses if one would be overwritten.
    pub fn switch_branch(&self, name: &str) -> Result<()> {
        self.git().args(["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", name]).run()
    }

    /// Makes HEAD name a branch. The index and the working tree are left alone.
    pub fn attach_head(&self, name: &str) -> Result<()> {
        self.git().args(["symbolic-ref", "HEAD", &format!("refs/heads/{name}")]).run()
    }

    /// Forgets that an operation is in progress, and changes nothing else.
    pub fn quit(&self, operation: Operation) -> Result<()> {
        self.git().args([operation.verb(), "--quit"]).run()
    }
}
