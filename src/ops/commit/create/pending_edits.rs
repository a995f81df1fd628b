//! Edits to the plan and the log.
//!
//! They are kept as edits rather than as new contents, because the commit, the index and the
//! working tree may each have a different version of the file to apply them to.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::ZonedDateTime;

use crate::git::{self, Oid, Repo};
use crate::history::state::TrackedPlan;
use crate::ops::worktree::{lock, write_working};
use crate::parse::plan::{Edit, Flag, logged};
use crate::parse::progress::Entry;
use crate::parse::stamp::Action;
use crate::parse::{plan, progress};
use crate::util::error::Result;

#[derive(Clone, Default)]
pub struct PendingEdits {
    files: BTreeMap<String, Edits>,
}

/// What is to happen to one file.
#[derive(Clone)]
enum Edits {
    /// The story indexes in `edits` refer to `tracked`'s version of the plan.
    Plan {
        tracked: Arc<TrackedPlan>,
        edits: Vec<Edit>,
    },
    Log {
        entries: Vec<Entry>,
        from_working_tree: bool,
    },
}

/// The index's and the working tree's new versions, worked out before either is touched.
pub(super) struct Rewrites {
    pub staged: Vec<(String, git::Entry)>,
    pub working: Vec<(String, Vec<u8>)>,
    /// Files that the commit also changes in other ways. They have no uncommitted edits, so they
    /// can simply be checked out.
    replaced: Vec<String>,
}

impl PendingEdits {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn edit(&mut self, tracked: &Arc<TrackedPlan>, edit: Edit) {
        if let Some(line) = logged::waiver(&tracked.plan, &edit)
            && let Some(log) = &tracked.version.source.log
        {
            // A waiver comes from the working tree, whose log has the line already.
            if matches!(edit, Edit::Waive(..)) {
                return self.adopt_log(log);
            }
            self.log(log, Entry::note(&line, ZonedDateTime::now()));
        }
        let own_file = edit.target().and_then(|index| tracked.plan.stories[index].file.as_ref());
        let blank = || Edits::Plan { tracked: Arc::clone(tracked), edits: Vec::new() };
        if let Edits::Plan { edits, .. } =
            self.files.entry(own_file.unwrap_or(&tracked.path).clone()).or_insert_with(blank)
        {
            edits.push(edit);
        }
    }

    pub fn log(&mut self, path: &str, entry: Entry) {
        if let Edits::Log { entries, .. } = self.log_edits(path) {
            entries.push(entry);
        }
    }

    /// Commits the log as the working tree has it.
    pub fn adopt_log(&mut self, path: &str) {
        if let Edits::Log { from_working_tree, .. } = self.log_edits(path) {
            *from_working_tree = true;
        }
    }

    fn log_edits(&mut self, path: &str) -> &mut Edits {
        self.files
            .entry(path.to_owned())
            .or_insert(Edits::Log { entries: Vec::new(), from_working_tree: false })
    }

    pub fn apply_to_tree(&self, repo: &Repo, tree: Oid) -> Result<Oid> {
        let mut edits = Vec::new();
        for (path, file) in &self.files {
            let mut entry = match repo.entry(tree, path)? {
                Some(entry) => entry,
                None if file.is_adopted() => git::Entry::file(repo.write_blob(b"")?),
                None => continue,
            };
            if !file.is_within_size_limit(repo, entry)? {
                continue;
            }
            entry.id = match (file, file.working(repo, path)?) {
                (Edits::Log { from_working_tree: true, .. }, Some(working)) => {
                    let gained = progress::keep_and_extend(&repo.blob(entry.id)?, working);
                    repo.write_filtered_blob(path, &file.apply(path, gained)?)?
                }
                _ => repo.write_blob(&file.apply(path, repo.blob(entry.id)?)?)?,
            };
            edits.push((path.as_str(), Some(entry)));
        }
        repo.edit_tree(tree, edits)
    }

    /// Edits the working files as they are now, for a commit that was made from them.
    pub fn apply_to_working_tree(&self, repo: &Repo, action: Action) -> Result<()> {
        let (_lock, mut files) = (lock(repo)?, Vec::new());
        for (path, file) in &self.files {
            if let Some(bytes) = file.working(repo, path)? {
                files.push((path.clone(), file.apply(path, bytes)?));
            }
        }
        write_working(repo, &files, &action.to_string())
    }

