//! The walk itself: parents before children, going back only as far as a cached summary.

use std::sync::{Arc, mpsc};
use std::thread;

use rustc_hash::FxHashMap;

use super::{CommitSummary, History};
use crate::git::{Commit, Oid};
use crate::history::rules::Finding;
use crate::history::state::{Prefetched, Step};
use crate::parse::stamp::Stamp;
use crate::util::error::{Error, Result};

/// A callback that receives each step and its findings.
type Visitor<'a> = dyn FnMut(&Step, Vec<Finding>) -> Result<()> + 'a;

/// How many commits go by between two updates of the status line.
const REPORT_EVERY: usize = 128;
/// How many commits are read ahead at a time. A larger batch unpacks fewer objects twice, but needs
/// more memory.
const BATCH_SIZE: usize = 512;
/// Reading is the larger half of the work, so two threads take turns at it.
const READERS: usize = 2;
/// A walk of fewer commits starts no threads.
const WORTH_READING_AHEAD: usize = 32;

/// A commit's summary, which is kept only until the last of its children has used it.
#[derive(Default)]
struct Waiting {
    children: usize,
    summary: Option<Arc<CommitSummary>>,
}

impl History<'_> {
    pub(super) fn walk(&self, tip: Oid, visit: Option<&mut Visitor>) -> Result<Arc<CommitSummary>> {
        let cache = self.cache.as_ref().filter(|_| visit.is_none());
        let mut waiting = FxHashMap::<Oid, Waiting>::default();
        let order = self.order(tip, &mut waiting, |commit| {
            let known = self.known.borrow().get(&commit).filter(|_| visit.is_none()).cloned();
            known.or_else(|| cache?.load(commit).map(Arc::new))
        })?;

        thread::scope(|scope| {
            let early_rules = visit.is_some() || !self.is_configured;
            let start_reader = |turn| {
                let (sender, receiver) = mpsc::sync_channel(0);
                let (repo, mut batches) =
                    (self.repo.clone(), order.chunks(BATCH_SIZE).skip(turn).step_by(READERS));
                let read =
                    move |batch| sender.send(Prefetched::read(&repo, batch, early_rules)).ok();
                scope.spawn(move || batches.try_for_each(read));
                receiver
            };
            let readers = if order.len() < WORTH_READING_AHEAD { 0 } else { READERS };
            let readers: Vec<_> = (0..readers).map(start_reader).collect();
            self.fold(&order, &mut waiting, visit, &readers)
        })?;
        self.timeline.use_prefetched(Prefetched::default());
        self.console.status(None);
        take(&mut waiting, tip)
            .ok_or_else(|| Error::invalid(format!("the history of {tip} is circular")))
    }

    /// Works out the summary of each commit in `order`.
    fn fold(
        &self,
        order: &[Commit],
        waiting: &mut FxHashMap<Oid, Waiting>,
        mut visit: Option<&mut Visitor>,
        readers: &[mpsc::Receiver<Prefetched>],
    ) -> Result<()> {
        let cache = self.cache.as_ref().filter(|_| visit.is_none());
        for (done, commit) in order.iter().enumerate() {
            if done % BATCH_SIZE == 0
                && let Some(Ok(prefetched)) =
                    readers.get(done / BATCH_SIZE % READERS).map(mpsc::Receiver::recv)
            {
                self.timeline.use_prefetched(prefetched);
            }
            if done % REPORT_EVERY == REPORT_EVERY - 1 {
                self.console
                    .status(Some(&format!("reading history: {done} of {} commits", order.len())));
            }
            let parents: Vec<_> =
                commit.parents.iter().filter_map(|&parent| take(waiting, parent)).collect();
            let parents: Vec<_> = parents.iter().map(|parent| &**parent).collect();
            let mut evaluated =
                self.advance(&parents, commit, Stamp::read(&commit.message), visit.is_some())?;
            if let Some(visit) = visit.as_deref_mut() {
                visit(&evaluated.step, std::mem::take(&mut evaluated.findings))?;
            }
            let summary = Arc::new(evaluated.into_summary());
            // Cache the tip, and also its parent, which an amend will need.
            if let Some(cache) = cache.filter(|_| done + 2 >= order.len()) {
                cache.store(commit.id, &summary);
            }
            waiting.entry(commit.id).or_default().summary = Some(summary);
        }
        Ok(())
    }

    /// The commits to read, each after its parents and a merge's first parent before the others.
    fn order(
        &self,
        tip: Oid,
        waiting: &mut FxHashMap<Oid, Waiting>,
        cached: impl Fn(Oid) -> Option<Arc<CommitSummary>>,
    ) -> Result<Vec<Commit>> {
        enum Visit {
            Enter(Oid),
            Leave(Commit),
        }
        let mut order = Vec::new();
        let mut stack = vec![Visit::Enter(tip)];
        while let Some(visit) = stack.pop() {
            let id = match visit {
                Visit::Enter(id) => id,
                Visit::Leave(commit) => {
                    order.push(commit);
                    continue;
                }
            };
            let slot = waiting.entry(id).or_default();
            slot.children += 1;
            if slot.children == 1 {
                slot.summary = cached(id);
                if slot.summary.is_none() {
                    let commit = self.repo.commit(id)?;
                    let parents = commit.parents.clone();
                    stack.push(Visit::Leave(commit));
                    stack.extend(parents.into_iter().rev().map(Visit::Enter));
                }
            }
        }
        Ok(order)
    }
}

/// Gives a commit's summary to one of its children, and drops it after the last child.
fn take(waiting: &mut FxHashMap<Oid, Waiting>, commit: Oid) -> Option<Arc<CommitSummary>> {
    let slot = waiting.get_mut(&commit)?;
    slot.children -= 1;
    if slot.children == 0 { waiting.remove(&commit)?.summary } else { slot.summary.clone() }
}
