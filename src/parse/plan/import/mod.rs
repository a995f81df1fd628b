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
use crate::util::text::count;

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
        None => list::read(&text),
    };
    stories.map_err(|fault| {
        let formats = "give a Markdown list, a CSV file with a Title column, \
                       the output of `bd export`, or GitHub issues";
        let github = "for GitHub, run: gh issue list --limit 1000 \
                      --json number,title,body,state,stateReason,url | ralph-git story import";
        Error::invalid(fault.in_file("import", &text).to_string()).hint(formats).hint(github)
    })
}

/// The imported stories that `plan` does not have yet. A story whose id is already in use gets
/// another.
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
    let mut listed = FxHashSet::default();
    stories.retain(|story| {
        let title = normalized(&story.title);
        match &story.source {
            Some(source) => sources.insert(source.clone()) && titles.get(&title) != Some(&true),
            None => {
                !titles.contains_key(&title) && listed.insert((title, story.description.clone()))
            }
        }
    });
    replace_taken_ids(plan, &mut stories);
    stories
}

/// Gives the next free id to each story whose own is taken, and makes the dependencies follow it.
fn replace_taken_ids(plan: &Plan, stories: &mut [NewStory]) {
    let (mut ids, mut clashing) = (Ids::of(plan), Vec::new());
    for (index, story) in stories.iter_mut().enumerate() {
        clashing.extend(story.id.take_if(|id| !ids.take(id)).map(|id| (index, id)));
        story.id.iter().for_each(|id| ids.follow(id, story.source.is_some()));
    }
    let mut renamed = FxHashMap::default();
    for (index, old) in clashing {
        let story = &mut stories[index];
        story.id = ids.take_next();
        // If the clash is within the import, the id still means the first of the two.
        if plan.position(&old).is_some() {
            renamed.entry(old).or_insert(story.id.clone().unwrap_or(story.title.clone()));
        }
    }
    for id in stories.iter_mut().flat_map(|story| &mut story.depends_on) {
        *id = renamed.get(id).unwrap_or(id).clone();
    }
}

/// Normalises a title for comparison, by removing its case, its punctuation and any commit hash at
/// its end.
fn normalized(title: &str) -> String {
    let title = without_hash(title.trim()).to_lowercase();
    // C++ is not C#.
    let words = title.split(|it: char| !it.is_alphanumeric() && !"+#".contains(it));
    let words = words.map(|it| it.trim_start_matches(['+', '#'])).filter(|it| !it.is_empty());
    let normalized = words.collect::<Vec<_>>().join(" ");
    if normalized.is_empty() { title } else { normalized }
}