    /// Works out the new index entries and working files. `base` is the commit's tree without these
    /// edits, and `committed` is its tree with them.
    pub(super) fn prepare(
        &self,
        repo: &Repo,
        parent: Oid,
        base: Oid,
        committed: Oid,
    ) -> Result<Rewrites> {
        let index = repo.index().tree()?;
        let mut rewrites =
            Rewrites { staged: Vec::new(), working: Vec::new(), replaced: Vec::new() };
        for (path, file) in &self.files {
            let (Some(new), old) = (repo.entry(committed, path)?, repo.entry(parent, path)?) else {
                continue;
            };
            if !file.is_within_size_limit(repo, new)? && Some(new) == old {
                continue;
            }
            if repo.entry(base, path)? != old {
                rewrites.staged.push((path.clone(), new));
                rewrites.replaced.push(path.clone());
                continue;
            }
            let working = file.working(repo, path)?;
            if let Some(mut staged) = repo.entry(index, path)? {
                let is_working =
                    working.as_ref().is_some_and(|bytes| repo.blob_id(bytes) == Some(staged.id));
                let is_adopted = file.is_adopted() && is_working;
                staged.id = match Some(staged) == old || is_adopted {
                    true => new.id,
                    false => repo.write_blob(&file.apply(path, repo.blob(staged.id)?)?)?,
                };
                rewrites.staged.push((path.clone(), staged));
            } else if old.is_none() {
                rewrites.staged.push((path.clone(), new));
            }
            if let Some(bytes) = working {
                rewrites.working.push((path.clone(), file.apply(path, bytes)?));
            }
        }
        Ok(rewrites)
    }
}

impl Rewrites {
    pub(super) fn apply(&self, repo: &Repo, action: Action) -> Result<()> {
        if self.staged.is_empty() && self.working.is_empty() {
            return Ok(());
        }
        let index = repo.index();
        // The index goes first: if it is locked, the working files are still as they were.
        index.replace(self.staged.iter().map(|(path, entry)| (path.as_str(), Some(*entry))))?;
        write_working(repo, &self.working, &action.to_string())?;
        index.check_out(self.replaced.iter().map(String::as_str))
    }
}

impl Edits {
    fn is_adopted(&self) -> bool {
        matches!(self, Self::Log { from_working_tree: true, .. })
    }

    fn is_within_size_limit(&self, repo: &Repo, entry: git::Entry) -> Result<bool> {
        Ok(matches!(self, Self::Plan { .. })
            || repo.size(Some(entry.id))? <= progress::SIZE_LIMIT as u64)
    }

    fn working(&self, repo: &Repo, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Plan { .. } => repo.working_file(path, plan::SIZE_LIMIT),
            Self::Log { .. } => Ok(progress::working(repo, path)),
        }
    }

    fn apply(&self, path: &str, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (tracked, edits) = match self {
            Self::Log { entries, .. } => {
                return Ok(progress::append_all(&bytes, entries));
            }
            Self::Plan { tracked, edits } => (tracked, edits),
        };
        let version = tracked.plan.reader.parse(path, &bytes)?;
        let origins = plan::follow(&tracked.plan, &version).origin;
        let place = |index: &usize| origins.iter().position(|origin| *origin == Some(*index));
        let unless =
            |flag: Flag, index| place(index).filter(|&place| version.stories[place].flag != flag);
        for edit in edits {
            let here = match edit {
                Edit::Done(index) => unless(Flag::Done, index).map(Edit::Done),
                Edit::Reopen(index) => unless(Flag::Open, index).map(Edit::Reopen),
                Edit::Block(index, why) => {
                    unless(Flag::Blocked, index).map(|place| Edit::Block(place, why.clone()))
                }
                Edit::Waive(index, why) => place(index)
                    .filter(|&place| version.stories[place].unproven != *why)
                    .map(|place| Edit::Waive(place, why.clone())),
                Edit::Annotate(index, hash) => {
                    place(index).map(|place| Edit::Annotate(place, hash.clone()))
                }
                Edit::Add(_) => Some(edit.clone()),
            };
            if let Some(edit) = here {
                bytes = tracked.plan.reader.edit(path, &bytes, &edit)?;
            }
        }
        Ok(bytes)
    }
}
