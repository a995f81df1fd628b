//! `protected-path`: the configuration or a protected file changed.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{State, Step, Timeline};
use crate::parse::config;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProtectedPath;

impl Rule for ProtectedPath {
    const KIND: Kind = Kind::ProtectedPath;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let Some(baseline) = step.after.baseline().filter(|_| !step.is_baseline) else {
            return Ok(Vec::new());
        };
        let error = |message| Finding::new(Self::KIND, Level::Error, step, message);
        let mut findings = Vec::new();
        let mut altered = Vec::new();
        for change in &step.changes {
            if change.path != config::FILE {
                if step.config.protect.matches(&change.path) {
                    let accepted = step.repo.entry(baseline.tree, &change.path)?;
                    altered
                        .extend((change.new != accepted).then(|| (change.path.clone(), accepted)));
                }
            } else if !config_is_accepted(step.timeline, &step.after)? {
                let verb = if change.new.is_some() {
                    "changed other than by adding a gate"
                } else {
                    "deleted"
                };
                let restore =
                    restore_command(Some(baseline.config_from), std::slice::from_ref(&change.path));
                let finding = error(format!("{} was {verb}", config::FILE)).files([config::FILE]);
                findings.push(
                    finding
                        .advice(format!("put it back: {restore}"))
                        .until(ResolvedWhen::ConfigAccepted),
                );
            }
        }
        if !altered.is_empty() {
            let paths: Vec<_> = altered.iter().map(|file| file.0.clone()).collect();
            let restore = restore_command(Some(baseline.commit), &paths);
            let finding =
                error(format!("protected content was changed in {}", text::list(&paths, 8)));
            findings.push(
                finding
                    .files(paths)
                    .advice(format!("put it back: {restore}"))
                    .until(ResolvedWhen::Restored(altered)),
            );
        }
        Ok(findings)
    }
}

/// Whether the configuration is the baseline's, or only adds gates to it.
pub(super) fn config_is_accepted(timeline: &Timeline, state: &State) -> Result<bool> {
    let Some(baseline) = state.baseline() else { return Ok(true) };
    let Some(blob) = state.config_file else { return Ok(false) };
    let accepted = timeline.config(baseline.config)?;
    Ok(blob == baseline.config
        || timeline.config(blob).is_ok_and(|config| config.only_adds_gates_to(&accepted)))
}
