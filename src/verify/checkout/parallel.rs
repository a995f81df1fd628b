//! Working through a list in several temporary checkouts at once.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use super::Checkout;
use crate::git::Repo;
use crate::util::error::{Error, Result};
use crate::util::process;
use crate::util::progress_bar::ProgressBar;

/// Calls `work` for each item, on up to `workers` threads that each have a checkout. Returns the
/// results in the order of the items.
pub fn in_parallel<Item: Sync, Output: Send>(
    repo: &Repo,
    bar: &ProgressBar,
    items: &[Item],
    workers: NonZeroUsize,
    work: impl Fn(&mut Checkout, &Item) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let next = AtomicUsize::new(0);
    let worker = |repo: Repo| -> Result<Vec<(usize, Output)>> {
        let mut checkout = Checkout::temporary(&repo, bar)?;
        let mut outputs = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index).filter(|_| !process::interrupted()) else {
                return Ok(outputs);
            };
            outputs.push((index, work(&mut checkout, item)?));
            bar.advance();
        }
    };
    let per_worker: Result<Vec<_>> = thread::scope(|scope| {
        let start = |_| {
            let repo = repo.clone();
            // After one worker's error, the others take no more items.
            scope.spawn(|| worker(repo).inspect_err(|_| next.store(items.len(), Ordering::Relaxed)))
        };
        let threads: Vec<_> = (0..workers.get().min(items.len())).map(start).collect();
        let ends = threads.into_iter().map(thread::ScopedJoinHandle::join);
        ends.map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    });
    bar.finish();
    // Ctrl-C reaches git too, whose own error would only confuse.
    if process::interrupted() {
        return Err(Error::interrupted());
    }
    let mut outputs: Vec<_> = per_worker?.into_iter().flatten().collect();
    outputs.sort_by_key(|output| output.0);
    Ok(outputs.into_iter().map(|output| output.1).collect())
}
