//! Which gates are active. A gate with `when` is active once that file has existed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};
use crate::parse::config::{Config, Gate, Trigger};
use crate::util::error::Result;

/// The `when` values that some commit so far has met.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WhenFiles(BTreeSet<String>);

impl WhenFiles {
    /// Adds those that `tree` meets.
    pub fn observe(&mut self, repo: &Repo, tree: Oid, config: &Config) -> Result<()> {
        for gate in &config.gates {
            let Some(when) = gate.when.as_ref().filter(|when| !self.0.contains(*when)) else {
                continue;
            };
            let mut is_met = repo.entry(tree, when)?.is_some();
            if let Some(pattern) = gate.when_pattern().filter(|_| !is_met) {
                let files = repo.diff(repo.empty_tree(), tree)?;
                is_met = files.iter().any(|file| pattern.matches(&file.path));
            }
            self.0.extend(is_met.then(|| when.clone()));
        }
        Ok(())
    }

    pub fn join(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// The active gates that run in every commit.
    pub fn active_gates<'a>(&self, config: &'a Config) -> impl Iterator<Item = &'a Gate> {
        config.gates.iter().filter(|gate| gate.on == Trigger::Commit && self.allows(gate))
    }

    /// The active gates that run when a story is marked done.
    pub fn done_gates<'a>(&self, config: &'a Config) -> impl Iterator<Item = &'a Gate> {
        config.gates.iter().filter(|gate| gate.on == Trigger::Done && self.allows(gate))
    }

    fn allows(&self, gate: &Gate) -> bool {
        gate.when.as_ref().is_none_or(|when| self.0.contains(when))
    }
}
