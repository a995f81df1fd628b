//! What the stamps show if they are believed. Nothing here runs a command.

pub mod done_gates;
mod info;
mod merge;
pub mod range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::info::StampInfo;
use self::range::{CommitRange, UNSHALLOW};
use super::{Finding, Kind};
use crate::git::{self, Oid};
use crate::history::state::StoryRecord;
use crate::parse::config;
use crate::parse::config::{Config, Level, ProofMode};
use crate::parse::plan::Story;
use crate::util::text;

/// What a replay found at the tip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TipResult {
    /// It passed every gate and every done story's check.
    Green,
    /// It failed, or there was nothing to run.
    Lacking,
    /// Another shard has it.
    Elsewhere,
}

/// The work that has no valid stamp: an error, or a warning if something later covers it.
pub fn unstamped_commits(range: &CommitRange, tip: Option<TipResult>) -> Vec<Finding> {
    // For each commit, the nearest descendant whose stamp covers its content.
    let mut covers = FxHashMap::<Oid, &StampInfo>::default();
    // There was no gate for what came before the configuration.
    let mut early = FxHashSet::from_iter(range.first_configured);
    let mut findings: Vec<Finding> = Vec::new();
    for info in range.commits().rev() {
        let parents = info.parents.iter().copied();
        if early.contains(&info.commit) {
            early.extend(parents);
            continue;
        }
        let is_cover = info.has_valid_stamp || (info.is_baseline && info.is_stamped);
        let cover = if is_cover { Some(info) } else { covers.remove(&info.commit) };
        covers.extend(parents.filter_map(|parent| Some((parent, cover?))));
        let Some((kind, why)) = info.gap.as_ref().filter(|_| !is_cover) else { continue };
        let commits = vec![info.commit];
        let finding = match covered_by(cover, tip) {
            Some(covered_by) => {
                Finding::about(*kind, Level::Warning, commits, format!("{why}; {covered_by}"))
            }
            None => Finding::about(*kind, Level::Error, commits, why.clone())
                .hints(ways_to_stamp(range).into_iter().filter(|_| tip.is_none())),
        };
        match findings.last_mut() {
            Some(later) if later.message == finding.message => later.commits.push(info.commit),
            _ => findings.push(finding),
        }
    }
    findings.iter_mut().for_each(|finding| finding.commits.reverse());
    findings.reverse();
    findings
}

fn ways_to_stamp(range: &CommitRange) -> Vec<String> {
    // The commit that added the configuration needs no stamp, so `sync` has nothing to do there.
    let stamp = match range.at_tip.state.gate_status.unstamped_since {
        Some(_) => "run the gates on the tip, and stamp it: ralph-git sync",
        None => "a person can stamp it from their own terminal: ralph-git sync --accept 'why'",
    };
    let base = git::short(range.base);
    vec![
        stamp.into(),
        format!("or test the tip without a commit: ralph-git verify --base {base} --tip"),
    ]
}

fn covered_by(cover: Option<&StampInfo>, tip: Option<TipResult>) -> Option<String> {
    if let Some(cover) = cover {
        let verb = if cover.has_valid_stamp { "covered" } else { "accepted" };
        return Some(format!("it was {verb} by {}", git::short(cover.commit)));
    }
    match tip? {
        TipResult::Green => Some("the tip passed its replay, which covers it".into()),
        TipResult::Elsewhere => Some("the shard that replays the tip covers it".into()),
        TipResult::Lacking => None,
    }
}

/// A warning for each story whose required proof no stamp gives. A later valid stamp does not make up
/// for that. A replay tries these proofs instead.
pub fn missing_proofs(range: &CommitRange, config: &Config) -> Vec<Finding> {
    let stories = range.at_tip.state.gated_stories();
    let due = stories.filter(|it| config.proof == ProofMode::Require && range.lacks_proof(it.1));
    let finding = |(story, record): (&Story, &StoryRecord)| {
        let message = format!("no stamp gives the proof of story {}", text::line(&story.id, 80));
        let commits = Vec::from_iter(record.flip);
        let finding = Finding::about(Kind::IncompleteStamp, Level::Warning, commits, message);
        Finding { stories: vec![story.id.clone()], ..finding }
            .hint("try it, and stamp it: ralph-git sync")
    };
    due.map(finding).collect()
}

/// The rules' errors that are still unresolved.
pub fn unresolved(range: &CommitRange) -> impl Iterator<Item = Finding> {
    range.at_tip.unresolved().map(|error| {
        let is_unstamped =
            |info: &StampInfo| !info.is_stamped && error.commits.last() == Some(&info.commit);
        match range.history.iter().any(is_unstamped) {
            true => Finding::from(error).hint(
                "if a squash or rebase dropped a person's override, they can accept it again \
                 from their own terminal: ralph-git sync --accept 'why'",
            ),
            false => Finding::from(error),
        }
    })
}

/// Overrides and skipped gates. An override moves the default base, and anyone can write one. So
/// unless the user chose the base, every override in history is listed.
pub fn waivers(range: &CommitRange) -> Vec<Finding> {
    let mut findings = Vec::new();
    for info in &range.history {
        let StampInfo { commit, skipped, .. } = info;
        let is_inside = range.contains(*commit);
        if is_inside || !range.is_chosen {
            findings.extend(override_in(range, info));
        }
        if !skipped.is_empty() && (is_inside || (!range.is_chosen && *commit == range.base)) {
            let message = format!("{} did not run: skipped", text::list(skipped, 8));
            findings.push(Finding::about(Kind::Skip, Level::Warning, vec![*commit], message));
        }
    }
    findings
}

fn override_in(range: &CommitRange, info: &StampInfo) -> Option<Finding> {
    let commit = info.commit;
    let why = info.overridden.as_ref().map(|why| text::line(why, 500));
    let (severity, message) = match why {
        Some(why) if range.at_tip.state.is_voided(commit) => {
            (Level::Note, format!("an override, since reverted: {why}"))
        }
        Some(why) if info.is_baseline => (Level::Warning, format!("the rules were waived: {why}")),
        Some(why) => (Level::Warning, format!("an override that set no baseline: {why}")),
        None if info.is_baseline && range.first_configured != Some(commit) => {
            (Level::Warning, format!("{} was added anew, which sets a baseline", config::FILE))
        }
        None => return None,
    };
    let finding = Finding::about(Kind::Override, severity, vec![commit], message);
    Some(match !range.is_chosen && commit == range.base {
        true => finding.hint(
            "this is the base, so nothing up to it was checked; \
             name a commit that you trust: ralph-git verify --base REV",
        ),
        false => finding,
    })
}

pub fn shallowness(range: &CommitRange) -> Option<Finding> {
    let message = "this clone is shallow, so the configuration here is taken as accepted, \
                   and no earlier error or override is seen";
    Some(
        Finding::about(Kind::Shallow, Level::Warning, vec![range.cut?], message.into())
            .hint(UNSHALLOW),
    )
}
