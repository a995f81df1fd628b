//! Proof: a story is proven when a test passes with its work and fails without it.
//!
//! A [`Subject`] is a done story as history knows it, and a `request` is what can be tried for it.
//! `work` reads its commits, and `without` builds the trees that lack them. `runs` runs tests on
//! any of those trees. `with`, `older` and `notice` then ask the three questions, and `verdict`
//! puts their answers together. `docs/dev/proof.md` gives the reasons.

mod case;
mod cases;
mod edits;
mod fate;
mod notice;
mod older;
mod older_run;
mod older_tree;
mod removed;
mod request;
mod result;
mod runs;
mod setup;
mod subject;
mod trial;
mod validation;
mod verdict;
mod with;
mod without;
mod work;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use request::Request;
pub use request::Settings;
pub use result::ProofResult;
use rustc_hash::FxHashMap;
pub use subject::Subject;

use crate::git::{Oid, Repo};
use crate::parse::stamp::Proof;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::progress_bar::ProgressBar;
use crate::util::text;
use crate::verify::checkout::{self, Checkout};
use crate::verify::gate::cache::Slot;

/// How a reason begins to name the stories that have the same work.
pub const SHARED_BY: &str = "the work is shared by";

/// The stories to prove, with one request for those that share their work.
pub struct Batch<'a> {
    subjects: &'a [Subject],
    requests: Vec<Request<'a>>,
    /// For each subject, the index of its request.
    places: Vec<usize>,
}

impl<'a> Batch<'a> {
    pub fn new(repo: &Repo, settings: &'a Settings, subjects: &'a [Subject]) -> Result<Self> {
        let (mut requests, mut places, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut checks = request::EarlierChecks::default();
        for subject in subjects {
            let commits = subject.likely_commits(repo)?;
            let check = checks.counted(repo, settings, subject, &commits)?;
            let command = check.as_ref().map(|job| job.gate.run.clone());
            let place = *known.entry((commits.clone(), command)).or_insert(requests.len());
            if place == requests.len() {
                requests.push(Request::new(repo, settings, subject, &commits, check)?);
            }
            places.push(place);
        }
        Ok(Self { subjects, requests, places })
    }

    /// Proves the stories one after another, in the checkout that commits use.
    pub fn prove(&self, repo: &Repo, console: &dyn Console) -> Result<Vec<ProofResult>> {
        if self.requests.is_empty() {
            return Ok(Vec::new());
        }
        let results = self.prove_in(&mut Checkout::reused(repo, console)?);
        console.status(None);
        results
    }

    pub fn prove_in(&self, checkout: &mut Checkout) -> Result<Vec<ProofResult>> {
        let results = self.requests.iter().map(|request| prove(checkout, request));
        let results = results.collect::<Result<Vec<_>>>()?;
        self.for_each_subject(checkout.repo(), &results)
    }

    /// Proves the stories side by side, with a progress bar.
    pub fn prove_in_parallel(
        &self,
        repo: &Repo,
        console: &dyn Console,
        workers: NonZeroUsize,
    ) -> Result<Vec<ProofResult>> {
        let bar = ProgressBar::new(console, self.requests.len(), "stories");
        let results = checkout::in_parallel(repo, &bar, &self.requests, workers, prove)?;
        self.for_each_subject(repo, &results)
    }

    fn for_each_subject(&self, repo: &Repo, results: &[ProofResult]) -> Result<Vec<ProofResult>> {
        let work = |place: usize| Vec::from_iter(self.requests[place].work.iter().map(|it| it.id));
        let mut sharers: FxHashMap<Vec<Oid>, BTreeSet<&str>> = FxHashMap::default();
        for (subject, &place) in self.subjects.iter().zip(&self.places) {
            let work = work(place);
            let ids = subject.shares_with.iter().filter(|_| subject.commits.work == work);
            let ids = Vec::from_iter(ids.chain([&subject.story.id]).map(String::as_str));
            sharers.entry(work).or_default().extend(ids);
        }
        sharers.remove(&Vec::new());
        let result = |(subject, &place): (&Subject, &usize)| {
            let mut result = results[place].clone();
            if let Some(ids) = sharers.get(&work(place)).filter(|ids| ids.len() > 1) {
                if result.proof.result == Proof::Proven
                    && let Some(proof) = subject.unproven_before_squash(repo)?
                {
                    result = ProofResult { proof, ..ProofResult::default() };
                } else {
                    result.remark(&format!("{SHARED_BY} {}", text::list(ids, 4)));
                }
            }
            result.proof.waiver.clone_from(&subject.story.unproven);
            Ok(result)
        };
        self.subjects.iter().zip(&self.places).map(result).collect()
    }
}

fn prove(checkout: &mut Checkout, request: &Request) -> Result<ProofResult> {
    let result = cached(checkout, request)?;
    // Tests, or the work itself, may have been committed after the flag.
    if let Some(later) = request.with_later_work().filter(|_| result.proof.result != Proof::Proven)
    {
        let second = cached(checkout, &later)?;
        if second.proof.result == Proof::Proven || request.work.is_empty() {
            return Ok(second);
        }
    }
    Ok(result)
}

fn cached(checkout: &mut Checkout, request: &Request) -> Result<ProofResult> {
    let slot = Slot::<ProofResult>::new(checkout.repo(), &request.key(checkout.repo())?);
    if let Some(result) = slot.read(request.settings.trusts_cache) {
        return Ok(result);
    }
    let result = verdict::reach(checkout, request)?;
    // A failure may be the machine's, as when a variable or a database is missing.
    if result.may_change || result.proof.result == Proof::Failing {
        slot.discard();
    } else {
        slot.write(&result);
    }
    Ok(result)
}
