//! What a rule reports.

use serde::{Deserialize, Serialize};

use super::ResolvedWhen;
use crate::git::{self, Oid};
use crate::history::state::Step;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Level,
    /// Oldest first.
    pub commits: Vec<Oid>,
    /// What happened, in plain words. It names no commit, since the commit may not exist yet.
    pub message: String,
    pub files: Vec<String>,
    pub stories: Vec<String>,
    /// The way forward, for an agent with no context: a sentence that ends in a command.
    pub advice: String,
    pub resolved_when: ResolvedWhen,
    /// It grows with later commits, and then replaces the finding that began with the same one.
    pub is_run: bool,
}

impl Finding {
    /// A finding about the step's commit, which lasts until that commit is reverted.
    pub(super) fn new(kind: Kind, severity: Level, step: &Step, message: String) -> Self {
        let advice = match step.is_staged() {
            true => "see what is staged: git diff --cached".into(),
            false => format!("inspect it: git show {}", git::short(step.commit.id)),
        };
        let (commits, files, stories) = (vec![step.commit.id], Vec::new(), Vec::new());
        Self {
            kind,
            severity,
            commits,
            message,
            files,
            stories,
            advice,
            resolved_when: ResolvedWhen::Reverted,
            is_run: false,
        }
    }

    pub(super) fn files(mut self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        self.files = paths.into_iter().map(Into::into).collect();
        self
    }

    pub(super) fn stories(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        self.stories = ids.into_iter().map(Into::into).collect();
        self
    }

    pub(super) fn advice(mut self, advice: impl Into<String>) -> Self {
        self.advice = advice.into();
        self
    }

    pub(super) fn until(mut self, resolved_when: ResolvedWhen) -> Self {
        self.resolved_when = resolved_when;
        self
    }

    /// Makes it one finding about all of `commits`, however often it is reported as they grow.
    pub(super) fn run(mut self, commits: Vec<Oid>) -> Self {
        (self.commits, self.is_run) = (commits, true);
        self
    }

    pub fn continues(&self, earlier: &Self) -> bool {
        self.is_run && self.is_same_as(earlier)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.kind, self.commits.first()) == (other.kind, other.commits.first())
            && (self.is_run || self.message == other.message)
    }

    pub(super) fn is_resolved_by(&self, step: &Step) -> Result<bool> {
        self.resolved_when.comes_with(step, &self.commits)
    }
}

/// The command that puts `paths` back, in the index and the working tree, as `source` has them.
pub(super) fn restore_command(source: Option<Oid>, paths: &[String]) -> String {
    // The rest are named by the next refusal.
    let words = text::shell_words(paths, 20);
    match source {
        Some(commit) => {
            format!("git restore --source={} --staged --worktree -- {words}", git::short(commit))
        }
        None => format!("git rm --cached -- {words}"),
    }
}
