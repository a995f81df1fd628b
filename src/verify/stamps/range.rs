//! The commits from the base to the tip.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::info::StampInfo;
use crate::git::{self, Oid};
use crate::history::state::StoryRecord;
use crate::history::walk::{CommitSummary, History};
use crate::parse::config;
use crate::util::error::{Error, Result};

pub const UNSHALLOW: &str = "get the rest: git fetch --unshallow --tags";

pub struct CommitRange {
    pub base: Oid,
    pub tip: Oid,
    /// Whether the user named the base. If not, the history under test chose it.
    pub is_chosen: bool,
    /// The tip's whole history, parents first.
    pub history: Vec<StampInfo>,
    pub at_tip: Arc<CommitSummary>,
    /// The commit that first added the configuration, if the base had none.
    pub first_configured: Option<Oid>,
    /// Where a shallow clone's history ends, below the base.
    pub cut: Option<Oid>,
    /// The base and its ancestors.
    trusted: FxHashSet<Oid>,
}

impl CommitRange {
    pub fn read(history: &History, tip: Oid, chosen: Option<Oid>) -> Result<Self> {
        let repo = history.repo;
        let (mut all, mut at_base) = (Vec::new(), None);
        let at_tip = history.visit_commits(tip, |step, _| {
            if Some(step.commit.id) == chosen {
                at_base = Some(step.after.clone());
            }
            all.push(StampInfo::of(step)?);
            Ok(())
        })?;
        let baseline = at_tip.state.baseline().map(|baseline| baseline.commit);
        let base_is_configured = match (at_base, chosen) {
            (Some(state), _) => state.baseline().is_some(),
            (None, base) => history.summary(base)?.state.baseline().is_some(),
        };
        let Some(base) = chosen.filter(|_| base_is_configured || baseline.is_some()).or(baseline)
        else {
            if let Some(blob) = at_tip.state.config_file {
                history.timeline.config(blob)?;
            }
            return Err(unconfigured());
        };

        let trusted = repo.ancestry(base)?;
        let mut cut = None;
        for commit in all.iter().map(|info| info.commit) {
            if !repo.is_cut_off(commit)? {
                continue;
            }
            if !trusted.contains(&commit) || (chosen.is_none() && commit == base) {
                return Err(hidden_base(commit));
            }
            cut = Some(commit);
        }
        if !all.iter().any(|info| trusted.contains(&info.commit)) {
            let (base, tip) = (git::short(base), git::short(tip));
            return Err(Error::invalid(format!("the base {base} shares no history with {tip}"))
                .hint(match repo.shallow_boundary() {
                    [] => {
                        "name the branch that this work started from: ralph-git verify --base REV"
                    }
                    _ => UNSHALLOW,
                }));
        }
        let first = all.iter().find(|info| info.is_baseline);
        let first_configured = first.filter(|_| !base_is_configured).map(|first| first.commit);
        let is_chosen = chosen.is_some();
        Ok(Self { base, tip, is_chosen, history: all, at_tip, first_configured, cut, trusted })
    }

    pub fn contains(&self, commit: Oid) -> bool {
        !self.trusted.contains(&commit)
    }

    /// Whether one of these commits marked the story done, and no stamp gives its proof.
    pub fn lacks_proof(&self, record: &StoryRecord) -> bool {
        record.proof.is_due && record.flip.is_some_and(|flip| self.contains(flip))
    }

    /// Parents first.
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = &StampInfo> {
        self.history.iter().filter(|info| self.contains(info.commit))
    }
}

pub fn unconfigured() -> Error {
    Error::invalid(format!("no {} is committed here, so no gate was ever run", config::FILE))
        .hint("set the gates up, and commit that file: ralph-git install")
        .hint("to read a history that never had one: ralph-git audit")
}

fn hidden_base(cut: Oid) -> Error {
    Error::invalid(format!(
        "this clone is shallow: its history ends at {}, which hides where the work began",
        git::short(cut)
    ))
    .hint(UNSHALLOW)
    .hint("in GitHub Actions, give actions/checkout `fetch-depth: 0`")
}
