//! The journal: a local record of refused commits, snapshots and iterations.
//!
//! Each worktree has a chain of commits under `refs/ralph/journal/`. A commit's message is a record
//! in JSON, and its tree has the files that the record is about. The JSON is a released format. No
//! verdict depends on the journal.

mod restore;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::git::{Authorship, Digest, Oid, Repo};
use crate::util::error::{Context, Result};
use crate::util::text;

const FORMAT: u32 = 1;
/// When the chain reaches twice this length, it is trimmed to this length.
const RECORDS_KEPT: u32 = 100;
/// How many times to try an append, which can lose a race with another writer.
const TRIES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// A commit was refused. The tree is the one that was refused.
    Refusal,
    /// Files were about to be changed. The tree has them as they were before.
    Snapshot,
    /// An agent ran, whether or not it committed.
    Iteration,
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// Counts up from 1, and does not change when the chain is trimmed.
    pub number: u64,
    /// The length of the chain, including this record but not those that outlived a trim.
    length: u32,
    pub event: Event,
    /// In seconds since 1970.
    pub time: i64,
    /// HEAD at the time.
    pub head: Option<String>,
    pub summary: String,
    pub detail: String,
    /// Files to restore even if they are the same as in `head`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    /// Whether ralph-git changed `paths` in the working tree, so that `undo` puts them back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undoable: bool,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(flatten)]
    pub labels: Labels,
    /// How many commits had been refused on that HEAD.
    refusals: usize,
}

/// What a record says about the attempts at a story.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    /// The `Ralph-Context` that a refused commit would have had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The subject of a refused commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The ids of the stories whose own check or proof was refused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stories: Vec<String>,
    /// `run` held back work that the hooks had just refused, which counts as one refusal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
    /// The new count of each story whose count changes with this record.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempts>,
    /// After an iteration of `run`, the uncommitted files that are a person's. `None` if unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub personal: Option<Vec<String>>,
    /// The tree has the work of a story that was set aside. Such a record is never trimmed away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_set_aside: bool,
}

/// The failed attempts at one story.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    pub id: String,
    /// Tells the story from one with the same id in another sprint.
    pub title: String,
    pub failures: u32,
    /// A line for each of the latest failures, oldest first.
    pub tried: Vec<String>,
    /// The record with the work from before the story was last set aside.
    pub set_aside: Option<u64>,
}

/// The cost and tokens that an agent reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// In US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

/// The optional fields of a record.
#[derive(Default)]
pub struct Extras {
    pub paths: Vec<String>,
    pub is_undoable: bool,
    pub usage: Usage,
    pub labels: Labels,
}

/// A record, with the commit that holds it and that commit's tree.
pub struct StoredRecord {
    pub commit: Oid,
    pub tree: Oid,
    pub record: Record,
}

pub struct Journal<'a> {
    repo: &'a Repo,
    reference: String,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|sum, cost| sum + cost);
        self.tokens = self.tokens.into_iter().chain(more.tokens).reduce(u64::saturating_add);
    }
}

impl Record {
    /// Whether the record was written while `head` was HEAD.
    pub fn is_on(&self, head: Option<Oid>) -> bool {
        self.head == head.map(|head| head.to_string())
    }
}

impl<'a> Journal<'a> {
    pub fn of(repo: &'a Repo) -> Self {
        let linked = repo.git_dir().file_name().filter(|_| repo.git_dir() != repo.common_dir());
        // Hash the worktree's name, which may not be valid in a ref name.
        let hashed = |name: &std::ffi::OsStr| Digest::default().add(name.as_encoded_bytes()).hex();
        let name = linked.map_or("main".into(), |name| format!("worktree-{:.12}", hashed(name)));
        Self { repo, reference: format!("refs/ralph/journal/{name}") }
    }

    /// The records, newest first. If the chain is damaged, they end at the damage.
    pub fn records(&self) -> impl Iterator<Item = StoredRecord> {
        let newest = self.repo.reference(&self.reference).ok().flatten();
        self.repo.first_parents(newest).map_while(|commit| {
            let commit = commit.ok()?;
            let record = serde_json::from_str(commit.message.split_once("\n\n")?.1).ok()?;
            Some(StoredRecord { commit: commit.id, tree: commit.tree, record })
        })
    }

    /// The number of the newest record, or 0.
    pub fn last_number(&self) -> u64 {
        self.records().next().map_or(0, |page| page.record.number)
    }

