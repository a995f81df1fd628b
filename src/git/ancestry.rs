//! How commits are related.

use rustc_hash::FxHashSet;

use super::{Change, Commit, Oid, Repo};
use crate::util::error::Result;

impl Repo {
    /// `commit` and all of its ancestors.
    pub fn ancestry(&self, commit: Oid) -> Result<FxHashSet<Oid>> {
        let (mut seen, mut unread) = (FxHashSet::default(), vec![commit]);
        while let Some(commit) = unread.pop() {
            if seen.insert(commit) {
                unread.extend(self.commit(commit)?.parents);
            }
        }
        Ok(seen)
    }

    /// `tip`, its first parent, and so on to the root.
    pub fn first_parents(&self, tip: Option<Oid>) -> impl Iterator<Item = Result<Commit>> {
        let mut next = tip;
        std::iter::from_fn(move || {
            Some(self.commit(next.take()?).inspect(|commit| next = commit.first_parent()))
        })
    }

    /// The tree of the first parent, or the empty tree for a root commit.
    pub fn tree_before(&self, commit: &Commit) -> Result<Oid> {
        self.tree_of(commit.first_parent())
    }

    /// What `commit` changes against its first parent.
    pub fn changes_in(&self, commit: &Commit) -> Result<Vec<Change>> {
        self.diff(self.tree_before(commit)?, commit.tree)
    }

    /// The merge base of two commits, or `None` if they are unrelated.
    pub fn merge_base(&self, ours: Oid, theirs: Oid) -> Result<Option<Oid>> {
        let git = self.git().args(["merge-base", &ours.to_string(), &theirs.to_string()]);
        Ok(git.answer()?.and_then(|hex| Oid::from_hex(hex.as_bytes()).ok()))
    }

    /// The next commit to test in a bisection, as `git rev-list --bisect` chooses it. Returns `bad`
    /// itself once no other candidate is left.
    pub fn midpoint(&self, bad: Oid, good: &[Oid]) -> Result<Oid> {
        let excluded = good.iter().map(|good| format!("^{good}"));
        self.git().args(["rev-list", "--bisect", &bad.to_string()]).args(excluded).arg("--").oid()
    }

    /// Whether a shallow clone lacks this commit's parents. Being on the shallow boundary is not
    /// enough, because a real root commit can be listed there too.
    pub fn is_cut_off(&self, commit: Oid) -> Result<bool> {
        if !self.shallow_boundary().contains(&commit) {
            return Ok(false);
        }
        let data = self.object(commit, "commit")?;
        Ok(data
            .split(|&byte| byte == b'\n')
            .nth(1)
            .is_some_and(|line| line.starts_with(b"parent ")))
    }
}
