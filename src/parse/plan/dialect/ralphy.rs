//! ralphy: a YAML list of `tasks`, each with a `title` and `completed`. Its Markdown plans are plain
//! checklists.

use super::Tool;
use crate::parse::plan::format::{Fault, Format, Item, NO_STORIES, ParsedPlan, Splice};
use crate::parse::plan::yaml::{self, Node};
use crate::parse::plan::{Edit, Flag, NewStory, Syntax, vocabulary};
use crate::util::{lines, text};

pub(super) const TOOL: Tool = Tool {
    name: "ralphy",
    extensions: "yaml yml",
    recognises: |_, _, _| true,
    is_per_feature: false,
    format: |_, _| Box::new(Ralphy),
    ..Tool::USUAL
};

struct Ralphy;

/// Task runners also have a `tasks.yaml`, with no titles and perhaps with templates that are no YAML.
fn document(text: &str) -> Result<Node, Fault> {
    let mut code = text.lines().filter_map(|line| line.split('#').next());
    let is_empty_list = code.all(|line| ["", "---", "tasks:", "tasks: []"].contains(&line.trim()));
    if !is_empty_list && !text.contains("title") {
        return Err(no_tasks());
    }
    yaml::document(text)
}

fn no_tasks() -> Fault {
    Fault::new(format!("the YAML {NO_STORIES}: expected `tasks`, each with a `title`"))
}

fn tasks(root: &Node) -> Result<(&Node, &Node), Fault> {
    let (key, list) = root.only("tasks")?.ok_or_else(no_tasks)?;
    let is_untitled = |task: &&Node| task.get("title").is_empty();
    match list.items().iter().find(is_untitled) {
        Some(_) if list.items().iter().all(|task| is_untitled(&task)) => Err(no_tasks()),
        Some(task) => Err(Fault::at(task.span.start, "this task has no `title`")),
        None => Ok((key, list)),
    }
}

impl Format for Ralphy {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let root = document(text)?;
        let item = |task: &Node| {
            let is_done = task
                .only("completed")?
                .is_some_and(|it| vocabulary::flag(it.1.text()) == Some(Flag::Done));
            Ok(Item::new(
                task.story(if is_done { Flag::Done } else { Flag::Open }),
                task.span.clone(),
            ))
        };
        let items = tasks(&root)?.1.items().iter().map(item).collect::<Result<_, _>>()?;
        Ok(ParsedPlan::new(items, Syntax::Yaml))
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let root = document(text)?;
        let (key, list) = tasks(&root)?;
        if let Some((index, flag, reason)) = edit.flag_change() {
            let (task, mut splices) = (&list.items()[index], Vec::new());
            if flag == Flag::Done || task.pair("completed").is_some() {
                splices.push(task.set(text, "completed", &(flag == Flag::Done).to_string()));
            }
            let reason = text::line(reason, usize::MAX);
            let reason =
                if vocabulary::is_reason(&reason) { yaml::string(&reason) } else { "true".into() };
            splices.extend(match flag {
                Flag::Blocked => Some(task.set(text, "blocked", &reason)),
                _ => task.remove(text, "blocked"),
            });
            splices.extend(task.remove(text, "cancelled"));
            return Ok(splices);
        }
        Ok(match edit {
            Edit::Waive(index, None) => {
                Vec::from_iter(list.items()[*index].remove(text, "unproven"))
            }
            Edit::Waive(index, Some(reason)) => {
                vec![list.items()[*index].set(text, "unproven", &yaml::string(reason))]
            }
            Edit::Add(stories) => add(text, key, list, stories),
            _ => Vec::new(),
        })
    }

    fn blank(&self) -> &'static str {
        "tasks:\n"
    }
}

fn add(text: &str, key: &Node, list: &Node, stories: &[NewStory]) -> Vec<Splice> {
    let (newline, last) = (lines::newline(text), list.items().last());
    if let Some(last) = last.filter(|_| list.is_inline) {
        let tasks = stories.iter().map(|story| format!(", {{{}}}", fields(story).join(", ")));
        return vec![Splice::insert(last.span.end, tasks.collect::<String>())];
    }
    let dash = last.map(|task| yaml::before(text, task.span.start)).filter(|it| it.trim() == "-");
    let dash = dash.map_or_else(
        || last.map_or("  ".into(), |_| yaml::margin(text, list.span.start)) + "- ",
        Into::into,
    );
    let gap = format!("{newline}{}", " ".repeat(dash.len()));
    let tasks = stories.iter().map(|story| format!("{newline}{dash}{}", fields(story).join(&gap)));
    let end = yaml::line_end(text, last.unwrap_or(key).span.end);
    let brackets = list.is_inline.then(|| Splice::new(key.span.end..list.span.end, ":"));
    brackets.into_iter().chain([Splice::insert(end, tasks.collect::<String>())]).collect()
}

fn fields(story: &NewStory) -> Vec<String> {
    let filled = |text: &String| (!text.is_empty()).then(|| yaml::string(text));
    let list =
        |items: &[String]| (!items.is_empty()).then(|| serde_json::Value::from(items).to_string());
    let fields = [
        ("title", filled(&story.title)),
        // ralphy would work on a cancelled task that is not completed.
        ("completed", Some((story.flag() != Flag::Open).to_string())),
        ("cancelled", (story.flag() == Flag::Cancelled).then(|| "true".into())),
        ("id", story.id.as_ref().and_then(filled)),
        ("description", filled(&story.description)),
        ("criteria", list(&story.criteria)),
        ("priority", story.priority.map(|it| it.to_string())),
        ("depends_on", list(&story.depends_on)),
        ("check", story.check.as_ref().and_then(filled)),
        ("imported_from", story.source.as_ref().and_then(filled)),
    ];
    fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect()
}