    /// The refusals after the record with this number, newest first.
    pub fn refusals_after(&self, number: u64) -> Vec<StoredRecord> {
        let later = self.records().take_while(|page| page.record.number > number);
        later.filter(|page| page.record.event == Event::Refusal).collect()
    }

    /// How many commits have been refused since `head` became HEAD.
    pub fn refusals_on(&self, head: Option<Oid>) -> usize {
        self.records()
            .next()
            .filter(|page| page.record.is_on(head))
            .map_or(0, |page| page.record.refusals)
    }

    /// Appends a record, and returns its number.
    pub fn record(&self, event: Event, summary: &str, detail: &str, tree: Oid) -> Result<u64> {
        self.append(event, summary, detail, tree, &Extras::default())
    }

    /// Like [`Self::record`], with the optional fields.
    pub fn append(
        &self,
        event: Event,
        summary: &str,
        detail: &str,
        tree: Oid,
        extras: &Extras,
    ) -> Result<u64> {
        let tree = self.without_ignored(tree)?;
        let is_new_refusal = event == Event::Refusal && !extras.labels.is_repeat;
        let try_to_append = || {
            let (tip, head) = (self.repo.reference(&self.reference)?, self.repo.head()?);
            let last = self.records().next();
            let (parent, length) = match &last {
                Some(page) if page.record.length >= 2 * RECORDS_KEPT => self.trimmed()?,
                Some(page) => (Some(page.commit), page.record.length),
                None => (None, 0),
            };
            let record = Record {
                format: FORMAT,
                number: last.map_or(0, |page| page.record.number) + 1,
                length: length + 1,
                event,
                time: chrono::Utc::now().timestamp(),
                head: head.map(|head| head.to_string()),
                summary: text::line(summary, 700),
                detail: text::clip(detail, text::MESSAGE_LIMIT).into_owned(),
                paths: extras.paths.clone(),
                is_undoable: extras.is_undoable,
                usage: extras.usage,
                labels: extras.labels.clone(),
                refusals: self.refusals_on(head) + usize::from(is_new_refusal),
            };
            let commit = self.write(&record, tree, parent)?;
            self.repo.move_ref(&self.reference, tip, commit, "ralph-git: journal")?;
            Ok(record.number)
        };
        (1..TRIES).fold(try_to_append(), |outcome, _| {
            outcome.or_else(|_| {
                self.repo.repair_own_ref(&self.reference);
                try_to_append()
            })
        })
    }

    /// `tree` without new files that git ignores. A refused commit may contain a secret that was
    /// staged with `git add --force`.
    fn without_ignored(&self, tree: Oid) -> Result<Oid> {
        let changes = self.repo.diff(self.repo.tree_of(self.repo.head()?)?, tree)?;
        let added = changes.iter().filter(|change| change.old.is_none());
        let ignored = self.repo.ignored_among(added.map(|change| &*change.path))?;
        self.repo.edit_tree(tree, ignored.iter().map(|path| (path.as_str(), None)))
    }

    /// `working` without the files that differ in `wanted` and that a snapshot would leave out.
    /// Only what remains may be removed or overwritten.
    pub fn replaceable(&self, working: Oid, wanted: Oid) -> Result<Oid> {
        let repo = self.repo;
        let mut left_out = Vec::new();
        for change in repo.diff(working, self.without_ignored(working)?)? {
            if repo.entry(wanted, &change.path)? != change.old {
                left_out.push(change.path);
            }
        }
        repo.edit_tree(working, left_out.iter().map(|path| (path.as_str(), None)))
    }

    /// Copies the newest records and those that must stay to a new chain, and returns its tip and
    /// length.
    fn trimmed(&self) -> Result<(Option<Oid>, u32)> {
        let mut kept: Vec<_> = (0..).zip(self.records()).collect();
        kept.retain(|(age, page)| *age < RECORDS_KEPT || page.record.labels.is_set_aside);
        kept.into_iter().rev().try_fold((None, 0), |(parent, length), (age, page)| {
            let record = Record { length: length + u32::from(age < RECORDS_KEPT), ..page.record };
            Ok((Some(self.write(&record, page.tree, parent)?), record.length))
        })
    }

    fn write(&self, record: &Record, tree: Oid, parent: Option<Oid>) -> Result<Oid> {
        let json = serde_json::to_string(record).cannot("write the journal")?;
        let message = format!("ralph-git journal: {}\n\n{json}\n", record.summary);
        self.repo.write_commit(tree, parent.as_slice(), &message, Authorship::Tool)
    }
}
