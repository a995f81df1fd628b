//! Taskmaster: one JSON file with a list of tasks for each tag. Subtask 4 of task 3 is `3.4`.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;

use super::Tool;
use crate::parse::plan::format::{Fault, Format, Item, NO_STORIES, ParsedPlan, Splice, slug};
use crate::parse::plan::json::story::{self, Entry};
use crate::parse::plan::json::style::Style;
use crate::parse::plan::json::{adding, flagging, syntax};
use crate::parse::plan::{Edit, Flag, NewStory, Story, Syntax};
use crate::util::text::last_name;

const DEFAULT_TAG: &str = "master";
const MEDIUM: f64 = 2.0;

pub(super) const TOOL: Tool = Tool {
    name: "Taskmaster",
    extensions: "json",
    places: &[".taskmaster/tasks/tasks.json", "tasks/tasks.json"],
    recognises: |path, text, _| {
        path.ends_with(".taskmaster/tasks/tasks.json")
            || (last_name(path) == "tasks.json" && text.contains("\"testStrategy\""))
    },
    settings: Some(".taskmaster/state.json"),
    records: &[".taskmaster/tasks/", "tasks/task_"],
    is_per_feature: false,
    first_id: Some("1"),
    format: |_, settings| {
        let state: serde_json::Value = serde_json::from_str(settings).unwrap_or_default();
        Box::new(Taskmaster { tag: state["currentTag"].as_str().map(str::to_owned) })
    },
};

struct Taskmaster {
    tag: Option<String>,
}

/// A task or a subtask.
struct Task<'v> {
    object: &'v Object<'v>,
    /// For a subtask, the index of its task.
    parent: Option<usize>,
}

impl Taskmaster {
    /// The tag in use, and its array of tasks. Older files have one array and no tags.
    fn list<'v>(&self, root: &'v Value<'v>) -> Result<(Option<&'v str>, &'v Value<'v>), Fault> {
        let tasks = |value: &'v Value<'v>| {
            Some(&value.as_object()?.get("tasks")?.value).filter(|it| it.as_array().is_some())
        };
        let properties = root.as_object().map_or(&[][..], |object| &object.properties);
        let tags =
            || properties.iter().filter_map(|it| Some((Some(it.name.as_str()), tasks(&it.value)?)));
        let named = |name: &str| tags().find(|tag| tag.0 == Some(name));
        let is_filled =
            |tag: &(_, &Value)| tag.1.as_array().is_some_and(|it| !it.elements.is_empty());
        let found = match self.tag.as_deref() {
            _ if tasks(root).is_some() => tasks(root).map(|list| (None, list)),
            Some(tag) if tag != DEFAULT_TAG && named(tag).is_none() => {
                let cause =
                    format!("state.json names the tag `{tag}`, which this file does not have");
                return Err(Fault::at(root.start(), cause));
            }
            Some(tag) => named(tag),
            None => named(DEFAULT_TAG).filter(is_filled),
        };
        found.or_else(|| tags().find(is_filled)).or_else(|| tags().next()).ok_or_else(|| {
            Fault::new(format!(
                "the JSON {NO_STORIES}: expected `tasks` under a tag such as `master`"
            ))
        })
    }
}

fn tasks<'v>(list: &'v Value<'v>) -> Result<Vec<Task<'v>>, Fault> {
    let objects = |list: &'v Value<'v>| {
        let values = list.as_array().into_iter().flat_map(|array| &array.elements);
        values.map(|it| {
            it.as_object().ok_or_else(|| Fault::at(it.start(), "this task is not an object"))
        })
    };
    let mut tasks = Vec::new();
    for object in objects(list) {
        let (object, parent) = (object?, Some(tasks.len()));
        tasks.push(Task { object, parent: None });
        for subtask in object.get("subtasks").into_iter().flat_map(|it| objects(&it.value)) {
            tasks.push(Task { object: subtask?, parent });
        }
    }
    Ok(tasks)
}

fn field<'v>(object: &'v Object, key: &str) -> Option<&'v str> {
    story::text(&object.get(key)?.value)
}

fn read(object: &Object) -> Result<Item, Fault> {
    let mut item = story::read(&Entry::unkeyed(object))?;
    let story = &mut item.story;
    let waits = match field(object, "status") {
        Some("review") => Some("it waits for review"),
        Some("deferred") => Some("it is deferred"),
        _ => None,
    };
    if let Some(why) = waits {
        story.flag = Flag::Blocked;
        story.blocked.get_or_insert(why.into());
    }
    if let Some(details) = field(object, "details").filter(|&it| it != story.description) {
        story.description = format!("{}\n{details}", story.description);
    }
    story.criteria.extend(field(object, "testStrategy").map(str::to_owned));
    story.order.tiebreak = story.depends_on.len() as f64;
    // Stories must not overlap, so a task's text ends where its subtasks begin.
    item.span.end = object.get("subtasks").map_or(item.span.end, Ranged::start);
    Ok(item)
}

