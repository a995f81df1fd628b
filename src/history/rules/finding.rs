//! What a rule, or `verify`, reports.

use serde::{Deserialize, Serialize};

use super::ResolvedWhen;
use crate::git::{self, Oid};
use crate::history::state::Step;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding<K = Kind> {
    pub kind: K,
    pub severity: Level,
    /// Oldest first.
    pub commits: Vec<Oid>,
    /// What happened, in plain words. It names no commit, since the commit may not exist yet.
    pub message: String,
    pub files: Vec<String>,
    pub stories: Vec<String>,
    /// What to do next, one hint to a line. Each is a sentence that ends in a command.
    pub advice: String,
    /// A command that failed, and the lines of its output that matter.
    pub output: Option<String>,
    pub resolved_when: ResolvedWhen,
    /// Whether it spans a run of commits. As the run grows, each finding replaces the last.
    pub is_run: bool,
    /// Whether history shows no loop yet at its last commit.
    pub precedes_loop: bool,
}

impl<K> Finding<K> {
    pub fn about(kind: K, severity: Level, commits: Vec<Oid>, message: String) -> Self {
        let (files, stories, advice, output) = Default::default();
        let (resolved_when, is_run) = (ResolvedWhen::Reverted, false);
        Self {
            kind,
            severity,
            commits,
            message,
            files,
            stories,
            advice,
            output,
            resolved_when,
            is_run,
            precedes_loop: false,
        }
    }

    pub fn add_hint(&mut self, hint: &str) {
        self.advice.extend([if self.advice.is_empty() { "" } else { "\n" }, hint]);
    }

    #[must_use]
    pub fn hint(self, hint: impl AsRef<str>) -> Self {
        self.hints([hint])
    }

    #[must_use]
    pub fn hints(mut self, hints: impl IntoIterator<Item: AsRef<str>>) -> Self {
        hints.into_iter().for_each(|hint| self.add_hint(hint.as_ref()));
        self
    }

    #[must_use]
    pub fn output(self, output: String) -> Self {
        Self { output: Some(output), ..self }
    }
}

impl Finding {
    /// A finding about the step's commit, which lasts until that commit is reverted.
    pub(super) fn new(kind: Kind, severity: Level, step: &Step, message: String) -> Self {
        let advice = match step.is_staged() {
            true => "see what is staged: git diff --cached".into(),
            false => format!("inspect it: git show {}", git::short(step.commit.id)),
        };
        Self::about(kind, severity, vec![step.commit.id], message).hint(advice)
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
        self.resolved_when.is_met_by(step, &self.commits)
    }
}

/// The command that puts `paths` back, in the index and the working tree, as `source` has them.
pub(super) fn restore_command(source: Option<Oid>, paths: &[String]) -> String {
    // The next refusal names the rest.
    let words = text::shell_words(paths, 20);
    match source {
        Some(commit) => {
            format!("git restore --source={} --staged --worktree -- {words}", git::short(commit))
        }
        None => format!("git rm --cached -- {words}"),
    }
}

/// The command that takes back the step's change to `paths`. Once that is committed, the hint may be
/// read many commits later, so it must keep what those have changed.
pub(super) fn undo_command(step: &Step, paths: &[String]) -> String {
    match step.before.commit.filter(|_| !step.is_staged()) {
        Some(parent) => format!(
            "git diff-tree -p --binary {} {} -- {} | git apply --3way",
            git::short(step.commit.id),
            git::short(parent),
            text::shell_words(paths, 20)
        ),
        None => restore_command(step.before.commit, paths),
    }
}

/// How to get at the tests that `paths` had before the commit. A file that is still there is not
/// restored, since that would lose the rest of its changes.
pub(super) fn way_to_old_tests(step: &Step, paths: &[String]) -> String {
    let is_deleted =
        |path: &String| step.changes.iter().any(|it| it.path == *path && it.new.is_none());
    match step.before.commit.filter(|_| !paths.iter().all(is_deleted)) {
        Some(commit) => {
            let words = text::shell_words(paths, 20);
            format!("to see the old tests: git diff {} -- {words}", git::short(commit))
        }
        None => format!("to get them back: {}", undo_command(step, paths)),
    }
}
