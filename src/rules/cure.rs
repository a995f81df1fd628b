//! What it takes for a finding to be over.

use serde::{Deserialize, Serialize};

use crate::config;
use crate::error::Result;
use crate::git::{Entry, Oid};
use crate::timeline::{State, Step, Timeline};

/// A fact about a later commit that shows a finding's change to be undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cure {
    /// The finding's commits are reverted.
    Reverted,
    /// Each file is as it was: this entry, or absent.
    Restored(Vec<(String, Option<Entry>)>),
    /// The configuration is the accepted one, perhaps with more gates.
    ConfigAccepted,
}

impl Cure {
    /// Whether it is true at `state` of a finding about `commits`.
    pub fn is_met(&self, timeline: &Timeline, state: &State, commits: &[Oid]) -> Result<bool> {
        let tree = state.tree.unwrap_or(timeline.repo.empty_tree());
        Ok(match self {
            Self::Reverted => commits.iter().all(|&commit| state.is_reverted(commit)),
            Self::Restored(files) => {
                for (path, entry) in files {
                    if timeline.repo.entry(tree, path)? != *entry {
                        return Ok(false);
                    }
                }
                true
            }
            Self::ConfigAccepted => super::protected_path::config_is_accepted(timeline, state)?,
        })
    }

    /// The same for the commit of `step`, looking only if that commit could have changed the answer.
    pub(super) fn comes_with(&self, step: &Step, commits: &[Oid]) -> Result<bool> {
        let touches = |path: &str| {
            step.changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok()
        };
        let is_concerned = match self {
            Self::Reverted => false,
            Self::Restored(files) => files.iter().any(|(path, _)| touches(path)),
            Self::ConfigAccepted => touches(config::FILE),
        };
        Ok((is_concerned || step.is_merge() || !step.reverts.is_empty())
            && self.is_met(step.timeline, &step.after, commits)?)
    }
}
