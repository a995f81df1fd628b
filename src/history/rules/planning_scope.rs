//! `planning-scope`: a planning loop changed more than bookkeeping and specs.

use serde::{Deserialize, Serialize};

use super::finding::undo_command;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::Step;
use crate::parse::config::{Kind, Level};
use crate::parse::{code, plan, progress};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanningScope;

impl Rule for PlanningScope {
    const KIND: Kind = Kind::PlanningScope;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if !step.is_planning() || !step.stamp.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let is_planning =
            |path| code::is_spec(path) || plan::is_candidate(path) || progress::is_candidate(path);
        let out_of_scope = step.code().filter(|change| !is_planning(&change.path));
        let out_of_scope: Vec<_> =
            out_of_scope.map(|change| (change.path.clone(), change.old)).collect();
        if out_of_scope.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = out_of_scope.iter().map(|file| file.0.clone()).collect();
        let message = format!(
            "planning may change only the plan, the log and specs, not {}",
            text::list(&paths, 8)
        );
        let advice = if step.is_staged() {
            format!(
                "leave them for the build loop: git reset -q -- {}",
                text::shell_words(&paths, 20)
            )
        } else {
            format!("put them back: {}", undo_command(step, &paths))
        };
        let finding = Finding::new(Self::KIND, Level::Error, step, message);
        Ok(vec![finding.files(paths).advice(advice).until(ResolvedWhen::Restored(out_of_scope))])
    }
}
