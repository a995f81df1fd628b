//! Which files are not code.

use super::State;
use crate::parse::config;
use crate::parse::config::{Config, Globs};
use crate::util::text::is_among;

/// The plan, the progress log and the `bookkeeping` globs.
#[derive(Clone, Debug, Default)]
pub struct Bookkeeping {
    files: Vec<String>,
    /// The folders that have a file for each story. Each ends in a slash.
    folders: Vec<String>,
    /// The beginnings of the paths of the documents that a plan's tool keeps about the work.
    documents: Vec<String>,
    globs: Globs,
}

impl Bookkeeping {
    /// The files that are bookkeeping in any of `states`. Given the states before and after a
    /// commit, this includes a plan that the commit adds, moves or deletes.
    pub fn new(config: &Config, states: &[&State]) -> Self {
        let mut files: Vec<String> = config.plan.iter().chain(&config.progress).cloned().collect();
        let (mut folders, mut documents) = (Vec::new(), Vec::new());
        for state in states {
            let plans = state.gated_plans();
            for tracked in &plans {
                folders.extend(tracked.version.source.folders().into_iter().map(|it| it + "/"));
                documents.extend(tracked.plan.dialect.records(&tracked.path));
            }
            let plans = plans.into_iter().map(|tracked| Some(tracked.path.as_str()));
            for plan in plans.chain([state.named_plan.as_deref()]) {
                files.extend(
                    plan.into_iter().chain(state.log(plan).map(|log| log.0)).map(str::to_owned),
                );
            }
        }
        for paths in [&mut files, &mut folders, &mut documents] {
            paths.sort_unstable();
            paths.dedup();
        }
        Self { files, folders, documents, globs: config.bookkeeping.clone() }
    }

    pub fn contains(&self, path: &str) -> bool {
        path != config::FILE
            && (self.is_plan_or_log(path)
                || is_document_under(path, &self.documents)
                || self.globs.matches(path))
    }

    pub fn is_plan_or_log(&self, path: &str) -> bool {
        self.files.iter().any(|file| file == path) || is_document_under(path, &self.folders)
    }

    /// Only the plans and logs that `keep` accepts, without the globs.
    #[must_use]
    pub fn plans_and_logs(&self, keep: impl Fn(&str) -> bool) -> Self {
        let files = self.files.iter().filter(|file| keep(file)).cloned().collect();
        let folders = self.folders.iter().filter(|folder| keep(folder)).cloned().collect();
        Self { files, folders, ..Self::default() }
    }

    /// Whether `folder`, which ends in a slash, may hold both code and bookkeeping.
    pub fn may_split(&self, folder: &str) -> bool {
        let overlaps = |start: &String| start.starts_with(folder) || folder.starts_with(start);
        self.files.iter().any(|file| file.starts_with(folder))
            || self.folders.iter().chain(&self.documents).any(overlaps)
            || self.globs.may_split(folder)
    }
}

/// A program is code, even among a tool's documents.
fn is_document_under(path: &str, starts: &[String]) -> bool {
    starts.iter().any(|start| path.starts_with(start))
        && path.rsplit_once('.').is_some_and(|(_, it)| is_among(it, "md txt json yaml yml"))
}
