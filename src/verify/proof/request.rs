//! What there is to try for a story.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Commits, Subject};
use crate::git::{Commit, Digest, Oid, Repo};
use crate::history::state::{Bookkeeping, State};
use crate::parse::code::shell;
use crate::parse::config::{Config, Gate, Setup};
use crate::parse::plan::Files;
use crate::parse::stamp::{Proof, Stamp};
use crate::util::error::Result;
use crate::verify::gate::cache;
use crate::verify::job::{self, Job};

/// What all the stories of a batch have in common.
#[derive(Clone, Default)]
pub struct Settings {
    /// Only those with `tests` are run.
    pub gates: Vec<Gate>,
    /// Without one, the working tree's dependencies are borrowed.
    pub setup: Option<Setup>,
    /// The commit that is being made, which has passed the gates. Its id is null.
    pub staged: Option<Commit>,
    pub trusts_cache: bool,
    /// Whether a stamp's `proven` counts as one of the two trials that rule out a flaky test.
    pub counts_stamps: bool,
}

/// One commit to try, and the work to take out of it.
#[derive(Clone)]
pub struct Request<'a> {
    pub settings: &'a Settings,
    pub bookkeeping: &'a Bookkeeping,
    pub commit: Commit,
    /// Oldest first.
    pub work: Vec<Commit>,
    later_work: Vec<Commit>,
    /// The commit whose tests are the older ones, and a later one if the work was taken up again.
    pub tests_from: Vec<Commit>,
    /// The story's check, if it is older than the work.
    pub check: Option<Job>,
    /// The gates with `tests`, except those of a project that the commit does not have yet.
    test_gates: Vec<&'a Gate>,
}

impl Settings {
    /// The gates that are active at `state`, and nothing else.
    pub fn at(state: &State, config: &Config) -> Self {
        Self { gates: state.active_gates(config).cloned().collect(), ..Self::default() }
    }

    pub fn test_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| gate.tests.is_some())
    }

    fn commit(&self, repo: &Repo, id: Oid) -> Result<Commit> {
        self.staged.clone().filter(|staged| staged.id == id).map_or_else(|| repo.commit(id), Ok)
    }
}

/// The commands that are checks in each version of a plan.
#[derive(Default)]
pub struct EarlierChecks(FxHashMap<(Oid, String), FxHashSet<String>>);

impl EarlierChecks {
    /// The story's check, if the plan had it before the story's work began.
    pub fn counted(
        &mut self,
        repo: &Repo,
        settings: &Settings,
        subject: &Subject,
        commits: &Commits,
    ) -> Result<Option<Job>> {
        let Some(job) = Job::check(&subject.story, &settings.gates) else { return Ok(None) };
        let first = commits.work.first().copied().unwrap_or(subject.flip);
        let checks = match self.0.entry((first, subject.plan.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let tree = repo.tree_before(&settings.commit(repo, first)?)?;
                let plan = Files::in_tree(repo, tree).load(&subject.source)?;
                let stories = plan.and_then(|parsed| parsed.ok()).unwrap_or_default().stories;
                slot.insert(stories.into_iter().filter_map(|story| story.check).collect())
            }
        };
        Ok(checks.contains(&job.gate.run).then_some(job))
    }
}

impl<'a> Request<'a> {
    pub fn new(
        repo: &Repo,
        settings: &'a Settings,
        subject: &'a Subject,
        commits: &Commits,
        check: Option<Job>,
    ) -> Result<Self> {
        let read = |ids: &[Oid]| -> Result<Vec<_>> {
            ids.iter().map(|&id| settings.commit(repo, id)).collect()
        };
        let (work, later_work) = (read(&commits.work)?, read(&commits.later_work)?);
        let before_work = work.iter().chain(&later_work).next().and_then(Commit::first_parent);
        let at_flip = |base: Option<Oid>| base.filter(|_| commits.done_in == subject.flip);
        let tests_from =
            [at_flip(subject.tests_from).or(before_work), at_flip(subject.later_tests_from)];
        let commit = settings.commit(repo, commits.done_in)?;
        let has_project = |gate: &&Gate| {
            project_of(gate)
                .is_none_or(|folder| !matches!(repo.entry(commit.tree, &folder), Ok(None)))
        };
        Ok(Self {
            test_gates: settings.test_gates().filter(has_project).collect(),
            settings,
            bookkeeping: &subject.bookkeeping,
            commit,
            work,
            later_work,
            tests_from: read(&Vec::from_iter(tests_from.into_iter().flatten()))?,
            check,
        })
    }

    pub fn test_gates(&self) -> impl Iterator<Item = &'a Gate> + use<'a> {
        self.test_gates.clone().into_iter()
    }

    /// The same story at its last code commit, if that came after it was marked done.
    pub fn with_later_work(&self) -> Option<Self> {
        let commit = self.later_work.last()?.clone();
        let work = self.work.iter().chain(&self.later_work).cloned().collect();
        Some(Self { commit, work, later_work: Vec::new(), ..self.clone() })
    }

    /// Whether the job is known to have passed on `commit`, so that a failure there says more about
    /// the checkout than about the code. A ratchet passes with failing tests too.
    pub fn has_passed(&self, commit: &Commit, job: &Job) -> bool {
        let stamp = Stamp::read(&commit.message);
        let is_stamped =
            stamp.is_for(commit.tree) && stamp.results.is_some_and(|all| all.passed(job.name()));
        (is_stamped || commit.id.is_null()) && job.gate.metric.is_none()
    }

    /// The tests that the commit's stamp gives as a proof, where that counts.
    pub fn stamped_tests(&self) -> Vec<String> {
        let stamp = Stamp::read(&self.commit.message);
        let counts = self.settings.counts_stamps && stamp.is_for(self.commit.tree);
        let proofs = stamp.proofs.0.into_values().filter(|it| counts && it.result == Proof::Proven);
        proofs.flat_map(|proof| proof.tests).collect()
    }

    /// A hash of all that the result depends on. It names no commit that is still to be made, so a
    /// proof of the working tree serves the commit that follows.
    pub fn key(&self, repo: &Repo) -> Result<String> {
        let (mut key, tree) = (Digest::default(), self.commit.tree);
        key.add(env!("CARGO_PKG_VERSION")).add(job::fingerprint(
            repo,
            tree,
            None,
            self.bookkeeping,
        )?);
        key.add(format!("{:?}", Vec::from_iter(self.tests_from.iter().map(|commit| commit.tree))));
        // A proof that leans on a stamp must not stand in for a whole one.
        key.add(format!("{:?}", self.stamped_tests()));
        for job in self.test_gates().map(Job::gate).chain(self.check.clone()) {
            key.add(cache::key(repo, tree, &job, &job.unread(repo, tree, self.bookkeeping)?)?);
            key.add([u8::from(self.has_passed(&self.commit, &job))]);
        }
        for commit in &self.work {
            let mut changes = repo.changes_in(commit)?;
            changes.retain(|change| !self.bookkeeping.contains(&change.path));
            key.add(format!("{changes:?}"));
        }
        Ok(key.hex())
    }
}

/// The folder that a gate starts by entering, if it is plainly one of the repository's.
fn project_of(gate: &Gate) -> Option<String> {
    let first = shell::commands(&gate.run).into_iter().next()?;
    let [cd, folder] = &first.words[..] else { return None };
    let is_plain =
        |name: &str| !name.starts_with(['.', '~']) && !name.is_empty() && !name.contains('$');
    (cd == "cd" && folder.split('/').all(is_plain)).then(|| folder.clone())
}
