//! `oscillation`: a file keeps returning to earlier content, a story keeps being reopened, or
//! reverted work comes back unchanged.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::spin::StallPoint;
use super::support::work::is_work;
use super::support::{evidence, intent};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid};
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::config::{Kind, Level};
use crate::parse::plan::Flag;
use crate::util::error::Result;
use crate::util::text;

/// One return is a change of mind. The second shows that nobody remembers the first.
const RETURNS: usize = 2;
/// The returns must fall within this many commits, which is a few hours of a loop.
const WINDOW: usize = 20;
/// How many reverts are remembered.
const REVERTS_KEPT: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Oscillation {
    /// The latest commits, oldest first.
    recent: VecDeque<Arc<RecentCommit>>,
    /// What the last finding covered. The next finding extends it if they share a commit.
    run: Arc<Run>,
    /// The latest reverts, oldest first, with hashes of the file versions that each took away.
    reverts: VecDeque<(Oid, Arc<[u64]>)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct RecentCommit {
    commit: Oid,
    /// The file versions that the commit replaced, as sorted hashes of path and blob.
    replaced: Vec<u64>,
    /// Hashes of the paths that returned to a replaced version, and of the reopened stories.
    returned: Vec<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Run {
    commits: Vec<Oid>,
    files: Vec<String>,
    stories: Vec<String>,
}

impl Rule for Oscillation {
    const KIND: Kind = Kind::Oscillation;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if step.is_baseline {
            *self = Self::default();
        }
        let redone = self.follow_reverts(step);
        // A revert is a deliberate return.
        let is_ordinary =
            step.reverts.is_empty() && !intent::announces_revert(step) && !step.is_merge();
        let sources =
            step.changes.iter().filter(|change| is_ordinary && is_source(step, &change.path));
        let (mut replaced, mut files) = (Vec::new(), Vec::new());
        for change in sources {
            replaced.extend(change.old_blob().map(|blob| hash((&change.path, blob))));
            if let Some(blob) = self.returns_to(step, change)? {
                files.push((change.path.clone(), blob));
            }
        }
        replaced.sort_unstable();
        let mut stories = if is_ordinary { reopened(step) } else { Vec::new() };
        let returned = files.iter().map(|file| hash(&file.0)).chain(stories.iter().map(|it| it.1));
        let latest =
            RecentCommit { commit: step.commit.id, replaced, returned: returned.collect() };
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(Arc::new(latest));

        let enough = step.config.threshold(Self::KIND, RETURNS);
        files.retain(|file| self.returns(hash(&file.0)).count() >= enough);
        stories.retain(|story| self.returns(story.1).count() >= enough);
        if files.is_empty() && stories.is_empty() {
            return Ok(Vec::from_iter(redone));
        }
        self.extend_run(&files, &stories);
        let resolved_when = if files.is_empty() {
            ResolvedWhen::Progress(StallPoint::at(step))
        } else {
            ResolvedWhen::Replaced(files)
        };
        Ok(vec![self.run.finding(step).until(resolved_when)])
    }
}

impl Oscillation {
    /// Remembers what a revert takes away, and reports a commit that brings back just that.
    fn follow_reverts(&mut self, step: &Step) -> Option<Finding> {
        let is_revert = !step.reverts.is_empty() || intent::says_revert(step);
        if step.is_merge() || (!is_revert && self.reverts.is_empty()) {
            return None;
        }
        let sources = || step.changes.iter().filter(|change| is_source(step, &change.path));
        let versions = |blob: fn(&Change) -> Option<Oid>| -> Arc<[u64]> {
            sources().map(|change| hash((&change.path, blob(change)))).collect()
        };
        let written = versions(Change::new_blob);
        let redone = self.reverts.iter().position(|it| it.1 == written);
        // A loop cannot excuse the work's return by calling that a revert.
        let is_only_said = step.reverts.is_empty() && step.in_loop();
        if is_revert && !(is_only_said && redone.is_some()) {
            // Reverting a revert is how a person says that the work was right after all.
            let count = self.reverts.len();
            self.reverts.retain(|(revert, _)| !step.reverts.contains(revert));
            if self.reverts.len() == count && sources().next().is_some() {
                self.reverts.push_back((step.commit.id, versions(Change::old_blob)));
                self.reverts.drain(..self.reverts.len().saturating_sub(REVERTS_KEPT));
            }
            return None;
        }
        let (revert, _) = self.reverts.remove(redone?)?;
        let paths: Vec<_> = sources().map(|change| &change.path).collect();
        let message = format!(
            "work that was reverted came back byte for byte in {}",
            text::line(&text::list(&paths, 4), 300)
        );
        let advice = format!(
            "read why it was reverted, and do it another way: git show -s {}",
            git::short(revert)
        );
        let files = sources().filter_map(|it| Some((it.path.clone(), it.new_blob()?))).collect();
        let finding = Finding::new(Self::KIND, Level::Warning, step, message).files(paths);
        Some(finding.stories(&step.stories).advice(advice).until(ResolvedWhen::Replaced(files)))
    }

    /// The file's new blob, if the file is text and had that content within the window.
    fn returns_to(&self, step: &Step, change: &Change) -> Result<Option<Oid>> {
        let Some(blob) = change.new_blob().filter(|&blob| change.old_blob() != Some(blob)) else {
            return Ok(None);
        };
        let version = hash((&change.path, blob));
        let was_replaced = self.recent.iter().any(|it| it.replaced.binary_search(&version).is_ok());
        let texts = if was_replaced { step.repo.texts(change)? } else { None };
        // A loop that finds its port taken moves to the next one, and later moves back.
        // A release that failed takes its version back.
        let is_routine =
            |line: &str| text::words(line).any(|it| text::is_among(it, "localhost port version"));
        let differs = |(old, new): (String, String)| {
            let added = evidence::added_lines(&old, &new, |_| true);
            added.is_empty() || !added.iter().all(|it| is_routine(it.1))
        };
        Ok(texts.is_some_and(differs).then_some(blob))
    }

    /// The recent commits in which a file or a story returned.
    fn returns(&self, subject: u64) -> impl Iterator<Item = Oid> {
        let commits = self.recent.iter().filter(move |it| it.returned.contains(&subject));
        commits.map(|it| it.commit)
    }

    fn extend_run(&mut self, files: &[(String, Oid)], stories: &[(String, u64)]) {
        let subjects = files.iter().map(|file| hash(&file.0)).chain(stories.iter().map(|it| it.1));
        let involved: Vec<_> = subjects.flat_map(|subject| self.returns(subject)).collect();
        if !involved.iter().any(|commit| self.run.commits.contains(commit)) {
            self.run = Arc::default();
        }
        let run = Arc::make_mut(&mut self.run);
        let in_order = self.recent.iter().map(|it| it.commit);
        add_new(&mut run.commits, in_order.filter(|commit| involved.contains(commit)));
        add_new(&mut run.files, files.iter().map(|file| file.0.clone()));
        add_new(&mut run.stories, stories.iter().map(|story| story.0.clone()));
    }
}

impl Run {
    fn finding(&self, step: &Step) -> Finding {
        let listed = |names: &[String]| text::line(&text::list(names, 4), 300);
        let mut parts = Vec::new();
        if !self.files.is_empty() {
            parts.push(format!("{} went back to earlier content", listed(&self.files)));
        }
        if !self.stories.is_empty() {
            parts.push(format!("story {} went from done back to open", listed(&self.stories)));
        }
        let message =
            format!("in {}, {}", text::count(self.commits.len(), "commit"), parts.join(", and "));
        let read = match self.stories.first() {
            Some(id) if self.files.is_empty() => {
                format!("ralph-git log --story {}", text::shell_word(id))
            }
            _ => {
                let tip = if step.is_staged() { "HEAD".into() } else { git::short(step.commit.id) };
                format!("git log -p -6 {tip} -- {}", text::shell_words(&self.files, 4))
            }
        };
        let advice = format!(
            "both ways have been tried; read why each was given up, and find a third: {read}"
        );
        Finding::new(Oscillation::KIND, Level::Warning, step, message)
            .run(self.commits.clone())
            .files(&self.files)
            .stories(&self.stories)
            .advice(advice)
    }
}

/// Excludes Markdown and hidden data, where loops keep state that is meant to cycle.
fn is_source(step: &Step, path: &str) -> bool {
    let is_hidden = (path.starts_with('.') || path.contains("/.")) && !path.starts_with(".github/");
    let may_be_marker = path.ends_with(".md") || (is_hidden && !code::is_program(path));
    !may_be_marker && is_work(&step.bookkeeping, path) && !code::is_generated(path)
}

/// The id, and a hash of the key, of each story that was done and is open again.
fn reopened(step: &Step) -> Vec<(String, u64)> {
    let reopened = step.plans.iter().filter(|it| !intent::starts_over(it)).flat_map(|change| {
        change.flag_changes().filter_map(|index| {
            let (story, (earlier, record)) = (&change.stories()[index], change.earlier(index)?);
            let is_reopened = earlier.flag == Flag::Done && story.flag == Flag::Open;
            is_reopened.then(|| (story.id.clone(), hash(record.key)))
        })
    });
    reopened.collect()
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: impl Iterator<Item = T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
