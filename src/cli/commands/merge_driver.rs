//! The `merge-driver` command.

use std::fs;
use std::path::{Path, PathBuf};

use super::Session;
use crate::cli::output::Page;
use crate::git;
use crate::parse::plan::Narrowed;
use crate::parse::{plan, progress};
use crate::util::error::{Context, Exit, Result};
use crate::util::{files, text};

/// Merge two versions of a plan or a progress log. git calls this, once `install` has run
#[derive(clap::Args)]
pub struct Args {
    base: PathBuf,
    /// Receives the result
    ours: PathBuf,
    theirs: PathBuf,
    /// The file's path in the repository
    path: String,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let [base, ours, theirs] =
            [&self.base, &self.ours, &self.theirs].map(|file| fs::read(file).cannot_use(file));
        let (base, ours, theirs) = (base?, ours?, theirs?);
        let has_stories = |bytes: &[u8]| {
            plan::parse(&self.path, bytes).is_ok_and(|plan| !plan.stories.is_empty())
        };
        // The configuration may give either file any name, so the content is looked at too.
        let is_plan = !progress::is_candidate(&self.path)
            && (plan::is_candidate(&self.path) || has_stories(&ours));
        let merged = if is_plan {
            plan::merge(&self.path, &base, &ours, &theirs)
        } else {
            progress::merge(&base, &ours, &theirs)
        };
        let stories_conflict =
            is_plan && merged.is_none() && has_stories(&ours) && has_stories(&theirs);
        if stories_conflict && let Some(narrowed) = plan::narrow(&self.path, &base, &ours, &theirs)
        {
            let has_markers = !self.merge_lines(&narrowed)?;
            session.tell(&advice(&self.path, &narrowed, has_markers));
            return Ok(Exit::Refused);
        }
        let is_clean = match merged {
            Some(merged) => files::write(&self.ours, &merged).map(|()| true)?,
            // Fall back on git's line merge and its conflict markers. If the stories conflict but
            // the lines merge cleanly, keep the merged lines and still report a conflict.
            None => self.merge_file(&self.base, &self.theirs)? && !stories_conflict,
        };
        Ok(if is_clean { Exit::Fine } else { Exit::Refused })
    }

    /// Merges the conflicting stories line by line, and returns whether that needed no markers.
    fn merge_lines(&self, narrowed: &Narrowed) -> Result<bool> {
        let scratch = tempfile::tempdir().cannot_use(&std::env::temp_dir())?;
        let [base, theirs] = ["base", "theirs"].map(|name| scratch.path().join(name));
        files::write(&base, &narrowed.base)?;
        files::write(&theirs, &narrowed.theirs)?;
        files::write(&self.ours, &narrowed.ours)?;
        self.merge_file(&base, &theirs)
    }

    fn merge_file(&self, base: &Path, theirs: &Path) -> Result<bool> {
        git::merge_file(&self.ours, base, theirs).map_err(|error| {
            let path = text::shell_word(&self.path);
            error.hint(format!(
                "{path} has no conflict markers, and lacks the other side's changes; \
                 to see that side: git show :3:{path}"
            ))
        })
    }
}

fn advice(path: &str, Narrowed { changed, added, .. }: &Narrowed, has_markers: bool) -> Page {
    let mut page = Page::default();
    let ids = |ids: &[String]| text::line(&text::list(ids, 8), 400);
    page.line(&format!(
        "ralph-git: the two sides clash in {}; their edits to the other stories are merged",
        text::line(path, 200)
    ));
    if !added.is_empty() {
        page.hint(&format!(
            "each side added its own story {}: keep both, and give one a free id",
            ids(added)
        ));
    }
    if !changed.is_empty() {
        page.hint(&format!(
            "both sides changed story {}: decide which version is right",
            ids(changed)
        ));
    }
    let markers = if has_markers {
        "remove the markers"
    } else {
        "there are no conflict markers, so review the file"
    };
    page.hint(&format!("{markers}, then: git add -- {}", text::shell_word(path)));
    page
}
