//! The submodules that a tree pins.

use std::path::Path;

use super::command::Git;
use super::{Oid, Repo, on_disk, short};
use crate::util::error::Result;

#[derive(Default)]
pub struct Submodules {
    /// Those that the working tree has checked out.
    pub present: Vec<String>,
    /// Those that are an empty folder here, as after a plain clone.
    pub absent: Vec<String>,
}

impl Repo {
    /// Whether the `.gitmodules` in `tree` has a submodule at `path`.
    pub fn declares_submodule(&self, tree: Oid, path: &str) -> Result<bool> {
        let text = self.text(self.file_id(tree, ".gitmodules")?)?.unwrap_or_default();
        let Ok(file) = gix::config::File::try_from(text.as_str()) else { return Ok(false) };
        let mut sections = file.sections_by_name("submodule").into_iter().flatten();
        Ok(sections.any(|section| section.value("path").is_some_and(|it| *it == path.as_bytes())))
    }

    /// Clones the submodule at `path` into `folder`, at the commit that `tree` pins. In a worktree
    /// of it, `git submodule update` would point the original at that folder.
    pub fn clone_submodule(&self, tree: Oid, path: &str, folder: &Path) -> Result<()> {
        let Some(pinned) = self.entry(tree, path)? else { return Ok(()) };
        let original = on_disk(self.root()?, path);
        let clone = Git::at(&original).args(["clone", "--quiet", "--no-checkout", "--", "."]);
        clone.arg(folder).run()?;
        detach_at(folder, pinned.id)
    }

    /// Moves the submodule at `path` between two commits, and keeps the first under a ref. Returns
    /// whether it is checked out at all, and fails where an edit would be lost.
    pub fn move_submodule(&self, path: &str, from: Oid, to: Oid) -> Result<bool> {
        let folder = on_disk(self.root()?, path);
        if !folder.join(".git").exists() {
            return Ok(false);
        }
        let kept = format!("refs/ralph/kept/{}", short(from));
        Git::at(&folder).args(["update-ref", &kept, &from.to_string()]).run()?;
        detach_at(&folder, to).map(|()| true)
    }

    pub fn submodules(&self, tree: Oid) -> Result<Submodules> {
        if self.entry(tree, ".gitmodules")?.is_none() {
            return Ok(Submodules::default());
        }
        // Every gate asks, and the answer takes a walk of the whole tree.
        let mut known = self.submodule_cache.borrow_mut();
        if known.as_ref().is_none_or(|known| known.0 != tree) {
            let all = self.diff(self.empty_tree(), tree)?.into_iter();
            let pinned = all.filter(|change| change.new.is_some_and(|entry| entry.is_submodule()));
            *known = Some((tree, pinned.map(|change| change.path).collect()));
        }
        let is_present = |path: &String| {
            self.work_dir().is_some_and(|root| on_disk(root, path).join(".git").exists())
        };
        let (present, absent) =
            known.iter().flat_map(|known| known.1.clone()).partition(is_present);
        Ok(Submodules { present, absent })
    }
}

fn detach_at(folder: &Path, commit: Oid) -> Result<()> {
    Git::at(folder).args(["checkout", "--quiet", "--detach", &commit.to_string()]).run()
}
