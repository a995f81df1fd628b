//! Keeps what git ignored before the iteration out of `run`'s commits. A project generator often
//! overwrites `.gitignore`, and `.env` would then look like new work.

use std::path::Path;

use super::check::IterationCheck;
use crate::ops::commit::review::Refusal;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::checkout::sources_at;

impl IterationCheck<'_> {
    /// Call this whenever `.gitignore` may have changed, before the working tree is next read.
    pub(super) fn keep_ignored(&mut self) -> Result<()> {
        let excluded = self.ignored.keep_ignored(self.repo)?;
        let root = self.repo.root()?;
        self.excluded_sources.extend(excluded.iter().flat_map(|path| sources_at(root, path)));
        let mut unstaged = self.ignored.unstage(self.repo)?;
        unstaged.retain(|path| !excluded.iter().any(|outer| Path::new(path).starts_with(outer)));
        let reasons = [
            (excluded, "the rule in .gitignore is gone, so run added one to .git/info/exclude"),
            (unstaged, "git ignored it before the iteration, so run unstaged it"),
        ];
        for (paths, why) in reasons.into_iter().filter(|(paths, _)| !paths.is_empty()) {
            let hint = format!(
                "if a file there is no secret and belongs in the project, commit it yourself \
                 after `git add --force`, or name it in .gitignore with a line such as `!/{}`",
                text::line(&paths[0], 200)
            );
            let action = format!("left {} uncommitted", text::list(&paths, 5));
            self.explain(&action, Refusal { hints: vec![hint], ..Refusal::new(why) });
        }
        Ok(())
    }

    /// Names the ignored files that the agent committed. `run` cannot take them out of history.
    pub(super) fn report_committed_ignored(&mut self) -> Result<()> {
        let repo = self.repo;
        let (before, now) = (repo.tree_of(Some(self.start.head))?, repo.head_tree()?);
        let mut added = repo.diff(before, now)?;
        added.retain(|change| change.old.is_none() && self.start.ignored.contains(&change.path));
        if !added.is_empty() {
            self.checked.actions.push(format!(
                "the agent committed {}, which git ignored until then; \
                 look for secrets there before you push",
                text::list(added.iter().map(|change| &change.path), 5)
            ));
        }
        Ok(())
    }
}
