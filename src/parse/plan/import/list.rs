//! Issues in a Markdown list, with or without checkboxes.

use super::Import;
use crate::parse::plan::format::{Fault, Format, Splice};
use crate::parse::plan::markdown::line::{Kind, Line};
use crate::parse::plan::markdown::{Markdown, line};
use crate::parse::plan::{Flag, NewStory, format};
use crate::util::text::count;

pub fn read(text: &str) -> Result<Import, Fault> {
    let mut items = Markdown::PLAIN.read(&with_boxes(text))?.items;
    if items.is_empty() {
        return Err(Fault::new("found no list of issues"));
    }
    let optional = items.extract_if(.., |item| item.story.optional).count();
    let remark = format!("left out {}, marked as optional or for later", count(optional, "item"));
    let stories = items.into_iter().map(|item| item.story).map(|story| NewStory {
        id: Some(story.id).filter(|id| !id.is_empty()),
        title: story.title,
        // The command is kept for a person to read, and is never run.
        description: match story.check {
            Some(check) => {
                format!("{}\nSuggested check: {check}", story.description).trim().to_owned()
            }
            None => story.description,
        },
        criteria: story.criteria,
        priority: story.priority,
        depends_on: story.depends_on,
        done: story.flag == Flag::Done,
        cancelled: story.flag == Flag::Cancelled,
        blocked: (story.flag == Flag::Blocked).then(|| story.blocked.unwrap_or_default()),
        source: story.source,
        check: None,
    });
    Ok(Import {
        stories: stories.collect(),
        remarks: Vec::from_iter((optional > 0).then_some(remark)),
    })
}

/// Adds a checkbox to each outermost bullet. If the text already has checkboxes, sections without
/// any are notes and are left alone.
fn with_boxes(text: &str) -> String {
    let lines = line::scan(text);
    let has_box = |lines: &[Line]| lines.iter().any(|line| line.checkbox.is_some());
    let is_checklist = has_box(&lines);
    let mut splices = Vec::new();
    for section in lines.split(|line| matches!(line.kind, Kind::Heading(_))) {
        let bullets = section.iter().filter(|line| line.kind == Kind::Bullet);
        let margin = bullets.clone().map(|line| line.indent).min();
        if has_box(section) == is_checklist {
            let plain =
                bullets.filter(|line| Some(line.indent) == margin && line.checkbox.is_none());
            let with_text = plain.filter(|line| line.text.contains(char::is_alphanumeric));
            splices.extend(with_text.map(|line| Splice::insert(line.text_start, "[ ] ")));
        }
    }
    format::apply(text, splices)
}
