//! The only place where the check changes files or moves the branch, and the record that it keeps.

use std::collections::BTreeMap;

use super::Checked;
use crate::commit::{Actor, Refusal};
use crate::error::{Exit, Result};
use crate::git::{Entry, Identity, Oid, Repo};
use crate::history::History;
use crate::journal::{Event, Extras, Journal};
use crate::supervise::station::Outset;
use crate::{gate, own};

pub struct Bench<'a> {
    pub repo: &'a Repo,
    pub history: &'a History<'a>,
    pub actor: &'a Actor,
    pub author: Option<&'a Identity>,
    pub outset: &'a Outset,
    pub checked: Checked,
    /// Each file that was taken back, as the agent left it.
    withdrawn: BTreeMap<String, Option<Entry>>,
}

/// What `git add --all` would commit, without any new file that a loop sends its output to.
pub fn working_tree(repo: &Repo) -> Result<Oid> {
    let tree = repo.working_index()?.tree()?;
    let changes = repo.diff(repo.tree_of(repo.head()?)?, tree)?;
    let (root, outputs) = (repo.root()?, ["/dev/stdout", "/dev/stderr"].map(std::fs::canonicalize));
    let is_output = |path: &str| {
        gate::is_output_log(path)
            || outputs.iter().flatten().any(|output| *output == crate::git::on_disk(root, path))
    };
    // A repository that a scaffolder left would be committed as a link to nothing.
    let has_submodules = repo.entry(tree, ".gitmodules")?.is_some();
    let strays = changes.iter().filter(|change| {
        let is_nested = !has_submodules && change.new.is_some_and(|entry| entry.is_submodule());
        change.old.is_none() && (is_nested || is_output(&change.path))
    });
    repo.edit_tree(tree, strays.map(|change| (&*change.path, None)))
}

impl<'a> Bench<'a> {
    pub fn new(
        history: &'a History<'a>,
        actor: &'a Actor,
        author: Option<&'a Identity>,
        outset: &'a Outset,
    ) -> Self {
        let (checked, withdrawn) = Default::default();
        Self { repo: history.repo, history, actor, author, outset, checked, withdrawn }
    }

    pub fn head(&self) -> Result<Oid> {
        own::require_calm(self.repo)
    }

    /// Tells the user and the next context what was done, and why.
    pub fn explain(&mut self, deed: &str, why: Refusal) {
        self.checked
            .setbacks
            .push(Refusal { headline: format!("{deed}: {}", why.headline), ..why });
    }

    /// Takes the working files from `working` to `wanted`, after a snapshot, for `undo` to put back.
    pub fn withdraw(&mut self, working: Oid, wanted: Oid) -> Result<()> {
        self.checked.has_taken_back = true;
        self.snapshot(working, "before run took work back")?;
        for change in self.repo.diff(working, wanted)? {
            self.withdrawn.entry(change.path).or_insert(change.old);
        }
        self.write_files(working, wanted)
    }

    pub fn write_files(&self, working: Oid, wanted: Oid) -> Result<()> {
        if working == wanted { Ok(()) } else { self.repo.working_index()?.switch(working, wanted) }
    }

    /// Moves the branch on to a commit of `run`'s, whose files are in the working tree already.
    pub fn land(&self, commit: Oid) -> Result<()> {
        let commit = self.repo.commit(commit)?;
        self.repo.index().reset(commit.tree)?;
        let reason = format!("ralph-git run: {}", commit.subject());
        self.repo.move_ref("HEAD", commit.parents.first().copied(), commit.id, &reason)
    }

    /// Runs `gates`, which judge `tree`. Where a private checkout cannot serve, as with an
    /// editable install, the working tree holds `tree` for that long.
    pub fn wherever_possible<T>(&self, tree: Oid, gates: impl Fn() -> Result<T>) -> Result<T> {
        match gates() {
            Err(error) if error.exit == Exit::Refused => {}
            outcome => return outcome,
        }
        let working = working_tree(self.repo)?;
        self.snapshot(working, "before run set it aside to gate a commit")?;
        self.write_files(working, tree)?;
        let outcome = gates();
        self.write_files(tree, working).and(outcome)
    }

    fn snapshot(&self, working: Oid, when: &str) -> Result<()> {
        let summary = format!("the working tree {when}");
        Journal::of(self.repo).record(Event::Snapshot, &summary, "", working).map(drop)
    }

    /// Puts the setbacks on record as one refusal, which the next briefing shows.
    pub fn finish(self) -> Result<Checked> {
        let setbacks = &self.checked.setbacks;
        if setbacks.is_empty() {
            return Ok(self.checked);
        }
        let headlines: Vec<_> = setbacks.iter().map(|setback| &*setback.headline).collect();
        let mut detail: Vec<_> =
            setbacks.iter().map(Refusal::account).filter(|text| !text.is_empty()).collect();
        detail.dedup();
        let files = self.withdrawn.iter().map(|(path, entry)| (path.as_str(), *entry));
        let attempt = self.repo.edit_tree(working_tree(self.repo)?, files)?;
        let paths: Vec<_> = self.withdrawn.into_keys().collect();
        let extras = Extras { is_undoable: !paths.is_empty(), paths, ..Extras::default() };
        Journal::of(self.repo).append(
            Event::Refusal,
            &headlines.join("; "),
            &detail.join("\n"),
            attempt,
            &extras,
        )?;
        Ok(self.checked)
    }
}
