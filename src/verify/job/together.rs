//! Running several jobs at the same time, in one place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;
use std::{io, panic, thread};

use super::execute::execute_until;
use super::{GateResult, Job, Place, with_retries};
use crate::git::Repo;
use crate::util::console::Console;
use crate::util::error::{Error, Result};
use crate::util::text;

/// How each job ended, in the order of the jobs. `None` if another's failure came first.
pub type Endings = Vec<Option<GateResult>>;

/// Runs each job with its retries. Unless told to `keep_going`, the first failure ends the rest.
pub fn execute_together(place: &Place, jobs: &[&Job], keep_going: bool) -> Result<Endings> {
    let Place { console, root, tree, adjust, .. } = *place;
    let running = jobs.iter().map(|job| (job.name(), AtomicBool::new(true))).collect();
    let status = StatusLine { console, running, started: Instant::now() };
    let stop = AtomicBool::new(false);
    let work = |repo: Repo, index: usize| {
        let place = Place { repo: &repo, console: &status, root, tree, adjust };
        let result = with_retries(jobs[index], || match stop.load(Ordering::Relaxed) {
            true => Err(Error::interrupted()),
            false => execute_until(&place, jobs[index], &stop),
        });
        status.running[index].1.store(false, Ordering::Relaxed);
        let ends_the_rest = !result.as_ref().is_ok_and(|result| result.is_ok() || keep_going);
        // A later failure may be only the result of being ended.
        let is_late = ends_the_rest && stop.swap(true, Ordering::Relaxed);
        (!is_late).then_some(result).transpose()
    };
    thread::scope(|scope| {
        let start = |index| {
            let repo = place.repo.clone();
            scope.spawn(move || work(repo, index))
        };
        let threads: Vec<_> = (0..jobs.len()).map(start).collect();
        let ends = threads.into_iter().map(thread::ScopedJoinHandle::join);
        ends.map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

/// Shows which jobs are still running, in place of each one's own status.
struct StatusLine<'a> {
    console: &'a dyn Console,
    running: Vec<(&'a str, AtomicBool)>,
    started: Instant,
}

impl Console for StatusLine<'_> {
    fn out(&self, text: &str) {
        self.console.out(text);
    }

    fn err(&self, text: &str) {
        self.console.err(text);
    }

    fn status(&self, _: Option<&str>) {
        let running = self.running.iter().filter(|job| job.1.load(Ordering::Relaxed));
        let names = text::line(&text::list(running.map(|job| job.0), 8), 200);
        self.console
            .status(Some(&format!("running {names}, {} s", self.started.elapsed().as_secs())));
    }

    fn input(&self, limit: u64) -> io::Result<Vec<u8>> {
        self.console.input(limit)
    }
}