/// Makes `story` a subtask of `parent`. A bare number in it then means another subtask.
fn place_under(story: &mut Story, parent: &Story, is_under_way: bool) {
    let full = |id: &String| match id.contains('.') || id.is_empty() {
        true => id.clone(),
        false => format!("{}.{id}", parent.id),
    };
    let depends_on: Vec<_> = story.depends_on.iter().map(full).collect();
    story.id = full(&story.id);
    story.depends_on = depends_on.into_iter().filter(|id| *id != story.id).collect();
    (story.parent, story.priority) = (Some(parent.id.clone()), story.priority.or(parent.priority));
    match is_under_way {
        true => story.order.class = -1,
        false => story.order.tiebreak = parent.order.tiebreak,
    }
    story.optional |= parent.flag == Flag::Cancelled;
}

impl Format for Taskmaster {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let root = syntax::document(text)?;
        let (tag, list) = self.list(&root)?;
        let (tasks, mut items) = (tasks(list)?, Vec::<Item>::new());
        for task in &tasks {
            let mut item = read(task.object)?;
            if let Some(parent) = task.parent {
                let is_under_way = field(tasks[parent].object, "status") == Some("in-progress");
                place_under(&mut item.story, &items[parent].story, is_under_way);
            }
            item.story.priority.get_or_insert(MEDIUM);
            items.push(item);
        }
        Ok(ParsedPlan { tag: tag.map(str::to_owned), ..ParsedPlan::new(items, Syntax::Json) })
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let root = syntax::document(text)?;
        let list = self.list(&root)?.1;
        let tasks = tasks(list)?;
        let peers: Vec<_> = tasks.iter().map(|task| task.object).collect();
        if let Some((index, flag, reason)) = edit.flag_change() {
            let mut splices = flagging::set(peers[index], &peers, text, flag, reason);
            if let Some(old) = peers[index].get("status").map(|it| it.value.start()..it.value.end())
            {
                splices.retain(|splice| splice.span != old);
                splices.push(Splice::new(old, status(flag)));
            }
            return Ok(splices);
        }
        Ok(match edit {
            Edit::Waive(index, reason) => {
                flagging::set_waiver(peers[*index], text, reason.as_deref())
            }
            Edit::Add(stories) => {
                let model =
                    tasks.iter().rfind(|task| task.parent.is_none()).map(|task| task.object);
                let is_quoted = model.is_some_and(|model| model.get_string("id").is_some());
                let written = |style: &Style, gap: &str| {
                    let objects = stories.iter().map(|story| write(story, style, is_quoted));
                    objects.collect::<Vec<_>>().join(&format!(",{gap}"))
                };
                vec![adding::insert(list, model, text, written)]
            }
            _ => Vec::new(),
        })
    }

    fn blank(&self) -> &'static str {
        "{\n  \"master\": {\n    \"tasks\": []\n  }\n}\n"
    }

    fn separator(&self) -> &'static str {
        ","
    }
}

fn status(flag: Flag) -> &'static str {
    match flag {
        Flag::Open => "\"pending\"",
        Flag::Blocked => "\"deferred\"",
        Flag::Cancelled => "\"cancelled\"",
        Flag::Done => "\"done\"",
    }
}

/// A new task, with every field that Taskmaster expects.
fn write(story: &NewStory, style: &Style, is_quoted: bool) -> String {
    let id = |id: &String| {
        if is_quoted || id.parse::<u32>().is_err() { style.string(id) } else { id.clone() }
    };
    let priority = match story.priority.unwrap_or(MEDIUM) {
        ..MEDIUM => "high",
        MEDIUM => "medium",
        _ => "low",
    };
    let fields = [
        ("id", Some(id(&story.id.clone().unwrap_or_else(|| slug(&story.title.to_lowercase()))))),
        ("title", Some(style.string(&story.title))),
        ("description", Some(style.string(&story.description))),
        ("details", Some(style.string(""))),
        ("testStrategy", Some(style.string(&story.criteria.join("\n")))),
        ("priority", Some(style.string(priority))),
        (
            "dependencies",
            Some(style.array(&Vec::from_iter(story.depends_on.iter().map(id)), false)),
        ),
        ("status", Some(status(story.flag()).into())),
        ("check", story.check.as_ref().map(|it| style.string(it))),
        ("importedFrom", story.source.as_ref().map(|it| style.string(it))),
        ("subtasks", Some("[]".into())),
    ];
    let properties =
        fields.into_iter().filter_map(|(key, value)| Some(style.property(key, &value?)));
    style.object(&properties.collect::<Vec<_>>())
}
