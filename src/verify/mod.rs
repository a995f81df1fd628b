//! Checking a loop's claims from outside, trusting nothing that an agent could have written.

mod agenda;
mod bar;
pub mod bisect;
mod claim;
mod finding;
mod judge;
mod merge;

mod replay;
mod span;
mod stamps;
mod testimony;

pub use finding::{Finding, Kind};
pub use replay::{Replay, Replayed, Shard, TipProof};
use span::Span;

use crate::config::{self, Level};
use crate::error::Result;
use crate::git::Oid;
use crate::history::History;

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
    /// The gravest first, and of those the oldest.
    pub findings: Vec<Finding>,
}

impl Verification {
    pub fn is_ok(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity < Level::Error)
    }
}

pub fn verify(history: History, tip: Option<Oid>, request: &Request) -> Result<Verification> {
    let history = history.distrusting_cache();
    let span = Span::read(&history, tip.ok_or_else(span::unconfigured)?, request.base)?;
    let replay = request.replay.as_ref().map(|replay| replay.run(&history, &span)).transpose()?;
    let (replayed, mut findings) = replay.map_or((None, Vec::new()), |(sum, all)| (Some(sum), all));
    findings.extend(stamps::gaps(&span, replayed.as_ref().map(|replayed| replayed.tip)));
    findings.extend(stamps::holding(&span));
    findings.extend(stamps::waivers(&span));
    findings.extend(stamps::shallowness(&span));
    let state = &span.at_tip.state;
    if state.awake(&*history.timeline.judge(state)?).next().is_none() {
        let message = "no gate is awake, so no commit needs a stamp".into();
        findings.push(
            Finding::new(Kind::NoGates, Level::Warning, vec![span.tip], message)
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
        base: span.base,
        tip: span.tip,
        commits: span.commits().count(),
        stamped: span.commits().filter(|testimony| testimony.has_valid_stamp).count(),
        replayed,
        findings,
    })
}
