//! The output of `log`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::units::moment;
use super::{Page, Tone, proof};
use crate::git::{self, Oid};
use crate::history::walk::{CommitLog, Entry, IterationCommits};
use crate::parse::stamp::Proof;
use crate::util::text;

/// Stands for the number of an iteration that has none.
const UNNUMBERED: &str = "Before the first stamp";

#[derive(Serialize)]
pub struct Fields<'a> {
    iterations: Vec<IterationFields<'a>>,
}

#[derive(Serialize)]
struct IterationFields<'a> {
    number: i64,
    /// Newest first, as the iterations are.
    commits: Vec<String>,
    stories: Vec<&'a str>,
    done: Vec<&'a str>,
    /// By story id.
    proof: BTreeMap<&'a str, Proof>,
    rejected: usize,
}

impl<'a> Fields<'a> {
    pub fn new(iterations: &'a [IterationCommits<'a>]) -> Self {
        let fields = |iteration: &'a IterationCommits| IterationFields {
            number: iteration.number,
            commits: iteration.entries.iter().rev().map(|entry| entry.commit.to_string()).collect(),
            stories: iteration.stories(),
            done: iteration.done(),
            proof: iteration.proofs(),
            rejected: iteration.rejected(),
        };
        Self { iterations: iterations.iter().map(fields).collect() }
    }
}

/// `excluded` are the base and its ancestors.
pub fn page(
    commit_log: &CommitLog,
    iterations: &[IterationCommits],
    excluded: &FxHashSet<Oid>,
) -> Page {
    let mut page = Page::default();
    if let Some(tally) = proof::tally(commit_log.proofs(excluded)) {
        page.toned(Tone::Strong, &tally).line("").line("");
    }
    if iterations.is_empty() && !excluded.is_empty() {
        page.line("No iterations after the base.");
    } else if iterations.is_empty() {
        page.line("No iterations yet. They are counted from the plan's first commit.");
    }
    for iteration in iterations {
        let ids = |ids: Vec<&str>| text::line(&text::list(ids, 6), 200);
        let (done, mut unfinished) = (iteration.done(), iteration.stories());
        unfinished.retain(|id| !done.contains(id));
        let last = iteration.entries.last();
        let mut facts = Vec::from_iter(last.map(|entry| moment(entry.time)));
        facts.extend((!unfinished.is_empty()).then(|| format!("worked on {}", ids(unfinished))));
        facts.extend((!done.is_empty()).then(|| format!("finished {}", ids(done))));
        facts.extend(
            last.and_then(|entry| entry.progress).map(|(done, all)| format!("{done}/{all}")),
        );
        facts.extend(
            (iteration.rejected() > 0).then(|| text::count(iteration.rejected(), "refusal")),
        );
        let title =
            iteration.shown_number().map_or(UNNUMBERED.into(), |it| format!("Iteration {it}"));
        page.toned(Tone::Strong, &title).line(&format!("  {}", facts.join(", ")));
        for entry in iteration.entries.iter().rev() {
            page.text("  ")
                .toned(Tone::Faint, &git::short(entry.commit))
                .text(&format!("  {}  ", text::line(&entry.subject, 72)));
            page.toned(
                if entry.has_valid_stamp { Tone::Good } else { Tone::Warning },
                &format!("[{}]", claims(entry)),
            )
            .line("");
        }
    }
    page
}

/// What the commit's stamp claims, on one line.
pub(super) fn claims(entry: &Entry) -> String {
    let stamp = &entry.stamp;
    let mut claims = vec![match &stamp.results {
        None => "no stamp".into(),
        Some(results) if results.0.is_empty() => "no gate ran".into(),
        Some(results) => results.to_string(),
    }];
    claims.extend(stamp.metrics.iter().map(|(name, value)| format!("{name} is {value}")));
    claims.extend(stamp.proofs.0.iter().take(3).map(|(id, it)| format!("{id} is {}", it.proof())));
    claims.extend(stamp.overridden.iter().map(|why| format!("override: {why}")));
    text::line(&claims.join(", "), 160)
}
