//! Issues in JSON or JSON Lines, as `gh` and beads write them.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::parse::plan::format::Fault;
use crate::parse::plan::json::story::Entry;
use crate::parse::plan::json::{lists, story, syntax};
use crate::parse::plan::json_lines::JsonLines;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, NewStory, json_lines};

pub fn read(text: &str) -> Result<Vec<NewStory>, Fault> {
    if JsonLines::recognises(text) {
        let (mut stories, mut places) = (Vec::new(), Vec::new());
        for record in json_lines::records(text) {
            let record = record?;
            if is_work(&record.object) {
                let story = issue(&record.object, None);
                stories.push(story.map_err(|fault| json_lines::offset_by(fault, record.start))?);
                places.push(Place::of(&record.object));
            }
        }
        return Ok(without_epics(stories, &places));
    }
    let root = syntax::document(text)?;
    let lists = lists::find(&root)?;
    let mut entries = lists::entries(&lists);
    entries.retain(|entry| is_work(entry.object));
    let stories = entries.iter().map(|entry| issue(entry.object, entry.key));
    let places: Vec<_> = entries.iter().map(|entry| Place::of(entry.object)).collect();
    Ok(without_epics(stories.collect::<Result<_, _>>()?, &places))
}

fn text_of<'v>(object: &'v Object<'v>, name: &str) -> Option<&'v str> {
    object.get(name).and_then(|property| story::text(&property.value))
}

/// beads also exports memories, and pinned issues that are never meant to be closed.
fn is_work(object: &Object) -> bool {
    text_of(object, "_type").is_none_or(|kind| kind == "issue")
        && text_of(object, "status") != Some("pinned")
        && object.get_boolean("pinned").is_none_or(|pinned| !pinned.value)
}

/// Where an issue stands among beads' epics.
struct Place {
    is_epic: bool,
    parent: Option<String>,
}

impl Place {
    fn of(object: &Object) -> Self {
        let links = object.get_array("dependencies").into_iter().flat_map(|links| &links.elements);
        let mut links = links.filter_map(Value::as_object);
        let link = links.find(|link| text_of(link, "type") == Some("parent-child"));
        Self {
            is_epic: text_of(object, "issue_type") == Some("epic"),
            parent: link.and_then(|link| text_of(link, "depends_on_id")).map(str::to_owned),
        }
    }
}

/// An epic that is split into parts has no work of its own. Whatever waits on it waits on them.
fn without_epics(mut stories: Vec<NewStory>, places: &[Place]) -> Vec<NewStory> {
    let placed =
        || stories.iter().zip(places).filter_map(|(story, place)| Some((story.id.clone()?, place)));
    let epics: FxHashSet<_> =
        placed().filter(|(_, place)| place.is_epic).map(|(id, _)| id).collect();
    let mut parts: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for (id, place) in placed() {
        if let Some(epic) = place.parent.clone().filter(|parent| epics.contains(parent)) {
            parts.entry(epic).or_default().push(id);
        }
    }
    stories.retain(|story| story.id.as_ref().is_none_or(|id| !parts.contains_key(id)));
    for story in &mut stories {
        let (mut pending, mut seen) = (std::mem::take(&mut story.depends_on), FxHashSet::default());
        pending.reverse();
        while let Some(id) = pending.pop() {
            match parts.get(&id) {
                _ if !seen.insert(id.clone()) || story.id.as_ref() == Some(&id) => {}
                Some(parts) => pending.extend(parts.iter().rev().cloned()),
                None => story.depends_on.push(id),
            }
        }
    }
    stories
}

fn issue(object: &Object, key: Option<&str>) -> Result<NewStory, Fault> {
    let mut object = object.clone();
    object.properties.retain(|property| Field::of(property.name.as_str()) != Field::Check);
    let read = story::read(&Entry { key, ..Entry::unkeyed(&object) })?.story;
    if read.title == read.id {
        return Err(Fault::at(object.start(), "this issue has no title"));
    }
    let field = |name| text_of(&object, name);
    let is_dropped = matches!(field("stateReason"), Some("NOT_PLANNED" | "DUPLICATE"));
    // Neither makes a good story id: GitHub's `number` would clash with the plan's numbers, and its
    // `id` is opaque.
    let number = field("number").map(|number| format!("#{number}"));
    let url = field("url").map(str::to_owned);
    let keeps_id = number.is_none() && url.is_none() && !read.id.is_empty();
    // A tracker's id is unique, so it can serve as the source. Another plan's `US-001` cannot.
    let is_tracked = keeps_id && object.get("passes").is_none() && read.id.contains('-');
    let is_deferred = field("status") == Some("deferred");
    let held = (read.flag == Flag::Blocked)
        .then(|| read.blocked.unwrap_or("blocked in the tracker".into()));
    Ok(NewStory {
        blocked: held.or(is_deferred.then(|| "deferred in the tracker".into())),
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
