//! Finding the commit that broke a gate or a story's check.

use rustc_hash::{FxHashMap, FxHashSet};

use super::replay::claim::OUTPUT_BUDGET;
use super::stamps::range::{UNSHALLOW, unconfigured};
use crate::git::{self, Commit, Oid, Repo};
use crate::history::state::{Bookkeeping, State, Step, StoryKey, StoryRecord};
use crate::history::status::not_in_shallow_clone;
use crate::history::walk::History;
use crate::parse::config::{Config, Setup, TestRunner, Trigger};
use crate::parse::plan::{Flag, Story};
use crate::parse::stamp::Proof;
use crate::util::error::{Error, Result};
use crate::util::{process, text};
use crate::verify::checkout::Checkout;
use crate::verify::job;
use crate::verify::job::{Failure, Job};

pub enum Subject {
    Story(String),
    Gate(String),
}

pub struct Bisection {
    /// "gate `test`", or "the check of story US-001".
    pub label: String,
    pub tip: Oid,
    pub runs: usize,
    pub answer: Answer,
}

pub enum Answer {
    NotBroken,
    /// It fails at the tip, and at every earlier commit that was tried.
    NeverPassed {
        failure: Box<Failure>,
        hint: String,
    },
    BrokenBy {
        commit: Commit,
        failure: Box<Failure>,
    },
}

/// The commits where the job applies: those since its story was done or its gate became active.
#[derive(Default)]
struct Candidates {
    /// Parents first.
    commits: Vec<Oid>,
    members: FxHashSet<Oid>,
    /// Those whose stamp says that the job passed.
    claimed: Vec<Oid>,
}

/// Runs one job at any commit, once for each version of the code.
struct Tester<'a> {
    repo: &'a Repo,
    checkout: Checkout<'a>,
    job: &'a Job,
    setup: Option<&'a Setup>,
    bookkeeping: Bookkeeping,
    failures: FxHashMap<String, Option<Box<Failure>>>,
}

/// Every commit is tried with the tip's command. `good` is where the user knows that it passed.
pub fn bisect(
    history: History,
    tip: Option<Oid>,
    branch: Option<&str>,
    subject: &Subject,
    good: Option<Oid>,
) -> Result<Bisection> {
    let (history, tip) = (history.without_cache(), tip.ok_or_else(unconfigured)?);
    let repo = history.repo;
    let summary = history.summary(Some(tip))?;
    let config = history.timeline.effective_config(&summary.state)?;
    let (job, story) = subject.job(repo, &summary.state, &config, branch)?;
    if let Some(good) = good.filter(|&good| repo.merge_base(good, tip).ok().flatten() != Some(good))
    {
        return Err(Error::invalid(format!("{} is not in the tip's history", git::short(good)))
            .hint("leave --good out, or choose from: git log --oneline"));
    }
    let mut candidates = Candidates::default();
    history.visit_commits(tip, |step, _| {
        candidates.consider(step, &job, story, good);
        Ok(())
    })?;

    let bookkeeping = Bookkeeping::new(&config, &[&summary.state]);
    let mut tester = Tester {
        repo,
        checkout: Checkout::temporary(repo, history.console)?,
        job: &job,
        setup: config.setup.as_ref(),
        bookkeeping,
        failures: FxHashMap::default(),
    };
    let answer = tester.search(tip, &candidates, good);
    let answer = if process::interrupted() { Err(Error::interrupted()) } else { answer }?;
    Ok(Bisection { label: job.label(), tip, runs: tester.failures.len(), answer })
}

impl Subject {
    fn job(
        &self,
        repo: &Repo,
        state: &State,
        config: &Config,
        branch: Option<&str>,
    ) -> Result<(Job, Option<StoryKey>)> {
        let gates = text::list(config.gates.iter().map(|gate| text::line(&gate.name, 60)), 20);
        match self {
            Self::Gate(_) if state.baseline().is_none() => Err(unconfigured()),
            Self::Gate(name) => {
                let gate = config.gate(name).ok_or_else(|| {
                    Error::invalid(format!("no gate is named '{}'", text::line(name, 80)))
                        .hint(format!("choose from: {gates}"))
                })?;
                if gate.on == Trigger::Done {
                    let name = text::line(name, 80);
                    return Err(Error::invalid(format!(
                        "gate `{name}` runs only when a story is marked done, not on every commit"
                    ))
                    .hint("run it again for each story: ralph-git verify --replay"));
                }
                Ok((Job { best_value: state.best_value(gate), ..Job::gate(gate) }, None))
            }
            Self::Story(id) => {
                let tracked = state.plan(branch).ok_or_else(|| {
                    Error::invalid("there is no plan").hint("name it: ralph-git bisect --plan PATH")
                })?;
                let (story, record) = tracked.story(tracked.plan.find(id)?);
                let job = Job::check(story, &config.gates)
                    .or_else(|| proving_tests(story, record, config));
                if job.is_none() && story.flag == Flag::Done && repo.is_cut_off(record.added_in)? {
                    return Err(not_in_shallow_clone(story));
                }
                let job = job.ok_or_else(|| {
                    let id = text::line(&story.id, 80);
                    let message =
                        format!("story {id} has no check to run, and no test that proves it");
                    Error::invalid(message).hint(
                        "commit a `check` for it, or search by a gate: \
                         ralph-git bisect --gate NAME",
                    )
                })?;
                Ok((job, Some(record.key)))
            }
        }
    }
}

