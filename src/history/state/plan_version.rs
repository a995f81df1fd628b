//! The objects that a plan is read from in one commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Timeline;
use crate::git::{Oid, Repo};
use crate::parse::plan::{Files, Plan, PlanError, Source};
use crate::util::error::Result;

/// Equal versions read as the same plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanVersion {
    pub source: Source,
    /// The plan's blob, or its tree if it is a folder.
    pub id: Oid,
    /// The other files and folders that the plan is read from, with their ids where they exist.
    pub inputs: Vec<(String, Option<Oid>)>,
}

pub(super) type Parsed = std::result::Result<Arc<Plan>, PlanError>;

impl PlanVersion {
    /// The version in `tree`, if the plan is there. `blob` is the plan's file, if that is known.
    pub(super) fn find(
        repo: &Repo,
        tree: Oid,
        source: Source,
        blob: Option<Oid>,
    ) -> Result<Option<Self>> {
        let log = source.log.clone().filter(|_| source.may_use_log());
        let mut inputs = Vec::new();
        for path in source.folders().into_iter().chain(source.settings()).chain(log) {
            let entry = repo.entry(tree, &path)?;
            inputs.push((path, entry.map(|entry| entry.id)));
        }
        let id = match blob {
            _ if source.is_folder() => inputs[..source.folders().len()].iter().find_map(|it| it.1),
            Some(blob) => Some(blob),
            None => repo.file_id(tree, &source.path)?,
        };
        Ok(id.map(|id| Self { source, id, inputs }))
    }

    /// Whether the plan's own file says all that there is to know.
    pub fn is_self_contained(&self) -> bool {
        self.inputs.is_empty()
    }

    /// `known` is as for [`Files::reload`]. Returns `None` for a folder that has no stories.
    pub(super) fn parse(
        &self,
        timeline: &Timeline,
        tree: Oid,
        known: Option<(&Plan, &[String])>,
    ) -> Result<Option<Parsed>> {
        if self.inputs.iter().all(|input| input.1.is_none()) && self.source.dialect.is_none() {
            let key = (self.source.path.clone(), self.id);
            if let Some(plan) = timeline.prefetched.borrow_mut().plans.remove(&key) {
                return Ok(Some(Ok(plan)));
            }
        }
        let parsed = Files::in_tree(timeline.repo, tree).reload(&self.source, known)?;
        Ok(parsed.map(|parsed| parsed.map(Arc::new)))
    }
}
