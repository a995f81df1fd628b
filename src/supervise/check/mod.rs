//! The check after an iteration.
//!
//! Afterwards the branch's tip breaks no rule, and has passed the gates in this process or has the
//! code from before the iteration. Whatever was taken back to get there is in the journal.

mod bench;
mod commits;
mod leftovers;
mod place;
mod reading;
mod working;

use bench::Bench;
use reading::Reading;
pub use working::working_tree;

use super::station::Outset;
use crate::commit::{Actor, Refusal};
use crate::error::Result;
use crate::git::{Identity, Oid};
use crate::history::History;
use crate::sync::{self, Synced};
use crate::verdict::Status;
use crate::verdict::drift::Drift;
use crate::{gate, resume};

#[derive(Default)]
pub struct Checked {
    /// The agent's commits, newest first.
    pub commits: Vec<Oid>,
    /// What `run` did, a line each.
    pub deeds: Vec<String>,
    /// What was taken back or left uncommitted, and why.
    pub setbacks: Vec<Refusal>,
    /// What `sync` refused at the end.
    pub unsynced: Vec<Refusal>,
    pub has_taken_back: bool,
    /// The agent changed neither the branch nor a file.
    pub is_untouched: bool,
    /// Its last commit's message says that all is done.
    pub has_marker: bool,
}

/// `history` must hold nothing that the iteration could have written.
pub fn check(
    history: &History,
    actor: &Actor,
    author: Option<&Identity>,
    outset: &Outset,
    has_finished: bool,
) -> Result<Checked> {
    let repo = history.repo;
    // `run` reads no receipt, but the next iteration's hooks would.
    gate::discard_receipts(repo)?;
    let mut bench = Bench::new(history, actor, author, outset);
    bench.clear_locks()?;
    let base = bench.return_to_branch()?;
    let reading = Reading::new(history, actor, base, bench.head()?)?;
    bench.checked.commits = reading.commits.iter().map(|commit| commit.id).collect();
    bench.checked.has_marker =
        reading.commits.first().is_some_and(|tip| resume::has_marker(&tip.message));
    bench.checked.is_untouched = bench.checked.setbacks.is_empty()
        && (bench.head()?, working_tree(repo)?) == (outset.head, outset.working);

    // What was uncommitted before waits for an agent that gets to look at it.
    if bench.checked.is_untouched && !has_finished {
        return bench.finish();
    }

    // The leftovers go first: they may mend the tip, and then one run of the gates covers both.
    let tip = bench.head()?;
    let mut red = if reading.is_forged(tip) { None } else { bench.commit_leftovers(&reading)? };
    if bench.head()? == tip && bench.settle_commits(&reading)? {
        red =
            bench.commit_leftovers(&Reading::new(history, actor, bench.head()?, bench.head()?)?)?;
    }
    if let Some(refusal) = red {
        bench.explain("the uncommitted work stays in the working tree, to be mended", refusal);
    }

    let synced = mend_drift(history, actor, &Status::at_head(history)?)?;
    bench.checked.deeds.extend(synced.deeds);
    bench.checked.unsynced = synced.refusals;
    bench.finish()
}

/// `sync`, unless all that is due is lines of the log. They wait for the work that they are
/// about, or a hard story would leave a row of commits that looks like a spin.
pub fn mend_drift(history: &History, actor: &Actor, status: &Status) -> Result<Synced> {
    let is_due =
        |drift: &Drift| !matches!(drift, Drift::UncommittedLog { .. }) || status.looks_finished();
    match status.drift.iter().any(is_due) {
        true => sync::try_sync(history, actor, &distrustful_sync()),
        false => Ok(Synced::default()),
    }
}

fn distrustful_sync() -> sync::Options {
    sync::Options { trusts_receipts: false, ..sync::Options::default() }
}
