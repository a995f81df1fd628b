//! What the stamps show when they are taken at their word. Nothing here runs a command.

use rustc_hash::FxHashMap;

use super::span::{Span, UNSHALLOW};
use super::testimony::Testimony;
use super::{Finding, Kind};
use crate::config::{self, Level};
use crate::git::{self, Oid};
use crate::text;

/// The work that has no valid stamp: an error, or a warning if a later commit covers it.
pub(super) fn gaps(span: &Span) -> Vec<Finding> {
    // For each commit, the nearest descendant that vouches for its content.
    let mut covers = FxHashMap::<Oid, &Testimony>::default();
    let mut gaps: Vec<Finding> = Vec::new();
    for testimony in span.commits().rev() {
        let is_founding = |testimony: &Testimony| span.founding == Some(testimony.commit);
        let is_accepted = testimony.is_baseline && testimony.is_stamped;
        let vouches = testimony.has_valid_stamp || is_accepted || is_founding(testimony);
        let cover = covers.remove(&testimony.commit);
        // No gate existed for what came before the configuration, whatever followed that.
        let cover =
            if vouches && !cover.is_some_and(is_founding) { Some(testimony) } else { cover };
        for (&parent, cover) in testimony.parents.iter().filter_map(|parent| Some((parent, cover?)))
        {
            if !covers.get(&parent).copied().is_some_and(is_founding) {
                covers.insert(parent, cover);
            }
        }
        let Some((kind, why)) = testimony.gap.as_ref().filter(|_| !vouches) else { continue };
        if cover.is_some_and(is_founding) {
            continue;
        }
        let commits = vec![testimony.commit];
        let finding = match cover {
            None => Finding::new(*kind, Level::Error, commits, why.clone())
                .hint("run the gates on the tip, and seal it: ralph-git sync")
                .hint(format!(
                    "or prove the tip without a commit: ralph-git verify --base {} --tip",
                    git::short(span.base)
                )),
            Some(cover) => {
                let verb = if cover.has_valid_stamp { "sealed" } else { "accepted" };
                let message = format!("{why}; it was {verb} by {}", git::short(cover.commit));
                Finding::new(*kind, Level::Warning, commits, message)
            }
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
