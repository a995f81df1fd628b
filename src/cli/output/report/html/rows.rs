//! The rows of the page's three lists.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::cli::output::report::words::{self, sentence};
use crate::cli::output::{Tone, log, units};
use crate::git::{self, Oid};
use crate::history::audit::{Audit, AuditFinding, Resolution, StoryReport};
use crate::history::walk::{Entry, IterationCommits};
use crate::parse::config::{Kind, Level};
use crate::util::text;

/// The most commits, files or stories that a row names.
const NAMED: usize = 8;

pub const STORY_FILTERS: &[(&str, &str)] =
    &[("", "All"), ("done", "Done"), ("unproven", "Not proven"), ("left", "Not done")];

/// For each commit, the index of its iteration on the page, counted from the oldest.
pub struct Positions(FxHashMap<Oid, usize>);

pub struct Link {
    pub commit: String,
    /// False for a commit from before the base or the plan, which has no row to link to.
    pub is_listed: bool,
}

/// The first few commits and the last.
pub struct Links {
    pub first: Vec<Link>,
    pub left_out: usize,
    pub last: Option<Link>,
}

/// A button that shows only the rows with one tag. The empty tag shows all rows.
pub struct Filter {
    pub tag: &'static str,
    pub label: &'static str,
    pub count: usize,
}

pub struct List<Row> {
    pub rows: Vec<Row>,
    /// The first filter is selected when the page opens.
    pub filters: Vec<Filter>,
}

pub type Tags = Vec<&'static str>;

/// A finding. Its index in the list is its HTML anchor.
pub struct FindingRow {
    pub tags: Tags,
    pub kind: Kind,
    pub severity: Level,
    pub resolution: &'static str,
    pub message: String,
    pub commits: Links,
    /// The subject of the finding's commit, if it has only one.
    pub subject: String,
    pub files: String,
    pub stories: String,
    pub advice: String,
    pub command: String,
}

pub struct StoryRow {
    pub tags: Tags,
    pub id: String,
    pub title: String,
    /// The story's plan, if that is not the current one.
    pub origin: String,
    pub state: String,
    /// The proof with its reason. Empty if it was never tried.
    pub proof: String,
    pub commits: Links,
}

pub struct IterationRow {
    pub tags: Tags,
    pub number: Option<i64>,
    pub time: String,
    pub progress: String,
    pub done: String,
    pub worked_on: String,
    pub refusals: String,
    pub flags: Vec<Flag>,
    pub commits: Vec<CommitRow>,
}

/// An error or a warning on an iteration.
#[derive(Clone)]
pub struct Flag {
    /// An index into the list of findings.
    pub finding: usize,
    pub kind: Kind,
    pub severity: Level,
}

pub struct CommitRow {
    pub id: String,
    pub subject: String,
    /// What the commit's stamp claims. Empty if there is no stamp.
    pub claims: String,
    pub has_valid_stamp: bool,
    pub is_last_green: bool,
}

impl Positions {
    pub fn new(iterations: &[IterationCommits]) -> Self {
        let positions = iterations.iter().enumerate().flat_map(|(position, iteration)| {
            iteration.entries.iter().map(move |entry| (entry.commit, position))
        });
        Self(positions.collect())
    }

    pub fn of(&self, commit: Oid) -> Option<usize> {
        self.0.get(&commit).copied()
    }

    pub fn span(&self, commits: &[Oid]) -> Option<Range<usize>> {
        let positions = commits.iter().filter_map(|&commit| self.of(commit));
        Some(positions.clone().min()?..positions.max()? + 1)
    }

    pub fn link(&self, commit: Oid) -> Link {
        Link { commit: git::short(commit), is_listed: self.0.contains_key(&commit) }
    }

    fn links(&self, commits: &[Oid]) -> Links {
        let (first, last) = match commits {
            [.., last] if commits.len() > NAMED => (&commits[..3], Some(self.link(*last))),
            _ => (commits, None),
        };
        Links {
            first: first.iter().map(|&commit| self.link(commit)).collect(),
            left_out: commits.len().saturating_sub(first.len() + 1),
            last,
        }
    }
}

pub fn findings(
    findings: &[&AuditFinding],
    iterations: &[IterationCommits],
    positions: &Positions,
) -> List<FindingRow> {
    let subject = |commits: &[Oid]| {
        let &[commit] = commits else { return None };
        let entry = iterations[positions.of(commit)?]
            .entries
            .iter()
            .find(|entry| entry.commit == commit)?;
        Some(text::line(&entry.subject, 120))
    };
    let row = |audited: &&AuditFinding| {
        let (finding, advice) = (&audited.finding, words::advice(audited));
        let (advice, command) = words::split_command(&advice);
        let is_note = finding.severity == Level::Note;
        FindingRow {
            tags: tags([
                ("problem", !is_note),
                ("note", is_note),
                ("unresolved", audited.resolution == Resolution::Unresolved),
                ("over", audited.resolution.is_resolved()),
            ]),
            kind: finding.kind,
            severity: finding.severity,
            resolution: words::resolution(audited),
            message: sentence(&text::line(&finding.message, 1_000)),
            commits: positions.links(&finding.commits),
            subject: subject(&finding.commits).unwrap_or_default(),
            files: names(&finding.files),
            stories: names(&finding.stories),
            advice: sentence(advice),
            command: command.to_owned(),
        }
    };
    let filters = [
        ("problem", "Errors and warnings"),
        ("unresolved", "Unresolved"),
        ("note", "Notes"),
        ("", "All"),
    ];
    list(findings.iter().map(row).collect(), |row| &row.tags, &filters)
}

