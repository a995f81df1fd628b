//! Reads other trackers' exports as stories. Nothing read here ever becomes a check.

mod issues;
mod list;
mod table;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::Ids;
use super::json::Json;
use super::markdown::title::without_hash;
use super::{NewStory, Plan, SIZE_LIMIT};
use crate::util::encoding::Decoded;
use crate::util::error::{Error, Result};
use crate::util::text::{count, words};

/// What an export contains.
#[derive(Debug, Default)]
pub struct Import {
    pub stories: Vec<NewStory>,
    /// What was left out, or may be missing from the export.
    pub remarks: Vec<String>,
}

impl Import {
    /// Leaves out the stories that `plan` has no way to write.
    pub fn fit(&mut self, plan: &Plan) {
        let is_unfit = |story: &mut NewStory| story.cancelled && !plan.dialect.can_cancel();
        let unfit = self.stories.extract_if(.., is_unfit).count();
        self.remarks.extend((unfit > 0).then(|| {
            let (issues, tool) = (count(unfit, "cancelled issue"), plan.dialect.name());
            format!("left out {issues}, since {tool} has no mark for that")
        }));
    }
}

/// The stories in `gh issue list --json`, beads' JSON Lines, a CSV export or a Markdown list.
pub fn read(bytes: &[u8]) -> Result<Import> {
    if bytes.len() > SIZE_LIMIT {
        let message = format!("the import is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
        return Err(Error::invalid(message).hint("export fewer issues at a time"));
    }
    let text = Decoded::new(bytes).text;
    let plain = |stories| Import { stories, remarks: Vec::new() };
    let stories = match table::header(&text) {
        _ if Json::recognises(&text) => issues::read(&text),
        Some(header) => table::read(&text, header).map(plain),
        None => list::read(&text).map(plain),
    };
    stories.map_err(|fault| {
        let formats = "give a Markdown list, a CSV file with a Title column, \
                       the output of `bd export`, or GitHub issues";
        let github = "for GitHub, run: gh issue list --limit 1000 \
                      --json number,title,body,state,stateReason,url | ralph-git story import";
        Error::invalid(fault.in_file("import", &text).to_string()).hint(formats).hint(github)
    })
}

/// The imported stories that `plan` does not have yet. A story whose id is already in use loses
/// that id.
pub fn missing(plan: &Plan, mut stories: Vec<NewStory>) -> Vec<NewStory> {
    let mut sources: FxHashSet<String> =
        plan.stories.iter().filter_map(|story| story.source.clone()).collect();
    // Two issues may share a title, so titles are compared only when one of the stories has no
    // source.
    let mut titles: FxHashMap<String, bool> = FxHashMap::default();
    for story in &plan.stories {
        let is_native = story.source.is_none();
        for title in
            [normalized(&story.title), normalized(&format!("{} {}", story.id, story.title))]
        {
            *titles.entry(title).or_default() |= is_native;
        }
    }
    let mut ids = Ids::of(plan);
    let mut dropped_ids = FxHashSet::default();
    stories.retain_mut(|story| {
        let title = normalized(&story.title);
        let is_new = match &story.source {
            Some(source) => sources.insert(source.clone()) && titles.get(&title) != Some(&true),
            None => titles.insert(title, true).is_none(),
        };
        if is_new {
            dropped_ids.extend(story.id.take_if(|id| !ids.take(id)));
        }
        is_new
    });
    // Stories that keep their ids go first, so that the generated ids continue from them.
    stories.sort_by_key(|story| story.id.is_none() && !dropped_ids.is_empty());
    for story in &mut stories {
        story.depends_on.retain(|id| !dropped_ids.contains(id));
    }
    stories
}

/// Normalises a title for comparison, by removing its case, its punctuation and any commit hash at
/// its end.
fn normalized(title: &str) -> String {
    let title = without_hash(title.trim()).to_lowercase();
    let normalized = words(&title).collect::<Vec<_>>().join(" ");
    if normalized.is_empty() { title } else { normalized }
}