/// A job that passes if the tests named in the story's stamp do.
fn proving_tests(story: &Story, record: &StoryRecord, config: &Config) -> Option<Job> {
    let proof = record.stamped_proof(story).filter(|proof| proof.result == Proof::Proven)?;
    // An id begins with a file, or with a class in a JUnit report.
    let place = |id: &str| id.split("::").next().unwrap_or(id).to_owned();
    let first = place(proof.tests.first()?);
    let mut gates = config.gates.iter().filter(|gate| gate.on == Trigger::Commit);
    let gate = gates.find(|gate| gate.tests.iter().any(|it| it.may_run(&first)))?;
    let has_files = matches!(gate.tests, Some(TestRunner::Named(_)));
    let files = has_files.then(|| proof.tests.iter().map(|id| place(id)).collect());
    Some(Job { story: Some(story.id.clone()), files, tests: proof.tests, ..Job::gate(gate) })
}

impl Candidates {
    fn consider(&mut self, step: &Step, job: &Job, story: Option<StoryKey>, good: Option<Oid>) {
        let commit = step.commit;
        let begins = || match story {
            Some(key) => step.after.story(key).is_some_and(|(story, _)| story.flag == Flag::Done),
            None => step.after.active_gates(&step.config).any(|gate| gate.name == job.name()),
        };
        let follows = commit.parents.iter().any(|parent| self.members.contains(parent));
        if follows || good == Some(commit.id) || begins() {
            self.commits.push(commit.id);
            self.members.insert(commit.id);
            let passed = step.stamp.results.as_ref().is_some_and(|all| all.passed(job.name()));
            self.claimed.extend((passed && step.needs_gates).then_some(commit.id));
        }
    }

    /// Where to look for a pass: at the last claim of one, at the beginning, then ever further
    /// back from the tip. A claim may be forged, so it is tested too.
    fn likely_passes(&self) -> impl Iterator<Item = Oid> {
        let steps = (0..usize::BITS).map_while(|power| self.commits.iter().nth_back(1 << power));
        self.claimed.last().into_iter().chain(self.commits.first()).chain(steps).copied()
    }
}

impl Tester<'_> {
    fn search(&mut self, tip: Oid, candidates: &Candidates, good: Option<Oid>) -> Result<Answer> {
        let Some(mut failure) = self.failure_at(tip)? else { return Ok(Answer::NotBroken) };
        let mut good = match self.find_a_pass(good.into_iter().chain(candidates.likely_passes()))? {
            Some(good) => vec![good],
            None if self.repo.shallow_boundary().is_empty() => {
                let hint = "if you know a commit where it passed, name it: --good REV".into();
                return Ok(Answer::NeverPassed { failure, hint });
            }
            None => {
                let hint = format!("this clone is shallow; {UNSHALLOW}");
                return Ok(Answer::NeverPassed { failure, hint });
            }
        };
        let mut bad = tip;
        loop {
            let middle = self.repo.midpoint(bad, &good)?;
            if middle == bad {
                return Ok(Answer::BrokenBy { commit: self.repo.commit(bad)?, failure });
            }
            // A branch that began before the story was done fails its check and is not to blame.
            // The merge that brings it in may be.
            let applies = candidates.members.contains(&middle);
            match if applies { self.failure_at(middle)? } else { None } {
                Some(found) => (bad, failure) = (middle, found),
                None => good.push(middle),
            }
        }
    }

    fn find_a_pass(&mut self, likely_passes: impl Iterator<Item = Oid>) -> Result<Option<Oid>> {
        for commit in likely_passes {
            if self.failure_at(commit)?.is_none() {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    fn failure_at(&mut self, commit: Oid) -> Result<Option<Box<Failure>>> {
        let tree = self.repo.tree_of(Some(commit))?;
        let unread = self.job.unread(self.repo, tree, &self.bookkeeping)?;
        let code = job::fingerprint(self.repo, tree, None, &unread)?;
        if let Some(known) = self.failures.get(&code) {
            return Ok(known.clone());
        }
        self.checkout.switch_to_commit(commit, self.setup)?.map_err(|failure| {
            let (how, output) = (failure.ending(), failure.transcript(OUTPUT_BUDGET));
            Error::refused(format!("`setup` {how} at {}\n{output}", git::short(commit)))
                .hint("make that command work in a fresh clone, then try again")
        })?;
        let failure = self.checkout.run(self.job, &unread)?.err();
        self.failures.insert(code, failure.clone());
        Ok(failure)
    }
}
