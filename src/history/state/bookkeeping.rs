//! Which files are not code.

use super::State;
use crate::parse::config;
use crate::parse::config::{Config, Globs};

/// The plan, the progress log and the `bookkeeping` globs.
#[derive(Clone, Debug, Default)]
pub struct Bookkeeping {
    files: Vec<String>,
    globs: Globs,
}

impl Bookkeeping {
    /// The files that are bookkeeping in any of `states`. Given the states before and after a
    /// commit, this includes a plan that the commit adds, moves or deletes.
    pub fn new(config: &Config, states: &[&State]) -> Self {
        let mut files: Vec<String> = config.plan.iter().chain(&config.progress).cloned().collect();
        for state in states {
            let plans = state.gated_plans().into_iter().map(|tracked| Some(tracked.path.as_str()));
            for plan in plans.chain([state.named_plan.as_deref()]) {
                files.extend(
                    plan.into_iter().chain(state.log(plan).map(|log| log.0)).map(str::to_owned),
                );
            }
        }
        files.sort_unstable();
        files.dedup();
        Self { files, globs: config.bookkeeping.clone() }
    }

    pub fn contains(&self, path: &str) -> bool {
        path != config::FILE && (self.is_plan_or_log(path) || self.globs.matches(path))
    }

    pub fn is_plan_or_log(&self, path: &str) -> bool {
        self.files.iter().any(|file| file == path)
    }

    /// Only the plans and logs that `keep` accepts, without the globs.
    #[must_use]
    pub fn plans_and_logs(&self, keep: impl Fn(&str) -> bool) -> Self {
        let files = self.files.iter().filter(|file| keep(file)).cloned().collect();
        Self { files, globs: Globs::default() }
    }

    /// Whether `folder`, which ends in a slash, may hold both code and bookkeeping.
    pub fn may_split(&self, folder: &str) -> bool {
        self.files.iter().any(|file| file.starts_with(folder)) || self.globs.may_split(folder)
    }
}
