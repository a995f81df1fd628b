//! Which files are not code.

use super::State;
use crate::parse::config;
use crate::parse::config::{Config, Globs};
use crate::util::text;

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

    /// The plan and the log alone.
    #[must_use]
    pub fn without_globs(&self) -> Self {
        Self { files: self.files.clone(), globs: Globs::default() }
    }

    /// The files that a story's check is assumed not to read: the plan and the log, unless
    /// `command` names them.
    #[must_use]
    pub fn unread_by_check(&self, command: &str) -> Self {
        let mut unread = self.without_globs();
        unread.files.retain(|file| !command.contains(text::last_name(file)));
        unread
    }

    /// Whether `folder`, which ends in a slash, may hold both code and bookkeeping.
    pub fn may_split(&self, folder: &str) -> bool {
        self.files.iter().any(|file| file.starts_with(folder)) || self.globs.may_split(folder)
    }
}