/// Finished stories come first, with the newest on top.
pub fn stories(audit: &Audit, positions: &Positions) -> List<StoryRow> {
    let row = |story: StoryReport| StoryRow {
        tags: story_tags(&story),
        id: text::line(&story.story.id, 60),
        title: words::title(&story, 300),
        origin: words::origin(audit, &story).unwrap_or_default(),
        state: story.state.map_or("done".into(), |state| state.to_string()),
        proof: story.proof.iter().map(|it| sentence(&text::line(&it.to_string(), 600))).collect(),
        commits: positions.links(&story.commits().collect::<Vec<_>>()),
    };
    let rows = audit.finished().into_iter().rev().chain(audit.other_stories()).map(row);
    list(rows.collect(), |row| &row.tags, STORY_FILTERS)
}

pub fn story_tags(story: &StoryReport) -> Tags {
    tags([("done", story.is_done()), ("unproven", story.is_unproven()), ("left", !story.is_done())])
}

/// Newest first.
pub fn iterations(
    iterations: &[IterationCommits],
    findings: &[&AuditFinding],
    positions: &Positions,
    green: Option<Oid>,
) -> List<IterationRow> {
    let mut flags = vec![Vec::<Flag>::new(); iterations.len()];
    for (index, AuditFinding { finding, .. }) in findings.iter().enumerate() {
        let flag = Flag { finding: index, kind: finding.kind, severity: finding.severity };
        for position in finding.commits.iter().filter_map(|&commit| positions.of(commit)) {
            if flag.severity > Level::Note
                && !flags[position].iter().any(|had| had.kind == flag.kind)
            {
                flags[position].push(flag.clone());
            }
        }
    }
    let commit = |entry: &&Entry| CommitRow {
        id: git::short(entry.commit),
        subject: text::line(&entry.subject, 200),
        claims: entry.stamp.results.as_ref().map(|_| log::claims(entry)).unwrap_or_default(),
        has_valid_stamp: entry.has_valid_stamp,
        is_last_green: green == Some(entry.commit),
    };
    let row = |(iteration, flags): (&IterationCommits, Vec<Flag>)| {
        let (done, mut worked_on, last) =
            (iteration.done(), iteration.stories(), iteration.entries.last());
        worked_on.retain(|id| !done.contains(id));
        let refusals = iteration.rejected();
        IterationRow {
            tags: tags([
                ("done", !done.is_empty()),
                ("flagged", !flags.is_empty()),
                ("refused", refusals > 0),
            ]),
            number: iteration.shown_number(),
            time: last.map(|entry| units::moment(entry.time)).unwrap_or_default(),
            progress: last
                .and_then(|entry| entry.progress)
                .map(|(done, all)| format!("{done}/{all}"))
                .unwrap_or_default(),
            done: names(&done),
            worked_on: names(&worked_on),
            refusals: if refusals > 0 { text::count(refusals, "refusal") } else { String::new() },
            flags,
            commits: iteration.entries.iter().rev().map(commit).collect(),
        }
    };
    let filters = [
        ("", "All"),
        ("done", "Finished a story"),
        ("flagged", "With findings"),
        ("refused", "With refusals"),
    ];
    list(iterations.iter().zip(flags).rev().map(row).collect(), |row| &row.tags, &filters)
}

/// Pairs the rows with those filters that match at least one row.
pub fn list<Row>(
    rows: Vec<Row>,
    tags: fn(&Row) -> &Tags,
    filters: &[(&'static str, &'static str)],
) -> List<Row> {
    let filters = filters.iter().map(|&(tag, label)| {
        let count = rows.iter().filter(|row| tag.is_empty() || tags(row).contains(&tag)).count();
        Filter { tag, label, count }
    });
    List { filters: filters.filter(|filter| filter.count > 0).collect(), rows }
}

/// The CSS class for a tone.
pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "error",
        Tone::Strong => "going",
        Tone::Faint => "",
    }
}

pub fn tags<const N: usize>(tags: [(&'static str, bool); N]) -> Tags {
    tags.into_iter().filter_map(|(tag, applies)| applies.then_some(tag)).collect()
}

fn names(names: &[impl AsRef<str>]) -> String {
    text::list(names.iter().map(|name| text::line(name.as_ref(), 200)), NAMED)
}
