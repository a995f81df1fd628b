use std::fs;
use std::path::PathBuf;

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
        // The configuration may give either file any name, so the content has the last word.
        let is_plan = !progress::is_candidate(&self.path)
            && (plan::is_candidate(&self.path) || has_stories(&ours));
        let merged = if is_plan {
            plan::merge(&self.path, &base, &ours, &theirs)
        } else {
            progress::merge(&base, &ours, &theirs)
        };
        if is_plan
            && merged.is_none()
            && has_stories(&ours)
            && has_stories(&theirs)
            && let Some(narrowed) = plan::narrow(&self.path, &base, &ours, &theirs)
        {
            let is_marked = !self.merge_lines(&narrowed)?;
            session.tell(&advice(&self.path, &narrowed, is_marked));
            return Ok(Exit::Refused);
        }
        let is_clean = match merged {
            Some(merged) => files::write(&self.ours, &merged).map(|()| true)?,
            // A true conflict gets git's usual markers. A plan whose lines merge though its
            // stories clash is left as that merge has it, and still marked as a conflict.
            None => {
                git::merge_file(&self.ours, &self.base, &self.theirs)?
                    && !(is_plan && has_stories(&ours) && has_stories(&theirs))
            }
        };
        Ok(if is_clean { Exit::Fine } else { Exit::Refused })
    }

    /// Tells whether git found no lines to mark.
    fn merge_lines(&self, narrowed: &Narrowed) -> Result<bool> {
        let scratch = tempfile::tempdir().cannot_use(&std::env::temp_dir())?;
        let [base, theirs] = ["base", "theirs"].map(|name| scratch.path().join(name));
        files::write(&base, &narrowed.base)?;
        files::write(&theirs, &narrowed.theirs)?;
        files::write(&self.ours, &narrowed.ours)?;
        git::merge_file(&self.ours, &base, &theirs)
    }
}

fn advice(path: &str, Narrowed { changed, added, .. }: &Narrowed, is_marked: bool) -> Page {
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
        page.hint(&format!("both sides changed story {}: settle what holds for it", ids(changed)));
    }
    let markers = if is_marked { "remove the markers" } else { "no line is marked, so read it" };
    page.hint(&format!("{markers}, then: git add -- {}", text::shell_word(path)));
    page
}
