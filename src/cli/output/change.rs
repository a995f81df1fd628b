//! The output of the commands that commit or stage something.

use serde::Serialize;

use super::{Page, Tone, status};
use crate::git;
use crate::history::status::drift::Drift;
use crate::ops::archive::Archived;
use crate::ops::commit::create::Created;
use crate::ops::revert;
use crate::ops::revert::Revert;
use crate::ops::sync::Synced;
use crate::parse::plan::Story;
use crate::util::text;

const LINES_SHOWN: usize = 20;

#[derive(Default, Serialize)]
pub struct SyncFields<'a> {
    ok: bool,
    commit: Option<String>,
    /// What is out of sync, under `--check`.
    drift: Vec<String>,
    changes: &'a [String],
    refusals: Vec<&'a str>,
}

#[derive(Default, Serialize)]
pub struct RevertFields {
    /// `None` for a dry run, or if there is nothing to revert.
    pub commit: Option<String>,
    pub reverts: Vec<String>,
    pub files: Vec<String>,
    pub reopens: Vec<String>,
}

impl<'a> SyncFields<'a> {
    pub fn checked(drift: &[Drift]) -> Self {
        Self {
            ok: drift.is_empty(),
            drift: drift.iter().map(ToString::to_string).collect(),
            ..Self::default()
        }
    }

    pub fn done(synced: &'a Synced) -> Self {
        Self {
            ok: synced.refusals.is_empty(),
            commit: synced.created.as_ref().map(|created| created.commit.to_string()),
            drift: Vec::new(),
            changes: &synced.actions,
            refusals: synced.refusals.iter().map(|refusal| &*refusal.headline).collect(),
        }
    }
}

impl RevertFields {
    pub fn new(revert: &Revert) -> Self {
        Self {
            commit: None,
            reverts: revert.commits.iter().map(|commit| commit.id.to_string()).collect(),
            files: revert.changes.iter().map(|change| change.path.clone()).collect(),
            reopens: revert.reopens.clone(),
        }
    }
}

/// "Committed 1a2b3c4d5e (gates: test=pass)."
pub fn committed(page: &mut Page, created: &Created) {
    let results = created.stamp.results.as_ref().map(ToString::to_string).unwrap_or_default();
    page.toned(Tone::Good, "Committed").line(&format!(
        " {} (gates: {}).",
        git::short(created.commit),
        text::line(&results, 200)
    ));
}

/// Lists the first few lines, and counts the rest.
pub fn bullets(page: &mut Page, lines: impl ExactSizeIterator<Item: ToString>) {
    let rest = lines.len().saturating_sub(LINES_SHOWN);
    for line in lines.take(LINES_SHOWN) {
        page.line(&format!("- {}", text::line(&line.to_string(), 300)));
    }
    if rest > 0 {
        page.line(&format!("- and {rest} more"));
    }
}

/// Lists what happens to each file.
pub fn files(page: &mut Page, changes: &[git::Change]) {
    let lines = changes.iter().map(|change| match (change.old, change.new) {
        (_, None) => format!("{} is deleted", change.path),
        (None, _) => format!("{} is restored", change.path),
        _ => format!("{} is changed", change.path),
    });
    bullets(page, lines);
}

/// Lists the commits, files and stories that a revert affects.
pub fn revert(revert: &Revert, is_dry_run: bool) -> Page {
    let mut page = Page::default();
    page.line(&format!(
        "{} {}:",
        if is_dry_run { "This would revert" } else { "Reverted" },
        revert.what
    ));
    if revert.commits.is_empty() {
        page.line("  only its flag, because no commit is known to contain its work");
    } else {
        page.line(&revert::list(&revert.commits, LINES_SHOWN));
    }
    files(&mut page, &revert.changes);
    bullets(&mut page, revert.reopens.iter().map(|id| format!("story {id} is open again")));
    page
}

pub fn archived(archived: &Archived) -> Page {
    let mut page = Page::default();
    match &archived.folder {
        Some(folder) => page.line(&format!("Moved the sprint to {folder}.")),
        None => page.line(&format!(
            "Deleted {}, and kept only the pinned lessons in its log.",
            archived.plan
        )),
    };
    if !archived.unfinished.is_empty() {
        page.line(&format!(
            "Left unfinished: {}.",
            text::line(&text::list(&archived.unfinished, 12), 600)
        ));
    }
    committed(&mut page, &archived.created);
    page.hint(&format!("write the next plan to {}, or undo this: ralph-git undo", archived.plan));
    page
}

pub fn added(page: &mut Page, stories: &[Story]) {
    page.line(&format!(
        "Added {}{}",
        text::count(stories.len(), "story"),
        if stories.is_empty() { "." } else { ":" }
    ));
    bullets(page, stories.iter().map(status::name));
}

pub fn staged(page: &mut Page, paths: &[String]) {
    if !paths.is_empty() {
        page.line(&format!("Staged {}, for the next commit.", paths.join(" and ")));
    }
}
