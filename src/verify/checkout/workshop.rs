//! A checkout that visits past commits, and is removed afterwards.
//!
//! It reads no receipt and leaves none, and it writes nothing to the repository.

use tempfile::TempDir;

use super::{Checkout, Loan, borrow};
use crate::git::{self, Commit, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::config;
use crate::parse::config::Setup;
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::{process, text};
use crate::verify::gate::{Cause, Failure, GateResult, Job, attempt_in, fingerprint, with_retries};

pub struct Workshop<'a> {
    repo: &'a Repo,
    console: &'a dyn Console,
    checkout: Checkout,
    /// The setup that ran last, and the fingerprint of its inputs.
    installed: Option<(Setup, String)>,
    /// What it made, which outlasts a change of commit.
    dependencies: Vec<String>,
    /// Last, so that the checkout lets go of it first.
    _folder: TempDir,
}

/// The workshop while it holds one commit.
pub struct Visit<'a, 'w> {
    workshop: &'w Workshop<'a>,
    tree: Oid,
}

impl<'a> Workshop<'a> {
    pub fn open(repo: &'a Repo, console: &'a dyn Console) -> Result<Self> {
        process::catch_interrupts();
        let folder = TempDir::with_prefix("ralph-git-").cannot_use(&std::env::temp_dir())?;
        let checkout = Checkout::open_in(repo, console, folder.path())?;
        Ok(Self {
            repo,
            console,
            checkout,
            installed: None,
            dependencies: Vec::new(),
            _folder: folder,
        })
    }

    /// Checks `commit` out, with the dependencies that `setup` installs, or else with those of the
    /// working tree. `is_pristine` removes what earlier gates built. The failure is the setup's.
    pub fn visit(
        &mut self,
        commit: Oid,
        setup: Option<&Setup>,
        is_pristine: bool,
    ) -> Result<Result<Visit<'a, '_>, Box<Failure>>> {
        self.console.status(Some(&format!("checking out {}", git::short(commit))));
        let commit = self.repo.commit(commit)?;
        let needed = setup.map(|setup| -> Result<_> {
            let inputs = setup.as_gate().inputs.as_ref();
            Ok((
                setup.clone(),
                fingerprint(self.repo, commit.tree, inputs, &Bookkeeping::default())?,
            ))
        });
        let needed = needed.transpose()?;
        let is_outdated = needed != self.installed;
        if needed.is_none() {
            self.dependencies.clear();
        }

        borrow::give_back(self.checkout.root(), &self.checkout.loans())?;
        self.checkout.worktree.switch(commit.tree, Some(commit.id))?;
        self.clean(is_pristine || is_outdated)?;
        self.borrow(&commit, if setup.is_some() { Loan::Submodules } else { Loan::All })?;
        if let Some(setup) = setup.filter(|_| is_outdated) {
            self.installed = None;
            if let Some(failure) = self.install(setup, commit.tree)? {
                return Ok(Err(failure));
            }
        }
        self.installed = needed;
        Ok(Ok(Visit { workshop: self, tree: commit.tree }))
    }

    fn clean(&self, thoroughly: bool) -> Result<()> {
        // Cargo sees for itself what is out of date, and is slow to start from nothing.
        let is_cargos = self.checkout.root().join("target/CACHEDIR.TAG").exists();
        let mut spared = self.dependencies.clone();
        spared.extend(is_cargos.then(|| "target/".to_owned()));
        self.checkout.worktree.clean(&spared, thoroughly)
    }

    fn install(&mut self, setup: &Setup, tree: Oid) -> Result<Option<Box<Failure>>> {
        let job = Job::gate(setup.as_gate());
        let (result, _) = attempt_in(&self.checkout, self.console, &job, &Bookkeeping::default())?;
        // An installer may rewrite a lock file. The gates see the commit's.
        self.checkout.worktree.switch(tree, None)?;
        self.dependencies = self.checkout.worktree.untracked_files()?;
        Ok(result.err().filter(|failure| !matches!(failure.cause, Cause::Edited(_))))
    }

    fn borrow(&self, commit: &Commit, loan: Loan) -> Result<()> {
        let repo = self.repo;
        if repo.work_dir().is_none() {
            return Ok(());
        }
        let committed = repo.diff(commit.tree, repo.tree_of(repo.head()?)?)?;
        let mut differences = repo.uncommitted()?;
        differences.extend(committed.into_iter().map(|change| change.path));
        let reachable = self.checkout.borrow(repo, commit.tree, loan, &differences)?;
        if reachable.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "at {} the gates would read the working tree's {}: a link, a submodule or an editable install leads there",
            git::short(commit.id),
            text::list(&reachable, 8)
        ))
        .hint(format!("run this in a fresh clone, with a `setup` in {} that installs them", config::FILE)))
    }
}

impl Visit<'_, '_> {
    /// `unread` is what the job may change without losing its pass.
    pub fn run(&self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        let Workshop { repo, checkout, console, .. } = self.workshop;
        let result = with_retries(job, || {
            let (result, is_intact) = attempt_in(checkout, *console, job, unread)?;
            if !is_intact {
                checkout.worktree.switch(self.tree, None)?;
            }
            Ok(result)
        })?;
        let Err(failure) = result else { return Ok(result) };
        Ok(Err(Box::new(Failure { absent: repo.submodules(self.tree)?.absent, ..*failure })))
    }
}
