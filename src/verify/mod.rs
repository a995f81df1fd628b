//! Running commands on exactly one tree, to find out whether a loop's claims are true.
//!
//! `job` runs one gate or check, `checkout` gives it a private copy of any tree, and `gate` chooses
//! between that, the working tree and a cached pass. `runners` reads each test's result, which
//! `proof` compares with and without a story's work. `stamps`, `replay` and `bisect` check a history
//! afterwards, and trust nothing that an agent could have written.

pub mod bisect;
pub mod checkout;
mod finding;
pub mod gate;
pub mod job;

pub mod proof;
mod replay;
pub mod runners;
mod stamps;

pub use finding::{Finding, Kind};
pub use replay::{Replay, Replayed, Shard};
use stamps::done_gates;
use stamps::range::{self, CommitRange};

use crate::git::Oid;
use crate::history::walk::History;
use crate::parse::config;
use crate::parse::config::Level;
use crate::util::error::Result;

pub struct Request {
    /// `None` for the baseline.
    pub base: Option<Oid>,
    /// Makes every warning an error.
    pub is_strict: bool,
    pub replay: Option<Replay>,
}

pub struct Verification {
    pub base: Oid,
    pub tip: Oid,
    /// How many commits follow the base, and how many of them have a valid stamp.
    pub commits: usize,
    pub stamped: usize,
    pub replayed: Option<Replayed>,
    /// The most severe first, and then the oldest.
    pub findings: Vec<Finding>,
}

impl Verification {
    pub fn is_ok(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity < Level::Error)
    }
}

pub fn verify(history: History, tip: Option<Oid>, request: &Request) -> Result<Verification> {
    let history = history.without_cache();
    let range = CommitRange::read(&history, tip.ok_or_else(range::unconfigured)?, request.base)?;
    let replay = request.replay.as_ref().map(|replay| replay.run(&history, &range)).transpose()?;
    let (replayed, mut findings) = replay.map_or((None, Vec::new()), |(sum, all)| (Some(sum), all));
    let (state, at_tip) = (&range.at_tip.state, replayed.as_ref().map(|replayed| replayed.tip));
    let config = history.timeline.effective_config(state)?;
    findings.extend(stamps::unstamped_commits(&range, at_tip));
    findings.extend(done_gates::still_due(&range, &config, at_tip));
    if at_tip.is_none() {
        findings.extend(stamps::missing_proofs(&range, &config));
    }
    findings.extend(at_tip.and_then(|_| done_gates::not_replayed(&range, &config)));
    findings.extend(stamps::unresolved(&range));
    findings.extend(stamps::waivers(&range));
    findings.extend(stamps::shallowness(&range));
    if state.active_gates(&config).next().is_none() {
        let message = match state.when_files.done_gates(&config).next() {
            Some(_) => "no gate is active, except when a story is marked done".into(),
            None => "no gate is active, so no commit needs a stamp".into(),
        };
        findings.push(
            Finding::about(Kind::NoGates, Level::Warning, vec![range.tip], message)
                .hint(format!("add a [[gate]] with a `name` and a `run` to {}", config::FILE)),
        );
    }
    for finding in &mut findings {
        if request.is_strict && finding.severity == Level::Warning {
            finding.severity = Level::Error;
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    Ok(Verification {
        base: range.base,
        tip: range.tip,
        commits: range.commits().count(),
        stamped: range.commits().filter(|info| info.has_valid_stamp).count(),
        replayed,
        findings,
    })
}
