//! The journal: a local record of refused commits, snapshots and iterations.
//!
//! Each worktree has a chain of commits under `refs/ralph/journal/`. A commit's message is a record
//! in JSON, and its tree has the files that the record is about. No verdict depends on the journal.

mod record;
mod restore;

pub use record::{Attempts, Event, Labels, Record, Usage};

use crate::git::{Authorship, Digest, Oid, Repo};
use crate::util::error::{Context, Result};
use crate::util::text;

const FORMAT: u32 = 1;
/// When the chain reaches twice this length, it is trimmed to this length.
const RECORDS_KEPT: u32 = 100;
/// How many times to try an append, which can lose a race with another writer.
const TRIES: usize = 20;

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

impl<'a> Journal<'a> {
    pub fn of(repo: &'a Repo) -> Self {
        let linked = repo.git_dir().file_name().filter(|_| repo.is_linked_worktree());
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
        self.records().next().map_or(0, |stored| stored.record.number)
    }

    /// The refusals after the record with this number, newest first.
    pub fn refusals_after(&self, number: u64) -> Vec<StoredRecord> {
        let later = self.records().take_while(|stored| stored.record.number > number);
        later.filter(|stored| stored.record.event == Event::Refusal).collect()
    }

    /// How many commits have been refused since `head` became HEAD.
    pub fn refusals_on(&self, head: Option<Oid>) -> usize {
        self.records()
            .next()
            .filter(|stored| stored.record.is_on(head))
            .map_or(0, |stored| stored.record.refusals)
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
                Some(stored) if stored.record.length >= 2 * RECORDS_KEPT => self.trimmed()?,
                Some(stored) => (Some(stored.commit), stored.record.length),
                None => (None, 0),
            };
            let record = Record {
                format: FORMAT,
                number: last.map_or(0, |stored| stored.record.number) + 1,
                length: length + 1,
                event,
                time: jiff::Timestamp::now().as_second(),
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
        let changes = self.repo.diff(self.repo.head_tree()?, tree)?;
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
        kept.retain(|(age, stored)| *age < RECORDS_KEPT || stored.record.labels.is_set_aside);
        kept.into_iter().rev().try_fold((None, 0), |(parent, length), (age, stored)| {
            let record = Record { length: length + u32::from(age < RECORDS_KEPT), ..stored.record };
            Ok((Some(self.write(&record, stored.tree, parent)?), record.length))
        })
    }

    fn write(&self, record: &Record, tree: Oid, parent: Option<Oid>) -> Result<Oid> {
        let json = serde_json::to_string(record).cannot("write the journal")?;
        let message = format!("ralph-git journal: {}\n\n{json}\n", record.summary);
        self.repo.write_commit(tree, parent.as_slice(), &message, Authorship::Tool)
    }
}
