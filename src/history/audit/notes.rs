//! Which story each part of the progress log is about.

use std::cmp::Reverse;

use super::{Audit, StoryReport};
use crate::git::{Change, Repo};
use crate::history::walk::{Entry, IterationCommits};
use crate::parse::{plan, progress};
use crate::util::error::Result;

/// The lines that the iterations added to the log, for each of `stories`. An entry belongs to the
/// story that its heading names, or else to what its commit or its iteration worked on.
pub fn by_story(
    repo: &Repo,
    audit: &Audit,
    iterations: &[IterationCommits],
    stories: &[StoryReport],
) -> Result<Vec<Vec<String>>> {
    let mut notes = vec![Vec::new(); stories.len()];
    let worked_on = |entries: &[&Entry]| -> Vec<usize> {
        let keys: Vec<_> = entries.iter().flat_map(|entry| &entry.story_keys).collect();
        (0..stories.len()).filter(|&index| keys.contains(&&stories[index].record.key)).collect()
    };
    for iteration in iterations {
        for entry in &iteration.entries {
            let Some(log) = &entry.log else { continue };
            let mut unnamed = worked_on(&[entry]);
            if unnamed.is_empty() {
                unnamed = worked_on(&iteration.entries);
            }
            for (heading, lines) in progress::entries(&added_text(repo, log)?) {
                let named = named_in(heading, entry, audit, stories);
                for &index in named.as_ref().map_or(&*unnamed, std::slice::from_ref) {
                    notes[index].extend(lines.iter().map(|&line| line.to_owned()));
                }
            }
        }
    }
    Ok(notes)
}

fn added_text(repo: &Repo, log: &Change) -> Result<String> {
    let read =
        |blob: Option<_>| blob.map_or(Ok(Some(Vec::new())), |it| progress::committed(repo, it));
    let both = read(log.old_blob())?.zip(read(log.new_blob())?);
    Ok(both.map(|(old, new)| progress::added_text(&old, &new)).unwrap_or_default())
}

/// The story that a heading names first. Ids recur between sprints, so of those with the same id
/// it is the newest that existed at the time.
fn named_in(heading: &str, entry: &Entry, audit: &Audit, stories: &[StoryReport]) -> Option<usize> {
    let heading = heading.to_ascii_lowercase();
    let rank = |(index, StoryReport { story, record, .. }): (usize, &StoryReport)| {
        let name = if story.has_id { &story.id } else { &story.title }.to_ascii_lowercase();
        let start = match story.has_id {
            true => plan::mentions(&heading, &name)?.start,
            false => heading.find(&name).filter(|_| !name.is_empty())?,
        };
        let added = audit.position(record.added_in);
        (added <= audit.position(entry.commit)).then_some((
            Reverse(start),
            name.len(),
            added,
            index,
        ))
    };
    stories.iter().enumerate().filter_map(rank).max().map(|best| best.3)
}
