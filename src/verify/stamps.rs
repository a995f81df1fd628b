//! What the stamps show when they are taken at their word. Nothing here runs a command.

use rustc_hash::{FxHashMap, FxHashSet};

use super::span::{Span, UNSHALLOW};
use super::testimony::Testimony;
use super::{Finding, Kind, TipProof};
use crate::config::{self, Level};
use crate::git::{self, Oid};
use crate::text;

/// The work that has no valid stamp: an error, or a warning if something later covers it.
pub(super) fn gaps(span: &Span, proof: Option<TipProof>) -> Vec<Finding> {
    // For each commit, the nearest descendant that vouches for its content.
    let mut covers = FxHashMap::<Oid, &Testimony>::default();
    // There was no gate for what came before the configuration.
    let mut early = FxHashSet::from_iter(span.founding);
    let mut gaps: Vec<Finding> = Vec::new();
    for testimony in span.commits().rev() {
        let parents = testimony.parents.iter().copied();
        if early.contains(&testimony.commit) {
            early.extend(parents);
            continue;
        }
        let vouches = testimony.has_valid_stamp || (testimony.is_baseline && testimony.is_stamped);
        let cover = if vouches { Some(testimony) } else { covers.remove(&testimony.commit) };
        covers.extend(parents.filter_map(|parent| Some((parent, cover?))));
        let Some((kind, why)) = testimony.gap.as_ref().filter(|_| !vouches) else { continue };
        let commits = vec![testimony.commit];
        let finding = match excuse(cover, proof) {
            Some(excuse) => {
                Finding::new(*kind, Level::Warning, commits, format!("{why}; {excuse}"))
            }
            None => Finding {
                hints: if proof.is_some() { Vec::new() } else { ways_to_seal(span) },
                ..Finding::new(*kind, Level::Error, commits, why.clone())
            },
        };
        match gaps.last_mut() {
            Some(later) if later.message == finding.message => later.commits.push(testimony.commit),
            _ => gaps.push(finding),
        }
    }
    gaps.iter_mut().for_each(|gap| gap.commits.reverse());
    gaps.reverse();
    gaps
}

fn ways_to_seal(span: &Span) -> Vec<String> {
    // The commit that added the configuration needs no seal, so `sync` finds nothing due there.
    let seal = match span.at_tip.state.evidence.unsealed_since {
        Some(_) => "run the gates on the tip, and seal it: ralph-git sync",
        None => "a person can seal it from their own terminal: ralph-git sync --accept 'why'",
    };
    let base = git::short(span.base);
    vec![
        seal.into(),
        format!("or prove the tip without a commit: ralph-git verify --base {base} --tip"),
    ]
}

fn excuse(cover: Option<&Testimony>, proof: Option<TipProof>) -> Option<String> {
    if let Some(cover) = cover {
        let verb = if cover.has_valid_stamp { "sealed" } else { "accepted" };
        return Some(format!("it was {verb} by {}", git::short(cover.commit)));
    }
    match proof? {
        TipProof::Green => Some("the tip passed its replay, which covers it".into()),
        TipProof::Elsewhere => Some("the shard that replays the tip answers for it".into()),
        TipProof::Lacking => None,
    }
}

/// The errors of the rules that nothing has undone.
pub(super) fn holding(span: &Span) -> impl Iterator<Item = Finding> {
    span.at_tip.holding().map(|error| {
        let is_unstamped = |testimony: &Testimony| {
            !testimony.is_stamped && error.commits.last() == Some(&testimony.commit)
        };
        match span.history.iter().any(is_unstamped) {
            true => Finding::from(error).hint(
                "if a squash or rebase dropped a person's override, they can accept it again \
                 from their own terminal: ralph-git sync --accept 'why'",
            ),
            false => Finding::from(error),
        }
    })
}

/// Overrides and skips. Anyone can write an override and so move the default base past it, so
/// with that base every one in history is listed.
pub(super) fn waivers(span: &Span) -> Vec<Finding> {
    let mut findings = Vec::new();
    for testimony in &span.history {
        let Testimony { commit, skipped, .. } = testimony;
        let is_inside = span.contains(*commit);
        if is_inside || !span.is_chosen {
            findings.extend(override_in(span, testimony));
        }
        if !skipped.is_empty() && (is_inside || (!span.is_chosen && *commit == span.base)) {
            let message = format!("{} did not run: skipped", text::list(skipped, 8));
            findings.push(Finding::new(Kind::Skip, Level::Warning, vec![*commit], message));
        }
    }
    findings
}

fn override_in(span: &Span, testimony: &Testimony) -> Option<Finding> {
    let commit = testimony.commit;
    let why = testimony.overridden.as_ref().map(|why| text::line(why, 500));
    let (severity, message) = match why {
        Some(why) if span.at_tip.state.is_annulled(commit) => {
            (Level::Note, format!("an override, since taken back: {why}"))
        }
        Some(why) if testimony.is_baseline => {
            (Level::Warning, format!("the rules were waived: {why}"))
        }
        Some(why) => (Level::Warning, format!("an override that set no baseline: {why}")),
        None if testimony.is_baseline && span.founding != Some(commit) => {
            (Level::Warning, format!("{} was added anew, which sets a baseline", config::FILE))
        }
        None => return None,
    };
    let finding = Finding::new(Kind::Override, severity, vec![commit], message);
    Some(match !span.is_chosen && commit == span.base {
        true => finding.hint(
            "this is the base, so nothing up to it was checked; \
             name a commit that you trust: ralph-git verify --base REV",
        ),
        false => finding,
    })
}

pub(super) fn shallowness(span: &Span) -> Option<Finding> {
    let message = "this clone is shallow, so the configuration here is taken as accepted, \
                   and no earlier error or override is seen";
    Some(
        Finding::new(Kind::Shallow, Level::Warning, vec![span.cut?], message.into())
            .hint(UNSHALLOW),
    )
}
