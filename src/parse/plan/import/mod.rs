//! Reads other trackers' exports as stories. Nothing read here ever becomes a check.

mod issues;
mod list;
mod table;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::Ids;
use super::json::Json;
use super::{NewStory, Plan, SIZE_LIMIT};
use crate::util::encoding::Decoded;
use crate::util::error::{Error, Result};
use crate::util::text::words;

/// The stories in `gh issue list --json`, beads' JSON Lines, a CSV export or a Markdown list.
pub fn read(bytes: &[u8]) -> Result<Vec<NewStory>> {
    if bytes.len() > SIZE_LIMIT {
        let message = format!("the import is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
        return Err(Error::invalid(message).hint("export fewer issues at a time"));
    }
    let text = Decoded::new(bytes).text;
    let stories = match table::header(&text) {
        _ if Json::recognises(&text) => issues::read(&text),
        Some(header) => table::read(&text, header),
        None => list::read(&text),
    };
    stories.map_err(|fault| {
        Error::invalid(fault.in_file("import", &text).to_string())
            .hint("give a Markdown list, a CSV file with a Title column, beads' issues.jsonl, or GitHub issues")
            .hint("for GitHub, run: gh issue list --json number,title,body,state,url | ralph-git story import")
    })
}

/// The stories that `plan` does not hold yet. One whose id is in use gives it up.
pub fn missing(plan: &Plan, mut stories: Vec<NewStory>) -> Vec<NewStory> {
    let mut sources: FxHashSet<String> =
        plan.stories.iter().filter_map(|story| story.source.clone()).collect();
    // Two issues may share a title, so a title stands in only where a source is lacking.
    let mut titles: FxHashMap<String, bool> = FxHashMap::default();
    for story in &plan.stories {
        let is_native = story.source.is_none();
        for title in [gist(&story.title), gist(&format!("{} {}", story.id, story.title))] {
            *titles.entry(title).or_default() |= is_native;
        }
    }
    let mut ids = Ids::of(plan);
    let mut given_up = FxHashSet::default();
    stories.retain_mut(|story| {
        let title = gist(&story.title);
        let is_new = match &story.source {
            Some(source) => sources.insert(source.clone()) && titles.get(&title) != Some(&true),
            None => titles.insert(title, true).is_none(),
        };
        if is_new {
            given_up.extend(story.id.take_if(|id| !ids.take(id)));
        }
        is_new
    });
    // Those with ids of their own go first, so that the new ids follow on from them.
    stories.sort_by_key(|story| story.id.is_none() && !given_up.is_empty());
    for story in &mut stories {
        story.depends_on.retain(|id| !given_up.contains(id));
    }
    stories
}

/// A title without its case, its punctuation, and the hash that a Markdown plan would drop.
fn gist(title: &str) -> String {
    let title = super::markdown::title::without_hash(title.trim()).to_lowercase();
    let gist = words(&title).collect::<Vec<_>>().join(" ");
    if gist.is_empty() { title } else { gist }
}
