//! Issues in JSON or JSON Lines, as `gh` and beads write them.

use jsonc_parser::ast::Object;
use jsonc_parser::common::Ranged;

use crate::parse::plan::format::Fault;
use crate::parse::plan::json::story::Entry;
use crate::parse::plan::json::{lists, story, syntax};
use crate::parse::plan::json_lines::JsonLines;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, NewStory, json_lines};

pub fn read(text: &str) -> Result<Vec<NewStory>, Fault> {
    if JsonLines::recognises(text) {
        let records = json_lines::records(text).map(|record| {
            let record = record?;
            issue(&record.object, None).map_err(|fault| json_lines::offset_by(fault, record.start))
        });
        return records.collect();
    }
    let root = syntax::document(text)?;
    let lists = lists::find(&root)?;
    let entries = lists::entries(&lists).into_iter();
    entries.map(|entry| issue(entry.object, entry.key)).collect()
}

fn issue(object: &Object, key: Option<&str>) -> Result<NewStory, Fault> {
    let mut object = object.clone();
    object.properties.retain(|property| Field::of(property.name.as_str()) != Field::Check);
    let read = story::read(&Entry { key, ..Entry::unkeyed(&object) })?.story;
    if read.title == read.id {
        return Err(Fault::at(object.start(), "this issue has no title"));
    }
    let field = |name| object.get(name).and_then(|property| story::text(&property.value));
    let is_dropped = matches!(field("stateReason"), Some("NOT_PLANNED" | "DUPLICATE"));
    // Neither makes a good story id: GitHub's `number` would clash with the plan's numbers, and its
    // `id` is opaque.
    let number = field("number").map(|number| format!("#{number}"));
    let url = field("url").map(str::to_owned);
    let keeps_id = number.is_none() && url.is_none() && !read.id.is_empty();
    // A tracker's id is unique, so it can serve as the source. Another plan's `US-001` cannot.
    let is_tracked = keeps_id && object.get("passes").is_none() && read.id.contains('-');
    Ok(NewStory {
        source: url.or(number).or(is_tracked.then(|| read.id.clone())),
        id: keeps_id.then_some(read.id),
        title: read.title,
        description: read.description,
        criteria: read.criteria,
        priority: read.priority,
        depends_on: read.depends_on,
        done: read.flag == Flag::Done && !is_dropped,
        cancelled: read.flag == Flag::Cancelled || is_dropped,
        check: None,
    })
}
