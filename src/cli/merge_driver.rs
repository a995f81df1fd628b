use std::fs;
use std::path::PathBuf;

use super::Session;
use crate::error::{Context, Exit, Result};
use crate::{files, git, plan, progress};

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
    pub(super) fn run(self, _: &Session) -> Result<Exit> {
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
}
